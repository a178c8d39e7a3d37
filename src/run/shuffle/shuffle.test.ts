import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { awkwardText, keys, modelCompare, modelGroups } from '../../../test/support/arbitraries.js';
import { LocalFiles } from '../../base/files/local-files.js';
import { readSettings } from '../../base/settings/settings.js';
import { mapSideOf } from '../phases/folding.js';
import { createCollector } from './create-collector.js';
import { ShuffledInput } from './shuffled-input.js';
import { Groups } from './sorting/groups.js';
import { SortedFileStore, segmentOf } from './spilling/sorted-file.js';

const root = mkdtempSync(join(tmpdir(), 'shuffle-'));
afterAll(() => rmSync(root, { recursive: true }));

const UNWATCHED = { settings: readSettings({}), pulse() {}, escalate: (error) => error };

const tunings = fc.record({
  megabytes: fc.constantFrom('0.0001', '0.0005', '0.004', '1'),
  width: fc.integer({ min: 2, max: 5 }),
  partitions: fc.integer({ min: 1, max: 3 }),
  maps: fc.integer({ min: 1, max: 6 }),
});

/** Runs `feed` for each map's share of the items, and returns the groups of all partitions. */
function shuffle(items, { megabytes, width, partitions, maps }, { create, feed }) {
  const accumulator = mkdtempSync(join(root, 'case-'));
  const store = new SortedFileStore(new LocalFiles(), join(accumulator, 'sorted-'), () => {});
  const settings = readSettings({
    'mapreduce.task.io.sort.mb': megabytes,
    'mapreduce.task.io.sort.factor': String(width),
  });
  const share = Math.ceil(items.length / maps);
  const files = Array.from({ length: maps }, (_, map) => {
    const collector = create({ store, settings, partitions });
    for (const item of items.slice(map * share, (map + 1) * share)) feed(collector, item);
    collector.release();
    return collector.finish();
  });
  const byPartition = Array.from({ length: partitions }, (_, partition) => {
    const input = new ShuffledInput(
      store,
      files.map((file) => segmentOf(file, partition)),
      width,
    );
    const found = [];
    for (const groups = new Groups(input.open()); groups.next(); )
      found.push([groups.key(), [...groups.values(UNWATCHED)]]);
    input.close();
    expect(input.fetchedBytes).toBe(
      files.reduce((bytes, file) => bytes + segmentOf(file, partition).end - segmentOf(file, partition).start, 0),
    );
    return found;
  });
  expect(readdirSync(accumulator)).toHaveLength(maps);
  for (const groups of byPartition)
    expect(groups.every(([key], at) => at === 0 || modelCompare(groups[at - 1][0], key) < 0)).toBe(true);
  return byPartition.flat().sort(([a], [b]) => modelCompare(a, b));
}

const withoutSignedZeros = (key) => (Array.isArray(key) ? key.map(withoutSignedZeros) : key === 0 ? 0 : key);

test('groups come in key order with their values in input order, however small the buffers', () => {
  const property = fc.property(
    fc.array(keys.map(withoutSignedZeros), { maxLength: 300, size: 'max' }),
    tunings,
    (someKeys, tuning) => {
      const pairs = someKeys.map((key, at) => [key, at]);
      const groups = shuffle(pairs, tuning, {
        create: createCollector,
        feed: (collector, pair) => collector.add(...pair),
      });
      expect(groups).toEqual(modelGroups(pairs));
    },
  );
  fc.assert(property, { seed: 4, numRuns: 120 });
});

