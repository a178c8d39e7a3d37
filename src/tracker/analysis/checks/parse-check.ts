import { usageError } from '../../../base/errors/maptally-error.js';
import { describeValue, printable, quote } from '../../../base/text/printable.js';
import { grouped } from '../../../base/text/units.js';
import { FIGURES } from '../../report/figures.js';
import type { Check, Comparison, CounterReference, Expression, FigureReference, Operator } from './check.js';
import { decimal, negate, type Rational } from './rational.js';

//   check    = sum ("<" | "<=" | ">" | ">=" | "==" | "!=") sum
//   sum      = product {("+" | "-") product}
//   product  = factor {("*" | "/") factor}
//   factor   = "-" factor | "(" sum ")" | number | "drift" "(" value ")" | value
//   value    = ((figure | "new") "(" counter ")" | counter) ["??" ["-"] number]
//   counter  = name {"." name}                            the last name is the counter's, the others its group's
//   name     = word | JSON string | text in single quotes
//   number   = digits ["." digits] ["e" exponent] ["%"]

const LONGEST_CHECK = 2000;
const DEEPEST_NESTING = 50;

const SPACE = /\s*/y;
const COMPARISON = /[<>]=?|[=!]=/y;
const NUMBER = /(?=\.?\d)(\d+(?:_\d+)*)?(?:\.(\d+))?(?:[eE]([+-]?\d{1,2}))?(?![\p{L}\p{N}_])(\s*%)?/uy;
const FIGURE = new RegExp(String.raw`(${FIGURES.join('|')})\s*\(`, 'y');
const FIRST_WORD = /[\p{L}_$][\p{L}\p{M}\p{N}_$]*/uy;
/** After a dot no number can be meant, so `Status.404` needs no quotes. */
const LATER_WORD = /[\p{L}\p{M}\p{N}_$]+/uy;
const QUOTED = /"(?:[^"\\]|\\.)*"|'[^']*'/sy;

/** Advice for what people write by habit, by the text at which parsing stopped. */
const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^=/, 'The comparisons are <, <=, >, >=, == and !=.'],
  [/^(&&|\|\||(and|or)\b|[<>]|!=)/i, 'A check is one comparison; give each condition as a check of its own.'],
  [/^,\d/, 'Write numbers without commas, as in 1000000 or 1_000_000.'],
  [/^\?\?/, 'Only a counter or a figure can have a fallback, as in (NAME ?? 0) or (max(NAME) ?? 0).'],
  [/^\(/, `The functions are drift, new, ${FIGURES.join(', ')}.`],
  [/^[\p{L}\p{N}]/u, 'Put quotes around a name with spaces or signs, as in "Debt-Counter"."bad rows".'],
];
const EXAMPLE = 'A check looks like RECORDS_REJECTED / RECORDS_READ < 1%.';

class CheckParser {
  readonly #text: string;
  readonly #counters: CounterReference[] = [];
  readonly #figures: FigureReference[] = [];
  #usesDrift = false;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  check(): Check {
    const left = this.#sum(0);
    const comparison = (this.#take(COMPARISON) ?? this.#fail('a comparison such as < or =='))[0] as Comparison;
    const right = this.#sum(0);
    if (!this.#take(/$/y)) this.#fail('the end of the check');
    return {
      text: this.#text,
      usesDrift: this.#usesDrift,
      left,
      comparison,
      right,
      counters: this.#counters,
      figures: this.#figures,
    };
  }

  #sum(depth: number): Expression {
    return this.#chain(/[+-]/y, () => this.#chain(/[*/]/y, () => this.#factor(depth)));
  }

  #chain(operators: RegExp, operand: () => Expression): Expression {
    let left = operand();
    for (let sign = this.#take(operators); sign; sign = this.#take(operators)) {
      const start = this.#at;
      const right = operand();
      left = { kind: 'operation', operator: sign[0] as Operator, left, right, rightText: this.#since(start) };
    }
    return left;
  }

