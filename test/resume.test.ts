import { readdirSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parseExactJson } from '../src/base/text/exact-json.js';
import { jobFile, NO_UBER, pipelineFile, project, until, userCounters } from './support/project.js';

const FLAGS = [
  ...NO_UBER,
  '--workers',
  '1',
  ...['map', 'reduce'].flatMap((phase) => ['-D', `mapreduce.${phase}.maxattempts=1`]),
];
/** `pass(name)` throws while a file `fail-NAME` exists, and waits while `wait-NAME` does. */
const PASS = `import fs from 'node:fs';
  const Bad = defineCounters('Bad', ['EMPTY']);
  function pass(name) {
    fs.appendFileSync('passed', name + ' ');
    while (fs.existsSync('wait-' + name));
    if (fs.existsSync('fail-' + name)) throw new Error('not yet');
  }`;
const JOB = jobFile(
  `reducers: 2, outputs: { seen: lines() }, reduce: count(), beforeReduce: (ctx) => pass('r' + ctx.task.index),
  map(line, ctx) { if (!line) return ctx.reject(Bad.EMPTY); pass(line); ctx.write('seen', line); ctx.emit(line);
    ctx.distribution('Lines', 'size').add(line.charCodeAt(0) * 1.1e18); ctx.distinct('Lines', 'all').add(line); }`,
  PASS,
);
const FILES = { 'job.ts': JOB, 'in/1': 'a\n\n', 'in/2': 'b\n\n', 'in/3': 'c\n\n' };

function resumable(files) {
  const folder = project(files);
  const resultOf = async (report) => ({
    parts: folder.parts(),
    counters: userCounters(report),
    statistics: [report.distributions, report.distincts],
    rejects: (await folder.cli('rejects', report.id, '--raw')).stdout,
  });
  async function resume(...flags) {
    for (const name of readdirSync(folder.path())) if (/^(passed|wait-|fail-)/.test(name)) rmSync(folder.path(name));
    folder.write('passed', '');
    const { stdout, stderr, status } = await folder.cli('resume', 'last', '--json', ...flags);
    return { status, stderr, report: stdout && parseExactJson(stdout), passed: folder.read('passed').trim() };
  }
  const isClean = () => [...folder.leftovers(), ...readdirSync(folder.path('.home/kept'))].length === 0;
  return { ...folder, resume, resultOf, isClean };
}

