// The fast way to the hashes that `record-text.ts` defines. Each step of a hash waits for the one before, so the texts of
// many records are first written one after another, in UTF-16, and then hashed four at a time.
// A function that returns false has met something that is left to the plain way.

import { respell } from './spelling.part.as';

export { respell, swapDays, takeDateSigns } from './spelling.part.as';

const UNIT: u32 = 2;
const VECTOR: u32 = 16;
const SEPARATOR: u32 = 0x1f;
const SPACE: u32 = 0x20;
const QUOTE: u32 = 0x22;
const COMMA: u32 = 0x2c;
const MINUS: u32 = 0x2d;
const POINT: u32 = 0x2e;
const ZERO: u32 = 0x30;
const NINE: u32 = 0x39;
const COLON: u32 = 0x3a;
const OPEN_LIST: u32 = 0x5b;
const BACKSLASH: u32 = 0x5c;
const CLOSE_LIST: u32 = 0x5d;
const OPEN_OBJECT: u32 = 0x7b;
const CLOSE_OBJECT: u32 = 0x7d;
const LOWER_CASE: u32 = 0x20;
const CAPITAL_A: u32 = 0x41;
const LETTER_E: u32 = 0x65;
const LETTER_N: u32 = 0x6e;

const DEEPEST: u32 = 32;
/** A member of an object is three words: where its text starts, where its name ends, and where its text ends. */
const MEMBER: u32 = 12;
/** Sorting by insertion is slow beyond this. */
const MOST_MEMBERS: u32 = 256;
/** A decimal of up to 15 digits is written as JavaScript would write it, unless six zeros follow its point. */
const LONGEST_DECIMAL: u32 = 16;
const ZEROS_OF_EXPONENT: u32 = 6;

let at: u32 = 0;
let out: u32 = 0;

function unitAt(address: u32): u32 {
  return load<u16>(address);
}

function put(unit: u32): void {
  store<u16>(out, unit);
  out += UNIT;
}

/** It may write up to a vector too much. */
function putRange(start: u32, end: u32): void {
  for (let done: u32 = 0; start + done < end; done += VECTOR) v128.store(out + done, v128.load(start + done));
  out += end - start;
}

/** An empty cell leaves nothing. */
function endCell(start: u32): void {
  out = inline.always(respell(start, out));
  if (out > start) put(SEPARATOR);
}

/** `ranges` leads to the row's range in the first column, and `stride` on to the next. Returns the end of its text, or 0. */
export function putRow(text: u32, ranges: u32, stride: u32, width: u32, to: u32): u32 {
  out = to;
  for (let column: u32 = 0; column < width; column++, ranges += stride) {
    const start = load<u32>(ranges);
    const end = load<u32>(ranges, 4);
    if (start > end) return 0;
    const cell = out;
    inline.always(putRange(text + UNIT * start, text + UNIT * end));
    inline.always(endCell(cell));
  }
  return max(to, out - UNIT);
}

function nextToken(): u32 {
  while (unitAt(at) <= SPACE) at += UNIT;
  return unitAt(at);
}

function putString(): bool {
  for (at += UNIT; ; at += VECTOR, out += VECTOR) {
    const units = v128.load(at);
    v128.store(out, units);
    const ends = i16x8.bitmask(
      v128.or(i16x8.eq(units, i16x8.splat(i16(QUOTE))), i16x8.eq(units, i16x8.splat(i16(BACKSLASH)))),
    );
    if (ends === 0) continue;
    out += UNIT * ctz(ends);
    at += UNIT * ctz(ends) + UNIT;
    return unitAt(at - UNIT) === QUOTE;
  }
}

/** A number, or a word such as null. */
function putScalar(): bool {
  const start = out;
  const isNumber = unitAt(at) <= NINE;
  let point: u32 = 0;
  for (let unit = unitAt(at); unit > SPACE && unit !== COMMA && (unit | LOWER_CASE) !== CLOSE_OBJECT; ) {
    if (isNumber && (unit | LOWER_CASE) === LETTER_E) return false;
    if (unit === POINT) point = out;
    put(unit);
    at += UNIT;
    unit = unitAt(at);
  }
  const digits = unitAt(start) === MINUS ? start + UNIT : start;
  if (point !== 0) {
    while (unitAt(out - UNIT) === ZERO) out -= UNIT;
    let zeros: u32 = 0;
    if (out === point + UNIT) out = point;
    else if (unitAt(digits) === ZERO) while (unitAt(point + UNIT * (zeros + 1)) === ZERO) zeros++;
    if (zeros >= ZEROS_OF_EXPONENT || max(out, point + UNIT) - digits > UNIT * LONGEST_DECIMAL) return false;
  }
  const isNegativeZero = digits > start && out === digits + UNIT && unitAt(digits) === ZERO;
  return !isNegativeZero;
}

function lowerAt(address: u32): i32 {
  const unit = unitAt(address);
  return unit - CAPITAL_A < 26 ? unit | LOWER_CASE : unit;
}

