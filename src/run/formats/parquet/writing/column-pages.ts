import type { ParquetType as PhysicalType } from 'hyparquet';
import { instantiate, type KernelVariable } from '../../../../base/wasm/instantiate.js';
import type { Gathered } from './column-buffer.js';
import { KERNEL_BASE64 } from './column-kernel.generated.js';
import { DICTIONARY_AT, GROUP_BYTES, MARKS_AT, MEMORY_BYTES, RUNS_AT, VALUES_AT } from './column-layout.js';
import { WIDE_BYTES } from './column-types.js';
import type { PageFacts } from './metadata.js';
import { boundsOf, countNans, type PlainValues } from './statistics.js';

const PAGE_BYTES = 2 ** 20;
/** With more distinct values than this share, indices save too little. It also keeps an index within 15 bits. */
const MOST_DISTINCT_SHARE = 0.25;
const WIDTHS: Partial<Record<PhysicalType, number>> = {
  ...{ BOOLEAN: 1, INT32: 4, INT64: 8, DOUBLE: 8 },
  FIXED_LEN_BYTE_ARRAY: WIDE_BYTES,
};

export type Page = Pick<PageFacts, 'isDictionary' | 'entries' | 'encoding'> & { content: Buffer };

interface Kernel {
  dictionaryBytes: KernelVariable;
  compact(rows: number, width: number, asIntegers: boolean): number;
  defineRows(rows: number): void;
  buildDictionary(count: number, width: number, most: number): number;
  encodeLevels(firstRow: number, rows: number): number;
  encodeIndices(count: number, width: number): number;
}

const { exports: kernel, buffer } = instantiate<Kernel>(KERNEL_BASE64, MEMORY_BYTES);
const memory = Buffer.from(buffer);

const runs = (length: number): Buffer => memory.subarray(RUNS_AT, RUNS_AT + length);

/** The levels of some rows, behind their length. */
function levelsOf(firstRow: number, rows: number): Buffer {
  const encoded = runs(kernel.encodeLevels(firstRow, rows));
  const levels = Buffer.allocUnsafe(4 + encoded.length);
  encoded.copy(levels, levels.writeUInt32LE(encoded.length));
  return levels;
}

function asBits(booleans: Buffer): Buffer {
  const bits = Buffer.alloc(Math.ceil(booleans.length / 8));
  for (let index = 0; index < booleans.length; index++) bits[index >> 3]! |= booleans[index]! << (index & 7);
  return bits;
}

function* plainPages(rows: number, { bytes, width }: PlainValues): Generator<Page> {
  for (let [row, at] = [0, 0]; row < rows; ) {
    const [firstRow, start] = [row, at];
    if (bytes.length - start <= PAGE_BYTES) [row, at] = [rows, bytes.length];
    for (; row < rows && at - start < PAGE_BYTES; row++)
      if (memory[MARKS_AT + row]) at += width || 4 + bytes.readInt32LE(at);
    const values = bytes.subarray(start, at);
    const content = Buffer.concat([levelsOf(firstRow, row - firstRow), width === 1 ? asBits(values) : values]);
    yield { isDictionary: false, entries: row - firstRow, encoding: 'PLAIN', content };
  }
}

function dictionaryPages(rows: number, count: number, distinct: PlainValues): Page[] {
  const width = Math.max(1, 32 - Math.clz32(distinct.count - 1));
  const content = Buffer.concat([levelsOf(0, rows), Uint8Array.of(width), runs(kernel.encodeIndices(count, width))]);
  return [
    { isDictionary: true, entries: distinct.count, encoding: 'PLAIN', content: distinct.bytes },
    { isDictionary: false, entries: rows, encoding: 'RLE_DICTIONARY', content },
  ];
}

/** Puts the values in the kernel's memory, unless one very long row has made them too large for it. */
function plainValues({ marks, bytes, count }: Gathered, physical: PhysicalType): PlainValues {
  const width = WIDTHS[physical] ?? 0;
  memory.set(marks, MARKS_AT);
  if (bytes.length <= GROUP_BYTES) memory.set(bytes, VALUES_AT);
  if (count !== undefined) return { bytes, count, width };
  const numbers = kernel.compact(marks.length, width, physical !== 'DOUBLE');
  return { bytes: memory.subarray(VALUES_AT, VALUES_AT + numbers * width), count: numbers, width };
}

function dictionaryOf({ bytes, count, width }: PlainValues): PlainValues | undefined {
  const most = Math.floor(count * MOST_DISTINCT_SHARE);
  const size = most > 0 && width !== 1 && bytes.length <= GROUP_BYTES ? kernel.buildDictionary(count, width, most) : 0;
  if (size === 0) return undefined;
  return { bytes: memory.subarray(DICTIONARY_AT, DICTIONARY_AT + kernel.dictionaryBytes.value), count: size, width };
}

export interface EncodedColumn {
  /** They are valid until the next column is encoded. */
  pages: Iterable<Page>;
  statistics: { nulls: number; nans: number | undefined; min?: Buffer; max?: Buffer };
}

export function encodeColumn(gathered: Gathered, physical: PhysicalType): EncodedColumn {
  const rows = gathered.marks.length;
  const values = plainValues(gathered, physical);
  const distinct = dictionaryOf(values);
  kernel.defineRows(rows);
  const bounds = boundsOf(distinct ?? values, physical);
  // Only a NaN leaves doubles without bounds, so most are spared the count.
  const nans = physical !== 'DOUBLE' ? undefined : bounds.min ? 0 : countNans(values);
  return {
    pages: distinct ? dictionaryPages(rows, values.count, distinct) : plainPages(rows, values),
    statistics: { nulls: rows - values.count, nans, ...bounds },
  };
}
