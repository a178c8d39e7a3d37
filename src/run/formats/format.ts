import type { Rule } from '../../base/data/field-rules.js';
import type { ByteSink, ByteSource } from '../../base/files/ports.js';
import type { Origin } from '../../tracker/quarantine/rejects-file.js';
import type { Split } from '../../tracker/report/events.js';
import type { FieldsFound, Span } from '../../tracker/report/evidence.js';
import type { PassedOver, SplitPiece } from '../../tracker/report/report.js';
import type { Schema } from './schema/schema.js';

declare const gives: unique symbol;
declare const recordType: unique symbol;

/** What a job says of its input or its output. But for its schema it is plain data. `Gives` tells the types what kind of record it reads. */
export interface Format<Gives = unknown> {
  /** The name of the function that made it. */
  readonly format: string;
  /** Compresses each part of the output. Compressed input needs no option. */
  readonly gzip?: boolean;
  /** Puts each record of an output in folders such as `day=2026-01-31`, by these fields. Reading gives them back. */
  readonly partitionBy?: readonly string[];
  /** The fields of a record, in the order in which an array gives them; as an object, with their types. */
  readonly columns?: readonly string[] | Readonly<Record<string, string>>;
  /** Only workers have it: a job's description leaves it out. */
  readonly schema?: Schema | undefined;
  /** The fields that a file may lack though it has others, which could be the same under new names. */
  readonly mayLack?: true | readonly string[];
  readonly [gives]?: Gives;
}

/** A format that can tell the types what its records are. */
export interface TypedFormat<R> extends Format<'objects'> {
  readonly [recordType]?: R;
}

/** A JSON record, a key or a value whose type was not named. */
// biome-ignore lint/suspicious/noExplicitAny: as with JSON.parse, untyped JSON is meant to be used without casts
export type Untyped = any;

export interface ReadRequest<F extends Format = Format> {
  file: string;
  format: F;
  /** Opens the file; it may be called twice. */
  open(): ByteSource;
  /** For a format that is read from its end. Of a piece that is not a file's last, it is what `split` gave. */
  fileBytes?: number | undefined;
  /** The reader gets the records that start after `start` and at or before `end`. By default, all. */
  start?: number;
  end?: number;
  /** Where the first of those records starts, if that is known. */
  firstRecord?: number | undefined;
  blockBytes?: number;
  /** What the format's `survey` has settled for all files of the input. */
  agreement?: unknown;
  /** Tells which fields of a record the job can see. A reader may leave out the others. */
  fieldsRead?(): FieldSelection;
  /** Says that a row is used only for reading its cells, and only until the next is asked for. */
  onlyReadsRows?: boolean;
  /** Says that no text of a record is kept for long, so that one may hold on to its whole block. */
  keepsNoTexts?: boolean;
  /** Takes what a piece has shown of its schema's fields, since only all pieces together show what their file lacks. */
  noteFields?: ((found: FieldsFound) => void) | undefined;
  /** The names and the strings in the job's own code. */
  code?(): readonly string[];
}

/** All of a value, or some of its fields, each with a selection of its own. */
export type FieldSelection = 'all' | ReadonlyMap<string, FieldSelection>;

/**
 * The records of one piece of a file. `refill` brings a window of the file into memory, and `nextBlock` cuts that into
 * blocks. The records of a block need no closer look, so giving one takes no more than its index. A record that does need
 * one is a block by itself. `RecordCursor` is for those who take one record at a time.
 */
export interface RecordReader<R = unknown> {
  /** Returns false at the end of the split. */
  refill(): Promise<boolean>;
  /**
   * Returns how many records the next block has, or 0 at the end of the window. All records of the last block must have been
   * taken. Here and in `recordAt`, an unreadable record throws UNREADABLE_RECORD and is then the current one, so reading can go on.
   */
  nextBlock(): number;
  /** Makes a record of the block the current one. Each is taken once, in order. */
  recordAt(at: number): R;
  /** Where the current record is. Its line counts from 1 at the start of the span. See `byRow` for its offset. */
  readonly line: number;
  readonly offset: number;
  /** The current record as a person reads it. */
  readonly text: string;
  /** That text with HIDDEN in place of these fields. Undefined unless it is certain where they are. */
  textWithout(fields: readonly string[]): string | undefined;
  /** The current record as the quarantine keeps it. Valid until the next `refill`. */
  readonly raw: Buffer;
  /** The file, and what the quarantine needs to make its raw records a file again. It is always the same object. */
  readonly origin: Origin & { file: string };
  readonly span: Span;
  /** The share of its piece that lies before the current record. `fetchedTo` is how far its file has been read. */
  progress(piece: SplitPiece, fetchedTo: number): number;
  readonly passedOver: PassedOver;
  /** For when the job has had all records. Throws if they rest on a guess that the job has not confirmed. */
  assertProven(): void;
  close(): void;
}

