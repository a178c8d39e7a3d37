import { type AnyAggregate, aggregatesOf, isAggregate } from '../../run/job/aggregates.js';
import type { Job } from '../../run/job/job.js';
import { initialOf } from '../../run/shuffle/aggregating/measures/own-fold.js';

/** One of the ways in which an engine may run a job. */
export interface Way {
  splits: 'one split' | 'two splits' | 'many splits';
  combining: 'never' | 'once' | 'repeatedly';
}

const MOST_SPLITS = 24;

/** The first is the one that the others are compared with. */
export function waysToRun({ combine, reduce }: Job, dependsOnSplits: boolean): Way[] {
  const combines = combine !== undefined || aggregatesOf(reduce).some(({ aggregate }) => aggregate === 'custom');
  const splits = dependsOnSplits ? (['one split'] as const) : (['one split', 'two splits', 'many splits'] as const);
  const combining = combines ? (['never', 'once', 'repeatedly'] as const) : (['never'] as const);
  return combining.flatMap((combining) => splits.map((splits) => ({ splits, combining })));
}

export function describeWay({ splits, combining }: Way, combines: boolean): string {
  return combines ? `${splits}, combining ${combining}` : splits;
}

/** The index of the first record of each split but the first. Two splits are uneven, which an average cannot hide. */
export function cutsFor({ splits }: Way, records: number): number[] {
  if (splits === 'one split' || records < 2) return [];
  if (splits === 'two splits') return [Math.max(1, Math.floor(records / 3))];
  const count = Math.min(records, MOST_SPLITS);
  return Array.from({ length: count - 1 }, (_, cut) => Math.floor(((cut + 1) * records) / count));
}

/** The job with a combiner that runs as often as `way` says, within one pass of the engine. */
export function jobFor(job: Job, { combining }: Way): Job {
  const { combine, reduce } = job;
  if (combining === 'once') return job;
  if (combining === 'never') return { ...job, combine: undefined };
  if (combine) {
    const again: Job['combine'] = (key, values) => {
      const once = (...some: unknown[]): unknown => combine(key, some.values());
      return once([...values].map((value) => once(value)).reduce((joined, value) => once(joined, value)));
    };
    return { ...job, combine: again };
  }
  if (typeof reduce !== 'object') return job;
  if (isAggregate(reduce)) return { ...job, reduce: mergingEachValue(reduce) };
  const row = Object.entries(reduce).map(([name, aggregate]) => [name, mergingEachValue(aggregate)]);
  return { ...job, reduce: Object.fromEntries(row) };
}

function mergingEachValue(given: AnyAggregate): AnyAggregate {
  if (given.aggregate !== 'custom') return given;
  const { fold } = given;
  const add = (state: unknown, value: unknown): unknown => fold.merge(state, fold.add(initialOf(fold), value));
  return { aggregate: 'custom', fold: { ...fold, add } };
}
