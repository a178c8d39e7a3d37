import { compiled } from '../../../../base/data/compiled.js';
import { type Fields, literalName } from '../../../../base/data/object-shape.js';
import { MaptallyError } from '../../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../../base/text/phrase.js';
import { BATCH_CODES_AT, BATCH_COLUMNS, BATCH_ROWS } from '../../../../base/wasm/memory-layout.js';
import type { Span } from '../../../../tracker/report/evidence.js';
import { nothingPassedOver } from '../../../../tracker/report/passed-over.js';
import { AT_HAND } from '../../../blocks/dictionary.js';
import type { StoredFile } from '../../binary/stored-file.js';
import type { RecordReader } from '../../format.js';
import { jsonWithout } from '../../jsonl/hide-fields.js';
import { jsonText } from '../../text/value-text.js';
import { type ChunkBytes, openChunks } from './chunk-bytes.js';
import { ColumnReader } from './column-reader.js';
import type { FolderValue } from './folder-values.js';
import type { RowGroup } from './footer.js';
import type { LeafType } from './leaf-types.js';
import type { SchemaNode } from './schema.js';

/** A batch is small enough to stay in the processor's cache, and to die young. */
const BATCH_BYTES = 1024 * 1024;
const ENTRY_BYTES = 8;

/**
 * A field of the records: a column of the file with the types of its leaves, or else one value for all rows. The job gets
 * only those that it may read.
 */
export type Field = { name: string; isRead: boolean } & (
  | { column: SchemaNode; types: LeafType[] }
  | { constant: FolderValue }
);

type RowBuilder = (cells: unknown[][], row: number) => Fields;

function literal(value: FolderValue): string {
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'number') return JSON.stringify(value);
  return Object.is(value, -0) ? '-0' : String(value);
}

/** Compiles a function that makes a record of some fields in one step. Texts enter it only as JSON. */
function rowBuilder(fields: readonly Field[], isWanted: (field: Field) => boolean): RowBuilder {
  let columns = 0;
  const entries = fields.flatMap((field) => {
    const cell = 'column' in field ? `cells[${columns++}][row]` : literal(field.constant);
    return isWanted(field) ? `${literalName(field.name)}: ${cell}` : [];
  });
  return compiled(`(cells, row) => ({ ${entries.join()} })`);
}

/** JSON has no NaN and no infinities. */
function withFiniteNumbers(value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
  if (Array.isArray(value)) return value.map(withFiniteNumbers);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, withFiniteNumbers(item)]));
}

const inColumn = ({ node }: ColumnReader): Phrase => phrase` in the column ${quoted(node.element.name)}`;

/** Gives the rows of some row groups as objects. The quarantine keeps a row as a line of JSON. */
export class ParquetReader implements RecordReader<Fields> {
  readonly passedOver = nothingPassedOver();
  readonly origin: RecordReader['origin'];
  private readonly columns: ColumnReader[];
  private readonly build: RowBuilder;
  private buildWhole: RowBuilder | undefined = undefined;
  private readonly rows: number;
  private readonly codedColumns: number;
  private nextGroup = 0;
  private leftInGroup = 0;
  private batchRows = 0;
  /** The batch: each column's values by row. Those of `unfinished` columns are filled in for one row at a time. */
  private cells: unknown[][] = [];
  private unfinished: number[] = [];
  private count = 0;
  private row = -1;
  private rowsBefore = 0;
  private complaint: Phrase | undefined = undefined;

  constructor(
    private readonly file: StoredFile,
    private readonly groups: readonly RowGroup[],
    private readonly fields: readonly Field[],
    private readonly range: Pick<Span, 'start' | 'end'>,
  ) {
    this.origin = { file: file.path, encoding: 'utf-8', heading: '', byRow: true };
    this.rows = groups.reduce((all, { rows }) => all + rows, 0);
    this.build = rowBuilder(fields, ({ isRead }) => isRead);
    this.columns = fields.flatMap((field) => {
      const complain = (problem: string): void => {
        this.complaint ??= phrase`The column ${quoted(field.name)} holds ${plain(problem)}.`;
      };
      return 'column' in field ? new ColumnReader(field.column, field, complain) : [];
    });
    const coded = this.columns.filter(({ mayGiveKeys }) => mayGiveKeys).slice(0, BATCH_COLUMNS);
    for (const [index, { leaves }] of coded.entries())
      leaves[0]!.decoder.codesAt = BATCH_CODES_AT / 4 + index * BATCH_ROWS;
    this.codedColumns = coded.length;
  }

