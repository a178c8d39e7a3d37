import { Ledger } from '../../base/counters/built-in.js';
import { getAt } from '../../base/counters/by-counter.js';
import type { Integer } from '../../base/counters/integer.js';
import { type QuarantineShare, quarantineShares } from './quarantine-shares.js';
import { countTasks, judgedChecks, type Report, type TaskCounts, wasJudged } from './report.js';
import { recordsTakenIn, stepsUnderWay } from './steps.js';
import type { Trust } from './trust.js';
import { standingOf } from './trust.js';

/** What a list of runs shows of each. */
export interface RunSummary
  extends Pick<
    Report,
    | 'id'
    | 'name'
    | 'state'
    | 'source'
    | 'incomplete'
    | 'user'
    | 'queue'
    | 'startedAt'
    | 'finishedAt'
    | 'progress'
    | 'resumes'
    | 'resumedAs'
    | 'intake'
    | 'nothingNew'
  > {
  silentSince?: Report['silentSince'];
  /** How far its counts can be trusted. */
  trust: Trust;
  recordsRead?: Integer | undefined;
  /** All that went to quarantine, skipped records too. */
  recordsRejected?: Integer | undefined;
  /** The same, as parts of their wholes. */
  quarantined: QuarantineShare[];
  checks: { passed: number; failed: number };
  /** False if the run broke off before its own checks could say anything of the data. A step's may have. */
  judged: boolean;
  findings: number;
  tasks?: TaskCounts | undefined;
  /** Given if it is a pipeline. */
  steps?: { total: number; running: { label: string; share: number }[] } | undefined;
}

export function summarize(report: Report): RunSummary {
  const { id, name, state, source, incomplete, user, queue, startedAt, finishedAt, progress, counters, tasks } = report;
  const checks = judgedChecks(report);
  const passed = checks.filter((check) => check.passed).length;
  const { trust } = standingOf(report);
  // If no task succeeded there are no totals, and what is counted is then none.
  const none =
    trust === 'incomplete' && report.job && !tasks?.some((task) => task.state === 'SUCCEEDED') ? 0 : undefined;
  return {
    ...{ id, name, state, source, incomplete, user, queue, startedAt, finishedAt, progress, trust },
    ...{ resumes: report.resumes, resumedAs: report.resumedAs, intake: report.intake, nothingNew: report.nothingNew },
    recordsRead: recordsTakenIn(report, none),
    recordsRejected: getAt(counters, Ledger.RECORDS_QUARANTINED)?.total ?? none,
    silentSince: report.silentSince,
    quarantined: quarantineShares(report),
    judged: wasJudged(report),
    checks: { passed, failed: checks.length - passed },
    findings: report.findings.length,
    tasks: tasks && countTasks(tasks),
    steps: report.steps && { total: report.steps.length, running: stepsUnderWay(report) },
  };
}

/** What a list says of a run beside its state. */
export function storyMark({ resumes, resumedAs }: RunSummary): string | undefined {
  if (resumedAs?.state === 'RUNNING') return 'being resumed';
  if (resumedAs) return `resumed ${resumedAs.state === 'SUCCEEDED' ? 'with' : 'without'} success`;
  return resumes && 'resumes a run';
}

/** What a list says of a run's checks. */
export function checksText({ state, judged, checks }: RunSummary): string {
  if (state === 'RUNNING') return 'not yet';
  if (checks.failed > 0) return `${checks.failed} failed`;
  if (!judged) return checks.passed > 0 ? `${checks.passed} passed in steps` : 'not judged';
  return checks.passed > 0 ? `${checks.passed} passed` : 'none';
}
