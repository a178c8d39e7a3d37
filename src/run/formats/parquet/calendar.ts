// Dates and times as ISO 8601 text, in the Gregorian calendar. `Date` reaches neither all of Parquet's years nor its
// fractions of a second. In the arithmetic, years start in March, so that a leap day is the last of its year.

export const SECONDS_PER_DAY = 86_400;
export const MILLISECONDS_PER_DAY = 1000 * SECONDS_PER_DAY;
export const JULIAN_DAY_OF_1970 = 2_440_588;
const CYCLE_YEARS = 400;
const CYCLE_DAYS = 146_097;
/** From 1 March of the year 0 to the start of 1970. */
const DAYS_FROM_MARCH_0 = 719_468;
const ZERO = 48;

const TWO_DIGITS = Array.from({ length: 100 }, (_, number) => String(number).padStart(2, '0'));
const DATE = /^(?:\d{4}|[+-]\d{6,7})-\d\d-\d\d$/;
const TIMESTAMP = /^([^T ]+)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(Z|([+-])(\d\d)(?::?(\d\d))?)?)?$/;

/** Neighbouring rows mostly have the same day. */
const last = { days: 0, text: '1970-01-01' };

function yearText(year: number): string {
  if (year >= 0 && year <= 9999) return String(year).padStart(4, '0');
  return (year < 0 ? '-' : '+') + String(Math.abs(year)).padStart(6, '0');
}

export function dateText(days: number): string {
  if (days === last.days) return last.text;
  // By the mean length of a year, this is right or one too many.
  let year = Math.floor(((days + DAYS_FROM_MARCH_0 + 2) * CYCLE_YEARS) / CYCLE_DAYS);
  if (daysOf(year, 3, 1) > days) year--;
  const months = Math.floor((5 * (days - daysOf(year, 3, 1)) + 2) / 153);
  const day = days - daysOf(year, months + 3, 1) + 1;
  last.days = days;
  last.text = `${yearText(months < 10 ? year : year + 1)}-${TWO_DIGITS[((months + 2) % 12) + 1]}-${TWO_DIGITS[day]}`;
  return last.text;
}

/** `ticks` is less than a day or so, in units of which a second has 10 to the power of `digits`. */
export function timeText(ticks: number, digits: number): string {
  const perSecond = 10 ** digits;
  const seconds = Math.floor(ticks / perSecond);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const fraction = String(ticks - seconds * perSecond).padStart(digits, '0');
  return `${TWO_DIGITS[hours] ?? hours}:${TWO_DIGITS[minutes]}:${TWO_DIGITS[seconds % 60]}.${fraction}`;
}

/** `ticks` counts from the start of the day `days`, and may reach any number of days before or after it. */
export function timestampText(ticks: number | bigint, digits: number, days = 0): string {
  const perDay = SECONDS_PER_DAY * 10 ** digits;
  const rest = typeof ticks === 'number' ? ticks % perDay : Number(ticks % BigInt(perDay));
  const whole = typeof ticks === 'number' ? (ticks - rest) / perDay : Number(ticks / BigInt(perDay));
  return rest < 0
    ? `${dateText(days + whole - 1)}T${timeText(rest + perDay, digits)}`
    : `${dateText(days + whole)}T${timeText(rest, digits)}`;
}

/** The days since 1970. A month or a day that is too large runs on into the next. */
export function daysOf(year: number, month: number, day: number): number {
  const carry = Math.floor((month - 3) / 12);
  const years = year + carry;
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / CYCLE_YEARS);
  return 365 * years + leapDays + Math.floor((153 * (month - 3 - 12 * carry) + 2) / 5) + day - 1 - DAYS_FROM_MARCH_0;
}

const twoDigitsAt = (text: string, at: number): number =>
  10 * text.charCodeAt(at) + text.charCodeAt(at + 1) - 11 * ZERO;

/** The days since 1970, if the text is a date that exists. */
export function parseDate(text: string): number | undefined {
  if (!DATE.test(text)) return undefined;
  const yearEnd = text.length - '-01-31'.length;
  const year = yearEnd === 4 ? 100 * twoDigitsAt(text, 0) + twoDigitsAt(text, 2) : Number(text.slice(0, yearEnd));
  if (yearEnd > 4 && yearText(year) !== text.slice(0, yearEnd)) return undefined;
  const month = twoDigitsAt(text, yearEnd + 1);
  const day = twoDigitsAt(text, yearEnd + 4);
  const days = daysOf(year, month, day);
  return month >= 1 && month <= 12 && day >= 1 && (day <= 28 || days < daysOf(year, month + 1, 1)) ? days : undefined;
}

export interface Timestamp {
  /** Since 1970, in UTC if the text has a zone. */
  seconds: number;
  /** The digits after the point. */
  fraction: string;
  hasZone: boolean;
}

export function parseTimestamp(text: string): Timestamp | undefined {
  const parts = TIMESTAMP.exec(text);
  const days = parts ? parseDate(parts[1]!) : undefined;
  if (days === undefined) return undefined;
  const part = (index: number): number => Number(parts![index] ?? 0);
  if (part(2) > 23 || part(3) > 59 || part(4) > 59 || part(8) > 23 || part(9) > 59) return undefined;
  const ahead = (parts![7] === '-' ? -60 : 60) * (60 * part(8) + part(9));
  return {
    seconds: days * SECONDS_PER_DAY + part(2) * 3600 + part(3) * 60 + part(4) - ahead,
    fraction: parts![5] ?? '',
    hasZone: parts![6] !== undefined,
  };
}
