import { GROUP } from '../../base/counters/built-in.js';
import type { Attempt } from '../attempt/attempt.js';
import type { TaskCounts } from '../attempt/resource-meter.js';
import { makeRoomInDictionary } from '../blocks/columns.js';
import { type Job, UNNAMED } from '../job/job.js';
import { watchSharedState } from '../modules/loader/load-job.js';
import { ShuffledInput } from '../shuffle/shuffled-input.js';
import type { SortedFile } from '../shuffle/spilling/sorted-file.js';
import { MapInput } from './map/map-input.js';
import { mapOutput } from './map/map-output.js';
import { MapTask } from './map/map-task.js';
import { loadOutputs, openMainOutput } from './outputs/open-output.js';
import type { PhaseRunner } from './phase-runner.js';
import { ReduceTask } from './reduce/reduce-task.js';

/** A reducer's sorted input, with its counters. */
export function shuffledInput(attempt: Attempt): ShuffledInput {
  const { segments, failedShuffles } = attempt.spec;
  const input = new ShuffledInput(attempt.sortedFiles, segments, attempt.settings.mergeWidth);
  attempt.counters.track(
    GROUP.task,
    (): TaskCounts => ({
      REDUCE_SHUFFLE_BYTES: input.fetchedBytes,
      SHUFFLED_MAPS: segments.length,
      MERGED_MAP_OUTPUTS: segments.length,
      FAILED_SHUFFLE: failedShuffles,
      SPILLED_RECORDS: attempt.sortedFiles.pairsRead,
      COMBINE_INPUT_RECORDS: 0,
      COMBINE_OUTPUT_RECORDS: 0,
    }),
  );
  return input;
}

async function runThen<Result>(task: PhaseRunner, finish: () => Result): Promise<Result> {
  try {
    await task.run();
    return finish();
  } finally {
    task.leave();
  }
}

/** Runs one task of a job. Returns a map's sorted file, if it makes one. */
export async function runJobTask(attempt: Attempt, job: Job): Promise<SortedFile | undefined> {
  const { phase, input = UNNAMED } = attempt.spec.task;
  const assertUnshared = await watchSharedState(job, attempt.spec.program, { kind: phase, input });
  const sorted = await runPhase(attempt, job);
  assertUnshared();
  return sorted;
}

async function runPhase(attempt: Attempt, job: Job): Promise<SortedFile | undefined> {
  await loadOutputs(attempt, job);
  makeRoomInDictionary();
  if (attempt.spec.task.phase === 'map') {
    const input = new MapInput(attempt);
    const output = mapOutput(attempt, job, input.source);
    return runThen(new MapTask(attempt, job, output.target, input), output.finish);
  }
  const input = shuffledInput(attempt);
  const writer = openMainOutput(attempt, job);
  const task = new ReduceTask(attempt, job, writer, () => input.open());
  attempt.heartbeat.follow(() => input.progressAt(task.valuesDone));
  await runThen(task, () => {
    writer.close();
    input.close();
  });
  await task.showEmittingRecords();
  return undefined;
}
