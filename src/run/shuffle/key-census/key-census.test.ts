import fc from 'fast-check';
import { defineJob, from, lines } from 'maptally';
import { testJob } from 'maptally/testing';
import { expect, test } from 'vitest';
import { assertKeysMatch } from './compare-inputs.js';
import { KeyCensus } from './key-census.js';

/** Each input's keys go through three maps, as they would in a job. */
function verdict(inputs) {
  const censuses = Object.entries(inputs).map(([name, keys]) => {
    const [whole, maps] = [new KeyCensus(), [0, 1, 2].map(() => new KeyCensus())];
    for (const [at, key] of keys.entries()) maps[at % 3].add(key);
    for (const map of maps) whole.addPacked(map.packed());
    return [name, whole];
  });
  try {
    return assertKeysMatch(new Map(censuses), true) ? 'open' : 'sound';
  } catch (error) {
    return error.message;
  }
}

const range = (from, count, write = (n) => n) => Array.from({ length: count }, (_, at) => write(from + at));
const padded = (n) => String(n).padStart(8, '0');

test.each([
  [['1'], [1], 'a has the text "1", and b has the number 1'],
  [[0], ['0'], 'their type'],
  [[-1.5], ['-1.5'], 'their type'],
  [[2n ** 70n], [String(2n ** 70n)], 'their type'],
  [[true], ['true'], 'their type'],
  [['007'], [7], 'their type'],
  [[1, 2, '3'], [1, 2, 3], 'a has the text "3"'],
  [[['A', '1']], [['A', 1]], 'a has the list ["A", "1"], and b has the list ["A", 1]'],
  [['1.50'], ['1.5'], 'their digits'],
  [['1,50'], ['1,5'], 'their decimal mark'],
  [['-1,5'], ['-1.5'], 'their decimal mark'],
  [['2,00'], [2], 'their type'],
  [['+5'], ['5.0'], 'their digits'],
  [['2026-01-31T12:00:00.120Z'], ['2026-01-31T12:00:00.120000Z'], 'of a timestamp'],
  [['2026-01-31 12:00:00'], ['2026-01-31T12:00:00.000Z'], 'of a timestamp'],
  [[1700000000123], [1700000000123000], 'the unit of a time'],
  [[1769860812], [1769860812000], 'the unit of a time'],
  [['1769860812'], ['1769860812000000000'], 'the unit of a time'],
  [['True'], [true], 'their type'],
  [['FALSE'], ['false'], 'their letter case'],
  [['1e3'], [1000], 'their type'],
  [['1.5E+03'], ['1500'], 'their digits'],
  [['0.0000001'], [1e-7], 'their type'],
  [[' 7'], ['7'], 'their digits'],
  [['13:00+01:00'], ['12:00Z'], 'of a timestamp'],
  [['2026-02-01T00:30:00+05:30'], ['2026-01-31T19:00:00Z'], 'of a timestamp'],
  [['2026-01-31'], ['2026-01-31T00:00:00.000Z'], 'of a timestamp'],
  [['250.0', '250.00'], ['250.00'], 'their digits'],
  [['', ''], ['', 'x', 'y'], 'nothing but empty text'],
  [Array(2).fill(['', '']), Array(2).fill(['', '']), 'nothing but empty text'],
  [['x', 'y'], [1, 2], 'No key of the input a can match one of b'],
  [[[1]], [1], 'No key of the input a can match one of b'],
])('%o and %o cannot match', (a, b, message) => {
  expect(verdict({ a, b })).toContain(message);
});

