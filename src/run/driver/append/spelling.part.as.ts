// Gives a cell one spelling, whichever tool has saved it. Stored outputs depend on this: see docs/storage.md.
//   A number has no plus, no marks for thousands and no zeros at either end, and its decimal mark is a point.
//   A date is YYYY-MM-DD. Unless its time is midnight, " hh:mm:ss" follows, and nine digits for any part of a second.
//   true and false are in lower case.
// A cell is changed where it lies, in UTF-16, and can become twice as long.

const UNIT: u32 = 2;
const LONGEST: u32 = 48;
const SPACE: u32 = 0x20;
const PLUS: u32 = 0x2b;
const COMMA: u32 = 0x2c;
const MINUS: u32 = 0x2d;
const POINT: u32 = 0x2e;
const SLASH: u32 = 0x2f;
const ZERO: u32 = 0x30;
const NINE: u32 = 0x39;
const COLON: u32 = 0x3a;
const LETTER_T: u32 = 0x54;
const LETTER_Z: u32 = 0x5a;
const LOWER_CASE: u32 = 0x20;
const LOWER_CASE_FOUR: u64 = 0x0020_0020_0020_0020;
const TRUE: u64 = 0x0065_0075_0072_0074;
const FALS: u64 = 0x0073_006c_0061_0066;
const AM: u32 = 0x006d_0061;
const PM: u32 = 0x006d_0070;
const FIRST_SHORT_YEAR: u32 = 69;

/** The bits of `takeDateSigns`: a date whose day could be its month, and one that ends with its year behind a slash. */
const SWAPPABLE: u32 = 1;
const SLASHED: u32 = 2;

let swaps = false;
let dateSigns: u32 = 0;
let at: u32 = 0;
let limit: u32 = 0;
/** The length of the last number that was read. */
let digits: u32 = 0;

/** From now on, whether day and month change places wherever they can. */
export function swapDays(swapping: bool): void {
  swaps = swapping;
}

/** What the dates since the last call have shown. */
export function takeDateSigns(): u32 {
  const signs = dateSigns;
  dateSigns = 0;
  return signs;
}

function peek(): u32 {
  return at < limit ? load<u16>(at) : 0;
}

function skip(unit: u32): bool {
  if (inline.always(peek()) !== unit) return false;
  at += UNIT;
  return true;
}

function readNumber(): u32 {
  let value: u32 = 0;
  let to = at;
  for (; to < limit && u32(load<u16>(to)) - ZERO < 10; to += UNIT) value = 10 * value + load<u16>(to) - ZERO;
  digits = (to - at) / UNIT;
  at = to;
  return value;
}

function put(unit: u32): void {
  store<u16>(at, unit);
  at += UNIT;
}

function putNumber(mark: u32, value: u32, width: u32): void {
  if (mark !== 0) put(mark);
  for (let place = width; place > 0; place--, value /= 10) store<u16>(at + UNIT * (place - 1), ZERO + (value % 10));
  at += UNIT * width;
}

/** Reads the rest of the cell as nanoseconds since midnight, or gives -1. */
function readTime(): i64 {
  if (at === limit) return 0;
  if (!skip(SPACE) && !skip(LETTER_T)) return -1;
  let hour = readNumber();
  if (digits - 1 > 1 || !skip(COLON)) return -1;
  const minute = readNumber();
  if (digits !== 2) return -1;
  const second = skip(COLON) ? readNumber() : 0;
  if (digits !== 2 || hour > 23 || minute > 59 || second > 59) return -1;
  let part: u32 = 0;
  if (skip(POINT)) {
    part = readNumber();
    if (digits > 9) return -1;
    for (let place = digits; place < 9; place++) part *= 10;
  }
  if (skip(SPACE)) {
    const half = at + 2 * UNIT === limit ? load<u32>(at) | u32(LOWER_CASE_FOUR) : 0;
    if (half !== AM && half !== PM) return -1;
    hour = (hour % 12) + (half === PM ? 12 : 0);
    at = limit;
  } else skip(LETTER_Z);
  return at === limit ? i64(3600 * hour + 60 * minute + second) * 1_000_000_000 + part : -1;
}