/** The record that a reader is at, or a copy of it. */
export type InputRecord = Pick<RecordReader, 'origin' | 'line' | 'offset' | 'raw' | 'text' | 'textWithout'>;

/** The options that one side of a format takes. */
interface Options<F> {
  rules: Record<string, Rule>;
  /** Refuses options that do not go together. */
  validate?(format: F): void;
}

interface TestFile<F> {
  content: string | Uint8Array;
  format: F;
}

export interface InputFormat<F extends Format = Format> extends Options<F> {
  /** Whether a mask can name the fields of its records. */
  hasFields: boolean;
  /** Whether its files have rows in place of lines. A record's offset then counts the rows above it in its file. */
  byRow?: true;
  /** For a schema's issues: the names of the elements of a record that is a tuple. */
  positions?: readonly string[];
  /** Cuts a file into splits of about `splitBytes`. */
  split(request: ReadRequest<F>, sizes: { fileBytes: number; splitBytes: number }): Promise<Split[]>;
  open(request: ReadRequest<F>): Promise<RecordReader>;
  /** Whether opening a file can refuse it for an option, so that the driver should try before any task starts. */
  checksAhead?(format: F): boolean;
  /**
   * Looks at all files of an input together, and refuses those that do not fit. What it returns is plain data: their
   * `agreement`, as a list of places with what is settled for each. A run that appends or updates gives the `earlier` one, which is an empty array at first, and stores the result.
   */
  survey?(files: readonly ReadRequest<F>[], earlier?: unknown): Promise<unknown>;
  /** The `agreement` of an input that is nothing but the outputs of a pipeline's steps, which have these formats. */
  agreeWithWriters?(writers: readonly Format[]): unknown;
  /** How many lines lie between two starts of records. */
  countLines?(request: ReadRequest<F>, from: number, to: number): Promise<number>;
  /** For `testJob`: a file that holds a text or these records, and the format that reads it back. */
  fileOf(input: string | readonly unknown[], format: F): TestFile<F> | Promise<TestFile<F>>;
}

/** Holds records in the form in which they wait to be written. A partitioned output has many, so it should start small. */
export interface RecordBuffer<Block = unknown> {
  /** About how many bytes it holds. It is 0 only without records. */
  readonly size: number;
  /** An undefined value means that only one thing was emitted. Throws for what would not read back, and is then unchanged. */
  add(key: unknown, value: unknown): void;
  /** Notes the place that `cutBack` returns to. With `skip` it is called for each record. */
  mark(): void;
  cutBack(): void;
  /** Empties it, and ends the mark. The block is data that `v8.serialize` keeps, and is valid until the next `add`. */
  take(): Block;
}

/** Gives what was emitted by the names of its fields. */
export type FieldFinder = (key: unknown, value: unknown) => Record<string, unknown>;

/** Writes one file from the blocks of buffers, once they are final. Where a block ends must not show in the file. */
export interface RecordWriter<Block = unknown> {
  write(block: Block): void;
  /** Given if it can write blocks faster with so many threads. The bytes are those of `write`. */
  writeAll?(blocks: Iterable<Block>, threads: number): Promise<void>;
  close(): void;
}

/** What the folders above a part do not tell. */
export interface Partition<F extends Format = Format> {
  /** The format as the job gave it, with the fields that the folders hold. */
  whole: F;
  /** Those that are the empty text in this part, though their folders say null. */
  emptyFields: readonly string[];
}

export interface OutputFormat<F extends Format = Format> extends Options<F> {
  /** Loads the code that its buffers and writers need. */
  load?(): Promise<void>;
  /** Whether it writes a row of aggregates as an object. Otherwise it gets the row as `Cells`. */
  namesFields?: true;
  /** What the names of its files end in. */
  extension(format: F): string;
  createBuffer(format: F): RecordBuffer;
  /** For `partitionBy`, if it has its own rules for that. */
  createFieldFinder?(format: F): FieldFinder;
  /**
   * A folder's name gives back only text or null. For a format with other values, this is what its files keep so that
   * those come back: whole records, those very values, or a description of the partition.
   */
  partitionsKeep?: 'records' | 'values' | 'description';
  createWriter(sink: ByteSink, format: F, partition?: Partition<F>): RecordWriter;
  /** For `testJob`: the records of its files as lines, without the fields that their folders name. */
  linesOf(files: readonly Buffer[], format: F, partitionBy?: readonly string[]): string[] | Promise<string[]>;
}

/** What a format's function carries beside making its options. */
export interface FormatSides<F extends Format> {
  input: InputFormat<F>;
  output: OutputFormat<F>;
}
