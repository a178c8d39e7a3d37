import { readdirSync, readFileSync } from 'node:fs';
import { parquetMetadata } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { describe, expect, test } from 'vitest';
import { parquetOf } from '../../../../test/support/duckdb.js';
import { readWhole, requestOf } from '../../../../test/support/read.js';
import { inputOf } from '../find-format.js';
import { parquet } from '../registered.js';
import { fileOf } from './in-memory.js';
import { ThriftCursor } from './reading/thrift-cursor.js';

const inTests = (path) => new URL(`../../../../test/${path}`, import.meta.url);

/** The records of one input. A file is its bytes, or a query for DuckDB. */
async function readTable(files, options?, code = () => []) {
  const format = parquet(options);
  const all = [];
  for (const [file, given] of Object.entries(files))
    all.push({ file, bytes: typeof given === 'string' ? await parquetOf(`SELECT ${given}`) : given });
  const surveyed = await inputOf(format).survey(all.map(({ file, bytes }) => requestOf(bytes, { file, format, code })));
  const agreement = surveyed && JSON.parse(JSON.stringify(surveyed));
  return (await Promise.all(all.map(({ file, bytes }) => readWhole(bytes, { file, format, agreement })))).flat();
}

describe('files of one input', () => {
  test('get one scale though a name differs in letter case', async () => {
    const records = await readTable({ a: '1.5::DECIMAL(4,1) AS d', b: '1.5::DECIMAL(4,2) AS D' });
    expect(records).toEqual([{ d: '1.50' }, { D: '1.50' }]);
  });

  test('may lack a column that the job names, unless another has taken its place', async () => {
    const [old, renamed, columns] = ['1 AS id, 2 AS note, 3 AS tip', '1 AS id, 2 AS note, 3 AS gratuity', ['tip']];
    const RENAMED = /b has no field "tip".*"gratuity".*mayLack/s;
    await expect(readTable({ a: old, b: renamed }, { columns })).rejects.toThrow(RENAMED);
    await expect(readTable({ a: old, b: renamed }, {}, () => ['tip'])).rejects.toThrow(RENAMED);
    expect({
      dropped: await readTable({ a: old, b: '1 AS id, 2 AS note' }, { columns }),
      stated: await readTable({ a: old, b: renamed }, { columns, mayLack: columns }),
    }).toEqual({ dropped: [{ tip: 3 }, { tip: null }], stated: [{ tip: 3 }, { tip: null }] });
  });

  test('get the scale of earlier batches, and are refused if they have a finer one', async () => {
    const format = parquet();
    const [coarse, fine] = await Promise.all([1, 2].map((scale) => parquetOf(`SELECT 1.5::DECIMAL(4,${scale}) AS d`)));
    const night = (bytes, earlier) => inputOf(format).survey([requestOf(bytes, { file: 'a', format })], earlier);
    const agreement = await night(coarse, JSON.parse(JSON.stringify(await night(fine, []))));
    expect(await readWhole(coarse, { file: 'a', format, agreement })).toEqual([{ d: '1.50' }]);
    await expect(night(fine, await night(coarse, []))).rejects.toThrow('had 1 in the earlier batches');
  });

  test.each([
    ['1.5::DECIMAL(4,1)', '1.5::DECIMAL(30,2)', '1.50'],
    ['(-2)::DECIMAL(4,0)', '(-2)::DECIMAL(4,3)', '-2.000'],
    ["TIMESTAMP_MS '2026-01-31 12:00:00'", "TIMESTAMP_NS '2026-01-31 12:00:00'", '2026-01-31T12:00:00.000000000'],
    ['[{p: 1.5::DECIMAL(4,1)}]', '[{p: 1.5::DECIMAL(4,2)}]', [{ p: '1.50' }]],
    ['MAP {1::DECIMAL(4,1): 2::INT}', 'MAP {1::DECIMAL(4,2): 2::DOUBLE}', { '1.00': 2 }],
  ])('give %s and %s as one value', async (a, b, v) => {
    expect(await readTable({ a: `${a} AS v`, b: `${b} AS v` })).toEqual([{ v }, { v }]);
  });

  test.each([
    ['1', "'1'", '"v" holds numbers in a, but text in b'],
    ['{x: [1]}', '{x: [1.0::DECIMAL(4,1)]}', '"v.x[]" holds numbers in a, but decimals in b'],
    ['[1]', '1', '"v" holds lists in a, but numbers in b'],
    ["TIMESTAMP '2026-01-31'", "TIMESTAMPTZ '2026-01-31'", 'without a zone in a, but timestamps in UTC in b'],
  ])('are refused for %s and %s, unless that column is left out', async (a, b, message) => {
    const files = { a: `${a} AS v, 1 AS n`, b: `${b} AS v, 2 AS n` };
    await expect(readTable(files)).rejects.toThrow(message);
    expect(await readTable(files, { columns: ['n'] })).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test('may give a column of nulls any type', async () => {
    const files = { a: 'NULL::INT AS v', b: 'NULL::DECIMAL(9,5) AS v', c: '1::DECIMAL(4,0) AS v', d: '1.5 AS v' };
    expect(await readTable(files)).toEqual([{ v: null }, { v: null }, { v: '1.0' }, { v: '1.5' }]);
  });

  test('give a folder the type that the column has in the others', async () => {
    const files = { a: '1.25 AS v, 1 AS n', 'v=2/b': '2 AS n' };
    expect(await readTable(files)).toEqual([
      { v: '1.25', n: 1 },
      { v: '2.00', n: 2 },
    ]);
    await expect(readTable({ ...files, 'v=x/c': '3 AS n' })).rejects.toThrow(
      'holds decimals, but a folder above v=x/c',
    );
  });
});

test('partitions with a note of version 1 open whole, and lend their types to parts without one', async () => {
  const root = inTests('stored/parquet-partition-1/');
  const names = readdirSync(root, { recursive: true }).filter((name) => name.endsWith('.parquet'));
  const files = Object.fromEntries(names.sort().map((name) => [name, readFileSync(new URL(name, root))]));
  const older = { 'ok=true/year=1999/shop=7/part': fileOf([{ n: 3 }], {}) };
  expect({ together: await readTable({ ...files, ...older }), alone: await readTable(older) }).toEqual({
    together: [
      { ok: false, n: 1, year: 2026, shop: '' },
      { ok: false, n: 2, year: 2026, shop: null },
      { ok: true, n: 3, year: 1999, shop: '7' },
    ],
    alone: [{ ok: 'true', n: 3, year: '1999', shop: '7' }],
  });
});

describe('the old calendar', () => {
  const spark = (name) => readFileSync(inTests(`samples/spark/${name}.parquet`));

  test('gives the dates and times that Spark was given', async () => {
    const rows = await readTable({ a: spark('legacy-int96'), b: spark('legacy-micros') });
    expect(rows).toHaveLength(22);
    const days = rows.map(({ v }) => v.replace('-0500', '-000500'));
    expect(rows).toMatchObject(days.map((d) => ({ d, t: `${d}T12:34:56.789000000Z` })));
  });

  test('refuses an old time of another zone, but not the dates beside it', async () => {
    const files = { a: spark('legacy-los-angeles') };
    await expect(readTable(files)).rejects.toThrow("before 1900 in Spark's old calendar");
    expect((await readTable(files, { columns: ['d'] }))[0]).toEqual({ d: '0001-01-01' });
  });

  test.each([
    ['org.apache.spark.version', '2.4.8', '0001-01-01'],
    ['org.apache.spark.version', '10.0.0', '0000-12-30'],
    ['writer.date.proleptic', 'false', '0001-01-01'],
    ['writer.date.proleptic', 'true', '0000-12-30'],
  ])('is told by %s=%s', async (key, value, d) => {
    const bytes = await parquetOf("SELECT DATE '1970-01-01' - 719164 AS d", `KV_METADATA {'${key}': '${value}'}`);
    expect(await readTable({ a: bytes })).toEqual([{ d }]);
  });

  test("is not confused with the wrapping of Spark's last years", async () => {
    expect(await readTable({ a: spark('far-int96') })).toEqual([{ t: '+290000-12-30T23:00:00.000000000' }]);
  });
});

const footerOf = (bytes) => bytes.subarray(-8 - bytes.readUInt32LE(bytes.length - 8), -8);

test('a footer counts NaNs, and names the release', () => {
  const bytes = fileOf([{ x: Number.NaN, y: 1 }], {});
  const { field_4: groups, field_6: writer } = new ThriftCursor(footerOf(bytes)).structure();
  expect(groups[0].field_1.map((chunk) => chunk.field_3.field_12.field_9)).toEqual([1n, 0n]);
  expect(String(Buffer.from(writer))).toMatch(/^maptally version \d+\.\d+\.\d+\S* \(build \w+\)$/);
});

/** The file with another writer's name, and with chunks that are said to be shorter. */
function rewritten(bytes, writer, lessBytes = 0n) {
  const metadata = parquetMetadata(new Uint8Array(bytes).buffer);
  for (const { meta_data: chunk } of metadata.row_groups[0].columns) chunk.total_compressed_size -= lessBytes;
  const out = new ByteWriter();
  out.appendBytes(bytes.subarray(0, -8 - footerOf(bytes).length));
  writeMetadata(out, { ...metadata, created_by: writer });
  return Buffer.concat([out.getBytes(), Buffer.from('PAR1')]);
}

test('only an old parquet-mr may understate the size of a chunk', async () => {
  const bytes = fileOf([{ a: 'x', b: 1 }], {});
  expect(await readTable({ a: rewritten(bytes, 'parquet-mr', 14n) })).toEqual([{ a: 'x', b: 1 }]);
  await expect(readTable({ a: rewritten(bytes, 'parquet-mr version 1.2.10', 14n) })).rejects.toThrow('is damaged');
});

test("only an old DuckDB's NULL is null", async () => {
  const by = (writer) => rewritten(fileOf([{ n: 1 }], {}), writer);
  const files = {
    'p=NULL/a': by('DuckDB version v1.4.5 (build a)'),
    'p=NULL/b': by('DuckDB version v2.0.0'),
    'p=NULL/c': by('maptally'),
  };
  expect((await readTable(files)).map(({ p }) => p)).toEqual([null, 'NULL', 'NULL']);
});
