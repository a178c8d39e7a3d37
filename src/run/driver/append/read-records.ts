import { setImmediate } from 'node:timers/promises';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { parseExactJson } from '../../../base/text/exact-json.js';
import { inputOf, openReader } from '../../formats/find-format.js';
import type { FieldSelection, ReadRequest, RecordReader } from '../../formats/format.js';
import { partitionFields } from '../../formats/partitions.js';
import { RecordCursor, WINDOW_END } from '../../formats/record-cursor.js';
import { OPENING_CHARACTERS } from './openings.js';
import { type DateSigns, RecordKeys, textOfRecord } from './record-keys.js';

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

const UNREADABLE = Symbol('unreadable');

function nextOf(records: RecordCursor): unknown {
  try {
    return records.next();
  } catch (error) {
    if (error instanceof MaptallyError && error.code === 'UNREADABLE_RECORD') return UNREADABLE;
    throw error;
  }
}

/** Gives `take` the keys of a file's records, as far as the format can read them, and returns the texts of its opening. */
export async function sampleRecords(
  request: ReadRequest,
  take: (key: number) => void,
  {
    counts,
    signal,
    swapsDays,
  }: { counts(text: string): boolean; signal: AbortSignal; swapsDays?: boolean | undefined },
): Promise<{ texts: string[]; dates: DateSigns }> {
  const texts: string[] = [];
  let [length, isReadable] = [0, false];
  const keys = new RecordKeys(take);
  // Without fields from its folders, a line of JSON is the whole record, so the reader need only check it.
  const isJson = request.format.format === 'jsonl' && partitionFields(request.file).size === 0;
  const fieldsRead = (): FieldSelection => (isJson ? new Map() : 'all');
  const opened = inputOf(request.format).open({ ...request, fieldsRead, onlyReadsRows: true, keepsNoTexts: true });
  await withReader(opened, async (reader, records) => {
    function sampleWindow(): void {
      for (let record = nextOf(records); record !== WINDOW_END; record = nextOf(records)) {
        const isOpening = length < OPENING_CHARACTERS;
        isReadable ||= record !== UNREADABLE;
        if (record === UNREADABLE) record = reader.text;
        else if (isJson) {
          const json = reader.text.trim();
          if (!isOpening && keys.addJson(json)) continue;
          record = parseExactJson(json);
        }
        if (typeof record === 'string' && !counts(record)) continue;
        keys.add(record);
        if (!isOpening) continue;
        texts.push(textOfRecord(record));
        length += texts.at(-1)!.length + 1;
      }
    }
    // A format that can read nothing of the opening is that of another step.
    while ((isReadable || length < OPENING_CHARACTERS) && (await reader.refill())) {
      try {
        if (swapsDays) keys.swapDays();
        sampleWindow();
      } finally {
        keys.flush();
      }
      // A local file is read without a pause, in which a signal could arrive.
      await setImmediate();
      signal.throwIfAborted();
    }
  });
  return { texts, dates: keys.dates };
}
