import { aggregate, csv, defineCounters, defineJob, jsonl, mean, sum } from 'maptally';
import { testJob } from 'maptally/testing';
import { expect, test } from 'vitest';
import { jobFile, project } from '../../../test/support/project.js';

const average = (values) => [...values].reduce((total, value, _, all) => total + value / all.length, 0);
const amounts = ['a 1', 'b 5', 'a 2', 'a 9', 'b 1', 'a 4', 'c 3', 'a 7'];
const emitAmount = (line, ctx) => ctx.emit(line[0], Number(line.slice(2)));

test('catches a combiner that averages averages, and shows the smallest input for it', async () => {
  const job = defineJob({
    map: emitAmount,
    combine: (_, values) => average(values),
    reduce: (key, values, ctx) => ctx.emit(key, average(values)),
  });
  const error = await testJob(job, { input: amounts }).catch((thrown) => thrown);
  expect(error.code).toBe('RESULTS_DIFFER');
  expect(error.message).toMatch(/one split, combining never: a\t[\d.]+\n {2}with two splits, combining once: a\t/);
  expect(error.message.match(/'. \d'/g)).toHaveLength(3);
});

test('catches an aggregate whose merge is wrong', async () => {
  const reduce = aggregate({ initial: () => 0, add: (total, value) => total + value, merge: (a, b) => Math.max(a, b) });
  await expect(testJob(defineJob({ map: emitAmount, reduce }), { input: amounts })).rejects.toThrow(
    'depend on how it is run',
  );
});

test("catches a mapper that takes its task's count for the job's, unless it says so", async () => {
  const Seen = defineCounters('Seen', ['LINES']);
  const job = defineJob({
    map(line, ctx) {
      ctx.counter(Seen.LINES).increment();
      ctx.emit(ctx.counter(Seen.LINES).taskValue, line);
    },
  });
  await expect(testJob(job, { input: ['x', 'y'] })).rejects.toThrow(/one split: 2\ty\n {2}with two splits: 1\ty/);
  expect((await testJob(job, { input: ['x', 'y'], dependsOnSplits: true })).output).toEqual(['1\tx', '2\ty']);
});

test("given a job's file, module variables start fresh in every task", async () => {
  const { path } = project({
    'job.ts': jobFile(
      'map(line, ctx) { if (!seen.has(line)) ctx.emit(line); seen.add(line); }',
      'const seen = new Set();',
    ),
  });
  await expect(testJob(path('job.ts'), { input: ['x', 'x'] })).rejects.toThrow(
    /one split: nothing\n {2}with two splits: x/,
  );
});

test.each([
  ['map(line, ctx) { n++; ctx.emit(line, 1); }, reduce: (key, _, ctx) => ctx.emit(n)', 'n is set by the map side'],
  ['map(line, ctx) { n ||= line; ctx.emit(n); }', 'keeps state in n'],
  [
    'beforeMap() { n = 1; }, map(line, ctx) { let sum = 0; [n].forEach((x) => { sum += x; }); ctx.emit(sum); }',
    /^1,1$/,
  ],
])('a definition is checked with the file that has made it: %s', async (fields, expected) => {
  const { path } = project({ 'job.mjs': jobFile(fields, 'let n = 0;') });
  const test = testJob((await import(path('job.mjs'))).default, { input: ['x', 'y'] });
  expect(await test.then(({ output }) => output.join(), String)).toMatch(expected);
});

test.each(['file', 'definition'])('state that is set in a roundabout way is refused in a %s', async (given) => {
  const { path } = project({
    'rules.mjs': 'export const rules = [{ rate: 1 }];',
    'job.mjs': jobFile(
      `beforeMap() { for (const rule of rules) rule.rate = 2; }, map: (line, ctx) => ctx.emit(line, 1),
      reduce: (key, _, ctx) => ctx.emit(key, rules[0].rate)`,
      "import { rules } from './rules.mjs';",
    ),
  });
  const job = given === 'file' ? path('job.mjs') : (await import(path('job.mjs'))).default;
  await expect(testJob(job, { input: ['x'] })).rejects.toThrow('rules.0.rate is set by the map side');
});

test.each([
  [
    'job.mjs',
    `import { set, get } from 'kept'; export default { beforeMap() { set(2); }, map() {}, reduce: () => get() };`,
  ],
  [
    'job.cjs',
    `const { set, get } = require('kept'); module.exports = { beforeMap() { set(2); }, map() {}, reduce: () => get() };`,
  ],
])('%s is refused for what one side keeps in a package and the other reads', async (name, code) => {
  const { path } = project({
    [name]: code,
    'node_modules/kept/index.js': "module.exports = require('./state.js');",
    'node_modules/kept/state.js': 'var n; exports.set = function (given) { n = given; }; exports.get = () => n;',
  });
  await expect(testJob(path(name), { input: ['x'] })).rejects.toThrow('What set keeps in its module');
});

