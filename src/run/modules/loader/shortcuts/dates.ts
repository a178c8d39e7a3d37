import { CodeNotes } from '../../../blocks/code-notes.js';
import { codeAtHand } from '../../../blocks/dictionary.js';
import { DATE_LENGTH, DAY_MS, daysBeforeMonth, daysBeforeYear, isoTime } from './iso-time.js';

// Each takes the `Date` that the job sees, which a test or a package may have replaced.

const OWN_DATE = Date;
const OWN_PARSE = Date.parse;
/** The years that ISO writes with four digits, but for the year 0. */
const [FIRST_TIME, END_TIME] = [DAY_MS * daysBeforeYear(1), DAY_MS * daysBeforeYear(10_000)];
const DAYS_PER_YEAR = 365.2425;
const THURSDAY = 4;

const TWO_DIGITS = Array.from({ length: 100 }, (_, number) => String(number).padStart(2, '0'));

/** By code, the days since this one. A note has room for those up to the year 2079. */
const DAYS = new CodeNotes();
const NOTED_FROM = daysBeforeYear(1900);
const MOST_NOTED = 2 ** 16 - 1;

/** Dates without a time repeat, so one that is a cell of the record is parsed only once. */
function timeOf(text: string): number | undefined {
  const code = text.length === DATE_LENGTH ? codeAtHand(text) : 0;
  const noted = DAYS.of(code);
  return noted !== 0 ? DAY_MS * (NOTED_FROM + noted) : parsed(text, code);
}

function parsed(text: string, code: number): number | undefined {
  const time = isoTime(text);
  const days = code === 0 || time === undefined ? 0 : time / DAY_MS - NOTED_FROM;
  if (days > 0 && days <= MOST_NOTED) DAYS.set(code, days);
  return time;
}

function yearOf(days: number): number {
  // This is the year or the next one.
  const year = (1970 + (days + 2) / DAYS_PER_YEAR) | 0;
  return days < daysBeforeYear(year) ? year - 1 : year;
}

function monthOf(days: number, year: number): number {
  const dayOfYear = days - daysBeforeYear(year);
  const month = dayOfYear >> 5;
  return dayOfYear < daysBeforeMonth(year, month + 1) ? month : month + 1;
}

/** Stands in for a Date that is only read in UTC. V8 leaves JavaScript to make a real one, and for each of its fields. */
class Instant {
  constructor(private readonly time: number) {}

  private get days(): number {
    return Math.floor(this.time / DAY_MS) | 0;
  }

  private get sinceMidnight(): number {
    return (this.time - DAY_MS * this.days) | 0;
  }

  getTime(): number {
    return this.time;
  }

  valueOf(): number {
    return this.time;
  }

  getUTCFullYear(): number {
    return yearOf(this.days);
  }

  getUTCMonth(): number {
    const { days } = this;
    return monthOf(days, yearOf(days));
  }

  getUTCDate(): number {
    const { days } = this;
    const year = yearOf(days);
    return days - daysBeforeYear(year) - daysBeforeMonth(year, monthOf(days, year)) + 1;
  }

  getUTCDay(): number {
    return ((this.days % 7) + 7 + THURSDAY) % 7;
  }

  getUTCHours(): number {
    return (this.sinceMidnight / 3_600_000) | 0;
  }

  getUTCMinutes(): number {
    return ((this.sinceMidnight / 60_000) | 0) % 60;
  }

  getUTCSeconds(): number {
    return ((this.sinceMidnight / 1000) | 0) % 60;
  }

  toISOString(): string {
    const year = this.getUTCFullYear();
    const milliseconds = this.sinceMidnight % 1000;
    const date = `${TWO_DIGITS[(year / 100) | 0]}${TWO_DIGITS[year % 100]}-${TWO_DIGITS[this.getUTCMonth() + 1]}-${TWO_DIGITS[this.getUTCDate()]}`;
    const clock = `${TWO_DIGITS[this.getUTCHours()]}:${TWO_DIGITS[this.getUTCMinutes()]}:${TWO_DIGITS[this.getUTCSeconds()]}`;
    return `${date}T${clock}.${TWO_DIGITS[(milliseconds / 10) | 0]}${milliseconds % 10}Z`;
  }
}

const SAMPLE = new Date(0);
const { getTime, valueOf: ownValueOf, toISOString, [Symbol.toPrimitive]: toPrimitive } = SAMPLE;
const { getUTCFullYear, getUTCMonth, getUTCDate, getUTCDay, getUTCHours, getUTCMinutes, getUTCSeconds } = SAMPLE;

/** Spelled out, so that V8 can settle each look-up when it compiles them. */
const hasOwnMethods = (date: Date): boolean =>
  date.getTime === getTime &&
  date.valueOf === ownValueOf &&
  date.toISOString === toISOString &&
  date[Symbol.toPrimitive] === toPrimitive &&
  date.getUTCFullYear === getUTCFullYear &&
  date.getUTCMonth === getUTCMonth &&
  date.getUTCDate === getUTCDate &&
  date.getUTCDay === getUTCDay &&
  date.getUTCHours === getUTCHours &&
  date.getUTCMinutes === getUTCMinutes &&
  date.getUTCSeconds === getUTCSeconds;

export function parseDate(text: unknown, seen: DateConstructor): number | undefined {
  return typeof text === 'string' && seen === OWN_DATE && seen.parse === OWN_PARSE ? timeOf(text) : undefined;
}

export function newDate(text: unknown, seen: DateConstructor): Date | undefined {
  const time = typeof text === 'string' && seen === OWN_DATE ? timeOf(text) : undefined;
  return time === undefined ? undefined : new OWN_DATE(time);
}

export function newInstant(given: unknown, seen: DateConstructor): Instant | undefined {
  if (seen !== OWN_DATE || !hasOwnMethods(SAMPLE)) return undefined;
  // Adding 0 turns -0 into 0, as a Date does.
  const time =
    typeof given === 'string' ? timeOf(given) : typeof given === 'number' ? Math.trunc(given) + 0 : undefined;
  return time !== undefined && time >= FIRST_TIME && time < END_TIME ? new Instant(time) : undefined;
}
