import { MaptallyError, messageOf } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { shorten } from '../../../base/text/printable.js';
import { plural } from '../../../base/text/units.js';
import { assertNoneRenamed } from '../absent-fields.js';
import type { CsvFormat } from '../csv/options.js';
import { Row } from '../csv/rows/row.js';
import type { FieldSelection, InputFormat, ReadRequest, RecordReader } from '../format.js';
import { RecordCursor, WINDOW_END } from '../record-cursor.js';
import { WrappedReader } from '../wrapped-reader.js';
import { FieldNames, hasSeparateFields, onlyFieldsRead } from './field-names.js';
import { FieldWatch } from './field-watch.js';
import { neverWaits } from './never-waits.js';
import { CellReadings } from './numbers/cell-readings.js';
import { type DoubtfulCell, doubtfulCellsOfLine, doubtfulCellsOfValue } from './numbers/doubtful-cells.js';
import { EmptyCells } from './numbers/empty-cells.js';
import { GuardedRecord } from './numbers/guarded-record.js';
import type { Outcome, Runs } from './numbers/runs.js';
import { WatchedRun } from './numbers/watched-run.js';
import { RowCells } from './row-cells.js';
import { InvalidRecord, type Schema, type SchemaIssue } from './schema.js';

const MOST_FIELDS_IN_REASON = 3;
const MESSAGE_CHARACTERS = 200;

/** Finding the names takes a while, and a task may have thousands of files. */
const namesBySchema = new WeakMap<Schema, FieldNames>();
const readingsBySchema = new WeakMap<Schema, CellReadings>();

/** No record can make a name undefined. */
const schemaThrew = (cause: unknown): MaptallyError =>
  new MaptallyError(
    cause instanceof ReferenceError ? 'MISUSE' : 'JOB_THREW',
    phrase`The schema threw: ${messageOf(cause)}`,
    { cause },
  );

const ended = (thrown: MaptallyError): Outcome => ({ thrown, issues: [{ message: thrown.message }] });

/** Gives what a schema makes of another reader's records. */
export class SchemaReader extends WrappedReader {
  private readonly records: RecordCursor;
  private readonly schema: Schema;
  /** If so, each record is a block, and is judged before it is offered. */
  private readonly mayWait: boolean;
  /** The outcome of the current record, if the schema is async. The window then ends, so that `refill` can wait. */
  private pending: Promise<Outcome> | undefined = undefined;
  private readonly readings: CellReadings;
  private outcome: Outcome | undefined = undefined;
  private cells: RowCells | undefined = undefined;
  private readonly empties: EmptyCells | undefined;
  /** CSV needs none, since its header tells at once. */
  private readonly watch: FieldWatch | undefined;
  /** The current record as it was read, while `watch` has fields to look for. */
  private watched: unknown = undefined;
  /** Whether the records may have fields that the reader leaves out, and that no earlier record has shown. */
  private hidesFields: boolean;

  /** The format's reader may leave out the fields that the schema cannot see. A row goes no further than this reader. */
  static async open(request: ReadRequest, input: InputFormat): Promise<SchemaReader> {
    const read = onlyFieldsRead(request.format.schema!);
    const fieldsRead = (): FieldSelection => (read ? new Map(read.map((name) => [name, 'all'])) : 'all');
    return new SchemaReader(await input.open({ ...request, fieldsRead, onlyReadsRows: true }), request, input);
  }

  constructor(
    reader: RecordReader,
    private readonly request: ReadRequest,
    private readonly input: Pick<InputFormat, 'positions' | 'byRow'>,
  ) {
    super(reader);
    this.records = new RecordCursor(reader);
    this.schema = request.format.schema!;
    this.mayWait = !neverWaits(this.schema);
    this.readings = readingsBySchema.get(this.schema) ?? new CellReadings();
    readingsBySchema.set(this.schema, this.readings);
    const isCsv = request.format.format === 'csv';
    this.watch = isCsv ? undefined : new FieldWatch(request.format);
    this.hidesFields = onlyFieldsRead(this.schema) !== undefined;
    this.empties = isCsv && hasSeparateFields(this.schema) ? new EmptyCells() : undefined;
  }

  override async refill(): Promise<boolean> {
    if (!this.pending) return (await this.reader.refill()) || this.end();
    this.outcome = await this.pending;
    this.pending = undefined;
    return true;
  }

  override nextBlock(): number {
    if (!this.mayWait) return this.reader.nextBlock();
    if (this.outcome !== undefined) return 1;
    const record = this.records.next();
    if (record === WINDOW_END) return 0;
    const outcome = this.judge(record);
    if (outcome instanceof Promise) this.pending = outcome;
    else this.outcome = outcome;
    return this.pending ? 0 : 1;
  }

