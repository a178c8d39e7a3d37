import { crc32, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pairsFile, readPairs } from '../../../../test/support/pairs-files.js';
import { read, sourceOf } from '../../../../test/support/read.js';
import { testJob } from '../../../library/testing/test-job.js';
import { count, defineCounters, defineJob, from, sum } from '../../job/api.js';
import { openReader } from '../find-format.js';
import { csv, jsonl, lines, pairs, parquet } from '../registered.js';
import { PairBuffer } from './pair-buffer.js';
import { pairText, pairTextWithout, parsePair } from './pair-text.js';

const text = fc.string({ unit: fc.constantFrom('a', 'é', '€', '\0', '\n', '"', '\\', '\ud83d', '\ude00', '\u2028') });
const name = fc.oneof(text, fc.constantFrom('__proto__', 'toJSON', '1', 'key', '$date', '$$date', '$undefined'));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      undefined,
      null,
      true,
      false,
      -0,
      Number.NaN,
      1 / 0,
      2 ** 31,
      -(2 ** 31),
      2 ** 60,
      2n ** 63n,
      -(2n ** 63n),
    ),
    ...[text, fc.integer(), fc.nat(300), fc.double(), fc.bigInt(), fc.bigInt(-9n, 9n), fc.date(), fc.uint8Array()],
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.array(fc.tuple(name, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));
const records = fc.array(fc.tuple(value, value));
const numbered = (length) => Array.from({ length }, (_, n) => [`key ${n}`, { n }]);
const nested = (depth) => (depth === 0 ? 1n : [nested(depth - 1)]);

/** Equality alone would pass over the order of fields. */
function expectSame(actual, expected) {
  expect(actual).toStrictEqual(expected);
  expect(fc.stringify(actual)).toBe(fc.stringify(expected));
}

describe('records', () => {
  test('come back unchanged, with their rows, however a file is cut', async () => {
    const options = fc.record({ gzip: fc.boolean(), blockRecords: fc.integer({ min: 1, max: 6 }) });
    const property = fc.asyncProperty(
      records,
      options,
      fc.integer({ min: 1, max: 500 }),
      async (all, how, splitBytes) => {
        const result = await readPairs(pairsFile(all, how), { splitBytes });
        expectSame(result.records, all);
        expect(result.offsets).toEqual([...all.keys()]);
      },
    );
    await fc.assert(property, { seed: 31, numRuns: 300 });
  });

  test('come back unchanged from the text form', async () => {
    const property = fc.asyncProperty(records, async (all) => {
      const { raw } = await readPairs(pairsFile(all));
      expectSame((await readPairs(raw, { splitBytes: 1 })).records, all);
    });
    await fc.assert(property, { seed: 32, numRuns: 300 });
  });

  test('keep their fields when a shape is common, and when there are very many shapes', async () => {
    const common = () =>
      Object.fromEntries([
        ['__proto__', 1],
        ['"};\u2028\ud800', 2],
        ['7', 3],
      ]);
    const all = Array.from({ length: 3000 }, (_, n) => [common(), { [`f${n}`]: 'x'.repeat(n % 200) }]);
    expectSame((await readPairs(pairsFile(all))).records, all);
  });

  test('may be larger than a block, and as deep as the limit', async () => {
    const all = [
      ['é'.repeat(3e6), '€'.repeat(1e5)],
      [nested(200), undefined],
    ];
    expect((await readPairs(pairsFile(all))).records).toEqual(all);
    expect(parsePair(pairText(all[1]))).toEqual(all[1]);
  });

  test.each([
    [new Map(), 'an instance of Map'],
    [{ f() {} }, 'a function'],
    [[Symbol()], 'a symbol'],
    [nested(201), '200 levels'],
    [Array(200).fill('x'.repeat(1e6)), '128 MiB'],
  ])('are refused if they would not come back (%#)', (bad, message) => {
    expect(() => new PairBuffer().add('key', bad)).toThrow(message);
  });
});

