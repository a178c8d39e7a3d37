import { getAt } from '../../base/counters/by-counter.js';
import { type CounterName, counterLabel } from '../../base/counters/counter-name.js';
import { quote, shorten } from '../../base/text/printable.js';
import { grouped, percent } from '../../base/text/units.js';
import { commonValueText, roundedText } from '../report/figures.js';
import {
  type ColumnProfile,
  distinctText,
  type Oddity,
  PROFILE_GROUP,
  type Profile,
  rangeText,
  typeText,
} from '../report/profile.js';
import type { Report } from '../report/report.js';

/** What can break a job that reads the input, in the order in which a person would say it. */
const WARNINGS = [
  ...(['New column', 'Lost column', 'Changed type', 'More empties', 'More odd cells', 'More left out'] as const),
  ...(['Other format', 'Other encoding', 'Other delimiter', 'Other header', 'Other order'] as const),
] as const;
const REMARKS = [
  ...(['Records', 'Fewer empties', 'Fewer odd cells', 'Less left out', 'New values', 'Lost values'] as const),
  ...(['Distinct', 'Mean', 'Range', 'Length'] as const),
] as const;
const KINDS = [...WARNINGS, ...REMARKS];

/** A figure must move by this share of itself to be told. */
const TOLD_SHARE = 0.2;
/** A share of the records is also told if it moves by this much. */
const TOLD_POINTS = 0.01;

/** Whole numbers that are this varied are ids, whose mean says nothing. A distinct count can be 2% off. */
const UNIQUE_SHARE = 0.98;

/** One difference between two profiles, in words. A side that has nothing to say is absent. */
export interface ProfileChange {
  what: (typeof KINDS)[number];
  /** Absent if it is about the input as a whole. */
  column?: string | undefined;
  before?: string | undefined;
  after?: string | undefined;
  /** Whether it can break a job that reads the input. */
  isWarning: boolean;
  /** Its samples are such records. */
  counter?: CounterName | undefined;
}

type Found = Omit<ProfileChange, 'isWarning'>;
type Both<T> = readonly [before: T, after: T];
type Run = Pick<Report, 'counters'> & { profile: Profile };

const hasMoved = (before: number, after: number): boolean =>
  before !== after && Math.abs(after - before) >= TOLD_SHARE * Math.abs(before);

/** Whether some cells are clearly more or fewer, as a share of the records. Twice the rows have twice the empties. */
function trendOf(counts: Both<number>, runs: Both<Run>): 'more' | 'fewer' | undefined {
  if (runs.some(({ profile }) => profile.records === 0)) return undefined;
  const [before, after] = counts.map((count, side) => count / runs[side]!.profile.records) as [number, number];
  if (!hasMoved(before, after) && Math.abs(after - before) < TOLD_POINTS) return undefined;
  // The same few cells among fewer records are no news.
  if (counts[0] === counts[1] && Math.abs(after - before) < TOLD_POINTS) return undefined;
  return after > before ? 'more' : 'fewer';
}

function differing<T>(what: Found['what'], both: Both<T>, textOf: (side: T) => string | undefined): Found[] {
  const [before, after] = both.map(textOf);
  return before === undefined || after === undefined || before === after ? [] : [{ what, before, after }];
}

function oddityChanges(
  both: Both<{ oddities: Oddity[] }>,
  runs: Both<Run>,
  words: Record<'more' | 'fewer', Found['what']>,
): Found[] {
  const [before, after] = both.map(({ oddities }) => new Map(oddities.map((odd) => [counterLabel(odd.counter), odd])));
  return [...new Map([...before!, ...after!])].flatMap(([label, { counter }]) => {
    const found = [before!.get(label), after!.get(label)];
    // Spellings that never met in one task are odd without a count.
    const countIn = (side: number): number =>
      found[side] ? Number(getAt(runs[side]!.counters, counter)?.total ?? 0) || 1 : 0;
    const trend = trendOf([countIn(0), countIn(1)], runs);
    return trend ? { what: words[trend], before: found[0]?.what, after: found[1]?.what, counter } : [];
  });
}

/** Only where both profiles list every value of the column. */
function valueChanges(both: Both<ColumnProfile>): Found[] {
  if (!both.every(({ top, distinct, type }) => top.length === distinct && type === 'text')) return [];
  const [before, after] = both.map(({ top }) => top.map(({ value }) => shorten(commonValueText(value), 40)));
  const without = (own: string[], other: string[]): string => own.filter((text) => !other.includes(text)).join(', ');
  const [lost, added] = [without(before!, after!), without(after!, before!)];
  return [
    ...(added ? [{ what: 'New values', after: added } as const] : []),
    ...(lost ? [{ what: 'Lost values', before: lost } as const] : []),
  ];
}

