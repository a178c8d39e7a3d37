// A Standard Schema does not say what it does with a value, so that is found out by trial. It reads a cell as a number
// if a part of its result stays the same when the number is spelt in another way, and changes when the number does.

import { misuse } from '../../../../base/errors/maptally-error.js';
import { phrase } from '../../../../base/text/phrase.js';
import { stepsOf } from '../field-names.js';
import type { SchemaIssue } from '../schema.js';
import type { DoubtfulCell } from './doubtful-cells.js';
import { cutsAtMark, dropsFractions, hasOnlyFraction, sparesEmpty } from './intent.js';
import { usedBothWays } from './kept-texts.js';
import { type Change, isSameLeaf, type Leaves, leafName, leavesOf, type Path, type Place, valueAt } from './places.js';
import type { Outcome, Run, Runs } from './runs.js';

export interface Finding {
  /** `nothing` says that the cell made no difference in this record. */
  readsAs: 'number' | 'text' | 'nothing';
  /** The name of the leaf that the number goes into, unless that is the cell's own place. */
  leaf?: string | undefined;
  /** Another number that the schema takes in the cell's place. Absent if other records need no check. */
  other?: unknown;
  /** The schema takes the first digits of a text, and nothing shows whether those behind the mark belong to them. */
  isOpen?: boolean;
  /** The number is that of a date. */
  isDate?: boolean;
}

/** Chance can make a leaf look as if it followed the cell once, but not so many times. */
const CONFIRMATIONS = 6;
/** Their leading zeros keep them from being any code that a schema looks for. */
const OTHER_NUMBERS = ['0999999999', '01', '-01', '00.5', '012.50'];
const OTHER_NUMBERS_RESPELT = ['999999999.0', '1.0', '-1.0', '0.50', '12.50'];
/** Most limits let three of these through. */
const SPREAD_NUMBERS = ['0.25', '0.75', '1', '2', '37', '58', '1300', '2400', '3500'];
/** Only what reads numbers tells these from another number with an exponent. */
const OTHER_EXPONENTS = ['1.0e-0', 'e.0-01'];

export const isAbout = (issue: SchemaIssue, path: Path): boolean =>
  stepsOf(issue).every((step, depth) => depth >= path.length || String(step) === String(path[depth]));

export const blames = ({ issues }: Outcome, path: Path): boolean => issues?.some((one) => isAbout(one, path)) ?? false;

/** Other spellings of what `Number()` makes of the cell. A schema of numbers must take the first; the last has an exponent. */
function spellingsOf(cell: DoubtfulCell, given: unknown): unknown[] {
  if (cell.kind === 'empty') return ['00', '0.0e-1'];
  if (cell.kind === 'large') {
    const { value } = cell;
    const alike = [value + 1n, value - 1n].find((other) => Number(other) === Number(value)) ?? value;
    const padded = `${value}`.replace(/\d/, '0$&');
    return [...(typeof given === 'bigint' ? [alike] : [`${alike}`, padded]), `${value}e-0`];
  }
  const text = String(given).trim();
  // Of a 5 in another radix, only an exponent shows whether it is read in that radix on purpose.
  if (typeof given !== 'string' || /^0[xbo]/i.test(text)) return [`0${Number(given)}`, `${Number(given)}0e-1`];
  if (!Number.isNaN(Number(text))) return spellingsOfText(text.replace('Infinity', '1e999'));
  // `parseFloat` stops at a mark, and so misses a change behind it.
  const changed = `${text.slice(0, -1)}${text.endsWith('7') ? 3 : 7}`;
  return [changed, ...spellingsOfText(String(Number.parseFloat(text)))];
}

function spellingsOfText(text: string): string[] {
  const [, sign = '', digits = '', exponent = ''] = /^([+-]?)([^e]*)(.*)$/i.exec(text)!;
  const hasPoint = digits.includes('.');
  return [
    `${sign}0${digits}${exponent}`,
    ...(hasPoint ? [`${sign}${digits}0${exponent}`] : []),
    `${sign}${digits}${hasPoint ? '' : '.'}0${exponent || 'e-0'}`,
  ];
}

/** The outcomes of one record with other values in one cell. */
interface Trials {
  spelt: Outcome[];
  /** With other numbers, with those spelt in a second way, and with other texts that have an exponent. */
  others: Outcome[];
  othersRespelt: Outcome[];
  exponents: Outcome[];
  /** Of the record itself once more, after all the others. */
  again: Outcome;
}

const leavesIn = (outcome: Outcome): Leaves | undefined => (outcome.issues ? undefined : leavesOf(outcome.value));