function compareNames(start: u32, end: u32, otherStart: u32, otherEnd: u32): i32 {
  for (; start < end && otherStart < otherEnd; start += UNIT, otherStart += UNIT)
    if (lowerAt(start) !== lowerAt(otherStart)) return lowerAt(start) - lowerAt(otherStart);
  return i32(end - start) - i32(otherEnd - otherStart);
}

/** Puts a member in its place among those from `first` up to `last`. Of two with one name only the later would count. */
function insertMember(first: u32, last: u32, start: u32, nameEnd: u32): bool {
  for (; last > first; last -= MEMBER) {
    const order = inline.always(compareNames(load<u32>(last - MEMBER), load<u32>(last - MEMBER, 4), start, nameEnd));
    if (order === 0) return false;
    if (order < 0) break;
    store<u64>(last, load<u64>(last - MEMBER));
    store<u32>(last, load<u32>(last - MEMBER, 8), 8);
  }
  store<u32>(last, start);
  store<u32>(last, nameEnd, 4);
  store<u32>(last, out, 8);
  return true;
}

/** The members are written as they come, then again behind that in their order, and then moved back. At the top they are cells. */
function putMembers(first: u32, depth: u32): bool {
  const inside = out;
  let last = first;
  for (; nextToken() !== CLOSE_OBJECT; last += MEMBER) {
    if (unitAt(at) === COMMA) at += UNIT;
    const start = out;
    nextToken();
    if (last - first === MEMBER * MOST_MEMBERS || !inline.always(putString())) return false;
    const nameEnd = out;
    nextToken();
    at += UNIT;
    put(COLON);
    const isNull = nextToken() === LETTER_N;
    if (!putValue(last + MEMBER, depth)) return false;
    if (depth > 1) put(SEPARATOR);
    else if (isNull) out = nameEnd + UNIT;
    else inline.always(endCell(nameEnd + UNIT));
    if (!inline.always(insertMember(first, last, start, nameEnd))) return false;
  }
  if (last === first) return true;
  const sorted = out + VECTOR;
  out = sorted;
  for (let member = first; member < last; member += MEMBER)
    inline.always(putRange(depth > 1 ? load<u32>(member) : load<u32>(member, 4) + UNIT, load<u32>(member, 8)));
  const end = max(sorted, out - UNIT);
  out = inside;
  inline.always(putRange(sorted, end));
  return true;
}

function putItems(members: u32, depth: u32): bool {
  while (nextToken() !== CLOSE_LIST) {
    if (unitAt(at) === COMMA) {
      at += UNIT;
      put(SEPARATOR);
    }
    if (!putValue(members, depth)) return false;
  }
  return true;
}

function putValue(members: u32, depth: u32): bool {
  const first = nextToken();
  if (first === QUOTE) return inline.always(putString());
  if (first !== OPEN_LIST && first !== OPEN_OBJECT) return putScalar();
  const hasBrackets = depth > 0 || first === OPEN_LIST;
  if (hasBrackets) put(first);
  at += UNIT;
  if (depth === DEEPEST || !(first === OPEN_LIST ? putItems(members, depth + 1) : putMembers(members, depth + 1)))
    return false;
  if (hasBrackets) put(unitAt(at));
  at += UNIT;
  return true;
}

/** For valid JSON with a 0 behind it. It needs three times its length from `to` on. Returns the end of its text, or 0. */
export function putJson(json: u32, members: u32, to: u32): u32 {
  at = json;
  out = to;
  return putValue(members, 0) ? out : 0;
}

/** `bounds` has where each text starts, and where the last one ends, which three more words must repeat. */
export function hashTexts(bounds: u32, count: u32, seed: i32, firsts: u32, seconds: u32): void {
  for (let text: u32 = 0; text < 4 * count; text += VECTOR) {
    const starts = v128.load(bounds + text);
    let left = i32x4.sub(v128.load(bounds + text, 4), starts);
    let first = i32x4.splat(seed);
    let second = first;
    // A text that has ended runs on with the others, so its hashes are kept apart.
    let keptFirst = first;
    let keptSecond = first;
    const a = i32x4.extract_lane(starts, 0);
    const b = i32x4.extract_lane(starts, 1);
    const c = i32x4.extract_lane(starts, 2);
    const d = i32x4.extract_lane(starts, 3);
    const step = i32x4.splat(UNIT);
    const none = i32x4.splat(0);
    for (let done: u32 = 0; ; done += UNIT) {
      const goesOn = i32x4.gt_s(left, none);
      if (!v128.any_true(goesOn)) break;
      let units = v128.load_lane<u16>(b + done, v128.load_lane<u16>(a + done, none, 0), 2);
      units = v128.load_lane<u16>(d + done, v128.load_lane<u16>(c + done, units, 4), 6);
      first = i32x4.mul(v128.xor(first, units), i32x4.splat(0x01000193));
      second = i32x4.mul(v128.xor(second, units), i32x4.splat(0x5bd1e995));
      second = v128.xor(second, i32x4.shr_u(second, 15));
      keptFirst = v128.bitselect(first, keptFirst, goesOn);
      keptSecond = v128.bitselect(second, keptSecond, goesOn);
      left = i32x4.sub(left, step);
    }
    v128.store(firsts + text, keptFirst);
    v128.store(seconds + text, keptSecond);
  }
}
