import { compiled } from '../../../../base/data/compiled.js';
import type { FastBuffer } from '../../../../base/data/fast-buffer.js';
import { invalidValue } from '../../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../../base/settings/limits.js';
import { phrase, plain } from '../../../../base/text/phrase.js';
import type { RecordBuffer } from '../../format.js';
import type { ParquetOutput } from '../options.js';
import { HOLDS_INT64, HOLDS_NOTHING } from './column-layout.js';
import { type Column, cellOf, columnsOf, type Row, rowFinder } from './columns.js';
import { withRoom } from './with-room.js';

// Rows wait in a table of doubles, each as
//   a byte for each column, its mark, padded to whole doubles | a cell for each column | the size of all rows so far
// A column of byte arrays has them in a heap of its own, in the plain encoding, and its cell says where that heap ends after
// the row. The first row is zeros. So a row holds all the state that follows it, and one that is not counted has never been.

export interface RowBlock {
  table: Float64Array;
  /** By column. */
  heaps: (Uint8Array | undefined)[];
}

/** What a cell counts for in a row's size, beside its text or its bytes. */
const CELL_BYTES = 8;
/** Up to here, a loop copies ASCII faster than a call into Node.js does. */
const SHORT_TEXT = 24;
const NO_BYTES = Buffer.alloc(0);

/** In doubles: where a row's cells start, and its length. */
export function rowLayout(columns: number): { firstCell: number; stride: number } {
  const firstCell = Math.ceil(columns / 8);
  return { firstCell, stride: firstCell + columns + 1 };
}

const hasHeap = ({ type }: Column): boolean => type.physical.endsWith('BYTE_ARRAY');

/** Fills the row of the table that starts at `at`. */
type Filler = (buffer: RowBuffer, row: Row, at: number) => void;

/** Numbers and nulls go straight to their places, so most cells take one test and one store. */
function compileFiller(columns: readonly Column[], valueIn: (name: string, index: number) => string): Filler {
  const { firstCell, stride } = rowLayout(columns.length);
  const clearMarks = Array.from({ length: firstCell }, (_, index) => `table[at + ${index}] = 0;`);
  const fillCells = columns.map((column, index) => {
    const [cell, { ownNumbers }] = [firstCell + index, column.type];
    return `value = ${valueIn(column.name, index)};
      ${hasHeap(column) ? `table[at + ${cell}] = table[at - ${stride - cell}];` : ''}
      ${ownNumbers ? `if (typeof value === 'number' && (${ownNumbers})) table[at + ${cell}] = value; else` : ''}
      ${column.typeName === 'string' ? `if (typeof value === 'string') buffer.putText(${index}, value); else` : ''}
      if (value === null || value === undefined) marks[8 * at + ${index}] = ${HOLDS_NOTHING};
      else buffer.put(${index}, value);`;
  });
  return compiled(`(buffer, row, at) => {
    const { table, marks } = buffer;
    let value;
    ${[...clearMarks, ...fillCells].join('\n')}
  }`);
}

function fieldOf(name: string): string {
  const field = `row[${JSON.stringify(name)}]`;
  return name in Object.prototype ? `Object.hasOwn(row, ${JSON.stringify(name)}) ? ${field} : null` : field;
}

function planOf(format: ParquetOutput) {
  const columns = columnsOf(format);
  return {
    ...rowLayout(columns.length),
    columns,
    rowOf: rowFinder(columns),
    fillFromList: compileFiller(columns, (_, index) => `row[${index}]`),
    fillFromFields: compileFiller(columns, fieldOf),
  };
}

type Plan = ReturnType<typeof planOf>;

/** The many buffers of a partitioned output share one. */
const plans = new WeakMap<ParquetOutput, Plan>();

/** Checks each value against its column's type, and keeps it as the column stores it. It makes no object for a row. */
export class RowBuffer implements RecordBuffer<RowBlock> {
  size = 0;
  /** Views of the same bytes. The compiled code uses these two, and the methods that put a value. */
  table = new Float64Array(0);
  marks = new Uint8Array(0);
  private integers: BigInt64Array | undefined = undefined;
  private readonly plan: Plan;
  private readonly heaps: (Buffer | undefined)[];
  /** Where the next row starts. */
  private end: number;
  private markedEnd: number;
  private rowBytes = 0;

