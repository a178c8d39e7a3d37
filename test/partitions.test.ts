import { cpSync } from 'node:fs';
import { csv, defineJob, definePipeline, jsonl, pairs, parquet } from 'maptally';
import { testJob } from 'maptally/testing';
import { expect, onTestFinished, test } from 'vitest';
import { Partitioning } from '../src/run/formats/partitions.js';
import { csv as csvSource, jsonl as jsonlSource, pairs as pairsSource } from '../src/run/formats/registered.js';
import { pairsFile } from './support/pairs-files.js';
import { jobFile, project } from './support/project.js';
import { read, readWhole } from './support/read.js';

/** What a second step gets of these records, as its input and as a side file, in the order of their field `n`. */
async function roundTrip(records, output, input, view = (record) => record) {
  const got = { input: [], side: [] };
  const steps = {
    write: defineJob({ output, map: (line, ctx) => ctx.emit(records[line]) }),
    read: defineJob({
      input,
      async beforeMap(ctx) {
        for await (const record of ctx.read('side', input)) got.side[view(record).n] = view(record);
      },
      map(record) {
        got.input[view(record).n] = view(record);
      },
    }),
  };
  const run = async ({ step, input: lines, publish }) => {
    const written = await step('write', { input: lines });
    publish(await step('read', { input: written, files: { side: written } }));
  };
  await testJob(definePipeline({ steps, run }), { input: records.map((_, n) => String(n)), dependsOnSplits: true });
  return got;
}

const numbered = (values) => values.map((p, n) => ({ p, n }));
const TEXTS = ['1', 'false', '', null, 'NULL', '__HIVE_DEFAULT_PARTITION__', 'a/b%20=é'];

test('JSON Lines give back a partition field as it was, whatever else shares its folder', async () => {
  const records = numbered([...TEXTS, 1, false, 1.5, 2n ** 63n]);
  expect(await roundTrip(records, jsonl({ partitionBy: ['p'], gzip: true }), jsonl())).toEqual({
    input: records,
    side: records,
  });
});

test('pairs do so too', async () => {
  const records = numbered([...TEXTS, 1, 1n, false, -0, new Date(0)]);
  const got = await roundTrip(records, pairs({ partitionBy: ['p'] }), pairs(), ([record]) => record);
  expect(got).toEqual({ input: records, side: records });
});

test('CSV gives it as a cell', async () => {
  const output = csv({ columns: ['p', 'n'], partitionBy: ['p'] });
  const view = (row) => ({ ...row.toObject(), has: row.has('P'), text: row.get('p'), number: row.tryNumber('p') });
  const { input } = await roundTrip(numbered([2026, null, 'a,"b']), output, csv({ require: ['p'] }), view);
  expect(input).toEqual([
    { n: '0', p: '2026', has: true, text: '2026', number: 2026 },
    { n: '1', p: '', has: true, text: '', number: null },
    { n: '2', p: 'a,"b', has: true, text: 'a,"b', number: undefined },
  ]);
});

test('Parquet gives each type back, in its place', async () => {
  const columns = {
    ...{ ok: 'boolean', n: 'int32', big: 'int64', x: 'double', price: 'decimal(20,2)' },
    ...{ day: 'date', at: 'timestamp', local: 'timestamp_ntz', text: 'string' },
  };
  const first = {
    ...{ ok: false, n: 0, big: 2n ** 62n, x: 2 ** 60, price: '-1.50', day: '0001-01-31' },
    ...{ at: '1969-01-31T12:00:00.000001Z', local: '2026-01-31T12:00:00.000000', text: '2026' },
  };
  const changes = [{}, { big: 7, x: -0, text: '' }, { big: 7, x: -0, text: null }, { ok: null, x: Number.NaN }];
  const records = changes.map((change, n) => ({ ...first, ...change, n }));
  const partitionBy = Object.keys(columns)
    .filter((name) => name !== 'n')
    .reverse();
  const got = await roundTrip(records, parquet({ columns, partitionBy }), parquet());
  expect(got).toEqual({ input: records, side: records });
  expect(Object.keys(got.input[0])).toEqual(Object.keys(columns));
});

test('only the folders right above a text file count, and its own fields come first', async () => {
  const file = '/env=prod/t/day=1/shop=a%2Fb/part';
  const json = await read('{"n":1}\n{"day":2}\n[3]\n4\n', jsonlSource(), { file });
  const table = await read('Day,n\n2,1\n', csvSource(), { file, view: (row) => row.toObject() });
  expect({ json: json.records, table: table.records }).toEqual({
    json: [{ n: 1, day: '1', shop: 'a/b' }, { day: 2, shop: 'a/b' }, [3], 4],
    table: [{ Day: '2', n: '1', shop: 'a/b' }],
  });
});

test('pairs that were written without their partition fields get them as text', async () => {
  const content = pairsFile([[{ n: 1 }], [{ n: 2 }, 'value']]);
  expect(await readWhole(content, { file: 'day=1/part', format: pairsSource() })).toEqual([
    [{ n: 1, day: '1' }, undefined],
    [{ n: 2 }, 'value'],
  ]);
});

test('raw rejects take their partition along', async () => {
  const rawOf = async (content, format) => {
    const { heading, entries } = await read(content, format, { file: 'shop=a%22b/part' });
    return heading + entries.map(({ raw }) => raw).join('');
  };
  expect({
    json: await rawOf('{"n":1}\n{ }\n{"shop":1}\n{"n":\n[1]\n', jsonlSource()),
    table: await rawOf('id;n\r\nx;1\r\ny;2', csvSource()),
  }).toEqual({
    json: '{"shop":"a\\"b","n":1}\n{"shop":"a\\"b" }\n{"shop":1}\n{"shop":"a\\"b","n":\n[1]\n',
    table: 'id;n;"shop"\r\nx;1;"a""b"\r\ny;2;"a""b"',
  });
});

test('on Windows a name escapes what Windows cannot hold', () => {
  const { platform } = process;
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  Object.defineProperty(process, 'platform', { value: 'win32' });
  expect(new Partitioning(['p'], undefined).placeOf({ p: '<a b>|1.5.' })).toBe('p=%3Ca%20b%3E%7C1.5%2E');
});

test('the tasks of a step bring its Parquet files to one scale', async () => {
  const writer = (rate) =>
    defineJob({ output: parquet({ columns: { rate } }), map: (line, ctx) => ctx.emit({ rate: line }) });
  const steps = {
    coarse: writer('decimal(4,1)'),
    fine: writer('decimal(9,3)'),
    rates: defineJob({ input: parquet(), map: ({ rate }, ctx) => ctx.emit(rate) }),
  };
  const run = async ({ step, input, publish }) =>
    publish(await step('rates', { input: [await step('coarse', { input }), await step('fine', { input })] }));
  expect((await testJob(definePipeline({ steps, run }), { input: ['1.5'] })).output).toEqual(['1.500', '1.500']);
});

test('JSON Lines that are appended to an output of version 1 give text, as its other records do', async () => {
  const job = `outputs: { years: jsonl({ partitionBy: ['year'] }) }, map: (n, ctx) => ctx.write('years', { year: 2026, n })`;
  const folder = project({ 'job.ts': jobFile(job), in: 'a\n' });
  cpSync(new URL('stored/batches-1/sales', import.meta.url), folder.path('out'), { recursive: true });
  await folder.cli('run', 'job.ts', 'in', '-o', 'out', '--append');
  expect(folder.parts('out/years')).toEqual(['{"n":"a"}\n']);
});
