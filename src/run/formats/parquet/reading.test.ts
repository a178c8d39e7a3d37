import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { parquetOf, sql } from '../../../../test/support/duckdb.js';
import { codeAtHand, TEXTS } from '../../blocks/dictionary.js';
import { inputOf, openReader } from '../find-format.js';
import { RecordCursor, WINDOW_END } from '../record-cursor.js';
import { csv, jsonl, parquet } from '../registered.js';
import { fileOf } from './in-memory.js';

function requestFor(bytes, { file = 'a.parquet', format = parquet(), reads = [], ...range } = {}) {
  const read = (target, position) => {
    reads.push(target.length);
    return bytes.copy(target, 0, position);
  };
  return { file, format, fileBytes: bytes.length, open: () => ({ read, close() {} }), ...range };
}

async function readAll(bytes, options?, take = (record, _reader) => record) {
  const reader = await openReader(requestFor(bytes, options));
  const cursor = new RecordCursor(reader);
  const records = [];
  while (await reader.refill())
    for (let record = cursor.next(); record !== WINDOW_END; record = cursor.next()) records.push(take(record, reader));
  return records;
}

const replaced = (bytes, old, text) => Buffer.from(bytes.toString('latin1').replaceAll(old, text), 'latin1');

test('every type arrives with all its digits', async () => {
  const cases = [
    ['(-128)::TINYINT', -128],
    ['4294967295::UINTEGER', 4294967295],
    ['9007199254740991::BIGINT', 9007199254740991],
    ['(-9007199254740991)::BIGINT', -9007199254740991],
    ['(-9007199254740992)::BIGINT', -9007199254740992n],
    ['2147483648::BIGINT', 2147483648],
    ['18446744073709551615::UBIGINT', 18446744073709551615n],
    ['0.5::FLOAT', 0.5],
    ["'nan'::DOUBLE", Number.NaN],
    ['(-0.05)::DECIMAL(4,2)', '-0.05'],
    ['1234567890123456.70::DECIMAL(18,2)', '1234567890123456.70'],
    ["'-1234567890123456789012345678.0123456789'::DECIMAL(38,10)", '-1234567890123456789012345678.0123456789'],
    ["DATE '0001-02-03'", '0001-02-03'],
    ["DATE '300000-12-31'", '+300000-12-31'],
    ["TIMESTAMP '1969-12-31 23:59:59.999999'", '1969-12-31T23:59:59.999999'],
    ["TIMESTAMP '9999-12-31 23:59:59.000001'", '9999-12-31T23:59:59.000001'],
    ["TIMESTAMPTZ '2026-01-31 12:00:00+01'", '2026-01-31T11:00:00.000000Z'],
    ["TIMESTAMP_NS '2026-01-31 12:00:00.123456789'", '2026-01-31T12:00:00.123456789'],
    ["TIMESTAMP_MS '2026-01-31 12:00:00.12'", '2026-01-31T12:00:00.120'],
    ["TIME '01:02:03.000004'", '01:02:03.000004'],
    ["INTERVAL '1 month 2 days 3 seconds'", { months: 1, days: 2, milliseconds: 3000 }],
    ["'00112233-4455-6677-8899-aabbccddeeff'::UUID", '00112233-4455-6677-8899-aabbccddeeff'],
    ["'\\xFF\\x00a'::BLOB", Buffer.of(255, 0, 97)],
    ["chr(65279) || 'é😀' || chr(65533)", '\ufeffé😀\ufffd'],
    [`'{"n":9007199254740993}'::JSON`, { n: 9007199254740993n }],
    ["MAP {'__proto__': [1, NULL], 'b': NULL}", JSON.parse('{"__proto__":[1,null],"b":null}')],
    ['MAP {[1]: true}', [{ key: [1], value: true }]],
    ['NULL::INTEGER', null],
  ];
  const [row] = await readAll(await parquetOf(`SELECT ${cases.map(([value], at) => `${value} AS c${at}`)}`));
  expect(Object.values(row)).toEqual(cases.map(([, value]) => value));
});

