import { expect, test } from 'vitest';
import { acceptanceKey, entryOf, keyOf, Listing } from './entries.js';

const PLAIN = { isClean: true, name: 'n', steps: 's', output: 'o', file: 'f', revision: 0, content: 'c' };
const key = (at: number, rest = {}): string => keyOf({ ...PLAIN, id: `run${at}`, at, ...rest });
const range = (from: number, to: number): number[] => Array.from({ length: to - from + 1 }, (_, n) => from + n);

test('any id survives in a key', () => {
  const entry = { ...PLAIN, id: 'a/b,c %é', at: 5 };
  expect(entryOf(keyOf(entry))).toEqual({ ...entry, key: keyOf(entry) });
});

test('the latest revision of a run counts', () => {
  const listing = new Listing([10, 2, 9].map((revision) => key(1, { revision })));
  expect(listing.current.get('run1')?.revision).toBe(10);
});

test('a run needs its baseline, that of its rare steps, a writer of its output and the last run of its file', () => {
  const listing = new Listing([
    key(1, { name: 'other', output: 'mine' }),
    key(2, { name: 'other', file: 'mine', isClean: false }),
    key(3, { steps: 'rare' }),
    ...range(10, 30).map((at) => key(at)),
    ...[31, 32].map((at) => key(at, { isClean: false })),
    acceptanceKey('run32'),
    key(200),
  ]);
  const needed = listing.neededFor({ at: 100, name: 'n', file: 'mine', outputs: ['mine'], ids: [] });
  expect(needed.map(({ at }) => at).sort((a, b) => a - b)).toEqual([1, 2, 3, ...range(22, 30), 32, 200]);
});
