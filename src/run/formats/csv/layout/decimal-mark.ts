// 1.200 is a little over one where the decimal mark is a point, and twelve hundred where it is a comma.

import type { SampleRow } from './sample.js';

const EITHER = /^[+\-\u2212]?[1-9]\d{0,2}\.\d{3}$/;
const POINT_IS_DECIMAL = /^[+\-\u2212]?(?:\d*|\d{1,3}(?:,\d{3})+)\.\d+(?:e[+-]?\d+)?$/i;
const POINT_IS_THOUSANDS =
  /^[+\-\u2212]?(?:\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}|\d+,(?:\d\d?|\d{4,})|0,\d+)$/;

export const readsBothWays = (cell: string): boolean => EITHER.test(cell);

/** Whether a job could have written a number so, and marks between thousands would make another of it. */
export const isWrittenWithPoint = (cell: string): boolean => /^-?[1-9]\d{0,2}\.\d{3}(?:e[+-]?\d+)?$/.test(cell);

/** What most of the cells say that can be read in only one way; undefined if there are none. */
function showsDecimalPoint(cells: readonly string[]): boolean | undefined {
  const numbers = cells.map((cell) => cell.trim()).filter((cell) => !readsBothWays(cell));
  const points = numbers.filter((cell) => POINT_IS_DECIMAL.test(cell)).length;
  const commas = numbers.filter((cell) => POINT_IS_THOUSANDS.test(cell)).length;
  return points + commas === 0 ? undefined : points > commas;
}

/** For a column of texts such as `0.5 kg`, only its own numbers decide. */
export function isPointDecimalBesideUnit(rows: readonly SampleRow[], column: number): boolean {
  return showsDecimalPoint(rows.flatMap(({ cells }) => cells[column]?.match(/\d+(?:[.,]\d+)*/g) ?? [])) === true;
}

/**
 * The column's own numbers decide. Failing those, a point is the convention, unless other columns have decimal commas.
 * Semicolons are what is written where the comma is the decimal mark, so there the other columns must show the point,
 * and with more decimals than a version, a day or a time has.
 */
export function isPointDecimal(rows: readonly SampleRow[], column: number, delimiter: string): boolean {
  const cells = rows.map((row) => row.cells[column] ?? '');
  const own = showsDecimalPoint(cells);
  if (own !== undefined) return own;
  // A writer that leaves out the decimals of 950 would not write the zeros of 1.200.
  const isPadded = (cell: string): boolean => cell.endsWith('0') && readsBothWays(cell);
  if (cells.some(isPadded) && cells.some((cell) => /^-?[1-9]\d{0,2}$/.test(cell))) return false;
  const telling = delimiter === ';' ? /,|\.\d{3}/ : /,|^[^.]*\.[^.]*$/;
  const others = rows.flatMap((row) => row.cells.filter((cell) => telling.test(cell)));
  return showsDecimalPoint(others) ?? delimiter !== ';';
}
