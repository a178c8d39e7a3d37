import { describe, expect, test } from 'vitest';
import { jobFile, project, splitSize, total } from './support/project.js';
import { answersOf, runCase } from './support/run-case.js';

const input = Array.from({ length: 30_000 }, (_, n) => `${(n * 7919) % 9001}`.padEnd(n % 9 ? 8 : 300, '.')).join('\n');
const FLAGS = [
  ...splitSize(300_000),
  '-D',
  'mapreduce.job.ubertask.enable=false',
  '-D',
  'maptally.reduce.range.minbytes=1',
];
const COPIES = 'map(line, ctx) { ctx.emit(line, 1); ctx.emit(line.padEnd(60), 2); }, reducers: 1,';
/** Ten groups throw, and they have 33 values. */
const THROWS = `map: (line, ctx) => ctx.emit(Number.parseInt(line), line),
  reduce(n, lines, ctx) {
    for (const _ of lines) if (n % 700 === 0) ctx.reject(Bad.A);
    ctx.emit(n);
    if (n % 1000 === 0) throw new Error(String(n));
  },`;
const reading = (report) => report.counters['org.apache.hadoop.mapreduce.FileSystemCounter'].FILE_READ_OPS.reduce;

async function onOneWorkerAndThree(fields, { before = '', status = 0 } = {}) {
  const folder = project({
    'job.ts': jobFile(fields, `const Bad = defineCounters('Bad', ['A', 'B']); ${before}`),
    in: input,
  });
  const one = await runCase(folder, { flags: [...FLAGS, '--workers', '1'], status }, 'local');
  const three = await runCase(folder, { flags: [...FLAGS, '--workers', '3'], status }, 'local');
  const more = ({ report }) => [
    ['REDUCE_SHUFFLE_BYTES', 'SHUFFLED_MAPS', 'BYTES_WRITTEN', 'TOTAL_LAUNCHED_REDUCES'].map((name) =>
      total(report, name),
    ),
    report.tasks.at(-1).hotKey,
  ];
  expect([answersOf(three), more(three), folder.leftovers()]).toEqual([answersOf(one), more(one), []]);
  // Each range opens the maps' files for itself.
  return { ...three, divided: status === 0 && reading(three.report) > reading(one.report) };
}

describe('a reducer that several workers share gives what one worker gives', () => {
  test.each([
    ['an aggregate', `map: (line, ctx) => ctx.emit(line, 1), reduce: sum(), output: csv({ columns: ['line', 'n'] })`],
    [
      'constants and helpers',
      `map: (line, ctx) => ctx.emit(line, 1), reduce: (key, all, ctx) => ctx.emit(key, weigh([...all].length))`,
      'const WEIGHTS = { light: 2 }; function weigh(n: number) { return n * WEIGHTS.light; }',
    ],
    [
      'an aggregate with skip',
      `map: (line, ctx) => ctx.emit(line[0] === '7' ? Number.NaN : line, 1), reduce: sum(), skip: '50%'`,
    ],
    ['a sort by long keys', `map: (line, ctx) => ctx.emit(line.padEnd(300), ctx.source.offset), reducers: 1`],
    ['gzip, in several members', `${COPIES} output: csv({ columns: ['line', 'n'], gzip: true })`],
    [
      'Parquet, and named outputs of which one stays empty',
      `map: (line, ctx) => ctx.emit(line, 1), output: parquet({ columns: { line: 'string', n: 'int32' } }),
      outputs: { late: pairs(), by: pairs({ partitionBy: ['n'] }), zipped: jsonl({ gzip: true }), none: lines() },
      reduce(line, all, ctx) {
        const n = [...all].length;
        ctx.emit(line, n);
        ctx.write('by', { line, n });
        if (line > '8') for (const name of ['late', 'zipped']) ctx.write(name, { line, n: BigInt(n) });
      }`,
    ],
    ['skipped groups behind rejected values', `${THROWS} skip: '50%'`],
    [
      'groups by prefix, with rejects and partitions',
      `groupPrefix: 1, outputs: { by: csv({ columns: ['n', 'all'], partitionBy: ['n'] }) },
      map: (line, ctx) => ctx.emit([Number.parseInt(line) % 40, line], line),
      reduce([n], lines, ctx) {
        let all = 0;
        for (const line of lines) if (!line.startsWith('77')) all++; else if (n > 20) ctx.reject(Bad.B); else ctx.reject(Bad.A);
        ctx.write('by', [n % 3, all]);
        ctx.distribution('By', 'rest').add(n % 3);
        ctx.distinct('By', 'all').add(all);
      }`,
    ],
  ])('%s', async (_, fields, before) => expect((await onOneWorkerAndThree(fields, { before })).divided).toBe(true));

  test('the error of a budget that only the ranges together pass', async () => {
    const { report } = await onOneWorkerAndThree(`${THROWS} skip: 25`, { status: 1 });
    expect(report.error.place.key).toBe('7000');
  });

  test('the error of the first key that fails', async () => {
    const fields = `map: (line, ctx) => ctx.emit(Number.parseInt(line), line),
      reduce(n, _, ctx) { if (n > 4000) throw new Error(String(n)); ctx.emit(n); }`;
    expect((await onOneWorkerAndThree(fields, { status: 1 })).report.tasks.at(-1).attempts[0].error.message).toContain(
      '4001',
    );
  });
});

test.each([
  ['a variable', 'let rank = 0;', '(key, _, ctx) => ctx.emit(++rank)'],
  [
    'a built-in that it has replaced',
    'let n = 0; Math.random = () => ++n;',
    '(key, _, ctx) => ctx.emit(Math.random())',
  ],
  [
    "a class's methods",
    'let rank = 0; class Rank { initial() { return 0; } add(s) { return s; } merge(s) { return s; } result() { return ++rank; } }',
    'aggregate(new Rank())',
  ],
])('a reduce that counts across keys in %s keeps to one worker', async (_, before, reduce) => {
  const fields = `map: (line, ctx) => ctx.emit(line, 1), reduce: ${reduce}`;
  expect((await onOneWorkerAndThree(fields, { before })).divided).toBe(false);
});

test.each([0, 1])('a worker that dies in range %i costs one attempt, and changes no byte', async (range) => {
  const dies = `const fs = require('node:fs'), { openSync, writeSync } = fs;
    let spool;
    fs.openSync = (path, ...rest) =>
      String(path).includes('range-${range}/output') ? (spool = openSync(path, ...rest)) : openSync(path, ...rest);
    fs.writeSync = (file, ...rest) => (file === spool ? process.kill(process.pid, 'SIGKILL') : writeSync(file, ...rest));`;
  const folder = project({ 'job.ts': jobFile(COPIES), in: input, 'dies.cjs': dies });
  const calm = await folder.run([...FLAGS, '--workers', '1']);
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(folder.path('dies.cjs'))}` };
  const { report, output } = await folder.run([...FLAGS, '--workers', '2'], { env });
  expect({
    attempts: report.tasks.at(-1).attempts.map(({ state }) => state),
    isSame: output === calm.output,
    records: total(report, 'REDUCE_OUTPUT_RECORDS'),
    leftovers: folder.leftovers(),
  }).toEqual({ attempts: ['FAILED', 'SUCCEEDED'], isSame: true, records: 60_000, leftovers: [] });
});
