import { TaskCounter } from '../../../base/counters/built-in.js';
import { emptyByCounter, entriesOf, getAt, setAt } from '../../../base/counters/by-counter.js';
import type { CounterColumns, CounterTable, Phase } from '../../../base/counters/counter-table.js';
import { quote, shorten } from '../../../base/text/printable.js';
import { type AttemptReport, elapsedOf, type Report, type TaskReport } from '../../report/report.js';
import { runOfAttempt } from '../../report/story.js';
import { standingOfAttempt } from '../../report/trust.js';
import { HttpError } from '../http.js';
import { mapPage, pageOf } from './paging.js';
import {
  ATTEMPT_KINDS,
  type AttemptKind,
  type AttemptRow,
  type AttemptView,
  type TaskRow,
  type TasksView,
} from './views.js';

const TASKS_PER_PAGE = 100;
const LONGEST_NOTE = 200;
const INPUT_RECORDS = { map: TaskCounter.MAP_INPUT_RECORDS, reduce: TaskCounter.REDUCE_INPUT_RECORDS };

export interface TasksQuery {
  phase: Phase | undefined;
  /** Only tasks that have such an attempt. */
  having: AttemptKind | undefined;
  /** The longest attempt, or the most records, first. */
  sort: 'slowest' | 'records' | undefined;
  page: number;
}

const isOfKind = ({ state, speculative, reused }: AttemptReport, kind: AttemptKind): boolean =>
  kind === 'speculative' ? speculative === true : kind === (reused ? 'reused' : state);

function attemptRow(phase: Phase, whole: AttemptReport): AttemptRow {
  const { counters, log: _log, error, status, ...attempt } = whole;
  return {
    ...attempt,
    trust: standingOfAttempt(whole).trust,
    status: status && shorten(status, LONGEST_NOTE),
    problem: error && shorten(error.message, LONGEST_NOTE),
    recordsIn: getAt(counters ?? {}, INPUT_RECORDS[phase]),
  };
}

function taskRow({ id, phase, index, state, attempts }: TaskReport): TaskRow {
  return { id, phase, index, state, attempts: attempts.map((attempt) => attemptRow(phase, attempt)) };
}

function periodOf(report: Report, attempts: AttemptReport[], now: number): TasksView['span'] {
  const times = [report, ...attempts]
    .flatMap(({ state, startedAt, finishedAt }) => [startedAt, state === 'RUNNING' ? now : finishedAt])
    .filter((time) => time !== undefined)
    .sort((a, b) => a - b);
  return times.length > 0 ? { from: times[0]!, to: times.at(-1)! } : undefined;
}

export function tasksView(report: Report, { phase, having, sort, page }: TasksQuery): TasksView {
  const now = Date.now();
  const attempts = report.tasks?.flatMap((task) => task.attempts) ?? [];
  const measureOf = (task: TaskReport): number => {
    const records = ({ counters = {} }: AttemptReport): number =>
      Number(getAt(counters, INPUT_RECORDS[task.phase]) ?? 0);
    return Math.max(0, ...task.attempts.map((each) => (sort === 'records' ? records(each) : (elapsedOf(each) ?? 0))));
  };
  const chosen = report.tasks?.filter(
    (task) => (!phase || task.phase === phase) && (!having || task.attempts.some((each) => isOfKind(each, having))),
  );
  chosen?.sort((a, b) => (sort ? measureOf(b) - measureOf(a) : a.phase.localeCompare(b.phase) || a.index - b.index));
  const counts = ATTEMPT_KINDS.map((kind) => [kind, attempts.filter((each) => isOfKind(each, kind)).length]);
  return {
    tasks: chosen && mapPage(pageOf(chosen, page, TASKS_PER_PAGE), taskRow),
    span: periodOf(report, attempts, now),
    attempts: Object.fromEntries(counts),
  };
}

function findAttempt({ tasks = [] }: Report, id: string): [TaskReport, AttemptReport] {
  for (const task of tasks) {
    const attempt = task.attempts.find((each) => each.id === id);
    if (attempt) return [task, attempt];
  }
  throw new HttpError(404, `This run has no attempt ${quote(id)}.`, 'Choose one from its tasks.');
}

const withoutCounters = ({ counters: _, ...attempt }: AttemptReport): AttemptView['attempt'] => attempt;

export function attemptView(report: Report, id: string, findRun: (id: string) => Report | undefined): AttemptView {
  const [task, whole] = findAttempt(report, id);
  const attempt = withoutCounters(whole);
  // The first release kept only the winner's key, with the task.
  const hotKey = attempt.hotKey ?? (attempt.state === 'SUCCEEDED' ? task.hotKey : undefined);
  const earlier = whole.doneBy && findRun(runOfAttempt(whole.doneBy));
  const first = earlier
    ? earlier.tasks?.flatMap(({ attempts }) => attempts).find(({ id }) => id === whole.doneBy)
    : undefined;
  return {
    ...standingOfAttempt(whole),
    first: first && withoutCounters(first),
    attempt: { ...attempt, hotKey },
    task: { ...taskRow(task), split: task.split, input: task.input },
  };
}

/** An attempt's counters in the shape of a job's, with totals only. */
export function attemptCounters(report: Report, id: string): CounterTable {
  const table = emptyByCounter<CounterColumns>();
  for (const [counter, total] of entriesOf(findAttempt(report, id)[1].counters ?? {})) {
    setAt(table, counter, { map: null, reduce: null, total });
  }
  return table;
}
