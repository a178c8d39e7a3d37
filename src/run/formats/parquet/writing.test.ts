import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { sql } from '../../../../test/support/duckdb.js';
import { validateFormat } from '../find-format.js';
import { parquet } from '../registered.js';
import { dateText, parseDate } from './calendar.js';
import { linesOf } from './in-memory.js';
import { columnTypeOf } from './writing/column-types.js';
import { ParquetWriter, RowBuffer } from './writing/output.js';

const folder = mkdtempSync(join(tmpdir(), 'parquet-'));
afterAll(() => rmSync(folder, { recursive: true }));
let files = 0;

function written(options, rows, { pass = (block) => block, blockBytes = 100_000 } = {}) {
  const [format, parts] = [parquet(options), []];
  const sink = {
    size: 0,
    write: (bytes) => (sink.size += parts[parts.push(Buffer.from(bytes)) - 1].length),
    close() {},
  };
  const [buffer, writer] = [new RowBuffer(format), new ParquetWriter(sink, format)];
  for (const row of rows) {
    if (typeof row === 'function') row(buffer);
    else buffer.add(row, undefined);
    if (buffer.size >= blockBytes) writer.write(pass(buffer.take()));
  }
  writer.write(pass(buffer.take()));
  writer.close();
  const [bytes, path] = [Buffer.concat(parts), join(folder, `${files++}.parquet`)];
  writeFileSync(path, bytes);
  return { bytes, path };
}

test('DuckDB reads each type, with its values and its bounds, also after a wait on disk', async () => {
  const wide = '-9999999999999999999999999999.9999999999';
  const cases = [
    ['string', 'VARCHAR', ['', '😀'], ['', '😀']],
    ['boolean', 'BOOLEAN', [false, true], ['false', 'true']],
    ['int32', 'INTEGER', [-(2 ** 31), 7n], ['-2147483648', '7']],
    ['int64', 'BIGINT', [1 - 2 ** 53, 2n ** 63n - 1n], ['-9007199254740991', '9223372036854775807']],
    ['double', 'DOUBLE', [Number.NEGATIVE_INFINITY, 0.1], ['-inf', '0.1']],
    ['date', 'DATE', [new Date('1969-12-31'), '2024-02-29'], ['1969-12-31', '2024-02-29']],
    [
      'timestamp',
      'TIMESTAMP WITH TIME ZONE',
      [new Date(-1), '9999-01-01T01:00:00.000001000+01:00'],
      ['1969-12-31 23:59:59.999+00', '9999-01-01 00:00:00.000001+00'],
    ],
    [
      'timestamp_ntz',
      'TIMESTAMP',
      ['2026-01-31', '2026-01-31 12:00:00.5'],
      ['2026-01-31 00:00:00', '2026-01-31 12:00:00.5'],
    ],
    ['decimal(9,8)', 'DECIMAL(9,8)', ['-.500000000', 1e-7], ['-0.50000000', '0.00000010']],
    ['decimal(18,2)', 'DECIMAL(18,2)', [19.9, '9999999999999999.99'], ['19.90', '9999999999999999.99']],
    ['decimal(38,10)', 'DECIMAL(38,10)', [wide, 5n], [wide, '5.0000000000']],
    ['bytes', 'BLOB', [Uint8Array.of(97), Buffer.of(255, 0)], ['a', '\\xFF\\x00']],
    ['json', 'JSON', ['x', { n: 2n ** 70n }], ['"x"', '{"n":1180591620717411303424}']],
  ];
  const columns = Object.fromEntries(cases.map(([type]) => [type, type]));
  const rows = [...[1, 0].map((at) => cases.map(([, , values]) => values[at])), {}];
  const [least, greatest] = [0, 1].map((at) => cases.map(([, , , texts]) => texts[at]));
  for (const [copies, gzip] of [
    [1, false],
    [8, true],
  ]) {
    const { path } = written({ columns, gzip }, Array(copies).fill(rows).flat(), {
      pass: (block) => deserialize(serialize(block)),
    });
    expect((await sql(`DESCRIBE FROM '${path}'`)).map(([, type]) => type)).toEqual(cases.map(([, type]) => type));
    expect(await sql(`SELECT COLUMNS(*)::TEXT FROM '${path}' LIMIT 3`)).toEqual([
      greatest,
      least,
      cases.map(() => null),
    ]);
    const statistics = `SELECT stats_min_value, stats_max_value, stats_null_count::INT FROM parquet_metadata('${path}')`;
    const expected = cases.map((_, at) => [least[at], greatest[at], copies]);
    // DuckDB shows no bound that is infinite.
    expected[4][0] = expect.toBeOneOf([null, '-inf']);
    expect(await sql(statistics)).toEqual(expected);
  }
});

