import { createHash } from 'node:crypto';
import { isUserGroup } from '../../base/counters/built-in.js';
import { entriesOf } from '../../base/counters/by-counter.js';
import type { Integer } from '../../base/counters/integer.js';
import { type LatestRun, latestRuns } from '../history/across-runs.js';
import type { History } from '../history/history.js';
import { figuresOf } from '../report/figures.js';
import { durationOf, RUN_STATES } from '../report/report.js';
import { TRUSTS } from '../report/trust.js';

export const METRICS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

// Users choose the names, so these limits are all that bounds the number and size of the series.
const MOST_JOB_NAMES = 100;
const MOST_COUNTERS_PER_RUN = 200;
const MOST_FIGURES_PER_RUN = 400;
const LONGEST_LABEL = 200;

/** All are gauges: each run starts from zero, and a counter may be decremented. */
const HELP = {
  maptally_run_counters: 'The total of each counter in the latest run of a job name.',
  maptally_run_counters_omitted: 'How many counters of the latest run are left out, to bound the number of series.',
  maptally_run_figures: 'Each figure of the distributions and distinct counts in the latest run of a job name.',
  maptally_run_figures_omitted: 'How many figures of the latest run are left out, to bound the number of series.',
  maptally_run_state: 'Is 1 for the state of the latest run.',
  maptally_run_trust: 'Is 1 for how far the counters of the latest run can be trusted.',
  maptally_run_checks_failed: 'How many checks the latest run failed.',
  maptally_run_start_timestamp_seconds: 'When the latest run started.',
  maptally_run_duration_seconds: 'How long the latest run took, once it has ended.',
  maptally_last_success_timestamp_seconds:
    'When a run of this job name last ended in success, unless it found nothing to append.',
  maptally_job_names_omitted: 'How many job names are left out, to bound the number of series.',
};

type Labels = Record<string, string>;
type Series = [metric: keyof typeof HELP, labels: Labels, value: Integer | undefined];

/** A name that has to be cut or mended ends in its digest, since two series with equal labels would fail the scrape. */
function labelValue(text: string): string {
  const kept = text
    .slice(0, LONGEST_LABEL)
    .toWellFormed()
    .replace(/(?!\n)\p{Cc}/gu, '\ufffd');
  const digest = kept === text ? '' : `~${createHash('sha256').update(text, 'utf16le').digest('hex').slice(0, 12)}`;
  return `"${kept.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}${digest}"`;
}

function seriesLine([metric, labels, value]: Series): string {
  const pairs = Object.entries(labels).map(([name, text]) => `${name}=${labelValue(text)}`);
  return `${metric}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}`;
}

const seconds = (milliseconds: number | undefined): number | undefined => milliseconds && milliseconds / 1000;

function seriesOf({ run, counters, statistics, succeededAt }: LatestRun): Series[] {
  // Prometheus keeps the label `job` for the target that it scrapes.
  const job = { job_name: run.name };
  const all = [...entriesOf(counters)];
  const kept = [
    ...all.filter(([{ group }]) => !isUserGroup(group)),
    ...all.filter(([{ group }]) => isUserGroup(group)),
  ].slice(0, MOST_COUNTERS_PER_RUN);
  const figures = [...figuresOf(statistics)];
  return [
    ...kept.map(([{ group, name }, { total }]): Series => ['maptally_run_counters', { ...job, group, name }, total]),
    ['maptally_run_counters_omitted', job, all.length - kept.length],
    ...figures
      .slice(0, MOST_FIGURES_PER_RUN)
      .map(
        ({ group, name, figure, value }): Series => ['maptally_run_figures', { ...job, group, name, figure }, value],
      ),
    [
      'maptally_run_figures_omitted',
      job,
      figures.length > 0 ? Math.max(0, figures.length - MOST_FIGURES_PER_RUN) : undefined,
    ],
    ...RUN_STATES.map((state): Series => ['maptally_run_state', { ...job, state }, Number(state === run.state)]),
    ...TRUSTS.map((trust): Series => ['maptally_run_trust', { ...job, trust }, Number(trust === run.trust)]),
    ['maptally_run_checks_failed', job, run.judged ? run.checks.failed : undefined],
    ['maptally_run_start_timestamp_seconds', job, seconds(run.startedAt)],
    ['maptally_run_duration_seconds', job, seconds(durationOf(run))],
    ['maptally_last_success_timestamp_seconds', job, seconds(succeededAt)],
  ];
}

/** The latest run of each job name in Prometheus' text format. A value that is unknown has no series. */
export function metricsText(history: History): string {
  const series = Array.from(latestRuns(history, MOST_JOB_NAMES), seriesOf).flat();
  series.push(['maptally_job_names_omitted', {}, Math.max(0, history.names().length - MOST_JOB_NAMES)]);
  const lines = Object.entries(HELP).flatMap(([metric, help]) => [
    `# HELP ${metric} ${help}`,
    `# TYPE ${metric} gauge`,
    ...series.filter(([name, , value]) => name === metric && value !== undefined).map(seriesLine),
  ]);
  return `${lines.join('\n')}\n`;
}
