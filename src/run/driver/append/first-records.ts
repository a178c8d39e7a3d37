import { createHash } from 'node:crypto';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { OPENING_BYTES } from '../../files/identity/content.js';
import { inputOf, openReader } from '../../formats/find-format.js';
import { type ReadRequest, type RecordReader, WINDOW_END } from '../../formats/format.js';

export type Source = Pick<ReadRequest, 'file' | 'fileBytes' | 'open'>;

export const inMemory = (bytes: Buffer): Source => ({
  file: 'part',
  fileBytes: bytes.length,
  open: () => ({ read: (target, position) => bytes.subarray(position).copy(target), close() {} }),
});

/** What `use` makes of a file. Undefined if the format cannot read it. */
async function withReader<T>(
  opened: Promise<RecordReader>,
  use: (reader: RecordReader) => Promise<T>,
): Promise<T | undefined> {
  let reader: RecordReader | undefined;
  try {
    reader = await opened;
    return await use(reader);
  } catch (error) {
    if (error instanceof MaptallyError && error.code !== 'IO_FAILED') return undefined;
    throw error;
  } finally {
    reader?.close();
  }
}

/** The texts of a file's first records. Undefined if the format cannot read them. */
export async function firstRecords(
  request: ReadRequest,
  most: number,
  counts = (_text: string): boolean => true,
): Promise<string[] | undefined> {
  return withReader(openReader(request), async (reader) => {
    const texts: string[] = [];
    while (await reader.refill())
      while (reader.next() !== WINDOW_END) if (counts(reader.text) && texts.push(reader.text) === most) return texts;
    return texts;
  });
}

/** An unreadable record is one too. */
function hasNext(reader: RecordReader): boolean {
  try {
    return reader.next() !== WINDOW_END;
  } catch (error) {
    if (error instanceof MaptallyError && error.code === 'UNREADABLE_RECORD') return true;
    throw error;
  }
}

/** `COUNT:DIGEST` for each of these numbers of a file's first records, and last for all those of its opening. */
export async function digestRecords(request: ReadRequest, counts: ReadonlySet<number>): Promise<string[]> {
  const [hash, digests] = [createHash('sha256'), [] as string[]];
  let [count, length] = [0, 0];
  const note = (): number => digests.push(`${count}:${hash.copy().digest('hex')}`);
  const all = await withReader(inputOf(request.format).open(request), async (reader) => {
    while (length < OPENING_BYTES && (await reader.refill())) {
      while (length < OPENING_BYTES && hasNext(reader)) {
        if (counts.has(count)) note();
        const text = `${reader.text.replace(/\r\n?/g, '\n')}\n`;
        hash.update(text);
        length += text.length;
        count++;
      }
    }
    if (count > 0) note();
    return digests;
  });
  return all ?? [];
}