test('keys that differ only around the edges of the windows keep their order, in sorts and in merges', () => {
  const stems = fc.constantFrom(0, 7, 8, 9, 10, 19, 20, 21, 25, 26, 42).map((length) => 'k'.repeat(length));
  const texts = fc.tuple(stems, awkwardText(2)).map((parts) => parts.join(''));
  const bigints = fc.bigInt(-300n, 300n).map((more) => 2n ** 100n + more);
  const someKeys = fc.oneof(texts, fc.tuple(stems, fc.nat(40)), bigints);
  const pairs = fc.sample(someKeys, { seed: 10, numRuns: 5000 }).map((key, at) => [key, at]);
  for (const maps of [1, 7]) {
    const tuning = { megabytes: '10', width: 10, partitions: 2, maps };
    const groups = shuffle(pairs, tuning, {
      create: createCollector,
      feed: (collector, pair) => collector.add(...pair),
    });
    expect(groups).toEqual(modelGroups(pairs));
  }
});

test('the radix sort orders thousands of keys that share prefixes', () => {
  const pairs = fc.sample(awkwardText(12), { seed: 5, numRuns: 6000 }).map((key, at) => [key, at]);
  const tuning = { megabytes: '10', width: 10, partitions: 2, maps: 1 };
  const groups = shuffle(pairs, tuning, {
    create: createCollector,
    feed: (collector, pair) => collector.add(...pair),
  });
  expect(groups).toEqual(modelGroups(pairs));
});

const total = (amounts) => amounts.reduce((sum, amount) => sum + amount, 0);

const summing = (options) => createCollector({ ...options, ...mapSideOf({ reduce: { aggregate: 'sum' } }, UNWATCHED) });

test('the table and its kernel find every key, and drop what is rolled back', () => {
  const someKeys = fc.oneof(awkwardText(2), awkwardText(2), awkwardText(20), keys.map(withoutSignedZeros));
  const records = fc.array(
    fc.record({ emits: fc.array(fc.tuple(someKeys, fc.integer()), { maxLength: 12 }), skipped: fc.boolean() }),
    { maxLength: 150, size: 'max' },
  );
  const property = fc.property(records, tunings, (items, tuning) => {
    const groups = shuffle(items, tuning, {
      create: summing,
      feed(collector, { emits, skipped }) {
        collector.mark();
        for (const pair of emits) collector.add(...pair);
        if (skipped) collector.rollBack();
      },
    });
    const model = modelGroups(items.flatMap(({ emits, skipped }) => (skipped ? [] : emits)));
    const totals = (all) => all.map(([key, amounts]) => [key, total(amounts)]);
    expect(totals(groups)).toEqual(totals(model));
  });
  fc.assert(property, { seed: 6, numRuns: 100 });
});

test('one record can emit many batches, and all or none of them count', () => {
  const records = [false, true, false].map((skipped) => ({ skipped }));
  for (const megabytes of ['0.004', '10']) {
    const groups = shuffle(
      records,
      { megabytes, width: 3, partitions: 2, maps: 1 },
      {
        create: summing,
        feed(collector, { skipped }) {
          collector.mark();
          for (let at = 0; at < 3000; at++) collector.add('k'.repeat(at % 60), 0.5);
          if (skipped) collector.rollBack();
        },
      },
    );
    expect(groups).toEqual(Array.from({ length: 60 }, (_, length) => ['k'.repeat(length), [50]]));
  }
});

test('a table that grows keeps every key', () => {
  const pairs = Array.from({ length: 60_000 }, (_, at) => [
    at % 2 ? `k${at % 20_001}` : `a key that is long ${at % 5001}`,
    1,
  ]);
  const tuning = { megabytes: '100', width: 10, partitions: 1, maps: 1 };
  const groups = shuffle(pairs, tuning, {
    create: summing,
    feed: (collector, pair) => collector.add(...pair),
  });
  const model = new Map();
  for (const [key] of pairs) model.set(key, (model.get(key) ?? 0) + 1);
  expect(groups.filter(([key, sums]) => sums.length === 1 && sums[0] === model.get(key))).toHaveLength(model.size);
});