const VARIED = `SELECT i::INT AS i, i * i * 99991 - 70000 AS wide, if(hash(i) % 3 = 0, NULL, (hash(i) % 300)::INT) AS few,
  i / 7 AS share, hash(i) % 2 = 0 AS flag, if(i % 5 = 0, NULL, repeat('é', i % 4) || i) AS text, 'k' || i % 9 AS kind,
  if(i % 7 = 0, NULL, [if(j = 2, NULL, {'a': j::INT, 'b': if(j = 1, NULL, range(j)::INT[])}) FOR j IN range(i % 6)]) AS deep,
  {'in': if(i % 2 = 0, NULL, {'m': MAP {'x': i::INT}})} AS nest FROM range(5000) t(i)`;

test.each([
  'COMPRESSION uncompressed',
  'COMPRESSION snappy, PARQUET_VERSION v2',
  'COMPRESSION gzip, ROW_GROUP_SIZE 2048',
  'COMPRESSION zstd, PARQUET_VERSION v2, ROW_GROUP_SIZE 2048',
  'COMPRESSION brotli',
  'COMPRESSION lz4_raw',
])('nested and flat values are those of DuckDB, with %s', async (options) => {
  const expected = (await sql(`SELECT to_json(t) FROM (${VARIED}) t`)).map(([json]) =>
    JSON.stringify(JSON.parse(json)),
  );
  expect(await readAll(await parquetOf(VARIED, options), {}, (row) => JSON.stringify(row))).toEqual(expected);
});

test('splits of any size give each row once, under its own number', async () => {
  const bytes = await parquetOf('SELECT i FROM range(9000) t(i)', 'ROW_GROUP_SIZE 2048');
  for (const [splitBytes, count] of [
    [1, 5],
    [bytes.length / 2, 2],
    [bytes.length, 1],
  ]) {
    const splits = await inputOf(parquet()).split(requestFor(bytes), { fileBytes: bytes.length, splitBytes });
    const rows = [];
    for (const { start, end, last } of splits.map(({ split }) => split[0]))
      rows.push(
        ...(await readAll(bytes, { start, end: last ? undefined : end }, ({ i }, { offset }) => `${i} ${offset}`)),
      );
    expect([splits.length, rows]).toEqual([count, Array.from({ length: 9000 }, (_, at) => `${at} ${at}`)]);
  }
});

test('only the columns that are asked for are read, and neighbours in one request', async () => {
  const bytes = await parquetOf('SELECT i % 2 AS a, i % 3 AS b, md5(i::TEXT) AS large, 1 AS c FROM range(30000) t(i)');
  const reads = [];
  const rows = await readAll(bytes, { format: parquet({ columns: ['c', 'B', 'a', 'new'] }), reads });
  expect(JSON.stringify(rows[5])).toBe('{"c":1,"B":2,"a":1,"new":null}');
  expect(reads).toHaveLength(3);
  expect(reads[0] + reads[1] + reads[2]).toBeLessThan(bytes.length / 8);
});

test('a row group that is too large to hold is read in parts', async () => {
  const bytes = await parquetOf(
    `SELECT i, repeat('x', 9000) || i AS text FROM range(4000) t(i)`,
    'COMPRESSION uncompressed',
  );
  const reads = [];
  const rows = await readAll(bytes, { reads }, ({ i, text }) => text.slice(9000) === String(i));
  expect([rows.length, rows.every(Boolean), reads.length < 8]).toEqual([4000, true, true]);
});

test('folders come back as fields, unless the file has that column', async () => {
  const file = 's3://bucket/t/a=x%2F%C3%A9%ff%/b%3D=__HIVE_DEFAULT_PARTITION__/n=9/plain/c=d.parquet';
  const bytes = await parquetOf('SELECT 1 AS n');
  expect(await readAll(bytes, { file })).toEqual([{ n: 1, a: 'x/é%ff%', 'b=': null }]);
  expect(await readAll(bytes, { file: '/t/a=%C3%A9/f', format: parquet({ columns: ['a'] }) })).toEqual([{ a: 'é' }]);
});

