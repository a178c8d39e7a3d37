// Works on the loaded block of UTF-8: turns its positions into those of its string, and reads its numbers.
import { POWERS_AT, RANGE_BYTES, TEXT_AT, UNITS_AT } from '../../base/wasm/memory-layout';

const MINUS: i8 = 45;
const ZERO: i8 = 48;
const MOST_NUMBER_LENGTH: u32 = 15;

/** How many UTF-16 units start in those of 16 bytes that are `wanted`. A character of four bytes is two units. */
function unitsIn(bytes: v128, wanted: u32): u32 {
  const starts = i8x16.bitmask(i8x16.gt_s(bytes, i8x16.splat(i8(0xbf))));
  const pairs = i8x16.bitmask(i8x16.ge_u(bytes, i8x16.splat(i8(0xf0))));
  return popcnt(starts & wanted) + popcnt(pairs & wanted);
}

/** It must come before `indexAt`. */
export function countUnits(length: u32): void {
  for (let at: u32 = 0, units: u32 = 0; at <= length; at += 16) {
    store<u32>(at / 4, units, UNITS_AT);
    units += inline.always(unitsIn(v128.load(at, TEXT_AT), 0xffff));
  }
}

export function indexAt(position: u32): u32 {
  const at = position & -16;
  return load<u32>(at / 4, UNITS_AT) + inline.always(unitsIn(v128.load(at, TEXT_AT), (1 << (position & 15)) - 1));
}

export function toIndexes(ranges: u32, count: u32): void {
  for (const end = ranges + RANGE_BYTES * count; ranges < end; ranges += 4)
    store<u32>(ranges, inline.always(indexAt(load<u32>(ranges))));
}

/** The value of 16 digits, the most significant first. Each step joins neighbours. */
function valueOfDigits(digits: v128): f64 {
  const twos = i16x8.add(i16x8.mul(v128.and(digits, i16x8.splat(0xff)), i16x8.splat(10)), i16x8.shr_u(digits, 8));
  const fours = i32x4.dot_i16x8_s(twos, i32x4.splat((1 << 16) | 100));
  const eights = i32x4.dot_i16x8_s(i16x8.narrow_i32x4_s(fours, fours), i32x4.splat((1 << 16) | 10_000));
  return f64(i64(i32x4.extract_lane(eights, 0)) * 100_000_000 + i64(i32x4.extract_lane(eights, 1)));
}

/** It has no branch, since lengths and signs cannot be predicted. */
function plainNumber(start: u32, end: u32, mark: i8, maySeparateThousands: bool): f64 {
  const signed = u32(load<i8>(start, TEXT_AT) === MINUS);
  const length = end - start - signed;
  const bytes = v128.load(start + signed, TEXT_AT);
  const digits = i8x16.sub(bytes, i8x16.splat(ZERO));
  const inCell = (1 << length) - 1;
  const others = i8x16.bitmask(i8x16.gt_u(digits, i8x16.splat(9))) & inCell;
  const point = ctz(others | (1 << length));
  const count = length - u32(others !== 0);
  // The digits move to the right end, past the point. A negative place gives a zero.
  const places = i8x16.add(i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), i8x16.splat(i8(count - 16)));
  const joined = i8x16.swizzle(digits, i8x16.sub(places, i8x16.ge_s(places, i8x16.splat(i8(point)))));
  const whole = inline.always(valueOfDigits(joined));
  const decimals = count - point;
  const faults =
    u32(end - start - 1 >= MOST_NUMBER_LENGTH) |
    u32(point === 0) |
    (others & (others - 1)) |
    (others & ~i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(mark)))) |
    (u32(maySeparateThousands) & u32(decimals === 3) & u32(point <= 3) & u32(whole >= 1000));
  const bits = reinterpret<u64>(whole / load<f64>(8 * (decimals & 15), POWERS_AT)) | (u64(signed) << 63);
  const other = select<u64>(reinterpret<u64>(Infinity), reinterpret<u64>(NaN), start === end);
  return reinterpret<f64>(select<u64>(other, bits, faults !== 0));
}

/**
 * Replaces each range by its value, if it is up to 15 characters of digits with perhaps a minus and a decimal `mark`. An empty
 * one becomes Infinity, and any other NaN. So does one such as 1.200 if the mark `maySeparateThousands`.
 */
export function toNumbers(ranges: u32, count: u32, mark: i8, maySeparateThousands: bool): void {
  for (const end = ranges + RANGE_BYTES * count; ranges < end; ranges += RANGE_BYTES)
    store<f64>(ranges, inline.always(plainNumber(load<u32>(ranges), load<u32>(ranges, 4), mark, maySeparateThousands)));
}
