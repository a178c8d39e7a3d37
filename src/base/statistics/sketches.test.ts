import fc from 'fast-check';
import { expect, test } from 'vitest';
import { modelMean, modelQuantile, modelSum } from '../../../test/support/aggregate-models.js';
import { DistributionSketch } from './distribution-sketch.js';
import { MOST_EXACT_VALUES, shortIdentityOf, VarietySketch } from './variety-sketch.js';

function randomFrom(seed) {
  let state = seed | 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state >>> 0) / 2 ** 32;
  };
}

function filled(Sketch, values) {
  const sketch = new Sketch();
  for (const value of values) sketch.add(value);
  return sketch;
}

/** Deals the values out to uneven parts, and merges those in a random order and grouping. */
function mergedAtRandom(Sketch, values, random) {
  const parts = Array.from({ length: 2 + Math.floor(random() * 6) }, () => new Sketch());
  for (const value of values.toSorted()) parts[Math.floor(random() ** 3 * parts.length)].add(value);
  while (parts.length > 1) {
    const [part] = parts.splice(Math.floor(random() * parts.length), 1);
    parts[Math.floor(random() * parts.length)].merge(part.state());
  }
  return parts[0];
}

function assertHistogramHolds({ histogram, count, min, max }, values) {
  expect(histogram.length).toBeLessThanOrEqual(28);
  expect([histogram[0].from <= min, histogram.at(-1).to >= max]).toEqual([true, true]);
  let below = 0;
  for (const [at, bin] of histogram.entries()) {
    expect(bin.from).toBe(histogram[at - 1]?.to ?? bin.from);
    expect(below).toBe(values.filter((value) => value < bin.from).length);
    below += bin.count;
  }
  expect(below).toBe(count);
}

test('few numbers of any size give exact figures, however they are merged', () => {
  const number = fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.integer({ min: -30, max: 30 }));
  const property = fc.property(fc.array(number, { minLength: 1, maxLength: 30 }), fc.integer(), (given, seed) => {
    const values = given.map((value) => value + 0);
    const figures = filled(DistributionSketch, values).figures();
    expect(figures).toMatchObject({
      count: values.length,
      min: Math.min(...values),
      max: Math.max(...values),
      error: 0,
    });
    expect(figures.p90).toBe(modelQuantile(0.9, values));
    assertHistogramHolds(figures, values);
    expect(mergedAtRandom(DistributionSketch, values, randomFrom(seed)).figures()).toEqual(figures);
  });
  fc.assert(property, { seed: 19, numRuns: 150 });
});

test.each([
  ['prices', (random) => Math.round(random() * 1e6) / 100],
  ['eighteen powers of ten', (random) => 10 ** (18 * random() - 9)],
  ['nine powers of ten, with both signs', (random) => (random() < 0.3 ? -1 : 1) * 10 ** (9 * random())],
  ['whole numbers with a long tail', (random) => Math.floor(1000 / (random() + 1e-7))],
  ['timestamps', (random) => 1.8e12 + Math.floor(random() * 8.64e7)],
])('%s: quantiles are within a hundredth, the sum is exact, and no order changes a figure', (_, draw) => {
  const random = randomFrom(7);
  const values = Array.from({ length: 12_000 }, () => draw(random));
  const figures = filled(DistributionSketch, values).figures();
  expect([figures.error > 0, figures.error < 0.01]).toEqual([true, true]);
  for (const share of [50, 90, 99])
    expect(Math.abs(figures[`p${share}`] / modelQuantile(share / 100, values) - 1)).toBeLessThanOrEqual(figures.error);
  expect([figures.sum, figures.mean]).toEqual([modelSum(values), modelMean(values)]);
  assertHistogramHolds(figures, values);
  expect(mergedAtRandom(DistributionSketch, values, random).figures()).toEqual(figures);
});

