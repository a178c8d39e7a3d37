import { kindOf } from './layout/cell-kinds.js';
import type { SampleRow } from './layout/sample.js';

export type Cells = readonly string[];
export type Group = readonly [from: number, to: number];

/** Shares of a row's numbers. */
export const [ANY, HALF, ALL] = [0, 0.5, 1];
/** A writer that rounds leaves a total off by half a unit of its last place for each amount, but by no more than this share. */
export const ROUNDING = 2e-3;

/** The largest power of ten that divides an amount. */
export const unitOf = (amount: number): number =>
  [1000, 100, 10, 1, 0.1].find((unit) => (unit < 1 ? amount * 10 : amount / unit) % 1 === 0) ?? 0.01;

export const commonDivisor = (a: number, b: number): number => (b > 0 ? commonDivisor(b, a % b) : a);

/** The largest amount of which all are multiples, down to a cent. */
const stepOf = (amounts: readonly number[]): number =>
  Math.max(amounts.map((one) => Math.round(100 * Math.abs(one))).reduce(commonDivisor, 0), 1) / 100;

const [POINT, COMMA, MINUS, ZERO, NINE] = [46, 44, 45, 48, 57];
const [BRACKET, MINUS_SIGN, FIRST_LETTER] = [40, 0x2212, 65];

/** What a cell amounts to under a decimal mark, whatever quotes, currency and other marks it has; 0 if it is no number. */
export function amountOf(cell: string | undefined = '', mark: number): number {
  let [digits, scale, sign] = [0, 0, 1];
  for (let at = 0; at < cell.length; at++) {
    const code = cell.charCodeAt(at);
    if (code >= ZERO && code <= NINE) {
      digits = 10 * digits + (code - ZERO);
      scale *= 10;
    } else if (code === mark && scale === 0) scale = 1;
    else if (code === MINUS || code === BRACKET || code === MINUS_SIGN) sign = -1;
    // A huge one, such as 1e20, marks a missing value and is no sum.
    else if (code === mark || (code >= FIRST_LETTER && code < 128))
      return Math.abs(Number(cell)) < 1e15 ? Number(cell) : 0;
  }
  return (sign * digits) / (scale || 1);
}

/** A column of numbers under one decimal mark. */
export class RunningSum {
  readonly amounts: number[];
  /** Whether it has amounts of both signs, so that a sum of many may be less than that of a few. */
  readonly isMixed: boolean;
  /** Whether nearly all steps go one way, as in ids and rankings, so that any size is to be expected at one end. */
  readonly isSorted: boolean;
  private readonly sums = [0];
  private readonly sizes = { all: 0, largest: 0 };
  /** Whether the column only numbers the rows, so that its third is the sum of the first two. */
  private readonly isSerial: boolean;

  constructor(
    rows: readonly SampleRow[],
    readonly amountIn: (cells: Cells) => number,
  ) {
    this.amounts = rows.map(({ cells }) => amountIn(cells));
    for (const amount of this.amounts) {
      this.sums.push(this.sums.at(-1)! + amount);
      this.sizes.all += Math.abs(amount);
      this.sizes.largest = Math.max(this.sizes.largest, Math.abs(amount));
    }
    this.isMixed = this.amounts.some((amount) => amount < 0) && this.amounts.some((amount) => amount > 0);
    const steps = this.amounts.slice(1).flatMap((amount, at) => Math.sign(amount - this.amounts[at]!) || []);
    this.isSorted = steps.length > 2 && Math.abs(steps.reduce((all, step) => all + step)) > steps.length / 2;
    this.isSerial = rows.length > 3 && this.amounts.every((amount, at) => amount === this.amounts[0]! + at);
  }

  of([from, to]: Group): number {
    return this.sums[to]! - this.sums[from]!;
  }

  /** Whether a row is as large as all amounts together, whatever their signs. */
  isCoveredBy(cells: Cells): boolean {
    return this.sizes.all > this.sizes.largest && Math.abs(this.amountIn(cells)) >= this.sizes.all;
  }

  isDwarfedBy(cells: Cells): boolean {
    return this.sizes.largest > 0 && Math.abs(this.amountIn(cells)) > 2 * this.sizes.largest;
  }

  /** Whether a row has the mean of so many first rows, with or without the empty ones. */
  hasMean(cells: Cells, rows: number): boolean {
    const mean = this.amountIn(cells);
    const counts = rows > 1 ? [rows, this.amounts.slice(0, rows).filter(Boolean).length] : [];
    return counts.some((count) => Math.abs(mean - this.sums[rows]! / count) <= (mean % 1 ? 0.05 : 0.5));
  }

  /** Where the rows end that follow this one and add up to it; 0 if there are none. */
  groupEnd(cells: Cells, at: number): number {
    const miss = (end: number): number => Math.abs(this.of([at + 1, end]) - this.amounts[at]!);
    let end = at + 1;
    while (end < this.amounts.length && miss(end + 1) <= miss(end)) end++;
    return this.odds(cells, [at + 1, end]) && end;
  }

  /**
   * The odds against a row's amount being the group's sum by chance, or 0 if it is not that sum. They are the number of
   * values that it could have had, so multiples of one price, such as 9.99 or 100, prove as little as 6 does for 1, 2 and 3.
   */
  odds(cells: Cells, group: Group): number {
    return this.oddsOf(this.amountIn(cells), group);
  }

  oddsOf(amount: number, group: Group): number {
    const sum = this.of(group);
    const miss = Math.abs(amount - sum);
    if (sum === 0 || miss > ROUNDING * Math.abs(sum) || this.isSerial) return 0;
    const amounts = this.amounts.slice(...group).filter(Boolean);
    const slack = ((amounts.length + 1) * Math.min(unitOf(amount), 1)) / 2;
    if (miss > slack) return 0;
    const step = miss < 0.005 ? stepOf(amounts) : 2 * slack;
    return amounts.length > 1 ? Math.max(2, Math.abs(sum) / step) : 1;
  }
}

/** The columns of numbers of some rows, each added up when it is first asked for. */
export class Sums {
  private readonly byColumn: RunningSum[][] = [];

  constructor(
    readonly rows: readonly SampleRow[],
    readonly columns: readonly number[],
  ) {}

  /** What each of a row's numbers gives under either decimal mark. Empty unless one, and this share of them, give something. */
  find<T>(cells: Cells, share: number, ask: (sum: RunningSum) => T): { found: T[]; misses: number } {
    const columns = this.columns.filter((at) => /[1-9]/.test(cells[at] ?? '') && kindOf(cells[at]) === 'number');
    const found: T[] = [];
    let misses = 0;
    for (const at of columns) {
      this.byColumn[at] ??= [POINT, COMMA].map(
        (mark) => new RunningSum(this.rows, (row) => (kindOf(row[at]) === 'number' ? amountOf(row[at], mark) : 0)),
      );
      const answer = ask(this.byColumn[at][0]!) || ask(this.byColumn[at][1]!);
      if (answer) found.push(answer);
      else if (++misses > (1 - share) * columns.length) return { found: [], misses };
    }
    return { found, misses };
  }

  test(cells: Cells, share: number, passes: (sum: RunningSum) => boolean): boolean {
    return this.find(cells, share, passes).found.length > 0;
  }

  /** The odds of all of a row's numbers together. Each that does not add up was another try, and so lessens them. */
  odds(cells: Cells, share: number, group: Group): number {
    const { found, misses } = this.find(cells, share, (sum) => sum.odds(cells, group));
    return found.length > 0 ? found.reduce((one, other) => one * other) / (1 + misses) : 0;
  }
}
