import { entriesOf } from '../../base/counters/by-counter.js';
import { type CounterName, counterLabel } from '../../base/counters/counter-name.js';
import type { Key } from '../../base/data/values.js';
import type { Amount } from '../../base/statistics/exact-sum.js';
import type { Bin } from '../../base/statistics/histogram.js';
import { stringifyExactJson } from '../../base/text/exact-json.js';
import { grouped } from '../../base/text/units.js';
import { isProfile, PROFILE_GROUP } from './profile.js';
import type { FigureName, Report, Statistics } from './report.js';

// The numbers of distributions and distinct counts, as checks, comparisons, trends and metrics read them.

export const DISTRIBUTION_FIGURES = ['count', 'sum', 'mean', 'min', 'p50', 'p90', 'p99', 'max'] as const;
export const FIGURES = [...DISTRIBUTION_FIGURES, 'distinct'] as const;
export type { FigureName };

export const DAY_MS = 86_400_000;

/** What some numbers are known to be: whole, or milliseconds since the epoch that stand for days or for times. */
export type Grain = 'whole' | 'day' | 'time';

export const isOfDates = (grain: Grain | undefined): boolean => grain === 'day' || grain === 'time';

/** Only a profile knows what its numbers stand for. */
export function grainOf(
  run: Pick<Report, 'job'>,
  { group }: CounterName,
  { min = 0, max = 0 }: { min?: number; max?: number } = {},
): Grain | undefined {
  if (!isProfile(run)) return undefined;
  if (group === PROFILE_GROUP.dates) return min % DAY_MS === 0 && max % DAY_MS === 0 ? 'day' : 'time';
  return group === PROFILE_GROUP.lengths ? 'whole' : undefined;
}

/** Dates have no sum. */
export const figuresFor = (grain: Grain | undefined): (typeof DISTRIBUTION_FIGURES)[number][] =>
  DISTRIBUTION_FIGURES.filter((figure) => figure !== 'sum' || !isOfDates(grain));

export interface Figure extends CounterName {
  figure: FigureName;
  value: Amount;
  isEstimate: boolean;
  grain?: Grain | undefined;
}

/** As a check names it. The dot after a pipeline's step needs no quotes. */
export const figureSubject = (name: CounterName): string =>
  /^[A-Za-z_]\w*(\.\w+)*$/.test(name.group) && /^\w+$/.test(name.name)
    ? `${name.group}.${name.name}`
    : counterLabel(name);

export const isQuantile = (figure: FigureName): boolean => figure.startsWith('p');

/** All that a run has. One that is masked, or that needs numbers where there are none, is left out. */
export function* figuresOf(run: Statistics & Pick<Report, 'job'>): Generator<Figure> {
  const { distributions = {}, distincts = {} } = run;
  for (const [name, distribution] of entriesOf(distributions)) {
    const grain = grainOf(run, name, distribution);
    for (const figure of figuresFor(grain)) {
      const value = distribution[figure];
      if (value !== undefined)
        yield { ...name, figure, value, isEstimate: isQuantile(figure) && distribution.error! > 0, grain };
    }
  }
  for (const [name, { count, exact }] of entriesOf(distincts))
    yield { ...name, figure: 'distinct', value: count, isEstimate: !exact };
}

/** To so many significant digits, but with all that stand before the point. */
export function roundedText(value: Amount, digits = 6): string {
  if (typeof value === 'bigint') return grouped(value);
  return grouped(Math.abs(value) >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

/** One of a distribution's numbers, or an edge of one of its bins. */
export function numberText(value: number, grain?: Grain): string {
  if (!isOfDates(grain)) return roundedText(value, 15);
  const [day, time] = new Date(value).toISOString().split('T');
  return grain === 'day' ? day! : `${day} ${time!.slice(0, 8)}`;
}

export interface Binned {
  histogram: readonly Bin[];
  min: number;
  max: number;
  grain?: Grain | undefined;
}

/** Where the numbers of a bin lie. It names none that there cannot be, such as one past the greatest. */
export function binText({ histogram, min, max, grain }: Binned, index: number): string {
  const { from, to } = histogram[index]!;
  const step = grain === 'day' ? DAY_MS : grain === 'whole' ? 1 : 0;
  const roundedUp = (edge: number): number => (step ? Math.ceil(edge / step) * step : edge);
  const isLast = index === histogram.length - 1;
  const [first, last] = [Math.max(min, roundedUp(from)), isLast ? max : roundedUp(to) - step];
  if (first >= last) return `${isOfDates(grain) ? 'on' : 'equal to'} ${numberText(first, grain)}`;
  return `from ${numberText(first, grain)} to ${isLast || step ? '' : 'under '}${numberText(last, grain)}`;
}

/** An estimate has a tilde. What was added or summed up keeps its digits, up to the 15 that a double is sure of. */
export function figureText({ figure, value, isEstimate, grain }: Omit<Figure, keyof CounterName>): string {
  if (isOfDates(grain) && figure !== 'count') return (isEstimate ? '~' : '') + numberText(Number(value), grain);
  if (isEstimate) return `~${roundedText(value, 4)}`;
  return roundedText(value, figure === 'mean' || isQuantile(figure) ? 6 : 15);
}

/** A text is in quotes, so that `"1"` differs from `1`, and an empty one shows. */
export const commonValueText = (value: Key): string => stringifyExactJson(value);

/** By what share of itself a figure has moved. Undefined unless both runs have it, and it was neither 0 nor a date. */
export const shareMoved = (before: Figure | undefined, after: Figure | undefined): number | undefined =>
  before?.value && after && (!isOfDates(after.grain) || after.figure === 'count')
    ? (Number(after.value) - Number(before.value)) / Math.abs(Number(before.value))
    : undefined;