test('sees a difference of whole units among large numbers', async () => {
  const job = defineJob({
    map: emitAmount,
    combine: (_, values) => average(values),
    reduce: (key, values, ctx) => ctx.emit(key, average(values)),
  });
  await expect(testJob(job, { input: [1, 2, 10].map((offset) => `a ${1.7e12 + offset}`) })).rejects.toThrow(
    'depend on how it is run',
  );
});

test('gives the header of CSV output once, and refuses a misspelt option', async () => {
  const job = defineJob({ output: csv({ columns: ['a'] }), map: (line, ctx) => ctx.emit(line) });
  expect((await testJob(job, { input: ['x', 'y', 'z'] })).output).toEqual(['a', 'x', 'y', 'z']);
  await expect(testJob(job, { input: [], param: {} })).rejects.toThrow('Did you mean "params"?');
});

test('lets the last digits of a float differ', async () => {
  const input = Array.from({ length: 50 }, (_, at) => `a ${0.1 * at + 0.01}`);
  const { output } = await testJob(defineJob({ map: emitAmount, reduce: mean() }), { input });
  expect(Number(output[0].slice(2))).toBeCloseTo(2.46);
});

test('takes rows, JSON values, parameters and side files from memory', async () => {
  const rates = new Map();
  const job = defineJob({
    input: csv(),
    async beforeMap(ctx) {
      for await (const { code, rate } of ctx.read('rates', jsonl())) rates.set(code, rate);
    },
    map: (row, ctx) => ctx.emit(ctx.params.label, row.number('amount') * rates.get(row.get('code'))),
    reduce: sum(),
  });
  const input = [
    { code: 'A,1', amount: 2 },
    { code: 'B', amount: 3 },
  ];
  const files = { rates: '{"code":"A,1","rate":10}\n{"code":"B","rate":100}\n' };
  expect((await testJob(job, { input, files, params: { label: 'all' } })).output).toEqual(['all\t320']);
  const echo = defineJob({ input: jsonl(), output: jsonl(), map: (record, ctx) => ctx.emit(record) });
  expect((await testJob(echo, { input: [{ id: 2n ** 60n }, 'text'] })).output).toEqual([
    '{"id":1152921504606846976}',
    '"text"',
  ]);
});

test('an error of the job names the record and keeps its cause; with skip it is a reject', async () => {
  const job = defineJob({ map: (line, ctx) => ctx.emit(JSON.parse(line)) });
  const error = await testJob(job, { input: ['1', 'x'] }).catch((thrown) => thrown);
  expect(error.message).toMatch(/map threw SyntaxError.*line 2/s);
  expect((await testJob(job, { input: ['1', 'x'], skip: 1 })).rejects).toMatchObject([{ line: 2, record: 'x' }]);
});

test("numbers in rows are written with the job's own decimal mark, and a counter can be named with its group", async () => {
  const job = defineJob({
    input: csv({ decimal: ',', thousands: '.' }),
    map(row, ctx) {
      ctx.counter('Rows', 'all.of.them').increment();
      ctx.emit(row.number('amount'));
    },
  });
  const { output, counters } = await testJob(job, { input: [{ amount: 1.5 }, { amount: 1.234 }, [-2000.25]] });
  expect(output).toEqual(['1.5', '1.234', '-2000.25']);
  expect(['Rows.all.of.them', 'all.of.them'].map((name) => counters.find(name).total)).toEqual([3, 3]);
});

test("values that a failed test still holds cannot be read from the next one's merge", async () => {
  const map = (_, ctx) => ctx.emit('k', 1);
  let held: Iterable<unknown> = [];
  const failing = (_, values) => {
    held = values;
    throw new Error('gone');
  };
  await expect(testJob(defineJob({ map, reduce: failing }), { input: ['a'] })).rejects.toThrow('gone');
  expect(() => [...held]).toThrow('after their function had returned');
});

test('a row without cells is an empty row', async () => {
  const job = defineJob({ input: csv({ header: false }), map: (row, ctx) => ctx.emit(row.get(0)) });
  expect((await testJob(job, { input: [['a'], [], ['b']] })).output).toEqual(['a', 'b']);
});

test("a job does not get another job's declared counters, so a check fails as it would in a run", async () => {
  const Shared = defineCounters('Shared', ['SEEN', 'NEVER']);
  const checks = ['Shared.NEVER == 0'];
  const owner = defineJob({ map() {}, checks });
  const user = defineJob({ map: (_, ctx) => ctx.counter(Shared.SEEN).increment(), checks });
  const stranger = defineJob({ map() {}, checks });
  const verdicts = [];
  for (const job of [owner, stranger, user, stranger, owner])
    verdicts.push((await testJob(job, { input: ['a'] })).checks[0].passed);
  expect(verdicts).toEqual([true, false, true, false, true]);
});