/** The leaves of a result by what they do under trial. Those that differ from run to run, such as ids, are in neither. */
function sortLeaves(
  cell: DoubtfulCell,
  outcome: Outcome,
  trials: Trials,
): { ofSpelling: string[]; ofNumber: string[] } {
  const [spelt, others, again] = [trials.spelt.map(leavesIn), trials.others.map(leavesIn), leavesIn(trials.again)];
  const respelt = trials.othersRespelt.map(leavesIn);
  const sorted = { ofSpelling: [] as string[], ofNumber: [] as string[] };
  const own = leavesIn(outcome) ?? new Map();
  for (const place of new Set([...own.keys(), ...(spelt[0]?.keys() ?? [])])) {
    const leaf: unknown = own.get(place);
    const differs = (leaves: Leaves | undefined): boolean =>
      leaves !== undefined && !isSameLeaf(leaves.get(place), leaf);
    if (!again || differs(again)) continue;
    // Padding and trimming also make texts alike. And a bigint, or a safe integer, may be an exact part of a large one.
    const isNumber =
      cell.kind === 'large'
        ? typeof leaf === 'number' && !Number.isSafeInteger(leaf)
        : typeof leaf === 'number' || typeof leaf === 'bigint';
    // A schema that reads marks in its own way still makes 0 of an empty cell, and still rounds.
    const mayReadMarks = isNumber && (cell.kind === 'empty' || cell.kind === 'large');
    const tellsApart = (one: Leaves | undefined, at: number): boolean =>
      one !== undefined && others[at] !== undefined && !isSameLeaf(one.get(place), others[at].get(place));
    if (spelt.some(differs) || (!mayReadMarks && respelt.some(tellsApart))) sorted.ofSpelling.push(place);
    else if (spelt[0] && (isNumber || spelt.at(-1)) && others.some(differs)) sorted.ofNumber.push(place);
  }
  return sorted;
}

/** Whether the schema complains of the cell, or makes NaN of it, by its number and not by its spelling. */
function judgesNumber(outcome: Outcome, { spelt, exponents }: Trials): boolean {
  const minds = (one: Outcome): string =>
    one.issues
      ? JSON.stringify([...new Set(one.issues.map((issue) => stepsOf(issue).map(String).join('.')))])
      : `${[...leavesOf(one.value).values()].filter(Number.isNaN).length} NaN`;
  const own = minds(outcome);
  return spelt.every((one) => minds(one) === own) && exponents.some((one) => minds(one) !== own);
}

/** A schema that has passed a record and refuses it now remembers records, so only its first result tells anything. */
function findFromResult(cell: DoubtfulCell, given: unknown, made: unknown): Finding {
  if (made === given) return { readsAs: 'text' };
  if (cell.kind === 'marked' && made === Number(given)) return { readsAs: 'number' };
  throw misuse(
    phrase`The schema passed a record and then refused the same one, so it cannot be tried on a cell that may be a misread number.`,
    phrase`Move what depends on earlier records, such as a test for duplicates, from the schema to map or reduce.`,
  );
}

function* runEach(run: Run, place: Place, values: readonly unknown[]): Runs<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const value of values) outcomes.push(yield run.with([[place, value]]));
  return outcomes;
}

/** Those of the leaves that keep following the cell while it changes back and forth. */
function* confirmed(run: Run, places: string[], change: Change): Runs<string[]> {
  const own = leavesIn(run.outcome)!;
  let left = places;
  for (let turn = 0; turn < 2 * CONFIRMATIONS && left.length > 0; turn++) {
    const isOwn = turn % 2 === 1;
    const leaves = leavesIn(yield run.with(isOwn ? [] : [change]));
    left = left.filter((place) => leaves && isSameLeaf(leaves.get(place), own.get(place)) === isOwn);
  }
  return left;
}

/** Whether the schema makes a number of the digits behind the last mark, as it does for a list or a version. */
function* splitsAtMarks(cell: DoubtfulCell, run: Run): Runs<boolean> {
  const { kind, written } = cell;
  if (kind === 'empty' || kind === 'large') return false;
  const [, start] = /^(.*\d[^\de+-]\d*)\d$/i.exec(String(written).trim()) ?? [];
  if (start === undefined) return false;
  for (const digit of [3, 7]) {
    // Were it to start with 0, a price in cents would look the same.
    const text = `${start.replace(/\d/, '9')}${digit}`;
    const leaves = leavesIn(yield run.with([[cell, text]]));
    const part = Number(/\d+$/.exec(text)![0]);
    if (![...(leaves?.values() ?? [])].includes(part)) return false;
  }
  return true;
}

/** Whether a leaf that takes a number from the cell's place now has what it would have for any word, as with `catch(0)`. */
function* fallsBack(cell: DoubtfulCell, run: Run): Runs<boolean> {
  const own = leavesIn(run.outcome);
  const word = own && leavesIn(yield run.with([[cell, 'x']]));
  if (!own || !word) return false;
  const otherDigits = String(cell.written).replace(/\d/g, (digit) => (digit === '1' ? '2' : '1'));
  const numbers = (yield* runEach(run, cell, SPREAD_NUMBERS)).map(leavesIn);
  const alike = [word, leavesIn(yield run.with([[cell, otherDigits]]))];
  return [...new Set(numbers.flatMap((leaves) => [...(leaves?.keys() ?? [])]))].some((one) => {
    const made = new Set(numbers.map((leaves) => leaves?.get(one)).filter(Number.isFinite));
    return made.size > 2 && alike.every((leaves) => leaves && isSameLeaf(leaves.get(one), own.get(one)));
  });
}

