import { Ledger } from '../../../base/counters/built-in.js';
import {
  addCounts,
  type ByCounter,
  emptyByCounter,
  entriesOf,
  getAt,
  setAt,
} from '../../../base/counters/by-counter.js';
import {
  type CounterColumns,
  type CounterTable,
  kindOfCounter,
  sortedTable,
} from '../../../base/counters/counter-table.js';
import { addIntegers, type Integer } from '../../../base/counters/integer.js';
import { rejectsFileName, SAMPLES_PER_COUNTER } from '../../../tracker/report/evidence.js';
import { LEDGER_CLASSES } from '../../../tracker/report/input-ledgers.js';
import {
  type Finding,
  leadingAttempt,
  type Place,
  type Quarantine,
  type Report,
  type Statistics,
} from '../../../tracker/report/report.js';
import { stepLabel } from '../../../tracker/report/steps.js';
import type { PipelineStep } from './pipeline-step.js';

// A pipeline's report adds up those of its steps.

const reportsOf = (steps: readonly PipelineStep[]): Report[] => steps.flatMap(({ report }) => report ?? []);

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

function quarantineOf(reports: readonly Report[], folder: string): Quarantine | undefined {
  const all: Quarantine = { folder, files: [], records: 0, byCounter: emptyByCounter() };
  for (const { id, rejects, tasks = [] } of reports) {
    if (!rejects) continue;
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

const labelOf = ({ call, round }: PipelineStep): string => stepLabel({ name: call.step, round });

/** Of a step that ran many times, a rule's first finding stands for all. */
export function findingsOf(steps: readonly PipelineStep[]): Finding[] {
  const first = new Map<string, Finding>();
  for (const step of steps) {
    for (const finding of step.report?.findings ?? []) {
      const key = `${step.call.step} ${finding.rule}`;
      if (!first.has(key))
        first.set(key, { ...finding, evidence: `In the step ${labelOf(step)}: ${finding.evidence}` });
    }
  }
  return [...first.values()];
}

export function factsOf(steps: readonly PipelineStep[], rejectsFolder: string, ended: boolean) {
  const reports = reportsOf(steps);
  const lastRounds = new Set(new Map(steps.map((step) => [step.call.step, step])).values());
  const judged = steps.filter(
    (step) => step.report?.error?.code === 'CHECK_FAILED' || (lastRounds.has(step) && step.report?.final),
  );
  const under = reports.filter(({ state }) => state !== 'SUCCEEDED');
  const progress = (phase: 'map' | 'reduce'): number =>
    under.length > 0 ? Math.min(...under.map((report) => report.progress?.[phase] ?? 0)) : Number(ended);
  return {
    steps: steps.map((step) => ({
      ...step.summary(ended),
      samples: judged.includes(step) ? step.report!.samples : undefined,
    })),
    progress: { map: progress('map'), reduce: progress('reduce') },
    counters: totalsOf(reports),
    countsOnce: true,
    samples: samplesOf(reports),
    ...statisticsOf(steps.map(({ call, report }) => [call.step, report])),
    rejects: quarantineOf(reports, rejectsFolder),
    checks: judged.flatMap((step) =>
      step.report!.checks.map((check) => ({
        ...check,
        step: labelOf(step),
        counters: check.counters?.map((counter) => ({ ...counter, step: step.id })),
      })),
    ),
  } satisfies Partial<Report>;
}
