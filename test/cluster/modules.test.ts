import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { closingIn, MODULE_CASES, projectOf } from '../support/module-cases.js';
import { jobFile, project } from '../support/project.js';
import { answersOf, runCase } from '../support/run-case.js';
import { HADOOP, UBER } from './support.js';

test('every way to load a module gives the same on a cluster', async () => {
  // One job holds all the cases, since each job takes seconds to start.
  const inFolder = (entries, at, place) =>
    Object.entries(entries ?? {}).map(([name, value]) => [`${at}/${name}`, place ? `${at}/${value}` : value]);
  const files = Object.fromEntries(MODULE_CASES.flatMap((each, at) => inFolder(each.files, at, false)));
  const links = Object.fromEntries(MODULE_CASES.flatMap((each, at) => inFolder(each.links, at, true)));
  files['job.ts'] = jobFile(
    `async map(line, ctx) { for (const job of [${MODULE_CASES.map((_, at) => `job${at}`)}]) await job.map(line, ctx); }`,
    MODULE_CASES.map((_, at) => `import job${at} from './${at}/job.js';`).join(' '),
  );
  const { output, stderr, report } = await projectOf({ files, links }).run([...HADOOP, ...UBER]);
  expect(output, stderr).toBe(MODULE_CASES.map(({ gives }) => `${gives}\n`).join(''));
  expect([report.warnings, report.counters.Cjs.NEVER.total]).toEqual([[], 0]);
});

test('real packages give the same bytes on both engines', async () => {
  const pinned = (name) => [name, readFileSync(new URL(`../packages/${name}`, import.meta.url))];
  const folder = project({
    ...Object.fromEntries(['package.json', 'package-lock.json', 'job.ts'].map(pinned)),
    in: '05.03.2024\n',
  });
  execSync('npm ci --ignore-scripts --no-audit', { cwd: folder.path() });
  const local = await runCase(folder, {}, 'local');
  expect([local.parts, local.report.warnings]).toEqual([['2024-03-05\t5. März\t05\\.03\\.2024\t42\t5\n'], []]);
  const hadoop = await runCase(folder, {}, 'hadoop');
  expect([answersOf(hadoop), hadoop.report.warnings]).toEqual([answersOf(local), []]);
});

test('what a file opens and afterMap closes draws no warning on a cluster', async () => {
  const { output, report } = await project({ 'job.ts': closingIn('afterMap'), in: 'a\n' }).run([...HADOOP, ...UBER]);
  expect([output, report.warnings]).toEqual(['a\t1\n', []]);
});

test.each([
  ['a variable', 'process.env.RATE', 'environment variable RATE, which is set here'],
  ['a file of the working folder', "existsSync('rates.json')", 'rates.json, and does not find on the cluster'],
  ['a hidden file', "readdirSync(new URL('./tables', import.meta.url)).length", 'tables, and does not find'],
])('a job that misses %s on the cluster fails, and names it', async (_, read, message) => {
  const { status, stderr, output } = await project({
    'job.ts': jobFile(`map: (_, ctx) => ctx.emit(${read} ?? 0)`, "import { existsSync, readdirSync } from 'node:fs';"),
    ...{ in: 'a\n', 'rates.json': '1', 'tables/a': '', 'tables/.b': '' },
  }).run([...HADOOP, ...UBER], { env: { RATE: '2' } });
  expect({ failed: status !== 0, output, stderr }).toEqual({
    failed: true,
    output: '',
    stderr: expect.stringContaining(message),
  });
});

test('a variable that is given to the tasks arrives', async () => {
  const flags = [...HADOOP, '-D', 'mapreduce.job.ubertask.enable=false', '-D', 'mapreduce.map.env=RATE=2'];
  const folder = project({ 'job.ts': jobFile('map: (_, ctx) => ctx.emit(process.env.RATE)'), in: 'a\n' });
  const { output, stderr } = await folder.run(flags, { env: { RATE: '2' } });
  expect(output, stderr).toBe('2\n');
});
