import { objectBuilder } from '../../base/data/object-shape.js';
import type { Key } from '../../base/data/values.js';
import type { Settings } from '../../base/settings/settings.js';
import { phrase, quoted } from '../../base/text/phrase.js';
import type { Attempt } from '../attempt/attempt.js';
import { jobError } from '../attempt/job-error.js';
import { shownAs } from '../attempt/masker.js';
import { outputOf } from '../formats/find-format.js';
import { Cells, fieldText } from '../formats/text/value-text.js';
import { aggregatesOf, isAggregate } from '../job/aggregates.js';
import type { Job } from '../job/job.js';
import { type AccumulatorSite, returned, type TableSite } from '../shuffle/aggregating/accumulator.js';
import { checkedCombine } from '../shuffle/aggregating/checked-combine.js';
import { CombineAccumulator } from '../shuffle/aggregating/combine-accumulator.js';
import type { Folding } from '../shuffle/aggregating/hash-collector.js';
import { MeasureAccumulator } from '../shuffle/aggregating/measure-accumulator.js';
import { Measures, type Tallies } from '../shuffle/aggregating/measures/measures.js';
import type { Overflow } from '../shuffle/aggregating/measures/tally.js';
import type { Groups } from '../shuffle/sorting/groups.js';
import type { Combiner } from '../shuffle/spilling/spiller.js';

/** A key as a person reads it. */
export function keyText(key: Key): string {
  const text = (element: unknown): string =>
    typeof element === 'number' && !Number.isFinite(element) ? String(element) : fieldText(element);
  return Array.isArray(key) ? key.map(text).join('\t') : text(key);
}

/** Well within V8's default heap. */
const MOST_HEAP_MEGABYTES = 256;

/** What states may take: half of the sort memory, unless the heap is too small for that. */
const heapBudget = ({ sortMegabytes }: Settings, heapMegabytes = Number.POSITIVE_INFINITY): number =>
  Math.min(sortMegabytes / 2, heapMegabytes / 8, MOST_HEAP_MEGABYTES) * 2 ** 20;

function talliesOf(group: Groups, measures: Measures, overflow?: Overflow): Tallies {
  const tallies: Tallies = new Array(measures.all.length);
  while (group.hasValue) measures.merge(tallies, group.takeValue(), overflow);
  return tallies;
}

interface MapSide {
  folding: Folding | undefined;
  /** Joins what several spills hold of a key. */
  combiner: Combiner | undefined;
}

/** How a job's maps join values, if they do. That runs inside some record's `emit`, but its errors are not that record's. */
export function mapSideOf({ reduce, combine }: Job, attempt: Attempt): MapSide {
  const blame = (thrown: unknown, key: Key): unknown => {
    const error = jobError(thrown, combine ? 'combine' : 'The aggregate', { code: 'COMBINER_THREW' });
    return attempt.fail(error, shownAs('key', keyText(key)));
  };
  const task: Omit<AccumulatorSite, keyof TableSite> = {
    budgetBytes: heapBudget(attempt.settings, attempt.settings.mapHeapMegabytes),
    foundFields: (found) => {
      const shown = (alike: string | undefined) =>
        alike === undefined || attempt.masker.shown(phrase`${quoted(alike)}`);
      attempt.evidence.fields = Object.fromEntries(found.map(({ label, alike }) => [label, shown(alike)]));
    },
  };
  const combinerOf =
    (join: (group: Groups) => unknown): Combiner =>
    (group, out) => {
      try {
        group.writePair(out, join(group));
      } catch (thrown) {
        throw blame(thrown, group.key());
      }
    };
  if (combine) {
    const checked = checkedCombine(combine);
    return {
      folding: { blame, createAccumulator: (site) => new CombineAccumulator(checked, attempt, { ...site, ...task }) },
      combiner: combinerOf((group) => returned(checked(group.key(), group.values(attempt)), 'combine')),
    };
  }
  if (typeof reduce !== 'object') return { folding: undefined, combiner: undefined };
  const measures = new Measures(aggregatesOf(reduce));
  return {
    folding: { blame, createAccumulator: (site) => new MeasureAccumulator(measures, { ...site, ...task }) },
    // Joining the pieces of a state that has no bound could fill memory.
    combiner: measures.gathers ? undefined : combinerOf((group) => measures.stateOf(talliesOf(group, measures))),
  };
}

/** How a key's tallies become the value that is written beside it. */
function valueMaker({ reduce, output }: Job, { results }: Measures): (tallies: Tallies) => unknown {
  const row = reduce as object;
  const named = output !== undefined && outputOf(output).namesFields === true;
  // A list of top values has no fixed length, so it must not spread over several fields.
  if (isAggregate(row) && (named || row.aggregate !== 'top')) return results[0]!;
  const mayNest = aggregatesOf(row).some(({ aggregate }) => aggregate === 'top' || aggregate === 'custom');
  const build = named
    ? objectBuilder(Object.keys(row))
    : (fields: unknown[]) => (mayNest ? Cells.from(fields) : fields);
  return (tallies) => build(results.map((result) => result(tallies)));
}

/** For a job whose `reduce` is an aggregate or a row of them: gives the value to write for a group. */
export function groupAggregator(job: Job, attempt: Attempt): (group: Groups) => unknown {
  const measures = new Measures(aggregatesOf(job.reduce));
  const gathering = measures.all.filter(({ gathers }) => gathers).length;
  const overflow = {
    space: attempt.files,
    budgetBytes: heapBudget(attempt.settings, attempt.settings.reduceHeapMegabytes) / (gathering || 1),
    pulse: () => attempt.pulse(),
  };
  const toValue = valueMaker(job, measures);
  return (group) => {
    const tallies = talliesOf(group, measures, overflow);
    const value = toValue(tallies);
    if (gathering > 0) for (const tally of tallies) tally?.close?.();
    return value;
  };
}
