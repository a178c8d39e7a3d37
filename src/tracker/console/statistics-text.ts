import { type ByCounter, emptyByCounter, entriesOf, getAt, setAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { HIDDEN } from '../../base/text/phrase.js';
import { printable, shorten } from '../../base/text/printable.js';
import { grouped, plural } from '../../base/text/units.js';
import {
  commonValueText,
  DISTRIBUTION_FIGURES,
  figureSubject,
  figuresFor,
  figureText,
  type Grain,
  grainOf,
  isQuantile,
} from '../report/figures.js';
import type { DistinctReport, DistributionReport, NamedFigure, Report } from '../report/report.js';
import { placeText } from './failure-text.js';
import { tableLines } from './table.js';

const MOST_IN_BRIEF = 20;
const VALUES_IN_BRIEF = 3;
const VALUE_CHARACTERS = 40;

const labelOf = (name: CounterName): string => printable(figureSubject(name));

function distributionRow([name, distribution]: [CounterName, DistributionReport], grain: Grain | undefined): string[] {
  const { count, masked, error = 0 } = distribution;
  const cells = DISTRIBUTION_FIGURES.map((figure) => {
    const value = distribution[figure];
    if (!figuresFor(grain).includes(figure)) return '-';
    if (value === undefined) return masked && count > 0 ? HIDDEN : '-';
    return figureText({ figure, value, isEstimate: isQuantile(figure) && error > 0, grain });
  });
  return [labelOf(name), ...cells];
}

function extremeLines([name, { minAt, maxAt }]: [CounterName, DistributionReport]): string[] {
  return Object.entries({ min: minAt, max: maxAt }).flatMap(([figure, place]) =>
    place ? `  ${figure}(${labelOf(name)}) at ${placeText(place)}` : [],
  );
}

function distinctRow(
  [name, { count, exact, added, top, masked }]: [CounterName, DistinctReport],
  values: number,
): string[] {
  const about = exact ? '' : '~';
  const commonest = top.slice(0, values).map(({ value, count }) => {
    const text = masked && value === HIDDEN ? HIDDEN : shorten(commonValueText(value), VALUE_CHARACTERS);
    return `${printable(text)} (${about}${grouped(count)})`;
  });
  return [labelOf(name), grouped(added), about + grouped(count), commonest.join(', ')];
}

/** Only the distributions and distinct counts that these figures are of. */
export function linesOfFigures(report: Report, figures: readonly NamedFigure[]): string[] {
  const only = <T>(isDistinct: boolean, table: ByCounter<T> = {}): ByCounter<T> => {
    const kept = emptyByCounter<T>();
    for (const name of figures)
      if ((name.figure === 'distinct') === isDistinct && getAt(table, name)) setAt(kept, name, getAt(table, name)!);
    return kept;
  };
  return statisticLines(
    { ...report, distributions: only(false, report.distributions), distincts: only(true, report.distincts) },
    false,
  );
}

/** A run's distributions and distinct counts: in brief, or whole and with the records of the extremes. */
export function statisticLines(report: Report, whole: boolean): string[] {
  const { id, distributions = {}, distincts = {} } = report;
  let leftOut = 0;
  const shownOf = <T>(table: ByCounter<T>): [CounterName, T][] => {
    const all = [...entriesOf(table)];
    if (!whole) leftOut += all.splice(MOST_IN_BRIEF).length;
    return all;
  };
  const [numbers, values] = [shownOf(distributions), shownOf(distincts)];
  const table = (heading: string[], rows: string[][], rightAligned: number[]): string[] =>
    rows.length > 0 ? tableLines([heading, ...rows], rightAligned) : [];
  return [
    ...table(
      ['Distribution', ...DISTRIBUTION_FIGURES],
      numbers.map((entry) => distributionRow(entry, grainOf(report, ...entry))),
      DISTRIBUTION_FIGURES.map((_, at) => at + 1),
    ),
    ...(whole ? numbers.flatMap(extremeLines) : []),
    ...table(
      ['Distinct count', 'added', 'distinct', 'commonest'],
      values.map((entry) => distinctRow(entry, whole ? Number.POSITIVE_INFINITY : VALUES_IN_BRIEF)),
      [1, 2],
    ),
    ...(leftOut > 0 ? [`  See ${plural(leftOut, 'other')} with: maptally show ${id}`] : []),
  ];
}
