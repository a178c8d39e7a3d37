import { csv, defineJob } from 'maptally';
import { testJob } from 'maptally/testing';
import { describe, expect, test } from 'vitest';
import { jobFile, pipelineFile, project } from './support/project.js';
import { read, sourceOf } from './support/read.js';

const rows = (count, row) => Array.from({ length: count }, (_, index) => `${row(index)}\n`).join('');
const totals = (options = '') =>
  jobFile(`input: csv(${options}), map: (row, ctx) => ctx.emit(row.get('shop'), row.number('amount')), reduce: sum()`);
const SMALL_SPLITS = ['-D', 'mapreduce.input.fileinputformat.split.maxsize=150'];

test.each([
  ['totals', `shop,amount\n${rows(100, () => 'A,1')}Total,100\n`, /line 102.*footerRows/s],
  [
    'stray quotes',
    `amount,shop\n${rows(50, () => '1,A')}1,"B\n${rows(50, () => '1,A')}1,C"\n`,
    /line 52.*quotes: false/s,
  ],
  [
    'totals above a late header',
    `shop,amount\n${rows(120, () => 'A,1')}Total,120\n\nshop,amount\n${rows(40, () => 'B,1')}`,
    /line 122.*footerRows/s,
  ],
  ['a point', `shop;amount\n${rows(100, () => 'A;1')}A;1.200\n`, /line 102.*thousands/s],
])('no skip passes over %s, and a later split names the line', async (_, text, message) => {
  const { run } = project({ 'job.ts': totals(), in: text });
  const { status, stderr } = await run(['--skip', '100%', ...SMALL_SPLITS]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
});

test('a guessed header stops even a job that only counts', async () => {
  const job = jobFile("input: csv(), map: (_, ctx) => ctx.emit('rows', 1), reduce: sum()");
  expect((await project({ 'job.ts': job, in: 'A,1\nB,2\n' }).run()).stderr).toContain('header: false');
});

test.each([
  ["output: csv({ columns: ['a', 'b'] }), map: (line, ctx) => ctx.emit(line.split(','))", 0],
  ['map: (line, ctx) => ctx.emit(line)', 1],
])('a row that equals the header is data only if a step has written it as CSV: %s', async (first, expected) => {
  const job = pipelineFile(`steps: {
    first: defineJob({ ${first} }),
    second: defineJob({ input: csv(), map: (row, ctx) => ctx.emit(row.get('a')) }),
  },
  run: async ({ step, input, publish }) => publish(await step('second', { input: await step('first', { input }) }))`);
  const { status, stderr } = await project({ 'job.ts': job, in: 'a,b\nx,y\na,b\n' }).run();
  expect({ status, doubts: stderr.includes('equals the header') }).toEqual({ status: expected, doubts: expected > 0 });
});

describe('a file without records', () => {
  const small = 'shop,amount\nA,1\n';
  const large = `shop,amount\n${rows(400, () => 'A,1')}`;
  const check = (texts, options = {}) =>
    csv.input.survey(
      texts.map((text, at) => ({
        ...{ file: `file${at}`, format: csv(options) },
        ...{ fileBytes: text.length, open: () => sourceOf(Buffer.from(text)) },
      })),
    );
  const count = (input, options) => testJob(defineJob({ input: csv(options), map() {} }), { input });

  test.each([
    [['Error,Access denied\n', small], {}],
    [['Forbidden', large], {}],
    [['ERROR,Invalid API key\n'], {}],
    [['Sorry, try again later\n'], {}],
    [['status,message\n', small], { header: true, columns: ['a', 'b'] }],
  ])('is refused among %j', async (texts, options) => {
    await expect(check(texts, options)).rejects.toThrow(/file0 has no records.*require/);
  });

  test.each([
    [['Shop,amount,tax\n', large], {}],
    [['email\n', 'email\nann@example.org\n'], {}],
    [['email\n'], { require: ['email'] }],
    [['shop,amount\n', 'shop,amount\n'], {}],
  ])('is accepted among %j', async (texts, options) => {
    await expect(check(texts, options)).resolves.toBeUndefined();
  });

  test.each([
    ['Access denied\n', {}],
    ['Access denied\n', { titleRows: 2 }],
    ['Error\nAccess denied\n', { footerRows: 1 }],
    ['# no data today\n', { comment: '#' }],
    ['\n', {}],
    [`<body>${'Not found,'.repeat(200)}</body>`, {}],
  ])('%#: stops a job that asks for no column', async (input, options) => {
    await expect(count(input, options)).rejects.toThrow('has no records');
  });

  test('may be empty only if the job says so, as a part, or as a test without records', async () => {
    await expect(read('', csv())).rejects.toThrow('emptyFiles: true');
    expect((await read('', csv({ emptyFiles: true }))).records).toEqual([]);
    expect((await read('', csv(), { file: 'out/part-00000' })).records).toEqual([]);
    expect((await count([], { require: ['shop'] })).output).toEqual([]);
  });
});

test('rejects read again under footerRows', async () => {
  const { run, cli, write } = project({
    'job.ts': totals("{ footerRows: 1, comment: '#' }"),
    in: `# May\nshop,amount\nA,x\n${rows(60, () => 'A,1')}B,y\nTotal,60\n`,
  });
  const { output, report } = await run(['--skip', '2', ...SMALL_SPLITS]);
  expect([output, report.passedOver.footerRows]).toEqual(['A\t60\n', 1]);
  write('in', (await cli('rejects', 'last', '--raw')).stdout.replace(/,[xy]/g, ',5'));
  expect((await run(['--overwrite'])).output).toBe('A\t5\nB\t5\n');
});

test('a side file follows the same rules, and its errors name their place', async () => {
  const job = (options) =>
    defineJob({
      async beforeMap(ctx) {
        for await (const row of ctx.read('rates', csv(options))) ctx.emit(row.get('code'));
      },
      map() {},
    });
  const given = { input: ['x'], files: { rates: 'code,rate\nA,1\nB,2\nTotal,3\n' }, dependsOnSplits: true };
  await expect(testJob(job({}), given)).rejects.toThrow(/, line 4: .*footerRows/s);
  expect((await testJob(job({ footerRows: 1 }), given)).output).toEqual(['A', 'B']);
});

test('a test reads text as a file, and rows as they are given', async () => {
  const job = (options) => defineJob({ input: csv(options), map: (row, ctx) => ctx.emit(row.get('a')) });
  const options = { footerRows: 1, comment: '#', escape: '\\', delimiter: ';' };
  const text = 'a;b\nx;1\n# c\ny\\;;2\nz;3\nTotal;6\n';
  expect((await testJob(job(options), { input: text })).output).toEqual(['x', 'y;', 'z']);
  await expect(testJob(job({}), { input: 'a,b\nx,1\nTotal,1\n' })).rejects.toThrow(/line 3.*footerRows/s);
  const input = [
    { a: '#1', b: 1 },
    { a: 'a', b: 'b' },
    { a: 'c:\\', b: 2 },
    { a: 'Total', b: 3 },
  ];
  expect((await testJob(job(options), { input })).output).toEqual(['#1', 'a', 'c:\\', 'Total']);
});

test.each([
  [{ footerRows: -1 }, 'footerRows'],
  [{ escape: '"' }, 'escape'],
  [{ escape: ',' }, 'escape and a delimiter'],
  [{ comment: ';', delimiter: ';' }, 'comment and a delimiter'],
  [{ comment: '' }, 'comment'],
  [{ header: false, repeatedHeaders: true }, 'needs a header'],
  [{ spreadsheet: true }, 'no field "spreadsheet"'],
])('%j is refused as input', async (options, message) => {
  const attempt = async () => testJob(defineJob({ input: csv(options), map() {} }), { input: '' });
  await expect(attempt()).rejects.toThrow(message);
});
