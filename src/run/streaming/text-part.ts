import { GROUP } from '../../base/counters/built-in.js';
import type { Attempt } from '../attempt/attempt.js';
import { Bzip2Encoder } from '../files/archives/writing/bzip2-encoder.js';
import { type BlockEncoder, CompressingSink } from '../files/archives/writing/compressing-sink.js';
import { SnappyEncoder } from '../files/archives/writing/snappy-encoder.js';
import type { RecordWriter } from '../formats/format.js';
import { TextBuffer } from '../formats/text/text-buffer.js';
import { LineWriter } from '../formats/text/text-output.js';
import { partNumber } from '../phases/outputs/open-output.js';
import { lazily, Output } from '../phases/outputs/output.js';
import type { OutputCodec, StreamingJob } from './options/streaming-job.js';

/** The writer of lines does gzip itself. */
const CODECS: Record<OutputCodec, { extension: string; Encoder?: new () => BlockEncoder }> = {
  gzip: { extension: '.gz' },
  bzip2: { extension: '.bz2', Encoder: Bzip2Encoder },
  Snappy: { extension: '.snappy', Encoder: SnappyEncoder },
};

/** Streaming uses Hadoop's old API, whose names do not tell the phase. */
function createWriter(attempt: Attempt, codec: OutputCodec | undefined): LineWriter {
  const { extension = '', Encoder = undefined } = codec ? CODECS[codec] : {};
  const file = attempt.files.createOutput(`part-${partNumber(attempt)}${extension}`);
  const sink = Encoder ? new CompressingSink(file, new Encoder()) : file;
  return new LineWriter(sink, '', codec === 'gzip');
}

/** A task that never makes its file still shows that it has written nothing. */
function lazyWriter(attempt: Attempt, create: () => LineWriter): RecordWriter {
  let isMade = false;
  attempt.counters.track(GROUP.fileOutput, () => (isMade ? {} : { BYTES_WRITTEN: 0 }));
  return lazily(() => {
    const writer = create();
    isMade = true;
    return writer;
  });
}

/** A part as `TextOutputFormat` writes it: an empty value keeps its separator, and a missing one does not. */
export function openTextPart(attempt: Attempt, { outputSeparator, outputCodec, lazyOutput }: StreamingJob): Output {
  const create = (): LineWriter => createWriter(attempt, attempt.spec.gzipOutput ? outputCodec : undefined);
  const text = (key: unknown, value: unknown): string =>
    value === undefined ? `${key}` : `${key}${outputSeparator}${value}`;
  const writer = lazyOutput ? lazyWriter(attempt, create) : create();
  return new Output({ createBuffer: () => new TextBuffer({ text, isBinary: true }), writer, log: attempt.effects });
}
