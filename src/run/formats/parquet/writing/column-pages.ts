import type { KernelVariable } from '../../../../base/wasm/instantiate.js';
import { ResizingKernel } from '../../../../base/wasm/resizing-kernel.js';
import type { ColumnBuffer } from './column-buffer.js';
import { KERNEL_BASE64 } from './column-kernel.generated.js';
import { BOUNDS_AT, DICTIONARY_AT, GATHERED_AT, LEVELS_AT, RUNS_AT, VALUES_AT } from './column-layout.js';
import { WIDTHS } from './column-types.js';
import type { PageFacts } from './metadata.js';
import { type RowBlock, rowLayout } from './row-buffer.js';

const PAGE_BYTES = 2 ** 20;
/** With more distinct values than this share, indices save too little. It also keeps an index within 15 bits. */
const MOST_DISTINCT_SHARE = 0.25;
/** Longer bounds would swell the footer, which every reader must take in whole. */
const MOST_BOUND_BYTES = 1024;

export type Page = Pick<PageFacts, 'isDictionary' | 'entries' | 'encoding'> & { content: Buffer };

/** Values in Parquet's plain encoding, but with a byte for each boolean. They lie in the kernel's memory. */
interface PlainValues {
  bytes: Buffer;
  count: number;
  /** Of each value; 0 if each stands behind its length. */
  width: number;
}

interface Statistics {
  nans: number | undefined;
  min?: Buffer;
  max?: Buffer;
}

interface Kernel {
  dictionaryBytes: KernelVariable;
  gather(rows: number, rowBytes: number, markAt: number, cellAt: number, width: number, asIntegers: boolean): number;
  buildDictionary(count: number, width: number, most: number): number;
  findBounds(from: number, to: number, width: number, areDoubles: boolean): number;
  encodeLevels(firstRow: number, rows: number): number;
  encodeIndices(count: number, width: number): number;
}

const kernel = new ResizingKernel<Kernel>(KERNEL_BASE64);

const bytesAt = (start: number, length: number): Buffer => Buffer.from(kernel.memory.buffer, start, length);
const runs = (length: number): Buffer => bytesAt(RUNS_AT, length);

/** Adds the rows of a block that follow the row `before`, up to the row `last`, to their columns. */
export function gatherRows(
  { table, heaps }: RowBlock,
  [before, last]: [number, number],
  columns: ColumnBuffer[],
): void {
  const { firstCell, stride } = rowLayout(columns.length);
  const rows = last - before;
  const cells = new Uint8Array(table.buffer, table.byteOffset + 8 * stride * (before + 1), 8 * stride * rows);
  const { gather } = kernel.load(cells, 0, VALUES_AT);
  const levels = kernel.memory.subarray(LEVELS_AT, LEVELS_AT + rows);
  for (const [index, column] of columns.entries()) {
    const [heap, cell] = [heaps[index], firstCell + index];
    const width = heap ? 0 : WIDTHS[column.physical]!;
    const count = gather(rows, 8 * stride, index, 8 * cell, width, column.physical !== 'DOUBLE');
    const bytes = heap
      ? heap.subarray(table[stride * before + cell], table[stride * last + cell])
      : kernel.memory.subarray(GATHERED_AT, GATHERED_AT + width * count);
    column.add({ levels, bytes, count });
  }
}

/** The levels of some rows, behind their length. */
function levelsOf(firstRow: number, rows: number): Buffer {
  const encoded = runs(kernel.exports.encodeLevels(firstRow, rows));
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
      if (kernel.memory[LEVELS_AT + row]) at += width || 4 + bytes.readInt32LE(at);
    const values = bytes.subarray(start, at);
    const content = Buffer.concat([levelsOf(firstRow, row - firstRow), width === 1 ? asBits(values) : values]);
    yield { isDictionary: false, entries: row - firstRow, encoding: 'PLAIN', content };
  }
}

function dictionaryPages(rows: number, count: number, distinct: PlainValues): Page[] {
  const width = Math.max(1, 32 - Math.clz32(distinct.count - 1));
  const content = Buffer.concat([
    levelsOf(0, rows),
    Uint8Array.of(width),
    runs(kernel.exports.encodeIndices(count, width)),
  ]);
  return [
    { isDictionary: true, entries: distinct.count, encoding: 'PLAIN', content: distinct.bytes },
    { isDictionary: false, entries: rows, encoding: 'RLE_DICTIONARY', content },
  ];
}

function dictionaryOf({ count, width }: PlainValues): PlainValues | undefined {
  const { exports } = kernel;
  const most = Math.floor(count * MOST_DISTINCT_SHARE);
  const size = most > 0 && width !== 1 ? exports.buildDictionary(count, width, most) : 0;
  return size === 0 ? undefined : { bytes: bytesAt(DICTIONARY_AT, exports.dictionaryBytes.value), count: size, width };
}

/** A zero of either sign must lie within the bounds. */
function withSignedZero(bound: Buffer, zero: number): Buffer {
  if (bound.readDoubleLE() === 0) bound.writeDoubleLE(zero);
  return bound;
}

/** There are no bounds beside a NaN, since readers disagree on where that sorts. */
function statisticsOf({ bytes, count, width }: PlainValues, areDoubles: boolean): Statistics {
  const found = kernel.exports.findBounds(bytes.byteOffset, bytes.byteOffset + bytes.length, width, areDoubles);
  const nans = areDoubles ? found : undefined;
  if (count === 0 || nans) return { nans };
  const integerAt = (at: number): number => bytesAt(at, 4).readUInt32LE();
  const valueAt = (at: number): Buffer => (width > 0 ? bytesAt(at, width) : bytesAt(at + 4, integerAt(at)));
  const [least, greatest] = [valueAt(integerAt(BOUNDS_AT)), valueAt(integerAt(BOUNDS_AT + 4))];
  if (Math.max(least.length, greatest.length) > MOST_BOUND_BYTES) return { nans };
  const [min, max] = [Buffer.from(least), Buffer.from(greatest)];
  return areDoubles ? { nans, min: withSignedZero(min, -0), max: withSignedZero(max, 0) } : { nans, min, max };
}

export interface EncodedColumn {
  /** They are valid until the next column is encoded. */
  pages: Iterable<Page>;
  statistics: Statistics & { nulls: number };
}

/** Empties the column. */
export function encodeColumn(column: ColumnBuffer): EncodedColumn {
  const { physical } = column;
  const { levels, bytes, count } = column.take();
  const rows = levels.length;
  kernel.load(bytes, 0, VALUES_AT);
  kernel.memory.set(levels, LEVELS_AT);
  const values = { bytes: bytesAt(VALUES_AT, bytes.length), count, width: WIDTHS[physical] ?? 0 };
  const distinct = dictionaryOf(values);
  let statistics = statisticsOf(distinct ?? values, physical === 'DOUBLE');
  // A dictionary has the bounds of its column, but not its count of NaNs.
  if (distinct && statistics.nans) statistics = statisticsOf(values, true);
  return {
    pages: distinct ? dictionaryPages(rows, values.count, distinct) : plainPages(rows, values),
    statistics: { nulls: rows - values.count, ...statistics },
  };
}
