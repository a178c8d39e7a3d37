import { GROUP } from '../../base/counters/built-in.js';
import { addCounts, emptyByCounter, entriesOf, getAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { causeTest, filesFor, rejectsBehind } from './reject-filter.js';
import type { CheckResult, NamedFigure, Place, Report, RunCounter } from './report.js';
import { quarantineOfStep, stepLabel } from './steps.js';

// The records behind a failed check, for the console and the pages alike.

const MOST_REASONS = 3;

type Records = Pick<Report, 'samples' | 'rejects' | 'counters'>;

function recordsOf(report: Report, step: string | undefined): Records {
  if (step === undefined) return report;
  const { samples = {}, counters = {} } = report.steps?.find(({ id }) => id === step) ?? {};
  return { samples, counters, rejects: quarantineOfStep(report.rejects, step) };
}

const countsRejects = ({ group, name }: CounterName): boolean =>
  group === GROUP.ledger && ['RECORDS_REJECTED', 'RECORDS_QUARANTINED'].includes(name);

/**
 * The causes of the rejects that a counter counts, with how many each has. A cause's samples are in input order, so those
 * that the ledger leaves out, of reducers and later steps, come after that many.
 */
function causesOf({ rejects, counters }: Records, counter: CounterName): [CounterName, number][] {
  const causes = emptyByCounter<number>();
  for (const { byCounter = {} } of filesFor(rejects, { counter })) addCounts(causes, byCounter);
  const isCounted = causeTest(counter) ?? (() => true);
  // A counter that the job also raises by itself has samples that are no rejects.
  const onlyRejects = (cause: CounterName): boolean =>
    (getAt(counters, cause)?.total ?? 0) <= (getAt(rejects!.byCounter, cause) ?? 0);
  return [...entriesOf(causes)].filter(([cause]) => isCounted(cause) && onlyRejects(cause));
}

/** The samples of the check's own counters and, for a count of rejects, those of their commonest reasons. */
export function samplesBehind({ counters = [] }: CheckResult, report: Report): [RunCounter, Place[]][] {
  const sampled = (counter: RunCounter, most?: number): [RunCounter, Place[]] => [
    counter,
    (getAt(recordsOf(report, counter.step).samples, counter) ?? []).slice(0, most),
  ];
  const byStep = new Map(counters.filter(countsRejects).map((counter) => [counter.step, counter]));
  const reasons = [...byStep].flatMap(([step, counter]) =>
    causesOf(recordsOf(report, step), counter)
      .sort(([, a], [, b]) => b - a)
      .slice(0, MOST_REASONS)
      .map(([cause, records]) => sampled({ ...cause, step }, records)),
  );
  return [...counters.map((counter) => sampled(counter)), ...reasons];
}

/** The figures that a check names. A pipeline has those of a step's own check in groups such as `clean.Sales`. */
export function figuresBehind(
  { step, extremes = [], figures = extremes }: CheckResult,
  { steps }: Report,
): NamedFigure[] {
  const own = steps?.find((each) => stepLabel(each) === step);
  return figures.map((figure) => (own ? { ...figure, group: `${own.name}.${figure.group}` } : figure));
}

/** The ends of a distribution that can explain each of its figures. */
const ENDS: Partial<Record<NamedFigure['figure'], readonly ('min' | 'max')[]>> = {
  ...{ min: ['min'], max: ['max'], p90: ['max'], p99: ['max'] },
  ...{ sum: ['min', 'max'], mean: ['min', 'max'], p50: ['min', 'max'] },
};

/** The records of those ends, each once. */
export function extremesBehind(result: CheckResult, report: Report): [NamedFigure, Place][] {
  const found = new Map<string, [NamedFigure, Place]>();
  for (const { figure, ...name } of figuresBehind(result, report)) {
    for (const end of ENDS[figure] ?? []) {
      const place = getAt(report.distributions ?? {}, name)?.[`${end}At`];
      if (place) found.set(JSON.stringify([name, end]), [{ ...name, figure: end }, place]);
    }
  }
  return [...found.values()];
}

export const rejectsOfCounter = (report: Report, counter: RunCounter): number =>
  rejectsBehind(recordsOf(report, counter.step), counter);
