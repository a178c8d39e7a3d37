// Rows above the header are passed over as titles only if none of them looks like data.

import { unreadableInput } from '../../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../../base/text/phrase.js';
import { comparableName } from '../rows/columns.js';
import { cellsOfLine } from '../rows/parse-row.js';
import { isValue } from './cell-kinds.js';
import { hasNames } from './find-header.js';
import { areAsWide, type SampleRow } from './sample.js';
import type { TableShape } from './table-shape.js';
import type { Top } from './top.js';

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
function dataAmong(titles: readonly SampleRow[], header: SampleRow, shape: TableShape): SampleRow | undefined {
  const isDated = ({ filled, kinds }: SampleRow): boolean =>
    filled === 2 && kinds[1] === 'date' && shape.usualFilled > 2;
  const fits = (row: SampleRow): boolean => shape.fits(row.cells) && !isDated(row);
  return titles.find((row, at) => !isCaption(row) && (fits(row) || startsTable(titles, at, header)));
}

/** `stated` has the lines that the job calls titles. A header with the job's names bears it out. */
export function assertTitlesAreNoData(
  { format, titles, header, preambleLines, dialect }: Top,
  stated: string[],
  shape: TableShape,
  path: string,
): void {
  const data = header && dataAmong(titles, header, shape);
  if (data) {
    throw unreadableInput(
      phrase`Line ${plain(data.place.line + 1)} of ${plain(path)} looks like data, but stands above the header on line ${plain(header.place.line + 1)}.`,
      phrase`Give each table a file of its own, or pass over all that is above this header with csv({ titleRows: ${plain(header.place.line - preambleLines)} }).`,
    );
  }
  const isUnchecked = !header || format.columns?.every((name) => !hasNames(header, [name]));
  if (!isUnchecked || !stated.some((line) => shape.isKnown(cellsOfLine(line, dialect)))) return;
  throw unreadableInput(
    phrase`The job's titleRows would pass over a row of ${plain(path)} that is like those below, so the file may have no titles.`,
    phrase`Read such files with csv({ titleRows: 0 }).`,
  );
}
