import type { PlannedTask, Split } from '../../tracker/report/events.js';
import { taskId } from '../../tracker/report/ids.js';
import { bytesOf } from '../../tracker/report/report.js';

/**
 * The maps in input order, then the reducers. Maps that write parts are numbered in that order, so that the parts keep
 * it, but those that are kept and never run come last. Others are numbered from the longest split down, as on Hadoop. PlannedInput.java must agree.
 */
export function planTasks(stepId: string, splits: readonly Split[], reducers: number): PlannedTask[] {
  const numbered =
    reducers === 0
      ? splits.toSorted((a, b) => Number(!!a.kept) - Number(!!b.kept))
      : splits.toSorted((a, b) => bytesOf(b.split) - bytesOf(a.split));
  const indexes = new Map(numbered.map((split, index) => [split, index]));
  const maps = splits.map((split) => ({ phase: 'map' as const, index: indexes.get(split)!, ...split }));
  const others = Array.from({ length: reducers }, (_, index) => ({ phase: 'reduce' as const, index }));
  return [...maps, ...others].map((task) => ({ id: taskId(stepId, task.phase, task.index), ...task }));
}
