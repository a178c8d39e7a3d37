import { extname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { plainBytes } from '../../files/identity/content.js';
import { bytesOf, type Reading } from '../../files/identity/file-bytes.js';
import { unpackedPath } from '../../files/identity/first-lists.js';
import { MemorySink } from '../../formats/binary/in-memory.js';
import { outputOf } from '../../formats/find-format.js';
import type { Format } from '../../formats/format.js';
import { withinPartition } from '../../formats/partitions.js';
import { firstRecords, inMemory, type Source } from './first-records.js';

async function fileWithoutRecords(format: Format): Promise<Buffer> {
  const [output, sink] = [outputOf(format), new MemorySink()];
  await output.load?.();
  output.createWriter(sink, format).close();
  return sink.content();
}

async function parquetColumns(source: Source): Promise<unknown> {
  const { lookAtFooter } = await import('../../formats/parquet/reading/footer.js');
  return lookAtFooter({ ...source, format: { format: 'parquet' } }, ({ schema }) =>
    schema.slice(1).map(({ name, type, logical_type }) => [name, type, logical_type]),
  );
}

async function firstLine(chunks: Parameters<typeof plainBytes>[0]): Promise<string> {
  for await (const chunk of plainBytes(chunks)) return String(chunk).split('\n', 1)[0]!;
  return '';
}

/** Whether this format could have written the first of these parts that is not empty. Any text could be `lines()`. */
export async function couldWrite(given: Format, parts: readonly string[], reading: Reading): Promise<boolean> {
  const format = { ...withinPartition(given), gzip: false };
  const empty = await fileWithoutRecords(format);
  for (const path of parts) {
    if (extname(unpackedPath(path)) !== outputOf(format).extension(format)) return false;
    const entry = (await (await reading.systems.of(path)).stat(path))!;
    const part = { file: path, fileBytes: entry.bytes, open: () => reading.systems.open(path) };
    if (format.format === 'parquet')
      return isDeepStrictEqual(await parquetColumns(part), await parquetColumns(inMemory(empty)));
    if (format.format === 'lines' || format.format === 'pairs') return true;
    const header = await firstLine([Buffer.from(empty)]);
    if (header) return header === (await firstLine(bytesOf(entry, 'unpacked', reading)));
    const first = await firstRecords({ ...part, format: { delimiter: ',', ...format } as Format }, 1);
    if (first?.length !== 0) return first !== undefined;
  }
  return true;
}
