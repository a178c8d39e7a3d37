import { briefLabel } from '../../../base/counters/brief-label.js';
import { isUserGroup, TaskCounter } from '../../../base/counters/built-in.js';
import { entriesOf } from '../../../base/counters/by-counter.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { Search } from '../../../base/text/search.js';
import { compareRuns } from '../../analysis/compare-runs.js';
import { previousRunId } from '../../history/across-runs.js';
import type { History, RunFilter } from '../../history/history.js';
import { likeProfileId } from '../../history/like-profile.js';
import { aftermathOf } from '../../report/aftermath.js';
import { extremesBehind, figuresBehind, rejectsOfCounter, samplesBehind } from '../../report/check-evidence.js';
import { isStepOutput } from '../../report/lasting-paths.js';
import { nightSentences } from '../../report/night.js';
import { rejectsBehind } from '../../report/reject-filter.js';
import { type CheckResult, type Finding, judgedChecks, type Report } from '../../report/report.js';
import { acceptCommand, reuseText } from '../../report/story.js';
import { type RunSummary, summarize } from '../../report/summary.js';
import { standingOf } from '../../report/trust.js';
import { groupRank, namesOfCounter } from './counter-order.js';
import { locatePage, pageOf } from './paging.js';
import { stepsView } from './step-views.js';
import type { CheckView, ComparisonView, FindingView, Page, RejectCause, RunView, SetupView } from './views.js';

const RUNS_PER_PAGE = 50;
const ROWS_PER_PAGE = 100;
const SAMPLES_PER_CHECK = 3;
const MOST_REJECT_CAUSES = 1000;
const MOST_CHANGED_INPUTS = 20;

export function runsView(history: History, filter: RunFilter, page: number): Page<RunSummary> {
  const { offset, ...position } = locatePage(history.count(filter), page, RUNS_PER_PAGE);
  return { ...position, items: history.list({ ...filter, offset, limit: RUNS_PER_PAGE }) };
}

function checkView(result: CheckResult, report: Report): CheckView {
  const samples = (result.passed ? [] : samplesBehind(result, report))
    .flatMap(([counter, places]) => places.map((place, rank) => ({ counter, place, rank })))
    // One of each counter before a second of any.
    .sort((a, b) => a.rank - b.rank)
    .slice(0, SAMPLES_PER_CHECK);
  const rejects = (result.passed ? [] : (result.counters ?? []))
    .map((counter) => ({ counter, records: rejectsOfCounter(report, counter) }))
    .filter(({ records }) => records > 0);
  return {
    ...result,
    samples: samples.map(({ counter, place }) => ({ counter, place })),
    rejects,
    figures: figuresBehind(result, report),
    extremesAt: result.passed ? [] : extremesBehind(result, report),
  };
}

function findingView(finding: Finding, { counters }: Report): FindingView {
  const isNamed = (counter: CounterName): boolean => finding.evidence.includes(briefLabel(counter));
  return { ...finding, counters: Array.from(entriesOf(counters), ([counter]) => counter).filter(isNamed) };
}

/** The commonest first. */
export function rejectCauses({ rejects }: Report): RejectCause[] {
  const causes = Array.from(entriesOf(rejects?.byCounter ?? {}), ([counter, records]) => ({ counter, records }));
  return causes.sort((a, b) => b.records - a.records).slice(0, MOST_REJECT_CAUSES);
}

/** The longest start, up to a separator, that the files of these runs share. */
function commonFolder(...reports: Report[]): string {
  const paths = reports.flatMap(({ inputs = [] }) => inputs.map(({ path }) => path));
  const [first = '', ...others] = paths.filter((path) => !isStepOutput(path));
  const parentOf = (path: string): string => path.replace(/[^/\\]*[/\\]?$/, '');
  let folder = parentOf(first);
  for (const path of others) while (!path.startsWith(folder)) folder = parentOf(folder);
  return folder;
}

export function runView(history: History, report: Report): RunView {
  const { id, state, final, error, output, warnings, passedOver, job, counters, findings, rejects, inputs } = report;
  return {
    ...summarize(report),
    ...standingOf(report),
    aftermath: aftermathOf(report),
    ...{ pipeline: stepsView(report), partOf: report.partOf, doneBy: report.doneBy },
    ...{ reuse: reuseText(report), night: nightSentences(report), acceptCommand: acceptCommand(report) },
    ...{ final, error, output, warnings, passedOver, job, ledgers: report.ledgers, clusterJob: report.clusterJob },
    ...{ rejectedEarlier: report.rejectedEarlier, rejectedBefore: report.rejectedBefore },
    checkResults: judgedChecks(report).map((result) => checkView(result, report)),
    findingList: findings.map((finding) => findingView(finding, report)),
    builtIn: Object.fromEntries(Object.entries(counters).filter(([group]) => !isUserGroup(group))),
    rejects: rejects && {
      records: rejects.records,
      skipped: [TaskCounter.MAP_SKIPPED_RECORDS, TaskCounter.REDUCE_SKIPPED_RECORDS]
        .map((counter) => ({ counter, records: rejectsBehind(report, counter) }))
        .filter(({ records }) => records > 0),
    },
    input: inputs && { files: inputs.length, bytes: inputs.reduce((all, { bytes }) => all + bytes, 0) },
    inputFolder: commonFolder(report),
    profile: report.profile,
    masked: report.privateFolder !== undefined,
    hasStatistics: Boolean(report.distributions ?? report.distincts),
    previousId: previousRunId(history, id) ?? likeProfileId(history, report),
    killRequested: state === 'RUNNING' && history.live(id).killRequested,
  };
}

export function setupView({ params, workers, uber, inputs, sideFiles = [] }: Report, page: number): SetupView {
  const files = inputs && [...sideFiles.map((file) => ({ ...file, isSide: true })), ...inputs];
  return { params, workers, uber, files: files && pageOf(files, page, ROWS_PER_PAGE) };
}

export function comparisonView(
  history: History,
  [before, after]: [Report, Report],
  { search, page }: { search: string | undefined; page: number },
): ComparisonView {
  const { codeChanged, settings, inputs, passesOver, counters, figures, profile } = compareRuns(before, after);
  const ownFirst = counters.sort((a, b) => groupRank(a.group) - groupRank(b.group));
  return {
    before: runView(history, before),
    after: runView(history, after),
    inputFolder: commonFolder(before, after),
    codeChanged,
    settings,
    inputs: inputs?.slice(0, MOST_CHANGED_INPUTS),
    passesOver,
    changedInputs: inputs?.length ?? 0,
    figures: figures.slice(0, ROWS_PER_PAGE),
    movedFigures: figures.length,
    profile: profile && pageOf(profile, page, ROWS_PER_PAGE),
    counters: pageOf(
      new Search(search).among(ownFirst, (counter) => namesOfCounter(counter)),
      page,
      ROWS_PER_PAGE,
    ),
  };
}
