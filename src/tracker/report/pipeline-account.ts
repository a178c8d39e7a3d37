import { Ledger } from '../../base/counters/built-in.js';
import { addCounts, type ByCounter, emptyByCounter, entriesOf, getAt, setAt } from '../../base/counters/by-counter.js';
import {
  type CounterColumns,
  type CounterTable,
  kindOfCounter,
  type Phase,
  sortedTable,
} from '../../base/counters/counter-table.js';
import { addIntegers, type Integer } from '../../base/counters/integer.js';
import { parentOf } from '../../base/files/paths.js';
import { rejectsFileName, SAMPLES_PER_COUNTER } from './evidence.js';
import { LEDGER_CLASSES } from './input-ledgers.js';
import { isStepOutput } from './lasting-paths.js';
import {
  countTasks,
  type Finding,
  type InputFile,
  leadingAttempt,
  type Place,
  type Quarantine,
  type Report,
  type Statistics,
  type StepReport,
} from './report.js';
import { stepLabel } from './steps.js';

// A pipeline's report adds up those of its steps: in its driver while that lives, and from the history if it has died.

/** One call of `step`, with the latest report of its run once there is one. */
export interface CalledStep extends Pick<StepReport, 'id' | 'name' | 'round' | 'sources' | 'reused'> {
  report: Report | undefined;
}

const reportsOf = (steps: readonly CalledStep[]): Report[] => steps.flatMap(({ report }) => report ?? []);

/** The ledger has each record from outside once, or every step would dilute the share of those that were set aside. */
export function totalsOf(reports: readonly Pick<Report, 'counters' | 'tasks'>[]): CounterTable {
  const totals: CounterTable = emptyByCounter();
  for (const [counter, own] of reports.flatMap(({ counters }) => [...entriesOf(counters)])) {
    const { empty, merge } = kindOfCounter(counter);
    const [map, reduce, total] = (['map', 'reduce', 'total'] as const).map((column) =>
      merge(getAt(totals, counter)?.[column] ?? empty, own[column] ?? empty),
    );
    setAt<CounterColumns>(totals, counter, { map: map!, reduce: reduce!, total: total! });
  }
  const firstReaders = reports
    .flatMap(({ tasks = [] }) => tasks)
    .filter(({ phase, alreadyCounted }) => phase === 'map' && !alreadyCounted)
    .map((task) => leadingAttempt(task)?.counters ?? {});
  for (const counter of [Ledger.RECORDS_READ, ...Object.values(LEDGER_CLASSES)]) {
    const total = firstReaders.reduce<Integer>((sum, own) => addIntegers(sum, getAt(own, counter) ?? 0), 0);
    if (getAt(totals, counter)) setAt<CounterColumns>(totals, counter, { map: total, reduce: 0, total });
  }
  return sortedTable(totals);
}

/** In an update: the same for only the maps that have run. */
function addedBy(reports: readonly Report[]): Pick<Report, 'added' | 'rejectedBefore' | 'rejectedEarlier'> {
  if (!reports.some(({ added }) => added)) return {};
  return {
    added: totalsOf(
      reports.map(({ added = {}, tasks = [] }) => ({ counters: added, tasks: tasks.filter(({ kept }) => !kept) })),
    ),
    rejectedBefore: reports.reduce((all, { rejectedBefore = 0 }) => all + rejectedBefore, 0) || undefined,
    rejectedEarlier: reports.flatMap(({ rejectedEarlier = [] }) => rejectedEarlier),
  };
}

/** Sketches of different steps measure different things, so each step keeps its own, from its last run. */
export function statisticsOf(steps: readonly (readonly [name: string, Statistics | undefined])[]): Statistics {
  const gathered = <T>(tableOf: (own: Statistics) => ByCounter<T> | undefined): ByCounter<T> | undefined => {
    const all = emptyByCounter<T>();
    for (const [step, own = {}] of new Map(steps))
      for (const [group, named] of Object.entries(tableOf(own) ?? {})) all[`${step}.${group}`] = named;
    return Object.keys(all).length > 0 ? all : undefined;
  };
  return { distributions: gathered((own) => own.distributions), distincts: gathered((own) => own.distincts) };
}

function samplesOf(reports: readonly Report[]): Report['samples'] {
  const samples = emptyByCounter<Place[]>();
  for (const [counter, places] of reports.flatMap((report) => [...entriesOf(report.samples)]))
    setAt(samples, counter, [...(getAt(samples, counter) ?? []), ...places].slice(0, SAMPLES_PER_COUNTER));
  return samples;
}

