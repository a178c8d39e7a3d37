import { Ledger } from '../../base/counters/built-in.js';
import { getAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { quote } from '../../base/text/printable.js';
import { plural } from '../../base/text/units.js';
import {
  type CellKind,
  type ColumnProfile,
  type InputReading,
  measuresGroupOf,
  type Oddity,
  PROFILE_COUNTER,
  PROFILE_GROUP,
  type Profile,
} from '../report/profile.js';
import type { DistributionReport, Place, Report } from '../report/report.js';
import { KINDS, type Typing, typingOf } from './column-type.js';

const SHOWN_SPELLINGS = 3;
const MERGED =
  'numbers that are written in two ways, like 1.1 and 1.10, count as one value; if they are codes, it has more';

const totalOf = ({ counters }: Report, counter: CounterName): number => Number(getAt(counters, counter)?.total ?? 0);

const samplesOf = ({ samples }: Report, oddities: readonly Oddity[]): ColumnProfile<Place>['odd'] =>
  oddities.flatMap(({ counter }) => (getAt(samples, counter) ?? []).map((place) => ({ ...place, counter })));

const dateText = (at: number, type: ColumnProfile['type']): string =>
  new Date(at).toISOString().replace(type === 'date' ? /T.*/ : /(\.000)?Z/, '');

function respelled({ distincts = {}, counters }: Report, name: string): Oddity[] {
  const [values, folded, pairs] = [PROFILE_GROUP.values, PROFILE_GROUP.folded, PROFILE_GROUP.spellings].map((group) =>
    getAt(distincts, { group, name }),
  );
  const counter = { group: PROFILE_GROUP.respelled, name };
  // A task can pair only the spellings that it meets itself, but the distinct counts know them all.
  const count = values?.exact && folded?.exact ? values.count - folded.count : undefined;
  if (!count && !getAt(counters, counter)) return [];
  const shown = (pairs?.masked ? [] : (pairs?.top ?? [])).slice(0, SHOWN_SPELLINGS);
  const examples = shown.map(({ value }) =>
    [value]
      .flat()
      .map((text) => quote(String(text)))
      .join(' and '),
  );
  const what = `${count ? plural(count, 'spelling') : 'spellings'} differing only in case, spacing or Unicode form`;
  return [{ what: examples.length > 0 ? `${what}: ${examples.join(', ')}` : what, counter }];
}

function rangeOf({ distributions = {} }: Report, name: string, typing: Typing): Partial<ColumnProfile<Place>> {
  const { type, found } = typing;
  const figuresIn = (group: string): Partial<DistributionReport> => getAt(distributions, { group, name }) ?? {};
  const isDate = type === 'date' || type === 'timestamp';
  const isNumber = type === 'integer' || type === 'decimal';
  const { min, max, mean, histogram, outliersAt: outliers } = figuresIn(measuresGroupOf(type));
  if (min === undefined || max === undefined || type === 'boolean') return {};
  if (isDate)
    return typing.mixesOrders ? {} : { min: dateText(min, type), max: dateText(max, type), histogram, outliers };
  if (isNumber) {
    const isRounded = type === 'integer' && !(Number.isSafeInteger(min) && Number.isSafeInteger(max));
    return { min, max, mean, histogram, outliers, rounded: isRounded || undefined };
  }
  // Among codes, the integers are those without a leading zero. They were measured as numbers.
  const numbers = typing.isOfCodes && found.includes('Integer') ? figuresIn(PROFILE_GROUP.numbers) : {};
  if (numbers.min === undefined) return { lengths: { min, max }, histogram, outliers };
  const lengths = [min, max, ...[numbers.min, numbers.max!].map((code) => BigInt(code).toString().length)];
  return { lengths: { min: Math.min(...lengths), max: Math.max(...lengths) } };
}

function columnOf(
  report: Report,
  name: string,
  { records, typed }: { records: number; typed: boolean },
): ColumnProfile<Place> {
  const cells = (kind: CellKind): number => totalOf(report, { group: kind, name });
  const values = getAt(report.distincts ?? {}, { group: PROFILE_GROUP.values, name });
  const lengths = getAt(report.distributions ?? {}, { group: PROFILE_GROUP.lengths, name });
  const masked = values?.masked ?? lengths?.masked;
  const top = masked ? [] : (values?.top ?? []);
  const typing = typingOf(cells, { typed, top });
  const { type, form, found, odd } = typing;
  const oddities: Oddity[] = odd.map(([kind, what]) => ({ what, counter: { group: kind, name } }));
  oddities.push(...respelled(report, name));
  const merged = { group: PROFILE_GROUP.merged, name };
  if (totalOf(report, merged) > 0) oddities.push({ what: MERGED, counter: merged });
  const isEmpty = found.length === 0;
  return {
    ...{ name, type, form, empty: found.reduce((left, kind) => left - cells(kind), records), masked },
    ...{ distinct: isEmpty ? 0 : values?.count, distinctIsExact: isEmpty || values?.exact },
    ...rangeOf(report, name, typing),
    ...{ top, oddities, odd: samplesOf(report, oddities) },
  };
}

const ROW_ODDITIES: [CounterName, string, string][] = [
  [PROFILE_COUNTER.unreadable, 'unreadable row', 'left out'],
  [PROFILE_COUNTER.ambiguous, 'ambiguous row', 'left out, at which a job would stop'],
  [PROFILE_COUNTER.unmaskable, 'row', 'left out, in which a masked cell may lie in another column'],
  [PROFILE_COUNTER.unlisted, 'cell', 'left out, in more columns than a profile lists'],
];

/** What a profile's run has found. `names` are the columns that were known before it, in their order. */
export function profileOf(report: Report, reading: InputReading, names: readonly string[]): Partial<Report> {
  const records = totalOf(report, Ledger.RECORDS_USED);
  const later = [PROFILE_GROUP.empty, ...KINDS].flatMap((group) => Object.keys(report.counters[group] ?? {}));
  const typed = reading.format !== 'csv' && reading.format !== 'lines';
  const all = [...new Set([...names, ...later.sort()])].map((name) => columnOf(report, name, { records, typed }));
  // Where a task had no room for a column, the figures of the other tasks would pass for those of all records.
  const partial = all.filter(
    ({ name, empty }) =>
      totalOf(report, PROFILE_COUNTER.unlisted) > 0 && totalOf(report, { group: PROFILE_GROUP.empty, name }) !== empty,
  );
  const partialCells = partial.reduce((cells, { empty }) => cells + records - empty, 0);
  // An object that is sometimes null is told of by its fields.
  const isNullObject = ({ name, type }: ColumnProfile<Place>): boolean =>
    typed && type === 'empty' && all.some((other) => other.name.startsWith(`${name}.`));
  const columns = all.filter((column) => !partial.includes(column) && !isNullObject(column));
  const oddities = ROW_ODDITIES.flatMap(([counter, noun, fate]) => {
    const count = totalOf(report, counter) + (counter === PROFILE_COUNTER.unlisted ? partialCells : 0);
    return count > 0 ? { what: `${plural(count, noun)} ${fate}`, counter } : [];
  });
  const advice = (getAt(report.distincts ?? {}, PROFILE_COUNTER.advice)?.top ?? []).map(({ value }) => String(value));
  const profile: Profile<Place> = { ...reading, records, oddities, odd: samplesOf(report, oddities), advice, columns };
  const {
    [PROFILE_GROUP.folded]: _folded,
    [PROFILE_GROUP.spellings]: _spellings,
    ...distincts
  } = report.distincts ?? {};
  return { profile, distincts };
}
