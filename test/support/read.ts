import { openReader } from '../../src/run/formats/find-format.js';
import { RecordCursor, WINDOW_END } from '../../src/run/formats/record-cursor.js';
import { addPassedOver, nothingPassedOver } from '../../src/tracker/report/passed-over.js';

export const sourceOf = (bytes) => ({
  read: (target, position) => (position >= bytes.length ? 0 : bytes.copy(target, 0, position)),
  close() {},
});

async function readSplit(request, view) {
  const reader = await openReader(request);
  const cursor = new RecordCursor(reader);
  const records = [];
  while (await reader.refill()) {
    for (;;) {
      let entry: object;
      try {
        const record = cursor.next();
        if (record === WINDOW_END) break;
        entry = { record: view(record, reader) };
      } catch (error) {
        if (error.code !== 'UNREADABLE_RECORD') throw error;
        entry = { error: error.message };
      }
      records.push({ ...entry, line: reader.line, offset: reader.offset, raw: Buffer.from(reader.raw) });
    }
  }
  return { records, span: reader.span, passedOver: reader.passedOver, heading: reader.heading };
}

/** Reads a file split by split as the engine does, reading again a split that guessed its start wrong. */
export async function read(
  content,
  format,
  { splitBytes = 1e9, blockBytes = undefined, file = 'file', view = (record, _reader) => record } = {},
) {
  const bytes = Buffer.from(content);
  const all = { entries: [], passedOver: nothingPassedOver(), wrongGuesses: 0, heading: undefined };
  let [linesBefore, previousEnd] = [0, undefined];
  for (let start = 0; start === 0 || start < bytes.length; start += splitBytes) {
    const end = start + splitBytes < bytes.length ? start + splitBytes : undefined;
    const request = { file, format, open: () => sourceOf(bytes), start, end, blockBytes };
    let split = await readSplit(request, view).catch((error) => (start === 0 ? Promise.reject(error) : undefined));
    if (start > 0 && split?.span.start !== previousEnd && (format.format === 'csv' || !split)) {
      all.wrongGuesses++;
      split = await readSplit({ ...request, firstRecord: previousEnd }, view);
    }
    all.entries.push(...split.records.map((entry) => ({ ...entry, line: entry.line + linesBefore })));
    const samples = split.passedOver.samples.map((sample) => ({ ...sample, line: sample.line + linesBefore }));
    addPassedOver(all.passedOver, { ...split.passedOver, samples });
    all.heading = split.heading;
    linesBefore += split.span.lines;
    previousEnd = split.span.end;
  }
  return { ...all, records: all.entries.map(({ record, error }) => (error ? { error } : record)) };
}

/** For a binary format. */
export const requestOf = (bytes, request) => ({ fileBytes: bytes.length, open: () => sourceOf(bytes), ...request });

export const readWhole = async (bytes, request) =>
  (await readSplit(requestOf(bytes, request), (record) => record)).records.map(({ record }) => record);
