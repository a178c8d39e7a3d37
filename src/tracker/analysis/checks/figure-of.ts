import { type ByCounter, entriesOf, getAt } from '../../../base/counters/by-counter.js';
import { type CounterName, counterLabel } from '../../../base/counters/counter-name.js';
import type { CounterQuery } from '../../../base/counters/resolve-counter.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { didYouMean } from '../../../base/errors/nearest.js';
import { quote } from '../../../base/text/printable.js';
import type { Statistics } from '../../report/report.js';
import type { FigureReference } from './check.js';
import { decimal, type Rational } from './rational.js';

/** A figure of one run, or why the run has none. */
export type FoundFigure =
  | { value: Rational; isPrivate: boolean }
  | { value?: undefined; isPrivate: boolean; reason: string; advice?: string | undefined };

/** The decimal that is printed for it, so that a least value of 0.1 equals the 0.1 of a check. */
function asPrinted(value: number | bigint): Rational {
  const [, whole, fraction = '', exponent = '0'] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(String(value))!;
  return decimal(BigInt(whole + fraction), Number(exponent) - fraction.length);
}

const namesIn = (table: ByCounter<unknown>): CounterName[] => Array.from(entriesOf(table), ([name]) => name);

/** Without a group, the name must be unique. */
function match(table: ByCounter<unknown>, { group, name }: CounterQuery): CounterName | undefined {
  const matches = namesIn(table).filter((each) => each.name === name && (group ?? each.group) === each.group);
  if (matches.length <= 1) return matches[0];
  throw new MaptallyError('UNKNOWN_COUNTER', `Several groups have ${quote(name)}.`, {
    advice: `Name the group, as in ${matches.slice(0, 3).map(counterLabel).join(' or ')}.`,
  });
}

function suggestion(table: ByCounter<unknown>, { group, name }: CounterQuery): string | undefined {
  const labels = namesIn(table).map((each) => `${each.group}.${each.name}`);
  const asked = group === undefined ? name : `${group}.${name}`;
  const inStep = labels.find((label) => label.endsWith(`.${asked}`));
  return inStep ? `Did you mean ${quote(inStep)}?` : didYouMean(asked, labels);
}

/** The distribution or distinct count that a figure is of, if the run has it. */
export const subjectOf = (
  { distributions = {}, distincts = {} }: Statistics,
  { figure, query }: FigureReference,
): CounterName | undefined => match(figure === 'distinct' ? distincts : distributions, query);

export function figureOf({ distributions = {}, distincts = {} }: Statistics, reference: FigureReference): FoundFigure {
  const { figure, query, subject } = reference;
  const [table, noun] = figure === 'distinct' ? [distincts, 'distinct count'] : [distributions, 'distribution'];
  const name = match(table, query);
  if (!name) return { isPrivate: false, reason: `the run has no ${noun} ${subject}`, advice: suggestion(table, query) };
  if (figure === 'distinct') return { value: asPrinted(getAt(distincts, name)!.count), isPrivate: false };
  const found = getAt(distributions, name)!;
  if (found.count === 0 && figure === 'sum') return { value: asPrinted(0), isPrivate: false };
  const isPrivate = found.masked === true && found.count > 0 && figure !== 'count';
  const value = found[figure];
  if (value !== undefined) return { value: asPrinted(value), isPrivate };
  return {
    isPrivate,
    reason: found.count === 0 ? `${subject} has no numbers` : `the ${figure} of ${subject} is too large`,
  };
}
