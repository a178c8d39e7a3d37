import { GROUP, type JobCounterName, type TaskCounterName } from '../../../base/counters/built-in.js';
import { getAt } from '../../../base/counters/by-counter.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import type { CounterColumns, CounterTable, Phase } from '../../../base/counters/counter-table.js';
import { durationOf, type Finding, leadingAttempt, type Report, type TaskReport } from '../../report/report.js';

export type Rule = (facts: Facts) => Finding | undefined;

export interface TaskFacts {
  task: TaskReport;
  milliseconds: number;
  counter(name: TaskCounterName): number;
}

/** A report as the rules read it. What it does not hold is NaN, which fails every comparison and so raises nothing. */
export class Facts {
  constructor(
    readonly report: Report,
    /** The counters of earlier clean runs of the same name. */
    readonly baseline: readonly CounterTable[],
    /** The id of the latest of those. */
    readonly lastGoodRun?: string,
  ) {}

  /** Whether tasks start in milliseconds, as ours do, and not in seconds, as containers do. */
  get embedded(): boolean {
    return this.report.source === 'local';
  }

  get milliseconds(): number {
    return durationOf(this.report) ?? Number.NaN;
  }

  value(counter: CounterName, column: keyof CounterColumns = 'total'): number {
    return Number(getAt(this.report.counters, counter)?.[column] ?? Number.NaN);
  }

  task(name: TaskCounterName, column?: keyof CounterColumns): number {
    return this.value({ group: GROUP.task, name }, column);
  }

  /** Job counters are absent until they are raised. */
  job(name: JobCounterName): number {
    return this.value({ group: GROUP.job, name }) || 0;
  }

  taskCount(phase: Phase): number {
    const plural = phase === 'map' ? 'MAPS' : 'REDUCES';
    const kept =
      this.job(`TOTAL_LAUNCHED_${plural}`) - this.job(`NUM_FAILED_${plural}`) - this.job(`NUM_KILLED_${plural}`);
    return this.report.tasks?.filter((task) => task.phase === phase).length ?? (kept > 0 ? kept : Number.NaN);
  }

  /** The tasks of a phase that succeeded. */
  winners(phase: Phase): TaskFacts[] {
    return (this.report.tasks ?? []).flatMap((task) => {
      const attempt = leadingAttempt(task);
      if (task.phase !== phase || attempt?.state !== 'SUCCEEDED') return [];
      const counter = (name: TaskCounterName): number =>
        Number(getAt(attempt.counters ?? {}, { group: GROUP.task, name }) ?? Number.NaN);
      return [{ task, milliseconds: durationOf(attempt) ?? Number.NaN, counter }];
    });
  }
}

export const sumOf = (numbers: readonly number[]): number => numbers.reduce((sum, number) => sum + number, 0);

export function medianOf(numbers: readonly number[]): number {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[sorted.length >> 1]! + sorted[(sorted.length - 1) >> 1]!) / 2;
}
