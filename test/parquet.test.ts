import { count, defineJob, parquet, top } from 'maptally';
import { testJob } from 'maptally/testing';
import { expect, test } from 'vitest';
import { parquetOf, sql } from './support/duckdb.js';
import { jobFile, project } from './support/project.js';

const COLUMNS = `{ id: 'int64', price: 'decimal(30,9)', at: 'timestamp_ntz', blob: 'bytes', day: 'date', year: 'int32' }`;

test('a partitioned copy is exact, from DuckDB and back to it', async () => {
  const output = `output: parquet({ columns: ${COLUMNS}, partitionBy: ['year', 'day'] })`;
  const folder = project({ 'job.ts': jobFile(`input: parquet(), ${output}, map(row, ctx) { ctx.emit(row); }`) });
  const rows = `SELECT 9007199254740990 + i AS id, (123456789012345678901.123456789 - i)::DECIMAL(30,9) AS price,
    TIMESTAMP '2026-01-31 12:00:00' + to_microseconds(i) AS "at", unhex(md5(i::TEXT)) AS blob,
    DATE '2026-01-30' + nullif(i % 3, 2)::INT AS day, 2026 AS year FROM range(300) t(i)`;
  await sql(`COPY (${rows}) TO '${folder.path('in')}' (FORMAT parquet, PARTITION_BY (year, day))`);
  const { status, stderr } = await folder.run();
  expect(status, stderr).toBe(0);
  const copy = `SELECT id, price, "at", blob, day, year::INT FROM '${folder.path('out')}/*/*/*.parquet' ORDER BY id`;
  expect(await sql(copy)).toEqual(await sql(rows));
});

test('an error names the row, a mask hides the field, and raw rejects are JSON Lines', async () => {
  const job = (input) =>
    jobFile(
      `input: ${input}, mask: ['email'], output: parquet({ columns: { n: 'int32' } }), map({ n }, ctx) { ctx.emit(n); }`,
    );
  const folder = project({
    'job.ts': job('parquet()'),
    in: await parquetOf(
      `SELECT if(i = 2, 9007199254740993, i) AS n, {'email': 'ann@example.com'} AS user FROM range(4) t(i)`,
    ),
  });
  const failed = await folder.run(['-D', 'mapreduce.map.maxattempts=1']);
  expect(failed.stderr).toContain('is of the type int32, and cannot hold ***');
  expect(failed.stderr).toMatch(/Record: in, row 3\n.*"email":"\*\*\*"/);
  expect((await folder.run(['--skip', '1'])).status).toBe(0);
  const { stdout } = await folder.cli('rejects', 'last', '--raw');
  expect(stdout).toBe('{"n":9007199254740993,"user":{"email":"ann@example.com"}}\n');
});

test('testJob takes records or bytes, reads side files, and gives rows of aggregates as JSON', async () => {
  let rates = {};
  const job = defineJob({
    input: parquet({ columns: ['shop', 'cents'] }),
    output: parquet({ columns: { shop: 'string', sales: 'int64', best: 'json' } }),
    async beforeMap(ctx) {
      for await (const row of ctx.read('rates', parquet())) rates = row;
    },
    map: ({ shop, cents }, ctx) =>
      cents === null ? ctx.reject({ group: 'Sales', name: 'EMPTY' }) : ctx.emit(shop, cents * rates[shop]),
    reduce: { sales: count(), best: top(2) },
  });
  const files = { rates: await parquetOf('SELECT 1 AS a, 10 AS b') };
  const records = [{ shop: 'a', cents: 1 }, { shop: 'b', cents: 2 }, { shop: 'a' }, { shop: 'a', cents: 3 }];
  const bytes = await parquetOf(`FROM (VALUES ('a', 1), ('b', 2), ('a', NULL), ('a', 3)) t(shop, cents)`);
  for (const input of [records, bytes]) {
    const { output, rejects } = await testJob(job, { input, files });
    expect(output).toEqual(['{"shop":"a","sales":2,"best":[3,1]}', '{"shop":"b","sales":1,"best":[20]}']);
    expect(rejects).toMatchObject([{ row: 3, record: '{"shop":"a","cents":null}' }]);
  }
  expect((await testJob(job, { input: [], files })).output).toEqual([]);
  await expect(testJob(job, { input: [{ shop: 'a', cent: 1 }], files })).rejects.toThrow('Did you mean "cent"?');
});

test('a field that names a partition must fit its column, and has one spelling', async () => {
  const job = defineJob({
    output: parquet({ columns: { day: 'date', n: 'int32' }, partitionBy: ['day'] }),
    map: (line, ctx) => ctx.emit(line === 'zero' ? new Date(0) : line, 1),
  });
  const { outputs, rejects } = await testJob(job, { input: ['zero', 'soon', '1970-01-01'], skip: 1 });
  expect(outputs).toEqual({ 'day=1970-01-01': ['{"n":1}', '{"n":1}'] });
  expect(rejects[0].causes[0].reason).toBe('The column "day" is of the type date, and cannot hold the text "soon".');
});

test('a run without Parquet loads none of its libraries', async () => {
  const folder = project({ 'job.ts': jobFile('map() {}'), in: 'a\n' });
  const { status, stderr } = await folder.run([], { env: { NODE_DEBUG: 'esm,module' } });
  expect([status, stderr.includes('libsql'), stderr.includes('hyparquet')]).toEqual([0, true, false]);
});
