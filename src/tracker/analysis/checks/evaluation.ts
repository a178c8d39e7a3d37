import { Ledger } from '../../../base/counters/built-in.js';
import { emptyByCounter, getAt } from '../../../base/counters/by-counter.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { approximate } from '../../../base/counters/counter-table.js';
import { matchCounter, unknownCounter } from '../../../base/counters/resolve-counter.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { plural } from '../../../base/text/units.js';
import type { Measures, Report } from '../../report/report.js';
import { scopeOf } from '../../report/steps.js';
import type { CounterReference, Expression, FigureReference } from './check.js';
import { figureOf } from './figure-of.js';
import { assertPlausible } from './known-counters.js';
import {
  absolute,
  add,
  divide,
  isZero,
  median,
  multiply,
  negate,
  type Rational,
  rational,
  roundToDigits,
  subtract,
} from './rational.js';

const OPERATIONS = { '+': add, '-': subtract, '*': multiply, '/': divide } as const;

/** Enough for any 64-bit value and the half that a median may add. */
const inFull = (value: Rational): string => roundToDigits(value, 20).text;

const noValue = (reason: string, advice?: string): MaptallyError =>
  new MaptallyError('CHECK_FAILED', reason, { advice });

const hiddenByMask = (text: string): MaptallyError =>
  noValue(
    `the job's mask keeps ${text} out of the history`,
    'If its numbers are not private, ask for it with ctx.distribution(group, name, { reveal: true }).',
  );

/** All maps of a run that is no update are its own. */
function totalOf({ counters, added }: Measures, counter: CounterName | undefined, isNew = false): Rational | undefined {
  const columns = counter && getAt(counters, counter);
  if (!columns || !isNew) return columns && rational(BigInt(columns.total));
  return rational(BigInt(added ? (getAt(added, counter)?.total ?? 0) : (columns.map ?? columns.total)));
}

/** Whether it is an update whose maps have read no record, where this counter is looked for. */
function hasAddedNothing(run: Measures, { query, isNew }: CounterReference): boolean {
  const [{ added }] = scopeOf(run, query);
  return isNew === true && added !== undefined && approximate(added, Ledger.RECORDS_READ) === 0;
}

function countersIn(expression: Expression): CounterReference[] {
  if (expression.kind === 'operation') return [expression.left, expression.right].flatMap(countersIn);
  if (expression.kind === 'negation') return countersIn(expression.operand);
  return expression.kind === 'number' ? [] : [expression.counter];
}

/** Works out the sides of one check for one run, and keeps what a reader needs to understand the result. */
export class Evaluation {
  readonly notes = new Set<string>();
  /** Whether it has read a figure that the job's mask hides. */
  isPrivate = false;
  /** Why a side has no value, if one has none. */
  lack = 'no history yet';

  constructor(
    private readonly run: Measures & Pick<Report, 'mayLackCounters'>,
    private readonly baseline: readonly Measures[],
  ) {}

  /**
   * Undefined if the value rests on a drift without history, or on new records of which there are none. Throws a
   * MaptallyError if there is no value for any other reason, so the lack of history never hides a missing counter or a division by zero.
   */
  evaluate(expression: Expression): Rational | undefined {
    switch (expression.kind) {
      case 'number':
        return expression.value;
      case 'counter':
        return this.#value(expression.counter);
      case 'drift':
        return this.#lacksNewRecords(expression) ? undefined : this.#drift(expression.counter);
      case 'negation': {
        const operand = this.evaluate(expression.operand);
        return operand && negate(operand);
      }
      case 'operation': {
        const left = this.evaluate(expression.left);
        const right = this.evaluate(expression.right);
        if (expression.operator === '/' && right && isZero(right)) {
          if (this.#lacksNewRecords(expression.right)) return undefined;
          throw noValue(`division by zero: ${expression.rightText} is 0`);
        }
        return left && right && OPERATIONS[expression.operator](left, right);
      }
    }
  }

  #lacksNewRecords(expression: Expression): boolean {
    const lacks = countersIn(expression).some((counter) => hasAddedNothing(this.run, counter));
    if (lacks) this.lack = 'no new records';
    return lacks;
  }

  #value(reference: CounterReference | FigureReference): Rational {
    return 'figure' in reference ? this.#figure(reference) : this.#counter(reference);
  }

  #figure(reference: FigureReference): Rational {
    const { text, fallback } = reference;
    const found = figureOf(this.run, reference);
    this.isPrivate ||= found.isPrivate;
    if (found.value) return found.value;
    if (found.isPrivate) throw hiddenByMask(text);
    const advice = [found.advice, `If it may be absent, write (${text} ?? 0).`].filter(Boolean).join(' ');
    if (!fallback) throw noValue(found.reason, advice);
    this.notes.add(`Since ${found.reason}, ${inFull(fallback)} stands in.`);
    return fallback;
  }

  #counter({ query: asked, text, fallback, isNew }: CounterReference): Rational {
    const [scope, query] = scopeOf(this.run, asked);
    const { counters } = scope;
    const counter = matchCounter(counters, query);
    const total = totalOf(scope, counter, isNew);
    if (total) return total;
    if (!fallback) {
      const suggestion = counter ? undefined : unknownCounter(counters, query).advice;
      const advice = [suggestion, `If it may be absent, write (${text} ?? 0).`].filter(Boolean).join(' ');
      throw noValue(`the run has no counter ${text}`, advice);
    }
    // A stored or imported run is judged without `assertKnownCounters`, and a fallback must not cover for a typo.
    assertPlausible(emptyByCounter(), query);
    if (this.run.mayLackCounters) {
      throw noValue(
        `the source does not list ${text}`,
        'It does not say how many counters the job has, so this one may have been cut off. Import a whole log.',
      );
    }
    this.notes.add(`The run has no counter ${text}, so ${inFull(fallback)} stands in.`);
    return fallback;
  }

  #earlierFigures(reference: FigureReference): Rational[] {
    if (figureOf(this.run, reference).isPrivate) throw hiddenByMask(reference.text);
    return this.baseline.flatMap((run) => {
      const { value, isPrivate } = figureOf(run, reference);
      return isPrivate ? [] : (value ?? reference.fallback ?? []);
    });
  }

  #earlierTotals(reference: CounterReference): Rational[] {
    const { query, fallback, isNew } = reference;
    const [own, rest] = scopeOf(this.run, query);
    const counter = matchCounter(own.counters, rest);
    return this.baseline.flatMap((run) => {
      const [scope] = scopeOf(run, query);
      // An earlier run may not have come to the step.
      if ((scope === run) !== (own === this.run)) return fallback ?? [];
      if (hasAddedNothing(run, reference)) return [];
      return totalOf(scope, counter ?? matchCounter(scope.counters, rest), isNew) ?? fallback ?? [];
    });
  }

  #drift(reference: CounterReference | FigureReference): Rational | undefined {
    const { text } = reference;
    const value = this.#value(reference);
    const earlier = 'figure' in reference ? this.#earlierFigures(reference) : this.#earlierTotals(reference);
    if (earlier.length === 0) {
      this.notes.add(`There is no history of ${text} yet, so its drift passes.`);
      return undefined;
    }
    const usual = median(earlier);
    const runs = plural(earlier.length, 'earlier run');
    this.notes.add(`${text} is ${inFull(value)}; its median over ${runs} is ${inFull(usual)}.`);
    const change = subtract(value, usual);
    // A count of errors that stays at 0 has not moved, and must not stop every run.
    if (isZero(change)) return change;
    if (isZero(usual)) throw noValue(`division by zero: the median of ${text} is 0`);
    return absolute(divide(change, usual));
  }
}
