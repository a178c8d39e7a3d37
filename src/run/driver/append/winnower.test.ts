import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyOfText } from './record-text.js';
import { Winnower } from './winnower.js';

function printsOf(records: readonly unknown[], mayHaveBanner = false): string[] {
  const prints: string[] = [];
  const winnower = new Winnower((first, second) => prints.push(`${first} ${second}`), mayHaveBanner);
  for (const record of records) winnower.add(keyOfText(String(record)));
  return prints;
}

test('two files that share 100 records share a fingerprint, whatever stands around those', () => {
  const around = fc.array(fc.nat(30), { maxLength: 300, size: 'max' });
  const stretch = fc.array(fc.noBias(fc.nat(30)), { minLength: 100, maxLength: 100 });
  const property = fc.property(stretch, around, around, around, around, (shared, a, b, c, d) => {
    const prints = new Set(printsOf([...a, ...shared, ...b]));
    expect(printsOf([...c, ...shared, ...d]).filter((print) => prints.has(print))).not.toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('about one record in 31 gets a fingerprint, and none does among fewer than ten values', () => {
  const countAmong = (kinds: number): number => printsOf(Array.from({ length: 31_000 }, (_, at) => at % kinds)).length;
  expect({ all: Math.round(countAmong(1e6) / 100), nine: countAmong(9), hasTen: countAmong(10) > 0 }).toEqual({
    all: 10,
    nine: 0,
    hasTen: true,
  });
});
