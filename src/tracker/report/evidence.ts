import type { ByCounter } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { OutsideRead } from '../../base/files/outside-reads.js';
import type { EmittingRecord, PassedOver, Place, TaskReport } from './report.js';

export const SAMPLES_PER_COUNTER = 5;
export const SAMPLES_PER_JOB = 10_000;

/** The bytes that a reader went through. Each split must start where the one before it ended. */
export interface Span {
  start: number;
  end: number;
  lines: number;
}

export interface Sample {
  counter: CounterName;
  place: Place;
}

export type StatisticKind = 'distribution' | 'distinct';

export interface Extreme {
  value: number;
  place: Place | undefined;
}

/** What an attempt, or one range of its keys, adds to a distribution or a distinct count. */
export interface StatisticShare extends CounterName {
  kind: StatisticKind;
  /** Of its sketch. */
  state: string;
  least?: Extreme | undefined;
  greatest?: Extreme | undefined;
  /** Of a profile: its few least and greatest different numbers. Only the whole run knows which of them are outliers. */
  outermost?: Extreme[] | undefined;
  masked?: true | undefined;
}

/** By field: true if some record had it, or else another name that may stand for it. */
export type FieldsFound = Record<string, true | string>;

/** What an attempt knows beside its counters. Its line numbers count from the start of its span. */
export interface Evidence {
  /** Of a map's last piece. */
  span?: Span | undefined;
  samples: Sample[];
  statistics?: StatisticShare[] | undefined;
  passedOver?: PassedOver | undefined;
  rejects?: { records: number; byCounter: ByCounter<number> } | undefined;
  /** Of a range of a reducer's keys: where the groups that it has skipped start in its file of rejects. */
  skippedGroupsAt?: number;
  outputFiles?: number;
  /** In a join: how many values of each input the reducer has put in quarantine. */
  quarantinedByInput?: Record<string, number>;
  emittingRecords?: EmittingRecord[];
  /** Of a map in a job with several inputs: a sample of its keys, packed. No report holds it. */
  keys?: string | undefined;
  /** Of the fields that aggregates name. */
  fields?: FieldsFound;
  /** Of a schema's fields, if the map has read only a piece of a file. */
  schemaFields?: { file: string; found: FieldsFound };
  hotKey?: TaskReport['hotKey'];
  /** Whether `map` or `reduce` returned a value, which is never written. `condition && ctx.emit(…)` returns none. */
  returned?: true;
  /** By their cause, of which the job shows each once. */
  warnings?: Record<string, string>;
  /** Absent if its code cannot read files or variables by itself. They never reach a report. */
  reads?: OutsideRead[] | undefined;
}

/** The name of an attempt's file in the quarantine. */
export const rejectsFileName = (attempt: string): string => `${attempt}.rejects`;
