// A stray quote opens a cell that runs on to the next quote, and swallows the rows in between. A record of several
// lines thus has a second reading, in which each line is a row. That reading is possible if the lines fit the table.

import { isValue } from './layout/cell-kinds.js';
import { hasPadding, type TableShape } from './layout/table-shape.js';
import { contentOf, type Dialect, LINE_BREAK } from './rows/parse-row.js';

/** So many lines do not fit a table by chance, as the two of an address can. */
const LINES_BEYOND_CHANCE = 4;
/** The first of a record's lines tell as much as all of them. */
const MOST_LINES = 200;
const SPACED_IN_PROSE = 3;
const SPACE = 32;

const isQuoted = (written: string): boolean => written.trimStart().startsWith('"');

/** The rows that a record's lines are if the quotes around its line breaks are text. */
function linesAsRows(written: readonly string[], { delimiter, comment }: Dialect): string[][] {
  const mark = String.fromCharCode(delimiter);
  const rows: string[][] = [[]];
  for (const cell of written) {
    const lines = isQuoted(cell) ? cell.split(LINE_BREAK, MOST_LINES) : [cell];
    if (lines.length === 1) rows.at(-1)!.push(cell);
    else {
      rows.push(rows.pop()!.concat(lines[0]!.split(mark)));
      for (const line of lines.slice(1)) rows.push(line.split(mark));
    }
  }
  return rows.filter(
    (cells) => cells.some((cell) => cell.trim() !== '') && !(comment && cells[0]!.startsWith(comment)),
  );
}

export class SwallowedRows {
  /** Cells with fewer delimiters in them hold no row. */
  readonly leastDelimiters: number;
  private readonly padded: boolean;
  private readonly endsEmpty: boolean;
  private readonly quotesProperly: boolean;
  /** The numbers of cells that rows have. */
  private readonly widths: Set<number>;

  constructor(
    private readonly shape: TableShape,
    private readonly dialect: Dialect,
  ) {
    const single = shape.rows.filter(({ place }) => place.lines === 1);
    this.padded = single.some(({ written }) => hasPadding(written));
    this.endsEmpty = shape.rows.some(({ cells }) => cells.at(-1) === '');
    this.leastDelimiters = shape.ragged ? 1 : shape.width - 1;
    this.quotesProperly = single.some(({ written }) => written.some(isQuoted));
    this.widths = new Set([shape.width + Number(shape.trailing), ...single.map(({ cells }) => cells.length)]);
    if (shape.width > 1) this.widths.delete(1);
  }

  /** A quick test that spares most texts a closer look: whether the delimiters after the first line have spaces behind them. */
  isProse(text: string, start: number, end: number): boolean {
    const mark = String.fromCharCode(this.dialect.delimiter);
    let at = this.padded ? -1 : text.indexOf('\n', start);
    for (let spaced = 0; spaced < SPACED_IN_PROSE; spaced++) {
      if (at >= 0) at = text.indexOf(mark, at + 1);
      if (at < 0 || at >= end || text.charCodeAt(at + 1) !== SPACE) return false;
    }
    return true;
  }

  /** Whether a valid record could just as well be several rows. */
  areLikely(written: readonly string[]): boolean {
    const { shape } = this;
    // A writer that quotes every cell leaves no quote astray; and in one column of text, any line fits.
    if (shape.width > 1 ? written.every(isQuoted) : !isValue(shape.kinds[0])) return false;
    const lines = linesAsRows(written, this.dialect);
    const rows = lines.filter((cells) => this.fits(cells));
    if (lines.length < 2 || 2 * rows.length <= lines.length) return false;
    const isConfirmed = rows.every((cells) => cells.includes('"') || shape.confirms(this.contents(cells)));
    if (shape.width === 1) return isConfirmed && rows.length >= LINES_BEYOND_CHANCE;
    if (rows.length >= LINES_BEYOND_CHANCE) return true;
    // The first line's values may stand before the quote, and the last one's after it, so one of them proves nothing.
    if (isConfirmed) return rows.length === lines.length || rows.filter((cells) => cells !== lines[0]).length > 1;
    const quotesProperly = this.quotesProperly || written.some((cell) => isQuoted(cell) && !LINE_BREAK.test(cell));
    return !quotesProperly && rows.length === lines.length && rows.every(({ length }) => length >= shape.width);
  }

  /** Whether all later lines of a header are rows of data. */
  areInHeader(written: readonly string[]): boolean {
    const later = linesAsRows(written, this.dialect).slice(1);
    if (this.shape.width < 2 || later.length === 0 || !later.every((cells) => this.fits(cells))) return false;
    return later.length >= LINES_BEYOND_CHANCE || later.every((cells) => this.shape.confirms(this.contents(cells)));
  }

  /** Of a record that is unreadable as it is: whether most lines after its first are rows, and not the text of a cell. */
  followFirstLine(written: readonly string[]): boolean {
    const later = linesAsRows(written, this.dialect).slice(1);
    return 2 * later.filter(({ length }) => this.widths.has(length)).length > later.length;
  }

  private fits(cells: readonly string[]): boolean {
    if (!this.widths.has(cells.length)) return false;
    // Prose has a space or a line break after its commas, and a writer that means its quotes doubles the inner ones.
    if ((!this.padded && hasPadding(cells)) || cells.some((cell) => /.""|""./.test(cell))) return false;
    const contents = this.contents(cells);
    if (this.shape.contradicts(contents)) return false;
    return this.endsEmpty || cells.at(-1) !== '' || this.shape.confirms(contents);
  }

  private contents(cells: readonly string[]): string[] {
    return cells.map((cell) => contentOf(cell.replaceAll('"', ''), this.dialect));
  }
}
