import { expect, test } from 'vitest';
import { combineAggregates, reduceAggregates } from './aggregate-pairs.js';

function groupOf(key: string, values: readonly string[]) {
  const left = [...values];
  return {
    key,
    value: undefined as string | undefined,
    get isAtEndOfGroup(): boolean {
      return left.length === 0;
    },
    next(): boolean {
      this.value = left.shift();
      return this.value !== undefined;
    },
  };
}

/** Combines all but the first value, and reduces the lot. */
function aggregated(key: string, [first, ...others]: string[], mostUniqueValues = 100): string[] {
  const [partials, said] = [[first!], [] as string[]];
  combineAggregates(groupOf(key, others), { add: (_key, value) => partials.push(value!) });
  const sink = { add: (id: string, value: unknown) => said.push(`${id}=${value}`) };
  reduceAggregates(groupOf(key, partials), sink, mostUniqueValues);
  return said;
}

test.each([
  ['longvaluesum:a:b', ['+1', '9007199254740992', '-0'], 'a:b=9007199254740993'],
  ['LongValueMax:', ['9', '10', '-11'], '=10'],
  ['LongValueMin:x', ['9', '010', '-11'], 'x=-11'],
  ['DoubleValueSum:x', [' 1e7d', '.5', '1.'], 'x=1.00000015E7'],
  ['DoubleValueSum:x', ['0.0001'], 'x=1.0E-4'],
  ['DoubleValueSum:x', ['-0.0'], 'x=0.0'],
  ['DoubleValueSum:x', ['1', 'Infinity', '-Infinity'], 'x=NaN'],
  ['StringValueMax:x', ['\xf0\x9f\x98\x80', '\xef\xbd\x9e', 'z'], 'x=\xef\xbd\x9e'],
  ['StringValueMin:\xff', ['b', '', 'a'], '\xff='],
  ['StringValueMax:x', ['caf\xe8', 'caf\xe9', 'caf\xe7'], 'x=caf\xe9'],
  ['UniqValueCount:x', ['caf\xe8', 'caf\xe9'], 'x=2'],
  ['ValueHistogram:x', ['\xe8', '\xe9'], 'x=2\t1\t1\t1\t1.0\t0.0'],
  ['LongValueSum:x', ['1', '9223372036854775807', '2'], 'x=9223372036854775810'],
  ['UniqValueCount:x', ['a', 'b', 'a', 'b'], 'x=2'],
  ['ValueHistogram:x', ['a', 'b\t9', 'a', 'b'], 'x=2\t2\t10\t10\t6.0\t4.0'],
])('%s of %j', (key, values, line) => {
  expect(aggregated(key, values)).toEqual([line]);
});

test('unique values stop one past their limit', () => {
  expect(aggregated('UniqValueCount:x', ['a', 'b', 'c', 'd'], 2)).toEqual(['x=3']);
});

test.each([
  ['LongValueSum:x', '1.0', 'needs a whole number, not "1.0"'],
  ['LongValueSum:x', '', 'needs a whole number'],
  ['ValueHistogram:x', 'a\tb', 'needs a whole number'],
  ['DoubleValueSum:x', '', 'needs a decimal number'],
  ['DoubleValueSum:x', '0x10', 'needs a decimal number'],
  ['LongValueSums', '1', 'does not start with an aggregator'],
  ['constructor:x', '1', 'does not start with an aggregator'],
])('%s refuses %j', (key, value, message) => {
  expect(() => aggregated(key, [value])).toThrow(message);
});
