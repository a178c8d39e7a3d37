import { type ByCounter, emptyByCounter, entriesOf, getAt, setAt, sizeOf } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import { MaptallyError } from '../../base/errors/maptally-error.js';
import { LIMITS } from '../../base/settings/limits.js';
import { DistributionSketch } from '../../base/statistics/distribution-sketch.js';
import type { Bin } from '../../base/statistics/histogram.js';
import { VarietySketch } from '../../base/statistics/variety-sketch.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { grouped } from '../../base/text/units.js';
import { type Extreme, SAMPLES_PER_COUNTER, type StatisticKind, type StatisticShare } from './evidence.js';
import type { Place, Statistics } from './report.js';

export const STATISTIC_NOUNS = { distribution: 'distribution', distinct: 'distinct count' } as const;

export function tooManyStatistics(kind: StatisticKind): MaptallyError {
  const problem = plain(`The job has more than ${grouped(LIMITS.statistics)} ${STATISTIC_NOUNS[kind]}s.`);
  return new MaptallyError('LIMIT_EXCEEDED', problem, {
    advice: phrase`For one of each key, emit the values and use approxQuantile() or approxDistinct().`,
  });
}

/** `rank` is its task's position in input order. */
type RankedExtreme = Extreme & { rank: number };

/** Of equal values the first in input order stays, whichever order the tasks finish in. */
function furthest(sign: 1 | -1, held: RankedExtreme | undefined, next: RankedExtreme): RankedExtreme {
  const gain = held ? sign * (Number(next.value) - Number(held.value)) || held.rank - next.rank : 1;
  return gain > 0 ? next : held!;
}

/** The few least and greatest, in order, each with its first record. */
function outermostOf(all: RankedExtreme[]): RankedExtreme[] {
  return all
    .sort((a, b) => Number(a.value) - Number(b.value) || a.rank - b.rank)
    .filter(({ value }, at) => value !== all[at - 1]?.value)
    .filter((_, at, { length }) => at < SAMPLES_PER_COUNTER || at >= length - SAMPLES_PER_COUNTER);
}

/** Of a bin of outliers: the furthest, and those that lie further out than the other bins are wide. The greatest come first. */
function outliersAmong(outermost: readonly RankedExtreme[], bins: readonly Bin[] = []): RankedExtreme[] {
  const even = bins.filter(({ outliers }) => !outliers);
  const [from, to] = [Number(even[0]?.from), Number(even.at(-1)?.to)];
  const high = outermost.toReversed().filter(({ value }, rank) => rank === 0 || value - to > to - from);
  const low = outermost.filter(({ value }, rank) => rank === 0 || from - value > to - from);
  return [...(bins.at(-1)?.outliers ? high : []), ...(bins[0]?.outliers ? low : [])];
}

class Total<Figures> {
  masked: true | undefined;
  least: RankedExtreme | undefined;
  greatest: RankedExtreme | undefined;
  outermost: RankedExtreme[] = [];
  /** Kept, since a report is made several times a second. */
  #figures: Figures | undefined;

  constructor(private readonly sketch: { merge(state: string): void; figures(): Figures }) {}

  add({ state, masked, least, greatest, outermost }: StatisticShare, rank: number): void {
    this.sketch.merge(state);
    this.#figures = undefined;
    this.masked ||= masked;
    if (least) this.least = furthest(-1, this.least, { ...least, rank });
    if (greatest) this.greatest = furthest(1, this.greatest, { ...greatest, rank });
    if (outermost) this.outermost = outermostOf([...this.outermost, ...outermost.map((each) => ({ ...each, rank }))]);
  }

  get figures(): Figures & { masked?: true } {
    this.#figures ??= this.sketch.figures();
    return { ...this.#figures, ...(this.masked && { masked: true }) };
  }
}

/** In the order of their names, and undefined if there are none. */
function tableOf<T, Shown>(totals: ByCounter<T>, show: (total: T) => Shown): ByCounter<Shown> | undefined {
  const table = emptyByCounter<Shown>();
  for (const group of Object.keys(totals).sort())
    for (const name of Object.keys(totals[group]!).sort()) setAt(table, { group, name }, show(totals[group]![name]!));
  return sizeOf(table) > 0 ? table : undefined;
}

function totalAt<T>(totals: ByCounter<T>, name: CounterName, create: () => T): T {
  if (!getAt(totals, name)) setAt(totals, name, create());
  return getAt(totals, name)!;
}

/** The distributions and distinct counts of the tasks that have succeeded. */
export class StatisticTotals {
  readonly #totals = {
    distribution: emptyByCounter<Total<ReturnType<DistributionSketch['figures']>>>(),
    distinct: emptyByCounter<Total<ReturnType<VarietySketch['figures']>>>(),
  };

  add(shares: readonly StatisticShare[], rank: number): void {
    const { distribution, distinct } = this.#totals;
    for (const share of shares) {
      const total =
        share.kind === 'distribution'
          ? totalAt(distribution, share, () => new Total(new DistributionSketch()))
          : totalAt(distinct, share, () => new Total(new VarietySketch()));
      total.add(share, rank);
    }
  }

  assertWithinLimit(): void {
    for (const kind of ['distribution', 'distinct'] as const)
      if (sizeOf(this.#totals[kind]) > LIMITS.statistics) throw tooManyStatistics(kind);
  }

  hasPlaceIn(rank: number): boolean {
    const all = [...entriesOf(this.#totals.distribution)];
    return all.some(([, { least, greatest, outermost }]) =>
      [least, greatest, ...outermost].some((each) => each?.rank === rank),
    );
  }

  facts(locate: (place: Place, rank: number) => Place): Statistics {
    const placeOf = (extreme: RankedExtreme | undefined): Place | undefined =>
      extreme?.place && locate(extreme.place, extreme.rank);
    return {
      distributions: tableOf(this.#totals.distribution, ({ figures, least, greatest, outermost }) => {
        const outliersAt = outliersAmong(outermost, figures.histogram).flatMap((each) => placeOf(each) ?? []);
        return {
          ...figures,
          minAt: placeOf(least),
          maxAt: placeOf(greatest),
          ...(outliersAt.length > 0 && { outliersAt }),
        };
      }),
      distincts: tableOf(this.#totals.distinct, ({ figures }) => figures),
    };
  }
}
