import { GROUP } from '../../../base/counters/built-in.js';
import type { Attempt } from '../../attempt/attempt.js';
import type { TaskCounts } from '../../attempt/resource-meter.js';
import type { Job } from '../../job/job.js';
import { isJoin } from '../../job/job.js';
import { createCollector } from '../../shuffle/create-collector.js';
import type { SortedFile } from '../../shuffle/spilling/sorted-file.js';
import type { EmitTarget } from '../emit-target.js';
import { mapSideOf } from '../folding.js';
import { openMainOutput } from '../outputs/open-output.js';
import type { PairSource } from '../reduce/pair-source.js';
import { CountedKeys } from './counted-keys.js';

export interface MapOutput {
  target: EmitTarget;
  /** Returns the sorted file, unless the job is map-only. */
  finish(): SortedFile | undefined;
}

function directOutput(attempt: Attempt, job: Job): MapOutput {
  const writer = openMainOutput(attempt, job);
  return { target: writer, finish: () => void writer.close() };
}

function sortedOutput(attempt: Attempt, job: Job, source: PairSource): MapOutput {
  const { groupPrefix, partition } = job;
  const { sortedFiles: store, settings, spec } = attempt;
  const collector = createCollector({
    store,
    settings,
    partitions: spec.reducers,
    ...mapSideOf(job, attempt),
    groupPrefix,
    partition,
    trailer: isJoin(job) ? source : undefined,
  });
  let sorted: SortedFile | undefined;
  attempt.counters.track(
    GROUP.task,
    (): TaskCounts => ({
      MAP_OUTPUT_BYTES: collector.bytes,
      MAP_OUTPUT_MATERIALIZED_BYTES: sorted?.ends.at(-1) ?? 0,
      COMBINE_INPUT_RECORDS: collector.combineInputs,
      COMBINE_OUTPUT_RECORDS: collector.combineOutputs,
    }),
  );
  const isCompared = job.reduce && Object.keys(job.inputs ?? {}).length > 1;
  const counted =
    isJoin(job) || isCompared
      ? new CountedKeys(collector, groupPrefix, isJoin(job) ? spec.task.input : undefined)
      : undefined;
  const finish = (): SortedFile => {
    if (isCompared) attempt.evidence.keys = counted!.packed();
    sorted = collector.finish();
    return sorted;
  };
  return { target: counted ?? collector, finish };
}

export function mapOutput(attempt: Attempt, job: Job, source: PairSource): MapOutput {
  const output = attempt.spec.reducers === 0 ? directOutput(attempt, job) : sortedOutput(attempt, job, source);
  attempt.counters.track(
    GROUP.task,
    // As on Hadoop, a map reports the last two, which only a reducer raises.
    (): TaskCounts => ({
      MAP_OUTPUT_RECORDS: output.target.records,
      SPILLED_RECORDS: attempt.sortedFiles.pairsWritten,
      FAILED_SHUFFLE: 0,
      MERGED_MAP_OUTPUTS: 0,
    }),
  );
  return output;
}
