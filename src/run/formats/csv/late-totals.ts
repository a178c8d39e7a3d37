// Below the first rows, a total with an ordinary label shows only in its amount. It is proven in one of two ways:
//   1. It is the sum of all rows above it, as the first total of any table is. Only a row that is large enough for that
//      has the file read again.
//   2. It ends a chain of rows that each add up those since the last. One such row is chance in a long file.

import { MaptallyError } from '../../../base/errors/maptally-error.js';
import type { Cells } from '../../blocks/cells.js';
import { EMPTY_NUMBER } from '../../blocks/columns.js';
import type { RecordReader } from '../format.js';
import { RecordCursor, WINDOW_END } from '../record-cursor.js';
import { LEAST_UNMARKED_ROWS } from './adding-up.js';
import type { CsvLayout } from './layout/layout.js';
import { SAMPLE_ROWS } from './layout/sniff.js';
import { comparableName } from './rows/columns.js';
import { Row } from './rows/row.js';
import { amountOf, stepOf, unitOf } from './sums.js';

/** A chain's groups have at most so many rows. */
const LONGEST_GROUP = 1024;
/** The least odds against chance of one row of a chain, and of a whole one. */
const [LINK_ODDS, CHAIN_ODDS] = [10, 1e12];
const HALF_A_CENT = 0.005;
/** Refunds may leave a total at this share of its amounts' sizes. */
const LEAST_NET_SHARE = 1 / 4;
/** By this share at most, rounding makes the total of a long group miss its sum. */
const ROUNDING = 1e-4;

export type Verdict = 'data' | 'total' | 'large';

