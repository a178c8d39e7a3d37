import type { CounterTable } from '../../base/counters/counter-table.js';
import { inputLedgers } from '../report/input-ledgers.js';
import { accountOf } from '../report/pipeline-account.js';
import { type AttemptReport, isUnderWay, type Report, type TaskReport } from '../report/report.js';

/** The last report of a run whose driver died, as if it had been killed then. `committed` has its winners' totals. */
export function asAbandoned(
  report: Report,
  committed: CounterTable | undefined,
  reportOfStep: (id: string) => Report | undefined,
): Report {
  const finishedAt = report.timeline?.at(-1)?.at ?? report.startedAt;
  const endAttempt = (attempt: AttemptReport): AttemptReport => {
    if (attempt.state === 'WAITING' && attempt.progress === 1) return { ...attempt, state: 'UNCONFIRMED' };
    return isUnderWay(attempt)
      ? { finishedAt, ...attempt, state: 'KILLED', killedFor: 'job-ended', lastReported: committed && true }
      : attempt;
  };
  const endTask = (task: TaskReport): TaskReport => {
    const attempts = task.attempts.map(endAttempt);
    const withoutWinner = attempts.at(-1)?.state === 'UNCONFIRMED' ? 'UNCONFIRMED' : 'KILLED';
    return { ...task, state: task.state === 'SUCCEEDED' ? task.state : withoutWinner, attempts };
  };
  const tasks = report.tasks?.map(endTask);
  const counters = committed ?? report.counters;
  const ledgers = inputLedgers(
    counters,
    (tasks ?? []).map((task) => ({ report: task, quarantinedByInput: undefined })),
  );
  for (const [name, ledger] of Object.entries(ledgers ?? {}))
    ledger.quarantinedValues = report.ledgers?.[name]?.quarantinedValues ?? 0;
  // Its steps have been ended first, and each has reported for itself.
  const steps = report.steps?.map((step) => ({ ...step, report: reportOfStep(step.id) }));
  const account = steps && accountOf(steps, report, { ended: true });
  return {
    ...{ ...report, tasks, counters, ledgers, silentSince: undefined },
    ...account,
    checks: report.checks,
    state: 'FAILED',
    finishedAt,
    error: {
      code: 'DRIVER_DIED',
      message: 'The process that ran this job died before it could end the run.',
    },
  };
}
