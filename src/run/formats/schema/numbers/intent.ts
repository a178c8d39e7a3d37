// Trials that show a schema to mean what would otherwise be a slip.

import type { DoubtfulCell } from './doubtful-cells.js';
import { leavesOf } from './places.js';
import type { Run, Runs } from './runs.js';
import { WatchedRun } from './watched-run.js';

/** A number to follow through a schema. */
const TRACER = '37';
const isTracer = (value: unknown): boolean => value === TRACER;
const isBlank = (value: unknown): boolean => value === null || (typeof value === 'string' && value.trim() === '');

/** One run with the cell as it is, and one with `text` in its place. */
function* watchBoth(cell: DoubtfulCell, run: Run, text: string): Runs<[own: WatchedRun, other: WatchedRun]> {
  const [own, other] = [new WatchedRun(run.with([])), new WatchedRun(run.with([[cell, text]]))];
  yield own;
  yield other;
  return [own, other];
}

/** The numbers of the result with this text in the cell, in a form that can be compared. */
function* numbersFor(cell: DoubtfulCell, run: Run, text: string): Runs<string | undefined> {
  const outcome = yield run.with([[cell, text]]);
  return outcome.issues ? undefined : [...leavesOf(outcome.value).values()].filter(Number.isFinite).join();
}

/** Whether the schema converts a number in this place, but keeps the empty value from that conversion. */
export function* sparesEmpty(cell: DoubtfulCell, run: Run): Runs<boolean> {
  const [own, other] = yield* watchBoth(cell, run, TRACER);
  if (other.count(isTracer) > own.count(isTracer)) return own.count(isBlank) === other.count(isBlank);
  // Of a blank, `parseFloat` and `parseInt` make no number, so there a zero was asked for.
  const blank = yield run.with([[cell, '\t']]);
  const countNaN = (value: unknown): number => [...leavesOf(value).values()].filter(Number.isNaN).length;
  return !blank.issues && !run.outcome.issues && countNaN(blank.value) > countNaN(run.outcome.value);
}

/** Whether the schema itself cuts off the digits before the first mark, as `Number(text.split('.')[0])` does. */
export function* cutsAtMark(cell: DoubtfulCell, run: Run): Runs<boolean> {
  const written = String(cell.written);
  if (!/^\d+[^\da-z]\d/i.test(written)) return false;
  const [own, other] = yield* watchBoth(cell, run, written.replace(/\d+/, written.startsWith(TRACER) ? '58' : TRACER));
  const isLead = written.startsWith(TRACER) ? (value: unknown) => value === '58' : isTracer;
  return other.count(isLead) > own.count(isLead);
}

/** Whether the schema has no use for a fraction, with a point or with the cell's own mark, as `parseInt` has not. */
export function* dropsFractions(cell: DoubtfulCell, run: Run): Runs<boolean> {
  const mark = /\d([^\da-z])\d/i.exec(String(cell.written))?.[1];
  const whole = mark && (yield* numbersFor(cell, run, '3'));
  if (!whole) return false;
  for (const text of ['3.9', `3${mark}9`]) if ((yield* numbersFor(cell, run, text)) !== whole) return false;
  return ![whole, undefined].includes(yield* numbersFor(cell, run, '4'));
}

/** Whether a number's one mark cannot be one between thousands, as in `4,5`. */
export const hasOnlyFraction = (written: unknown): boolean =>
  typeof written === 'string' && /^-?\d+[.,](?:\d\d?|\d{4,})$/.test(written);