  constructor(format: ParquetOutput) {
    this.plan = plans.get(format) ?? planOf(format);
    plans.set(format, this.plan);
    this.heaps = this.plan.columns.map((column) => (hasHeap(column) ? NO_BYTES : undefined));
    this.end = this.markedEnd = this.plan.stride;
  }

  add(key: unknown, value: unknown): void {
    const { plan, end } = this;
    const row = plan.rowOf(key, value);
    if (end + plan.stride > this.table.length) this.grow();
    this.rowBytes = CELL_BYTES * plan.columns.length;
    if (Array.isArray(row)) plan.fillFromList(this, row, end);
    else plan.fillFromFields(this, row, end);
    if (this.rowBytes > LIMITS.recordBytes)
      throw invalidValue(
        phrase`A row is larger than the ${plain(LIMITS.recordBytes / 2 ** 20)} MiB that a record may have.`,
      );
    this.size += this.rowBytes;
    this.end = end + plan.stride;
    this.table[this.end - 1] = this.size;
  }

  mark(): void {
    this.markedEnd = this.end;
  }

  cutBack(): void {
    this.end = this.markedEnd;
    this.size = Math.trunc(this.table[this.end - 1] ?? 0);
  }

  take(): RowBlock {
    const table = this.table.subarray(0, this.end);
    const { firstCell, stride } = this.plan;
    const heaps = this.heaps.map((heap, index) => heap?.subarray(0, table.at(firstCell + index - stride)));
    this.end = this.markedEnd = stride;
    this.size = 0;
    return { table, heaps };
  }

  put(index: number, value: unknown): void {
    const cell = cellOf(this.plan.columns[index]!, value);
    const place = this.placeOf(index);
    if (typeof cell === 'number' || typeof cell === 'boolean') this.table[place] = Number(cell);
    else if (typeof cell === 'bigint') {
      this.integers ??= new BigInt64Array(this.table.buffer);
      this.integers[place] = cell;
      this.marks[8 * this.end + index] = HOLDS_INT64;
    } else this.putBytes(index, cell);
  }

  /** Short ASCII needs no check. */
  putText(index: number, text: string): void {
    const { length } = text;
    const place = this.placeOf(index);
    const at = this.table[place]! | 0;
    const heap = this.heaps[index]!;
    if (length > SHORT_TEXT || at + 4 + length > heap.length) return this.put(index, text);
    for (let unit = 0; unit < length; unit++) {
      const code = text.charCodeAt(unit);
      if (code >= 0x80) return this.put(index, text);
      heap[at + 4 + unit] = code;
    }
    heap[at] = length;
    heap[at + 1] = heap[at + 2] = heap[at + 3] = 0;
    this.table[place] = at + 4 + length;
    this.rowBytes += length;
  }

  private putBytes(index: number, cell: string | Uint8Array): void {
    this.rowBytes += cell.length;
    if (this.rowBytes > LIMITS.recordBytes) return;
    const place = this.placeOf(index);
    const at = this.table[place]! | 0;
    const start = this.plan.columns[index]!.type.physical === 'BYTE_ARRAY' ? at + 4 : at;
    const heap = withRoom(this.heaps[index]!, at, 4 + (typeof cell === 'string' ? 3 : 1) * cell.length);
    let { length } = cell;
    if (typeof cell === 'string') length = (heap as FastBuffer).utf8Write(cell, start, 3 * length);
    else heap.set(cell, start);
    if (start > at) heap.writeInt32LE(length, at);
    this.heaps[index] = heap;
    this.table[place] = start + length;
  }

  private placeOf(index: number): number {
    return this.end + this.plan.firstCell + index;
  }

  private grow(): void {
    const marks = new Uint8Array(8 * 2 * this.end);
    marks.set(this.marks);
    [this.table, this.marks, this.integers] = [new Float64Array(marks.buffer), marks, undefined];
  }
}
