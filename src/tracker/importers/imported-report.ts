import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { counterDisplayName, GROUP } from '../../base/counters/built-in.js';
import { emptyByCounter, entriesOf, getAt, setAt } from '../../base/counters/by-counter.js';
import { type CounterName, counterLabel } from '../../base/counters/counter-name.js';
import {
  type CounterColumns,
  type CounterTable,
  kindOfCounter,
  sortedTable,
} from '../../base/counters/counter-table.js';
import { stringifyExactJson } from '../../base/text/exact-json.js';
import { printable, shorten } from '../../base/text/printable.js';
import { grouped } from '../../base/text/units.js';
import { MAP_INPUT_BYTES } from '../../hadoop/logs/printed-names.js';
import type { Failure, ImportSource, Report } from '../report/report.js';

export type CounterRow = readonly [CounterName, CounterColumns];

type Maybe<T> = { [Key in keyof T]?: T[Key] | undefined };

/** What a source says about one job. */
export interface JobFacts extends Maybe<Omit<Report, 'source' | 'counters'>> {
  source: ImportSource;
  state: Report['state'];
  rows: readonly CounterRow[];
  /** Besides the counters, what tells this job from others if it has no id. */
  distinguishedBy?: string | undefined;
}

export const CONTENT_ID_PREFIX = 'job_imported_';
const LONGEST_MESSAGE = 2000;
const LONGEST_STACK = 16_000;
const FILE_INPUT_BYTES: CounterName = { group: GROUP.fileInput, name: 'BYTES_READ' };

export function withoutUndefined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

export function digestOf(content: unknown): string {
  return createHash('sha256').update(stringifyExactJson(content)).digest('hex').slice(0, 16);
}

/** Whether the id was made from the content, because the source has none. */
export const isContentId = (id: string): boolean => id.startsWith(CONTENT_ID_PREFIX);

/** Hadoop's diagnostics are a message and, often, a Java stack trace. */
export function failureFrom(state: 'FAILED' | 'KILLED', diagnostics: string | undefined): Failure {
  const text = diagnostics?.replace(/^[,\s]+/, '').trimEnd() || 'The source gives no reason.';
  const stackStart = text.indexOf('\n\tat ');
  const message = shorten(stackStart < 0 ? text : text.slice(0, stackStart), LONGEST_MESSAGE);
  const failed = /Timed out after \d+ secs/.test(message) ? 'TIMED_OUT' : 'JOB_THREW';
  return {
    code: state === 'KILLED' ? 'KILLED' : failed,
    message,
    ...(stackStart >= 0 && { stack: shorten(text, LONGEST_STACK) }),
  };
}

function rowLabel({ group, name }: CounterName): string {
  const displayName = counterDisplayName(group, name).trim();
  return printable(displayName === name ? counterLabel({ group, name }) : `"${displayName}" (${name})`);
}

/** A warning, if the row's columns do not make its total. */
export function mismatch([counter, { map, reduce, total }]: CounterRow): string | undefined {
  // Job counters belong to no phase.
  if (map === null || reduce === null || counter.group === GROUP.job) return undefined;
  const expected = kindOfCounter(counter).merge(map, reduce);
  if (expected === total) return undefined;
  const sum = `Map ${grouped(map)} and Reduce ${grouped(reduce)} make ${grouped(expected)}`;
  return `The row ${rowLabel(counter)} does not add up: ${sum}, but Total is ${grouped(total)}.`;
}

/** A name with two values belongs to two counters that the source does not tell apart, so neither is kept. */
function tableOf(rows: readonly CounterRow[], warnings: string[]): { counters: CounterTable; isWhole: boolean } {
  const table = emptyByCounter<CounterColumns>();
  const ambiguous = emptyByCounter<true>();
  const is = (a: CounterName, b: CounterName): boolean => a.group === b.group && a.name === b.name;
  // Hadoop 1.x prints both, with different values; then the old one has to keep its name.
  const hasInputBytes = rows.some(([counter]) => is(counter, FILE_INPUT_BYTES));
  for (const row of rows) {
    const counter = !hasInputBytes && is(row[0], MAP_INPUT_BYTES) ? FILE_INPUT_BYTES : row[0];
    const earlier = getAt(table, counter);
    if (earlier && !isDeepStrictEqual(earlier, row[1])) setAt(ambiguous, counter, true);
    if (earlier) continue;
    const warning = mismatch(row);
    if (warning) warnings.push(warning);
    setAt(table, counter, row[1]);
  }
  const kept = emptyByCounter<CounterColumns>();
  for (const [counter, columns] of entriesOf(table)) {
    if (getAt(ambiguous, counter))
      warnings.push(`${rowLabel(counter)} is listed with different values, so it is left out.`);
    else setAt(kept, counter, columns);
  }
  return { counters: sortedTable(kept), isWhole: Object.keys(ambiguous).length === 0 };
}

/** The report of an imported job. Its name is empty if the source has none. */
export function importedReport({ id, name, rows, distinguishedBy, ...facts }: JobFacts): Report {
  const warnings = [...(facts.warnings ?? [])];
  const { counters, isWhole } = tableOf(rows, warnings);
  const totals = Array.from(entriesOf(counters), ([counter, { total }]) => [counter, total]);
  const incomplete = facts.incomplete ?? (rows.length === 0 ? 'The source holds no counters for this job.' : undefined);
  return withoutUndefined({
    id: id ?? CONTENT_ID_PREFIX + digestOf([totals, distinguishedBy]),
    name: name ?? '',
    ...facts,
    final: facts.state === 'SUCCEEDED',
    incomplete,
    mayLackCounters: facts.mayLackCounters || !isWhole || undefined,
    counters,
    samples: emptyByCounter(),
    checks: [],
    findings: [],
    warnings,
  });
}
