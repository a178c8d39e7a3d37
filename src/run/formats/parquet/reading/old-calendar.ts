import type { SchemaElement } from 'hyparquet';
import { Unsupported } from '../../binary/stored-file.js';
import { dateText, daysOf, JULIAN_DAY_OF_1970, parseDate } from '../calendar.js';
import type { Footer } from './footer.js';
import type { Meaning } from './meaning.js';

// Spark 2 and Hive count the days before October 1582 by the Julian calendar, and Spark 3 can be told to. The keys that
// say so are read as in Spark's `DataSourceUtils` and Hive's `DataWritableWriteSupport`.

const SPARK = 'org.apache.spark';
const FIRST_GREGORIAN_DAY = '1582-10-15';
/** Before it, Java's two libraries also disagree on the offsets of time zones. */
const FIRST_PLAIN_YEAR = '1900';
const UTC = /^(Etc\/)?(UTC|GMT|Z)$/;

const isBefore = (text: string, limit: string): boolean => text < limit && text[0] !== '+';

/** The date that a day is in the Julian calendar. As in Spark, a leap day that only that calendar has becomes 1 March. */
function julianDate(gregorian: string): string {
  if (!isBefore(gregorian, FIRST_GREGORIAN_DAY)) return gregorian;
  // Years start in March here, so that a leap day is the last of its year. They count from 4801 BC.
  const days = parseDate(gregorian)! + JULIAN_DAY_OF_1970 + 32_082;
  const years = Math.floor((4 * days + 3) / 1461);
  const inYear = days - Math.floor((1461 * years) / 4);
  const months = Math.floor((5 * inYear + 2) / 153);
  return dateText(daysOf(years - 4800, months + 3, inYear - Math.floor((153 * months + 2) / 5) + 1));
}

function isBySparksOldRules({ notes }: Footer, isInt96: boolean): boolean {
  if (notes.has(`${SPARK}.${isInt96 ? 'legacyINT96' : 'legacyDateTime'}`)) return true;
  const version = notes.get(`${SPARK}.version`);
  // The first releases left their schema, but not their version.
  if (version === undefined) return notes.has(`${SPARK}.sql.parquet.row.metadata`);
  return version.localeCompare(isInt96 ? '3.1.0' : '3.0.0', 'en', { numeric: true }) < 0;
}

/** For a column in the old calendar: makes the text of a stored value into what its writer meant. */
export function fromOldCalendar(
  footer: Footer,
  { type }: SchemaElement,
  { kind, inUtc }: Meaning,
): ((text: string) => string) | undefined {
  const { notes } = footer;
  if (kind === 'dates')
    return notes.get('writer.date.proleptic') === 'false' || isBySparksOldRules(footer, false) ? julianDate : undefined;
  if (kind !== 'timestamps' || inUtc === false || !isBySparksOldRules(footer, type === 'INT96')) return undefined;
  const wroteInUtc = UTC.test(notes.get(`${SPARK}.timeZone`) ?? '');
  return (text) => {
    if (!isBefore(text, FIRST_PLAIN_YEAR)) return text;
    if (!wroteInUtc) throw new Unsupported("has a time before 1900 in Spark's old calendar and its writer's time zone");
    const [date, time] = text.split('T');
    return `${julianDate(date!)}T${time}`;
  };
}
