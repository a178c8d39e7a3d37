import { type CounterGroup, counterGroup } from './counter-name.js';

export type Unit = 'count' | 'bytes' | 'ms';

/**
 * Display name, unit and meaning. Hadoop's display names are kept to the letter, trailing spaces included. A counter
 * that only Hadoop keeps is described when a run has it, but is not exported and claims no name in other runs.
 */
type Entry = readonly [displayName: string, unit: Unit, meaning: string, keptBy?: 'hadoop'];

type OwnNames<Entries> = {
  [Name in keyof Entries]: Entries[Name] extends { 3: 'hadoop' } ? never : Name;
}[keyof Entries];

export interface BuiltInGroup {
  readonly name: string;
  readonly displayName: string;
  readonly legacyNames: readonly string[];
  /** In print order. */
  readonly counters: Readonly<Record<string, Entry>>;
}

/** These repeat for each URI scheme, as in `FILE_BYTES_READ`, shown as `FILE: Number of bytes read`. */
const FILE_SYSTEM = {
  name: 'org.apache.hadoop.mapreduce.FileSystemCounter',
  displayName: 'File System Counters',
  legacyNames: ['FileSystemCounters'],
  counters: {
    BYTES_READ: ['Number of bytes read', 'bytes', 'Bytes that tasks read: input, side files, spills and shuffle.'],
    BYTES_WRITTEN: ['Number of bytes written', 'bytes', 'Bytes that tasks wrote: spills, shuffle, parts and rejects.'],
    READ_OPS: ['Number of read operations', 'count', 'Files that tasks opened for reading.'],
    LARGE_READ_OPS: [
      'Number of large read operations',
      'count',
      'Further pages of long listings; none on a local disk.',
    ],
    WRITE_OPS: ['Number of write operations', 'count', 'Files that tasks created or removed.'],
    BYTES_READ_EC: ['Number of bytes read erasure-coded', 'bytes', 'Bytes read from erasure-coded files.', 'hadoop'],
  },
} as const satisfies BuiltInGroup;

const JOB = {
  name: 'org.apache.hadoop.mapreduce.JobCounter',
  displayName: 'Job Counters ',
  legacyNames: ['org.apache.hadoop.mapred.JobInProgress$Counter'],
  counters: {
    NUM_FAILED_MAPS: ['Failed map tasks', 'count', 'Map attempts that threw, died, timed out or lost their output.'],
    NUM_FAILED_REDUCES: ['Failed reduce tasks', 'count', 'Reduce attempts that threw, died or timed out.'],
    NUM_KILLED_MAPS: ['Killed map tasks', 'count', 'Map attempts that were dropped through no fault of their own.'],
    NUM_KILLED_REDUCES: [
      'Killed reduce tasks',
      'count',
      'Reduce attempts that were dropped through no fault of their own.',
    ],
    TOTAL_LAUNCHED_MAPS: [
      'Launched map tasks',
      'count',
      'Map attempts started, retries and speculative copies included.',
    ],
    TOTAL_LAUNCHED_REDUCES: ['Launched reduce tasks', 'count', 'Reduce attempts started, retries and copies included.'],
    OTHER_LOCAL_MAPS: ['Other local map tasks', 'count', 'Map attempts that ran on another rack than their input.'],
    DATA_LOCAL_MAPS: ['Data-local map tasks', 'count', 'Map attempts that ran on the machine that holds their input.'],
    RACK_LOCAL_MAPS: ['Rack-local map tasks', 'count', 'Map attempts that read from another machine of their rack.'],
    SLOTS_MILLIS_MAPS: [
      'Total time spent by all maps in occupied slots (ms)',
      'ms',
      'Map run time times slots held.',
      'hadoop',
    ],
    SLOTS_MILLIS_REDUCES: [
      'Total time spent by all reduces in occupied slots (ms)',
      'ms',
      'Reduce run time times slots held.',
      'hadoop',
    ],
    FALLOW_SLOTS_MILLIS_MAPS: [
      'Total time spent by all maps waiting after reserving slots (ms)',
      'ms',
      'Time for which slots reserved for maps stood idle.',
      'hadoop',
    ],
    FALLOW_SLOTS_MILLIS_REDUCES: [
      'Total time spent by all reduces waiting after reserving slots (ms)',
      'ms',
      'Time for which slots reserved for reducers stood idle.',
      'hadoop',
    ],
    TOTAL_LAUNCHED_UBERTASKS: [
      'TOTAL_LAUNCHED_UBERTASKS',
      'count',
      'Attempts of a small job that ran all in one worker.',
    ],
    NUM_UBER_SUBMAPS: ['NUM_UBER_SUBMAPS', 'count', 'Map attempts of a small job that ran all in one worker.'],
    NUM_UBER_SUBREDUCES: ['NUM_UBER_SUBREDUCES', 'count', 'Reduce attempts of a small job that ran all in one worker.'],
    NUM_FAILED_UBERTASKS: [
      'NUM_FAILED_UBERTASKS',
      'count',
      'Failed attempts of a small job that ran all in one worker.',
    ],
    TASKS_REQ_PREEMPT: [
      'Tasks that have been asked to preempt',
      'count',
      'Tasks asked to give up their container.',
      'hadoop',
    ],
    CHECKPOINTS: ['Number of checkpoints reported', 'count', 'Checkpoints that preempted tasks saved.', 'hadoop'],
    CHECKPOINT_BYTES: [
      'Total amount of bytes in checkpoints',
      'bytes',
      'Size of the checkpoints that preempted tasks saved.',
      'hadoop',
    ],
    CHECKPOINT_TIME: [
      'Total time spent checkpointing (ms)',
      'ms',
      'Time that preempted tasks spent on saving checkpoints.',
      'hadoop',
    ],
    MILLIS_MAPS: ['Total time spent by all map tasks (ms)', 'ms', 'Run time of all map attempts, whatever their end.'],
    MILLIS_REDUCES: ['Total time spent by all reduce tasks (ms)', 'ms', 'Run time of all reduce attempts.'],
    VCORES_MILLIS_MAPS: [
      'Total vcore-milliseconds taken by all map tasks',
      'ms',
      'Map run time times cores; an attempt has one.',
    ],
    VCORES_MILLIS_REDUCES: ['Total vcore-milliseconds taken by all reduce tasks', 'ms', 'Reduce run time times cores.'],
    MB_MILLIS_MAPS: [
      'Total megabyte-milliseconds taken by all map tasks',
      'count',
      'Map run time times megabytes allocated.',
      'hadoop',
    ],
    MB_MILLIS_REDUCES: [
      'Total megabyte-milliseconds taken by all reduce tasks',
      'count',
      'Reduce run time times megabytes allocated.',
      'hadoop',
    ],
  },
} as const satisfies BuiltInGroup;

