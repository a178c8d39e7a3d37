import type { CounterName } from '../../base/counters/counter-name.js';
import type { Bin } from '../../base/statistics/histogram.js';
import type { CommonValue } from '../../base/statistics/variety-sketch.js';
import { grouped, percent } from '../../base/text/units.js';

// A profile is a job's counters, distributions and distinct counts, each named for a column, in these groups.

export const PROFILE_GROUP = {
  empty: 'Empty',
  respelled: 'Respelled',
  /** Decimals that were met before with more or fewer digits. */
  merged: 'Merged',
  values: 'Values',
  numbers: 'Numbers',
  /** Milliseconds since the epoch. */
  dates: 'Dates',
  lengths: 'Lengths',
  /** These two only serve to make the profile. */
  folded: 'Folded',
  spellings: 'Spellings',
} as const;

/** What a profile's report has in place of a job's file. */
export const PROFILE_PROGRAM = 'maptally profile';

/** Also of one that is running or broke off. */
export const isProfile = ({ job }: { job?: { file: string } | undefined }): boolean => job?.file === PROFILE_PROGRAM;

const own = (name: string): CounterName => ({ group: 'Profile', name });

export const PROFILE_COUNTER = {
  unreadable: own('UNREADABLE_ROWS'),
  ambiguous: own('AMBIGUOUS_ROWS'),
  unmaskable: own('UNMASKABLE_ROWS'),
  unlisted: own('UNLISTED_CELLS'),
  /** Distinct counts. */
  columns: own('COLUMNS'),
  advice: own('ADVICE'),
  totalLabels: own('TOTAL_LABELS'),
} as const;

export type ColumnType =
  'integer' | 'decimal' | 'boolean' | 'date' | 'timestamp' | 'text' | 'list' | 'object' | 'bytes';

const DATE_FORMS = [
  ...(['YYYY-MM-DD', 'YYYY/MM/DD', 'MM/DD/YYYY', 'DD/MM/YYYY', 'DD.MM.YYYY', 'DD-MM-YYYY', 'MM-DD-YYYY'] as const),
  ...(['DD Mon YYYY', 'Mon DD YYYY', 'MM/DD/YY', 'DD/MM/YY', 'DD.MM.YY', 'DD-MM-YY', 'MM-DD-YY', 'DD Mon YY'] as const),
];

export type DateForm = (typeof DATE_FORMS)[number];

const DATE_KINDS = Object.fromEntries([
  ...DATE_FORMS.map((form) => [form, 'date']),
  ...DATE_FORMS.map((form) => [`${form} hh:mm`, 'timestamp']),
]) as Record<DateForm | `${DateForm} hh:mm`, 'date' | 'timestamp'>;

/** The group that counts each kind of cell, and the type of a column of them. */
export const CELL_KINDS = {
  Integer: 'integer',
  Decimal: 'decimal',
  /** The infinities too. */
  NaN: 'decimal',
  Boolean: 'boolean',
  Text: 'text',
  /** Digits that a number would not keep, such as 02134, +41791234567 and 8E11. */
  Code: 'text',
  /** A number that `row.number` does not read, such as $1,200 and 12%. */
  Formatted: 'text',
  List: 'list',
  Object: 'object',
  Bytes: 'bytes',
  ...DATE_KINDS,
} as const satisfies Record<string, ColumnType>;

export type CellKind = keyof typeof CELL_KINDS;

/** Something that is odd in a column, or about some rows. */
export interface Oddity {
  /** In words, with its count. */
  what: string;
  counter: CounterName;
}

