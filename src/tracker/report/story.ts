import { quote } from '../../base/text/printable.js';
import { plural } from '../../base/text/units.js';
import type { Finding, Report, RunStatus } from './report.js';
import { stepLabel } from './steps.js';

// How a run stands to the runs that it resumes, and to those that came after it.

const ENDINGS: Record<RunStatus, string> = {
  RUNNING: 'is running',
  SUCCEEDED: 'succeeded',
  FAILED: 'failed',
  KILLED: 'was killed',
  UNKNOWN: 'has ended',
};

/** As in "Resumed as …, which succeeded". */
export const endingOf = ({ state }: Pick<Report, 'state'>): string => ENDINGS[state];

export const brokeOff = ({ state }: Pick<Report, 'state'>): boolean => state === 'FAILED' || state === 'KILLED';

/** An attempt's id begins with the numbers of its run's. */
export const runOfAttempt = (attempt: string): string => ['job', ...attempt.split('_').slice(1, 3)].join('_');

export const hasReusedTasks = ({ tasks = [] }: Report): boolean =>
  tasks.some(({ attempts }) => attempts.some(({ reused }) => reused));

/** How much of a run is the work of earlier ones. Undefined unless it, or its pipeline, resumes one or updates an output. */
export function reuseText({ resumes, doneBy, steps, tasks, state }: Report): string | undefined {
  if (doneBy) return 'This step did not run again, so its tasks, times and logs are those of that run.';
  const parts = steps ?? tasks?.map(({ attempts }) => attempts.find(({ state }) => state === 'SUCCEEDED')) ?? [];
  const reused = parts.filter((part) => part?.reused).length;
  const noun = steps ? 'step' : 'task';
  if (reused > 0) return `It reused ${reused} of its ${plural(parts.length, noun)}, and its totals include them.`;
  return resumes && parts.length > 0 && state !== 'RUNNING'
    ? `It reused no ${steps ? 'whole ' : ''}${noun}.`
    : undefined;
}

type Acceptable = Pick<
  Report,
  'id' | 'partOf' | 'state' | 'error' | 'nothingNew' | 'incomplete' | 'accepted' | 'resumedAs' | 'overtakenBy'
>;

/** Undefined where accepting the run would be refused, or would come too late. A step's pipeline stands for it. */
export function acceptCommand(run: Acceptable): string | undefined {
  const { id, partOf, state, error, accepted, resumedAs, overtakenBy } = run;
  const isWhole = state === 'SUCCEEDED' || state === 'UNKNOWN' || error?.code === 'CHECK_FAILED';
  return isWhole && !run.nothingNew && !run.incomplete && !accepted && !resumedAs && !overtakenBy
    ? `maptally accept ${partOf ?? id}`
    : undefined;
}

/** What accepting a job or a pipeline has changed. A step that did not do all its work has no new level. */
export function acceptedText({ id, name, error, steps = [] }: Report): string {
  const effect = `will be compared with ${id}, and with no run before it.`;
  if (!error?.step) return `Later runs of ${quote(name)} ${effect}`;
  const whole = steps.filter((step) => step.state === 'SUCCEEDED' || step.id === error.step!.id).map(stepLabel);
  return `In later runs of ${quote(name)}, the ${whole.length > 1 ? 'steps' : 'step'} ${whole.join(', ')} ${effect} Any step that this run did not finish keeps its level, and may need accepting too.`;
}

const OPTION_OF_RUN = /(?<!\S)--(?!skip|workers)[a-z]/;

/** A refusal may advise an option that only `run` takes. */
export function withAdviceForResume(report: Report): Report {
  const { resumes, error } = report;
  if (!resumes || error?.code !== 'USAGE' || !OPTION_OF_RUN.test(error.advice ?? '')) return report;
  return { ...report, error: { ...error, advice: `A resumed run keeps its options. For a new run: ${error.advice}` } };
}

export const NO_BASELINE = 'The history has no run that wrote this output, so there is nothing to compare with.';

const ON_ACCEPTING = ' If this is the new level, run ';

/** The findings with the advice that holds now for `whole`, which is their run or its pipeline. */
export function withPresentAdvice(findings: readonly Finding[], whole: Acceptable): Finding[] {
  const command = acceptCommand(whole);
  const offer = whole.accepted
    ? ' It has been accepted as the new level.'
    : command
      ? `${ON_ACCEPTING}${command}.`
      : '';
  return findings.map((finding) =>
    finding.rule === 'sharp-change' ? { ...finding, advice: finding.advice.split(ON_ACCEPTING)[0] + offer } : finding,
  );
}

/** A stored report with what has followed `whole`, and without the advice that this has made needless. */
export function asItStands(report: Report, whole: Report): Report {
  const { resumedAs, overtakenBy, accepted } = whole;
  const { error, findings, checks } = report;
  const isSettled = resumedAs || overtakenBy || accepted;
  return {
    ...{ ...report, resumedAs, overtakenBy, accepted },
    ...(error && isSettled && { error: { ...error, advice: undefined } }),
    checks: checks.map((check) =>
      isSettled && check.note?.startsWith(NO_BASELINE) ? { ...check, note: NO_BASELINE } : check,
    ),
    findings: withPresentAdvice(findings, whole),
  };
}