describe('a job', () => {
  test.each([
    ['a map has failed', 'fail-c', 'c r0 r1'],
    ['a reducer has failed', 'fail-r1', 'r1'],
    ['its driver was killed', 'wait-r1', 'r1'],
  ])('goes on after %s, and gives what an undisturbed run gives', async (_, fault, left) => {
    const folder = resumable(FILES);
    const expected = await folder.resultOf((await folder.run(FLAGS)).report);
    folder.write(fault, '');
    folder.write('passed', '');
    const { child, ended } = folder.start(['run', 'job.ts', 'in', '-o', 'out', '--overwrite', ...FLAGS]);
    if (fault.startsWith('wait')) await until(() => folder.read('passed').includes('r1') && child.kill('SIGKILL'));
    else expect((await ended).stderr).toMatch(/maptally resume job_\d+_\d+\nIts finished work \(.*\) is kept/);
    await ended;
    const { report, passed } = await folder.resume();
    expect([passed, await folder.resultOf(report), folder.isClean()]).toEqual([left, expected, true]);
  });

  test.each([
    ['one file', (folder) => folder.write('in/2', 'B\n\n'), [], 'B r0 r1'],
    ['the code', (folder) => folder.write('job.ts', JOB.replace('not yet', 'later')), [], 'a b c r0 r1'],
    ['a parameter', () => {}, ['-D', 'n=2'], 'a b c r0 r1'],
    ['only the timeout', () => {}, ['-D', 'mapreduce.task.timeout=99999'], 'r1'],
  ])('does again what a change of %s has touched', async (_, change, flags, left) => {
    const folder = resumable({ ...FILES, 'fail-r1': '' });
    await folder.run([...FLAGS, '-D', 'n=1']);
    change(folder);
    expect((await folder.resume(...flags)).passed).toBe(left);
  });

  test('does again each map whose own reading would now give something else, and no other', async () => {
    const READS = {
      same: "process.env.SAME + fs.readFileSync('same') + fs.readdirSync('in') + fs.existsSync('none') + lib.n",
      variable: 'process.env.RATE',
      home: "require('node:os').homedir()",
      unset: "'LATER' in process.env",
      file: "await readFile(new URL('./rate', import.meta.url))",
      stream: "await fs.createReadStream('rate').toArray()",
      appears: "fs.existsSync('later')",
      listing: "fs.readdirSync('tables')",
      esm: "(await import('esm')).default",
      cjs: "require('cjs')",
      computed: "(await import('./tables/' + String('a') + '.mjs')).default",
      missed: "await import('./tables/' + String('later') + '.mjs').catch(() => 0)",
      program: "execSync('true')",
      thread: "new (require('node:worker_threads').Worker)('', { eval: true })",
    };
    const cases = Object.entries(READS).map(([name, read]) => `${name}: async () => ${read}`);
    const folder = project({
      'job.ts': jobFile(
        "async map(line, ctx) { pass(line); await reads[line](); ctx.emit(line); }, reduce: count(), beforeReduce: () => pass('gate')",
        `${PASS} import { readFile } from 'node:fs/promises'; import { execSync } from 'node:child_process'; import lib from 'lib';
        const reads = { ${cases} };`,
      ),
      ...Object.fromEntries(Object.keys(READS).map((name) => [`in/${name}`, `${name}\n`])),
      ...{ same: '', rate: '1', 'tables/a.mjs': '', 'fail-gate': '', 'node_modules/lib/index.js': 'exports.n = 1' },
      ...{ 'node_modules/cjs/index.js': "require('./inner')", 'node_modules/cjs/inner.js': '' },
      ...{ 'node_modules/esm/index.js': "import './inner.mjs'; export default 1", 'node_modules/esm/inner.mjs': '' },
      'node_modules/esm/package.json': '{ "type": "module" }',
    });
    await folder.run([...FLAGS, '--workers', '2'], { env: { SAME: 'hunter2', RATE: '1', OTHER: '1' } });
    for (const name of [
      'rate',
      'later',
      'tables/a.mjs',
      'tables/later.mjs',
      'node_modules/cjs/inner.js',
      'node_modules/esm/inner.mjs',
    ])
      folder.write(name, '2');
    const kept = readdirSync(folder.path('.home/kept'), { recursive: true }).filter((name) => name.endsWith('journal'));
    expect(folder.read(`.home/kept/${kept[0]}`)).not.toContain('hunter2');
    rmSync(folder.path('fail-gate'));
    folder.write('passed', '');
    await folder.start(['resume', 'last'], {
      env: { SAME: 'hunter2', RATE: '2', HOME: folder.path(), LATER: '', OTHER: '2' },
    }).ended;
    expect(folder.read('passed').trim().split(' ').sort()).toEqual([...Object.keys(READS).slice(1), 'gate'].sort());
  });

  test('needs its hidden values again, and cannot be resumed once prune has cleared its work', async () => {
    const folder = resumable({ ...FILES, 'fail-c': '' });
    const { report, stderr } = await folder.run([...FLAGS, '-D', 'password=hunter2']);
    expect(stderr).toContain(`maptally resume ${report.id} -D password=…\n`);
    expect(folder.read(`.home/kept/${report.id}/request.json`)).not.toContain('hunter2');
    expect(await folder.resume()).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`maptally resume ${report.id} -D password=…`),
    });
    await folder.cli('prune');
    expect((await folder.cli('show', report.id)).stdout).not.toContain('maptally resume');
    expect([(await folder.resume('-D', 'password=hunter2')).stderr, folder.isClean()]).toEqual([
      expect.stringContaining('cannot be resumed'),
      true,
    ]);
  });
});

test('a pipeline repeats no finished step, unless one whose data it has freed is needed again', async () => {
  const folder = resumable({
    'job.ts': pipelineFile(
      `steps: { copy }, async run({ step, input, publish }) {
        let last = input;
        for (const n of [1, 2, 3, 4, 5]) last = await step('copy', { input: last, params: { n }, files: n === 3 ? { side: 'side' } : {} });
        publish(last);
      }`,
      `${PASS}
      const copy = defineJob({ beforeMap: (ctx) => pass(ctx.params.n, ctx.params.n === '4' && fs.readFileSync('own')), map: (line, ctx) => (line ? ctx.emit(line + ctx.params.n) : ctx.reject(Bad.EMPTY)) });`,
    ),
    in: 'a\n\n',
    side: '',
    own: '',
  });
  const expected = await folder.resultOf((await folder.run(FLAGS)).report);
  for (const [changed, left] of [
    ['unread', '5'],
    ['side', '1 2 3 4 5'],
    ['own', '1 2 3 4 5'],
  ]) {
    folder.write('fail-5', '');
    await folder.run(FLAGS);
    folder.write(changed, 'changed');
    const { report, passed } = await folder.resume();
    expect([passed, await folder.resultOf(report), folder.isClean()]).toEqual([left, expected, true]);
  }
});
