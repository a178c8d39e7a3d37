import type { ByCounter } from '../counters/by-counter.js';
import type { CounterName } from '../counters/counter-name.js';
import { plural } from '../text/units.js';
import type { PassedOver, Place, TaskReport } from './report.js';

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

/** What an attempt knows beside its counters. Its line numbers count from the start of its span. */
export interface Evidence {
  /** Of a map's last piece. */
  span?: Span | undefined;
  samples: Sample[];
  passedOver?: PassedOver | undefined;
  rejects?: { records: number; byCounter: ByCounter<number> } | undefined;
  hotKey?: TaskReport['hotKey'];
  /** By their cause, of which the job shows each once. */
  warnings?: Record<string, string>;
}

export const nothingPassedOver = (): PassedOver => ({ titleRows: 0, headerRows: 0, emptyRows: 0 });

export function addPassedOver(sum: PassedOver, more: PassedOver): void {
  sum.titleRows += more.titleRows;
  sum.headerRows += more.headerRows;
  sum.emptyRows += more.emptyRows;
}

/** The name of an attempt's file in the quarantine. */
export const rejectsFileName = (attempt: string): string => `${attempt}.rejects`;

export function passedOverText(passedOver: PassedOver | undefined): string | undefined {
  const rows = {
    'title row': passedOver?.titleRows,
    'header row': passedOver?.headerRows,
    'empty row': passedOver?.emptyRows,
  };
  const parts = Object.entries(rows).flatMap(([noun, count]) => (count ? [plural(count, noun)] : []));
  return parts.length > 0 ? `Passed over: ${parts.join(', ')}` : undefined;
}