  async refill(): Promise<boolean> {
    if (this.leftInGroup === 0 && this.nextGroup === this.groups.length) return false;
    if (this.leftInGroup === 0) await this.startGroup(this.groups[this.nextGroup++]!);
    const count = Math.min(this.batchRows, this.leftInGroup);
    this.leftInGroup -= count;
    for (const column of this.columns) {
      try {
        for (const leaf of column.leaves) await leaf.read(count, this.leftInGroup === 0);
      } catch (error) {
        throw this.file.explain(error, inColumn(column));
      }
    }
    // Not `map`, whose arrays change their kind once it is optimised. That would undo all the code that reads them.
    [this.cells, this.unfinished] = [[], []];
    for (const [index, { finished, isLazy }] of this.columns.entries()) {
      this.cells.push(finished ?? new Array(count));
      if (!finished && !isLazy) this.unfinished.push(index);
    }
    this.rowsBefore += this.count;
    [this.count, this.row] = [count, -1];
    Object.assign(AT_HAND, { base: BATCH_CODES_AT / 4, stride: BATCH_ROWS, count: this.codedColumns });
    return true;
  }

  nextBlock(): number {
    return this.row < 0 ? this.count : 0;
  }

  recordAt(row: number): Fields {
    this.row = AT_HAND.row = row;
    if (this.unfinished.length > 0) {
      this.finish(this.unfinished);
      if (this.complaint !== undefined) throw new MaptallyError('UNREADABLE_RECORD', this.complaint);
    }
    return this.build(this.cells, row);
  }

  get line(): number {
    return this.rowsBefore + this.row + 1;
  }

  get offset(): number {
    return this.groups[0]!.firstRow + this.rowsBefore + this.row;
  }

  progress(): number {
    return this.line / (this.rows || 1);
  }

  get text(): string {
    this.finish([...this.columns.keys()]);
    this.buildWhole ??= rowBuilder(this.fields, () => true);
    const record = this.buildWhole(this.cells, this.row);
    try {
      return jsonText(record);
    } catch {
      return jsonText(withFiniteNumbers(record));
    }
  }

  textWithout(fields: readonly string[]): string | undefined {
    const { text } = this;
    // A field that is to be hidden may lie inside a cell that is not valid JSON.
    // So may a map that is given as a list of entries, whose keys are no names of fields.
    return this.complaint === undefined && !text.includes('[{"key":') ? jsonWithout(text, fields) : undefined;
  }

  get raw(): Buffer {
    return Buffer.from(`${this.text}\n`);
  }

  get span(): Span {
    return { ...this.range, lines: this.line };
  }

  assertProven(): void {}

  close(): void {
    this.file.close();
  }

  /** Makes the current row's values of some columns. */
  private finish(indices: readonly number[]): void {
    const { cells, row, columns } = this;
    this.complaint = undefined;
    for (const index of indices) {
      try {
        cells[index]![row] = columns[index]!.valueAt(row);
      } catch (error) {
        throw this.file.explain(error, inColumn(columns[index]!));
      }
    }
  }

  private async startGroup({ chunk, rows }: RowGroup): Promise<void> {
    const leaves = this.columns.flatMap((column) => column.leaves);
    let opened: ChunkBytes[];
    try {
      opened = await openChunks(
        this.file,
        leaves.map(({ leaf }) => chunk(leaf.index)),
      );
      for (const [index, leaf] of leaves.entries()) leaf.start(opened[index]!);
    } catch (error) {
      throw this.file.explain(error);
    }
    const bytes = opened.reduce((all, { metadata }) => all + metadata.bytes + ENTRY_BYTES * metadata.entries, 1);
    this.batchRows = Math.min(Math.max(Math.floor((rows * BATCH_BYTES) / bytes) || 1, 1), BATCH_ROWS);
    this.leftInGroup = rows;
  }
}
