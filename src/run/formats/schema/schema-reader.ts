import { MaptallyError, messageOf } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { shorten } from '../../../base/text/printable.js';
import { plural } from '../../../base/text/units.js';
import type { CsvFormat, CsvRow } from '../csv/options.js';
import type { InputFormat, ReadRequest, RecordReader } from '../format.js';
import { RecordCursor, WINDOW_END } from '../record-cursor.js';
import { WrappedReader } from '../wrapped-reader.js';
import { ColumnNames } from './column-names.js';
import { declaredFields, FieldNames } from './field-names.js';
import { CellReadings } from './numbers/cell-readings.js';
import { doubtfulCellsOfLine, doubtfulCellsOfRow, doubtfulCellsOfValue } from './numbers/doubtful-cells.js';
import { GuardedRecord } from './numbers/guarded-record.js';
import type { Outcome, Runs } from './numbers/runs.js';
import { WatchedRun } from './numbers/watched-run.js';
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
  /** The outcome of the current record, if the schema is async. The window then ends, so that `refill` can wait. */
  private pending: Promise<Outcome> | undefined = undefined;
  private readonly readings: CellReadings;
  private outcome: Outcome | undefined = undefined;
  private columns: ColumnNames | undefined = undefined;
  /** Of the current record, if it is a row. */
  private cells: Record<string, string> | undefined = undefined;

  constructor(
    reader: RecordReader,
    private readonly request: ReadRequest,
    private readonly input: Pick<InputFormat, 'cellsOf' | 'positions'>,
  ) {
    super(reader);
    this.records = new RecordCursor(reader);
    this.schema = request.format.schema!;
    this.readings = readingsBySchema.get(this.schema) ?? new CellReadings();
    readingsBySchema.set(this.schema, this.readings);
  }

  override async refill(): Promise<boolean> {
    if (!this.pending) return this.reader.refill();
    this.outcome = await this.pending;
    this.pending = undefined;
    return true;
  }

  /** Any record may make the schema wait, so each is a block. */
  override nextBlock(): number {
    if (this.outcome !== undefined) return 1;
    const record = this.records.next();
    if (record === WINDOW_END) return 0;
    const outcome = this.judge(record);
    if (outcome instanceof Promise) this.pending = outcome;
    else this.outcome = outcome;
    return this.pending ? 0 : 1;
  }

  override recordAt(): unknown {
    const outcome = this.outcome!;
    this.outcome = undefined;
    if (outcome.thrown) throw outcome.thrown;
    if (outcome.issues) throw this.invalid(outcome.issues);
    this.columns?.assertNoNumberMadeUp(this.cells!, outcome.value);
    return outcome.value;
  }

  private cellsOf(read: unknown): Record<string, string> | undefined {
    const cells = this.input.cellsOf?.(read);
    if (!cells) return undefined;
    this.columns ??= new ColumnNames(declaredFields(this.schema), Object.keys(cells), this.request.file);
    this.cells = cells;
    return this.columns.rename(cells);
  }

  private judge(read: unknown): Outcome | Promise<Outcome> {
    const cells = this.cellsOf(read);
    const doubtful = cells
      ? doubtfulCellsOfRow(read as CsvRow, cells, this.request.format as CsvFormat)
      : this.request.format.format === 'lines'
        ? doubtfulCellsOfLine(read as string)
        : doubtfulCellsOfValue(read);
    if (doubtful.length === 0) return this.run(cells ?? read);
    const options = { readings: this.readings, isCsv: cells !== undefined };
    const runs = new GuardedRecord(cells ?? read, doubtful, options).judge();
    return this.runAll(runs);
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
