import { GROUP } from '../../base/counters/built-in.js';
import { addCounts, type ByCounter, emptyByCounter, entriesOf, getAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { filesFor, rejectsBehind } from './reject-filter.js';
import type { CheckResult, Place, Report, RunCounter } from './report.js';
import { quarantineOfStep } from './steps.js';

// The records behind a failed check, for the console and the pages alike.

const MOST_REASONS = 3;

type Records = Pick<Report, 'samples' | 'rejects'>;

function recordsOf(report: Report, step: string | undefined): Records {
  if (step === undefined) return report;
  const samples = report.steps?.find(({ id }) => id === step)?.samples ?? {};
  return { samples, rejects: quarantineOfStep(report.rejects, step) };
}

const countsRejects = ({ group, name }: CounterName): boolean =>
  group === GROUP.ledger && ['RECORDS_REJECTED', 'RECORDS_QUARANTINED'].includes(name);

/** The causes of the rejects that a counter counts, with how many each has. A pipeline's ledger leaves later steps out. */
function causesOf({ rejects }: Records, counter: CounterName): ByCounter<number> {
  if (counter.name !== 'RECORDS_REJECTED' || !rejects?.files.some((file) => file.alreadyCounted))
    return rejects?.byCounter ?? {};
  const causes = emptyByCounter<number>();
  for (const { byCounter = {} } of filesFor(rejects, { counter })) addCounts(causes, byCounter);
  return causes;
}

/** The samples of the check's own counters and, for a count of rejects, those of their commonest reasons. */
export function samplesBehind({ counters = [] }: CheckResult, report: Report): [RunCounter, Place[]][] {
  const sampled = (counter: RunCounter, most?: number): [RunCounter, Place[]] => [
    counter,
    (getAt(recordsOf(report, counter.step).samples, counter) ?? []).slice(0, most),
  ];
  const byStep = new Map(counters.filter(countsRejects).map((counter) => [counter.step, counter]));
  const reasons = [...byStep].flatMap(([step, counter]) =>
    [...entriesOf(causesOf(recordsOf(report, step), counter))]
      .sort(([, a], [, b]) => b - a)
      .slice(0, MOST_REASONS)
      .map(([cause, records]) => sampled({ ...cause, step }, records)),
  );
  return [...counters.map((counter) => sampled(counter)), ...reasons];
}

export const rejectsOfCounter = (report: Report, counter: RunCounter): number =>
  rejectsBehind(recordsOf(report, counter.step), counter);