/** `first` has just been read. With slashes the month comes first if it can, and otherwise the day. Gives 0 for no date. */
function respellDate(start: u32, first: u32): u32 {
  const isYearFirst = digits === 4;
  const mark = peek();
  if ((!isYearFirst && digits > 2) || mark - MINUS > SLASH - MINUS) return 0;
  at += UNIT;
  let month = inline.always(readNumber());
  if (digits > 2 || !skip(mark)) return 0;
  const last = inline.always(readNumber());
  if (isYearFirst ? digits > 2 : digits !== 2 && digits !== 4) return 0;
  const year = isYearFirst ? first : digits === 4 ? last : last + (last < FIRST_SHORT_YEAR ? 2000 : 1900);
  let day = isYearFirst ? last : first;
  const isSlashed = !isYearFirst && mark === SLASH;
  const isSwappable = day <= 12 && month <= 12 && day !== month;
  if (isSwappable ? isSlashed !== swaps : !isYearFirst && month > 12) {
    const other = day;
    day = month;
    month = other;
  }
  const isPlain = isYearFirst && mark === MINUS && day === last && at - start === 10 * UNIT;
  const time = inline.always(readTime());
  if (month - 1 > 11 || day - 1 > 30 || time < 0) return 0;
  dateSigns |= (isSwappable ? SWAPPABLE : 0) | (isSlashed ? SLASHED : 0);
  at = isPlain ? start + 10 * UNIT : start;
  if (!isPlain) {
    putNumber(0, year, 4);
    putNumber(MINUS, month, 2);
    putNumber(MINUS, day, 2);
  }
  if (time === 0) return at;
  const seconds = u32(time / 1_000_000_000);
  inline.always(putNumber(SPACE, seconds / 3600, 2));
  inline.always(putNumber(COLON, (seconds / 60) % 60, 2));
  inline.always(putNumber(COLON, seconds % 60, 2));
  if (time % 1_000_000_000 !== 0) putNumber(POINT, u32(time % 1_000_000_000), 9);
  return at;
}

/** Reads on behind a number's first digits. Gives where its decimal mark is, its end if it has none, or 0 for no number. */
function findPoint(mayHaveThousands: bool): u32 {
  const firstMark = peek();
  for (let isFirst = true; at < limit; isFirst = false) {
    const place = at;
    const mark = peek();
    if (mark !== POINT && mark !== COMMA) return 0;
    at += UNIT;
    inline.always(readNumber());
    const isLonePoint = isFirst && mark === POINT && at === limit;
    if (mayHaveThousands && digits === 3 && mark === firstMark && !isLonePoint) continue;
    return at === limit && digits > 0 && (isFirst || mark !== firstMark) ? place : 0;
  }
  return limit;
}

function respellNumber(start: u32, firstDigit: u32, point: u32): u32 {
  let end = limit;
  while (end > point && (load<u16>(end - UNIT) === ZERO || end - UNIT === point)) end -= UNIT;
  let from = firstDigit;
  while (from + UNIT < point && load<u16>(from) === ZERO) from += UNIT;
  at = load<u16>(start) === MINUS ? firstDigit : start;
  for (; from < end; from += UNIT) {
    const unit: u32 = load<u16>(from);
    if (unit >= ZERO || from === point) inline.always(put(from === point ? POINT : unit));
  }
  return at;
}

function respellDigits(start: u32, end: u32): u32 {
  at = start;
  limit = end;
  if (!inline.always(skip(MINUS))) inline.always(skip(PLUS));
  const firstDigit = at;
  const first = inline.always(readNumber());
  const length = digits;
  const hasZero = load<u16>(firstDigit) === ZERO;
  if (length === 0 || (at === end && firstDigit === start && !hasZero)) return end;
  const dateEnd = firstDigit === start && end - start >= 6 * UNIT ? respellDate(start, first) : 0;
  if (dateEnd !== 0) return dateEnd;
  at = firstDigit + UNIT * length;
  const point = findPoint(length <= 3 && !hasZero);
  return point === 0 ? end : respellNumber(start, firstDigit, point);
}

/** Returns the cell's new end. */
export function respell(start: u32, end: u32): u32 {
  const length = (end - start) / UNIT;
  if (length === 0 || length > LONGEST) return end;
  if (load<u16>(start) <= NINE) return respellDigits(start, end);
  const lower = load<u64>(start) | LOWER_CASE_FOUR;
  if (length === 4 && lower === TRUE) store<u64>(start, lower);
  else if (length === 5 && lower === FALS && (load<u16>(start, 8) | LOWER_CASE) === u16(TRUE >> 48)) {
    store<u64>(start, lower);
    store<u16>(start, TRUE >> 48, 8);
  }
  return end;
}
