import { GROUP, TaskCounter } from '../../base/counters/built-in.js';
import { addCounts, emptyByCounter, getAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { approximate } from '../../base/counters/counter-table.js';
import type { CounterQuery } from '../../base/counters/resolve-counter.js';
import type { Measures, Quarantine, StepReport } from './report.js';

export const stepLabel = ({ name, round }: Pick<StepReport, 'name' | 'round'>): string =>
  round > 1 ? `${name} #${round}` : name;

/** Each round of a step has a history of its own, so that a loop is never compared with itself. */
export const historyNameOf = (pipeline: string, step: Pick<StepReport, 'name' | 'round'>): string =>
  `${pipeline} › ${stepLabel(step)}`;

/** The step that a query starts with, if it is one of these, and the rest of the query. */
export function stepIn(query: CounterQuery, names: readonly string[]): [step: string | undefined, rest: CounterQuery] {
  const [first, ...rest] = query.group?.split('.') ?? [];
  return names.includes(first!)
    ? [first, { group: rest.join('.') || undefined, name: query.name }]
    : [undefined, query];
}

/** Where a query looks: in the last run of the step that it names, or else in the run's own totals. */
export function scopeOf(run: Measures, query: CounterQuery): [scope: Measures, rest: CounterQuery] {
  const { steps = [] } = run;
  const [step, rest] = stepIn(
    query,
    steps.map(({ name }) => name),
  );
  return [steps.findLast(({ name }) => name === step) ?? run, rest];
}

/** To one of its named outputs or, without a name, to all its outputs. The empty name means what it has emitted. */
export function recordsWritten({ counters }: Pick<StepReport, 'counters'>, output?: string): number {
  const total = (counter: CounterName): number | undefined =>
    getAt(counters, counter) && approximate(counters, counter);
  const emitted = total(TaskCounter.REDUCE_OUTPUT_RECORDS) ?? total(TaskCounter.MAP_OUTPUT_RECORDS) ?? 0;
  const names = output === undefined ? ['', ...Object.keys(counters[GROUP.outputs] ?? {})] : [output];
  return names.reduce((all, name) => all + (name ? (total({ group: GROUP.outputs, name }) ?? 0) : emitted), 0);
}

/** A pipeline's quarantine has a folder for each step. */
export function quarantineOfStep(all: Quarantine | undefined, step: string): Quarantine | undefined {
  const own = all?.files.filter(({ name }) => name.startsWith(`${step}/`)) ?? [];
  const files = own.map(({ alreadyCounted: _, ...file }) => file);
  if (files.length === 0) return undefined;
  const byCounter = emptyByCounter<number>();
  for (const file of files) addCounts(byCounter, file.byCounter ?? {});
  return { folder: all!.folder, files, byCounter, records: files.reduce((sum, { records }) => sum + records, 0) };
}
