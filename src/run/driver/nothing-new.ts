import { Ledger } from '../../base/counters/built-in.js';
import { setAt } from '../../base/counters/by-counter.js';
import { ZERO_COLUMNS } from '../../base/counters/counter-table.js';
import { type Check, judgeCheck, parseCheck, withoutRecords } from '../../tracker/analysis/checks/index.js';
import { toFailure } from '../../tracker/report/failure.js';
import type { CheckResult, Report } from '../../tracker/report/report.js';
import { stepIn } from '../../tracker/report/steps.js';
import type { JobDescription } from '../attempt/spec.js';
import { withDefaults } from '../job/params.js';
import { failedChecks } from './judge-totals.js';
import type { RunRequest } from './run-options.js';

/** The last report of a run that was to append and found no new file. That may be a missing delivery, so it is judged. */
export function withNothingNew(
  report: Report,
  { declared, steps = {}, params = {}, skip }: JobDescription,
  {
    request,
    checks,
    fedSteps = Object.keys(steps),
  }: { request: RunRequest; checks: readonly Check[]; fedSteps: readonly string[] | undefined },
): Report {
  // The counters of a step that reads only other data, such as a table to look things up in, would not have been 0.
  const unfed = Object.keys(steps).filter((step) => !fedSteps.includes(step));
  const namesUnfed = ({ counters }: Check): boolean => counters.some(({ query }) => stepIn(query, unfed)[0]);
  for (const counter of [...Object.values(Ledger), ...declared]) setAt(report.counters, counter, ZERO_COLUMNS);
  report.params = withDefaults(request.params, params);
  report.job!.skip = (request.skip ?? skip)?.toString();
  const ended: Report = { ...report, state: 'SUCCEEDED', final: true, finishedAt: Date.now(), nothingNew: true };
  const judged = (check: Check, step?: string): CheckResult[] => {
    const judgeable = withoutRecords(check);
    return judgeable ? [{ ...judgeCheck(judgeable, ended, []), ...(step && { step }) }] : [];
  };
  ended.checks = [
    ...Object.entries(steps).flatMap(([step, own]) =>
      unfed.includes(step) ? [] : own.checks.flatMap((text) => judged(parseCheck(text), step)),
    ),
    ...checks.flatMap((check) => (namesUnfed(check) ? [] : judged(check))),
  ];
  const failure = failedChecks(ended.checks);
  return failure ? { ...ended, state: 'FAILED', final: false, error: toFailure(failure) } : ended;
}