test('a column must be in some file of the input', async () => {
  const files = [await parquetOf('SELECT 1 AS id'), await parquetOf('SELECT 1 AS id, 2 AS cents')];
  const check = (columns) =>
    inputOf(parquet()).survey(files.map((bytes) => requestFor(bytes, { format: parquet({ columns }) })));
  await expect(check(['id', 'cents'])).resolves.toEqual([]);
  await expect(check(['id', 'cnets'])).rejects.toThrow(
    'No file of the input has a column "cnets". Did you mean "cents"?',
  );
});

test('what a job does to a record shows neither in other records nor in its raw form', async () => {
  const bytes = await parquetOf(`SELECT 'a'::BLOB AS b, [1] AS l, '[1]'::JSON AS j, 'inf'::DOUBLE AS d FROM range(20)`);
  const raw = await readAll(bytes, {}, (record, reader) => {
    for (const name of ['b', 'l', 'j']) record[name][0] = 0;
    return String(reader.raw);
  });
  expect(new Set(raw)).toEqual(new Set(['{"b":"YQ==","l":[1],"j":[1],"d":"Infinity"}\n']));
});

test('a cell that is not valid costs only its row', async () => {
  const query = `SELECT * FROM (VALUES ('a', '1'::JSON), ('QQQ', '2'), ('b', '"ZZ"'), ('c', '3')) t(text, json)`;
  const bytes = replaced(replaced(await parquetOf(query, 'COMPRESSION uncompressed'), 'QQQ', 'Q\xffQ'), '"ZZ"', '"ZZZ');
  const reader = await openReader(requestFor(bytes));
  const cursor = new RecordCursor(reader);
  await reader.refill();
  expect(cursor.next()).toEqual({ text: 'a', json: 1 });
  expect(() => cursor.next()).toThrow('The column "text" holds bytes that are not UTF-8.');
  expect([reader.text, reader.textWithout(['json'])]).toEqual(['{"text":"Q\ufffdQ","json":2}', undefined]);
  expect(() => cursor.next()).toThrow(expect.objectContaining({ code: 'UNREADABLE_RECORD' }));
  expect([cursor.next(), reader.offset]).toEqual([{ text: 'c', json: 3 }, 3]);
});

describe('a column that the job does not read', () => {
  const only = (name) => ({ fieldsRead: () => new Map([[name, 'all']]) });

  test.each(['PARQUET_VERSION v1', 'PARQUET_VERSION v2'])('is left out, but shown, with %s', async (options) => {
    const query = `SELECT i, if(i % 3 = 0, NULL, i / 7) AS share, if(i % 5 = 0, NULL, repeat('é', i % 90) || i) AS text,
      'k' || i % 9 AS kind, md5(i::TEXT)::BLOB AS bytes, DATE '2026-01-31' + (i % 50)::INT AS day, [i] AS list
      FROM range(20000) t(i)`;
    const bytes = await parquetOf(query, `${options}, ROW_GROUP_SIZE 16384`);
    const some = (record, reader) => (record.i % 9001 < 2 ? reader.text : record.i);
    expect(await readAll(bytes, only('i'), some)).toEqual(await readAll(bytes, {}, some));
    expect((await readAll(bytes, only('kind')))[1]).toEqual({ kind: 'k1' });
  });

  test('is still checked, so that a changed byte anywhere has the same outcome', async () => {
    const query = `SELECT i, kind, text, few, repeat('é', 64 * (i % 20 = 0)::INT) || i AS long FROM (${VARIED}) LIMIT 40`;
    const bytes = await parquetOf(query, 'COMPRESSION uncompressed');
    const outcome = (changed, options) => readAll(changed, options, ({ i }) => i).catch(String);
    for (let at = 0; at < bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8); at++) {
      const changed = Buffer.from(bytes);
      changed[at] ^= [1, 0x80, 0xff][at % 3];
      expect(await outcome(changed, only('i')), `byte ${at}`).toEqual(await outcome(changed, {}));
    }
  });
});