const TASK = {
  name: 'org.apache.hadoop.mapreduce.TaskCounter',
  displayName: 'Map-Reduce Framework',
  legacyNames: ['org.apache.hadoop.mapred.Task$Counter'],
  counters: {
    MAP_INPUT_RECORDS: ['Map input records', 'count', 'Records given to `map`, without the skipped ones.'],
    MAP_OUTPUT_RECORDS: ['Map output records', 'count', 'Pairs that the map phase emitted, before any combining.'],
    MAP_SKIPPED_RECORDS: ['Map skipped records', 'count', 'Unreadable or throwing records that `skip` passed over.'],
    MAP_OUTPUT_BYTES: [
      'Map output bytes',
      'bytes',
      'Encoded size of the emitted keys and values, before combining. Of a value for built-in aggregates, only what they read counts.',
    ],
    MAP_OUTPUT_MATERIALIZED_BYTES: ['Map output materialized bytes', 'bytes', "Size of the maps' final output files."],
    SPLIT_RAW_BYTES: ['Input split bytes', 'bytes', 'Size of the descriptions of the splits, not of their data.'],
    COMBINE_INPUT_RECORDS: [
      'Combine input records',
      'count',
      'Values given to the combiner or aggregate, on every pass.',
    ],
    COMBINE_OUTPUT_RECORDS: [
      'Combine output records',
      'count',
      'Values that the combiner or aggregate gave back, on every pass.',
    ],
    REDUCE_INPUT_GROUPS: ['Reduce input groups', 'count', 'Keys given to `reduce`, without the skipped ones.'],
    REDUCE_SHUFFLE_BYTES: ['Reduce shuffle bytes', 'bytes', 'Bytes of map output that reducers fetched.'],
    REDUCE_INPUT_RECORDS: [
      'Reduce input records',
      'count',
      'Values of the keys given to `reduce`, whether it read them or not.',
    ],
    REDUCE_OUTPUT_RECORDS: ['Reduce output records', 'count', 'Records that the reduce phase wrote.'],
    REDUCE_SKIPPED_GROUPS: ['Reduce skipped groups', 'count', 'Keys whose `reduce` threw and that `skip` passed over.'],
    REDUCE_SKIPPED_RECORDS: [
      'Reduce skipped records',
      'count',
      'Values of the keys whose `reduce` threw and that `skip` passed over.',
    ],
    SPILLED_RECORDS: [
      'Spilled Records',
      'count',
      'Pairs that maps wrote to disk and reducers read back, on every pass.',
    ],
    SHUFFLED_MAPS: ['Shuffled Maps ', 'count', 'Map outputs that reducers fetched: maps times reducers.'],
    FAILED_SHUFFLE: ['Failed Shuffles', 'count', 'Map outputs that a reducer found missing or damaged.'],
    MERGED_MAP_OUTPUTS: ['Merged Map outputs', 'count', 'Map outputs that entered a merge on the reduce side.'],
    GC_TIME_MILLIS: ['GC time elapsed (ms)', 'ms', 'Time for which garbage collection paused the tasks.'],
    CPU_MILLISECONDS: ['CPU time spent (ms)', 'ms', "User and system time of the tasks' processes."],
    PHYSICAL_MEMORY_BYTES: [
      'Physical memory (bytes) snapshot',
      'bytes',
      'Resident memory at the end of each task, added up.',
    ],
    VIRTUAL_MEMORY_BYTES: [
      'Virtual memory (bytes) snapshot',
      'bytes',
      'Address space at the end of each task, added up. Linux only.',
    ],
    COMMITTED_HEAP_BYTES: [
      'Total committed heap usage (bytes)',
      'bytes',
      'Heap size at the end of each task, added up.',
    ],
    MAP_PHYSICAL_MEMORY_BYTES_MAX: [
      'Peak Map Physical memory (bytes)',
      'bytes',
      'Highest resident memory seen in a map.',
    ],
    MAP_VIRTUAL_MEMORY_BYTES_MAX: ['Peak Map Virtual memory (bytes)', 'bytes', 'Largest address space seen in a map.'],
    REDUCE_PHYSICAL_MEMORY_BYTES_MAX: [
      'Peak Reduce Physical memory (bytes)',
      'bytes',
      'Highest resident memory seen in a reducer.',
    ],
    REDUCE_VIRTUAL_MEMORY_BYTES_MAX: [
      'Peak Reduce Virtual memory (bytes)',
      'bytes',
      'Largest address space seen in a reducer.',
    ],
  },
} as const satisfies BuiltInGroup;