function figureChanges(both: Both<ColumnProfile>, runs: Both<Run>): Found[] {
  const [before, after] = both;
  const values = valueChanges(both);
  // A column of ids has more values whenever it has more cells.
  const [was, is] = both.map(({ distinct = 0, empty }, side) => distinct / (runs[side]!.profile.records - empty));
  const variesOtherwise = hasMoved(before.distinct ?? 0, after.distinct ?? 0) && hasMoved(was!, is!);
  const areIds = after.type === 'integer' && Math.min(was!, is!) > UNIQUE_SHARE;
  const meanText = ({ mean }: ColumnProfile): string | undefined => (mean === undefined ? mean : roundedText(mean, 4));
  return [
    ...values,
    ...(values.length === 0 && variesOtherwise ? differing('Distinct', both, distinctText) : []),
    ...(!areIds && hasMoved(before.mean ?? 0, after.mean ?? 0) ? differing('Mean', both, meanText) : []),
    ...(values.length === 0 && !before.lengths === !after.lengths
      ? differing(after.lengths ? 'Length' : 'Range', both, rangeText)
      : []),
  ];
}

function columnChanges(both: Both<ColumnProfile>, runs: Both<Run>): Found[] {
  const trend = trendOf([both[0].empty, both[1].empty], runs);
  const [before, after] = both.map(({ empty }, side) =>
    empty === 0 ? '0' : `${percent(empty / runs[side]!.profile.records)} (${grouped(empty)})`,
  );
  const counter = { group: PROFILE_GROUP.empty, name: both[1].name };
  // A column without cells has no type or values of its own.
  const hasCells = both.every(({ type }) => type !== 'empty');
  return [
    ...(trend ? [{ what: trend === 'more' ? 'More empties' : 'Fewer empties', before, after, counter } as const] : []),
    ...oddityChanges(both, runs, { more: 'More odd cells', fewer: 'Fewer odd cells' }),
    ...(hasCells ? [...differing('Changed type', both, typeText), ...figureChanges(both, runs)] : []),
  ];
}

/** Names the first column that stands elsewhere, among those that both have. Only a table's order has a meaning. */
function orderChanges(both: Both<Profile>): Found[] {
  const [before, after] = both.map(({ columns }) => columns.map(({ name }) => name)) as [string[], string[]];
  const [was, is] = [before.filter((name) => after.includes(name)), after.filter((name) => before.includes(name))];
  const column = is.find((name, at) => name !== was[at]);
  if (column === undefined || both.some(({ format }) => format !== 'csv')) return [];
  const placeIn = (names: string[]): string => `column ${names.indexOf(column) + 1}`;
  return [{ what: 'Other order', column, before: placeIn(before), after: placeIn(after) }];
}

function inputChanges(runs: Both<Run>): Found[] {
  const both = [runs[0].profile, runs[1].profile] as const;
  return [
    ...oddityChanges(both, runs, { more: 'More left out', fewer: 'Less left out' }),
    ...differing('Other format', both, ({ format }) => format),
    ...differing('Other encoding', both, ({ encoding }) => encoding),
    ...differing('Other delimiter', both, ({ delimiter }) => delimiter && quote(delimiter)),
    ...differing('Other header', both, ({ header }) => (header === undefined ? header : header ? 'a header' : 'none')),
    ...differing('Records', both, ({ records }) => grouped(records)),
    ...orderChanges(both),
  ];
}

/** The gravest first. Undefined unless both runs are profiles that have read all of their input. */
export function compareProfiles(...reports: Both<Pick<Report, 'counters' | 'profile'>>): ProfileChange[] | undefined {
  if (!reports.every(({ profile }) => profile)) return undefined;
  const runs = reports as Both<Run>;
  const [before, after] = runs.map(({ profile }) => new Map(profile.columns.map((column) => [column.name, column])));
  const outline = (column: ColumnProfile, { profile }: Run): string =>
    typeText(column) +
    (column.empty && column.type !== 'empty' ? `, ${percent(column.empty / profile.records)} empty` : '');
  const ofColumns = [...new Set([...after!.keys(), ...before!.keys()])].flatMap((column): Found[] => {
    const [was, is] = [before!.get(column), after!.get(column)];
    if (!was) return [{ what: 'New column', column, after: outline(is!, runs[1]) }];
    if (!is) return [{ what: 'Lost column', column, before: outline(was, runs[0]) }];
    return columnChanges([was, is], runs).map((change) => ({ ...change, column }));
  });
  return [...inputChanges(runs), ...ofColumns]
    .sort((a, b) => KINDS.indexOf(a.what) - KINDS.indexOf(b.what))
    .map((change) => ({ ...change, isWarning: KINDS.indexOf(change.what) < WARNINGS.length }));
}
