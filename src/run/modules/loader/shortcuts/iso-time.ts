export const DAY_MS = 86_400_000;
const [PLUS, MINUS, POINT, ZERO, COLON, LETTER_T, LETTER_Z] = [43, 45, 46, 48, 58, 84, 90];
export const DATE_LENGTH = 10;
const MOST_DECIMALS = 9;
/** It keeps a number of four digits negative. */
const NO_DIGITS = -10_000;
const DAYS_BEFORE_MONTH = Int32Array.of(0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365);
const DAYS_FROM_YEAR_1_TO_1970 = 719_162;

const isLeap = (year: number): boolean => (year & 3) === 0 && (year % 100 !== 0 || year % 400 === 0);

/** The days from 1970 to the start of a year from 1 on. */
export function daysBeforeYear(year: number): number {
  const centuries = ((year - 1) / 100) | 0;
  return 365 * (year - 1) + ((year - 1) >> 2) - centuries + (centuries >> 2) - DAYS_FROM_YEAR_1_TO_1970;
}

/** Within its year. Months count from 0, and 12 stands for the year's end. */
export const daysBeforeMonth = (year: number, month: number): number =>
  DAYS_BEFORE_MONTH[month]! + (month > 1 && isLeap(year) ? 1 : 0);

function twoDigits(text: string, at: number): number {
  const tens = text.charCodeAt(at) - ZERO;
  const ones = text.charCodeAt(at + 1) - ZERO;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? 10 * tens + ones : NO_DIGITS;
}

/** Of the `HH:mm` at a position, or else negative. */
function minutesAt(text: string, at: number): number {
  const hours = twoDigits(text, at);
  const minutes = twoDigits(text, at + 3);
  return hours < 24 && minutes < 60 && text.charCodeAt(at + 2) === COLON ? 60 * hours + minutes : NO_DIGITS;
}

/** Of nothing, `:ss` or `:ss.fff` between two positions, or else negative. */
function millisecondsIn(text: string, start: number, end: number): number {
  if (start === end) return 0;
  const seconds = end - start >= 3 && text.charCodeAt(start) === COLON ? twoDigits(text, start + 1) : NO_DIGITS;
  if (seconds < 0 || seconds > 59) return NO_DIGITS;
  const decimals = end - start - 4;
  if (decimals >= 0 && (decimals === 0 || decimals > MOST_DECIMALS || text.charCodeAt(start + 3) !== POINT))
    return NO_DIGITS;
  let result = 1000 * seconds;
  for (let at = start + 4, worth = 100; at < end; at++, worth = (worth / 10) | 0) {
    const digit = text.charCodeAt(at) - ZERO;
    if (digit < 0 || digit > 9) return NO_DIGITS;
    result += worth * digit;
  }
  return result;
}

/** What the part after the date adds to it. */
function timeOfDay(text: string): number | undefined {
  const isUtc = text.charCodeAt(text.length - 1) === LETTER_Z;
  const zone = text.length - (isUtc ? 'Z'.length : '+HH:mm'.length);
  const secondsAt = DATE_LENGTH + 'THH:mm'.length;
  if (zone < secondsAt || text.charCodeAt(DATE_LENGTH) !== LETTER_T) return undefined;
  const sign = text.charCodeAt(zone);
  const offset = isUtc ? 0 : sign === PLUS || sign === MINUS ? minutesAt(text, zone + 1) : NO_DIGITS;
  const minutes = minutesAt(text, DATE_LENGTH + 1);
  const milliseconds = millisecondsIn(text, secondsAt, zone);
  if (offset < 0 || minutes < 0 || milliseconds < 0) return undefined;
  return 60_000 * (sign === MINUS ? minutes + offset : minutes - offset) + milliseconds;
}

/** The time of a valid ISO date, or of a date and a time that names its offset from UTC. No time zone bears on those. */
export function isoTime(text: string): number | undefined {
  if (text.length < DATE_LENGTH || text.charCodeAt(4) !== MINUS || text.charCodeAt(7) !== MINUS) return undefined;
  const year = 100 * twoDigits(text, 0) + twoDigits(text, 2);
  const month = twoDigits(text, 5);
  const day = twoDigits(text, 8);
  if (year < 1 || month < 1 || month > 12 || day < 1) return undefined;
  const dayOfYear = daysBeforeMonth(year, month - 1) + day - 1;
  if (day > 28 && dayOfYear >= daysBeforeMonth(year, month)) return undefined;
  const midnight = DAY_MS * (daysBeforeYear(year) + dayOfYear);
  if (text.length === DATE_LENGTH) return midnight;
  const time = timeOfDay(text);
  return time === undefined ? undefined : midnight + time;
}
