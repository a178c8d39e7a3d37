import {
  FileInputFormatCounter,
  FileOutputFormatCounter,
  GROUP,
  JobCounter,
  Ledger,
  TaskCounter,
} from '../../src/base/counters/built-in.js';
import { getAt } from '../../src/base/counters/by-counter.js';
import type { CounterName } from '../../src/base/counters/counter-name.js';
import type { Phase } from '../../src/base/counters/counter-table.js';
import { addIntegers, type Integer } from '../../src/base/counters/integer.js';
import { grouped, plural, readableBytes } from '../../src/base/text/units.js';
import type { QuarantineShare } from '../../src/tracker/report/quarantine-shares.js';
import type { RunView } from '../../src/tracker/server/api/views.js';
import { nameText, readableValue, unitOf } from '../lib/format.js';

export interface Figure {
  /** The counter or, without a name, the group that adds up to it. Absent if only the stage's parts do. */
  counter: { group: string; name?: string } | undefined;
  value: Integer | undefined;
  /** What follows the number. */
  words: string;
}

export interface Stage {
  name: string;
  /** What the stage passes on, which sets the height of the stream. Absent if the job does without the stage. */
  main?: Figure;
  detail?: { counter: CounterName | undefined; text: string } | undefined;
  /** The named inputs or outputs that make up the main figure. */
  parts?: Figure[];
  /** What left the stream here for the quarantine. */
  lost?: { phase: Phase; share: QuarantineShare } | undefined;
  /** What the maps have written straight to named outputs, and so passes this stage by. */
  passing?: number;
}

/** A pair can pass the combiner several times, so its output count may exceed the pairs there ever were. */
function afterCombining(totalOf: (counter: CounterName) => Integer | undefined): Omit<Stage, 'name'> {
  const { MAP_OUTPUT_RECORDS, COMBINE_INPUT_RECORDS, COMBINE_OUTPUT_RECORDS } = TaskCounter;
  const merged = Number(totalOf(COMBINE_INPUT_RECORDS)) - Number(totalOf(COMBINE_OUTPUT_RECORDS));
  const left = Number(totalOf(MAP_OUTPUT_RECORDS)) - merged;
  return {
    main: {
      counter: COMBINE_OUTPUT_RECORDS,
      value: left >= 0 ? left : undefined,
      words: `pair${left === 1 ? '' : 's'} left`,
    },
    detail: merged > 0 ? { counter: COMBINE_INPUT_RECORDS, text: `${grouped(merged)} fewer` } : undefined,
  };
}

/** The stages of a run, or none if its counters say nothing about them. */
export function stagesOf({
  builtIn,
  job,
  tasks,
  trust,
  aftermath,
  input,
  rejects,
  quarantined,
  nothingNew,
}: RunView): Stage[] {
  if (job && (trust === 'unknown' || !input || nothingNew)) return [];
  // An engine leaves out the counters that nothing raised; what an import leaves out may have had any value.
  const totalOf = (counter: CounterName): Integer | undefined => getAt(builtIn, counter)?.total ?? (job && 0);
  const main = (counter: CounterName, noun: string, verb: string, value = totalOf(counter)): Figure => {
    return { counter, value, words: `${noun}${value === 1 ? '' : 's'} ${verb}` };
  };
  const detail = (counter: CounterName, prefix = ''): Stage['detail'] => {
    const value = totalOf(counter);
    return value ? { counter, text: prefix + readableValue(value, unitOf(counter)) } : undefined;
  };
  const has = (counter: CounterName): boolean => getAt(builtIn, counter) !== undefined;

  const read = has(Ledger.RECORDS_READ) ? Ledger.RECORDS_READ : TaskCounter.MAP_INPUT_RECORDS;
  if (totalOf(read) === undefined && totalOf(TaskCounter.MAP_OUTPUT_RECORDS) === undefined) return [];
  // Without a list of tasks, only the job counters can show that there were no reducers.
  const reduces = tasks
    ? tasks.reduce.total > 0
    : !has(JobCounter.TOTAL_LAUNCHED_MAPS) ||
      has(JobCounter.TOTAL_LAUNCHED_REDUCES) ||
      has(TaskCounter.REDUCE_INPUT_RECORDS);
  const combines = reduces && (job?.combines || totalOf(TaskCounter.COMBINE_INPUT_RECORDS) !== 0);
  const written = reduces ? TaskCounter.REDUCE_OUTPUT_RECORDS : TaskCounter.MAP_OUTPUT_RECORDS;
  const partsOf = (group: string): Figure[] =>
    Object.entries(builtIn[group] ?? {}).map(([name, { total }]) => ({
      counter: { group, name },
      value: total,
      words: nameText(name, 40),
    }));
  const named = partsOf(GROUP.outputs);
  const unnamed =
    named.length > 0 && totalOf(written) ? [{ counter: written, value: totalOf(written), words: 'main output' }] : [];
  const allWritten = (verb: string): Figure => {
    if (named.length === 0) return main(written, 'record', verb);
    const sum = [...unnamed, ...named].reduce<Integer>((all, { value }) => addIntegers(all, value!), 0);
    const counter = unnamed.length > 0 ? undefined : named.length > 1 ? { group: GROUP.outputs } : named[0]!.counter;
    return { ...main(written, 'record', verb, sum), counter };
  };
  const passing = reduces
    ? Object.values(builtIn[GROUP.outputs] ?? {}).reduce((all, { map }) => all + Number(map), 0)
    : 0;
  const lostIn = (phase: Phase): Stage['lost'] => {
    const share = quarantined.find(({ of }) => of === (phase === 'map' ? 'records' : 'values'));
    return share && rejects && { phase, share };
  };
  const reduced = totalOf(TaskCounter.REDUCE_INPUT_RECORDS);
  const delivered =
    reduced === undefined ? undefined : addIntegers(reduced, totalOf(TaskCounter.REDUCE_SKIPPED_RECORDS) ?? 0);
  // The counter of bytes also holds what each split read ahead.
  const size = input && { counter: undefined, text: `${readableBytes(input.bytes)} in ${plural(input.files, 'file')}` };
  return [
    {
      name: 'Input',
      main: main(read, 'record', 'read'),
      detail: size ?? detail(FileInputFormatCounter.BYTES_READ),
      parts: partsOf(GROUP.inputs),
    },
    {
      name: 'Map',
      main: reduces
        ? main(TaskCounter.MAP_OUTPUT_RECORDS, 'pair', 'emitted')
        : allWritten(named.length === 0 ? 'emitted' : 'to the outputs'),
      passing,
      detail: detail(TaskCounter.MAP_OUTPUT_BYTES),
      lost: lostIn('map'),
    },
    { name: 'Combine', passing, ...(combines && afterCombining(totalOf)) },
    {
      name: 'Shuffle',
      passing,
      ...(reduces && {
        main: main(TaskCounter.REDUCE_INPUT_RECORDS, 'pair', 'delivered', delivered),
        detail: detail(TaskCounter.REDUCE_SHUFFLE_BYTES),
      }),
    },
    {
      name: 'Reduce',
      passing,
      ...(reduces && { main: main(TaskCounter.REDUCE_INPUT_GROUPS, 'key', 'reduced'), lost: lostIn('reduce') }),
    },
    {
      name: 'Output',
      main: allWritten(aftermath ? 'not published' : trust === 'provisional' ? 'so far' : 'written'),
      parts: [...unnamed, ...named],
      detail: aftermath ? undefined : detail(FileOutputFormatCounter.BYTES_WRITTEN),
    },
  ];
}