test('any changed or missing byte of a sorted file is noticed', () => {
  const store = new SortedFileStore(new LocalFiles(), join(root, 'damaged-'), () => {});
  const collector = createCollector({ store, settings: readSettings({}), partitions: 1 });
  for (const key of ['a', 'b', 'c']) collector.add(key, key);
  const file = collector.finish();
  const whole = readFileSync(file.path);
  for (let at = 0; at < whole.length; at++) {
    for (const damaged of [whole.subarray(0, at), whole.map((byte, index) => (index === at ? byte ^ 0x10 : byte))]) {
      writeFileSync(file.path, damaged);
      expect(() => new ShuffledInput(store, [segmentOf(file, 0)], 2).open().nextBlock()).toThrow('missing or damaged');
    }
  }
  store.files.closeAll();
});

test('pairs of any size, and groups that span many blocks, keep their order through spills and merges', () => {
  const sizes = fc.oneof({ arbitrary: fc.nat(200), weight: 60 }, { arbitrary: fc.nat(400_000), weight: 1 });
  const someKeys = fc.oneof(
    awkwardText(1),
    awkwardText(3).map((end) => 'shared by all '.repeat(3) + end),
  );
  const pairs = fc
    .sample(fc.tuple(someKeys, sizes), { seed: 9, numRuns: 4000 })
    .map(([key, size], at) => [at % 997 ? key : key.repeat(20_000), `${at}`.padEnd(size, 'v')]);
  for (const megabytes of ['0.3', '100']) {
    const groups = shuffle(
      pairs,
      { megabytes, width: 3, partitions: 2, maps: 5 },
      {
        create: createCollector,
        feed: (collector, pair) => collector.add(...pair),
      },
    );
    expect(groups).toEqual(modelGroups(pairs));
  }
});

test('a merge outgrows its first memory', () => {
  const pairs = Array.from({ length: 6 }, (_, at) => [at % 2, String(at).repeat(9 * 2 ** 20)]);
  const groups = shuffle(
    pairs,
    { megabytes: '1', width: 10, partitions: 1, maps: 6 },
    {
      create: createCollector,
      feed: (collector, pair) => collector.add(...pair),
    },
  );
  expect(groups).toEqual(modelGroups(pairs));
});

test('a merge of values that keep growing takes back the room that they have outgrown', () => {
  const store = new SortedFileStore(new LocalFiles(), join(root, 'growing-'), () => {});
  const sizes = Array.from({ length: 10 }, (_, step) => Math.floor(70_000 * 1.3 ** step));
  const segments = Array.from({ length: 8 }, (_, map) => {
    const collector = createCollector({ store, settings: readSettings({}), partitions: 1 });
    for (const [key, size] of sizes.entries()) collector.add(key, String(map).repeat(size));
    return segmentOf(collector.finish(), 0);
  });
  const pairs = new ShuffledInput(store, segments, 10).open();
  for (const groups = new Groups(pairs); groups.next(); ) {
    const size = sizes[groups.key()];
    expect([...groups.values(UNWATCHED)].join()).toBe(segments.map((_, map) => String(map).repeat(size)).join());
    expect(pairs.source.length).toBeLessThan(2.5 * 8 * sizes.at(-1));
  }
});

test('the table tells keys apart by every byte, at every length', () => {
  const letters = ['a', '\u0161', '\u0461', '\0', '😀'];
  const distinct = [0, 1, 7, 14, 15, 16, 17, 31, 32, 33, 40_000].flatMap((length) =>
    letters.flatMap((letter) => ['a'.repeat(length) + letter, letter + 'b'.repeat(length + 1)]),
  );
  const pairs = [...distinct, ...distinct].map((key) => [key, 1]);
  const groups = shuffle(
    pairs,
    { megabytes: '100', width: 10, partitions: 1, maps: 1 },
    {
      create: summing,
      feed: (collector, pair) => collector.add(...pair),
    },
  );
  expect(groups).toEqual(distinct.toSorted(modelCompare).map((key) => [key, [2]]));
});
