import { mkdirSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseExactJson } from '../src/base/text/exact-json.js';
import { compareRuns } from '../src/tracker/analysis/compare-runs.js';
import { comparisonLines } from '../src/tracker/console/comparison-text.js';
import { History } from '../src/tracker/history/history.js';
import { metricsText } from '../src/tracker/server/metrics.js';
import { jobFile, pipelineFile, project, until } from './support/project.js';

const FIELDS = `output: jsonl({ partitionBy: ['day'] }), reduce: (day, all, ctx) => ctx.emit({ day, n: [...all].length }), map: (day, ctx) => ctx.emit(day)`;
const SUBJECTS = {
  job: jobFile(FIELDS),
  pipeline: pipelineFile(
    `steps: { one }, run: async ({ step, input, publish }) => publish(await step('one', { input }))`,
    `const one = defineJob({ ${FIELDS} });`,
  ),
};

function appendable(files) {
  const folder = project({ 'job.ts': SUBJECTS.job, 'in/1': 'mo\ntu\n', ...files });
  async function append(...flags) {
    const { stdout, ...rest } = await folder.cli('run', 'job.ts', 'in', '-o', 'out', '--append', '--json', ...flags);
    return { ...rest, report: parseExactJson(stdout) };
  }
  return { ...folder, append };
}

test.each(Object.keys(SUBJECTS))(
  'a %s takes in each file once, and a run with nothing new is no baseline',
  async (kind) => {
    const { append, write, partNames, parts, leftovers } = appendable({ 'job.ts': SUBJECTS[kind] });
    const check = ['--check', 'drift(RECORDS_READ) < 10%'];
    const first = (await append(...check)).report;
    const idle = await append(...check);
    expect(idle).toMatchObject({ status: 0, stderr: expect.stringContaining('no new files') });
    expect(idle.report.steps).toEqual(first.steps && []);
    write('in/2', 'tu\ntu\n');
    const { report } = await append(...check);
    expect(report.checks[0].note).toContain('over 1 earlier run is 2');
    expect(comparisonLines(compareRuns(first, report)).join('\n')).toMatch(
      /in\/1: read by the first run only\n.*in\/2: added/,
    );
    expect([partNames(), parts(), leftovers()]).toEqual([
      ['day=mo/part-r-00000', 'day=tu/part-r-00000', 'day=tu/part-r-00001'],
      ['{"n":1}\n', '{"n":1}\n', '{"n":2}\n'],
      [],
    ]);
  },
);

test.each(Object.keys(SUBJECTS))(
  'a %s leaves an upload for later, or refuses it if it does not append',
  async (kind) => {
    const { append, run, path, parts } = appendable({ 'job.ts': SUBJECTS[kind], 'in/2._COPYING_': 'we\n' });
    expect(await run()).toMatchObject({ status: 2, stderr: expect.stringContaining('an upload that has not ended') });
    await append();
    expect(parts()).toHaveLength(2);
    renameSync(path('in/2._COPYING_'), path('in/2'));
    await append();
    expect(parts()).toHaveLength(3);
  },
);

test('a file that was touched or moved is not new, and one that has changed is an error', async () => {
  const { append, write, path } = appendable({ 'in/2': 'we\n' });
  await append();
  utimesSync(path('in/1'), 1, 1);
  mkdirSync(path('in/done'));
  renameSync(path('in/2'), path('in/done/2'));
  expect((await append()).report.nothingNew).toBe(true);
  utimesSync(path('in/done/2'), 1, 1);
  expect((await append()).report.nothingNew).toBe(true);
  write('in/done/2', 'fr\n');
  utimesSync(path('in/done/2'), 1, 1);
  expect(await append()).toMatchObject({ status: 2, stderr: expect.stringMatching(/done\/2 has changed since/) });
});

test.each([
  ["input[0] + '/1'", 'No step has read'],
  ["input[0] + '/*'", 'by a path of its own'],
])('a pipeline that reads %s could lose or repeat a file, and is stopped', async (path, message) => {
  const { append, write } = appendable({ 'job.ts': SUBJECTS.pipeline.replace('{ input }', `{ input: ${path} }`) });
  if (path.includes('*')) await append();
  write('in/2', 'we\n');
  expect(await append()).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});

test('a batch that was committed and not yet spread out is refused as input, and finished by the next run', async () => {
  const { append, write, path, cli, partNames } = appendable();
  await append();
  write('in/2', 'we\n');
  await append();
  mkdirSync(path('out/_batches/00001/parts'));
  renameSync(path('out/day=we'), path('out/_batches/00001/parts/day=we'));
  rmSync(path('out/_SUCCESS'));
  expect((await cli('run', 'job.ts', 'out', '-o', 'next')).stderr).toContain('not wholly published');
  expect([(await append()).report.nothingNew, partNames().at(-1)]).toEqual([true, 'day=we/part-r-00001']);
});