describe('files', () => {
  const refusal = (bytes, splitBytes = 60) =>
    readPairs(bytes, { splitBytes }).then(
      () => 'was read',
      ({ code, message }) => `${code} ${message}`,
    );

  test('may hold other files as values, and fail wherever they are cut', async () => {
    const inner = pairsFile(numbered(3), { blockRecords: 1 });
    const all = [
      [1, inner],
      [2, inner.toString('latin1')],
      [3, inner],
    ];
    const file = pairsFile(all, { blockRecords: 1 });
    for (const splitBytes of [1, 50, 200]) expect((await readPairs(file, { splitBytes })).records).toEqual(all);
    for (let length = 0; length < file.length; length++)
      expect(await refusal(file.subarray(0, length))).toMatch(/^UNREADABLE_INPUT .*in\.pairs is (cut short|empty)/);
    expect(await refusal(Buffer.concat([file, file]))).toContain('other bytes at its end');
  });

  test.each([false, true])('fail if any bit is flipped (gzip: %s)', async (gzip) => {
    const file = pairsFile(numbered(2), { gzip, blockRecords: 1 });
    for (let bit = 0; bit < 8 * file.length; bit++) {
      const damaged = Buffer.from(file);
      damaged[bit >> 3] ^= 1 << (bit & 7);
      expect(await refusal(damaged), `bit ${bit}`).toMatch(/^UNREADABLE_INPUT .*in\.pairs/);
    }
  });

  test('fail by name if a block is nonsense behind a right checksum', async () => {
    const file = pairsFile([['key', { a: [1n << 70n, '€', 300, Buffer.from('x')] }]]);
    const index = file.length - 36;
    let refused = 0;
    for (let at = 18; at < index; at++) {
      for (const byte of [0, 14, 15, 0xff]) {
        const forged = Buffer.from(file).fill(byte, at, at + 1);
        forged.writeUInt32LE(crc32(forged.subarray(18, index)), index + 8);
        forged.writeUInt32LE(crc32(forged.subarray(index, -12), crc32(forged.subarray(0, 18))), forged.length - 12);
        const result = await refusal(forged);
        expect(result).toMatch(/^was read$|^UNREADABLE_INPUT The pairs file in\.pairs is damaged/);
        if (result !== 'was read') refused++;
      }
    }
    expect(refused).toBeGreaterThan(100);
  });

  test.each([
    [pairsFile([]).fill(2, 16, 17), 'version 2, which a newer maptally wrote'],
    ['maptally pairs 2\n', 'A newer maptally'],
    ['{"key":1}\n', 'Read it with jsonl()'],
    ['a,b\n', 'Read it with csv()'],
    ['PAR1\x15\x04\x15\x00', 'with parquet()'],
    [gzipSync(pairsFile([])), 'unpack it first'],
  ])('of another version or format say what to do (%#)', async (content, advice) => {
    expect(await refusal(content)).toContain(advice);
  });

  test.each([lines(), csv(), jsonl(), parquet()])('are named as pairs by $format()', async (format) => {
    const bytes = pairsFile(numbered(2));
    const reading =
      format.format === 'parquet'
        ? openReader({ file: 'file', format, fileBytes: bytes.length, open: () => sourceOf(bytes) })
        : read(bytes, format);
    await expect(reading).rejects.toThrow(/file is a pairs file.*with pairs\(\)/s);
  });

  test('are read in a few large pieces, and from a source that gives less than is asked', async () => {
    const all = Array.from({ length: 5000 }, (_, n) => [n, 'x'.repeat(1000)]);
    const file = pairsFile(all);
    // Two for the plan, two to open it, and three for 5 MB.
    expect((await readPairs(file)).reads).toBe(7);
    expect((await readPairs(file, { mostReadBytes: 9999 })).records).toEqual(all);
  });
});

