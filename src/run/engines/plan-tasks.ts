import type { PlannedTask, Split } from '../../tracker/report/events.js';
import { taskId } from '../../tracker/report/ids.js';
import { bytesOf, type SplitPiece } from '../../tracker/report/report.js';

/** What a task reads. Of a map that is kept, that is its pairs, and not the input that they were made from. */
export function piecesReadBy({ split = [], kept }: Partial<Split>): SplitPiece[] {
  if (!kept) return split;
  return kept.pairs ? [{ file: kept.pairs.path, start: 0, end: kept.pairs.ends.at(-1)! }] : [];
}

const neverRuns = ({ kept }: Split): number => Number(kept !== undefined && !kept.pairs);

/**
 * The maps in input order, then the reducers. Maps that write parts are numbered in that order, so that the parts keep
 * it. Others are numbered from the longest split down, as on Hadoop. PlannedInput.java must agree, and is not told of the
 * kept maps that never run, so those come last.
 */
export function planTasks(stepId: string, splits: readonly Split[], reducers: number): PlannedTask[] {
  const lengthOf = (split: Split): number => (reducers === 0 ? 0 : bytesOf(piecesReadBy(split)));
  const numbered = splits.toSorted((a, b) => neverRuns(a) - neverRuns(b) || lengthOf(b) - lengthOf(a));
  const indexes = new Map(numbered.map((split, index) => [split, index]));
  const maps = splits.map((split) => ({ phase: 'map' as const, index: indexes.get(split)!, ...split }));
  const others = Array.from({ length: reducers }, (_, index) => ({ phase: 'reduce' as const, index }));
  return [...maps, ...others].map((task) => ({ id: taskId(stepId, task.phase, task.index), ...task }));
}