  override recordAt(at: number): unknown {
    const outcome = this.outcome ?? (this.judge(this.reader.recordAt(at)) as Outcome);
    this.outcome = undefined;
    if (this.watched) this.watch!.see(this.watched, !outcome.issues, this.fieldsLeftOut);
    if (outcome.thrown) throw outcome.thrown;
    if (outcome.issues) throw this.invalid(outcome.issues);
    return outcome.value;
  }

  /** The text of an object is JSON in every format. Rows all have the same columns. */
  private readonly fieldsLeftOut = (): string[] => {
    if (!this.hidesFields) return [];
    this.hidesFields = !this.input.byRow;
    return Object.keys(JSON.parse(this.text.trim()));
  };

  private end(): false {
    const { file, start, end, noteFields } = this.request;
    if (!this.watch) return false;
    if (start || end !== undefined) noteFields?.(this.watch.found);
    else assertNoneRenamed(file, this.watch.found);
    return false;
  }

  private judge(read: unknown): Outcome | Promise<Outcome> {
    const { format } = this.request;
    this.watched = this.watch?.isSettled === false ? read : undefined;
    if (!(read instanceof Row))
      return this.guard(
        read,
        format.format === 'lines' ? doubtfulCellsOfLine(read as string) : doubtfulCellsOfValue(read),
      );
    this.cells ??= new RowCells(read, format as CsvFormat);
    const cells = this.cells.objectOf(read);
    const doubtful = this.cells.doubtsOf(read, cells);
    // The guard must watch whether an idle field is read.
    const settled = this.readings.idleFields.size === 0 && this.empties?.settle(cells, doubtful);
    if (!settled) return this.guard(cells, doubtful);
    const outcome = this.run(settled);
    const isFirstRun = settled === cells;
    return outcome instanceof Promise
      ? outcome.then((later) => this.guardFailure(cells, doubtful, later, isFirstRun))
      : this.guardFailure(cells, doubtful, outcome, isFirstRun);
  }

  /** The guard says which fields of a failing row are to blame. */
  private guardFailure(
    cells: unknown,
    doubtful: readonly DoubtfulCell[],
    outcome: Outcome,
    isFirstRun: boolean,
  ): Outcome | Promise<Outcome> {
    return outcome.issues ? this.guard(cells, doubtful, isFirstRun ? outcome : undefined) : outcome;
  }

  /** `first` is the outcome of the record as it was written, if that has been run. */
  private guard(record: unknown, doubtful: readonly DoubtfulCell[], first?: Outcome): Outcome | Promise<Outcome> {
    if (doubtful.length === 0) return first ?? this.run(record);
    const guarded = new GuardedRecord(record, doubtful, { readings: this.readings, isCsv: this.cells !== undefined });
    const runs = guarded.judge();
    if (first) runs.next();
    const outcome = this.runAll(runs, first);
    if (!(outcome instanceof Promise || outcome.issues)) this.empties?.learn(doubtful, guarded);
    return outcome;
  }

  /** It stays synchronous for as long as the schema does. */
  private runAll(runs: Runs<Outcome>, last?: Outcome): Outcome | Promise<Outcome> {
    try {
      for (let step = runs.next(last!); ; ) {
        if (step.done) return step.value;
        const { value } = step;
        const outcome = value instanceof WatchedRun ? value.perform((record) => this.run(record)) : this.run(value);
        if (outcome instanceof Promise) return outcome.then((later) => this.runAll(runs, later));
        step = runs.next(outcome);
      }
    } catch (error) {
      return ended(error instanceof MaptallyError ? error : schemaThrew(error));
    }
  }

  private run(record: unknown): Outcome | Promise<Outcome> {
    try {
      const result = this.schema['~standard'].validate(record);
      return result instanceof Promise ? result.catch((error) => ended(schemaThrew(error))) : result;
    } catch (error) {
      return ended(schemaThrew(error));
    }
  }

  private invalid(issues: readonly SchemaIssue[]): InvalidRecord {
    const { schema, request, input } = this;
    const names = namesBySchema.get(schema) ?? new FieldNames(schema, request.code?.() ?? [], input.positions);
    namesBySchema.set(schema, names);
    const messages = new Map<string, string>();
    for (const issue of issues.length > 0 ? issues : [{ message: 'Invalid' }]) {
      const field = names.of(issue);
      if (!messages.has(field)) messages.set(field, issue.message);
    }
    // A validator's message may quote the record, so a mask hides it.
    const listed = [...messages]
      .slice(0, MOST_FIELDS_IN_REASON)
      .map(
        ([field, message]) =>
          phrase`${plain(field)} (${shorten(String(message).replace(/\s+/g, ' '), MESSAGE_CHARACTERS)})`,
      )
      .reduce((all, one) => phrase`${all}, ${one}`);
    const more = messages.size - MOST_FIELDS_IN_REASON;
    const rest = plain(more > 0 ? ` and ${plural(more, 'more field')}` : '');
    return new InvalidRecord(phrase`The record fails its schema in ${listed}${rest}.`, [...messages.keys()]);
  }
}
