import { detached } from '../../base/text/printable.js';
import type { CellKind, DateForm } from '../../tracker/report/profile.js';

const MONTHS = [
  'january',
  'february',
  'march',
  'april',
  'may',
  'june',
  'july',
  'august',
  'september',
  'october',
  'november',
  'december',
];
const TIME =
  /(?:[T ]|, )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])m)?(?: ?(?:Z|UTC|GMT|([+-])(\d\d):?(\d\d)?))?$/i;
/** With slashes or dashes, either the day or the month may come first. */
const EITHER_ORDER = /^(\d\d?)([/-])(\d\d?)\2(?:\d{4}|\d\d)(?![\d/-])/;
/** As for POSIX, years of two digits lie in the hundred from this one. */
export const FIRST_SHORT_YEAR = 1969;

/** Each form, and which of its groups are the year, the month and the day. */
type Form = [form: DateForm, pattern: RegExp, year: number, month: number, day: number];

const FORMS: Form[] = [
  ['YYYY-MM-DD', /^(\d{4})-(\d\d?)-(\d\d?)$/, 1, 2, 3],
  ['YYYY/MM/DD', /^(\d{4})\/(\d\d?)\/(\d\d?)$/, 1, 2, 3],
  ['MM/DD/YYYY', /^(\d\d?)\/(\d\d?)\/(\d{4})$/, 3, 1, 2],
  ['DD/MM/YYYY', /^(\d\d?)\/(\d\d?)\/(\d{4})$/, 3, 2, 1],
  ['DD.MM.YYYY', /^(\d\d?)\.(\d\d?)\.(\d{4})$/, 3, 2, 1],
  ['DD-MM-YYYY', /^(\d\d?)-(\d\d?)-(\d{4})$/, 3, 2, 1],
  ['MM-DD-YYYY', /^(\d\d?)-(\d\d?)-(\d{4})$/, 3, 1, 2],
  ['DD Mon YYYY', /^(\d\d?)[ -]([a-z]{3,9})[ -](\d{4})$/i, 3, 2, 1],
  ['Mon DD YYYY', /^([a-z]{3,9})\.? (\d\d?),? (\d{4})$/i, 3, 1, 2],
  ['MM/DD/YY', /^(\d\d?)\/(\d\d?)\/(\d\d)$/, 3, 1, 2],
  ['DD/MM/YY', /^(\d\d?)\/(\d\d?)\/(\d\d)$/, 3, 2, 1],
  // With fewer digits, these would be versions and scores.
  ['DD.MM.YY', /^(\d\d)\.(\d\d)\.(\d\d)$/, 3, 2, 1],
  ['DD-MM-YY', /^(\d\d)-(\d\d)-(\d\d)$/, 3, 2, 1],
  ['MM-DD-YY', /^(\d\d)-(\d\d)-(\d\d)$/, 3, 1, 2],
  ['DD Mon YY', /^(\d\d?)[ -]([a-z]{3,9})[ -](\d\d)$/i, 3, 2, 1],
];
const formsWithLast = (start: string): Form[] =>
  FORMS.toSorted(([one], [other]) => Number(one.startsWith(start)) - Number(other.startsWith(start)));
const [DAY_FIRST_FORMS, MONTH_FIRST_FORMS] = [formsWithLast('MM'), formsWithLast('DD')];

/** Whether a date with slashes or dashes has its day first: undefined for other text, and null if it could be either. */
export function showsDayFirst(text: string): boolean | null | undefined {
  const [, first, , second] = EITHER_ORDER.exec(text) ?? [];
  if (first === undefined || !dateIn(text, undefined)) return undefined;
  return Number(first) > 12 !== Number(second) > 12 ? Number(first) > 12 : null;
}

/** For a date with a year of two digits: whether it is also a date if its first number is the year. */
export function mayHaveYearFirst(text: string): boolean {
  const [, year, month, day] = /^(\d\d)[ ./-](\w+)[ ./-](\d\d)/.exec(text) ?? [];
  return (
    year !== undefined && [`20${year}-${month}-${day}`, `${day} ${month} ${year}`].some((date) => dayIn(date, FORMS))
  );
}

function millisecondsOf(time: RegExpExecArray): number {
  const { 1: hour, 2: minute, 3: second = '0', 4: fraction = '', 5: half } = time;
  const { 6: sign, 7: zoneHours = '0', 8: zoneMinutes = '0' } = time;
  if (Number(hour) > 24 || Number(minute) > 59 || Number(second) > 60) return Number.NaN;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour);
  const zone = (sign === '-' ? -1 : 1) * (60 * Number(zoneHours) + Number(zoneMinutes));
  return (
    1000 * (60 * (60 * hours + Number(minute) - zone) + Number(second)) + Number(fraction.padEnd(3, '0').slice(0, 3))
  );
}

/** A day that the calendar has. */
interface Day {
  form: DateForm;
  formWithTime: CellKind;
  midnight: number;
}

function dayIn(date: string, forms: readonly Form[]): Day | undefined {
  for (const { 0: form, 1: pattern, 2: yearAt, 3: monthAt, 4: dayAt } of forms) {
    const parts = pattern.exec(date);
    if (!parts) continue;
    const [year, name] = [parts[yearAt]!, parts[monthAt]!.toLowerCase()];
    const month = /\d/.test(name) ? Number(name) - 1 : MONTHS.findIndex((whole) => whole.startsWith(name));
    const fullYear =
      year.length > 2 ? Number(year) : FIRST_SHORT_YEAR + ((2000 + Number(year) - FIRST_SHORT_YEAR) % 100);
    const day = new Date(0);
    const midnight = day.setUTCFullYear(fullYear, month, Number(parts[dayAt]));
    if (day.getUTCMonth() === month) return { form, formWithTime: `${form} hh:mm`, midnight };
  }
  return undefined;
}

/** Times hardly repeat, but their days do. */
const MOST_KNOWN_DAYS = 2 ** 14;
const KNOWN_DAYS = new Map([FORMS, DAY_FIRST_FORMS, MONTH_FIRST_FORMS].map((forms) => [forms, new Map<string, Day>()]));

function knownDayIn(date: string, forms: Form[]): Day | undefined {
  const known = KNOWN_DAYS.get(forms)!;
  let day = known.get(date);
  if (day) return day;
  if (known.size === MOST_KNOWN_DAYS) known.clear();
  day = dayIn(date, forms);
  if (day) known.set(detached(date), day);
  return day;
}

/**
 * A date in milliseconds since the epoch. A time without a zone counts as UTC. Unless `dayFirst` says otherwise, the month
 * comes first with slashes, and the day with dashes.
 */
export function dateIn(text: string, dayFirst: boolean | undefined): { kind: CellKind; measure: number } | undefined {
  if (text.length < 6 || text.length > 48 || !/^\d\d?[ ./-]|\d{4}/.test(text)) return undefined;
  const forms = dayFirst === undefined ? FORMS : dayFirst ? DAY_FIRST_FORMS : MONTH_FIRST_FORMS;
  const time = TIME.exec(text);
  const day = time ? knownDayIn(text.slice(0, time.index), forms) : dayIn(text, forms);
  const measure = day ? day.midnight + (time ? millisecondsOf(time) : 0) : Number.NaN;
  return Number.isNaN(measure) ? undefined : { kind: time ? day!.formWithTime : day!.form, measure };
}