test('repeats, nulls and dictionaries of any size read back, here and in DuckDB', async () => {
  const run = fc.record({
    kinds: fc.constantFrom(0, 1, 2, 3, 5, 40, 300, 2000),
    nulls: fc.constantFrom(0, 0, 3),
    rows: fc.nat(500),
  });
  const property = fc.asyncProperty(fc.array(run, { maxLength: 8 }), async (runs) => {
    const numbers = runs.flatMap(({ kinds, nulls, rows }) =>
      Array.from({ length: rows }, (_, at) => (kinds === 0 || at % nulls === 0 ? null : ((at * 7919) % kinds) - 2)),
    );
    const rows = numbers.map((n) =>
      n === null ? Array(5).fill(null) : [n, n * 2 ** 33, n / 4, 'é'.repeat(n & 7) + n, n > 0],
    );
    const { path, bytes } = written(
      { columns: { a: 'int32', b: 'int64', c: 'double', d: 'string', e: 'boolean' } },
      rows,
    );
    expect(JSON.stringify(await sql(`SELECT a, b::DOUBLE, c, d, e FROM '${path}'`))).toBe(JSON.stringify(rows));
    expect(JSON.stringify((await linesOf([bytes])).map((line) => Object.values(JSON.parse(line))))).toBe(
      JSON.stringify(rows),
    );
    const bounds = await sql(`SELECT stats_min_value, stats_max_value FROM parquet_metadata('${path}')`);
    for (const [column, texts] of bounds.entries()) {
      const values = rows.flatMap((row) => row[column] ?? []).sort((a, b) => Number(a > b) - Number(a < b));
      const [min, max] = texts.map((text) => (column === 3 ? text : JSON.parse(text)));
      expect({ column, min: min === 0 ? 0 : min, max }).toEqual({
        column,
        min: values[0] ?? null,
        max: values.at(-1) ?? null,
      });
    }
  });
  await fc.assert(property, { numRuns: 40, seed: 1 });
});

test('row groups end by their rows, and indices of every width survive', async () => {
  const moduli = Array.from({ length: 16 }, (_, bits) => 2 ** bits);
  const columns = Object.fromEntries(moduli.map((modulus) => [`m${modulus}`, 'int64']));
  function* rows() {
    for (let at = 0; at < 140_000; at++)
      yield moduli.map((modulus) => (at === 5 ? BigInt(at % modulus) : at % modulus));
  }
  const { path } = written({ columns }, rows());
  const right = moduli.map((modulus) => `m${modulus} = file_row_number % ${modulus}`).join(' AND ');
  expect(await sql(`SELECT count(*)::INT FROM read_parquet('${path}', file_row_number = true) WHERE ${right}`)).toEqual(
    [[140_000]],
  );
  const groups = `SELECT row_group_num_rows::INT, dictionary_page_offset > 0 FROM parquet_metadata('${path}') WHERE column_id = 15`;
  expect(await sql(groups)).toEqual([
    [131_072, true],
    [8928, null],
  ]);
});

test('row groups end by their size, and long values are spread over pages', async () => {
  const rows = Array.from({ length: 400 }, (_, at) => [at % 3 === 0 ? null : String(at).padEnd(150_000)]);
  const { path, bytes } = written({ columns: { text: 'string' } }, rows);
  expect(await sql(`SELECT trim(text) FROM '${path}'`)).toEqual(rows.map(([text]) => [text?.trim() ?? null]));
  expect(await sql(`SELECT stats_max_value FROM parquet_metadata('${path}')`)).toEqual([[null], [null]]);
  expect(written({ columns: { text: 'string' } }, rows, { blockBytes: 9e6 }).bytes.equals(bytes)).toBe(true);
  expect((await linesOf([bytes])).map((line) => line.length)).toEqual(rows.map(([text]) => (text ? 150_011 : 13)));
});

test('bounds never hide a NaN or a zero from a filter', async () => {
  const { path } = written({ columns: { a: 'double', b: 'double' } }, [
    [1, 0],
    [Number.NaN, -0],
  ]);
  expect(await sql(`SELECT stats_min_value, stats_max_value FROM parquet_metadata('${path}')`)).toEqual([
    [null, null],
    ['-0.0', '0.0'],
  ]);
});

test.each([
  ['string', [7, '\ud800', {}]],
  ['boolean', ['true', 1]],
  ['int32', [2 ** 31, 1.5, '1', Number.NaN, 2n ** 31n]],
  ['int64', [2 ** 53, 0.5, 2n ** 63n, true]],
  ['double', ['1', 2n ** 53n + 1n]],
  [
    'date',
    [
      '2026-02-29',
      '2026-13-01',
      '2026-01-00',
      '+002026-01-01',
      '2026-1-1',
      '2026-01-31T00:00:00',
      new Date(1),
      new Date(Number.NaN),
      5,
    ],
  ],
  ['timestamp', ['2026-01-31T00:00:00.0000001Z', '2026-01-31T24:00:00', '+300000-01-01', 5, new Date(Number.NaN)]],
  ['timestamp_ntz', ['2026-01-31T00:00:00Z', new Date(0)]],
  ['decimal(5,2)', ['1.005', '0.0001', 1000, 0.1 + 0.2, '', '.', '1e3', Number.NaN, true]],
  ['decimal(38,0)', [2 ** 60]],
  ['bytes', ['YQ==']],
])('a column of %s refuses what it would change, and names itself and the value', (type, values) => {
  const buffer = new RowBuffer(parquet({ columns: { mine: type } }));
  for (const mine of values) {
    const message = expect.stringContaining(`The column "mine" is of the type ${type}, and cannot hold `);
    expect(() => buffer.add({ mine }), String(mine)).toThrow(
      expect.objectContaining({ code: 'INVALID_VALUE', message }),
    );
  }
});

