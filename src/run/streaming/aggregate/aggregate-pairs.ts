import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { quote } from '../../../base/text/printable.js';
import { type ByteText, fromByteText } from '../options/byte-text.js';
import type { GroupedPairs } from '../pair-codec.js';
import type { PairSink } from '../pipe-lines.js';
import { AGGREGATORS, type Aggregator, type AggregatorHost } from './aggregators.js';

type Pairs = Pick<GroupedPairs, 'key' | 'value' | 'next' | 'isAtEndOfGroup'>;

const BY_LOWER_CASE = new Map(Object.entries(AGGREGATORS).map(([name, create]) => [name.toLowerCase(), create]));
const shown = (bytes: ByteText): string => quote(fromByteText(bytes));

/** Each key, which is `TYPE:id`, with all its values folded by the aggregator of that type. */
function* folded(pairs: Pairs, mostUniqueValues: number): Generator<[ByteText, Aggregator]> {
  const host: AggregatorHost = {
    mostUniqueValues,
    refuse(value, expected) {
      throw new MaptallyError('JOB_THREW', `The key ${shown(pairs.key)} needs ${expected}, not ${shown(value)}.`);
    },
  };
  while (pairs.next()) {
    const { key } = pairs;
    const aggregator = BY_LOWER_CASE.get(key.slice(0, Math.max(key.indexOf(':'), 0)).toLowerCase())?.(host);
    if (!aggregator) {
      throw new MaptallyError('JOB_THREW', `The key ${shown(key)} does not start with an aggregator and a colon.`, {
        advice: `The aggregators are ${Object.keys(AGGREGATORS).join(', ')}.`,
      });
    }
    do aggregator.add(pairs.value ?? '');
    while (!pairs.isAtEndOfGroup && pairs.next());
    yield [key, aggregator];
  }
}

/** As `ValueAggregatorCombiner`, which knows no limit on unique values. */
export function combineAggregates(pairs: Pairs, sink: PairSink): void {
  for (const [key, aggregator] of folded(pairs, Number.POSITIVE_INFINITY))
    for (const value of aggregator.partials?.() ?? [aggregator.report()]) sink.add(key, value);
}

/** As `ValueAggregatorReducer`, which takes the type off the key. */
export function reduceAggregates(pairs: Pairs, sink: PairSink, mostUniqueValues: number): void {
  for (const [key, aggregator] of folded(pairs, mostUniqueValues))
    sink.add(key.slice(key.indexOf(':') + 1), aggregator.report());
}
