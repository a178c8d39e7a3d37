// Encodes one column of a row group: its numbers as plain values, those as a dictionary, their bounds, and integers as runs.
import {
  BOUNDS_AT,
  DICTIONARY_AT,
  DICTIONARY_BYTES,
  GATHERED_AT,
  HOLDS_INT64,
  HOLDS_NOTHING,
  INDICES_AT,
  LEVELS_AT,
  RUNS_AT,
  SLOTS_AT,
  STARTS_AT,
  VALUES_AT,
} from './column-layout';

/** Values that were chosen to collide would make the search slow, so it gives up after this many steps for each. */
const MOST_PROBES_PER_VALUE: u32 = 16;
const GOLDEN_RATIO: u64 = 0x9e3779b97f4a7c15;
/** A shorter repeat is not worth ending a packed run for. */
const LEAST_REPEAT: u32 = 32;

/** The size of the last dictionary. */
export let dictionaryBytes: u32 = 0;

/**
 * Takes one column out of a table of rows, whose first mark and first cell are so many bytes into it. Writes its levels, and
 * its numbers with `width` bytes each and no gaps for nulls. Returns how many rows are not null.
 */
export function gather(rows: u32, rowBytes: u32, markAt: u32, cellAt: u32, width: u32, asIntegers: bool): u32 {
  let count: u32 = 0;
  for (let row: u32 = 0; row < rows; row++, markAt += rowBytes, cellAt += rowBytes) {
    const mark = load<u8>(markAt, VALUES_AT);
    let bits = load<i64>(cellAt, VALUES_AT);
    if (asIntegers && mark !== HOLDS_INT64) bits = <i64>reinterpret<f64>(bits);
    store<i64>(width * count, bits, GATHERED_AT);
    store<u8>(row, <u32>(mark !== HOLDS_NOTHING), LEVELS_AT);
    count += <u32>(mark !== HOLDS_NOTHING);
  }
  return count;
}

/** A `width` of 0 says that each value stands behind its length. */
function lengthAt(start: u32, width: u32): u32 {
  return width > 0 ? width : 4 + load<u32>(start);
}

/** Up to eight bytes of a value, of which `left` are still to come. */
function wordAt(at: u32, left: u32): u64 {
  return left >= 8 ? load<u64>(at) : load<u64>(at) << (<u64>(64 - 8 * left));
}

function hashOf(start: u32, length: u32): u64 {
  let hash: u64 = 0;
  for (let at: u32 = 0; at < length; at += 8)
    hash = (rotl<u64>(hash, 29) ^ wordAt(start + at, length - at)) * GOLDEN_RATIO;
  return hash;
}

/** If the lengths of two values differ, so do their first words. */
function isSame(known: u32, start: u32, length: u32): bool {
  for (let at: u32 = 0; at < length; at += 8)
    if (wordAt(known + at, length - at) !== wordAt(start + at, length - at)) return false;
  return true;
}

/** `Word` is the type of values that are one word each. Those need no loop, and their place follows from their index. */
function findDistinct<Word>(count: u32, width: u32, most: u32): u32 {
  const isWord = sizeof<Word>() > 1;
  // Each slot has an index plus one, or 0. At least half of them stay free.
  const bits = 33 - clz<u32>(most);
  const mask: u32 = (1 << bits) - 1;
  memory.fill(SLOTS_AT, 0, 2 << bits);
  let probesLeft = count * MOST_PROBES_PER_VALUE;
  let size: u32 = 0;
  let end: u32 = DICTIONARY_AT;
  let start: u32 = VALUES_AT;
  for (let value: u32 = 0; value < count; value++) {
    const word = <u64>load<Word>(start);
    const length = isWord ? <u32>sizeof<Word>() : lengthAt(start, width);
    const hash = isWord ? (word ^ (word >> 32)) * GOLDEN_RATIO : hashOf(start, length);
    let slot = <u32>(hash >> <u64>(64 - bits));
    let found: u32 = load<u16>(2 * slot, SLOTS_AT);
    while (found > 0) {
      if (
        isWord
          ? <u64>load<Word>(length * (found - 1), DICTIONARY_AT) === word
          : isSame(load<u32>(4 * found, STARTS_AT), start, length)
      )
        break;
      if (--probesLeft === 0) return 0;
      slot = (slot + 1) & mask;
      found = load<u16>(2 * slot, SLOTS_AT);
    }
    if (found === 0) {
      if (size === most || end + length > <u32>(DICTIONARY_AT + DICTIONARY_BYTES)) return 0;
      for (let at: u32 = 0; at < length; at += 8) store<u64>(end + at, load<u64>(start + at));
      found = ++size;
      store<u16>(2 * slot, found, SLOTS_AT);
      store<u32>(4 * found, end, STARTS_AT);
      end += length;
    }
    store<u16>(2 * value, found - 1, INDICES_AT);
    start += length;
  }
  dictionaryBytes = end - DICTIONARY_AT;
  return size;
}

/**
 * Finds the distinct values with a hash table, and gives each value its index among them. Returns how many are distinct,
 * or 0 if that is more than `most`, or they are too large.
 */
