import { MemorySink } from '../../src/run/formats/binary/in-memory.js';
import { inputOf } from '../../src/run/formats/find-format.js';
import { PairBuffer, PairsWriter } from '../../src/run/formats/pairs/output.js';
import { pairs } from '../../src/run/formats/pairs/pairs.js';
import { RecordCursor, WINDOW_END } from '../../src/run/formats/record-cursor.js';

export function pairsFile(records, options = {}) {
  const sink = new MemorySink();
  const writer = new PairsWriter(sink, options);
  const buffer = new PairBuffer();
  for (const [key, value] of records) buffer.add(key, value);
  writer.write(buffer.take());
  writer.close();
  return sink.content();
}

/** Plans a file's splits and reads each, as the engine does. `raw` is what `rejects --raw` would print of them. */
export async function readPairs(content, { splitBytes = 1e9, mostReadBytes = 1e9 } = {}) {
  const bytes = Buffer.from(content);
  const all = { records: [], offsets: [], raw: '', reads: 0 };
  const read = (target, position) => {
    all.reads++;
    return position >= bytes.length ? 0 : bytes.copy(target, 0, position, position + mostReadBytes);
  };
  const request = { file: 'in.pairs', format: pairs(), open: () => ({ read, close() {} }) };
  const { split, open } = inputOf(request.format);
  for (const planned of await split(request, { fileBytes: bytes.length, splitBytes })) {
    const [{ start, end, last, fileBytes = end }] = planned.split;
    const reader = await open({ ...request, fileBytes, start, end: last ? undefined : end });
    const cursor = new RecordCursor(reader);
    all.raw ||= Buffer.from(reader.origin.heading, 'base64').toString();
    while (await reader.refill()) {
      for (let record = cursor.next(); record !== WINDOW_END; record = cursor.next()) {
        all.records.push(record);
        all.offsets.push(reader.offset);
        all.raw += reader.raw;
      }
    }
  }
  return all;
}