test.each([
  ['round salaries', (random) => 30_000 + (random() < 0.5 ? 5000 * Math.floor(19 * random()) : 90_000 * random())],
  ['tenths of both signs', (random) => (random() < 0.5 ? Math.floor(21 * random() - 10) / 10 : 2 * random() - 1)],
  ['just below round prices', (random) => (random() < 0.5 ? Math.ceil(20 * random()) * 50 - 0.01 : 1000 * random())],
  ['a narrow bulk', (random) => (random() < 0.99 ? 1000 + random() / 1e6 : 10 ** (30 * random()))],
  ['the last digits of a double', (random) => 1 + Math.floor(6000 * random()) * Number.EPSILON],
  ['all powers of ten', (random) => (random() - 0.5) * 10 ** (620 * random() - 320)],
])('%s: each bar is exact, in any order', (_, draw) => {
  const random = randomFrom(11);
  const values = Array.from({ length: 12_000 }, () => draw(random) + 0);
  const figures = mergedAtRandom(DistributionSketch, values, random).figures();
  expect(figures.error).toBeGreaterThan(0);
  assertHistogramHolds(figures, values);
  expect(filled(DistributionSketch, values).figures()).toEqual(figures);
});

test('days get bins of whole days', () => {
  const days = [10, 11, 12, 13].map((day) => Date.UTC(2014, 10, day));
  expect(filled(DistributionSketch, days).figures().histogram).toEqual(
    days.map((from) => ({ from, to: from + 86_400_000, count: 1 })),
  );
});

test('a far outlier gets a bin of its own, and leaves the others their width', () => {
  const { histogram } = filled(DistributionSketch, [...Array(1000).keys(), 1e9]).figures();
  expect([histogram[0], histogram.at(-1)]).toEqual([
    { from: 0, to: 50, count: 50 },
    { from: 1000, to: 1e9, count: 1, outliers: true },
  ]);
});

test('values are told apart as keys are, and come back as they went in', () => {
  const long = 'x'.repeat(300);
  const values = [1, 1n, 1, '1', '1', true, ['a', 2], 2n ** 70n + 1n, Number.POSITIVE_INFINITY, `${long}a`, `${long}b`];
  const sketch = new VarietySketch();
  sketch.merge(filled(VarietySketch, values.map(shortIdentityOf)).state());
  const { top, ...rest } = sketch.figures();
  const cut = `${long.slice(0, 200)}…`;
  expect(rest).toEqual({ count: 8, exact: true, added: 11 });
  expect(top.map(({ value }) => value)).toEqual([1, '1', 2n ** 70n + 1n, 'Infinity', ['a', 2], true, cut, cut]);
});

test.each([MOST_EXACT_VALUES, MOST_EXACT_VALUES + 1, 9000, 60_000])(
  '%i different values are counted within 2%, and the commonest are the same in any order',
  (different) => {
    const random = randomFrom(different);
    const values = Array.from({ length: different }, (_, at) => (at % 3 ? `user ${at}` : at));
    // The common ones come last, when every place for a candidate is taken, and some lie near the share that is listed.
    const shares = [0.3, 0.05, 0.02, 0.0142, 0.014, 0.0135, 0.013, 0.005];
    const common = shares.map((share, at) => ({ value: values[at], count: 1 + Math.floor(share * different) }));
    const all = values.concat(common.flatMap(({ value, count }) => Array(count - 1).fill(value)));
    const figures = filled(VarietySketch, all).figures();
    expect([figures.exact, figures.added]).toEqual([different <= MOST_EXACT_VALUES, all.length]);
    expect(Math.abs(figures.count / different - 1)).toBeLessThanOrEqual(figures.exact ? 0 : 0.02);
    for (const { value, count } of common.filter(({ count }) => count >= all.length / 100)) {
      const listed = figures.top.find((each) => each.value === value);
      expect(Math.abs(listed.count - count)).toBeLessThanOrEqual(figures.exact ? 0 : all.length / 1000);
    }
    expect(figures.exact || figures.top.length < shares.length).toBe(true);
    for (let round = 0; round < 2; round++)
      expect(mergedAtRandom(VarietySketch, all, random).figures()).toEqual(figures);
  },
);
