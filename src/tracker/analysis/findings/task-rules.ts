import { FileInputFormatCounter } from '../../../base/counters/built-in.js';
import type { Phase } from '../../../base/counters/counter-table.js';
import { quote } from '../../../base/text/printable.js';
import { grouped, percent, plural, readableBytes, readableDuration } from '../../../base/text/units.js';
import type { AttemptReport } from '../../report/report.js';
import { type Facts, medianOf, type Rule, sumOf, type TaskFacts } from './facts.js';

/** The task with the most of something, and the others. */
function largest(tasks: TaskFacts[], measure: (task: TaskFacts) => number): [TaskFacts | undefined, number[]] {
  const [first, ...others] = tasks.toSorted((a, b) => measure(b) - measure(a));
  return [first, others.map(measure)];
}

export const reduceSkew: Rule = (facts) => {
  const [heaviest, others] = largest(facts.winners('reduce'), ({ counter }) => counter('REDUCE_INPUT_RECORDS'));
  const [records, usual] = [heaviest?.counter('REDUCE_INPUT_RECORDS') ?? 0, sumOf(others) / others.length];
  if (!heaviest || !(records >= 10_000 && records >= 3 * usual)) return undefined;
  const { hotKey, index } = heaviest.task;
  const hot = hotKey && hotKey.records >= records / 4 ? hotKey : undefined;
  const blame = hot ? ` The key ${quote(hot.key)} alone has ${grouped(hot.records)}.` : '';
  return {
    rule: 'skew',
    severity: 'warning',
    evidence: `Reducer ${index} had a REDUCE_INPUT_RECORDS of ${grouped(records)}; the others had ${grouped(Math.round(usual))} on average.${blame}`,
    advice: hot
      ? "Join that key's values on the map side with a combiner or an aggregate, or split it by adding a second element to the key."
      : 'Spread the keys evenly with the partition function or another number of reducers.',
  };
};

const unsplittable = ({ task }: TaskFacts): string | undefined => task.split?.[0]?.unsplittable;

export const mapSkew: Rule = (facts) => {
  const maps = facts.winners('map');
  const [slowest, others] = largest(maps, ({ milliseconds }) => milliseconds);
  // Small files and the tails of large ones are quick, and no measure for a full split.
  const peers = maps.filter(
    ({ counter }) => counter('MAP_INPUT_RECORDS') >= (slowest?.counter('MAP_INPUT_RECORDS') ?? 0) / 4,
  );
  const usual = facts.embedded
    ? medianOf(peers.filter((map) => map !== slowest).map((map) => map.milliseconds))
    : medianOf(others);
  const slow =
    slowest && slowest.milliseconds >= 4 * usual && slowest.milliseconds - usual >= (facts.embedded ? 2000 : 60_000);
  if (!slow || unsplittable(slowest)) return undefined;
  return {
    rule: 'skew',
    severity: 'warning',
    evidence: `Map ${slowest.task.index} took ${readableDuration(slowest.milliseconds)} for a MAP_INPUT_RECORDS of ${grouped(slowest.counter('MAP_INPUT_RECORDS'))}; the usual map took ${readableDuration(usual)}.`,
    advice: 'Share its costly records among more tasks with a smaller mapreduce.input.fileinputformat.split.maxsize.',
  };
};

export const unsplittableFile: Rule = (facts) => {
  const [slowest, others] = largest(facts.winners('map'), ({ milliseconds }) => milliseconds);
  const why = slowest && unsplittable(slowest);
  if (!slowest || !why) return undefined;
  // An uber job had one worker by choice, for want of work.
  const workers = facts.report.uber ? 2 : (facts.report.workers ?? 2);
  const evenShare = (slowest.milliseconds + sumOf(others)) / workers;
  if (!(slowest.milliseconds >= (facts.embedded ? 1000 : 60_000) && slowest.milliseconds >= 1.5 * evenShare))
    return undefined;
  const { file, end } = slowest.task.split![0]!;
  return {
    rule: 'unsplittable-file',
    severity: 'warning',
    evidence: `${file} (${readableBytes(end)}, ${why}) cannot be split, so one map took ${readableDuration(slowest.milliseconds)} for its MAP_INPUT_RECORDS of ${grouped(slowest.counter('MAP_INPUT_RECORDS'))} while other workers stood idle.`,
    advice: 'Store it as several files, or as plain UTF-8 text.',
  };
};