  #factor(depth: number): Expression {
    if (depth > DEEPEST_NESTING) this.#fail(`at most ${DEEPEST_NESTING} levels of nesting`, 'Simplify the check.');
    if (this.#take(/-/y)) return { kind: 'negation', operand: this.#factor(depth + 1) };
    if (this.#take(/\(/y)) return this.#closed(this.#sum(depth + 1));
    if (this.#take(/drift\s*\(/y)) {
      this.#usesDrift = true;
      return this.#closed({ kind: 'drift', counter: this.#value('a counter') });
    }
    return this.#number() ?? { kind: 'counter', counter: this.#value('a counter or a number') };
  }

  #closed<T>(inner: T): T {
    return this.#take(/\)/y) ? inner : this.#fail('")"');
  }

  #number(): Extract<Expression, { kind: 'number' }> | undefined {
    const match = this.#take(NUMBER);
    if (!match) return undefined;
    const [, whole = '', fraction = '', exponent = '0', percentSign] = match;
    const isPercentage = percentSign !== undefined;
    const power = Number(exponent) - fraction.length - (isPercentage ? 2 : 0);
    return { kind: 'number', value: decimal(BigInt(whole.replaceAll('_', '') + fraction), power), isPercentage };
  }

  #value(expected: string): CounterReference | FigureReference {
    const start = this.#at;
    const figure = this.#take(FIGURE)?.[1] as FigureReference['figure'] | undefined;
    const isNew = !figure && this.#take(/new\s*\(/y) !== null;
    const { query, text: subject } = figure || isNew ? this.#closed(this.#counter('a name')) : this.#counter(expected);
    const named = { query, text: this.#since(start), ...(isNew && { isNew }) };
    const value = this.#take(/\?\?/y) ? { ...named, fallback: this.#fallback() } : named;
    if (figure) this.#figures.push({ ...value, figure, subject });
    else this.#counters.push(value);
    return figure ? this.#figures.at(-1)! : value;
  }

  #counter(expected: string): CounterReference {
    const start = this.#at;
    const parts = [this.#name(FIRST_WORD, expected)];
    while (this.#take(/\./y)) parts.push(this.#name(LATER_WORD, 'a name after the dot'));
    const name = parts.pop()!;
    return { query: parts.length > 0 ? { group: parts.join('.'), name } : { name }, text: this.#since(start) };
  }

  #fallback(): Rational {
    const minus = this.#take(/-/y);
    const { value } = this.#number() ?? this.#fail('a number after ??', 'Write NAME ?? 0.');
    return minus ? negate(value) : value;
  }

  #name(word: RegExp, expected: string): string {
    const quoted = this.#take(QUOTED)?.[0];
    if (quoted === undefined) {
      if (/["']/.test(this.#text.charAt(this.#at))) this.#fail('a name with a closing quote');
      return (this.#take(word) ?? this.#fail(expected))[0];
    }
    if (quoted.startsWith("'")) return quoted.slice(1, -1);
    try {
      return JSON.parse(quoted) as string;
    } catch {
      this.#at -= quoted.length;
      return this.#fail("a name with JSON's escapes", 'Double each backslash, or use single quotes.');
    }
  }

  /** Passes over spaces, then over the sticky `pattern` if it is next. */
  #take(pattern: RegExp): RegExpExecArray | null {
    SPACE.lastIndex = this.#at;
    this.#at += SPACE.exec(this.#text)![0].length;
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#text);
    this.#at += match?.[0].length ?? 0;
    return match;
  }

  #since(start: number): string {
    return printable(this.#text.slice(start, this.#at).trim());
  }

  #fail(expected: string, advice?: string): never {
    const rest = this.#text.slice(this.#at);
    const where = rest ? `at column ${this.#at + 1}, where it says ${quote(rest)}` : 'at its end';
    throw usageError(
      `Cannot read the check ${quote(this.#text)}: expected ${expected} ${where}.`,
      advice ?? HINTS.find(([pattern]) => pattern.test(rest))?.[1] ?? EXAMPLE,
    );
  }
}

/** Reads a check, or throws a usage error that says where it went wrong. */
export function parseCheck(text: string): Check {
  if (typeof text !== 'string') throw usageError(`A check must be text, not ${describeValue(text)}.`, EXAMPLE);
  if (text.length > LONGEST_CHECK) {
    const problem = `The check ${quote(text)} is longer than ${grouped(LONGEST_CHECK)} characters.`;
    throw usageError(problem, 'Split it into several checks.');
  }
  return new CheckParser(text).check();
}