const LEDGER = {
  name: 'maptally.Ledger',
  displayName: 'maptally.Ledger',
  legacyNames: [],
  counters: {
    RECORDS_READ: [
      'RECORDS_READ',
      'count',
      'All input records: the sum of the used, filtered, rejected and skipped ones.',
    ],
    RECORDS_SKIPPED: ['RECORDS_SKIPPED', 'count', 'Unreadable or throwing records that `skip` passed over.'],
    RECORDS_REJECTED: ['RECORDS_REJECTED', 'count', 'Records for which `map` called `ctx.reject`.'],
    RECORDS_USED: ['RECORDS_USED', 'count', 'Records for which `map` emitted or wrote something.'],
    RECORDS_FILTERED: [
      'RECORDS_FILTERED',
      'count',
      'Records for which `map` emitted nothing, wrote nothing and did not call `ctx.reject`.',
    ],
    RECORDS_QUARANTINED: [
      'RECORDS_QUARANTINED',
      'count',
      'All that either phase rejected or skipped: records of the input, values that `reduce` rejected, and the values of skipped groups.',
    ],
    RECORDS_RETRIED: ['RECORDS_RETRIED', 'count', 'Calls of `map` that `retry` repeated.'],
  },
} as const satisfies BuiltInGroup;

const SHUFFLE_ERRORS = {
  name: 'Shuffle Errors',
  displayName: 'Shuffle Errors',
  legacyNames: [],
  counters: {
    BAD_ID: ['BAD_ID', 'count', 'Fetched map outputs with an unreadable map id.', 'hadoop'],
    CONNECTION: ['CONNECTION', 'count', 'Connection errors; Hadoop counts them under IO_ERROR.', 'hadoop'],
    IO_ERROR: ['IO_ERROR', 'count', 'Fetches that failed to connect or to read.', 'hadoop'],
    WRONG_LENGTH: ['WRONG_LENGTH', 'count', 'Fetched map outputs with a negative length.', 'hadoop'],
    WRONG_MAP: ['WRONG_MAP', 'count', 'Fetched outputs of a map that was not asked for.', 'hadoop'],
    WRONG_REDUCE: ['WRONG_REDUCE', 'count', 'Fetched map outputs of another partition.', 'hadoop'],
  },
} as const satisfies BuiltInGroup;

const FILE_INPUT = {
  name: 'org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter',
  displayName: 'File Input Format Counters ',
  legacyNames: [
    'org.apache.hadoop.mapred.FileInputFormat$Counter',
    'org.apache.hadoop.mapreduce.lib.input.FileInputFormat$Counter',
  ],
  counters: {
    BYTES_READ: ['Bytes Read', 'bytes', 'Bytes read from input files, as stored, with the read-ahead past each split.'],
  },
} as const satisfies BuiltInGroup;