/** Follows one column of numbers through the records of one split, each once and in order. */
export class LateTotals {
  private readonly column: number;
  private readonly largest: number;
  /** Those of the last rows, as a scan decodes them. The one at `next` belongs to the first row that is still to be judged. */
  private amounts = new Float64Array(2 * LONGEST_GROUP);
  private next = LONGEST_GROUP;
  private rowsSeen = 0;
  /** The sum of the sizes of amounts that are known to lie above. */
  private above = 0;
  /** The rows since the chain's last, their sum, and the odds against the chain. */
  private chain: { rows: number; sum: number; odds: number } | undefined = undefined;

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
    this.largest = Math.max(...layout.shape.rows.map(({ cells }) => Math.abs(this.amountIn(cells[this.column]))));
  }

  /** Follows the rows of a loaded scan up to the first that `judge` must see. */
  endOf(cells: Cells, from: number, to: number): number {
    const { column, layout } = this;
    const decoded = cells.numbersOf(column, layout.numbers).subarray(from, to);
    if (decoded.length === 0) return from;
    const amounts = this.withRoomFor(to - from);
    amounts.set(decoded, this.next);
    const [base, end] = [this.next - from, this.next + to - from];
    while (this.next < end) {
      if (!this.chain && this.rowsSeen >= SAMPLE_ROWS) this.next = firstLarger(amounts, this.next, end, this.largest);
      if (this.next === end) break;
      const row = this.next - base;
      if (Number.isNaN(amounts[this.next])) amounts[this.next] = this.amountIn(cells.written(row, column));
      if (this.mayBeTotal() && this.verdictOn(new Row(layout, cells, row, undefined)) !== 'data') return row;
      this.pass();
    }
    return to;
  }

  /** A large row is a total if `addsUpAll` says so. */
  judge(row: Row): Verdict {
    this.withRoomFor(1)[this.next] = this.amountOfRow(row);
    const verdict = this.mayBeTotal() ? this.verdictOn(row) : 'data';
    this.pass();
    return verdict;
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
            return rows >= layout.shape.rows.length && Math.abs(total - sum) <= slack;
          }
          const other = next;
          if (!other || layout.isStatedTotal?.((at) => other.cell(at))) continue;
          const amount = this.amountOfRow(other);
          [rows, sum, sizes] = [rows + 1, sum + amount, sizes + Math.abs(amount)];
          if (unit > 0.01 && amount % 1 !== 0) unit = Math.min(unit, unitOf(amount));
          if (Math.abs(amount) >= Math.abs(total) || LEAST_NET_SHARE * sizes > Math.abs(total)) return false;
        }
      }
      return false;
    } finally {
      this.above = Math.max(this.above, sizes);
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

  private withRoomFor(rows: number): Float64Array {
    if (this.next + rows <= this.amounts.length) return this.amounts;
    const last = this.amounts.subarray(this.next - LONGEST_GROUP, this.next);
    if (LONGEST_GROUP + rows > this.amounts.length) this.amounts = new Float64Array(2 * (LONGEST_GROUP + rows));
    this.amounts.set(last);
    this.next = LONGEST_GROUP;
    return this.amounts;
  }

  /** Of the row at hand, or of one so many rows above it. */
  private amountAt(back: number): number {
    const amount = this.amounts[this.next - back]!;
    return amount === EMPTY_NUMBER ? 0 : amount;
  }

  /** The first rows may have totals among them, which their largest amount does not set apart. */
  private standsOut(): boolean {
    const size = Math.abs(this.amountAt(0));
    return (
      (size > this.largest || this.rowsSeen < SAMPLE_ROWS) &&
      size > Math.abs(this.amountAt(1) + this.amountAt(2)) - HALF_A_CENT
    );
  }

  private continuesChain(): boolean {
    return (
      this.chain !== undefined && this.chain.sum !== 0 && Math.abs(this.amountAt(0) - this.chain.sum) < HALF_A_CENT
    );
  }

  private mayBeTotal(): boolean {
    return this.standsOut() || this.continuesChain();
  }

  private verdictOn(row: Row): Verdict {
    if (this.continuesChain() && this.chain!.odds * this.oddsOf(this.chain!.rows) >= CHAIN_ODDS) return 'total';
    const size = Math.abs(this.amountAt(0));
    const isLarge = size > this.largest && size >= LEAST_NET_SHARE * this.above;
    return isLarge && this.layout.totals!.outweighsFirstRows(row.firstCells(row.cellCount)) ? 'large' : 'data';
  }

  /** The row at hand continues the chain, starts a new one, or is one more of a group. */
  private pass(): void {
    const [{ chain }, amount] = [this, this.amountAt(0)];
    const continues = this.continuesChain();
    const rows = continues ? chain!.rows : this.standsOut() ? this.rowsAddedUpBy(amount) : 0;
    const odds = rows > 0 ? this.oddsOf(rows) : 0;
    if (odds >= LINK_ODDS) this.chain = { rows: 0, sum: 0, odds: (continues ? chain!.odds : 1) * odds };
    else if (chain && !continues && ++chain.rows <= LONGEST_GROUP) chain.sum += amount;
    else this.chain = undefined;
    this.above += Math.abs(amount);
    this.rowsSeen++;
    this.next++;
  }

  private rowsAddedUpBy(amount: number): number {
    for (let rows = 1, sum = 0; rows <= LONGEST_GROUP && Math.abs(sum) < Math.abs(amount); rows++) {
      sum += this.amountAt(rows);
      if (rows >= LEAST_UNMARKED_ROWS && Math.abs(sum - amount) < HALF_A_CENT) return rows;
    }
    return 0;
  }

  /** Against the row at hand adding up so many by chance, as `RunningSum.odds` counts them. */
  private oddsOf(rows: number): number {
    const group: number[] = [];
    for (let back = 1; back <= rows; back++) if (this.amountAt(back) !== 0) group.push(this.amountAt(back));
    return group.length < LEAST_UNMARKED_ROWS ? 1 : Math.max(1, Math.abs(this.amountAt(0)) / stepOf(group));
  }
}

/** Of an amount that is larger than this size and than the last two together, or was not decoded. */
function firstLarger(amounts: Float64Array, from: number, to: number, size: number): number {
  for (let at = from; at < to; at++) {
    const own = Math.abs(amounts[at]!);
    // One test for both, since the processor cannot foresee an empty cell.
    if ((+(own <= size) | +(own === EMPTY_NUMBER)) !== 0) continue;
    const last = Math.abs(amounts[at - 1]! + amounts[at - 2]!);
    if (!(own <= last - HALF_A_CENT) || last === EMPTY_NUMBER) return at;
  }
  return to;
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
