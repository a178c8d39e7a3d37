import { kindOf } from './layout/cell-kinds.js';
import type { SampleRow } from './layout/sample.js';

export type Cells = readonly string[];

function amountOf(cell: string | undefined, decimal: string): number {
  if (/^\d+$/.test(cell ?? '')) return Number(cell);
  if (kindOf(cell) !== 'number') return 0;
  const digits = cell!.replace(decimal === '.' ? /[^\d.]/g : /[^\d,]/g, '').replace(',', '.');
  return (/[(\-\u2212]/.test(cell!) ? -1 : 1) * Number(digits) || 0;
}

/** A column under one decimal mark: for each row, the sum of the amounts above it and how many they are. */
export class RunningSum {
  readonly sums = [0];
  readonly addends = [0];
  /** The sum of them all without their signs. */
  readonly size: number = 0;
  /** Whether the column only numbers the rows, so that its third is the sum of the first two. */
  readonly isSerial: boolean;

  constructor(
    rows: readonly SampleRow[],
    readonly amountIn: (cells: Cells) => number,
  ) {
    const amounts = rows.map(({ cells }) => amountIn(cells));
    for (const [at, amount] of amounts.entries()) {
      this.sums.push(this.sums[at]! + amount);
      this.addends.push(this.addends[at]! + Number(amount !== 0));
      this.size += Math.abs(amount);
    }
    this.isSerial = rows.length > 3 && amounts.every((amount, at) => amount === amounts[0]! + at);
  }

  /** How many amounts of these rows add up to the one in `cells`; 0 if they do not. */
  addendsOf(cells: Cells, [from, to]: [number, number], tolerance = 1e-9): number {
    const sum = this.sums[to]! - this.sums[from]!;
    const isEqual = sum !== 0 && Math.abs(this.amountIn(cells) - sum) <= tolerance * Math.abs(sum);
    return isEqual && !this.isSerial ? this.addends[to]! - this.addends[from]! : 0;
  }
}

/** The columns of numbers of some rows, each added up when it is first asked for. */
export class Sums {
  private readonly byColumn: RunningSum[][] = [];

  constructor(
    readonly rows: readonly SampleRow[],
    private readonly columns: readonly number[],
  ) {}

  /** Whether one of a row's numbers, and at least this share of them, pass a test under either decimal mark. */
  test(cells: Cells, share: number, passes: (sum: RunningSum) => boolean): boolean {
    const columns = this.columns.filter((column) => kindOf(cells[column]) === 'number');
    let spare = columns.length - Math.max(1, share * columns.length);
    for (const column of columns) {
      this.byColumn[column] ??= ['.', ','].map(
        (mark) => new RunningSum(this.rows, (row) => amountOf(row[column], mark)),
      );
      if (!this.byColumn[column].some(passes) && --spare < 0) break;
    }
    return spare >= 0;
  }
}
