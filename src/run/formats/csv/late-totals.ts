import { MaptallyError } from '../../../base/errors/maptally-error.js';
import type { Cells } from '../../blocks/cells.js';
import { EMPTY_NUMBER } from '../../blocks/columns.js';
import { TEXT_KERNEL } from '../../blocks/text-block.js';
import type { RecordReader } from '../format.js';
import { RecordCursor, WINDOW_END } from '../record-cursor.js';
import type { CsvLayout } from './layout/layout.js';
import { comparableName } from './rows/columns.js';
import { Row } from './rows/row.js';
import { amountOf, unitOf } from './sums.js';

/** Refunds may leave a total at this share of its amounts' sizes. */
const LEAST_NET_SHARE = 1 / 4;
/** By this share at most, rounding makes the total of a long group miss its sum. */
const ROUNDING = 1e-4;
/** A look at the file goes on until the bar is this far above the row. Rising numbers, such as ids, would soon need another. */
const HEADROOM = 2;

/**
 * Below the first rows, a total with an ordinary label shows only in its amount. A table's first total is the sum of all rows above
 * it, so a row that is large enough for that has the file read again.
 */
export class LateTotals {
  private readonly column: number;
  /** Rows that are known to lie above rule out any total up to this size. */
  private bar = 0;

  constructor(
    private readonly layout: CsvLayout,
    /** The names and the strings in the job's code. */
    code: readonly string[],
    private readonly openFromTop: () => Promise<RecordReader>,
  ) {
    const { numberColumns } = layout.shape;
    const named = new Set(code.map(comparableName));
    // A column that the job reads is the one that a total would spoil, and is decoded anyway.
    const isNamed = (column: number): boolean => named.has(comparableName(layout.columns.names?.[column] ?? ''));
    this.column = numberColumns.findLast(isNamed) ?? numberColumns.at(-1)!;
    const sizes = layout.shape.rows.map(({ cells }) => Math.abs(this.amountIn(cells[this.column])));
    this.bar = Math.max(...sizes, LEAST_NET_SHARE * sizes.reduce((all, size) => all + size, 0));
  }

  /** The first large row in a stretch of a loaded scan, or else `to`. */
  endOf(cells: Cells, from: number, to: number): number {
    const numbers = cells.numbersOf(this.column, this.layout.numbers);
    for (let row = from; row < to; row++) {
      if (numbers > 0) row = TEXT_KERNEL.firstBeyond(numbers + row, numbers + to, this.bar) - numbers;
      if (row < to && this.isLarge(new Row(this.layout, cells, row, undefined))) return row;
    }
    return to;
  }

  /** Such a row is a total if `addsUpAll` says so. */
  isLarge(row: Row): boolean {
    if (Math.abs(this.amountOfRow(row)) <= this.bar) return false;
    return this.layout.totals!.outweighsFirstRows(row.firstCells(row.cellCount));
  }

  async addsUpAll(row: Row, offset: number): Promise<boolean> {
    const { layout } = this;
    const total = this.amountOfRow(row);
    let [rows, sum, sizes, unit] = [0, 0, 0, 1];
    const reader = await this.openFromTop();
    const cursor = new RecordCursor(reader);
    try {
      while (await reader.refill()) {
        for (let next = nextReadable(cursor); next !== WINDOW_END; next = nextReadable(cursor)) {
          if (reader.offset >= offset) {
            const rounding = 2 * Math.sqrt(rows) * unit + Math.min(unitOf(total), 1) / 2;
            const slack = Math.min(rounding, ROUNDING * Math.abs(sum));
            return Math.abs(total) > this.bar && rows >= layout.shape.rows.length && Math.abs(total - sum) <= slack;
          }
          const other = next;
          if (!other || layout.isStatedTotal?.((at) => other.cell(at))) continue;
          const amount = this.amountOfRow(other);
          [rows, sum, sizes] = [rows + 1, sum + amount, sizes + Math.abs(amount)];
          if (unit > 0.01 && amount % 1 !== 0) unit = Math.min(unit, unitOf(amount));
          this.bar = Math.max(this.bar, Math.abs(amount), LEAST_NET_SHARE * sizes);
          if (HEADROOM * Math.abs(total) <= this.bar) return false;
        }
      }
      return false;
    } finally {
      reader.close();
    }
  }

  private amountOfRow(row: Row): number {
    const decoded = row.cells.numberAt(this.column, row.index, row.layout.numbers);
    return decoded < EMPTY_NUMBER ? decoded : this.amountIn(row.cell(this.column));
  }

  private amountIn(cell = ''): number {
    const { numbers } = this.layout;
    // Once the point of 1.200 is settled, such cells are decoded with the others.
    if (cell.at(-4) === '.') numbers.isAmbiguous(cell, this.column);
    return amountOf(cell, numbers.mark);
  }
}

/** Undefined for a row that its own split will reject or refuse. */
function nextReadable(cursor: RecordCursor): Row | undefined | typeof WINDOW_END {
  try {
    return cursor.next() as Row | typeof WINDOW_END;
  } catch (error) {
    if (error instanceof MaptallyError && error.code.startsWith('UNREADABLE')) return undefined;
    throw error;
  }
}
