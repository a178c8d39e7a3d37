import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { jobFile, pipelineFile, until } from '../support/project.js';
import { bucketProject } from './bucket.js';

const SAMPLE = fileURLToPath(new URL('../stored/bucket-home-1', import.meta.url));

const COUNTERS = "const Bad = defineCounters('Bad', ['NEGATIVE']);";
const MAP = `input: csv(), map(row, ctx) {
  if (row.number('n') < 0) return ctx.reject(Bad.NEGATIVE);
  ctx.emit(row.get('who'));
}`;
const DRIFT = ['--check', 'drift(RECORDS_READ) < 50%'];
const rows = (count) => `who,n\nmallory,-1\n${'ann,1\n'.repeat(count - 1)}`;
const pipeline = (fields) =>
  pipelineFile(
    "name: 'steps', steps: { clean }, run: async ({ step, input, publish }) => publish(await step('clean', { input }))",
    `${COUNTERS} const clean = defineJob({ ${MAP}, ${fields} });`,
  );
const FILES = {
  'job.ts': jobFile(`name: 'load', ${MAP}`, COUNTERS),
  'steps.ts': pipeline("checks: ['drift(RECORDS_READ) < 50%']"),
  'masked.ts': pipeline("mask: ['who']"),
  'few.csv': rows(4),
  'many.csv': rows(40),
};

/** Each command runs on a new machine that keeps nothing, unless `on` names one. */
async function fleet(objects = {}) {
  const bucket = await bucketProject(objects, FILES);
  const { folder, url } = bucket;
  let made = 0;
  function start(args, { on = '', env = {}, stdin = '' } = {}) {
    const disk = on || `machine-${made++}`;
    folder.write(`${disk}/tmp/.keep`, '');
    const own = { HOME: folder.path(disk), XDG_STATE_HOME: '', TMPDIR: folder.path(disk, 'tmp') };
    const { child, ended } = folder.start(args, { stdin, env: { ...own, MAPTALLY_HOME: url('home'), ...env } });
    return { child, ended: ended.finally(() => on || rmSync(own.HOME, { recursive: true, force: true })) };
  }
  const cli = (args, options?) => start(args, options).ended;
  const json = async (args, options?) => {
    const { stdout, stderr, status } = await cli([...args, '--json'], options);
    if (!stdout) throw new Error(stderr);
    return Object.assign(JSON.parse(stdout), status ? { status } : {});
  };
  const run = (job, input, flags = [], options?) => json(['run', job, input, '-o', `out-${made++}`, ...flags], options);
  const ids = async (options?) => (await json(['jobs'], options)).map(({ id }) => id);
  return { ...bucket, start, cli, json, run, ids };
}

test('runs that end together, drift, accept, rejects, the pages and prune work from any machine', async () => {
  const { start, cli, json, run, ids, below, pending } = await fleet();
  const first = await Promise.all(
    [undefined, { on: 'a' }, { on: 'a' }].map((on) => run('job.ts', 'few.csv', DRIFT, on)),
  );
  expect(first.flatMap(({ warnings }) => warnings)).toEqual([]);
  const ui = start(['ui', '--port', '0']);
  const address = new URL(String((await once(ui.child.stdout, 'data'))[0]));
  const page = async (path) => (await fetch(new URL(path + address.search, address))).text();

  const jump = await run('job.ts', 'many.csv', DRIFT);
  expect(jump).toMatchObject({ status: 3, error: { code: 'CHECK_FAILED' } });
  await until(async () => /^maptally_run_state.*FAILED.* 1$/m.test(await page('/metrics')));
  expect(await page(`/api/runs/${jump.id}/rejects`)).toContain('mallory,-1');
  expect((await cli(['rejects', 'last', '--raw'])).stdout).toBe('who,n\nmallory,-1\n');
  expect((await cli(['resume', 'last'])).stderr).toContain('only on the machine that ran it');
  await cli(['accept', jump.id]);
  const next = await run('job.ts', 'many.csv', DRIFT, { on: 'a' });
  expect(next.state).toBe('SUCCEEDED');
  expect((await json(['show', 'last'], { on: 'a' })).id).toBe(next.id);

  expect((await cli(['prune', '--keep', '1'])).stdout).toBe('Removed 3 runs; 2 runs left.\n');
  expect(await ids({ on: 'a' })).toEqual([next.id, jump.id]);
  await until(async () => !(await page('/api/runs')).includes(first[0].id));
  await cli(['prune', '--keep', '0', '--with-baseline']);
  expect({ left: Object.keys(await below('home')), pending: await pending() }).toEqual({
    left: ['home.json'],
    pending: [],
  });
});

