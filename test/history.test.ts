import { spawnSync } from 'node:child_process';
import { openSync, readdirSync, rmSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { runJob } from '../dist/index.js';
import { CLI, jobFile, NO_UBER, project, total } from './support/project.js';
import { startUi } from './support/ui.js';

const REJECT_ALL = jobFile("name: 'nightly', map: (_, ctx) => ctx.reject(ctx.counter('Bad', 'ALL'))");

describe('prune', () => {
  test('keeps the runs that drift compares with, unless it is told not to', async () => {
    const { run, cli, write, path } = project({ 'job.ts': jobFile("map() {}, checks: ['drift(RECORDS_READ) < 20%']") });
    const statusWith = async (lines) => {
      write('in', 'x\n'.repeat(lines));
      return (await run()).status;
    };
    expect([await statusWith(100), await statusWith(3)]).toEqual([0, 3]);
    expect(await cli('prune', '--keep', '0')).toMatchObject({
      stdout: 'Removed 1 run; 1 run left.\n',
      stderr: expect.stringContaining('keeps 1 run'),
    });
    expect(await statusWith(3)).toBe(3);
    await cli('prune', '--keep', '0', '--with-baseline');
    // Without a baseline, drift lets no run replace an output.
    rmSync(path('out'), { recursive: true });
    expect(await statusWith(3)).toBe(0);
  });

  test.each([[[]], [['--rejects', 'kept']]])("leaves a user's own files in a quarantine: %j", async (flags) => {
    const { run, cli, path } = project({ 'job.ts': REJECT_ALL, in: 'a' });
    const { folder } = (await run(flags)).report.rejects;
    spawnSync('cp', [path('in'), `${folder}/mended.rejects`]);
    await cli('prune', '--keep', '0');
    expect(readdirSync(folder)).toEqual(['mended.rejects']);
  });
});

test("a refused run is a failed run under its job's name, even if the job does not compile", async () => {
  const { run, cli, write } = project({ 'job.ts': REJECT_ALL });
  expect((await run()).status).toBe(2);
  expect((await cli('show', 'last:nightly')).stdout).toMatch(/FAILED.*\nError: .*"in"/);
  write('job.ts', 'export default {');
  write('in', 'a');
  const { status, report } = await run();
  expect([status, report.name, report.error.code]).toEqual([2, 'nightly', 'INVALID_JOB']);
  expect(JSON.parse((await cli('jobs', '--json', '--state', 'FAILED')).stdout)).toHaveLength(2);
});

test('an input without records replaces no output, and can make a first one', async () => {
  const { run, write } = project({
    'job.ts': jobFile("input: csv(), map: (row, ctx) => ctx.emit(row.get('a'))"),
    in: 'a,b\n',
  });
  expect((await run()).status).toBe(0);
  write('in', 'a,b\n1,2\n');
  await run();
  write('in', 'a,b\n');
  expect(await run()).toMatchObject({ status: 1, output: '1\n', stderr: expect.stringContaining('no records') });
});

test('the history does not grow as counters times tasks, and its totals and rejects are whole', async () => {
  const [tasks, names] = [40, 5000];
  const lines = Array.from({ length: names }, (_, index) => `n${index}\n`).join('');
  const site = project({
    'job.ts': jobFile("samples: false, map: (line, ctx) => ctx.reject(ctx.counter('Many', line))"),
    ...Object.fromEntries(Array.from({ length: tasks }, (_, index) => [`in/${index}`, lines])),
  });
  const { report } = await site.run(NO_UBER);
  expect([total(report, 'n4999'), report.rejects.byCounter.Many.n4999]).toEqual([tasks, tasks]);
  expect(report.tasks[0].attempts[0].countersLeftOut).toBe(names - 1250);
  expect(statSync(site.path('.home/history.db')).size).toBeLessThan(tasks * names * 8);
  const ui = await startUi(site);
  const page = await ui.json('/api/runs/last/rejects?group=Many&name=n4999');
  expect([page.total, page.items.length]).toEqual([tasks, tasks]);
});

test('a full disk under rejects --raw is a clear error', async () => {
  const { run, path } = project({ 'job.ts': REJECT_ALL, in: 'a' });
  await run();
  const { status, stderr } = spawnSync(process.execPath, [CLI, 'rejects', 'last', '--raw'], {
    env: { ...process.env, MAPTALLY_HOME: path('.home') },
    stdio: ['ignore', openSync('/dev/full', 'w'), 'pipe'],
  });
  expect([status, String(stderr)]).toEqual([
    1,
    expect.stringMatching(/^Error: Cannot write to standard output: ENOSPC.*\n.*\n$/),
  ]);
});

test('runJob says that it takes a file', async () => {
  await expect(runJob({ map() {} }, { input: 'in', output: 'out' })).rejects.toThrow(/path of a job's file.*testJob/);
});

test('a cleanup that throws skips no other', async () => {
  const { run, write, path, leftovers } = project({ 'job.ts': jobFile('map() {}'), in: 'a' });
  // The staging folder cannot be removed, and is cleared before the temporary one.
  write(
    'busy.cjs',
    `const fs = require('fs'); const { rmSync } = fs;
    fs.rmSync = (path, how) => { if (/\\.maptally-[^/]*$/.test(path)) throw new Error('busy'); rmSync(path, how); };`,
  );
  const { status, stderr } = await run(['--check', 'RECORDS_READ == 0'], {
    env: { NODE_OPTIONS: `-r ${path('busy.cjs')}` },
  });
  expect([status, stderr, leftovers()]).toEqual([
    3,
    expect.stringMatching(/may be left.*busy/),
    [expect.stringMatching(/^\.maptally/)],
  ]);
});
