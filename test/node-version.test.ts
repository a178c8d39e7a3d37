import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { isSupportedNode, NODE_VERSIONS } from '../src/base/settings/node-version.js';

const pathOf = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));
const jsonOf = (name: string) => JSON.parse(readFileSync(pathOf(name), 'utf8'));

const VERSIONS = Array.from({ length: 20 * 30 }, (_, index) => `${12 + Math.floor(index / 30)}.${index % 30}.0`);

/** For the forms that `engines` take: `18`, `^20.19.0` and `>=24`, side by side or with `||`. */
function allows(range: string, version: string): boolean {
  const [major, minor] = version.split('.').map(Number);
  const meets = ([, sign, leastMajor, leastMinor = 0]): boolean =>
    major === Number(leastMajor) ? minor >= Number(leastMinor) : sign === '>=' && major > Number(leastMajor);
  return range.split('||').some((part) => [...part.matchAll(/(>=|\^)? ?v?(\d+)(?:\.(\d+))?[\d.]*/g)].every(meets));
}

test('the versions that run are those that package.json states', () => {
  const stated = jsonOf('package.json').engines.node;
  expect(VERSIONS.filter(isSupportedNode)).toEqual(VERSIONS.filter((version) => allows(stated, version)));
});

test('every dependency allows all of them', () => {
  const narrower = Object.entries(jsonOf('package-lock.json').packages).filter(
    ([, { dev, engines }]) =>
      !dev && engines?.node && VERSIONS.some((version) => isSupportedNode(version) && !allows(engines.node, version)),
  );
  expect(narrower.map(([name]) => name)).toEqual([]);
});

test.each([
  { entry: 'cli.cjs', status: 2 },
  { entry: 'index.js', status: 1 },
  { entry: 'testing.js', status: 1 },
  { entry: 'container/main.mjs', status: 125 },
])('$entry names the versions to any other', ({ entry, status }) => {
  const pretend = `data:text/javascript,Object.defineProperty(process.versions, 'node', { value: '22.11.0' })`;
  const run = spawnSync(process.execPath, ['--import', pretend, pathOf(`dist/${entry}`)], { encoding: 'utf8' });
  expect(run).toMatchObject({
    status,
    stderr: expect.stringContaining(`maptally needs ${NODE_VERSIONS}, but ${process.execPath} is 22.11.0.`),
  });
});
