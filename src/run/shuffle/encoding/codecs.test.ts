import fc from 'fast-check';
import { expect, test } from 'vitest';
import { awkwardText, keys, modelCompare, values } from '../../../../test/support/arbitraries.js';
import { HashPartitioner } from '../partitioner.js';
import { Bytes } from './bytes.js';
import { compileReader, compileWriter } from './compiled-shapes.js';
import { readKey, writeKey } from './key-codec.js';
import { HEAD_BYTES, readValue, writeValue } from './value-codec.js';

function encoded(write, item) {
  const bytes = new Bytes(0);
  write(bytes, item);
  return bytes;
}

test('the byte order of keys is their order', () => {
  const property = fc.property(keys, keys, (a, b) => {
    expect(Buffer.compare(encoded(writeKey, a).content(), encoded(writeKey, b).content())).toBe(modelCompare(a, b));
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test('a key reads back as an equal key', () => {
  const property = fc.property(keys, (key) => {
    const bytes = encoded(writeKey, key);
    expect(modelCompare(readKey(bytes, 0, bytes.length), key)).toBe(0);
  });
  fc.assert(property, { seed: 2, numRuns: 2000 });
});

test('a value reads back as the type that was written', () => {
  const property = fc.property(values, (value) => {
    expect(readValue(encoded(writeValue, value), 0)).toStrictEqual(value);
  });
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

test.each([
  ['', 1],
  ['a', 128],
  ['hello', 127791473],
  ['é', -1017],
  ['😀', 350296],
  ['\0', 31],
  [2 ** 32 + 5, 5],
  [2n ** 62n + 7n, 7],
  [-3, -3],
  [['hello'], 127791473],
])('%o is partitioned as on Hadoop', (key, hash) => {
  expect(new HashPartitioner(9973, 1).partitionOf(encoded(writeKey, key), 0)).toBe((hash & 0x7fffffff) % 9973);
});

test.each([
  [undefined],
  [Number.NaN],
  [{}],
  [[[1]]],
  [['a', undefined]],
  [new Date(0)],
  ['\ud83d'],
  [`${'x'.repeat(50)}\udc00`],
])('%o is no key', (key) => {
  expect(() => encoded(writeKey, key)).toThrow(/A key cannot be|half of a surrogate pair/);
});

test('a value that would not arrive as it was emitted is refused', () => {
  const cycle = {};
  cycle.self = cycle;
  expect(() => encoded(writeValue, new Map())).toThrow('an instance of Map');
  expect(() => encoded(writeValue, [() => 1])).toThrow('a function');
  expect(() => encoded(writeValue, cycle)).toThrow('nested more than 200 levels');
});

test('objects read back with their fields in order, whether their shape is new, usual or one too many', () => {
  for (let id = 0; id < 12_000; id++) {
    const text = `{"a":1,"${id % 2 ? 'é' : `id${id}`}":{"${'n'.repeat(id % 300)}":[{"x${id}":2}],"b":3},"__proto__":4}`;
    expect(JSON.stringify(readValue(encoded(writeValue, JSON.parse(text)), 0))).toBe(text);
  }
});

test("a string's partition is that of Hadoop's hash over its signed bytes", () => {
  const property = fc.property(awkwardText(40), (key) => {
    const hash = new Int8Array(Buffer.from(key)).reduce((all, byte) => (Math.imul(all, 31) + byte) | 0, 1);
    expect(new HashPartitioner(9973, 1).partitionOf(encoded(writeKey, key), 0)).toBe((hash & 0x7fffffff) % 9973);
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

test('compiled code gives the bytes and the objects that the general code gives, or declines', () => {
  const names = fc.constantFrom('a', 'ab', 'abcd', 'abce', '', '7', '__proto__', 'ключ', '"\n', 'constructor');
  const scalars = fc.oneof(fc.integer(), fc.double(), awkwardText(3), fc.constantFrom(-0, null, undefined, true, 5n));
  const fields = fc.tuple(
    names,
    fc.oneof({ arbitrary: scalars, weight: 9 }, { arbitrary: fc.array(scalars), weight: 1 }),
  );
  const objects = fc.array(fields, { maxLength: 3 }).map((entries) => Object.fromEntries(entries));
  const encoded = (write) => {
    const out = new Bytes(0);
    return write(out) === false ? undefined : out;
  };
  const cursor = { position: 0 };
  const readScalar = (source) => {
    const value = readValue(source, cursor.position);
    cursor.position += encoded((out) => writeValue(out, value)).length;
    return value;
  };
  const property = fc.property(objects, objects, (model, other) => {
    const shape = Object.keys(model);
    const write = compileWriter(shape, writeValue, () => 0);
    const read = compileReader(shape, writeValue, { cursor, readScalar });
    for (const object of [model, other]) {
      const isSame = JSON.stringify(Object.keys(object)) === JSON.stringify(shape);
      const expected = new Bytes(0);
      // Field by field, so that no compiled code takes part.
      for (const part of Object.entries(object).flat()) writeValue(expected, part);
      const written = encoded((out) => write(out, object, 0));
      expect(written?.content().subarray(HEAD_BYTES)).toEqual(isSame ? expected.content() : undefined);
      if (written) expect(readValue(written, 0)).toEqual(object);
      if (Object.keys(object).length !== shape.length) continue;
      const isTaken = isSame && !Object.values(object).some(Array.isArray);
      cursor.position = 0;
      const found = read(expected);
      expect({ entries: found && Object.entries(found), end: cursor.position }).toEqual(
        isTaken ? { entries: Object.entries(object), end: expected.length } : { entries: undefined, end: 0 },
      );
    }
  });
  fc.assert(property, { seed: 11, numRuns: 500 });
});