/** Whether the schema has a value of its own for an empty cell, and cannot do without the cell. */
function* meansEmpty(cell: DoubtfulCell, run: Run): Runs<boolean> {
  if (!cell.part) {
    if (blames(run.outcome, cell.path)) return false;
    const without = yield run.with([[cell, undefined]]);
    const isMissed = without.issues ? blames(without, cell.path) : Number.isNaN(valueAt(without.value, cell.path));
    if (!isMissed) return false;
  }
  return (yield* fallsBack(cell, run)) || (yield* sparesEmpty(cell, run));
}

/** Runs the schema some twenty times, to find out how it reads one cell. */
export function* tryCell(cell: DoubtfulCell, run: Run): Runs<Finding> {
  const { outcome } = run;
  const { path, part } = cell;
  const whole = valueAt(run.with([]), path);
  const given = !part ? whole : cell.kind === 'marked' && run.isRespelled(cell) ? cell.respelled : cell.written;
  const made = outcome.issues ? undefined : valueAt(outcome.value, path);
  // `new Date(null)` is the date of the number 0.
  if (given === null && made instanceof Date && made.getTime() === 0) return { readsAs: 'number', isDate: true };
  if (yield* splitsAtMarks(cell, run)) return { readsAs: 'text' };
  // Only a schema that means to makes a bigint of such a text.
  if (cell.kind === 'foreign' && typeof made === 'bigint' && typeof given === 'string') return { readsAs: 'text' };
  // The line 12,5 may be two fields, unless all that comes of it is a number.
  const isWholeLine = path.length === 0 && part !== undefined && given === whole;
  if (isWholeLine && typeof made !== 'number') return { readsAs: 'text' };
  // A fallback suits an empty cell, but not a number with other marks.
  if (cell.kind === 'empty' && (yield* meansEmpty(cell, run))) return { readsAs: 'text', other: '01' };
  if (cell.kind === 'foreign' && typeof given === 'string' && (yield* fallsBack(cell, run)))
    return { readsAs: 'number' };
  if ((cell.kind === 'foreign' || cell.kind === 'ambiguous') && path.length > 0) {
    if (yield* cutsAtMark(cell, run)) return { readsAs: 'text' };
    if (cell.kind === 'foreign' && (yield* dropsFractions(cell, run)))
      return hasOnlyFraction(cell.written) ? { readsAs: 'text' } : { readsAs: 'number', isOpen: part !== undefined };
  }
  const numbers = typeof given === 'bigint' ? [2n * given, 1n] : OTHER_NUMBERS;
  const trials: Trials = {
    spelt: yield* runEach(run, cell, spellingsOf(cell, given)),
    others: yield* runEach(run, cell, numbers),
    othersRespelt: yield* runEach(run, cell, numbers === OTHER_NUMBERS ? OTHER_NUMBERS_RESPELT : []),
    exponents: yield* runEach(run, cell, OTHER_EXPONENTS),
    again: yield run.with([]),
  };
  if (!outcome.issues && trials.again.issues && !trials.again.thrown) return findFromResult(cell, whole, made);

  const { ofSpelling, ofNumber } = sortLeaves(cell, outcome, trials);
  const own = leavesIn(outcome);
  const isAlways = judgesNumber(outcome, trials) && ofSpelling.length === 0;
  if (isAlways && (typeof made === 'number' || ofNumber.length === 0)) return { readsAs: 'number' };
  for (const [at, other] of numbers.entries()) {
    const leaves = leavesIn(trials.others[at]!);
    const moved = ofNumber.filter((place) => leaves && !isSameLeaf(leaves.get(place), own!.get(place)));
    const [place] = yield* confirmed(run, moved, [cell, other]);
    if (place === undefined) continue;
    if (cell.kind === 'marked' && run.isRespelled(cell)) {
      // A copy of the text can be put right afterwards, but not what is worked out from it.
      const derived = ofSpelling.filter(
        (one) => typeof own!.get(one) !== 'string' || !`${own!.get(one)}`.includes(cell.respelled),
      );
      for (const spelling of spellingsOf(cell, given))
        if ((yield* confirmed(run, derived, [cell, spelling])).length > 0) throw usedBothWays(cell);
    }
    const isInPlace = typeof made === 'number' || typeof made === 'bigint';
    if (isInPlace) return { readsAs: 'number' };
    // A schema may look at a cell only in the records that must have it, and lines may be of several kinds.
    const mayBeUnused = (cell.kind === 'empty' && !isAlways) || (part !== undefined && path.length === 0);
    return { readsAs: 'number', leaf: leafName(place, own!.get(place)), other: mayBeUnused ? other : undefined };
  }
  if (isAlways) return { readsAs: 'number' };
  const other = numbers.find((_, at) => !trials.others[at]!.issues);
  return { readsAs: ofSpelling.length > 0 || other === undefined ? 'text' : 'nothing', other };
}
