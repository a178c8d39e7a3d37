import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countHighest, lastPlaceOf, readPlaces, readRuns } from './read-kernel.js';

/** `size` bytes that hold integers of `width` bits, the first one lowest. */
function packed(values: number[], width: number, size: number): number[] {
  const all = values.reduceRight((bits, value) => (bits << BigInt(width)) | BigInt(value), 0n);
  return Array.from({ length: size }, (_, at) => Number((all >> BigInt(8 * at)) & 255n));
}

const runsOf = (mostWidth: number) =>
  fc.nat(mostWidth).chain((width) => {
    const value = fc.nat(Math.min(2 ** width - 1, 2 ** 31 - 2));
    const repeated = fc.tuple(value, fc.nat(63)).map(([one, count]) => ({
      values: Array(count).fill(one),
      bytes: [2 * count, ...packed([one], width, Math.ceil(width / 8))],
    }));
    const eights = fc.array(fc.array(value, { minLength: 8, maxLength: 8 })).map((rows) => ({
      values: rows.flat(),
      bytes: [2 * rows.length + 1, ...packed(rows.flat(), width, rows.length * width)],
    }));
    return fc.array(fc.oneof(repeated, eights)).map((runs) => ({
      width,
      values: runs.flatMap(({ values }) => values),
      bytes: runs.flatMap(({ bytes }) => bytes),
    }));
  });

const SEEDED = { seed: 1, numRuns: 300 };

test('levels are read and counted, and too few are damage', () => {
  fc.assert(
    fc.property(runsOf(8), ({ width, values, bytes }) => {
      const out = new Uint8Array(values.length);
      readRuns(Buffer.from(bytes), width, out);
      expect([...out]).toEqual(values);
      const highest = Math.max(1, ...values);
      expect(countHighest(highest, out)).toBe(values.filter((level) => level === highest).length);
      if (highest > 1) expect(() => countHighest(highest - 1, out)).toThrow('too high');
      expect(() => readRuns(Buffer.from(bytes), width, new Uint8Array(values.length + 1))).toThrow('too soon');
    }),
    SEEDED,
  );
});

test('indices are spread among nulls', () => {
  fc.assert(
    fc.property(runsOf(32), fc.infiniteStream(fc.nat(2)), ({ width, values, bytes }, gaps) => {
      const places = values.flatMap((index) => [index + 1, ...Array(gaps.next().value).fill(0)]);
      const definitions = Uint8Array.from(places, (place) => (place > 0 ? 2 : 1));
      const out = new Int32Array(places.length);
      const page = { values: Buffer.of(width, ...bytes), count: values.length, definitions, highest: 2 };
      expect([readPlaces(page, out), [...out]]).toEqual([Math.max(0, ...places), places]);
      expect(lastPlaceOf(page)).toBe(Math.max(0, ...places));
    }),
    SEEDED,
  );
});