describe('the text form', () => {
  test.each([
    '{"key":1',
    '[1,2]',
    '{"value":1}',
    '{"key":1,"vaule":2}',
    '{"key":{"$bigint":"1.5"}}',
    '{"key":{"$bigint":1}}',
    '{"key":{"$bigint":"1","other":2}}',
    '{"key":{"$date":"2026-02-30T00:00:00.000Z"}}',
    '{"key":{"$number":"many"}}',
    '{"key":{"$bytes":"?"}}',
  ])('%s is unreadable', (line) => {
    expect(() => parsePair(line)).toThrow(expect.objectContaining({ code: 'UNREADABLE_RECORD' }));
  });

  test.each([
    [[{ email: 'a', n: 1n }, undefined], ['email'], '{"key":{"email":"***","n":{"$bigint":"1"}}}'],
    [['a@b.org', { card: Buffer.from('4'), n: 1 }], ['card'], '{"key":"***","value":{"card":"***","n":1}}'],
    [[['a', 1], 'a@b.org'], ['email'], '{"key":"***","value":"***"}'],
    [[1, { user: { tel: 2 }, tel: 3 }], ['user.tel'], '{"key":"***","value":{"user":{"tel":"***"},"tel":3}}'],
    [[1, { $date: 2 }], ['$date'], undefined],
  ])('hides fields, and all that has no name (%#)', (pair, fields, shown) => {
    expect(pairTextWithout(pair, fields)).toBe(shown);
  });
});

describe('testJob', () => {
  const Bad = defineCounters('Bad', ['ROW']);

  test('takes pairs and the output of another test, and writes a row of aggregates as an object', async () => {
    const formats = { input: pairs(), output: pairs() };
    const totals = defineJob({ ...formats, map: (pair, ctx) => ctx.emit(...pair), reduce: { n: count(), all: sum() } });
    const { output } = await testJob(totals, {
      input: [
        [1n, 2],
        ['a', 3],
        [1n, 4],
      ],
    });
    expect(output).toEqual(['{"key":{"$bigint":"1"},"value":{"n":2,"all":6}}', '{"key":"a","value":{"n":1,"all":3}}']);
    const next = defineJob({ ...formats, map: ([key, { all }], ctx) => ctx.emit(`${typeof key} ${all}`) });
    expect((await testJob(next, { input: output })).output).toEqual(['{"key":"bigint 6"}', '{"key":"string 3"}']);
    expect((await testJob(next, { input: [] })).output).toEqual([]);
    await expect(testJob(next, { input: [{ key: 1 }] })).rejects.toThrow('a list of [key, value]');
  });

  test('writes a record as it was when emitted, and rejects it as it was when read', async () => {
    const job = defineJob({
      ...{ input: pairs(), outputs: { kept: pairs({ gzip: true }), days: pairs({ partitionBy: ['day'] }) }, skip: 1 },
      map([key, item], ctx) {
        const bytes = Buffer.from('a');
        if (key === 'good') ctx.write('days', { day: 1, n: 1n });
        if (key !== 'bad') ctx.write('kept', { bytes, item });
        [item.n, bytes[0]] = [0, 0];
        if (key === 'throws') throw new Error('no');
        if (key === 'bad') ctx.reject(Bad.ROW);
      },
    });
    const { outputs, rejects } = await testJob(job, { input: ['throws', 'good', 'bad'].map((key) => [key, { n: 1 }]) });
    expect(outputs).toEqual({
      kept: ['{"key":{"bytes":{"$buffer":"YQ=="},"item":{"n":1}}}'],
      'days/day=1': ['{"key":{"n":{"$bigint":"1"}}}'],
    });
    expect(rejects).toMatchObject([
      { row: 1, record: '{"key":"throws","value":{"n":1}}' },
      { row: 3, record: '{"key":"bad","value":{"n":1}}' },
    ]);
  });

  test('reads pairs in a join, as a side file and in the text form', async () => {
    const job = defineJob({
      inputs: {
        stored: from(pairs(), (pair, ctx) => ctx.emit(...pair)),
        mended: from(pairs(), (pair, ctx) => ctx.emit(...pair)),
      },
      skip: 1,
      async reduce(key, { stored, mended }, ctx) {
        for (const n of stored) if (n === 2) ctx.reject(Bad.ROW);
        for await (const [unit] of ctx.read('units', pairs())) ctx.emit(key, `${[...mended]} ${unit}`);
      },
    });
    const { output, rejects } = await testJob(job, {
      input: {
        stored: [
          ['a', 1],
          ['a', 2],
        ],
        mended: '\ufeffmaptally pairs 1\r\n\r\n{oops\r\n{"key":"a","value":3}',
      },
      files: { units: pairsFile([['kg']]) },
    });
    expect(output).toEqual(['a\t3 kg']);
    expect(rejects).toMatchObject([
      { file: 'mended', row: 3, record: '{oops' },
      { file: 'stored', row: 2 },
    ]);
  });
});
