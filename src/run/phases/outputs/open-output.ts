import { GROUP } from '../../../base/counters/built-in.js';
import type { Attempt } from '../../attempt/attempt.js';
import { outputOf } from '../../formats/find-format.js';
import type { Format, RecordBuffer, RecordWriter } from '../../formats/format.js';
import { lines } from '../../formats/lines/lines.js';
import { fieldFinder, Partitioning, placeOf, withinPartition } from '../../formats/partitions.js';
import type { Job } from '../../job/job.js';
import { lazily, Output } from './output.js';
import { PartitionBuffer } from './partition-buffer.js';
import { PartitionWriter } from './partition-writer.js';

/** Past this, the records of all partitions go to a temporary file. */
const PARTITIONS_BYTES = 8 * 1024 * 1024;

export const partNumber = ({ spec }: Attempt): string =>
  String((spec.firstPart ?? 0) + spec.task.index).padStart(5, '0');

/** A task's share of one output, whose parts lie below `base`. With `always`, it has a part even if that is empty. */
function openOutput(attempt: Attempt, given: Format, { base, always }: { base: string; always: boolean }): Output {
  const { spec, files, effects: log } = attempt;
  const format = withinPartition({ ...given, gzip: given.gzip || spec.gzipOutput });
  const output = outputOf(format);
  const createBuffer = (): RecordBuffer => output.createBuffer(format);
  const names = given.partitionBy;
  const open = (place = ''): RecordWriter => {
    attempt.pulse();
    const { folder, emptyFields, mark } = placeOf(place, names ?? []);
    const name = `part-${spec.task.phase[0]}-${partNumber(attempt)}${mark}${output.extension(format)}`;
    const sink = files.createOutput([base, folder, name].filter(Boolean).join('/'));
    return output.createWriter(sink, format, names && { whole: given, emptyFields });
  };
  const writerOf = (create: () => RecordWriter): RecordWriter =>
    attempt.relay?.share(create, always) ?? (always ? create() : lazily(create));
  if (!names) return new Output({ createBuffer, writer: writerOf(open), log });
  const fieldsOf = (output.createFieldFinder ?? fieldFinder)(given);
  // Records must have the types of those that the output has. Only a description can be lent to older parts.
  const keeps = spec.hasTextPartitions && output.partitionsKeep !== 'description' ? undefined : output.partitionsKeep;
  const partitioning = new Partitioning(names, keeps);
  return new Output({
    createBuffer: () => new PartitionBuffer(createBuffer, fieldsOf, partitioning),
    writer: writerOf(() => new PartitionWriter(open, files)),
    log,
    blockBytes: PARTITIONS_BYTES,
  });
}

/** Must come before an output is opened, which is done synchronously. */
export async function loadOutputs({ spec }: Attempt, { output, outputs = {} }: Job): Promise<void> {
  const writesMain = output && (spec.task.phase === 'reduce' || spec.reducers === 0);
  for (const format of [...(writesMain ? [output] : []), ...Object.values(outputs)]) await outputOf(format).load?.();
}

/** Where `emit` writes. A job that says only `outputs` gets no empty parts beside their folders. */
export const openMainOutput = (attempt: Attempt, { output, outputs }: Job): Output =>
  openOutput(attempt, output ?? lines(), { base: '', always: output !== undefined || outputs === undefined });

export function openNamedOutputs(attempt: Attempt, { outputs = {} }: Job): Map<string, Output> {
  const opened = new Map(
    Object.entries(outputs).map(([name, format]) => [name, openOutput(attempt, format, { base: name, always: false })]),
  );
  attempt.counters.track(GROUP.outputs, () =>
    Object.fromEntries(Array.from(opened, ([name, { records }]) => [name, records])),
  );
  return opened;
}
