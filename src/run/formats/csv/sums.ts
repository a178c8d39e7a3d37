import { kindOf } from './layout/cell-kinds.js';
import type { SampleRow } from './layout/sample.js';

export type Cells = readonly string[];
export type Group = readonly [from: number, to: number];

/** Shares of a row's numbers. */
export const [ANY, HALF, ALL] = [0, 0.5, 1];
/** A writer that rounds leaves a total off by half a unit of its last place for each amount, but by no more than this share. */
const ROUNDING = 2e-3;

/** The largest power of ten that divides an amount. */
const unitOf = (amount: number): number =>
  [1000, 100, 10, 1, 0.1].find((unit) => Number.isInteger(amount * (1 / unit))) ?? 0.01;

function amountOf(cell: string | undefined, decimal: string): number {
  if (/^\d+$/.test(cell ?? '')) return Number(cell);
  if (kindOf(cell) !== 'number') return 0;
  const digits = cell!.replace(decimal === '.' ? /[^\d.]/g : /[^\d,]/g, '').replace(',', '.');
  return (/[(\-\u2212]/.test(cell!) ? -1 : 1) * Number(digits) || 0;
}

/** A column of numbers under one decimal mark. */
export class RunningSum {
  readonly amounts: number[];
  /** Whether it has amounts of both signs, so that a sum of many may be less than that of a few. */
  readonly isMixed: boolean;
  private readonly sums = [0];
  /** Whether the column only numbers the rows, so that its third is the sum of the first two. */
  private readonly isSerial: boolean;

  constructor(
    rows: readonly SampleRow[],
    readonly amountIn: (cells: Cells) => number,
  ) {
    this.amounts = rows.map(({ cells }) => amountIn(cells));
    for (const amount of this.amounts) this.sums.push(this.sums.at(-1)! + amount);
    this.isMixed = this.amounts.some((amount) => amount < 0) && this.amounts.some((amount) => amount > 0);
    this.isSerial = rows.length > 3 && this.amounts.every((amount, at) => amount === this.amounts[0]! + at);
  }

  of([from, to]: Group): number {
    return this.sums[to]! - this.sums[from]!;
  }

  /** Whether nearly all steps go one way, as in ids and rankings, so that any size is to be expected at one end. */
  get isSorted(): boolean {
    const steps = this.amounts.slice(2).flatMap((amount, at) => Math.sign(amount - this.amounts[at + 1]!) || []);
    return Math.abs(steps.reduce((all, step) => all + step, 0)) > steps.length / 2;
  }

  /** Whether a row could be the total of the amounts from `from` on, and of unknown others. */
  isCoveredBy(cells: Cells, from: number, isStrict = false): boolean {
    const amount = Math.abs(this.amountIn(cells));
    if (!isStrict && this.isMixed) return this.isDwarfedBy(cells, from);
    const sizes = this.amounts.slice(from).flatMap((one) => Math.abs(one) || []);
    return sizes.length > 1 && amount >= sizes.reduce((all, size) => all + size);
  }

  isDwarfedBy(cells: Cells, from = 0): boolean {
    const half = Math.abs(this.amountIn(cells)) / 2;
    return this.amounts.some(Boolean) && this.amounts.every((amount, at) => at < from || Math.abs(amount) < half);
  }

  /** Where the rows end that follow this one and come closest to it. */
  groupEnd(at: number): number {
    const miss = (end: number): number => Math.abs(this.of([at + 1, end]) - this.amounts[at]!);
    let end = at + 1;
    while (end < this.amounts.length && miss(end + 1) <= miss(end)) end++;
    return end;
  }

  /**
   * The odds against a row's amount being the group's sum by chance, or 0 if it is not that sum. They are the number of
   * values that it could have had, so 600 proves as little for 100, 200 and 300 as 6 does for 1, 2 and 3.
   */
  odds(cells: Cells, group: Group): number {
    const [amount, sum] = [this.amountIn(cells), this.of(group)];
    const miss = Math.abs(amount - sum);
    if (sum === 0 || miss > ROUNDING * Math.abs(sum) || this.isSerial) return 0;
    const units = this.amounts.slice(...group).flatMap((one) => (one ? unitOf(one) : []));
    const slack = ((units.length + 1) * Math.min(unitOf(amount), 1)) / 2;
    if (miss > slack) return 0;
    const step = miss < 0.005 ? units.reduce((one, other) => Math.min(one, other)) : 2 * slack;
    // A sum of both signs stays near the size of one amount, so that every row is another try.
    const tries = this.isMixed ? 4 * units.length : 1;
    return units.length > 1 ? Math.max(2, Math.abs(sum) / step / tries) : 1;
  }
}

/** The columns of numbers of some rows, each added up when it is first asked for. */
export class Sums {
  private readonly byColumn: RunningSum[][] = [];

  constructor(
    readonly rows: readonly SampleRow[],
    private readonly columns: readonly number[],
  ) {}

  /** The columns in which a row has a number, each under both decimal marks. */
  under(cells: Cells): RunningSum[][] {
    const columns = this.columns.filter((column) => kindOf(cells[column]) === 'number');
    for (const at of columns)
      this.byColumn[at] ??= ['.', ','].map((mark) => new RunningSum(this.rows, (row) => amountOf(row[at], mark)));
    return columns.map((at) => this.byColumn[at]!);
  }

  /** Whether one of a row's numbers, and at least this share of them, pass a test. */
  test(cells: Cells, share: number, passes: (sum: RunningSum) => boolean): boolean {
    const columns = this.under(cells);
    return columns.filter((sums) => sums.some(passes)).length >= Math.max(1, share * columns.length);
  }

  /** The odds of all of a row's numbers together. Each that does not add up was another try, and so lessens them. */
  odds(cells: Cells, share: number, group: Group): number {
    const all = this.under(cells)
      .filter(([sum]) => sum!.amountIn(cells) !== 0)
      .map((sums) => sums.map((sum) => sum.odds(cells, group)).find(Boolean));
    const found = all.filter((odds) => odds !== undefined);
    if (found.length < Math.max(1, share * all.length)) return 0;
    return found.reduce((one, other) => one * other) / (1 + all.length - found.length);
  }
}