test('it takes the emits that csv() takes, and a list stays whole in a column of JSON', async () => {
  const encode = (...emitted) =>
    written({ columns: { a: 'int32', b: 'int32', c: 'json' } }, [(buffer) => buffer.add(...emitted)]).bytes;
  for (const emitted of [[[1, 2, [3]]], [[1, 2], [3]], [1, [2, [3]]], [{ c: [3], b: 2, a: 1 }]])
    expect(await linesOf([encode(...emitted)])).toEqual(['{"a":1,"b":2,"c":[3]}']);
  expect(() => encode(1, 2)).toThrow('The row has 2 cells');
  expect(() => encode({ d: 1 })).toThrow('The row has a field "d"');
  expect(() => encode({ c: [Number.NaN] })).toThrow('In the column "c": The output cannot hold NaN');
  expect(() => new RowBuffer(parquet({ columns: { id: 'int32', 2026: 'int32' } })).add(1, 2)).toThrow('no order');
  const { bytes } = written({ columns: { constructor: 'string', a: 'int32' } }, [{ a: 1 }, { constructor: 'x' }]);
  expect(await linesOf([bytes])).toEqual(['{"constructor":null,"a":1}', '{"constructor":"x","a":null}']);
});

test('neither the end of a block, nor a row that was refused or cut back, shows in the file', () => {
  const columns = { text: 'string', wide: 'int64', blob: 'bytes', last: 'int32' };
  const cells = [fc.string({ unit: 'binary' }), fc.oneof(fc.integer(), fc.bigInt(-9n, 9n)), fc.uint8Array(), fc.nat()];
  const row = fc.tuple(...cells.map((cell) => fc.option(cell)));
  const steps = fc.array(fc.record({ kept: row, refused: row, dropped: fc.array(row, { maxLength: 2 }) }));
  const property = fc.property(steps, fc.nat(500), (all, blockBytes) => {
    const detour = ({ kept, refused, dropped }, buffer) => {
      buffer.mark();
      for (const one of dropped) buffer.add(one);
      buffer.cutBack();
      expect(() => buffer.add(refused.with(3, 'text'))).toThrow('cannot hold');
      buffer.add(kept);
    };
    const [detours, rows] = [all.map((step) => (buffer) => detour(step, buffer)), all.map(({ kept }) => kept)];
    expect(written({ columns }, detours, { blockBytes }).bytes).toEqual(written({ columns }, rows).bytes);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a number fits a decimal as its text does', () => {
  const number = fc.oneof(
    fc.double(),
    fc
      .tuple(fc.maxSafeInteger(), fc.nat(18), fc.nat(18))
      .map(([digits, kept, scale]) => Number(`${digits % 10 ** kept}e-${scale}`)),
  );
  const property = fc.property(number, fc.integer({ min: 1, max: 18 }), fc.nat(18), (value, precision, scale) => {
    const { cellOf } = columnTypeOf(`decimal(${precision},${Math.min(scale, precision)})`);
    const exact = (cell) => (cell === undefined ? cell : BigInt(cell));
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) expect(exact(cellOf(value))).toBe(exact(cellOf(String(value))));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  [{}, 'needs columns'],
  [{ columns: ['a'] }, 'an object of names and types'],
  [{ columns: { a: 'int' } }, 'The types are string'],
  [{ columns: { a: 'decimal(39,0)' } }, 'up to 38 digits'],
  [{ columns: { a: 'string', A: 'string' } }, 'duplicate'],
  [{ columns: { a: 'bytes', b: 'string' }, partitionBy: ['a'] }, 'cannot hold bytes'],
])('the output %j is refused', (options, message) => {
  expect(() => validateFormat(parquet(options), 'output')).toThrow(message);
});

test('every date has one text, which is that of Date as far as that reaches', () => {
  const property = fc.property(fc.oneof(fc.integer(), fc.integer({ min: -800_000, max: 3_000_000 })), (days) => {
    const text = dateText(days);
    if (Math.abs(days) < 1e8) expect(text).toBe(new Date(days * 86_400_000).toISOString().split('T')[0]);
    expect(parseDate(text)).toBe(days);
  });
  fc.assert(property, { numRuns: 1000, seed: 1 });
});

test("a file's bytes do not depend on what was written before it", () => {
  const rows = fc.array(fc.record({ id: fc.stringMatching(/^[ab]{1,4}$/) }), { minLength: 3 });
  const bytesOf = (some) => written({ columns: { id: 'string' } }, some).bytes;
  fc.assert(
    fc.property(rows, rows, (own, other) => {
      const [first, , again] = [own, other, own].map(bytesOf);
      expect(again).toEqual(first);
    }),
    { seed: 1, numRuns: 200 },
  );
});