export interface ColumnProfile<Sample = unknown> {
  name: string;
  /** That of most of its cells. */
  type: ColumnType | 'empty';
  /** Of dates. */
  form?: string | undefined;
  /** Empty cells, nulls, and records without the field. */
  empty: number;
  /** Absent for lists and objects. */
  distinct?: number | undefined;
  distinctIsExact?: boolean | undefined;
  /** Of numbers, and of dates as ISO text. */
  min?: number | string | undefined;
  max?: number | string | undefined;
  mean?: number | undefined;
  /** It has integers past 2^53, so its range, its mean and its histogram are of the nearest numbers. */
  rounded?: true | undefined;
  /** Of texts, lists and bytes. */
  lengths?: { min: number; max: number } | undefined;
  /** Of the numbers, the dates or the lengths. */
  histogram?: Bin[] | undefined;
  /** The first record of each of the furthest values in the histogram's bins of outliers. */
  outliers?: Sample[] | undefined;
  top: CommonValue[];
  oddities: Oddity[];
  /** The first records of each oddity. */
  odd: (Sample & { counter: CounterName })[];
  masked?: true | undefined;
}

/** What a job would have refused to guess, and what the profile has taken instead. */
export interface Doubt {
  problem: string;
  advice?: string | undefined;
  assumed?: string | undefined;
}

/** How the input was read. */
export interface InputReading {
  /** As a job would write it, such as `csv({ header: false })`. */
  input: string;
  format: string;
  encoding?: string | undefined;
  compression?: string | undefined;
  delimiter?: string | undefined;
  header?: boolean | undefined;
  doubts: Doubt[];
}

/** `Sample` is the report's `Place`. */
export interface Profile<Sample = unknown> extends InputReading {
  /** Those that could be read. */
  records: number;
  oddities: Oddity[];
  odd: ColumnProfile<Sample>['odd'];
  /** What would make the other records readable. */
  advice: string[];
  columns: ColumnProfile<Sample>[];
}

/** The group of the distribution that has a column's range and its histogram. */
export function measuresGroupOf(type: ColumnProfile['type']): string {
  if (type === 'date' || type === 'timestamp') return PROFILE_GROUP.dates;
  return type === 'integer' || type === 'decimal' ? PROFILE_GROUP.numbers : PROFILE_GROUP.lengths;
}

/** The least and the greatest number of a column's histogram. */
export function endsOf({ type, min, max, lengths }: ColumnProfile): { min: number; max: number } {
  const numberOf = (end: number | string | undefined): number =>
    typeof end === 'string' ? Date.parse(type === 'date' ? end : `${end}Z`) : Number(end);
  return lengths ?? { min: numberOf(min), max: numberOf(max) };
}

// These word a column alike for the console, the pages and a comparison. Every share is one of all records.

export const typeText = ({ type, form }: ColumnProfile): string => (form ? `${type}, ${form}` : type);

export const emptyText = ({ empty }: ColumnProfile, records: number): string =>
  empty === 0 ? '0' : `${grouped(empty)} (${percent(empty / records)})`;

export const distinctText = ({ distinct, distinctIsExact }: ColumnProfile): string | undefined =>
  distinct === undefined ? undefined : `${distinctIsExact ? '' : '~'}${grouped(distinct)}`;

const endText = (end: number | string | undefined): string => (typeof end === 'string' ? end : grouped(end!));

/** Of its values or, for a column that has `lengths`, of those. */
export function rangeText({ min, max, lengths, rounded }: ColumnProfile): string | undefined {
  const ends = new Set(lengths ? [lengths.min, lengths.max] : [min, max]);
  if (ends.has(undefined)) return undefined;
  return (rounded ? '~' : '') + [...ends].map(endText).join(' to ');
}

/** It gives no count, since their bin also holds the ordinary end of the tail. */
export function outliersText(column: ColumnProfile): string | undefined {
  const { histogram = [], lengths } = column;
  const { min, max } = lengths ?? column;
  const reaches = [
    ...(histogram.at(-1)?.outliers ? [`up to ${endText(max)}`] : []),
    ...(histogram[0]?.outliers ? [`down to ${endText(min)}`] : []),
  ];
  return reaches.length > 0 ? `far outliers${lengths ? ' in length' : ''}, ${reaches.join(' and ')}` : undefined;
}