test('a text or a date that repeats has its code at hand, unless it is long', async () => {
  const query = `SELECT 'é' || i % 7 AS text, DATE '2026-01-01' + (i % 5)::INT AS day, repeat('é', 40) AS long
    FROM range(5000) t(i)`;
  const found = ({ text, day, long }) => ({
    text: TEXTS[codeAtHand(text)],
    day: TEXTS[codeAtHand(day)],
    long: codeAtHand(long),
  });
  expect(await readAll(await parquetOf(query), {}, found)).toEqual(
    Array.from({ length: 5000 }, (_, i) => ({ text: `é${i % 7}`, day: `2026-01-0${1 + (i % 5)}`, long: 0 })),
  );
});

test('JSON that is too deep to be shown makes its row unreadable', async () => {
  const nested = (depth) => parquetOf(`SELECT (repeat('[', ${depth}) || repeat(']', ${depth}))::JSON AS j`);
  expect(await readAll(await nested(199), {}, (_, { text }) => text.length)).toEqual([2 * 199 + '{"j":}'.length]);
  await expect(readAll(await nested(200))).rejects.toThrow('nested 200 or more levels deep');
});

describe('a file that cannot be read fails with its name', () => {
  const failure = { code: 'UNREADABLE_INPUT', message: expect.stringContaining('a.parquet') };

  test('wherever it is cut', async () => {
    const bytes = await parquetOf('SELECT 1 AS n');
    for (let length = 0; length < bytes.length; length++)
      await expect(readAll(bytes.subarray(0, length))).rejects.toThrow(/a.parquet is (cut short|empty)/);
  });

  test('if it is encrypted', async () => {
    await expect(readAll(replaced(await parquetOf('SELECT 1'), 'PAR1', 'PARE'))).rejects.toThrow(
      'a.parquet is encrypted',
    );
  });

  test('and no flipped bit in a page with a checksum gives other records', async () => {
    const rows = [1, 2, 3].map((n) => ({ n, text: `row ${n}` }));
    const bytes = fileOf(rows, parquet());
    const causes = new Set();
    for (let bit = 0; bit < 8 * (bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8)); bit++) {
      const flipped = Buffer.from(bytes);
      flipped[bit >> 3] ^= 1 << (bit & 7);
      const result = await readAll(flipped).catch((error) => error);
      expect(result).toMatchObject(result instanceof Error ? failure : rows);
      causes.add(result.problem);
    }
    expect(causes).toContain(
      'The Parquet file a.parquet is damaged in the column "n": the checksum of a page is wrong.',
    );
  });

  test('and no changed byte anywhere loses a row or gives another kind of error', async () => {
    const bytes = await parquetOf(
      `SELECT i, kind, deep FROM (${VARIED}) LIMIT 40`,
      'COMPRESSION uncompressed, PARQUET_VERSION v2',
    );
    let failures = 0;
    for (let at = 0; at < bytes.length; at++) {
      const changed = Buffer.from(bytes);
      changed[at] ^= [1, 0x80, 0xff][at % 3];
      const result = await readAll(changed).catch((error) => error);
      if (Array.isArray(result)) expect(result).toHaveLength(40);
      else if (result.code !== 'UNREADABLE_RECORD') {
        failures++;
        expect(result).toMatchObject(failure);
      }
    }
    expect(failures).toBeGreaterThan(100);
  });
});

test('a file of another format is answered with the format to use', async () => {
  const [table, objects] = [Buffer.from('a,b\n1,2\n'), Buffer.from('{"a":1,"b":2}\n{"a":3,"b":4}\n')];
  const columns = await parquetOf('SELECT 1');
  for (const [format, bytes, advice] of [
    [parquet(), table, 'csv()'],
    [parquet(), objects, 'jsonl()'],
    [parquet(), gzipSync(columns), 'unpack it'],
    [csv(), columns, 'parquet()'],
    [csv(), objects, 'jsonl()'],
    [jsonl(), columns, 'parquet()'],
    [jsonl(), table, 'csv()'],
  ])
    await expect(readAll(bytes, { format })).rejects.toThrow(advice);
  const titled = Buffer.from('{"by":"x"}\nname,n\na,1\nb,2\n');
  expect(await readAll(titled, { format: csv({ quotes: false }) }, (row) => row.get('n'))).toEqual(['1', '2']);
});
