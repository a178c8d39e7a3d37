import { GROUP } from '../../base/counters/built-in.js';
import type { Params } from '../../base/settings/settings.js';
import { PROPERTY } from '../../hadoop/streaming-properties.js';
import type { Attempt } from '../attempt/attempt.js';
import { shownAs } from '../attempt/masker.js';
import type { TaskCounts } from '../attempt/resource-meter.js';
import type { JobDescription } from '../attempt/spec.js';
import { lines } from '../formats/lines/lines.js';
import { UNNAMED } from '../job/job.js';
import type { StreamingProgram } from '../modules/program.js';
import { shuffledInput } from '../phases/job-program.js';
import type { SortedFile } from '../shuffle/spilling/sorted-file.js';
import { reduceAggregates } from './aggregate/aggregate-pairs.js';
import { Commands } from './commands.js';
import { type ByteText, fromByteText } from './options/byte-text.js';
import { idleOptionWarnings, readStreamingJob, type StreamingJob } from './options/streaming-job.js';
import { GroupedPairs, PairCodec } from './pair-codec.js';
import { addLines, blocksOf } from './pipe-lines.js';
import { StreamingMap } from './streaming-map.js';
import { openTextPart } from './text-part.js';

export function describeStreaming(params: Params): JobDescription {
  const job = readStreamingJob(params);
  return {
    name: undefined,
    inputs: { [UNNAMED]: lines() },
    outputs: [],
    reducers: 1,
    combines: job.combines,
    masks: false,
    checks: [],
    skip: undefined,
    declared: [],
    leastSplits: job.maps,
    linesPerSplit: job.linesPerMap,
    ownSettings: Object.values(PROPERTY),
    warnings: idleOptionWarnings(params, job),
  };
}

/** `PipeReducer` starts its command even without input, but listens to it only from the first pair on. */
function runUnheard(commands: Commands): Promise<void> {
  const lost = (what: string, line: ByteText): void =>
    commands.reporter.warn(`A reducer had no input so, as on Hadoop, its ${what} dropped`, line);
  return commands.run('reducer', {
    input: [],
    output: ([line]) => lost('output was', line!),
    divertCounters: (line) => lost('counters were', line),
  });
}

async function reduce(attempt: Attempt, job: StreamingJob, commands: Commands): Promise<undefined> {
  const input = shuffledInput(attempt);
  const part = openTextPart(attempt, job);
  const pairs = new GroupedPairs(input.open(), new PairCodec(job));
  attempt.heartbeat.follow(() => input.progressAt(pairs.records));
  attempt.counters.track(
    GROUP.task,
    (): TaskCounts => ({
      REDUCE_INPUT_GROUPS: pairs.groups,
      REDUCE_INPUT_RECORDS: pairs.records,
      REDUCE_OUTPUT_RECORDS: part.records,
    }),
  );
  const { reducer: isAggregate, mostUniqueValues } = job.aggregates;
  if (isAggregate) reduceAggregates(pairs, part, mostUniqueValues);
  else if (!job.commands.reducer) while (pairs.next()) part.add(pairs.key, pairs.value);
  else if (!pairs.hasMore) await runUnheard(commands);
  else {
    await commands.run('reducer', {
      input: blocksOf(pairs, job.reduceInput),
      output: (written) => addLines(part, written, job.reduceOutput),
    });
  }
  part.close();
  input.close();
  const { key, records } = pairs.largest;
  if (records > 1) attempt.evidence.hotKey = { key: shownAs('key', fromByteText(key)).key!, records };
}

/** Runs one task of a Streaming job. Returns a map's sorted file, if it makes one. */
export function runStreamingTask(attempt: Attempt, program: StreamingProgram): Promise<SortedFile | undefined> {
  const job = readStreamingJob(attempt.spec.params);
  const commands = new Commands(attempt, program, job);
  return attempt.spec.task.phase === 'map'
    ? new StreamingMap(attempt, job, commands).run()
    : reduce(attempt, job, commands);
}
