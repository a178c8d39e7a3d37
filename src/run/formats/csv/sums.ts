import { kindOf } from './layout/cell-kinds.js';
import type { SampleRow } from './layout/sample.js';

export type Cells = readonly string[];

/** A writer that rounds leaves a total off by half a unit of its last place for each amount, but by no more than this share. */
const ROUNDING = 2e-3;

const lastPlaceOf = (amount: number): number => [1, 0.1].find((unit) => Number.isInteger(amount * (1 / unit))) ?? 0.01;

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
  /** Whether it has amounts of both signs, so that a sum of many may be less than that of a few. */
  readonly isMixed: boolean;
  /** Whether the column only numbers the rows, so that its third is the sum of the first two. */
  private readonly isSerial: boolean;
  private readonly amounts: number[];

  constructor(
    rows: readonly SampleRow[],
    readonly amountIn: (cells: Cells) => number,
  ) {
    const amounts = rows.map(({ cells }) => amountIn(cells));
    for (const [at, amount] of amounts.entries()) {
      this.sums.push(this.sums[at]! + amount);
      this.addends.push(this.addends[at]! + Number(amount !== 0));
    }
    this.amounts = amounts;
    this.isMixed = amounts.some((amount) => amount < 0) && amounts.some((amount) => amount > 0);
    this.isSerial = rows.length > 3 && amounts.every((amount, at) => amount === amounts[0]! + at);
  }

  /** Whether the amounts only grow, as ids do, so that any size is to be expected further down. */
  get isRising(): boolean {
    const { amounts } = this;
    return amounts.at(-1)! > amounts[0]! && amounts.every((amount, at) => at === 0 || amount >= amounts[at - 1]!);
  }

  /** The least that a total is taken to be, if it covers the rows from this one on and unknown others. */
  leastTotal(from: number): number {
    if (this.addends.at(-1)! - this.addends[from]! < 2) return Number.POSITIVE_INFINITY;
    return this.isMixed ? this.outsized(from) : Math.abs(this.sums.at(-1)! - this.sums[from]!);
  }

  /** An amount that none of the rows from this one on comes near. */
  outsized(from = 0): number {
    return 2 * this.amounts.slice(from).reduce((most, amount) => Math.max(most, Math.abs(amount)), 0);
  }

  /** Where the rows end that follow this one and add up to it, with its sign; 0 if there are none. */
  groupEnd(at: number): number {
    const amount = this.amounts[at]!;
    for (let end = at + 2; end < this.sums.length && this.amounts[end - 1]! * amount >= 0; end++) {
      const excess = Math.abs(this.sums[end]! - this.sums[at + 1]!) / Math.abs(amount) - 1;
      const isNextCloser = Math.abs(excess + (this.amounts[end] ?? 0) / amount) < Math.abs(excess);
      if (excess >= -ROUNDING && !isNextCloser) return excess <= ROUNDING ? end : 0;
    }
    return 0;
  }

  /** How many amounts of these rows add up to the one in `cells`; 0 if they do not. */
  addendsOf(cells: Cells, [from, to]: [number, number]): number {
    const sum = this.sums[to]! - this.sums[from]!;
    const [amount, addends] = [this.amountIn(cells), this.addends[to]! - this.addends[from]!];
    const slack = Math.min(ROUNDING * Math.abs(sum), ((addends + 1) * lastPlaceOf(amount)) / 2);
    return sum !== 0 && Math.abs(amount - sum) <= slack && !this.isSerial ? addends : 0;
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
