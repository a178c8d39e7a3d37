import type { Cells } from '../../blocks/cells.js';
import { TEXT_KERNEL } from '../../blocks/text-block.js';
import type { Amounts } from './amounts.js';
import type { CsvLayout } from './layout/layout.js';
import { Row } from './rows/row.js';
import { unitOf } from './sums.js';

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
  private readonly layout: CsvLayout;
  /** Rows that are known to lie above rule out any total up to this size. */
  private bar = 0;

  constructor(private readonly amounts: Amounts) {
    const sizes = amounts.firstSizes;
    this.layout = amounts.layout;
    this.bar = Math.max(...sizes, LEAST_NET_SHARE * sizes.reduce((all, size) => all + size, 0));
  }

  /** The first large row in a stretch of a loaded scan, or else `to`. */
  endOf(cells: Cells, from: number, to: number): number {
    const numbers = cells.numbersOf(this.amounts.column, this.layout.numbers);
    for (let row = from; row < to; row++) {
      if (numbers > 0) row = TEXT_KERNEL.firstBeyond(numbers + row, numbers + to, this.bar) - numbers;
      if (row < to && this.isLarge(new Row(this.layout, cells, row, undefined))) return row;
    }
    return to;
  }

  /** Such a row is a total if `addsUpAll` says so. */
  isLarge(row: Row): boolean {
    if (Math.abs(this.amounts.of(row)) <= this.bar) return false;
    return this.layout.totals!.outweighsFirstRows(row.firstCells(row.cellCount));
  }

  async addsUpAll(row: Row, offset: number): Promise<boolean> {
    const total = this.amounts.of(row);
    let [rows, sum, sizes, unit, isReached] = [0, 0, 0, 1, false];
    await this.amounts.readAgain((other, reader) => {
      isReached = reader.offset >= offset;
      if (isReached) return true;
      const amount = this.amounts.of(other);
      [rows, sum, sizes] = [rows + 1, sum + amount, sizes + Math.abs(amount)];
      if (unit > 0.01 && amount % 1 !== 0) unit = Math.min(unit, unitOf(amount));
      this.bar = Math.max(this.bar, Math.abs(amount), LEAST_NET_SHARE * sizes);
      return HEADROOM * Math.abs(total) <= this.bar;
    });
    const rounding = 2 * Math.sqrt(rows) * unit + Math.min(unitOf(total), 1) / 2;
    const slack = Math.min(rounding, ROUNDING * Math.abs(sum));
    const isFirst = isReached && Math.abs(total) > this.bar && rows >= this.layout.shape.rows.length;
    return isFirst && Math.abs(total - sum) <= slack;
  }
}
