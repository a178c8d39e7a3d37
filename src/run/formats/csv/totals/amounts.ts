import { kindOf } from '../layout/cell-kinds.js';
import type { TableShape } from '../layout/table-shape.js';

export type CellAt = (column: number) => string;

const [COMMA, MINUS, ZERO, NINE] = [44, 45, 48, 57];
const [BRACKET, MINUS_SIGN, FIRST_LETTER] = [40, 0x2212, 65];
const DECIMAL_COMMA = /\d,(?:\d\d?|\d{4,})(?![\d,])/;
const YEAR = /^(?:(?:19|20)\d\d)?$/;

/** What a cell amounts to under a decimal mark, whatever quotes, currency and other marks it has; 0 if it is no number. */
export function amountOf(cell: string, mark: number): number {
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
  return digits < 1e300 ? (sign * digits) / (scale || 1) : 0;
}

/** The columns of numbers, but for years and for one that only numbers the rows, whose third is the sum of the first two. */
export function amountColumns({ numberColumns, rows }: TableShape): number[] {
  const isSerial = (column: number): boolean =>
    rows.length > 3 && rows.every(({ cells }, at) => Number(cells[column]) === Number(rows[0]!.cells[column]) + at);
  const hasYears = (column: number): boolean =>
    numberColumns.length > 1 && rows.every(({ cells }) => YEAR.test(cells[column] ?? ''));
  return numberColumns.filter((column) => !isSerial(column) && !hasYears(column));
}

/** Reads the amounts of rows in some columns. */
export class Amounts {
  readonly marks: number[];

  constructor(
    readonly columns: readonly number[],
    { rows }: TableShape,
    /** The job's decimal mark, which holds unless a column shows commas. */
    mark: number,
  ) {
    const hasCommas = (column: number): boolean =>
      rows.some(({ cells }) => DECIMAL_COMMA.test(cells[column] ?? '') && kindOf(cells[column]) === 'number');
    this.marks = columns.map((column) => (hasCommas(column) ? COMMA : mark));
  }

  in(cellAt: CellAt): number[] {
    return this.columns.map((column, at) => amountOf(cellAt(column), this.marks[at]!));
  }
}
