import { join } from 'node:path';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { CounterValues } from '../../base/counters/counter-table.js';
import type { DeclaredParams } from '../../base/settings/secrets.js';
import type { Params } from '../../base/settings/settings.js';
import type { SkipBudget } from '../../base/settings/skip-budget.js';
import type { PlannedTask } from '../../tracker/report/events.js';
import type { Evidence } from '../../tracker/report/evidence.js';
import type { Failure, Place, SplitPiece } from '../../tracker/report/report.js';
import type { OutputFile } from '../files/publishing/output.js';
import type { Format } from '../formats/format.js';
import { UNNAMED } from '../job/job.js';
import type { Program } from '../modules/program.js';
import type { Segment, SortedFile } from '../shuffle/spilling/sorted-file.js';

// What crosses between an engine and an attempt. All of it is plain data.

/** What the driver must know of a job, which it never loads itself. */
export interface JobDescription {
  name: string | undefined;
  /** By name; UNNAMED if the job has one input. */
  inputs: Record<string, Format>;
  /** By input, the text of each map that gets its records without a schema. */
  plainMaps?: Record<string, string>;
  outputs: string[];
  /** Of each named output and, as UNNAMED, of what the job emits. */
  outputFormats?: Record<string, Format>;
  /** Whether its pairs name the records that emitted them. */
  joins?: boolean;
  groupPrefix?: number | undefined;
  reducers: number;
  /** Given if ranges of a reducer's keys can be reduced apart, provided that these functions keep no state. */
  divisible?: { functions: string[]; takesContext: boolean; groupPrefix: number | undefined } | undefined;
  combines: boolean;
  masks: boolean;
  /** Given if its mask, or each that a pipeline's steps have, is a list. */
  maskedFields?: readonly string[] | undefined;
  params?: DeclaredParams;
  /** The job's fields that do nothing unless it has reducers. */
  reduceFields?: readonly string[];
  checks: readonly string[];
  skip: number | string | undefined;
  declared: CounterName[];
  /** Cuts even a small input into about this many splits, as Hadoop's old API does. */
  leastSplits?: number;
  /** Cuts the input by lines, in place of bytes. */
  linesPerSplit?: number | undefined;
  /** Properties that the program reads itself. */
  ownSettings?: readonly string[];
  warnings?: readonly string[];
  /** Of a pipeline, which has no inputs and no tasks of its own. */
  steps?: Record<string, JobDescription>;
}

/** A file of one of a join's inputs. */
export interface JoinSource extends Pick<SplitPiece, 'file' | 'version'>, Pick<PlannedTask, 'alreadyCounted'> {
  input: string;
  fileBytes: number;
  byRow?: true | undefined;
  /** Whether a reader can start at any of its records. */
  seeks?: boolean | undefined;
  /** Whether it is no longer there as it was when its pairs were made. */
  isGone?: boolean | undefined;
}

/** What all attempts of a job share. */
export interface JobSpec {
  program: Program;
  params: Params;
  sideFiles: Readonly<Record<string, string>>;
  declaredParams: DeclaredParams;
  /** Where to find the inputs that are not read in place, such as `-`. */
  copies: Readonly<Record<string, string>>;
  reducers: number;
  combines: boolean;
  /** For a join: each file of each input, so that a pair can name one by its number. */
  sources: readonly JoinSource[];
  /** Whether a setting asks for that, whatever the formats say. */
  gzipOutput: boolean;
  /** The number of the first task's part, if the output already has parts. */
  firstPart?: number | undefined;
  /** Whether those parts give the fields of their partitions back as text. */
  hasTextPartitions?: boolean | undefined;
  /** Whether a map gives its pairs as one more file of its output, and all files come with their checksums. */
  keepsResults?: true | undefined;
  /** By the name of an input, what its format has settled for all its files. */
  agreements?: Readonly<Record<string, unknown>> | undefined;
  /** In a trial: by the name of an input, after how many records its map stops. */
  recordLimits?: Readonly<Record<string, number>> | undefined;
  skip: SkipBudget | undefined;
}

/** A record, or a reducer's group, that has ended workers. */
export interface FatalRecord {
  /** How many records or groups of the task come before it. */
  ordinal: number;
  cause: string;
}

/** What a traced attempt was working on when it ended. */
export interface Trace {
  ordinal: number;
  place: Place;
}

/** What an attempt must know of the attempts before it, its own task's and others'. */
export interface Assignment {
  /** Whether to note each record in a file before running it. */
  tracing: boolean;
  /** To be skipped without being run. */
  fatalRecords: readonly FatalRecord[];
  /** Where the split's first record starts, if the split before it has told. */
  firstRecord?: number | undefined;
  /** How many map outputs earlier attempts of this task found missing or damaged. */
  failedShuffles: number;
}

/** The folders that attempts write to. Only `scratch` must be local. */
export interface Places {
  scratch: string;
  rejects: string;
  staging: string;
}

/** One of the ranges of a reducer's keys. */
export interface KeyRange {
  index: number;
  /** The scratch folders of all ranges, in key order. */
  folders: readonly string[];
}

export interface AttemptSpec extends JobSpec, Assignment {
  id: string;
  task: PlannedTask;
  /** From 0, for each task. */
  attempt: number;
  /** Its `scratch` is the attempt's own. */
  places: Places;
  /** A reducer's input: one from each map, in input order. */
  segments: Segment[];
  /** Given if it reduces only one of several ranges of the task's keys. */
  range?: KeyRange;
}

/** What the names of an attempt's files start with. */
export const fileStemOf = ({ id, range }: AttemptSpec): string => (range ? `${id}-${range.index}` : id);

export const traceFileOf = ({ places }: AttemptSpec): string => join(places.scratch, 'trace');

export interface Progress {
  progress: number;
  status?: string | undefined;
  counters?: CounterValues | undefined;
  spanStart?: number | undefined;
  /** The local files of its output, which an engine may send to the disk while they grow. */
  writing?: string[];
}

export interface Outcome {
  /** Absent if the attempt succeeded. */
  error?: Failure | undefined;
  counters?: CounterValues | undefined;
  evidence?: Evidence | undefined;
  /** What it adds to the job's output. */
  files?: OutputFile[] | undefined;
  /** A map's pairs, unless the job is map-only. */
  sorted?: SortedFile | undefined;
  /** The sorted file that could not be read. */
  damagedFile?: string | undefined;
}

export const formatOfTask = ({ inputs }: JobDescription, { input = UNNAMED }: Pick<PlannedTask, 'input'>): Format =>
  inputs[input]!;
