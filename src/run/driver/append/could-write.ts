import { extname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { plainBytes } from '../../files/identity/content.js';
import { bytesOf, type Reading } from '../../files/identity/file-bytes.js';
import { unpackedPath } from '../../files/identity/sighting.js';
import { MemorySink } from '../../formats/binary/in-memory.js';
import { outputOf } from '../../formats/find-format.js';
import type { Format } from '../../formats/format.js';
import { withinPartition } from '../../formats/partitions.js';
import { firstRecords, inMemory, type Source } from './read-records.js';

const SAMPLE_LINES = 20;
const HEADER = /^[a-z_]\w*(,[a-z_]\w*)+$/i;

const isJson = (line: string): boolean => /^(\{["}]|\[["\d[{].*\]$)/.test(line);
const hasCommas = (line: string): boolean => line.includes(',');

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

async function firstLines(chunks: Parameters<typeof plainBytes>[0]): Promise<string[]> {
  for await (const chunk of plainBytes(chunks)) return String(chunk).split('\n', SAMPLE_LINES);
  return [];
}

async function linesOf(path: string, reading: Reading): Promise<string[]> {
  return firstLines(bytesOf((await (await reading.systems.of(path)).stat(path))!, 'unpacked', reading));
}

const headerOf = async (format: Format): Promise<string | undefined> =>
  (await firstLines([Buffer.from(await fileWithoutRecords(format))]))[0];

/** `lines()` can write any text, so only what it has written shows whether it carries on JSON or a table with a header. */
export async function looksAlike(fresh: string, parts: readonly string[], reading: Reading): Promise<boolean> {
  const written = await linesOf(fresh, reading);
  for (const path of written.length > 0 ? parts : []) {
    const old = await linesOf(path, reading);
    if (old.length === 0) continue;
    if (old.every(isJson)) return written.some(isJson);
    return !(old.length > 1 && HEADER.test(old[0]!) && old.every(hasCommas)) || written.some(hasCommas);
  }
  return true;
}

/** Whether this format could have written the first of these parts that is not empty. */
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
    const [header, [top]] = [await headerOf(format), await linesOf(path, reading)];
    if (header) return header === top;
    if (format.format === 'csv' && top === (await headerOf({ ...format, header: true } as Format))) return false;
    const first = await firstRecords({ ...part, format: { delimiter: ',', ...format } as Format }, 1);
    if (first?.length !== 0) return first !== undefined;
  }
  return true;
}
