import { type MaptallyError, usageError } from '../../../base/errors/maptally-error.js';
import { type Params, SETTINGS } from '../../../base/settings/settings.js';
import { quote } from '../../../base/text/printable.js';
import { GROUP_COMPARATOR, PROPERTY } from '../../../hadoop/streaming-properties.js';
import type { ByteText } from './byte-text.js';
import { commandWords } from './command-words.js';
import { type KeySpec, parseKeySpecs, WHOLE_KEY } from './key-fields.js';
import { type Framing, Properties } from './properties.js';

export type OutputCodec = keyof typeof CODECS;

export type Role = 'mapper' | 'combiner' | 'reducer';

export interface StreamingJob {
  /** The words of each command. Without one, pairs pass through. */
  commands: Record<Role, string[] | undefined>;
  /** Which of the two are Hadoop's aggregate package, in place of a command. */
  aggregates: { combiner: boolean; reducer: boolean; mostUniqueValues: number };
  combines: boolean;
  /** Given for `KeyValueTextInputFormat`. Otherwise a line's key is its byte offset. */
  keyValueSeparator: ByteText | undefined;
  /** Whether those offsets reach the shuffle, as `LongWritable`s. Any other key is a `Text`. */
  shufflesOffsets: boolean;
  /** Given for `NLineInputFormat`. */
  linesPerMap: number | undefined;
  mapInput: Framing;
  mapOutput: Framing;
  /** The combiner uses the reducer's two as well. */
  reduceInput: Framing;
  reduceOutput: Framing;
  /** Whether the mapper gets values without their keys. */
  ignoreKey: boolean;
  outputSeparator: ByteText;
  /** It applies if the output is compressed. */
  outputCodec: OutputCodec;
  /** Whether a task without output writes no part. */
  lazyOutput: boolean;
  keyFieldSeparator: ByteText;
  /** Undefined for `HashPartitioner`. */
  partitionBy: KeySpec[] | undefined;
  /** Empty if keys sort by their bytes. */
  sortBy: KeySpec[];
  /** How many splits to cut a small input into. */
  maps: number;
  exitFails: boolean;
  reporterPrefix: ByteText;
}

const LIB = 'org.apache.hadoop.mapred.lib';
const KEY_FIELD_PARTITIONER = `${LIB}.KeyFieldBasedPartitioner`;
const KEY_FIELD_COMPARATOR = `${LIB}.KeyFieldBasedComparator`;
const IDENTITY_CLASS: Record<Role, string> = {
  mapper: `${LIB}.IdentityMapper`,
  combiner: `${LIB}.IdentityReducer`,
  reducer: `${LIB}.IdentityReducer`,
};

const AGGREGATE_CLASS = {
  combiner: `${LIB}.aggregate.ValueAggregatorCombiner`,
  reducer: `${LIB}.aggregate.ValueAggregatorReducer`,
};
export const FORMAT = {
  textInput: 'org.apache.hadoop.mapred.TextInputFormat',
  keyValue: 'org.apache.hadoop.mapred.KeyValueTextInputFormat',
  nLine: `${LIB}.NLineInputFormat`,
  textOutput: 'org.apache.hadoop.mapred.TextOutputFormat',
  lazy: `${LIB}.LazyOutputFormat`,
} as const;
const CODECS = {
  gzip: 'org.apache.hadoop.io.compress.GzipCodec',
  bzip2: 'org.apache.hadoop.io.compress.BZip2Codec',
  Snappy: 'org.apache.hadoop.io.compress.SnappyCodec',
} as const;

