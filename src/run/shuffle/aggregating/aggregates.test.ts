import fc from 'fast-check';
import * as api from 'maptally';
import { testJob } from 'maptally/testing';
import { expect, test } from 'vitest';
import { modelMean, modelQuantile, modelSum, modelTop } from '../../../../test/support/aggregate-models.js';
import { awkwardText, modelCompare, modelGroups, values } from '../../../../test/support/arbitraries.js';
import { jsonText } from '../../formats/text/value-text.js';
import { Bytes } from '../encoding/bytes.js';
import { readValue, writeValue } from '../encoding/value-codec.js';
import { ValueCopier } from './value-copier.js';

const { aggregate, approxDistinct, approxQuantile, count, csv, defineJob, distinct, from, jsonl, lines } = api;
const { max, mean, min, parquet, quantile, sum, top } = api;

const unless = (model) => (list) => (list.length === 0 ? null : model(list));
const listed = () => aggregate({ initial: () => [], add: (all, one) => [...all, one], merge: (a, b) => [...a, ...b] });
const different = (list) =>
  new Set(list.map((one) => (typeof one === 'number' && one % 1 === 0 ? BigInt(one) : one))).size;

/** Each with its model over what it reads. */
const AGGREGATES = {
  count: [count, (list) => list.length],
  sum: [sum, unless(modelSum)],
  mean: [mean, unless(modelMean)],
  min: [min, unless((list) => list.reduce((a, b) => (b < a ? b : a)))],
  max: [max, unless((list) => list.reduce((a, b) => (b > a ? b : a)))],
  median: [(...field) => quantile(0.5, ...field), unless((list) => modelQuantile(0.5, list))],
  p90: [(...field) => quantile(0.9, ...field), unless((list) => modelQuantile(0.9, list))],
  nearP90: [(...field) => approxQuantile(0.9, ...field), unless((list) => modelQuantile(0.9, list))],
  distinct: [distinct, different],
  nearDistinct: [approxDistinct, different],
};

const isThere = (read) => read !== null && read !== undefined;
const ofField = (field, [make, model]) => [make(field), (all) => model(all.map((one) => one[field]).filter(isThere))];
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, one]) => [name, change(one)]));

const WHOLE = {
  ...mapValues(AGGREGATES, ([make, model]) => [make(), model]),
  top: [top(2), (all) => modelTop(2, all)],
  listed: [listed(), (all) => all],
};
const FIELDS = {
  texts: ofField('text', AGGREGATES.count),
  ...mapValues(AGGREGATES, (each) => ofField('n', each)),
  otherSum: ofField('small', AGGREGATES.sum),
  words: ofField('text', AGGREGATES.distinct),
  inherited: [count('toString'), () => 0],
  aggregate: [count(), (all) => all.length],
  top: [
    top(3, 'small'),
    (all) =>
      modelTop(
        3,
        all.filter(({ small }) => isThere(small)),
        ({ small }) => small,
      ),
  ],
  listed: WHOLE.listed,
};

const amounts = fc.oneof(
  fc.integer({ min: -3, max: 3 }),
  fc.integer().map((cents) => cents / 100),
  fc.double({ min: -1e300, max: 1e300, noNaN: true }).map((number) => number + 0),
  fc.maxSafeInteger(),
  fc.bigInt(-(2n ** 70n), 2n ** 70n),
);
const objects = fc.record(
  { n: fc.option(amounts), small: fc.option(fc.nat(3)), text: fc.option(awkwardText(2)) },
  { requiredKeys: [] },
);
const KEYS = ['', 'a', '\u0461', '😀', 'a key of more than sixteen units', 'k'.repeat(17_000), 1, 1n, 10n ** 30n, null];

/** Each gives fields of a job, the key that it emits, and the key that it writes. */
const SETTINGS = {
  plain: [{}],
  skip: [{ skip: 1000 }],
  concurrency: [{ skip: 1000, concurrency: 3 }],
  partition: [{ partition: (key, reducers) => String(key).length % reducers }],
  groupPrefix: [{ groupPrefix: 1 }, (key, at) => [key, at >> 3], (key) => [key]],
};

const casesOf = (value) =>
  fc.record({
    records: fc.array(
      fc.record({ emits: fc.array(fc.tuple(fc.constantFrom(...KEYS), value), { maxLength: 40 }), bad: fc.boolean() }),
      { maxLength: 60, size: 'max' },
    ),
    setting: fc.constantFrom(...Object.keys(SETTINGS)),
    megabytes: fc.constantFrom(0.0002, 0.003, 0.1, 10),
    reducers: fc.integer({ min: 1, max: 2 }),
  });