test.each([
  [
    ['007', '7'],
    ['7', '007'],
  ],
  [
    ['01234', '56789'],
    ['56789', '4321'],
  ],
  [
    ['1.10', '1.2'],
    ['1.2', '1.3'],
  ],
  [
    [1n, Infinity],
    [1, 2],
  ],
  [
    [
      ['order', 1],
      ['sku', '1'],
    ],
    [['order', 1]],
  ],
  [[null, [1, null]], ['1']],
  [['x', 1], [1]],
  [[1, 2], ['guest']],
  [
    ['', 'x'],
    [null, 'x'],
  ],
  [[['A', '']], [['B', '']]],
  [Array(2).fill(['Lee', '']), Array(2).fill(['Lee', ''])],
  [
    ['12e4', '1e03'],
    ['120000', '1000'],
  ],
  [['2026-01-31T12:00+01:00'], ['2026-01-31T12:00Z']],
])('%o and %o are sound', (a, b) => {
  expect(verdict({ a, b })).toBe('sound');
});

test('among more keys than a sample holds, forms prove most inputs sound', () => {
  const many = range(100_000, 10_000);
  const zipCodes = range(1000, 20_000, (n) => String(n).padStart(5, '0'));
  expect({
    same: verdict({ a: many.map(padded), b: range(105_000, 10_000, padded) }),
    zipCodes: verdict({ a: zipCodes, b: zipCodes.slice(5000) }),
    otherType: verdict({ a: many.map(String), b: many }),
    oneOdd: verdict({ a: [...many, '105000'], b: many }),
    oneHash: verdict({ a: [2 ** 32 + 2 ** 31, 2 ** 33, 2 ** 32], b: ['4294967296', 2 ** 33] }),
  }).toEqual({
    ...{ same: 'sound', zipCodes: 'sound', otherType: expect.stringContaining('their type') },
    ...{ oneOdd: 'open', oneHash: 'open' },
  });
});

test('what the samples leave open is settled by all keys', async () => {
  const emitting = (keys) =>
    from(lines(), (_, ctx) => {
      for (const key of keys) ctx.emit(key, 0);
    });
  const joined = (a, b, more = {}) =>
    testJob(defineJob({ inputs: { a: emitting(a), b: emitting(b) }, reducers: 2, reduce() {}, ...more }), {
      input: { a: 'x', b: 'x' },
    }).then(
      () => 'sound',
      ({ message }) => message,
    );
  const mixed = range(100_000, 9000, (n) => (n % 2 ? n : String(n)));
  const [german, austrian] = [range(1000, 3000, (n) => ['DE', `0${n}`]), range(1000, 3000, (n) => ['AT', `${n}`])];
  const inTuples = (keys) => keys.map((key, at) => [key, at]);
  expect({
    bothForms: await joined(mixed, mixed.slice(100)),
    oneOdd: await joined([...mixed, '105001'], mixed),
    onePadded: await joined(mixed, [...mixed, '0105000']),
    inPrefix: await joined(inTuples(['105001', ...mixed]), inTuples(mixed), { groupPrefix: 1 }),
    postcodes: await joined([...german, ...austrian], [...german.slice(9), ...austrian.slice(99)]),
  }).toEqual({
    bothForms: 'sound',
    oneOdd: expect.stringContaining('a has the text "105001", and b has the number 105001'),
    onePadded: expect.stringContaining('b has the text "0105000"'),
    inPrefix: expect.stringContaining('a has the list ["105001"]'),
    postcodes: 'sound',
  });
});

test('small inputs are refused just when a key that the other lacks has a twin there', () => {
  const spellings = [(n) => n, String, padded, (n) => n.toFixed(2), (n) => `${n < 0 ? '' : '+'}${n}`];
  const key = fc.tuple(fc.constantFrom(0, 1, 2.5, 10, 100, 0.25), fc.nat(4)).map(([n, way]) => spellings[way](n));
  // Both have a text and a number that match, so that their types always meet.
  const keys = fc.array(key, { maxLength: 4 }).map((list) => [...list, 'x', 77]);
  const hasTwin = (own, other) => own.some((a) => !other.includes(a) && other.some((b) => Number(a) === Number(b)));
  const property = fc.property(keys, keys, (a, b) => {
    expect(verdict({ a, b }) !== 'sound').toBe(hasTwin(a, b) || hasTwin(b, a));
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});
