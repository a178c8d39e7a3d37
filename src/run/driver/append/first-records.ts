import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { openReader } from '../../formats/find-format.js';
import { type ReadRequest, type RecordReader, WINDOW_END } from '../../formats/format.js';

export type Source = Pick<ReadRequest, 'file' | 'fileBytes' | 'open'>;

export const inMemory = (bytes: Buffer): Source => ({
  file: 'part',
  fileBytes: bytes.length,
  open: () => ({ read: (target, position) => bytes.subarray(position).copy(target), close() {} }),
});

/** The texts of a file's first records. Undefined if the format cannot read them. */
export async function firstRecords(
  request: ReadRequest,
  most: number,
  counts = (_text: string): boolean => true,
): Promise<string[] | undefined> {
  const texts: string[] = [];
  let reader: RecordReader | undefined;
  try {
    reader = await openReader(request);
    while (await reader.refill())
      while (reader.next() !== WINDOW_END) if (counts(reader.text) && texts.push(reader.text) === most) return texts;
    return texts;
  } catch (error) {
    if (error instanceof MaptallyError && error.code !== 'IO_FAILED') return undefined;
    throw error;
  } finally {
    reader?.close();
  }
}