export function buildDictionary(count: u32, width: u32, most: u32): u32 {
  if (width === 8) return findDistinct<u64>(count, width, most);
  return width === 4 ? findDistinct<u32>(count, width, most) : findDistinct<u8>(count, width, most);
}

/** Gives `otherwise` if they start with the same `length` bytes. */
function startsLess(one: u32, other: u32, length: u32, otherwise: bool): bool {
  for (let at: u32 = 0; at < length; at++)
    if (load<u8>(one + at) !== load<u8>(other + at)) return load<u8>(one + at) < load<u8>(other + at);
  return otherwise;
}

/** Of values that are no numbers. A wide decimal starts with its sign. */
function isLess(one: u32, other: u32, width: u32): bool {
  if (width > 0)
    return load<i8>(one) === load<i8>(other) ? startsLess(one, other, width, false) : load<i8>(one) < load<i8>(other);
  const length = load<u32>(one);
  const otherLength = load<u32>(other);
  return startsLess(one + 4, other + 4, min(length, otherLength), length < otherLength);
}

/** `Word` is the type of numbers, whose bounds stay in registers, or else `i8`. */
function findBoundsOf<Word>(from: u32, to: u32, width: u32): u32 {
  const isWord = sizeof<Word>() > 1;
  let least = from;
  let greatest = from;
  let low = load<Word>(from);
  let high = low;
  let nans: u32 = 0;
  for (let at = from; at < to; at += isWord ? <u32>sizeof<Word>() : lengthAt(at, width)) {
    const word = load<Word>(at);
    if (isWord && word >= low && word <= high) continue;
    if (isFloat<Word>() && Number.isNaN(<f64>word)) nans++;
    else if (isWord ? word < low : isLess(at, least, width)) {
      least = at;
      low = word;
    } else if (isWord || isLess(greatest, at, width)) {
      greatest = at;
      high = word;
    }
  }
  store<u32>(BOUNDS_AT, least);
  store<u32>(BOUNDS_AT, greatest, 4);
  return nans;
}

/** Returns how many of some values are NaN. If none is, it has noted where the least and the greatest start. */
export function findBounds(from: u32, to: u32, width: u32, areDoubles: bool): u32 {
  if (areDoubles) return findBoundsOf<f64>(from, to, width);
  if (width === 8) return findBoundsOf<i64>(from, to, width);
  return width === 4 ? findBoundsOf<i32>(from, to, width) : findBoundsOf<i8>(from, to, width);
}

function writeVarint(out: u32, value: u32): u32 {
  for (; value > 0x7f; value >>= 7) store<u8>(out++, value | 0x80);
  store<u8>(out, value);
  return out + 1;
}

/** A run of eights, packed from the lowest bit up. It reads up to seven integers past `to`, which must be zeros. */
function pack<T>(from: u32, to: u32, width: u32, out: u32): u32 {
  const size = <u32>sizeof<T>();
  if (from === to) return out;
  out = writeVarint(out, 2 * (((to - from) / size + 7) / 8) + 1);
  const step = <u64>width;
  for (let at = from; at < to; at += 8 * size) {
    const low = fourOf<T>(at, step);
    const high = fourOf<T>(at + 4 * size, step);
    store<u64>(out, low);
    // Four integers end in the middle of a byte if their width is odd.
    const shared = width & 1 ? (high << 4) | (low >> (4 * step - 4)) : high;
    store<u64>(out + width / 2, shared);
    out += width;
  }
  return out;
}

function fourOf<T>(at: u32, width: u64): u64 {
  const first = <u64>load<T>(at) | ((<u64>load<T>(at, sizeof<T>())) << width);
  const second = <u64>load<T>(at, 2 * sizeof<T>()) | ((<u64>load<T>(at, 3 * sizeof<T>())) << width);
  return first | (second << (2 * width));
}

/** Repeats of one integer of up to 15 bits, and packed eights between them. Returns the size of the result. */
function encodeRuns<T>(from: u32, count: u32, width: u32): u32 {
  const size = <u32>sizeof<T>();
  const to = from + count * size;
  const stride = LEAST_REPEAT * size;
  const behind = v128.load(to);
  v128.store(to, i8x16.splat(0));
  let out: u32 = RUNS_AT;
  let packedFrom = from;
  for (let at = from; at + stride <= to; ) {
    const value = load<T>(at);
    // Looking at a few at once settles most places with one branch that is easy to predict.
    let end = at;
    if (!v128.any_true(v128.xor(v128.load(at), v128.splat<T>(value))))
      while (end < to && load<T>(end) === value) end += size;
    if (end - at < stride) {
      at += stride;
      continue;
    }
    out = writeVarint(pack<T>(packedFrom, at, width, out), 2 * ((end - at) / size));
    store<u16>(out, value);
    out += (width + 7) / 8;
    at = end;
    packedFrom = end;
  }
  out = pack<T>(packedFrom, to, width, out);
  v128.store(to, behind);
  return out - RUNS_AT;
}

export function encodeLevels(firstRow: u32, rows: u32): u32 {
  return encodeRuns<u8>(LEVELS_AT + firstRow, rows, 1);
}

export function encodeIndices(count: u32, width: u32): u32 {
  return encodeRuns<u16>(INDICES_AT, count, width);
}
