import type { SplitLines } from './report.js';

/** For so many of the values that a join sets aside, the report has the record that emitted them. */
export const EMITTING_RECORDS = 200;

/** The line of a join's record from the top of its file. `line` counts from the start of its split. */
export function lineInFile(
  splits: SplitLines,
  source: number,
  { offset, line }: Record<'offset' | 'line', number>,
): number {
  const [, linesBefore = 0] = splits[source]?.findLast(([start]) => start <= offset) ?? [];
  return linesBefore + line;
}