/** Each step's lies inside the pipeline's. */
function quarantineOf(reports: readonly Report[]): Quarantine | undefined {
  const all: Quarantine = { folder: '', files: [], records: 0, byCounter: emptyByCounter() };
  for (const { id, rejects, tasks = [] } of reports) {
    if (!rejects) continue;
    all.folder = parentOf(rejects.folder);
    const attempts = tasks.flatMap(({ alreadyCounted, attempts }) => (alreadyCounted ? attempts : []));
    const later = new Set(attempts.map((attempt) => rejectsFileName(attempt.id)));
    for (const file of rejects.files)
      all.files.push({ ...file, name: `${id}/${file.name}`, alreadyCounted: later.has(file.name) || undefined });
    all.records += rejects.records;
    addCounts(all.byCounter, rejects.byCounter);
    if (rejects.hiddenPaths) all.hiddenPaths = { ...all.hiddenPaths, ...rejects.hiddenPaths };
  }
  return all.records > 0 ? all : undefined;
}

/** Of a step that ran many times, a rule's first finding stands for all. */
export function findingsOf(steps: readonly CalledStep[]): Finding[] {
  const first = new Map<string, Finding>();
  for (const step of steps) {
    for (const finding of step.report?.findings ?? []) {
      const key = `${step.name} ${finding.rule}`;
      if (!first.has(key))
        first.set(key, { ...finding, evidence: `In the step ${stepLabel(step)}: ${finding.evidence}` });
    }
  }
  return [...first.values()];
}

/** The files that the command gave, and then those that only steps have named. `shown` makes two forms of a path one. */
function withFilesOfSteps(
  given: readonly InputFile[] = [],
  ofSteps: (readonly [step: CalledStep, files: readonly InputFile[] | undefined])[],
  shown: (path: string) => string,
): InputFile[] {
  const known = new Set(given.map(({ path }) => shown(path)));
  const all = [...given];
  for (const [{ name }, files = []] of ofSteps) {
    for (const { alreadyCounted: _, ...file } of files) {
      if (isStepOutput(file.path) || known.has(shown(file.path))) continue;
      known.add(shown(file.path));
      all.push({ ...file, namedBy: name });
    }
  }
  return all;
}

/** Of the steps that have not succeeded, each by the size of its input. Nobody knows which steps are still to come. */
function progressOf(reports: readonly Report[], ended: boolean): Report['progress'] {
  const open = reports.filter(({ state }) => state !== 'SUCCEEDED');
  const shareOf = (phase: Phase): number => {
    let [done, all] = [0, 0];
    for (const { inputs = [], progress, tasks } of open) {
      if (!tasks?.some((task) => task.phase === phase)) continue;
      const bytes = inputs.reduce((sum, file) => sum + file.bytes, 0) || 1;
      done += bytes * (progress?.[phase] ?? 0);
      all += bytes;
    }
    return open.length > 0 ? done / (all || 1) : Number(ended);
  };
  return { map: shareOf('map'), reduce: shareOf('reduce') };
}

export function stepReportOf({ id, name, round, sources, reused, report }: CalledStep, ended: boolean): StepReport {
  const { state = ended ? 'KILLED' : 'RUNNING', startedAt, finishedAt, progress, tasks, counters } = report ?? {};
  return {
    ...{ id, name, round, state, startedAt, finishedAt, progress, sources, reused },
    tasks: tasks && countTasks(tasks),
    counters: counters ?? emptyByCounter(),
    added: report?.added,
    params: report?.params,
  };
}

/** All that a pipeline's report has from its steps. */
export function accountOf(
  steps: readonly CalledStep[],
  given: Pick<Report, 'inputs' | 'sideFiles'>,
  { ended, shownPath = String }: { ended: boolean; shownPath?: (path: string) => string },
) {
  const reports = reportsOf(steps);
  const lastRounds = new Set(new Map(steps.map((step) => [step.name, step])).values());
  const judged = steps.filter(
    (step) => step.report?.error?.code === 'CHECK_FAILED' || (lastRounds.has(step) && step.report?.final),
  );
  const files = (kind: keyof typeof given): InputFile[] =>
    withFilesOfSteps(
      given[kind],
      steps.map((step) => [step, step.report?.[kind]]),
      shownPath,
    );
  return {
    steps: steps.map((step) => ({
      ...stepReportOf(step, ended),
      samples: judged.includes(step) ? step.report!.samples : undefined,
    })),
    inputs: files('inputs'),
    sideFiles: files('sideFiles'),
    progress: progressOf(reports, ended),
    counters: totalsOf(reports),
    ...addedBy(reports),
    samples: samplesOf(reports),
    ...statisticsOf(steps.map(({ name, report }) => [name, report])),
    rejects: quarantineOf(reports),
    checks: judged.flatMap((step) =>
      step.report!.checks.map((check) => ({
        ...check,
        step: stepLabel(step),
        counters: check.counters?.map((counter) => ({ ...counter, step: step.id })),
      })),
    ),
  } satisfies Partial<Report>;
}
