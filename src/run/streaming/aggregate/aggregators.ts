import { type ByteText, decodeAsJava } from '../options/byte-text.js';
import { doubleText, parseDouble, parseInteger } from './java-numbers.js';

// The classes of org.apache.hadoop.mapred.lib.aggregate. Unlike those, they let no sum wrap around, and keep values apart
// that differ only in bytes which are not UTF-8.

/** Folds the values of one key. */
export interface Aggregator {
  add(value: ByteText): void;
  /** What a reducer writes. */
  report(): ByteText;
  /** What a combiner writes, if that is not the report. */
  partials?(): Iterable<ByteText>;
}

export interface AggregatorHost {
  mostUniqueValues: number;
  refuse(value: ByteText, expected: string): never;
}

const longOf = (value: ByteText, host: AggregatorHost): bigint =>
  parseInteger(value) ?? host.refuse(value, 'a whole number');

function folding<T>(read: (value: ByteText) => T, fold: (a: T, b: T) => T, write: (result: T) => ByteText): Aggregator {
  let result: T | undefined;
  return {
    add(value) {
      result = result === undefined ? read(value) : fold(result, read(value));
    },
    report: () => write(result!),
  };
}

const greater = <T>(a: T, b: T): T => (b > a ? b : a);
const lesser = <T>(a: T, b: T): T => (b < a ? b : a);

interface Text {
  bytes: ByteText;
  decoded: string;
}

/** In Java's order of strings. */
const isBefore = (a: Text, b: Text): boolean => (a.decoded === b.decoded ? a.bytes < b.bytes : a.decoded < b.decoded);

const extremeText = (pick: (a: Text, b: Text) => Text): Aggregator =>
  folding(
    (bytes) => ({ bytes, decoded: decodeAsJava(bytes) }),
    pick,
    ({ bytes }) => bytes,
  );

function uniqueCount({ mostUniqueValues }: AggregatorHost): Aggregator {
  const values = new Set<ByteText>();
  return {
    add(value) {
      // `UniqValueCount` stops one past its limit.
      if (values.size <= mostUniqueValues) values.add(value);
    },
    report: () => String(values.size),
    partials: () => values,
  };
}

/** A value may end in a tab and how often it occurs. The report describes those counts. */
function histogram(host: AggregatorHost): Aggregator {
  const counts = new Map<ByteText, bigint>();
  return {
    add(value) {
      const tab = value.lastIndexOf('\t');
      const item = tab < 0 ? value : value.slice(0, tab);
      counts.set(item, (counts.get(item) ?? 0n) + (tab < 0 ? 1n : longOf(value.slice(tab + 1), host)));
    },
    report() {
      const sorted = [...counts.values()].sort((a, b) => Number(a - b));
      const { length } = sorted;
      const total = sorted.reduce((sum, count) => sum + count, 0n);
      const mean = Number(total) / length;
      const squares = sorted.reduce((sum, count) => sum + (Number(count) - mean) * (Number(count) - mean), 0);
      const spread = [mean, Math.sqrt(squares / length)].map(doubleText);
      return [length, sorted[0], sorted[length >> 1], sorted.at(-1), ...spread].join('\t');
    },
    partials: () => Array.from(counts, ([item, count]) => `${item}\t${count}`),
  };
}

export const AGGREGATORS: Record<string, (host: AggregatorHost) => Aggregator> = {
  LongValueSum: (host) =>
    folding(
      (value) => longOf(value, host),
      (a, b) => a + b,
      String,
    ),
  LongValueMax: (host) => folding((value) => longOf(value, host), greater, String),
  LongValueMin: (host) => folding((value) => longOf(value, host), lesser, String),
  DoubleValueSum: (host) =>
    folding(
      (value) => parseDouble(value) ?? host.refuse(value, 'a decimal number'),
      (a, b) => a + b,
      doubleText,
    ),
  StringValueMax: () => extremeText((a, b) => (isBefore(a, b) ? b : a)),
  StringValueMin: () => extremeText((a, b) => (isBefore(b, a) ? b : a)),
  UniqValueCount: uniqueCount,
  ValueHistogram: histogram,
};