async function compare(fields, model, { records, setting, megabytes, reducers }) {
  const [more, emitted = (key) => key, written = (same) => same] = SETTINGS[setting];
  const map = (line, ctx) => {
    const { emits, bad } = records[line];
    for (const [key, value] of emits) {
      const own = structuredClone(value);
      ctx.emit(emitted(key, Number(line)), own);
      if (typeof own === 'object') own.n = 'changed';
    }
    if (bad && more.skip) throw new Error('bad');
  };
  const { output, counters } = await testJob(defineJob({ map, output: jsonl(), ...fields, ...more }), {
    input: records.map((_, at) => String(at)),
    params: { 'mapreduce.task.io.sort.mb': megabytes, 'mapreduce.task.io.sort.factor': 8 },
    dependsOnSplits: records.length > 4,
    reducers,
  });
  const pairs = records.flatMap(({ emits, bad }) => (bad && more.skip ? [] : emits));
  const expected = modelGroups(pairs).map(([key, all]) => jsonText({ key: written(key), value: model(all) }));
  expect(output.toSorted((a, b) => modelCompare(JSON.parse(a).key, JSON.parse(b).key))).toEqual(expected);
  const [out, combined, left, reduced] = ['MAP_OUTPUT', 'COMBINE_INPUT', 'COMBINE_OUTPUT', 'REDUCE_INPUT'].map(
    (name) => counters.find(api.TaskCounter[`${name}_RECORDS`]).total,
  );
  expect([out, reduced]).toEqual([pairs.length, out - combined + left]);
}

const check = (value, numRuns, fields, model) =>
  fc.assert(
    fc.asyncProperty(casesOf(value), (given) => compare(fields, model, given)),
    { seed: 3, numRuns, endOnFailure: true },
  );

const { median, p90, distinct: _, words, ...BOUNDED } = FIELDS;

test.each([
  ['whole values', amounts, WHOLE],
  ['fields', objects, FIELDS],
  ['fields whose states are combined', objects, BOUNDED],
])('a row of aggregates of %s agrees with a model', (_, value, row) =>
  check(value, 12, { reduce: mapValues(row, ([made]) => made) }, (all) => mapValues(row, ([, model]) => model(all))),
);

test.each(Object.keys(WHOLE))('an aggregate by itself agrees with a model: %s', (name) =>
  check(amounts, 3, { reduce: WHOLE[name][0] }, WHOLE[name][1]),
);

test.each([0, 100, 700, 1000])('the first %i of 1,000 amounts are 1, and the others are not', async (ones) => {
  const { count, sum, mean, min, max, median } = WHOLE;
  const row = { count, sum, mean, min, max, median };
  const records = Array.from({ length: 1000 }, (_, at) => ({ emits: [[KEYS[at % 5], at < ones ? 1 : at / 10 - 80]] }));
  await compare({ reduce: mapValues(row, ([made]) => made) }, (all) => mapValues(row, ([, model]) => model(all)), {
    records,
    setting: 'plain',
    megabytes: 10,
    reducers: 1,
  });
});

test('combine gets values in input order, as they were emitted', () => {
  const combine = (_, parts) => [...parts].flat();
  return check(objects, 12, { combine, reduce: (key, parts, ctx) => ctx.emit(key, combine(key, parts)) }, (all) => all);
});

test.each([0, 700, 9000, 10_000])('combine gets %i ones, and then the other values', async (ones) => {
  const all = Array.from({ length: 10_000 }, (_, at) => (at < ones ? 1 : at % 3));
  const combine = (_, parts) => [...parts].join();
  const job = defineJob({
    map(_, ctx) {
      for (const value of all) ctx.emit('k', value);
    },
    combine,
    reduce: (key, parts, ctx) => ctx.emit(key, combine(key, parts)),
  });
  expect((await testJob(job, { input: ['once'] })).output).toEqual([`k\t${all}`]);
});

test('combine and reduce get a key with the bigints of its first emit', async () => {
  const types = (key) => key.map((element) => typeof element).join();
  const job = defineJob({
    map: (line, ctx) => ctx.emit(line === 'a' ? [1n, 2] : [1, 2n], ''),
    combine: types,
    reduce: (key, [value], ctx) => ctx.emit(types(key), value === '' || value === types(key)),
  });
  expect((await testJob(job, { input: ['a', 'b'] })).output).toEqual(['bigint,number\ttrue']);
});

