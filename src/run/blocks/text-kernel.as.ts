// Works on the loaded block of UTF-8: turns its positions into those of its string, and reads its numbers.
import { BYTE_MASKS_AT, POWERS_AT, RANGE_BYTES, TEXT_AT, UNITS_AT } from '../../base/wasm/memory-layout';

const MINUS: i8 = 45;
const ZERO: i8 = 48;
const MOST_NUMBER_LENGTH: u32 = 15;
const LANE_BYTES: u32 = 8;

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

/** Joins neighbouring digits, the most significant first: into four values of four digits. */
function foursOf(digits: v128): v128 {
  const twos = i16x8.shr_u(i16x8.mul(digits, i16x8.splat((10 << 8) | 1)), 8);
  return i32x4.dot_i16x8_s(twos, i32x4.splat((1 << 16) | 100));
}

/** Four values of eight digits, two from each vector. */
function eightsOf(first: v128, second: v128): v128 {
  const fours = i16x8.narrow_i32x4_s(inline.always(foursOf(first)), inline.always(foursOf(second)));
  return i32x4.dot_i16x8_s(fours, i32x4.splat((1 << 16) | 10_000));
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
  const eights = inline.always(eightsOf(joined, joined));
  const whole = f64(i32x4.extract_lane(eights, 0)) * 1e8 + f64(i32x4.extract_lane(eights, 1));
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

function lanesAt(first: u32, second: u32): v128 {
  return v128.load64_lane(second, v128.load64_zero(first), 1);
}

/** Does the same for two ranges of up to eight characters, each at the end of its lane. False leaves both to `plainNumber`. */
function twoShortNumbers(ranges: u32, marks: v128, doubtfulScales: v128): bool {
  const firstEnd = load<u32>(ranges, 4);
  const secondEnd = load<u32>(ranges, 12);
  const firstLength = firstEnd - load<u32>(ranges);
  const secondLength = secondEnd - load<u32>(ranges, 8);
  if (firstLength > LANE_BYTES || secondLength > LANE_BYTES) return false;
  const bytes = inline.always(lanesAt(TEXT_AT - LANE_BYTES + firstEnd, TEXT_AT - LANE_BYTES + secondEnd));
  const masks = BYTE_MASKS_AT + LANE_BYTES;
  const inCell = v128.not(inline.always(lanesAt(masks + firstLength, masks + secondLength)));
  const sign = v128.and(v128.andnot(inCell, i64x2.shl(inCell, 8)), i8x16.eq(bytes, i8x16.splat(MINUS)));
  const unsigned = v128.andnot(inCell, sign);
  const point = v128.and(i8x16.eq(bytes, marks), i64x2.shl(unsigned, 8));
  const digits = v128.and(i8x16.sub(bytes, i8x16.splat(ZERO)), v128.andnot(unsigned, point));
  // Read as digits, a 1 in the place of the point is what the whole must be divided by.
  const one = i8x16.abs(point);
  const zeros = i64x2.splat(0);
  const before = v128.andnot(i64x2.sub(one, i64x2.splat(1)), i64x2.eq(one, zeros));
  const joined = v128.bitselect(i64x2.shl(digits, 8), digits, v128.or(before, point));
  const eights = inline.always(eightsOf(joined, one));
  const whole = f64x2.convert_low_i32x4_s(eights);
  const scale = f64x2.pmax(f64x2.convert_low_i32x4_s(i64x2.shuffle(eights, eights, 1, 1)), f64x2.splat(1));

  const notDigits = i8x16.sub_sat_u(digits, i8x16.splat(9));
  const onlySign = v128.and(sign, i64x2.eq(unsigned, zeros));
  const doubtful = v128.and(f64x2.eq(scale, doubtfulScales), f64x2.ge(whole, scale));
  if (v128.any_true(v128.or(v128.or(notDigits, v128.and(one, before)), v128.or(onlySign, doubtful)))) return false;
  const values = v128.or(f64x2.div(whole, scale), i64x2.shl(i64x2.ne(sign, zeros), 63));
  v128.store(ranges, v128.bitselect(f64x2.splat(Infinity), values, i64x2.eq(inCell, zeros)));
  return true;
}

/**
 * Replaces each range by its value, if it is up to 15 characters of digits with perhaps a minus and a decimal `mark`. An empty
 * one becomes Infinity, and any other NaN. So does one such as 1.200 if the mark `maySeparateThousands`.
 */
export function toNumbers(ranges: u32, count: u32, mark: i8, maySeparateThousands: bool): void {
  const marks = i8x16.splat(mark);
  const doubtfulScales = f64x2.splat(maySeparateThousands ? 1000 : 0);
  for (const end = ranges + RANGE_BYTES * count; ranges < end; ranges += 2 * RANGE_BYTES) {
    if (ranges + RANGE_BYTES < end && inline.always(twoShortNumbers(ranges, marks, doubtfulScales))) continue;
    for (let range = ranges; range < min(ranges + 2 * RANGE_BYTES, end); range += RANGE_BYTES)
      store<f64>(range, plainNumber(load<u32>(range), load<u32>(range, 4), mark, maySeparateThousands));
  }
}

/** Among what `toNumbers` has made, the index of the first double that is NaN or larger in size than `bar`; or else `to`. */
export function firstBeyond(from: u32, to: u32, bar: f64): u32 {
  const bars = f64x2.splat(bar);
  const empties = f64x2.splat(Infinity);
  for (let at = from; at < to; at += 2) {
    const two = v128.load(8 * at);
    const within = i64x2.bitmask(v128.or(f64x2.le(f64x2.abs(two), bars), f64x2.eq(two, empties)));
    if (within !== 0b11) return min(at + (within & 1), to);
  }
  return to;
}
