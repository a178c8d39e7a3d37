import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { project } from '../../../../../test/support/project.js';
import { jobSource } from '../job-source.js';
import { BundleCache } from './bundle-cache.js';

const FILES = {
  build: '1',
  'base.json': '{}',
  'app/tsconfig.json': '{ /* shared */ "extends": "../base", }',
  'app/src/job.ts':
    "import { defineJob } from 'maptally'; import { n } from './lib'; export default defineJob({ map: () => n });",
  'app/src/lib/index.ts': 'export const n = 1;',
};

afterEach(() => vi.restoreAllMocks());

async function builtOnce(files = {}, { isSettled = true } = {}) {
  const { path } = project({ ...FILES, ...files });
  if (isSettled) vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  const cache = new BundleCache(path('cache'), path('build'));
  const recall = vi.spyOn(cache, 'recall');
  const build = async () => {
    const built = await jobSource(path('app/src/job.ts'), cache).build(path());
    const made = ['', '.map', '.facts'].map((end) => readFileSync(built.program.bundle + end, 'utf8'));
    return { ...built, made, wasCached: recall.mock.results.at(-1).value !== undefined };
  };
  const write = (name, text) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
  };
  return { path, cache, build, write, first: await build() };
}

test('a repeated build is the same, comes from a private cache, and minds no data beside the job', async () => {
  const { path, build, write, first } = await builtOnce();
  write('app/src/job.json', '[]');
  expect(await build()).toEqual({ ...first, wasCached: true });
  expect(statSync(path('cache')).mode & 0o777).toBe(0o700);
});

test.each([
  ['app/src/lib/index.ts', 'export const n = 2;'],
  ['app/src/lib.ts', 'export const n = 2;'],
  ['app/src/lib/index.tsx', 'export const n = 2;'],
  ['app/src/lib/package.json', '{}'],
  ['app/src/tsconfig.json', '{}'],
  ['app/package.json', '{ "type": "module" }'],
  ['base.json', '{ "compilerOptions": { "useDefineForClassFields": false } }'],
  ['build', '2'],
])('it is compiled again once %s is written', async (name, text) => {
  const { build, write } = await builtOnce();
  write(name, text);
  expect(await build()).toMatchObject({ wasCached: false });
});

test.each([
  ['files that have only just changed', {}, { isSettled: false }],
  ['settings from a package', { 'base.json': '{ "extends": "some-settings" }' }, {}],
  ['a folder with a manifest', { 'app/src/lib/package.json': '{ "main": "missing.js" }' }, {}],
])('a job with %s is not cached', async (_, files, options) => {
  expect(await (await builtOnce(files, options)).build()).toMatchObject({ wasCached: false });
});

test('an entry that is damaged, or that others could have written, is not used', async () => {
  const { path, build, write, first } = await builtOnce();
  const entry = `cache/${readdirSync(path('cache'))[0]}`;
  write(entry, readFileSync(path(entry), 'utf8').replace('n = 1', 'n = 7'));
  expect(await build()).toEqual(first);
  chmodSync(path('cache'), 0o777);
  expect(await build()).toEqual(first);
});

test('the cache is bounded, and one that cannot be written stops nothing', async () => {
  const { path, cache } = await builtOnce();
  for (let job = 0; job < 110; job++) cache.keep(job, {}, {});
  expect(readdirSync(path('cache'))).toHaveLength(100);
  const blocked = new BundleCache(path('build/cache'), path('build'));
  expect(await jobSource(path('app/src/job.ts'), blocked).build(path())).toHaveProperty('codeHash');
});
