import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SETTINGS } from '../src/base/settings/settings.js';

const root = join(import.meta.dirname, '..');
const read = (...names) => readFileSync(join(root, ...names), 'utf8');

/** Pairs of an importer and what it imports, for types too, as the compiler lists them. */
const imports = execSync('npx tsc -p tsconfig.json --listFilesOnly --explainFiles', {
  cwd: root,
  encoding: 'utf8',
  maxBuffer: 2 ** 26,
})
  .split(/^(?=\S)/m)
  .filter((entry) => entry.startsWith('src/'))
  .flatMap((entry) =>
    Array.from(entry.matchAll(/from file 'src\/(.*?)'/g), ([, path]) => [
      path,
      entry.slice('src/'.length, entry.indexOf('\n')),
    ]),
  );

test('imports point down the list of folders on the architecture page', () => {
  const layers = Array.from(read('docs/architecture.md').matchAll(/^\| (`[\w/]+\/`.*?) \|/gm), ([, cell]) =>
    cell.match(/[\w/]+\//g),
  );
  const layerOf = (path) => layers.findIndex((folders) => folders.some((folder) => path.startsWith(folder)));
  const wrong = imports.filter(([path, target]) => layerOf(path) < 0 || layerOf(target) < layerOf(path));
  expect([imports.length > 1000, wrong]).toEqual([true, []]);
});

test('no file imports itself in a circle, not even for a type', () => {
  let left = imports;
  for (let before = Number.POSITIVE_INFINITY; left.length < before; ) {
    before = left.length;
    const [importers, imported] = [0, 1].map((side) => new Set(left.map((pair) => pair[side])));
    left = left.filter(([path, target]) => imported.has(path) && importers.has(target));
  }
  expect(left).toEqual([]);
});

test('the manual lists every setting', () => {
  const page = read('docs/command-line.md');
  expect(Object.values(SETTINGS).filter(({ property }) => !page.includes(`\`${property}\``))).toEqual([]);
});
