// A stray quote opens a cell that runs on to the next quote, and swallows the rows in between.

/** The two lines with the quotes, and two whole rows. Fewer can look like rows by chance, as an address does. */
export const LEAST_SWALLOWED_LINES = 4;

/** What the rows of a file are like. */
export interface UsualRow {
  delimiter: number;
  cells: number;
}

function looksLikeRow(line: string, { delimiter, cells }: UsualRow): boolean {
  const mark = String.fromCharCode(delimiter);
  let found = 1;
  for (let index = line.indexOf(mark); index >= 0 && found <= cells; index = line.indexOf(mark, index + 1)) found++;
  return found === cells;
}

/** Whether most later lines of a row look like rows, and not like the text of a cell that is quoted properly. */
export function mostLinesAreRows(row: string, usual: UsualRow): boolean {
  const later = row
    .split(/\r\n?|\n/)
    .slice(1)
    .filter((line) => line.trim() !== '');
  return 2 * later.filter((line) => looksLikeRow(line, usual)).length > later.length;
}

/** Whether each line between `start` and `end` looks like a row. Proper text in quotes fails within a line or two. */
export function allLinesAreRows(text: string, start: number, end: number, usual: UsualRow): boolean {
  const lineBreak = /\r\n?|\n|$/g;
  for (let at = start; at < end; at = lineBreak.lastIndex) {
    lineBreak.lastIndex = at;
    if (!looksLikeRow(text.slice(at, lineBreak.exec(text)!.index), usual)) return false;
  }
  return usual.cells > 1;
}
