import { DistinctSketch, fingerprintOf } from '../../../../base/statistics/distinct-sketch.js';
import { ExactSum } from '../../../../base/statistics/exact-sum.js';
import { identityOf } from '../../../../base/statistics/identity.js';
import { QuantileSketch } from '../../../../base/statistics/quantile-sketch.js';
import { type AnyAggregate, type Fold, labelOf } from '../../../job/aggregates.js';
import { DOUBLE_BYTES } from '../../encoding/value-codec.js';
import { DistinctValues } from '../distinct/distinct-values.js';
import { ValueCopier } from '../value-copier.js';
import { AllNumbers } from './all-numbers.js';
import type { Column } from './amount-columns.js';
import { asAmount, isPassedOver, readerOf, refused, type Source } from './fields.js';
import { OwnFold, SharedParts } from './own-fold.js';
import { Count, Extreme } from './small-tallies.js';
import type { CellKind, Measure, Overflow, Tally } from './tally.js';
import { isRank, type Rank, TopValues } from './top-values.js';

/** One for each measure, or undefined if that has had no input. */
export type Tallies = (Tally | undefined)[];
type Of<T> = (tallies: Tallies) => T;

const sourceOf = (aggregate: AnyAggregate): Source => ({ field: aggregate.field, label: labelOf(aggregate) });

/** What must be kept for each key to give a job's aggregates. A key's state is that of its one measure, or a list. */
export class Measures {
  readonly all: Measure[] = [];
  readonly columns: Column[] = [];
  /** What the measures of `distinct` read. */
  readonly sets: Source[] = [];
  /** One for each aggregate. */
  readonly results: Of<unknown>[];
  /** What the aggregates that name a field read. */
  readonly fields: Source[];
  readonly gathers: boolean;
  /** Each `take` adds the encoded size of its input. */
  takenBytes = 0;
  private readonly indexes = new Map<string, number>();
  private readonly parts = new SharedParts();
  private readonly copier = new ValueCopier();

  constructor(aggregates: readonly AnyAggregate[]) {
    this.results = aggregates.map((aggregate) => this.resultOf(aggregate));
    this.fields = aggregates.map(sourceOf).filter(({ field }) => field !== undefined);
    this.gathers = this.all.some(({ gathers }) => gathers);
  }

  merge(tallies: Tallies, state: unknown, overflow?: Overflow): void {
    const { all } = this;
    for (let index = 0; index < all.length; index++) {
      const own = all.length === 1 ? state : (state as unknown[])[index];
      if (own === undefined) continue;
      tallies[index] ??= all[index]!.create(overflow);
      tallies[index]!.merge(own);
    }
  }

  stateOf(tallies: Tallies): unknown {
    return this.all.length === 1 ? tallies[0]?.state() : Array.from(tallies, (tally) => tally?.state());
  }

  private resultOf(aggregate: AnyAggregate): Of<unknown> {
    const source = sourceOf(aggregate);
    switch (aggregate.aggregate) {
      case 'count': {
        const count = this.inCells('count', source, () => new Count(), true);
        return (tallies) => count(tallies)?.count ?? 0;
      }
      case 'sum': {
        const sum = this.inCells('sum', source, () => new ExactSum());
        return (tallies) => sum(tallies)?.total() ?? null;
      }
      case 'mean': {
        const sum = this.inCells('sum', source, () => new ExactSum());
        const count = this.inCells('count', source, () => new Count());
        return (tallies) => sum(tallies)?.mean(count(tallies)!.count) ?? null;
      }
      case 'min':
      case 'max': {
        const extreme = this.inCells(aggregate.aggregate, source, () => new Extreme(aggregate.aggregate === 'max'));
        return (tallies) => extreme(tallies)?.state() ?? null;
      }
      case 'quantile':
      case 'approxQuantile': {
        const measure: Measure<AllNumbers | QuantileSketch> =
          aggregate.aggregate === 'quantile'
            ? { create: (overflow) => new AllNumbers(overflow), gathers: true }
            : { create: () => new QuantileSketch() };
        const numbers = this.shared(aggregate.aggregate, source, { ...measure, take: this.numberTaker(source) });
        return (tallies) => numbers(tallies)?.quantile(aggregate.share) ?? null;
      }
      case 'distinct':
        return this.distinct(source);
      case 'approxDistinct': {
        const measure = { create: () => new DistinctSketch(), take: this.fingerprintTaker(source) };
        const values = this.shared(aggregate.aggregate, source, measure);
        return (tallies) => values(tallies)?.count() ?? 0;
      }
      case 'top':
        return this.top(aggregate.size, source);
      case 'custom':
        return this.own(aggregate.fold);
    }
  }

