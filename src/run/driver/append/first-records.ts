import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { inputOf, openReader } from '../../formats/find-format.js';
import type { ReadRequest, RecordReader } from '../../formats/format.js';
import { RecordCursor, WINDOW_END } from '../../formats/record-cursor.js';
import { OPENING_CHARACTERS } from './openings.js';

export type Source = Pick<ReadRequest, 'file' | 'fileBytes' | 'open'>;

export const inMemory = (bytes: Buffer): Source => ({
  file: 'part',
  fileBytes: bytes.length,
  open: () => ({ read: (target, position) => bytes.subarray(position).copy(target), close() {} }),
});

/** What `use` makes of a file. Undefined if the format cannot read it. */
async function withReader<T>(
  opened: Promise<RecordReader>,
  use: (reader: RecordReader, records: RecordCursor) => Promise<T>,
): Promise<T | undefined> {
  let reader: RecordReader | undefined;
  try {
    reader = await opened;
    return await use(reader, new RecordCursor(reader));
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
  return withReader(openReader(request), async (reader, records) => {
    const texts: string[] = [];
    while (await reader.refill())
      while (records.next() !== WINDOW_END) if (counts(reader.text) && texts.push(reader.text) === most) return texts;
    return texts;
  });
}

/** An unreadable record is one too. */
function hasNext(records: RecordCursor): boolean {
  try {
    return records.next() !== WINDOW_END;
  } catch (error) {
    if (error instanceof MaptallyError && error.code === 'UNREADABLE_RECORD') return true;
    throw error;
  }
}

/** The texts of the records of a file's opening, as far as the format can read them. */
export async function openingRecords(request: ReadRequest, counts: (text: string) => boolean): Promise<string[]> {
  const texts: string[] = [];
  let length = 0;
  await withReader(inputOf(request.format).open(request), async (reader, records) => {
    while (length < OPENING_CHARACTERS && (await reader.refill())) {
      while (length < OPENING_CHARACTERS && hasNext(records)) {
        const text = reader.text.replace(/\r\n?/g, '\n');
        if (!counts(text)) continue;
        texts.push(text);
        length += text.length + 1;
      }
    }
  });
  return texts;
}