export const tinyTasks: Rule = (facts) => {
  const maps = facts.taskCount('map');
  const [bytes, milliseconds] = [
    facts.value(FileInputFormatCounter.BYTES_READ) / maps,
    facts.job('MILLIS_MAPS') / maps,
  ];
  const shareTasks = facts.report.tasks?.some(({ split = [] }) => split.length > 1);
  if (!(maps > 100 && bytes < 2 ** 20 && milliseconds < (facts.embedded ? 250 : 30_000)) || shareTasks)
    return undefined;
  return {
    rule: 'tiny-tasks',
    severity: 'warning',
    evidence: `${plural(maps, 'map')} had a MAP_INPUT_RECORDS of ${grouped(Math.round(facts.task('MAP_INPUT_RECORDS') / maps))} each on average, so starting them cost more than their work.`,
    advice: facts.report.job
      ? 'Raise mapreduce.input.fileinputformat.split.maxsize, or leave it at its default.'
      : 'Give each map more input: join small files, or read them with CombineFileInputFormat.',
  };
};

export function gcShare(facts: Facts): ReturnType<Rule> {
  const columns = Number.isNaN(facts.task('CPU_MILLISECONDS', 'map'))
    ? (['total'] as const)
    : (['map', 'reduce'] as const);
  const [worst] = columns
    .map((column) => ({
      column,
      gc: facts.task('GC_TIME_MILLIS', column),
      cpu: facts.task('CPU_MILLISECONDS', column),
    }))
    // Both runtimes pause often while their young heap is still growing, and a worker's pauses wait for a free core.
    .filter(({ gc, cpu }) => (facts.embedded ? cpu >= 1000 && gc >= 0.2 * cpu : cpu >= 60_000 && gc >= 0.1 * cpu))
    .sort((a, b) => b.gc / b.cpu - a.gc / a.cpu);
  if (!worst) return undefined;
  const who: Record<Phase | 'total', string> = { map: 'maps', reduce: 'reducers', total: 'tasks' };
  return {
    rule: 'gc-share',
    severity: 'warning',
    evidence: `The ${who[worst.column]} spent ${Math.round(100 * Math.min(worst.gc / worst.cpu, 1))}% of their time collecting garbage: GC_TIME_MILLIS is ${grouped(worst.gc)} and CPU_MILLISECONDS is ${grouped(worst.cpu)}.`,
    advice: facts.report.job
      ? 'Keep fewer objects in variables: emit as you go, and loop over values without collecting them.'
      : `Give them a larger heap with mapreduce.${worst.column === 'map' ? 'map' : 'reduce'}.memory.mb.`,
  };
}

export const poorLocality: Rule = (facts) => {
  const [local, rack, other] = [
    facts.job('DATA_LOCAL_MAPS'),
    facts.job('RACK_LOCAL_MAPS'),
    facts.job('OTHER_LOCAL_MAPS'),
  ];
  const maps = local + rack + other;
  if (!(maps >= 10 && local < maps / 2 && facts.value(FileInputFormatCounter.BYTES_READ) > 0)) return undefined;
  return {
    rule: 'poor-locality',
    severity: 'info',
    evidence: `Only ${percent(local / maps)} of the maps ran beside their input: DATA_LOCAL_MAPS is ${grouped(local)}, RACK_LOCAL_MAPS ${grouped(rack)} and OTHER_LOCAL_MAPS ${grouped(other)}.`,
    advice: facts.embedded
      ? 'Run the job where its input lies, with --engine hadoop, or copy the input to this machine.'
      : 'Raise the replication of the input, so that more nodes hold each block.',
  };
};

/** A wrong guess at a CSV boundary is routine, and a job's end kills whatever is running. */
const isRoutine = ({ killedFor }: AttemptReport): boolean => killedFor === 'wrong-start' || killedFor === 'job-ended';

export const lostAttempts: Rule = (facts) => {
  const attempts = facts.report.tasks?.flatMap((task) => task.attempts) ?? [];
  const count = (state: 'FAILED' | 'KILLED'): number =>
    facts.report.tasks
      ? attempts.filter((attempt) => attempt.state === state && !isRoutine(attempt)).length
      : facts.job(`NUM_${state}_MAPS`) + facts.job(`NUM_${state}_REDUCES`);
  const [failed, killed] = [count('FAILED'), count('KILLED')];
  // Hadoop speculates by default, so a few killed attempts are part of a healthy job.
  const usualKills = facts.embedded ? 0 : Math.max(2, (facts.taskCount('map') || 0) / 10);
  if (failed === 0 && killed <= usualKills) return undefined;
  const cause = attempts.find(({ error }) => error)?.error?.message.split('\n', 1)[0];
  return {
    rule: 'lost-attempts',
    severity: failed > 0 ? 'warning' : 'info',
    evidence: `${plural(failed, 'attempt')} failed and ${grouped(killed)} ${killed === 1 ? 'was' : 'were'} killed (NUM_FAILED_* and NUM_KILLED_*); none of them adds to the totals.${cause ? ` The first: ${cause}` : ''}`,
    advice:
      failed > 0
        ? "Remove the cause that the attempts' errors give, before it uses up a task's retries."
        : 'Find what slows single tasks down, or turn speculation off.',
  };
};
