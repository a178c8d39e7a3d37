import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { GROUP } from '../src/base/counters/built-in.js';
import { diagnose } from '../src/tracker/analysis/findings/index.js';
import { jobFile, NO_UBER, project, splitSize } from './support/project.js';

const numbers = (count) => Array.from({ length: count }, (_, at) => `${at}\n`).join('');
const ADD =
  'reduce(key, values, ctx) { let total = 0; for (const value of values) total += value; ctx.emit(key, total); }';
const PAUSE = 'const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);';
const TWO = ['--workers', '2', ...NO_UBER];

/** For each rule: a run that raises it, what its text must say, and the same run with the advice taken. */
const CASES = [
  {
    rule: 'repeated-spills',
    job: 'map: (line, ctx) => ctx.emit(line), reducers: 1',
    flags: ['-D', 'mapreduce.task.io.sort.mb=0.1'],
    says: /spilled 2 times.*SPILLED_RECORDS is 40,000.*sort.mb to 1,/,
    mended: { flags: ['-D', 'mapreduce.task.io.sort.mb=1'] },
  },
  {
    rule: 'idle-combiner',
    job: 'map: (line, ctx) => ctx.emit(line, 1), reduce: sum()',
    says: /removed nothing on the map side/,
    mended: { job: `map: (line, ctx) => ctx.emit(line, 1), ${ADD}` },
  },
  {
    rule: 'missing-combiner',
    job: `map(_, ctx) { for (const key of 'abcde') ctx.emit(key, 1); }, ${ADD}`,
    says: /100,000 values.*5 keys/,
    mended: { job: "map(_, ctx) { for (const key of 'abcde') ctx.emit(key, 1); }, reduce: sum()" },
  },
  {
    rule: 'lone-reducer',
    job: 'map: (line, ctx) => ctx.emit(line % 20), reduce() { pause(60); }',
    flags: TWO,
    says: /reduces=2/,
    mended: { flags: [...TWO, '-D', 'mapreduce.job.reduces=2'] },
  },
  {
    rule: 'skew',
    job: `map: (line, ctx) => ctx.emit(line % 10 ? 'hot' : line, 1), reducers: 2, ${ADD}`,
    says: /The key "hot" alone has 18,000/,
    mended: { job: "map: (line, ctx) => ctx.emit(line % 10 ? 'hot' : line, 1), reducers: 2, reduce: sum()" },
  },
  {
    rule: 'skew',
    job: 'map(line, ctx) { if (line < 4000 && line % 100 === 0) pause(60); ctx.emit(line); }',
    flags: splitSize(20_000),
    says: /Map 0 took .* the usual map took/,
    mended: { flags: splitSize(2000) },
  },
  {
    rule: 'gc-share',
    job: "map(line) { kept[line % 2000] = Array.from({ length: 200 }, (_, at) => (line + ' and ' + (at + 0.5)).repeat(2)); }",
    before: 'const kept = [];',
    says: /The maps spent \d+% of their time collecting garbage/,
    mended: { job: 'map(line, ctx) { for (let at = 0; at < 400; at++) ctx.emit(at, 1); }, reduce: sum()' },
  },
  {
    rule: 'tiny-tasks',
    job: 'map: (line, ctx) => ctx.emit(line)',
    flags: splitSize(1000),
    says: /109 maps/,
    mended: { flags: [] },
  },
  {
    rule: 'unsplittable-file',
    job: 'map(line, ctx) { if (line % 1000 === 0) pause(60); ctx.emit(line); }',
    input: gzipSync(numbers(20_000)),
    flags: TWO,
    says: /in \(.*gzip\) cannot be split/,
    mended: { input: numbers(20_000) },
  },
  {
    rule: 'lost-attempts',
    job: "map(line, ctx) { if (ctx.task.attempt === 0) throw new Error('flaky'); ctx.emit(line); }",
    says: /1 attempt failed.*flaky/,
    mended: { job: 'map: (line, ctx) => ctx.emit(line)' },
  },
  {
    rule: 'mostly-filtered',
    job: 'map(line, ctx) { if (line < 100) ctx.emit(line); }',
    says: /99.5% of the records/,
    mended: { job: "map(line, ctx) { if (line < 100) ctx.emit(line); else ctx.counter('C', 'LARGE').increment(); }" },
  },
  {
    rule: 'mostly-rejected',
    job: "map: (line, ctx) => (line < 100 ? ctx.emit(line) : ctx.reject(ctx.counter('C', 'LARGE')))",
    says: /RECORDS_QUARANTINED is 19,900/,
    mended: { job: "map: (line, ctx) => (line < 100 ? ctx.emit(line) : ctx.counter('C', 'LARGE').increment())" },
  },
];

const findingOf = ({ report }, rule) => report.findings.find((finding) => finding.rule === rule);

test.each(CASES)('$rule is raised, and taking its advice clears it', async ({ rule, says, mended, ...given }) => {
  const runWith = ({ job, before = PAUSE, flags, input = numbers(20_000) }) =>
    project({ 'job.ts': jobFile(job, before), in: input }).run(flags);
  const { evidence, advice } = findingOf(await runWith(given), rule) ?? {};
  expect(`${evidence} ${advice}`).toMatch(says);
  expect(findingOf(await runWith({ ...given, ...mended }), rule)).toBeUndefined();
});

test('a healthy run has no findings, and a sharp change is one until it is accepted', async () => {
  const { run, write, cli } = project({
    'job.ts': jobFile('map: (line, ctx) => ctx.emit(line % 10, 1), reduce: sum()'),
    in: numbers(20_000),
  });
  expect([(await run()).report.findings, (await run()).report.findings]).toEqual([[], []]);
  write('in', numbers(2000));
  expect(findingOf(await run(), 'sharp-change').evidence).toContain('MAP_INPUT_RECORDS is 2,000, usually 20,000');
  await cli('accept', 'last');
  expect((await run()).report.findings).toEqual([]);
});

test('poor locality is read from the counters of a cluster', () => {
  const rulesWith = (local, rack) => {
    const column = (total) => ({ map: null, reduce: null, total });
    const counters = {
      [GROUP.job]: { DATA_LOCAL_MAPS: column(local), RACK_LOCAL_MAPS: column(rack) },
      [GROUP.fileInput]: { BYTES_READ: column(2 ** 34) },
    };
    return diagnose({ state: 'SUCCEEDED', source: 'log', counters }, []).map(({ rule }) => rule);
  };
  expect([rulesWith(10, 90), rulesWith(90, 10)]).toEqual([['poor-locality'], []]);
});
