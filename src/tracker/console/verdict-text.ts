import { briefLabel } from '../../base/counters/brief-label.js';
import { GROUP, Ledger } from '../../base/counters/built-in.js';
import { entriesOf, getAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { printable } from '../../base/text/printable.js';
import { grouped, percent, plural } from '../../base/text/units.js';
import { aftermathOf } from '../report/aftermath.js';
import { extremesBehind, figuresBehind, rejectsOfCounter, samplesBehind } from '../report/check-evidence.js';
import { figureSubject } from '../report/figures.js';
import { LEDGER_CLASSES, SUMMED_LEDGER, setAsideLater } from '../report/input-ledgers.js';
import { nightSentences } from '../report/night.js';
import { PASSED_OVER_NOUNS, passedOverText } from '../report/passed-over.js';
import { reduceLedger } from '../report/reduce-ledger.js';
import { rejectsCommand } from '../report/reject-filter.js';
import type { InputLedger, RunCounter } from '../report/report.js';
import { type CheckResult, type Finding, judgedChecks, type Quarantine, type Report } from '../report/report.js';
import { acceptCommand, reuseText } from '../report/story.js';
import { standingOf, trustWord } from '../report/trust.js';
import { placeText } from './failure-text.js';
import { profileLines } from './profile-text.js';
import { linesOfFigures, statisticLines } from './statistics-text.js';
import { stepLines } from './steps-text.js';

const MOST_REJECT_COUNTERS = 10;
const SAMPLES_FOR_A_CHECK = 3;

export const shortLabel = (counter: CounterName): string => printable(briefLabel(counter));

const countOf = (count: number, all: number, word: string): string =>
  `${grouped(count)} ${word}${count > 0 && count < all ? ` (${percent(count / all)})` : ''}`;

function reduceLedgerLines({ counters }: Report): string[] {
  const ledger = reduceLedger(counters);
  if (!ledger) return [];
  const parts = (['reduced', 'rejected', 'skipped'] as const).map((word) => countOf(ledger[word], ledger.values, word));
  const groups = ledger.skipped > 0 ? `, in ${plural(ledger.skippedGroups, 'skipped group')}` : '';
  return [`Values: ${grouped(ledger.values)} shuffled = ${parts.join(' + ')}${groups}`];
}

function inputLines({ ledgers = {} }: Report): string[] {
  return Object.entries(ledgers).map(([name, ledger]) => {
    const parts = Object.keys(LEDGER_CLASSES).map((word) =>
      countOf(ledger[word as keyof InputLedger], ledger.read, word),
    );
    const later =
      ledger.quarantinedValues > 0 ? `; reduce put ${plural(ledger.quarantinedValues, 'value')} in quarantine` : '';
    return `  ${printable(name)}: ${grouped(ledger.read)} read = ${parts.join(' + ')}${later}`;
  });
}

function outputLines(report: Report): string[] {
  const { counters } = report;
  const fate = aftermathOf(report) ? ' (not published)' : '';
  const outputs = Object.entries(counters[GROUP.outputs] ?? {}).map(
    ([name, { total }]) => `${printable(name)} ${grouped(total)}`,
  );
  return outputs.length > 0 ? [`Outputs: ${outputs.join(', ')}${fate}`] : [];
}

/** On a run's console only the rows that were guessed to be no data are shown, since a header is no news. */
function passedOverLines({ passedOver }: Report, withHeaders: boolean): string[] {
  const samples = (passedOver?.samples ?? [])
    .filter(({ kind }) => withHeaders || kind !== 'headerRows')
    .map((sample) => `  ${PASSED_OVER_NOUNS[sample.kind]} at ${placeText(sample)}`);
  const counts = passedOverText(passedOver);
  return counts ? [counts, ...samples] : [];
}

function ledgerLines({ counters, steps, countsOnce }: Report): string[] {
  const total = (counter: CounterName): number => Number(getAt(counters, counter)?.total);
  const read = total(Ledger.RECORDS_READ);
  if (Number.isNaN(read)) return [];
  if (steps && !countsOnce) return [SUMMED_LEDGER];
  // A Streaming mapper does not say which records it used.
  if (Number.isNaN(total(Ledger.RECORDS_USED))) return [`Records: ${grouped(read)} read`];
  const parts = Object.entries(LEDGER_CLASSES).map(([word, counter]) => countOf(total(counter), read, word));
  const later = steps ? setAsideLater(counters) : 0;
  const sequel = later > 0 ? `; then ${grouped(later)} set aside by reducers and later steps` : '';
  return [`Records: ${grouped(read)} read = ${parts.join(' + ')}${sequel}`];
}

/** The commonest causes of a run's rejects, with their counts. */
export function causesText(rejects: Quarantine): string {
  const counts = [...entriesOf(rejects.byCounter)].sort(([, a], [, b]) => b - a);
  const shown = counts
    .slice(0, MOST_REJECT_COUNTERS)
    .map(([counter, count]) => `${shortLabel(counter)} ${grouped(count)}`);
  if (counts.length > shown.length) shown.push(`and ${plural(counts.length - shown.length, 'more counter')}`);
  return shown.join(', ');
}

function rejectLines({ rejects, id, counters, state }: Report): string[] {
  if (!rejects) return [];
  const uncounted = rejects.records - Number(getAt(counters, Ledger.RECORDS_QUARANTINED)?.total ?? 0);
  const why = `  The counters leave out ${grouped(uncounted)} of them, whose task did not succeed.`;
  return [
    `Rejects: ${causesText(rejects)}`,
    ...(uncounted > 0 ? [why] : []),
    ...(uncounted < 0 && state === 'RUNNING'
      ? ["  The counters are ahead, since a task's rejects appear when it ends."]
      : []),
    `  See them with: maptally rejects ${id}`,
  ];
}

export function checkLines(result: CheckResult, report: Report): string[] {
  const { check, passed, actual, limit, note, step } = result;
  const where = step ? ` in ${step}` : '';
  const notes = note ? [`  ${printable(note)}`] : [];
  if (passed) return [`Check passed${where}: ${printable(check)} (actual: ${printable(actual)})`, ...notes];
  const samples = samplesBehind(result, report).flatMap(([counter, places]) =>
    places.slice(0, SAMPLES_FOR_A_CHECK).map((place) => `  ${shortLabel(counter)} at ${placeText(place)}`),
  );
  const figures = linesOfFigures(report, figuresBehind(result, report)).map((line) => `  ${line}`);
  const extremes = extremesBehind(result, report).map(
    ([name, place]) => `  ${name.figure}(${printable(figureSubject(name))}) at ${placeText(place)}`,
  );
  const command = /\bdrift\s*\(/.test(check) && acceptCommand(report);
  const accept = command ? [`  If this is the new level: ${printable(command)}`] : [];
  const values = `  actual: ${printable(actual)}${limit ? `; it must be ${printable(limit)}` : ''}`;
  return [
    `Check FAILED${where}: ${printable(check)}`,
    values,
    ...notes,
    ...samples,
    ...figures,
    ...extremes,
    ...(result.counters ?? []).flatMap((counter) => pointerLines(report, counter)),
    ...accept,
  ];
}

/** Leads from a counter to its rejects, if it has any. */
export function pointerLines(report: Report, counter: RunCounter): string[] {
  const records = rejectsOfCounter(report, counter);
  return records > 0
    ? [`  See its ${plural(records, 'reject')} with: ${rejectsCommand(counter.step ?? report.id, { counter })}`]
    : [];
}

export function findingLines({ rule, severity, evidence, advice }: Finding): string[] {
  return [`Finding (${severity}, ${rule}): ${printable(evidence)}`, `  ${printable(advice)}`];
}

export const maskLine = ({ id, error }: Report): string =>
  `The job has a mask or a hidden -D value, so texts that may hold data are hidden. See them with: maptally show ${printable(error?.step?.id ?? id)} --raw`;

/** Says how far a run's counters can be trusted, unless they are final. */
export function standingLines(report: Report): string[] {
  const { trust, caveat } = standingOf(report);
  return caveat ? [`The counters are ${trustWord(trust)}. ${printable(caveat)}`] : [];
}

export function aftermathLines(report: Report): string[] {
  const aftermath = aftermathOf(report);
  if (!aftermath) return [];
  const { output, nextStep, command, kept } = aftermath;
  return [[output, nextStep, command].filter(Boolean).join(' '), ...(kept ? [kept] : [])].map(printable);
}

function reuseLines(report: Report): string[] {
  const { resumes, doneBy } = report;
  const sentences = [resumes && `Resumes ${resumes}.`, doneBy && `Reused from ${doneBy}.`, reuseText(report)].filter(
    Boolean,
  );
  return sentences.length > 0 ? [sentences.join(' ')] : [];
}

export const warningLine = (warning: string): string => `Warning: ${printable(warning)}`;

/** What a person should know of a run, beside its counters and its error. */
export function verdictLines(report: Report, { whole = false } = {}): string[] {
  return [
    ...reuseLines(report),
    ...nightSentences(report),
    ...(report.profile ? profileLines(report.profile) : statisticLines(report, whole)),
    ...report.findings.flatMap(findingLines),
    ...judgedChecks(report).flatMap((check) => checkLines(check, report)),
    ...(report.steps
      ? [...stepLines(report), ...ledgerLines(report)]
      : [ledgerLines, inputLines, reduceLedgerLines, outputLines].flatMap((lines) => lines(report))),
    ...passedOverLines(report, whole),
    ...rejectLines(report),
  ];
}
