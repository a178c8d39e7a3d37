import { briefLabel } from '../../base/counters/brief-label.js';
import { GROUP, Ledger, TaskCounter } from '../../base/counters/built-in.js';
import { getAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { Phase } from '../../base/counters/counter-table.js';
import { printable, shellWord } from '../../base/text/printable.js';
import { isStepOutput, lastingPath } from './lasting-paths.js';
import type { InputFile, Quarantine, RejectsFile, Report } from './report.js';

// Which rejects are meant, on a page and on the command line alike.

export interface RejectFilter {
  /** A cause, or a built-in counter of bad records. */
  counter?: CounterName | undefined;
  phase?: Phase | undefined;
  /** The name of an input, the path of a file, or a part of paths. */
  file?: string | undefined;
  /** Or the row, in a file that has rows. */
  line?: number | undefined;
  /** Words, each found, in either case, in a record or a reason as they are shown. */
  search?: string | undefined;
}

const folded = (text: string): string => text.normalize().toLowerCase().trim();

/**
 * Whether a path is meant by what a person has typed or pasted. The closest reading that fits any input holds: a name or
 * a path as it is, then in either case, then as a part of paths, and last as words in them.
 */
export function pathTest(text: string, inputs: readonly InputFile[]): (path: string) => boolean {
  for (const form of [String, folded]) {
    const meant = inputs.filter(({ input, path }) =>
      [path, input ?? path].map((name) => form(name)).includes(form(text)),
    );
    const paths = new Set(meant.map(({ path }) => lastingPath(path)));
    if (paths.size > 0) return (path) => paths.has(path);
  }
  // A page shows …/in/a.csv, and the console ../in/a.csv. Both put the line after it.
  const part = folded(text)
    .replace(/^(?:(?:…|\.+)(?=[/\\])|[/\\]\.\.(?=[/\\]))+/, '')
    .replace(/, (?:line|row|byte) \d.*/, '');
  const words = inputs.some(({ path }) => folded(path).includes(part)) ? [part] : part.split(/\s+/);
  return (path) => words.every((word) => folded(path).includes(word));
}

const isSame = (a: CounterName, b: CounterName): boolean => a.group === b.group && a.name === b.name;

const SKIP_CAUSES = [TaskCounter.MAP_SKIPPED_RECORDS, TaskCounter.REDUCE_SKIPPED_RECORDS];

export const isSkip = (cause: CounterName): boolean => SKIP_CAUSES.some((each) => isSame(each, cause));

/** The cause under which the records of a counter are kept. */
function causeBehind(counter: CounterName): CounterName {
  if (isSame(counter, Ledger.RECORDS_SKIPPED)) return TaskCounter.MAP_SKIPPED_RECORDS;
  return isSame(counter, TaskCounter.REDUCE_SKIPPED_GROUPS) ? TaskCounter.REDUCE_SKIPPED_RECORDS : counter;
}

/** Whether a record that is kept for a cause is one of this counter's. Undefined if all are. */
export function causeTest(counter: CounterName | undefined): ((cause: CounterName) => boolean) | undefined {
  if (!counter || isSame(counter, Ledger.RECORDS_QUARANTINED)) return undefined;
  if (isSame(counter, Ledger.RECORDS_REJECTED)) return (cause) => !isSkip(cause) && cause.group !== GROUP.invalid;
  return (cause) => isSame(cause, causeBehind(counter));
}

export const phaseOfRejects = ({ name }: RejectsFile): Phase => (/_r_\d+_\d+\.rejects$/.test(name) ? 'reduce' : 'map');

/** A pipeline's ledger says what became of a record when it was first read, and later steps are not part of that. */
const isOutsideLedger = ({ alreadyCounted }: RejectsFile, counter: CounterName | undefined): boolean =>
  alreadyCounted === true &&
  [Ledger.RECORDS_REJECTED, Ledger.RECORDS_SKIPPED].some((each) => counter && isSame(each, counter));

/** The files that can hold such records. The ledger's RECORDS_REJECTED counts only those of the maps. */
export function filesFor(rejects: Quarantine | undefined, { counter, phase }: RejectFilter): RejectsFile[] {
  const meant = phase ?? (counter && isSame(counter, Ledger.RECORDS_REJECTED) ? 'map' : undefined);
  return (rejects?.files ?? []).filter(
    (file) =>
      (!meant || phaseOfRejects(file) === meant) && !isOutsideLedger(file, counter) && countIn(file, counter) !== 0,
  );
}

/** In one file: all records, or those of one counter. Undefined if only reading it can tell. */
export function countIn(
  { records, byCounter }: Pick<RejectsFile, 'records' | 'byCounter'>,
  counter: CounterName | undefined,
): number | undefined {
  if (!counter || isSame(counter, Ledger.RECORDS_QUARANTINED)) return records;
  if (!byCounter) return undefined;
  const count = (cause: CounterName): number => getAt(byCounter, cause) ?? 0;
  if (!isSame(counter, Ledger.RECORDS_REJECTED)) return count(causeBehind(counter));
  return SKIP_CAUSES.reduce((left, cause) => left - count(cause), records);
}

/** How many rejects stand behind a counter. */
export function rejectsBehind({ rejects }: Pick<Report, 'rejects'>, counter: CounterName): number {
  if (!rejects) return 0;
  const later = rejects.files.reduce(
    (all, file) => all + (isOutsideLedger(file, counter) ? (countIn(file, counter) ?? 0) : 0),
    0,
  );
  if (!isSame(counter, Ledger.RECORDS_REJECTED)) return countIn(rejects, counter)! - later;
  const ofMaps = rejects.files.reduce((all, file) => all + (phaseOfRejects(file) === 'map' ? file.records : 0), 0);
  return ofMaps - later - countIn(rejects, TaskCounter.MAP_SKIPPED_RECORDS)!;
}

/** The command that prints these rejects. */
export function rejectsCommand(id: string, { counter, phase, file, line, search }: RejectFilter = {}): string {
  const options = { counter: counter && briefLabel(counter), phase, input: file, line, search };
  const words = Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, String(value)],
  );
  return printable(['maptally', 'rejects', id, ...words].map(shellWord).join(' '));
}

/** Only a map's rejects are records of the input, and only if no step has made them. A pipeline's are printed by step. */
export function rawCommands({ id, steps, inputs = [], rejects }: Report, filter: RejectFilter): string[] {
  if (filter.phase === 'reduce') return [];
  const ofMaps: RejectFilter = { ...filter, phase: 'map' };
  const files = filesFor(rejects, ofMaps);
  const readers = steps
    ? steps.filter(
        (step) =>
          step.sources.every((source) => !source.step || source.isSideFile) &&
          files.some(({ name }) => name.startsWith(`${step.id}/`)),
      )
    : files.length > 0 && !inputs.some(({ path }) => isStepOutput(path))
      ? [{ id }]
      : [];
  return readers.map((reader) => `${rejectsCommand(reader.id, ofMaps)} --raw`);
}