test('a step drifts and has its rejects, and a mask needs a home that is said to be private', async () => {
  const { cli, run, below } = await fleet();
  expect(await run('masked.ts', 'few.csv')).toMatchObject({
    status: 2,
    error: { advice: expect.stringContaining('MAPTALLY_HOME_IS_PRIVATE') },
    warnings: [],
  });
  expect(Object.keys(await below('home'))).toEqual(['home.json']);
  await run('masked.ts', 'few.csv', [], { env: { MAPTALLY_HOME_IS_PRIVATE: 'true' } });
  expect(JSON.stringify(await below('home/history'))).not.toContain('mallory');
  expect((await cli(['rejects', 'last/clean', '--raw'])).stdout).toContain('mallory');
  expect((await cli(['show', 'last/clean', '--raw'])).status).toBe(0);
  expect(await run('steps.ts', 'many.csv', ['--rejects', 'elsewhere'])).toMatchObject({ status: 3 });
});

test('a store that fails stops a run at its start, and at its end is told of and caught up with', async () => {
  const { cli, run, ids, proxy } = await fleet();
  const denying = (fits) => {
    proxy.meddle = (request) => (fits(request) ? { status: 403, code: 'AccessDenied' } : undefined);
  };
  const refused = { status: 2, error: { code: 'HISTORY_UNAVAILABLE' } };
  denying(({ operation }) => operation === 'put');
  expect(await run('job.ts', 'few.csv', DRIFT)).toMatchObject(refused);
  denying(({ operation }) => operation === 'list');
  const blind = await run('job.ts', 'few.csv', DRIFT);
  expect(blind).toMatchObject(refused);
  denying(({ operation, key }) => operation === 'put' && key.startsWith('home/history/runs'));
  const late = await run('job.ts', 'few.csv', [], { on: 'a' });
  expect(late).toMatchObject({ status: 1, state: 'SUCCEEDED' });
  expect(late.warnings).toEqual([expect.stringContaining('This run is not in MAPTALLY_HOME.')]);
  proxy.meddle = undefined;
  await ids({ on: 'a' });
  expect(await ids()).toEqual([late.id, blind.id]);
  expect(await cli(['jobs'], { env: { MAPTALLY_HOME: 'gs://bucket/home' } })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('cannot be a gs:// URL'),
  });
});

test('a nightly update needs no disk that lasts, and a missing delivery fails it', async () => {
  const { cli, url, put } = await fleet({ 'in/monday.csv': rows(4) });
  const checks = ['--check', 'new(RECORDS_READ) > 0', '--check', 'drift(new(RECORDS_READ)) < 50%'];
  const night = async () => (await cli(['run', 'job.ts', url('in'), '-o', url('out'), '--update', ...checks])).status;
  const monday = await night();
  const nothing = await night();
  await put('in/tuesday.csv', 'who,n\nbob,1\ncy,2\ndi,3\n');
  expect({ monday, nothing, tuesday: await night() }).toEqual({ monday: 0, nothing: 3, tuesday: 0 });
});

test('imports are shared and stored anew, and a run fetches only its baseline', async () => {
  const { cli, json, run, proxy, below } = await fleet();
  const block = (n) => `Counters: 1\n\tMap-Reduce Framework\n\t\tMap input records=${n}\n`;
  const logOf = (n) => `INFO mapreduce.Job: Running job: job_1700000000000_00${n}
INFO mapreduce.Job: Job job_1700000000000_00${n} completed successfully\nINFO mapreduce.Job: ${block(40)}`;
  await Promise.all(
    Array.from({ length: 11 }, (_, n) => cli(['import', '-', '--name', 'load'], { stdin: logOf(n + 10) })),
  );
  proxy.requests.length = 0;
  expect(await run('job.ts', 'few.csv', ['--check', 'drift(MAP_INPUT_RECORDS) < 50%'])).toMatchObject({ status: 3 });
  const fetched = proxy.requests.filter(({ operation, key }) => operation === 'get' && key.includes('/runs/'));
  expect(fetched).toHaveLength(10);
  await cli(['import', '-', '--name', 'other'], { stdin: logOf(10) });
  expect(await json(['jobs', '--name', 'other'])).toMatchObject([{ id: 'job_1700000000000_0010' }]);
  expect(Object.keys(await below('home/history/runs'))).toHaveLength(12);
});

test('a home of version 1 opens whole, and a newer one is refused', async () => {
  const names = readdirSync(SAMPLE, { recursive: true }).filter((name) => statSync(join(SAMPLE, name)).isFile());
  const { cli, json, run, put } = await fleet(
    Object.fromEntries(names.map((name) => [`home/${name}`, readFileSync(join(SAMPLE, name))])),
  );
  expect(await json(['show', 'last'])).toMatchObject({ name: 'steps', accepted: true, steps: [{ name: 'clean' }] });
  expect((await cli(['rejects', 'last', '--raw'])).stdout).toBe('who,n\nmallory,-1\n');
  expect(await run('steps.ts', 'many.csv')).toMatchObject({ status: 3 });
  await put('home/home.json', '{"version":2}');
  expect((await cli(['jobs'])).stderr).toContain('A newer maptally');
});