/** Each property that names a class, how a user sets it, and the classes whose work is built in. */
const CLASSES: [property: string, setBy: string, builtIn: string[]][] = [
  [PROPERTY.inputFormat, '-inputformat', [FORMAT.textInput, FORMAT.keyValue, FORMAT.nLine]],
  [PROPERTY.outputFormat, '-outputformat', [FORMAT.textOutput, FORMAT.lazy]],
  [PROPERTY.lazyFormat, '-outputformat', [FORMAT.textOutput]],
  [PROPERTY.partitioner, '-partitioner', [KEY_FIELD_PARTITIONER, `${LIB}.HashPartitioner`]],
  [
    PROPERTY.comparator,
    PROPERTY.comparator,
    [KEY_FIELD_COMPARATOR, 'org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator'],
  ],
  [PROPERTY.outputCodec, PROPERTY.outputCodec, Object.values(CODECS)],
  ...[GROUP_COMPARATOR, 'mapred.mapper.class', 'mapred.combiner.class', 'mapred.reducer.class'].map(
    (property): [string, string, string[]] => [property, property, []],
  ),
];

export function needsJava(what: string, advice = 'Run this job on Hadoop, and use maptally import.'): MaptallyError {
  return usageError(`${what} needs Java, which maptally streaming does not run.`, advice);
}

function assertBuiltIn(properties: Properties): void {
  for (const [property, setBy, builtIn] of CLASSES) {
    const given = properties.text(property);
    if (given === undefined || builtIn.some((className) => properties.namesClass(property, className))) continue;
    throw needsJava(`${setBy} ${quote(given)}`, builtIn.length > 0 ? `Built in: ${builtIn.join(', ')}.` : undefined);
  }
  if (properties.text('textinputformat.record.delimiter') !== undefined) {
    throw usageError('textinputformat.record.delimiter is not supported.', 'Records end at LF, CRLF or CR.');
  }
}

/** `StreamJob` gives `-reducer aggregate` a combiner too, in place of any other. */
function isAggregate(role: 'combiner' | 'reducer', properties: Properties): boolean {
  const isByWord = properties.text(PROPERTY.reducer)?.toLowerCase() === 'aggregate';
  return isByWord || properties.text(PROPERTY[role]) === AGGREGATE_CLASS[role];
}

function commandFor(role: Role, properties: Properties): string[] | undefined {
  const command = properties.text(PROPERTY[role]);
  if (command === undefined || command === IDENTITY_CLASS[role]) return undefined;
  if (role !== 'mapper' && isAggregate(role, properties)) return undefined;
  const words = commandWords(command);
  if (words.length === 0) throw usageError(`-${role} names no program.`);
  return words;
}

function partitionSpecs(properties: Properties): KeySpec[] | undefined {
  if (!properties.namesClass(PROPERTY.partitioner, KEY_FIELD_PARTITIONER)) return undefined;
  const endField = properties.count(PROPERTY.partitionerFields);
  if (endField !== undefined) return endField > 0 ? [{ ...WHOLE_KEY, endField }] : [];
  return parseKeySpecs(PROPERTY.partitionerOptions, properties.text(PROPERTY.partitionerOptions));
}

function inputFormatOf(properties: Properties): Pick<StreamingJob, 'keyValueSeparator' | 'linesPerMap' | 'ignoreKey'> {
  const [isKeyValue, isNLine] = [FORMAT.keyValue, FORMAT.nLine].map((name) =>
    properties.namesClass(PROPERTY.inputFormat, name),
  );
  const separator = properties.bytes(PROPERTY.keyValueSeparator, '\t');
  // `KeyValueLineRecordReader` would cut the lines at one byte of it.
  if (isKeyValue && separator.length > 1) {
    throw usageError(
      `${PROPERTY.keyValueSeparator} must be one ASCII character, not ${quote(properties.text(PROPERTY.keyValueSeparator)!)}.`,
      'For a tab, leave it out. For a longer separator, cut the lines in the mapper.',
    );
  }
  const linesPerMap = isNLine ? (properties.count(PROPERTY.linesPerMap) ?? 1) : undefined;
  if (linesPerMap === 0) throw usageError(`${PROPERTY.linesPerMap} must be at least 1.`);
  return {
    keyValueSeparator: isKeyValue ? separator : undefined,
    linesPerMap,
    ignoreKey: properties.flag(PROPERTY.ignoreKey, !isKeyValue && !isNLine),
  };
}

