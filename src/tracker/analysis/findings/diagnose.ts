import type { Finding, Measures, Report } from '../../report/report.js';
import { hasReusedTasks, withPresentAdvice } from '../../report/story.js';
import { mostlyFiltered, mostlyRejected, sharpChange } from './data-rules.js';
import { Facts, type Rule } from './facts.js';
import { idleCombiner, loneReducer, missingCombiner, repeatedSpills } from './shuffle-rules.js';
import { gcShare, lostAttempts, mapSkew, poorLocality, reduceSkew, tinyTasks, unsplittableFile } from './task-rules.js';

const RULES: Rule[] = [
  mostlyRejected,
  mostlyFiltered,
  sharpChange,
  lostAttempts,
  missingCombiner,
  repeatedSpills,
  idleCombiner,
  reduceSkew,
  mapSkew,
  loneReducer,
  unsplittableFile,
  tinyTasks,
  gcShare,
  poorLocality,
];

const SEVERITIES: Finding['severity'][] = ['critical', 'warning', 'info'];

/** These weigh the times of tasks against each other or against the run's, and a reused task took none. */
const TIMED_RULES = [mapSkew, loneReducer, unsplittableFile, tinyTasks];

function rulesFor(report: Report): Rule[] {
  const { state, error, job } = report;
  if (state === 'SUCCEEDED' || state === 'UNKNOWN' || error?.code === 'CHECK_FAILED')
    return hasReusedTasks(report) ? RULES.filter((rule) => !TIMED_RULES.includes(rule)) : RULES;
  // Totals of part of a job prove nothing, and the error of a job that ran here already names its attempts.
  return job ? [] : [lostAttempts];
}

/** What is wrong with a run, the worst first. `baseline` holds the counters of earlier clean runs of its name. */
export function diagnose(report: Report, earlier: readonly Measures[]): Finding[] {
  const baseline = earlier.map(({ counters }) => counters);
  const facts = new Facts(report, baseline, earlier[0]?.id);
  const findings = rulesFor(report)
    .flatMap((rule) => rule(facts) ?? [])
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  return withPresentAdvice(findings, report);
}
