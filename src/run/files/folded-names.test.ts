import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, sep } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LOCAL_DISK } from '../../base/files/local-file-system.js';
import { FileSystems } from './file-systems.js';
import { RenameCommitter } from './publishing/rename-committer.js';

const folded = (name) => name.normalize().toLowerCase();

/** Like APFS, it keeps the first spelling of a name, and finds it by any other. */
function foldingDisk(root) {
  const spelt = (path) =>
    relative(root, path)
      .split(sep)
      .reduce((at, name) => {
        const known = existsSync(at) && readdirSync(at).find((own) => folded(own) === folded(name));
        return join(at, known || name);
      }, root);
  const methods = Object.entries(LOCAL_DISK).map(([name, method]) => [
    name,
    (...all) => method(...all.map((item) => (String(item).startsWith(root) ? spelt(item) : item))),
  ]);
  return Object.fromEntries(methods);
}

function outputOn(diskOf) {
  const root = mkdtempSync(join(tmpdir(), 'folded-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [disk, target, scratch] = [diskOf(root), join(root, 'out'), join(root, 'scratch')];
  mkdirSync(scratch);
  let batch = 0;
  async function append(...folders) {
    const committer = new RenameCommitter(new FileSystems(), disk, target, {
      overwrite: false,
      change: 'append',
      scratch,
    });
    await committer.prepare();
    const names = [...folders.map((folder) => `${folder}/part-m-0000${batch}`), `_batches/0000${batch++}/inputs.json`];
    const files = names.map((name, index) => ({ name, path: join(committer.staging, String(index)) }));
    for (const { path } of files) writeFileSync(path, '');
    await committer.publish(files, []).finally(() => committer.discard());
  }
  const partitions = () => (existsSync(target) ? readdirSync(target).filter((name) => name.includes('=')) : []);
  return { append, partitions };
}

test.each([
  ['shop=North', 'shop=north'],
  ['shop=caf\u00e9', 'shop=cafe\u0301'],
  ['day=1/shop=a', 'day=1/shop=A'],
])('a disk that folds names gets neither %s nor %s', async (one, other) => {
  const { append, partitions } = outputOn(foldingDisk);
  await expect(append(one, other)).rejects.toThrow(/cannot keep "shop=.*" apart from "shop=/);
  expect(partitions()).toEqual([]);
});

test('a later batch cannot join a partition of another spelling', async () => {
  const { append, partitions } = outputOn(foldingDisk);
  await append('shop=North', 'shop=South');
  await append('shop=North', 'shop=West');
  await expect(append('shop=East', 'shop=north')).rejects.toThrow('"shop=north" apart from "shop=North"');
  expect(partitions()).toEqual(['shop=North', 'shop=South', 'shop=West']);
});

test.runIf(process.platform === 'linux')('a disk that keeps names apart gets them all', async () => {
  const { append, partitions } = outputOn(() => LOCAL_DISK);
  await append('shop=North', 'shop=north');
  await append('shop=NORTH');
  expect(partitions()).toEqual(['shop=NORTH', 'shop=North', 'shop=north']);
});