test.each([0.001, 0.4, 100])('exact aggregates of a large key hold with %f MiB', async (megabytes) => {
  const numbers = Array.from({ length: 20_000 }, (_, at) => (((at * 7919) % 9973) - 5000) / 7);
  const job = defineJob({
    map(_, ctx) {
      for (const n of numbers) ctx.emit('all', { n, text: `user number ${n}` });
    },
    reduce: { least: quantile(0, 'n'), p37: quantile(0.37, 'n'), most: quantile(1, 'n'), users: distinct('text') },
  });
  const { output } = await testJob(job, { input: ['once'], params: { 'mapreduce.task.io.sort.mb': megabytes } });
  expect(output).toEqual([['all', ...[0, 0.37, 1].map((share) => modelQuantile(share, numbers)), 9973].join('\t')]);
});

test.each([0.001, 100])('distinct tells values of every kind and length apart with %f MiB', async (megabytes) => {
  const lengths = [0, 1, 125, 126, 127, 252, 253, 254, 3000];
  const texts = lengths.flatMap((length) =>
    ['', 'é', '\ud800', '\ud801'].map((last) => `${length}`.padEnd(length) + last),
  );
  const numbers = Array.from({ length: 9000 }, (_, at) => (at - 4000) / 2);
  const all = [...texts, ...numbers, 2 ** 31, 2n ** 70n + 1n, Number.NaN, true, [1], { n: 1 }, new Date(1)];
  const job = defineJob({
    map(line, ctx) {
      for (const one of line === 'forth' ? all : all.toReversed()) ctx.emit('k', { one, type: typeof one });
    },
    reduce: { values: distinct('one'), types: distinct('type'), none: distinct('absent') },
  });
  const params = { 'mapreduce.task.io.sort.mb': megabytes };
  expect((await testJob(job, { input: ['forth', 'back'], params })).output).toEqual([`k\t${all.length}\t5\t0`]);
});

test('states that are far larger than their values are spilled in time', async () => {
  const job = defineJob({
    map(_, ctx) {
      for (let at = 0; at < 2000; at++) ctx.emit(at % 1000, 1);
    },
    reduce: aggregate({
      initial: () => new Uint8Array(2000),
      add: (state) => state,
      merge: (state) => state,
      result: () => 1,
    }),
  });
  const { counters } = await testJob(job, { input: ['once'], params: { 'mapreduce.task.io.sort.mb': 2 } });
  expect(counters.find(api.TaskCounter.SPILLED_RECORDS).total).toBeGreaterThanOrEqual(4000);
});

test.each([
  ['an aggregate', { reduce: listed() }],
  [
    'combine',
    { combine: (_, parts) => [...parts].flat(), reduce: (key, parts, ctx) => ctx.emit(key, [...parts].flat()) },
  ],
])('%s keeps the order when keys stop repeating, and when they start again', async (_, fields) => {
  const keys = Array.from({ length: 160_000 }, (_, at) => (at < 34_000 ? at : at % 5000));
  const map = (_, ctx) => {
    for (const [at, key] of keys.entries()) ctx.emit(key, at);
  };
  const params = { 'mapreduce.task.io.sort.mb': 40, 'mapreduce.map.sort.spill.percent': 0.08 };
  const { output } = await testJob(defineJob({ map, ...fields }), { input: ['once'], params, dependsOnSplits: true });
  const expected = Array.from({ length: 34_000 }, (_, key) => String(key));
  for (const [at, key] of keys.entries()) expected[key] += `\t${at}`;
  expect(output.join('\n') === expected.join('\n')).toBe(true);
});

const SALES = [
  { shop: 'a', cents: 5 },
  { shop: 'b', cents: null },
  { shop: 'a', cents: 7 },
];
const BEST = '[{"cents":7}]';

test.each([
  [lines(), [`a\t2\t12\t${BEST}`, 'b\t1\tnull\t[]']],
  [csv({ columns: ['shop', 'n', 'cents', 'best'] }), ['shop,n,cents,best', 'a,2,12,"[{""cents"":7}]"', 'b,1,,[]']],
  [
    jsonl(),
    [`{"key":"a","value":{"n":2,"cents":12,"best":${BEST}}}`, '{"key":"b","value":{"n":1,"cents":null,"best":[]}}'],
  ],
  [
    parquet({ columns: { shop: 'string', n: 'int32', cents: 'int64', best: 'json' } }),
    [`{"shop":"a","n":2,"cents":12,"best":${BEST}}`, '{"shop":"b","n":1,"cents":null,"best":[]}'],
  ],
])('a row is written as its key and then its fields: %#', async (output, expected) => {
  const sales = from(jsonl(), ({ shop, cents }, ctx) => ctx.emit(shop, { cents }));
  const reduce = { n: count(), cents: sum('cents'), best: top(1, 'cents') };
  const job = defineJob({ inputs: { old: sales, recent: sales }, output, reduce });
  const input = { old: SALES.slice(0, 1), recent: SALES.slice(1) };
  expect((await testJob(job, { input })).output).toEqual(expected);
});

