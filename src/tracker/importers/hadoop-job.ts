import { GROUP } from '../../base/counters/built-in.js';
import { emptyByCounter, entriesOf, getAt } from '../../base/counters/by-counter.js';
import { addToTable, type CounterColumns, type CounterValues, type Phase } from '../../base/counters/counter-table.js';
import { unreadableInput } from '../../base/errors/maptally-error.js';
import { quote } from '../../base/text/printable.js';
import { type AttemptStatus, leadingAttempt, type TaskReport } from '../report/report.js';
import type { CounterRow, JobFacts } from './imported-report.js';

// What a history file and the JobHistory Server, which serves the same records, have in common.

export type EndState = Extract<AttemptStatus, 'SUCCEEDED' | 'FAILED' | 'KILLED'>;

export function endStateOf(state: string | undefined): EndState | undefined {
  if (state === 'ERROR') return 'FAILED';
  return state === 'SUCCEEDED' || state === 'FAILED' || state === 'KILLED' ? state : undefined;
}

export function emptyTask(id: string): TaskReport {
  const [, letter, index] = /^task_\w+_([mr])_(\d{1,9})$/.exec(id) ?? [];
  if (!letter) throw unreadableInput(`${quote(id)} is not the id of a map or reduce task.`);
  return { id, phase: letter === 'm' ? 'map' : 'reduce', index: Number(index), state: 'PENDING', attempts: [] };
}

/** Maps before reducers, and attempts by number. */
export function inTaskOrder(tasks: Iterable<TaskReport>): TaskReport[] {
  const numberOf = (id: string): number => Number(id.slice(id.lastIndexOf('_') + 1));
  return Array.from(tasks, (task) => ({
    ...task,
    attempts: task.attempts.toSorted((a, b) => numberOf(a.id) - numberOf(b.id)),
  })).sort((a, b) => (a.phase === b.phase ? a.index - b.index : a.phase === 'map' ? -1 : 1));
}

export const orAbsent = (values: CounterValues): CounterValues | undefined =>
  Object.keys(values).length > 0 ? values : undefined;

/** A counter that a phase does not list is 0 there, unless the source lists nothing for either phase. */
export function rowsOf(totals: CounterValues, phases: Record<Phase, CounterValues>): CounterRow[] {
  const hasPhases = [phases.map, phases.reduce].some(orAbsent);
  return Array.from(entriesOf(totals), ([counter, total]) => {
    const absent = hasPhases || counter.group === GROUP.job ? 0 : null;
    return [
      counter,
      { map: getAt(phases.map, counter) ?? absent, reduce: getAt(phases.reduce, counter) ?? absent, total },
    ];
  });
}

/** Hadoop records no totals for a job that did not succeed. */
export function sumOfTasks(tasks: readonly TaskReport[]): Pick<JobFacts, 'rows' | 'incomplete'> {
  const table = emptyByCounter<CounterColumns>();
  for (const task of tasks) {
    const counters = leadingAttempt(task)?.counters;
    if (counters) addToTable(table, counters, task.phase);
  }
  return {
    rows: [...entriesOf(table)],
    incomplete: 'Hadoop kept no totals for this job. Only tasks that succeeded are counted, and no job counters.',
  };
}
