import { TaskCounter } from '../../base/counters/built-in.js';
import { getAt, groupsInPrintOrder, namesInPrintOrder } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { Integer } from '../../base/counters/integer.js';
import { printable, printableLines, shorten } from '../../base/text/printable.js';
import { grouped, readableDuration } from '../../base/text/units.js';
import { delayOf } from '../report/attempt-notes.js';
import { shownGroup, shownName } from '../report/display-names.js';
import { intakeMark } from '../report/intake.js';
import { shareSentence } from '../report/quarantine-shares.js';
import { type AttemptReport, elapsedOf, type Report, type TaskReport } from '../report/report.js';
import { runOfAttempt } from '../report/story.js';
import type { RunSummary } from '../report/summary.js';
import { checksText, storyMark } from '../report/summary.js';
import { isImported, silenceOf, trustWord } from '../report/trust.js';
import { failureText, placeText, shortPath } from './failure-text.js';
import { stepLines } from './steps-text.js';
import { tableLines } from './table.js';
import { aftermathLines, pointerLines, shortLabel, standingLines, verdictLines, warningLine } from './verdict-text.js';

const UNKNOWN = '?';

export const numberText = (value: Integer | null | undefined): string =>
  value === null || value === undefined ? UNKNOWN : grouped(value);

/** In the local time zone. */
function timeText(at: number | undefined): string {
  const local = new Date((at ?? Number.NaN) - 60_000 * new Date(at ?? 0).getTimezoneOffset());
  return Number.isNaN(local.getTime()) ? UNKNOWN : local.toISOString().slice(0, 19).replace('T', ' ');
}

function durationText(times: Parameters<typeof elapsedOf>[0]): string {
  const milliseconds = elapsedOf(times);
  return milliseconds === undefined ? UNKNOWN : readableDuration(milliseconds);
}

export function summaryLines(runs: readonly RunSummary[]): string[] {
  const rows = runs.map((run) => {
    const { recordsRead, recordsRejected } = run;
    const rejected = recordsRejected === undefined ? UNKNOWN : run.quarantined.map(shareSentence).join(', ') || '0%';
    return [
      printable(run.id),
      [run.state, silenceOf(run), storyMark(run), intakeMark(run)].filter(Boolean).join(', '),
      timeText(run.startedAt),
      durationText(run),
      numberText(recordsRead),
      rejected,
      trustWord(run.trust),
      checksText(run),
      printable(shorten(run.name, 200)) + (run.steps ? ' (pipeline)' : ''),
    ];
  });
  return tableLines(
    [['Run', 'State', 'Started', 'Took', 'Records', 'Quarantined', 'Counts', 'Checks', 'Name'], ...rows],
    [3, 4, 5],
  );
}

function counterTableLines({ counters: table, displayNames }: Report): string[] {
  const rows = groupsInPrintOrder(table).flatMap((group) => [
    [printable(shownGroup(group, displayNames))],
    ...namesInPrintOrder(table, group).map((name) => {
      const { map, reduce, total } = table[group]![name]!;
      return [`  ${printable(shownName({ group, name }, displayNames))}`, ...[map, reduce, total].map(numberText)];
    }),
  ]);
  return tableLines([['Counter', 'Map', 'Reduce', 'Total'], ...rows], [1, 2, 3]);
}

export function overviewLines(report: Report, withStack: boolean): string[] {
  const { id, name, state, final, output, error, warnings } = report;
  return [
    `${printable(id)}  ${printable(name)}`,
    `${state}; started ${timeText(report.startedAt)}, took ${durationText(report)}${output && final ? `; output in ${shortPath(output)}` : ''}`,
    ...(error ? [`Error: ${failureText(error, withStack)}`] : []),
    ...aftermathLines(report),
    ...standingLines(report),
    ...warnings.map(warningLine),
    '',
    ...counterTableLines(report),
    '',
    ...verdictLines(report, { whole: true }),
  ];
}

function attemptRow({ phase, split }: TaskReport, attempt: AttemptReport): string[] {
  const [input, output] =
    phase === 'map'
      ? [TaskCounter.MAP_INPUT_RECORDS, TaskCounter.MAP_OUTPUT_RECORDS]
      : [TaskCounter.REDUCE_INPUT_RECORDS, TaskCounter.REDUCE_OUTPUT_RECORDS];
  const piece = split?.[0];
  const source =
    piece &&
    (split.length > 1 ? `${split.length} files` : `${shortPath(piece.file)}:${piece.start}+${piece.end - piece.start}`);
  const notes = [
    source,
    attempt.speculative && 'speculative',
    attempt.reused && `reused${attempt.doneBy ? ` from ${attempt.doneBy}` : ''}`,
    attempt.killedFor,
    delayOf(attempt),
    attempt.lastReported && attempt.counters && 'as last reported',
    attempt.status,
    attempt.error?.message,
  ].filter(Boolean);
  const count = (counter: CounterName): string => numberText(getAt(attempt.counters ?? {}, counter));
  return [
    printable(attempt.id),
    attempt.state,
    attempt.reused ? '-' : durationText(attempt),
    count(input),
    count(output),
    printable(shorten(notes.join('; '), 300)),
  ];
}

export function taskLines(report: Report): string[] {
  const { tasks } = report;
  if (report.steps?.length) return stepLines(report);
  if (!tasks) return [isImported(report) ? 'The source of this run does not list its tasks.' : 'No task has started.'];
  const rows = tasks.flatMap((task) =>
    task.attempts.length > 0
      ? task.attempts.map((attempt) => attemptRow(task, attempt))
      : [[printable(task.id), task.state]],
  );
  return tableLines([['Attempt', 'State', 'Took', 'In', 'Out', 'Notes'], ...rows], [2, 3, 4]);
}

export function logLines({ tasks = [], log }: Report): string[] {
  if (log) return [printableLines(log.replace(/\n$/, ''))];
  const attempts = tasks.flatMap(({ attempts }) => attempts);
  const earlier = new Set(attempts.flatMap(({ doneBy }) => (doneBy ? runOfAttempt(doneBy) : [])));
  const lines = [
    ...attempts.flatMap(({ id, state, log }) =>
      log ? [`== ${printable(id)} (${state})`, printableLines(log.replace(/\n$/, ''))] : [],
    ),
    ...Array.from(earlier, (run) => `See the logs of the reused tasks with: maptally show ${run} --logs`),
  ];
  return lines.length > 0 ? lines : ['No attempt of this run logged anything.'];
}

export function sampleLines(report: Report, counter: CounterName): string[] {
  const samples = getAt(report.samples, counter) ?? [];
  const heading = `${shortLabel(counter)} = ${numberText(getAt(report.counters, counter)?.total)}`;
  return [
    heading,
    ...(samples.length > 0 ? samples.map((place) => `  ${placeText(place)}`) : ['  It has no samples.']),
    ...pointerLines(report, counter),
  ];
}
