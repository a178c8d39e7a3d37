import { expect, test } from 'vitest';
import { checkedCombine } from './checked-combine.js';

interface Tally {
  n: number;
  list: number[];
}

const tally = (n: number): Tally => ({ n, list: [] });

function resultsOf(combine: (values: Tally[], kept: Tally) => unknown, numbers: number[]): unknown[] {
  const kept = tally(0);
  const checked = checkedCombine((_, values) => combine([...values] as Tally[], kept));
  return numbers.map((n, key) => (checked(key, [tally(n)]) as Tally).n);
}

test.each<[string, (values: Tally[], kept: Tally) => unknown]>([
  ['a sum', (values, kept) => values.reduce((all, { n }) => Object.assign(all, { n: all.n + n }), kept)],
  [
    'a maximum',
    (values, kept) => values.reduce((all, one) => (one.n > all.n ? Object.assign(all, { n: one.n }) : all), kept),
  ],
  ['a list in a new object', ([one], { list }) => ({ n: list.push(one!.n), list })],
])('combine fails if it keeps %s between calls', (_, combine) => {
  expect(() => resultsOf(combine, [4, 2])).toThrow('mixes the values of different keys');
});

test.each<[string, (values: Tally[], kept: Tally) => unknown]>([
  ['an object that it resets', ([one], kept) => Object.assign(kept, { n: one!.n })],
  ['a constant', (values, kept) => values.reduce((best, one) => (one.n > best.n ? one : best), kept)],
])('combine may return %s again and again', (_, combine) => {
  expect(resultsOf(combine, [0, 0, 4, 0, 2])).toEqual([0, 0, 4, 0, 2]);
});
