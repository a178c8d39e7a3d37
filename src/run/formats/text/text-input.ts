import { usageError } from '../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../base/settings/limits.js';
import { isUtf16 } from '../../../base/text/encoding.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { describeValue } from '../../../base/text/printable.js';
import type { SplitPiece } from '../../../tracker/report/report.js';
import { codecOf, MAGIC_BYTES } from '../../files/archives/codecs.js';
import type { Format, InputFormat, ReadRequest, RecordReader } from '../format.js';
import { spanOf } from '../span-of.js';

/** Hadoop's `FileInputFormat` lets a file's last split be this much larger than the others. */
const SPLIT_SLOP = 1.1;

export interface TextOptions {
  /** Of the input, such as 'windows-1252' or 'utf-16'. The default is UTF-8, which output always is. */
  encoding?: string;
  /** Compresses each part of the output. Compressed input needs no option. */
  gzip?: boolean;
  /** Puts each record of an output in folders such as `day=2026-01-31`, by these fields. Reading gives them back. */
  partitionBy?: readonly string[];
}

export interface TextFormat<Gives = unknown> extends Format<Gives>, Readonly<TextOptions> {}

type TextRequest = ReadRequest<TextFormat>;

export async function whyUnsplittable({ file, format, open }: TextRequest): Promise<string | undefined> {
  if (isUtf16(format.encoding)) return 'UTF-16';
  const source = open();
  try {
    const head = Buffer.alloc(MAGIC_BYTES);
    return codecOf(file, head.subarray(0, await source.read(head, 0)));
  } finally {
    source.close();
  }
}

export const splitText: InputFormat<TextFormat>['split'] = async (request, { fileBytes, splitBytes }) => {
  const { file } = request;
  const unsplittable = await whyUnsplittable(request);
  const pieces: SplitPiece[] = [];
  let start = 0;
  for (; !unsplittable && (fileBytes - start) / splitBytes > SPLIT_SLOP; start += splitBytes)
    if (pieces.push({ file, start, end: start + splitBytes }) > LIMITS.splits) break;
  pieces.push({ file, start, end: fileBytes, last: true, ...(unsplittable && { unsplittable }) });
  return pieces.map((piece) => ({ split: [piece] }));
};

/** Readers bring the one memory with them, which the driver need not wait for. */
export const openLines = async (request: TextRequest): Promise<RecordReader<string>> =>
  (await import('./open-text.js')).openLines(request);

export async function countLines(request: TextRequest, from: number, to: number): Promise<number> {
  const range = { ...request, start: from, firstRecord: from, end: to - 1 };
  return (await spanOf(await openLines(range))).lines;
}

/** Only bytes have an encoding of their own. */
export function textFileOf<F extends TextFormat>(
  input: string | readonly unknown[],
  format: F,
  lineOf: (record: unknown) => string | undefined,
): { content: string; format: F } {
  const line = (record: unknown): string => {
    const text = lineOf(record);
    if (text !== undefined) return `${text}\n`;
    throw usageError(phrase`The job reads ${plain(format.format)}(), so a record cannot be ${describeValue(record)}.`);
  };
  return {
    content: typeof input === 'string' ? input : input.map(line).join(''),
    format: { ...format, encoding: undefined },
  };
}