test('of two runs that race, one adds the new file', async () => {
  const before =
    "import fs from 'node:fs'; const meet = () => { fs.appendFileSync('met', '.'); while (fs.readFileSync('met').length === 2); };";
  const { append, write, read, partNames } = appendable({ 'job.ts': jobFile(`${FIELDS}, afterReduce: meet`, before) });
  await append();
  write('in/2', 'we\n');
  const first = append();
  await until(() => read('met').length === 2);
  const codes = (await Promise.all([first, append()])).map(({ report }) => report.error?.code);
  expect([codes.sort(), partNames().length]).toEqual([['OUTPUT_TAKEN', undefined], 3]);
});

test('an output of another kind is refused, as is a join whose one side has nothing new', async () => {
  const { append, run, cli, write } = appendable({
    'join.ts': jobFile('inputs: { a: from(lines(), () => {}), b: from(lines(), () => {}) }, reduce() {}'),
  });
  await run();
  expect((await append()).stderr).toContain('was not made with --append');
  const join = () => cli('run', 'join.ts', '-i', 'a=in', '-i', 'b=job.ts', '-o', 'joined', '--append');
  await join();
  write('in/2', 'we\n');
  expect((await join()).stderr).toContain('The input b has no new files');
});

test('a night with nothing new is judged as far as it can be, and is no success for the metrics', async () => {
  const { append, cli, path } = appendable();
  const { name, finishedAt } = (await append()).report;
  const ratio = ['--check', 'RECORDS_QUARANTINED / RECORDS_READ < 1%'];
  expect((await append(...ratio)).report).toMatchObject({ state: 'SUCCEEDED', checks: [] });
  expect(await append('--check', 'MAP_INPUT_RECORDS > 0')).toMatchObject({
    status: 3,
    report: { nothingNew: true, checks: [{ passed: false, actual: '0' }] },
  });
  expect((await cli('accept', 'last')).stderr).toContain('found no new files');
  await cli('prune', '--keep', '1');
  const history = new History(path('.home'));
  expect(metricsText(history)).toContain(`success_timestamp_seconds{job_name="${name}"} ${finishedAt / 1000}\n`);
  history.close();
});

test('with nothing new, the checks of a step that only reads a table are left out', async () => {
  const job = pipelineFile(
    `steps: { table: one, fed: one }, checks: ['table.RECORDS_READ > 0'], async run({ step, input, publish }) {
      publish(await step('fed', { input, files: { table: await step('table', { input: 'table' }) } })); }`,
    `const one = defineJob({ map: (line, ctx) => ctx.emit(line), checks: ['RECORDS_READ > 0'] });`,
  );
  const { append } = appendable({ 'job.ts': job, table: 'a\n' });
  await append();
  expect((await append()).report.checks).toMatchObject([{ step: 'fed', passed: false }]);
});

test("a step's drift fails where the history lacks the output's runs, until one is accepted", async () => {
  const job = SUBJECTS.pipeline.replace('output:', "checks: ['drift(RECORDS_READ) < 10%'], output:");
  const { append, cli, path, write, partNames } = appendable({ 'job.ts': job });
  await append();
  rmSync(path('.home'), { recursive: true });
  write('in/2', 'we\n');
  write('in/3', 'we\n');
  // A trial with the very same counts is no history of the output.
  await cli('run', 'job.ts', 'in/2', 'in/3', '-o', 'trial');
  expect(await append('--allow-copies')).toMatchObject({
    status: 3,
    stderr: expect.stringMatching(/Error: .*maptally accept job_/),
  });
  await cli('accept', 'last');
  expect({ status: (await cli('resume', 'last')).status, parts: partNames().length }).toEqual({ status: 0, parts: 3 });
  write('job.ts', job.replace("['day']", "['n']"));
  write('in/4', 'th\nfr\n');
  expect((await append()).stderr).toContain('has partitions by "day", but this run would add parts with partitions by');
});

test('a large file that overlaps is refused beside the tasks, and leaves nothing', async () => {
  const lines = (from, count) => Array.from({ length: count }, (_, at) => `${from + at} ${'x'.repeat(999)}\n`).join('');
  const { append, write, partNames, leftovers } = appendable({
    'job.ts': jobFile('map: (line, ctx) => ctx.emit(line.length)'),
    'in/1': lines(0, 100),
  });
  await append();
  write('in/2', lines(50, 9000));
  const { status, report } = await append();
  expect({ status, state: report.state, kept: report.kept, parts: partNames(), left: leftovers() }).toEqual({
    ...{ status: 2, state: 'FAILED', kept: undefined, parts: ['part-m-00000'], left: [] },
  });
  expect(report).toMatchObject({ tasks: [{}], error: { message: expect.stringContaining('has many records of') } });
  write('in/2', lines(100, 9000));
  expect((await append()).status).toBe(0);
  write('in/3', lines(9050, 100));
  expect((await append()).report.error.message).toMatch(/3 has many records of .*2 again/);
});
