import type { ParquetType as PhysicalType } from 'hyparquet';
import { WIDE_BYTES } from './column-types.js';

/** Longer bounds would swell the footer, which every reader must take in whole. */
const MOST_BOUND_BYTES = 1024;

/** Values in Parquet's plain encoding, but with a byte for each boolean. */
export interface PlainValues {
  bytes: Buffer;
  count: number;
  /** Of each value; 0 if each stands behind its length. */
  width: number;
}

/** Compares the values that start at two places. */
type Comparison = (view: DataView, one: number, other: number) => number;

function compareBytes(view: DataView, one: number, other: number, length: number): number {
  for (let at = 0; at < length; at++) {
    const difference = view.getUint8(one + at) - view.getUint8(other + at);
    if (difference !== 0) return difference;
  }
  return 0;
}

const COMPARISONS: Partial<Record<PhysicalType, Comparison>> = {
  BOOLEAN: (view, one, other) => view.getUint8(one) - view.getUint8(other),
  INT32: (view, one, other) => view.getInt32(one, true) - view.getInt32(other, true),
  INT64: (view, one, other) =>
    view.getInt32(one + 4, true) - view.getInt32(other + 4, true) ||
    view.getUint32(one, true) - view.getUint32(other, true),
  DOUBLE(view, one, other) {
    const [a, b] = [view.getFloat64(one, true), view.getFloat64(other, true)];
    return a === b ? 0 : a - b;
  },
  // Only decimals are of this type, so the first byte has a sign.
  FIXED_LEN_BYTE_ARRAY: (view, one, other) =>
    view.getInt8(one) - view.getInt8(other) || compareBytes(view, one, other, WIDE_BYTES),
  BYTE_ARRAY(view, one, other) {
    const [a, b] = [view.getInt32(one, true), view.getInt32(other, true)];
    return compareBytes(view, one + 4, other + 4, Math.min(a, b)) || a - b;
  },
};

/** A zero of either sign must lie within the bounds. */
function withSignedZero(bound: Buffer, zero: number): Buffer {
  if (bound.readDoubleLE() === 0) bound.writeDoubleLE(zero);
  return bound;
}

/** The least and the greatest value. There are none beside a NaN, since readers disagree on where that sorts. */
export function boundsOf({ bytes, count, width }: PlainValues, physical: PhysicalType): { min?: Buffer; max?: Buffer } {
  if (count === 0) return {};
  const [view, compare] = [new DataView(bytes.buffer, bytes.byteOffset, bytes.length), COMPARISONS[physical]!];
  let [least, greatest] = [0, 0];
  for (let at = 0; at < bytes.length; at += width || 4 + view.getInt32(at, true)) {
    const order = compare(view, at, least);
    if (Number.isNaN(order)) return {};
    if (order < 0) least = at;
    else if (compare(view, at, greatest) > 0) greatest = at;
  }
  const valueAt = (at: number): Buffer =>
    width > 0 ? bytes.subarray(at, at + width) : bytes.subarray(at + 4, at + 4 + view.getInt32(at, true));
  if (Math.max(valueAt(least).length, valueAt(greatest).length) > MOST_BOUND_BYTES) return {};
  const [min, max] = [Buffer.from(valueAt(least)), Buffer.from(valueAt(greatest))];
  return physical === 'DOUBLE' ? { min: withSignedZero(min, -0), max: withSignedZero(max, 0) } : { min, max };
}

export function countNans({ bytes }: PlainValues): number {
  let nans = 0;
  for (let at = 0; at < bytes.length; at += 8) if (Number.isNaN(bytes.readDoubleLE(at))) nans++;
  return nans;
}