/** The job that these properties define. Throws a usage error for what cannot be run here. */
export function readStreamingJob(params: Params): StreamingJob {
  const properties = new Properties(params);
  assertBuiltIn(properties);
  const sortOptions = properties.text(PROPERTY.comparator) && properties.text(PROPERTY.comparatorOptions);
  const commands = {
    mapper: commandFor('mapper', properties),
    combiner: commandFor('combiner', properties),
    reducer: commandFor('reducer', properties),
  };
  const aggregates = {
    combiner: isAggregate('combiner', properties),
    reducer: isAggregate('reducer', properties),
    mostUniqueValues: properties.count(PROPERTY.mostUniqueValues) || Number.POSITIVE_INFINITY,
  };
  const input = inputFormatOf(properties);
  const codecs = Object.keys(CODECS) as OutputCodec[];
  const job: StreamingJob = {
    ...{ commands, aggregates, ...input },
    combines: aggregates.combiner || commands.combiner !== undefined,
    shufflesOffsets: !commands.mapper && input.keyValueSeparator === undefined,
    mapInput: properties.framing('map', 'input'),
    mapOutput: properties.framing('map', 'output'),
    reduceInput: properties.framing('reduce', 'input'),
    reduceOutput: properties.framing('reduce', 'output'),
    outputCodec: codecs.find((codec) => properties.namesClass(PROPERTY.outputCodec, CODECS[codec])) ?? 'gzip',
    lazyOutput: properties.namesClass(PROPERTY.outputFormat, FORMAT.lazy),
    outputSeparator: properties.bytes(PROPERTY.outputSeparator, '\t'),
    keyFieldSeparator: properties.bytes(PROPERTY.keyFieldSeparator, '\t'),
    partitionBy: partitionSpecs(properties),
    sortBy: parseKeySpecs(PROPERTY.comparatorOptions, sortOptions),
    maps: properties.count(PROPERTY.maps) ?? 2,
    exitFails: properties.flag(PROPERTY.exitFails, true),
    reporterPrefix: properties.bytes(PROPERTY.reporterPrefix, 'reporter:'),
  };
  if (job.commands.combiner && job.reduceOutput.keyOnly !== job.mapOutput.keyOnly) {
    throw usageError('With -combiner, stream.map.output and stream.reduce.output must be the same, as on Hadoop.');
  }
  const idle = idleOptions(params, job).find(({ changesResult }) => changesResult);
  if (idle) throw usageError(idle.problem, "Add that, or remove the property to get Hadoop's result.");
  return job;
}

/** Options do nothing without the class that reads them, and Hadoop does not say so. */
function idleOptions(params: Params, job: StreamingJob): { problem: string; changesResult: boolean }[] {
  const reducers = Number(params[SETTINGS.reducers.property] ?? 1);
  const options: [name: string, isRead: unknown, reader: string, changesResult: boolean][] = [
    [PROPERTY.partitionerOptions, job.partitionBy, `-partitioner ${KEY_FIELD_PARTITIONER}`, reducers > 1],
    [
      PROPERTY.comparatorOptions,
      params[PROPERTY.comparator],
      `-D ${PROPERTY.comparator}=${KEY_FIELD_COMPARATOR}`,
      reducers > 0,
    ],
    [
      PROPERTY.keyValueSeparator,
      job.keyValueSeparator,
      `-inputformat ${FORMAT.keyValue}`,
      params[PROPERTY.keyValueSeparator] !== '\t',
    ],
    [PROPERTY.linesPerMap, job.linesPerMap, `-inputformat ${FORMAT.nLine}`, false],
  ];
  return options
    .filter(([name, isRead]) => params[name] && !isRead)
    .map(([name, , reader, changesResult]) => ({ problem: `${name} has no effect without ${reader}.`, changesResult }));
}

export const idleOptionWarnings = (params: Params, job: StreamingJob): string[] =>
  idleOptions(params, job).map(({ problem }) => problem);
