import { grouped, percent, plural, readableBytes, readableDuration } from '../../../base/text/units.js';
import type { Facts, Rule } from './facts.js';

/** Below this many pairs, nothing that the shuffle does is worth a person's time. */
const LEAST_PAIRS = 10_000;

/** A log has only totals, in which the reducers' share is at least their input. */
function mapSpills(facts: Facts): number {
  const known = facts.task('SPILLED_RECORDS', 'map');
  return Number.isNaN(known) ? facts.task('SPILLED_RECORDS') - facts.task('REDUCE_INPUT_RECORDS') : known;
}

function sortBufferAdvice(facts: Facts): string {
  const needed = (bytes: number, pairs: number): number => bytes + 24 * pairs;
  const perMap = facts
    .winners('map')
    .map(({ counter }) => needed(counter('MAP_OUTPUT_BYTES'), counter('MAP_OUTPUT_RECORDS')));
  const mean = needed(facts.task('MAP_OUTPUT_BYTES'), facts.task('MAP_OUTPUT_RECORDS')) / facts.taskCount('map');
  // An aggregate keeps half of the buffer for its table, and a spill starts at 80%.
  const share = facts.report.job?.combines ? 0.35 : 0.7;
  const megabytes = Math.ceil(perMap.reduce((a, b) => Math.max(a, b), mean) / share / 2 ** 20);
  if (megabytes > 2000)
    return 'Make splits smaller with mapreduce.input.fileinputformat.split.maxsize, so that each fits its sort buffer.';
  return `Raise mapreduce.task.io.sort.mb${megabytes > 0 ? ` to ${megabytes}` : ''}, so that each map spills once.`;
}

export const repeatedSpills: Rule = (facts) => {
  const [spilled, pairs] = [mapSpills(facts), facts.task('MAP_OUTPUT_RECORDS')];
  if (!(pairs >= LEAST_PAIRS && spilled >= 1.5 * pairs)) return undefined;
  return {
    rule: 'repeated-spills',
    severity: 'warning',
    evidence: `Map output was spilled ${Number((spilled / pairs).toFixed(1))} times over: the maps' SPILLED_RECORDS is ${grouped(spilled)}, for a MAP_OUTPUT_RECORDS of ${grouped(pairs)}.`,
    advice: sortBufferAdvice(facts),
  };
};

export const idleCombiner: Rule = (facts) => {
  const column = Number.isNaN(facts.task('COMBINE_INPUT_RECORDS', 'map')) ? 'total' : 'map';
  const [input, output] = [facts.task('COMBINE_INPUT_RECORDS', column), facts.task('COMBINE_OUTPUT_RECORDS', column)];
  // Later passes over what the first has already combined remove little, whatever the first did.
  const shrankAnyway =
    facts.task('REDUCE_INPUT_RECORDS') < 0.9 * facts.task('MAP_OUTPUT_RECORDS') && column === 'total';
  if (!(input >= LEAST_PAIRS && output >= 0.95 * input) || shrankAnyway) return undefined;
  return {
    rule: 'idle-combiner',
    severity: 'info',
    evidence: `The combiner removed ${output >= input ? 'nothing' : `${percent(1 - output / input)} of its input`}${column === 'map' ? ' on the map side' : ''}: COMBINE_INPUT_RECORDS is ${grouped(input)} and COMBINE_OUTPUT_RECORDS is ${grouped(output)}.`,
    advice: 'Keys rarely repeat within a split, so drop the combiner and use a plain reduce function.',
  };
};

export const missingCombiner: Rule = (facts) => {
  const [records, groups] = [facts.task('REDUCE_INPUT_RECORDS'), facts.task('REDUCE_INPUT_GROUPS')];
  const summarises = facts.task('REDUCE_OUTPUT_RECORDS') <= records / 10;
  const fewGroups = records >= 20 * groups * (facts.taskCount('map') || 1);
  if (!(records >= 10 * LEAST_PAIRS && fewGroups && summarises) || facts.task('COMBINE_INPUT_RECORDS') > 0)
    return undefined;
  const bytes = facts.task('REDUCE_SHUFFLE_BYTES');
  return {
    rule: 'missing-combiner',
    severity: 'warning',
    evidence: `${grouped(records)} values${bytes > 0 ? ` (${readableBytes(bytes)})` : ''} crossed the shuffle for only ${plural(groups, 'key')} (REDUCE_INPUT_RECORDS and REDUCE_INPUT_GROUPS), and COMBINE_INPUT_RECORDS is 0.`,
    advice: 'Add a combiner, or reduce with an aggregate such as sum(), so that the maps join values first.',
  };
};

export const loneReducer: Rule = (facts) => {
  const { workers = facts.embedded ? 1 : 8 } = facts.report;
  const [groups, milliseconds] = [
    facts.task('REDUCE_INPUT_GROUPS'),
    facts.winners('reduce')[0]?.milliseconds ?? facts.job('MILLIS_REDUCES'),
  ];
  const long = milliseconds >= (facts.embedded ? 1000 : 60_000) && !(milliseconds < facts.milliseconds / 3);
  // A reducer that workers have shared takes more CPU time than its own.
  if (facts.embedded && (facts.winners('reduce')[0]?.counter('CPU_MILLISECONDS') ?? 0) >= 1.5 * milliseconds)
    return undefined;
  if (!(facts.taskCount('reduce') === 1 && workers > 1 && groups >= 10 * workers && long)) return undefined;
  return {
    rule: 'lone-reducer',
    severity: 'warning',
    evidence: `One reducer took ${readableDuration(milliseconds)} for a REDUCE_INPUT_GROUPS of ${grouped(groups)}, while other workers stood idle.`,
    advice: `Unless the output must be one sorted file, use several: -D mapreduce.job.reduces=${workers}.`,
  };
};