const FILE_OUTPUT = {
  name: 'org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter',
  displayName: 'File Output Format Counters ',
  legacyNames: [
    'org.apache.hadoop.mapred.FileOutputFormat$Counter',
    'org.apache.hadoop.mapreduce.lib.output.FileOutputFormat$Counter',
  ],
  counters: { BYTES_WRITTEN: ['Bytes Written', 'bytes', 'Size of the part files.'] },
} as const satisfies BuiltInGroup;

/** These two have a counter for each of a job's named inputs or outputs. */
const INPUTS: BuiltInGroup = { name: 'maptally.Inputs', displayName: 'maptally.Inputs', legacyNames: [], counters: {} };
const OUTPUTS: BuiltInGroup = {
  name: 'maptally.Outputs',
  displayName: 'maptally.Outputs',
  legacyNames: [],
  counters: {},
};

/** It has a counter for each field that has failed a schema. */
const INVALID: BuiltInGroup = {
  name: 'maptally.Invalid',
  displayName: 'maptally.Invalid',
  legacyNames: [],
  counters: {},
};

export const BUILT_IN_GROUPS: readonly BuiltInGroup[] = [
  FILE_SYSTEM,
  JOB,
  TASK,
  LEDGER,
  INPUTS,
  OUTPUTS,
  INVALID,
  SHUFFLE_ERRORS,
  FILE_INPUT,
  FILE_OUTPUT,
];

export const GROUP = {
  fileSystem: FILE_SYSTEM.name,
  job: JOB.name,
  task: TASK.name,
  ledger: LEDGER.name,
  inputs: INPUTS.name,
  outputs: OUTPUTS.name,
  invalid: INVALID.name,
  fileInput: FILE_INPUT.name,
  fileOutput: FILE_OUTPUT.name,
} as const;

export type TaskCounterName = keyof typeof TASK.counters;
export type JobCounterName = OwnNames<typeof JOB.counters>;
export type LedgerCounterName = keyof typeof LEDGER.counters;
export type LocalFileCounterName = `FILE_${OwnNames<typeof FILE_SYSTEM.counters>}`;

/** The full names of the counters that we keep in a group; for the file system group, those of the local disk. */
export function builtInNames(group: BuiltInGroup): string[] {
  const names = Object.keys(group.counters).filter((name) => group.counters[name]![3] === undefined);
  return names.map((name) => (group === FILE_SYSTEM ? `FILE_${name}` : name));
}

const exported = <Name extends string>(group: BuiltInGroup): CounterGroup<Name> =>
  counterGroup(group.name, builtInNames(group) as Name[]);

export const FileSystemCounter: CounterGroup<LocalFileCounterName> = exported(FILE_SYSTEM);
export const JobCounter: CounterGroup<JobCounterName> = exported(JOB);
export const TaskCounter: CounterGroup<TaskCounterName> = exported(TASK);
export const Ledger: CounterGroup<LedgerCounterName> = exported(LEDGER);
export const FileInputFormatCounter: CounterGroup<'BYTES_READ'> = exported(FILE_INPUT);
export const FileOutputFormatCounter: CounterGroup<'BYTES_WRITTEN'> = exported(FILE_OUTPUT);

const BY_NAME = new Map(
  BUILT_IN_GROUPS.flatMap((group) => [group.name, ...group.legacyNames].map((name) => [name, group] as const)),
);

/** The built-in group with this internal or legacy name. */
export function builtInGroupNamed(name: string): BuiltInGroup | undefined {
  return BY_NAME.get(name);
}

export const isUserGroup = (group: string): boolean => !BY_NAME.has(group);

/** Whether it is one of our groups in which the job names the counters. */
export const hasJobsNames = (group: string): boolean => [INPUTS, OUTPUTS, INVALID].some(({ name }) => name === group);

export interface CounterDescription {
  displayName: string;
  unit: Unit;
  meaning: string;
  /** Where the counter stands in its group's print order. */
  position: number;
  scheme: string;
}

export function describeBuiltIn(groupName: string, name: string): CounterDescription | undefined {
  const group = BY_NAME.get(groupName);
  if (!group) return undefined;
  const scheme = group === FILE_SYSTEM ? name.slice(0, name.indexOf('_')) : '';
  const plainName = scheme ? name.slice(scheme.length + 1) : name;
  const position = Object.keys(group.counters).indexOf(plainName);
  if (position < 0) return undefined;
  const [displayName, unit, meaning] = group.counters[plainName]!;
  return { displayName: scheme ? `${scheme}: ${displayName}` : displayName, unit, meaning, position, scheme };
}

export const groupDisplayName = (group: string): string => BY_NAME.get(group)?.displayName ?? group;

export const counterDisplayName = (group: string, name: string): string =>
  describeBuiltIn(group, name)?.displayName ?? name;

/** The four peak counters take the highest value of any task. All others add up, whatever their name. */
export const takesMaximum = (group: string, name: string): boolean => group === TASK.name && name.endsWith('_MAX');