test('top orders texts as keys sort, and is one field', async () => {
  const job = defineJob({ map: (line, ctx) => ctx.emit('k', line), reduce: top(3) });
  expect((await testJob(job, { input: ['a', '\uffff', '😀', 'ab'] })).output).toEqual(['k\t["😀","\uffff","ab"]']);
});

test.each([
  [{ reduce: {} }, 'an object of aggregates'],
  [{ reduce: quantile }, 'an aggregate such as sum()'],
  [{ reduce: { n: count } }, 'reduce needs "n" to be an aggregate'],
  [{ reduce: { p: quantile(95) } }, 'a share from 0 to 1, not 95'],
  [{ reduce: top('cents') }, 'a whole number from 1 to'],
  [{ reduce: sum(1) }, 'the name of its field'],
  [{ reduce: { a: count(), b: sum() }, output: csv({ columns: ['k', 'b', 'a'] }) }, 'would get the aggregate "a"'],
  [{ reduce: { a: count(), b: sum() } }, 'sum() takes finite numbers and bigints, not'],
  [{ reduce: { a: count('text'), b: mean('text') } }, 'mean("text") takes finite numbers'],
  [{ reduce: quantile(0.5, 'text') }, 'quantile(0.5, "text") takes finite numbers'],
  [{ reduce: top(1) }, 'top(1) takes finite numbers, bigints, strings and dates'],
  [{ reduce: sum('n'), map: (_, ctx) => ctx.emit('k', 1) }, 'sum("n") takes plain objects, not 1'],
  [{ reduce: sum('n'), input: csv(), map: (row, ctx) => ctx.emit('k', row) }, 'takes plain objects'],
  [{ reduce: aggregate({ initial: () => new Set(), add: (set) => set, merge: (set) => set }) }, 'an instance of Set'],
])('a mistake is refused: %#', async (fields, message) => {
  const job = defineJob({ map: (_, ctx) => ctx.emit('k', { text: 'x' }), ...fields });
  await expect(testJob(job, { input: 'n,m\n1,2\n' })).rejects.toThrow(message);
});

test('a field that no value of any map has stops the job if it looks misspelt', async () => {
  const map = (line, ctx) => ctx.emit('k', line === 'a' ? { cents: 1, tax: 1 } : { taxes: 1 });
  const reducing = (reduce) => testJob(defineJob({ map, reduce }), { input: ['a', 'b'] });
  expect((await reducing({ late: sum('taxes'), absent: sum('refund') })).output).toEqual(['k\t1\tnull']);
  await expect(reducing(sum('cnets'))).rejects.toThrow('sum("cnets"). Did you mean "cents"?');
});

test('no key sees the state of another, whatever initial and add share', async () => {
  const folding = (fold) => {
    const merge = (a, b) => ({ list: [...a.list, ...b.list] });
    const reduce = aggregate({ merge, result: ({ list }) => list.length, ...fold });
    return testJob(defineJob({ map: (line, ctx) => ctx.emit(line, 1), reduce }), { input: ['a', 'b', 'b'] });
  };
  const [empty, none] = [{ list: [] }, []];
  const push = (state, value) => state.list.push(value) && state;
  for (const fold of [
    { initial: () => empty, add: push },
    { initial: () => ({ ...empty }), add: push },
    { initial: () => empty, add: ({ list }, value) => ({ list: [...list, value], constant: none }) },
  ])
    expect((await folding(fold)).output).toEqual(['a\t1', 'b\t2']);
  const lazily = { initial: () => ({}), add: ({ list = none }, value) => push({ list }, value) };
  await expect(folding(lazily)).rejects.toThrow('into the states of several keys');
});

test('a copy of a value is what the shuffle would deliver, and shares nothing with it', () => {
  const parts = (value) =>
    typeof value === 'object' && value !== null ? [value, ...Object.values(value).flatMap(parts)] : [];
  const property = fc.property(values, values, fc.constantFrom(0, 40), fc.boolean(), (value, other, uses, usual) => {
    const bytes = new Bytes(16);
    writeValue(bytes, value);
    // A shape that comes often is copied by code of its own.
    const copier = new ValueCopier();
    for (let use = 0; use < uses; use++) copier.copy(usual ? value : other);
    const copy = copier.copy(value);
    expect(copy).toStrictEqual(readValue(bytes, 0));
    expect(parts(copy).filter((part) => parts(value).includes(part))).toEqual([]);
    expect(copier.bytes).toBeLessThanOrEqual(bytes.length);
    expect(copier.bytes).toBeGreaterThanOrEqual(bytes.length / 2);
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});
