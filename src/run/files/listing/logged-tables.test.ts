import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FileSystems } from '../file-systems.js';
import { listInputs } from './list-inputs.js';
import { refuseOutputInTable } from './logged-tables.js';

function treeOf(files: Record<string, string>) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'listing-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  const list = async (input) => (await listInputs([join(root, input)])).files.map(({ path }) => relative(root, path));
  return { root, list };
}

test.each([
  ['a Delta table', '_delta_log/00000000000000000000.json'],
  ['an Iceberg table', 'metadata/v1.metadata.json'],
  ['an Iceberg table', 'metadata/00001-6f1a3c52-1b7e-4c0a-9d55-0e2f7a8b9c10.gz.metadata.json'],
  ['an Iceberg table', 'metadata/6f1a3c52-1b7e-4c0a-9d55-0e2f7a8b9c10.metadata.json'],
  ['an Iceberg table', 'metadata/00001-abc.metadata.json'],
  ['a Hudi table', '.hoodie/hoodie.properties'],
  ['the sink of a stream', '_spark_metadata/0'],
])('no way leads to the files of %s with %s', async (kind, log) => {
  const { root, list } = treeOf({ [`lake/t/${log}`]: '', 'lake/t/data/day=1/a.parquet': '', 'lake/plain/a.csv': '' });
  mkdirSync(join(root, 'links'));
  symlinkSync(join(root, 'lake/t/data/day=1/a.parquet'), join(root, 'links/a'));
  symlinkSync(join(root, 'lake/t/data'), join(root, 'data'));
  const folders = ['lake', 'lake/t', 'lake/t/data/day=1', 'links', 'data'];
  const others = ['lake/t/data/day=1/a.parquet', '**/*.parquet', 'lake/*/data/*/a.parquet', 'lake/{t,plain}'];
  for (const input of [...folders, ...others]) await expect(list(input), input).rejects.toThrow(`lake/t is ${kind}`);
  const disk = await new FileSystems().of(root);
  await expect(refuseOutputInTable(disk, join(root, 'lake/t/new/out'))).rejects.toThrow(`lake/t, which is ${kind}`);
  expect({ beside: await list('lake/**/*.csv'), log: await list(`lake/*/${dirname(log)}/*`) }).toEqual({
    beside: ['lake/plain/a.csv'],
    log: [`lake/t/${log}`],
  });
});

test('a folder that is merely called metadata makes no table', async () => {
  const { list } = treeOf({ 'data/a.csv': '', 'metadata/a.metadata.json': '' });
  expect(await list('.')).toEqual(['data/a.csv', 'metadata/a.metadata.json']);
});

test("a partition may start with an underscore, and a folder's mark is no file", async () => {
  const hidden = { 't/_tmp/a': '', 't/_a=b': '', 't/.day=1/a': '', 't/day=1_$folder$': '' };
  const { list } = treeOf({ ...hidden, 't/_y=1/a': '', 't/day=1/a': '', 't/x_$folder$': 'data' });
  expect({ folder: await list('t'), pattern: await list('t/*/*') }).toEqual({
    folder: ['t/_y=1/a', 't/day=1/a', 't/x_$folder$'],
    pattern: ['t/_y=1/a', 't/day=1/a'],
  });
});
