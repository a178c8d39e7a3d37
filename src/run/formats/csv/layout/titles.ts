// Rows above the header are passed over as titles only if none of them looks like data.

import { comparableName } from '../rows/columns.js';
import { isValue } from './cell-kinds.js';
import { areAsWide, type SampleRow } from './sample.js';
import type { TableShape } from './table-shape.js';

/** Details such as "Account,12" often stand above a table, and a few of them may be alike by chance. */
const ALIKE_ROWS = { withValues: 3, ofText: 10 };

/** A line of one cell, or one that starts as a comment or a caption does. */
const isCaption = ({ cells, filled }: SampleRow): boolean =>
  filled < 2 || /^#|:$/.test(cells.find((cell) => cell !== '')!);

/** Whether the rows from `first` on are a table of their own, to which the row above them may be the header. */
function startsTable(titles: readonly SampleRow[], first: number, header: SampleRow): boolean {
  const [above, row] = [titles[first - 1], titles[first]!];
  const agrees = (other: SampleRow): boolean =>
    !isCaption(other) && row.kinds.every((kind, at) => [kind, 'empty'].includes(other.kinds[at] ?? 'empty'));
  const end = titles.findIndex((other, at) => at > first && !agrees(other));
  const alike = (end < 0 ? titles.length : end) - first;
  if (alike >= (row.kinds.some(isValue) ? ALIKE_ROWS.withValues : ALIKE_ROWS.ofText)) return true;
  if (!above || isCaption(above) || above.kinds.some(isValue) || !areAsWide(above.cells, row.cells)) return false;
  const names = new Set(header.cells.filter(Boolean).map(comparableName));
  if (above.cells.filter((cell) => names.has(comparableName(cell))).length > 1) return true;
  return row.kinds.includes('number') && above.filled >= row.filled && (alike > 1 || row.filled > 2);
}

/** The first of the rows above the header that could be a row of the table below, or of another. */
export function dataAmong(titles: readonly SampleRow[], header: SampleRow, shape: TableShape): SampleRow | undefined {
  const isDated = ({ filled, kinds }: SampleRow): boolean =>
    filled === 2 && kinds[1] === 'date' && shape.usualFilled > 2;
  const fits = (row: SampleRow): boolean => shape.fits(row.cells) && !isDated(row);
  return titles.find((row, at) => !isCaption(row) && (fits(row) || startsTable(titles, at, header)));
}
