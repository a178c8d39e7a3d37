import { GROUP, Ledger, TaskCounter } from '../../base/counters/built-in.js';
import { addCounts, emptyByCounter, getAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { approximate } from '../../base/counters/counter-table.js';
import type { Integer } from '../../base/counters/integer.js';
import type { CounterQuery } from '../../base/counters/resolve-counter.js';
import { type Failure, type Measures, type Quarantine, type Report, type StepReport, shareDone } from './report.js';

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

export const stepsUnderWay = ({ steps = [] }: Pick<Report, 'steps'>): { label: string; share: number }[] =>
  steps.filter(({ state }) => state === 'RUNNING').map((step) => ({ label: stepLabel(step), share: shareDone(step) }));

/** Why a pipeline that has ended with this error has stopped the steps that were still under way. */
export function whyStopped({ code, step }: Pick<Failure, 'code' | 'step'>): string {
  if (step) return `It was stopped because the step ${step.name} ${code === 'KILLED' ? 'was killed' : 'failed'}.`;
  return `It was stopped because its pipeline ${code === 'KILLED' ? 'was killed' : 'failed'}.`;
}

/** For a list of steps, in which a pipeline that was killed as a whole needs no word on each. */
export const stoppedText = ({ id, state }: StepReport, error: Failure | undefined): string | undefined =>
  state === 'KILLED' && error && error.step?.id !== id && (error.step || error.code !== 'KILLED')
    ? whyStopped(error)
    : undefined;

/** The records that a run has read from outside, or `none` if it has no count. */
export function recordsTakenIn(
  { counters, steps, countsOnce }: Pick<Report, 'counters' | 'steps' | 'countsOnce'>,
  none?: Integer,
): Integer | undefined {
  if (!steps || countsOnce)
    return (getAt(counters, Ledger.RECORDS_READ) ?? getAt(counters, TaskCounter.MAP_INPUT_RECORDS))?.total ?? none;
  // Version 0.2 stored only the sums over all steps, so it is known only if one step has read the files and nothing else.
  const inputsOf = ({ sources }: StepReport): StepReport['sources'] => sources.filter(({ isSideFile }) => !isSideFile);
  const [reader, ...others] = steps.filter((step) => inputsOf(step).some((source) => !source.step));
  if (!reader) return none;
  return others.length > 0 || inputsOf(reader).some((source) => source.step) ? undefined : recordsTakenIn(reader, none);
}

/**
 * To one of its named outputs or, without a name, to all its outputs. The empty name means what it has emitted.
 * The output of a step that did not succeed is discarded.
 */
export function recordsWritten({ counters, state, tasks }: StepReport, output?: string): number {
  if (state !== 'SUCCEEDED' && state !== 'RUNNING') return 0;
  const total = (counter: CounterName): number | undefined =>
    getAt(counters, counter) && approximate(counters, counter);
  const ofMaps = tasks?.reduce.total ? 0 : total(TaskCounter.MAP_OUTPUT_RECORDS);
  const emitted = total(TaskCounter.REDUCE_OUTPUT_RECORDS) ?? ofMaps ?? 0;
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
