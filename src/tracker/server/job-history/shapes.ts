import { type ByCounter, groupsInPrintOrder, namesInPrintOrder } from '../../../base/counters/by-counter.js';
import type { CounterTable, CounterValues, Phase } from '../../../base/counters/counter-table.js';
import {
  type AttemptReport,
  durationOf,
  elapsedOf,
  leadingAttempt,
  type Report,
  type TaskReport,
} from '../../report/report.js';
import { type RunSummary, summarize } from '../../report/summary.js';

// Reports under the field names of Hadoop's JobHistory Server. As there, a field without a value is left out; and as
// in the API of a running job, `finishTime` is 0 until there is one.

type Shape = Record<string, unknown>;
type Timed = Pick<Report, 'startedAt' | 'finishedAt'> & { state: string };

const PHASE_NAMES = { map: 'Map', reduce: 'Reduce' } as const;

function timesOf(timed: Timed): Shape {
  const { state, startedAt, finishedAt } = timed;
  if (state === 'PENDING') return { startTime: 0, finishTime: 0, elapsedTime: 0 };
  return { startTime: startedAt, finishTime: state === 'RUNNING' ? 0 : finishedAt, elapsedTime: elapsedOf(timed) };
}

export function listedJob(run: RunSummary): Shape {
  const { id, name, user, state, progress, tasks } = run;
  const { startTime, finishTime, elapsedTime } = timesOf(run);
  return {
    ...{ submitTime: startTime, startTime, finishTime, id, name, queue: run.queue ?? 'default', user, state },
    mapsTotal: tasks?.map.total,
    mapsCompleted: tasks?.map.succeeded,
    reducesTotal: tasks?.reduce.total,
    reducesCompleted: tasks?.reduce.succeeded,
    ...(state === 'RUNNING' &&
      progress && { elapsedTime, mapProgress: progress.map * 100, reduceProgress: progress.reduce * 100 }),
  };
}

function attemptStatistics(tasks: TaskReport[], phase: Phase): Shape {
  const attempts = tasks.filter((task) => task.phase === phase).flatMap((task) => task.attempts);
  const inState = (state: string): AttemptReport[] => attempts.filter((attempt) => attempt.state === state);
  const times = inState('SUCCEEDED').flatMap((attempt) => durationOf(attempt) ?? []);
  const name = PHASE_NAMES[phase];
  return {
    [`avg${name}Time`]: Math.floor(times.reduce((sum, time) => sum + time, 0) / (times.length || 1)),
    [`failed${name}Attempts`]: inState('FAILED').length,
    [`killed${name}Attempts`]: inState('KILLED').length + inState('UNCONFIRMED').length,
    [`successful${name}Attempts`]: inState('SUCCEEDED').length,
  };
}

export function jobShape(report: Report): Shape {
  const { uber, error, tasks } = report;
  return {
    ...listedJob(summarize(report)),
    uberized: uber,
    diagnostics: error?.message ?? '',
    ...(tasks && { ...attemptStatistics(tasks, 'map'), ...attemptStatistics(tasks, 'reduce') }),
    // A report does not time the stages of a reducer, so all its time counts as reducing, and the three still add up.
    ...(tasks && { avgShuffleTime: 0, avgMergeTime: 0 }),
  };
}

export function confShape({ params = {}, job }: Report): Shape {
  const source = [job ? 'from command line' : 'job.xml'];
  return { path: job?.file, property: Object.entries(params).map(([name, value]) => ({ name, value, source })) };
}

export const jobAttemptShape = ({ startedAt }: Report, logsLink: string): Shape => ({
  id: 1,
  startTime: startedAt,
  logsLink,
});

/** Hadoop's words for the states that it lacks. */
const TASK_STATES: Record<string, string> = { PENDING: 'SCHEDULED', WAITING: 'RUNNING', UNCONFIRMED: 'KILLED' };
const ATTEMPT_STATES: Record<string, string> = { WAITING: 'COMMIT_PENDING', UNCONFIRMED: 'KILLED' };

export function taskShape(task: TaskReport): Shape {
  const { id, phase, state, attempts } = task;
  const leader = leadingAttempt(task);
  const finishedAt = (leader ?? attempts.at(-1))?.finishedAt;
  return {
    ...timesOf({ state: state === 'WAITING' ? 'RUNNING' : state, startedAt: attempts[0]?.startedAt, finishedAt }),
    progress: (leader?.progress ?? 0) * 100,
    id,
    state: TASK_STATES[state] ?? state,
    type: phase.toUpperCase(),
    successfulAttempt: leader?.state === 'SUCCEEDED' ? leader.id : '',
    status: leader?.status ?? '',
  };
}

export function attemptShape({ phase }: TaskReport, attempt: AttemptReport): Shape {
  const { id, state, progress, status = '', host, error, killedFor } = attempt;
  const times = timesOf(attempt);
  return {
    ...times,
    ...{ progress: progress * 100, id, state: ATTEMPT_STATES[state] ?? state, status, nodeHttpAddress: host },
    diagnostics: error?.message ?? killedFor ?? '',
    type: phase.toUpperCase(),
    ...(phase === 'reduce' && {
      shuffleFinishTime: times.startTime,
      mergeFinishTime: times.startTime,
      elapsedShuffleTime: 0,
      elapsedMergeTime: 0,
      elapsedReduceTime: times.elapsedTime,
    }),
  };
}

function counterGroups<T>(table: ByCounter<T>, fieldsOf: (value: T) => Shape): Shape[] {
  return groupsInPrintOrder(table).map((group) => ({
    counterGroupName: group,
    counter: namesInPrintOrder(table, group).map((name) => ({ name, ...fieldsOf(table[group]![name]!) })),
  }));
}

export const jobCounterGroups = (table: CounterTable): Shape[] =>
  counterGroups(table, ({ total, map, reduce }) => ({
    totalCounterValue: total,
    mapCounterValue: map ?? undefined,
    reduceCounterValue: reduce ?? undefined,
  }));

export const attemptCounterGroups = (values: CounterValues = {}): Shape[] =>
  counterGroups(values, (value) => ({ value }));