  /** Adds a measure, unless one of that kind reads the same field. */
  private shared<T extends Tally>(kind: string, { field }: Partial<Source>, measure: Measure<T>): Of<T | undefined> {
    const name = JSON.stringify([kind, field]);
    const index = this.indexes.get(name) ?? this.all.push(measure) - 1;
    this.indexes.set(name, index);
    return (tallies) => tallies[index] as T | undefined;
  }

  private inCells<T extends Tally>(
    kind: CellKind,
    source: Source,
    create: () => T,
    anyType = false,
  ): Of<T | undefined> {
    if (kind === 'count' && source.field === undefined)
      return this.shared(kind, source, { create, cell: { kind, column: undefined } });
    const known = this.columns.findIndex(({ field }) => field === source.field);
    const column = known >= 0 ? known : this.columns.push({ ...source, anyType }) - 1;
    if (this.columns[column]!.anyType && !anyType) this.columns[column] = { ...source, anyType };
    return this.shared(kind, source, { create, cell: { kind, column } });
  }

  private numberTaker(source: Source): (value: unknown) => number | undefined {
    const readFrom = readerOf(source.field);
    return (value) => {
      const read = readFrom(value);
      if (isPassedOver(read, source)) return undefined;
      const number = Number(asAmount(read, source)) + 0;
      if (!Number.isFinite(number)) throw refused(source, 'what a number can hold', read);
      this.takenBytes += DOUBLE_BYTES;
      return number;
    };
  }

  private fingerprintTaker(source: Source): (value: unknown) => unknown {
    const readFrom = readerOf(source.field);
    return (value) => {
      const read = readFrom(value);
      if (isPassedOver(read, source)) return undefined;
      this.takenBytes += DOUBLE_BYTES;
      return fingerprintOf(identityOf(read));
    };
  }

  private distinct(source: Source): Of<number> {
    const known = this.sets.findIndex(({ field }) => field === source.field);
    const set = known >= 0 ? known : this.sets.push(source) - 1;
    // Only a reducer makes its tallies.
    const create = (overflow?: Overflow) => new DistinctValues(overflow!);
    const values = this.shared('distinct', source, { create, set, gathers: true });
    return (tallies) => values(tallies)?.count() ?? 0;
  }

  private copy(value: unknown): unknown {
    const copy = this.copier.copy(value);
    this.takenBytes += this.copier.bytes;
    return copy;
  }

  private top(size: number, source: Source): Of<unknown[]> {
    const rankOf = readerOf(source.field) as (value: unknown) => Rank;
    const take = (value: unknown): unknown => {
      const read: unknown = rankOf(value);
      if (isPassedOver(read, source)) return undefined;
      if (!isRank(read)) throw refused(source, 'finite numbers, bigints, strings and dates', read);
      return this.copy(value);
    };
    const values = this.shared(`top ${size}`, source, { create: () => new TopValues(size, rankOf), take });
    return (tallies) => values(tallies)?.state() ?? [];
  }

  private own(fold: Fold<unknown, unknown, unknown>): Of<unknown> {
    const take = (value: unknown): unknown => this.copy(value);
    const index = this.all.push({ create: () => new OwnFold(fold, this.parts), take, takesUndefined: true }) - 1;
    return (tallies) => (tallies[index] as OwnFold).result();
  }
}
