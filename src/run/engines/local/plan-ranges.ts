import type { AttemptSpec } from '../../attempt/spec.js';
import { factsOfFunction } from '../../code/code-facts.js';
import { factsOf } from '../../modules/program.js';
import { bytesIn, cutIntoRanges } from '../../shuffle/spilling/key-ranges.js';
import type { Segment } from '../../shuffle/spilling/sorted-file.js';
import type { StepPlan } from '../engine.js';

/** How many workers each reducer may use. It is more than one only if nothing that the job does could tell. */
export function workersPerReducer({ job, description, settings }: StepPlan, workers: number): number {
  const { divisible } = description;
  const share = Math.floor(workers / (job.reducers || workers));
  if (share < 2 || !divisible || settings.speculateReduces) return 1;
  const facts = factsOf(job.program);
  const isProven = (text: string): boolean | undefined => {
    const { keepsNothing, onlyTellsContext } = factsOfFunction(facts, text);
    return divisible.takesContext ? onlyTellsContext : keepsNothing;
  };
  return divisible.functions.every(isProven) ? share : 1;
}

/** Only a first attempt is divided, so that any trouble with the ranges is over after one failure. */
export function planRanges({ task, attempt, segments }: AttemptSpec, plan: StepPlan, workers: number): Segment[][] {
  const count = Math.min(workers, Math.floor(bytesIn(segments) / plan.settings.rangeMinBytes));
  if (task.phase === 'map' || attempt > 0 || count < 2) return [segments];
  try {
    return cutIntoRanges(segments, count, plan.description.divisible!.groupPrefix);
  } catch {
    // The attempt will meet the same damage, and report it.
    return [segments];
  }
}
