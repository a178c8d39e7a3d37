// A table ends where its file does, or where its header stands again because another file was joined on. The lines just
// above such an end may be footers, or the next table's titles. What a line is depends only on the lines after it, and a
// reader always keeps that many in view, so it does not matter where a split or a block ends.

import { phrase, plain } from '../../../base/text/phrase.js';
import { plural } from '../../../base/text/units.js';
import { lineEndIn } from '../text/text-reader.js';
import { isValue, kindOf } from './layout/cell-kinds.js';
import { hasSummaryLabel, IS_MEAN, labelOf, MAY_BE_TRAILER, mentionsWord } from './layout/labels.js';
import type { CsvLayout } from './layout/layout.js';
import { isNoFooterLine, NO_FOOTER_LINE } from './layout/top.js';
import * as problems from './row-problems.js';
import { comparableName } from './rows/columns.js';
import { CR, cellsOfLine, isComment, isEmptyRow, LF, parseRow, pastMark } from './rows/parse-row.js';

/** How far above an end footers and titles are looked for, beyond those that the job has stated. */
const SEARCHED_LINES = 5;
/** A title, a header and a first row. */
const ROWS_OF_A_START = 3;
/** No title or footer is longer, and a reader need not keep such a line in view. */
const LONGEST_LINE = 64 * 1024;

/** By where they start: the lines that are no rows, those that may not be, and those that the job says are data. */
export type LineRoles = Map<number, 'titleRows' | 'footerRows' | 'data' | problems.Problem>;

/** A line that is neither empty nor a comment. */
interface Line {
  start: number;
  end: number;
  /** 1 for the line just above the place where the search began. */
  height: number;
  /** Where the line above it starts, if that one is empty. */
  gap?: number;
}

export function lineStartBefore(text: string, end: number): number {
  let at = text.charCodeAt(end - 1) === LF && text.charCodeAt(end - 2) === CR ? end - 2 : end - 1;
  const least = Math.max(0, at - LONGEST_LINE);
  while (at > least && text.charCodeAt(at - 1) !== LF && text.charCodeAt(at - 1) !== CR) at--;
  return at === least && least > 0 ? -1 : at;
}

/** Each line that holds `part`, but for a very long one. */
function* linesWith(text: string, part: string, from = 0): Generator<{ start: number; line: string }> {
  for (let at = text.indexOf(part, from); at >= 0; at = text.indexOf(part, lineEndIn(text, at))) {
    const start = lineStartBefore(text, at + 1);
    const line = start < 0 ? '' : text.slice(pastMark(text, start), lineEndIn(text, at)).trimEnd();
    if (line !== '' && at - start < LONGEST_LINE) yield { start, line };
  }
}

export class Margins {
  private readonly reach: number;

  constructor(private readonly layout: CsvLayout) {
    const { format, titles, footerRows = 0 } = layout;
    this.reach = Math.max(format.titleRows ?? 0, titles.length) + footerRows + SEARCHED_LINES;
  }

  /** So many of a window's last lines must wait for the next. */
  get linesInView(): number {
    return this.reach + 1;
  }

  /** Up to where the lines of a text can be judged, if more is to follow it. */
  judgedUpTo(text: string): number {
    const lines = this.linesAbove(text, text.length, this.linesInView);
    return lines.length > this.reach ? lines.at(-1)!.start : lines.top;
  }

  /** Repeated headers are looked for from `headersFrom` on. */
  rolesOf(text: string, endsFile: boolean, headersFrom: number): LineRoles | undefined {
    const { joinedAt, footerRows, expectsFooter } = this.layout;
    const roles: LineRoles = new Map();
    const found = endsFile ? this.linesAbove(text, text.length, this.reach) : [];
    const last = found.map((line) => ({ ...line, height: line.height - found[0]!.height + 1 }));
    if (footerRows === undefined) this.judgeFooter(last, text, roles);
    else if (expectsFooter) this.checkFooter(last, text, roles);
    else for (const { start } of last.slice(0, SEARCHED_LINES)) roles.set(start, 'data');
    for (const { start, line } of joinedAt ? linesWith(text, joinedAt, headersFrom) : []) {
      if (line === joinedAt) this.judgeJoint(this.linesAbove(text, start, this.reach), text, roles);
    }
    for (const { start, line } of expectsFooter ? linesWith(text, NO_FOOTER_LINE) : []) {
      if (isNoFooterLine(line)) roles.set(start, problems.JOINED_REJECTS);
    }
    return roles.size > 0 ? roles : undefined;
  }

  /** Whether the lines from `from` on, below an empty row, start a table: by a header or a caption, or by their kinds of cells. */
  startsTable(text: string, from: number, roles: LineRoles | undefined): boolean {
    const { shape, dialect, header, format } = this.layout;
    if (format.repeatedHeaders === false || shape.isDoubleSpaced) return false;
    const rows: string[][] = [];
    for (let start = from, end = 0; start < text.length && rows.length < ROWS_OF_A_START; start = end) {
      end = lineEndIn(text, start);
      const isEmpty = isEmptyRow(text, start, end, dialect);
      if (end - start > LONGEST_LINE || (isEmpty && rows.length === 0)) break;
      if (isEmpty || isComment(text, start, dialect)) continue;
      if (roles?.has(start) && roles.get(start) !== 'data') break;
      const cells = this.cellsOf(text, { start, end });
      if (header && comparableName(cells[0]!) === comparableName(header[0]!) && cells.length > 1) break;
      rows.push(cells);
    }
    const records = rows.filter((cells) => shape.accepts(cells) && !this.isStatedTotal(cells));
    if (records.length > 1 && shape.areOfAnotherTable(records)) return true;
    let hasHeading = false;
    for (const cells of header ? rows : []) {
      if (shape.isHeading(cells)) hasHeading = true;
      else if (hasHeading && shape.accepts(cells) && cells.some((cell) => isValue(kindOf(cell)))) return true;
      else if (!shape.isOdd(cells)) return false;
    }
    return false;
  }

  /** From the bottom up. `top` is where the search ended. */
  private linesAbove(text: string, from: number, most: number): Line[] & { top: number } {
    const { dialect } = this.layout;
    const lines = Object.assign([] as Line[], { top: from });
    for (let height = 1; lines.top > 0; height++) {
      const [start, end] = [lineStartBefore(text, lines.top), lines.top];
      if (start < 0) break;
      if (isEmptyRow(text, start, end, dialect)) {
        if (lines.at(-1)?.start === end) lines.at(-1)!.gap = start;
      } else if (!isComment(text, start, dialect)) {
        if (lines.length === most) break;
        lines.push({ start, end, height });
      }
      lines.top = start;
    }
    return lines;
  }

  private judgeFooter(lines: readonly Line[], text: string, roles: LineRoles): void {
    const { shape } = this.layout;
    let holdsRecord = false;
    // Where the lowest ordinary line starts. It may yet prove to be the end of a note in quotes.
    let ordinaryAt = -1;
    for (const line of lines) {
      // Any cell of several lines is wordy, so only the values that it lacks can show it to be a note.
      const end = shape.kinds.some(isValue) ? this.rowEnd(text, line) : line.end;
      if (ordinaryAt >= end) continue;
      const cells = this.cellsOf(text, { ...line, end });
      if (this.isStatedTotal(cells)) continue;
      const isTotals = this.isTotals(cells);
      ordinaryAt = isTotals || shape.isOdd(cells) ? -1 : line.start;
      if (ordinaryAt >= 0) continue;
      holdsRecord ||= shape.accepts(cells);
      const advice = phrase`If the footer starts here, pass over it with csv({ footerRows: ${plain(line.height)} }). Read it as data with csv({ footerRows: 0 }).`;
      if (isTotals || (shape.accepts(cells) && shape.isNote(cells, 2))) {
        const problem = phrase`This row, at the end of the file, looks like ${plain(isTotals ? 'totals' : 'a note')} and not like data.`;
        roles.set(line.start, { problem, advice });
      } else if (holdsRecord && line.gap !== undefined && !shape.hasGaps) {
        const problem = phrase`This empty row sets apart a footer of ${plain(plural(line.height, 'line'))}, or the last rows of the data.`;
        roles.set(line.gap, { problem, advice });
      }
    }
  }

  /** Passes over the lines that the job has stated, unless the file shows that they are too few or too many. */
  private checkFooter(lines: readonly Line[], text: string, roles: LineRoles): void {
    const { footerRows = 0, shape, isJoined } = this.layout;
    const stated = lines.filter(({ height }) => height <= footerRows);
    for (const { start } of stated) roles.set(start, 'footerRows');
    if (stated[0] && !isJoined && this.areData(stated, text)) roles.set(stated[0].start, problems.FOOTER_IS_DATA);
    let allOdd = true;
    // Under a line that denies the footer, only the last row is looked at.
    for (const line of lines.slice(stated.length, footerRows === 0 ? 1 : undefined)) {
      const cells = this.cellsOf(text, line);
      allOdd &&= shape.isOdd(cells) || footerRows === 0;
      const isLast = footerRows === 0 || IS_MEAN.test(labelOf(cells));
      const isSummary = allOdd && hasSummaryLabel(cells) && this.isTotals(cells, isLast);
      if (isSummary || this.rowEnd(text, line) > (stated.at(-1)?.start ?? text.length))
        roles.set(line.start, footerRows === 0 ? problems.TOTALS : problems.footerTooShort(line.height));
    }
  }

  /** Whether the last line is like the rows above, or all have the table's values and nothing shows them to be a footer. */
  private areData(lines: readonly Line[], text: string): boolean {
    const { shape, totals } = this.layout;
    for (const line of lines) {
      const cells = this.cellsOf(text, line);
      if (this.isStatedTotal(cells) || this.isTotals(cells) || !shape.isFull(cells)) return false;
      if (line === lines[0] && shape.isKnown(cells)) return true;
      const isLabelled = mentionsWord(cells) || MAY_BE_TRAILER.test(labelOf(cells));
      if (line.gap !== undefined || !shape.fits(cells) || isLabelled || totals?.maySumUp(cells)) return false;
    }
    return true;
  }

  /** The titles of the table that starts here, and above them the footer of the one that ends. */
  private judgeJoint(lines: readonly Line[], text: string, roles: LineRoles): void {
    const { format, titles, shape, dialect, topLines, totals, footerRows = 0 } = this.layout;
    const titleCells = titles.map((title) => cellsOfLine(title, dialect));
    let footerFrom: number | undefined;
    for (const line of lines) {
      const written = text.slice(line.start, line.end).trim();
      const cells = this.cellsOf(text, line);
      if (written === this.layout.joinedAt?.trim()) return;
      if (titles.includes(written) && line.height < topLines) roles.set(line.start, 'titleRows');
      if (titles.includes(written) || this.isStatedTotal(cells)) continue;
      const isTotals = hasSummaryLabel(cells);
      const isNoRow = !isTotals && shape.isNoRow(cells);
      const isLikeTitle = !isTotals && titleCells.some((title) => isLike(title, cells, isNoRow));
      if (footerFrom === undefined && line.height <= (format.titleRows ?? 0) && (isLikeTitle || isNoRow)) {
        roles.set(line.start, 'titleRows');
        continue;
      }
      if (!shape.isOdd(cells) && !isLikeTitle) return;
      if (!isLikeTitle) footerFrom ??= line.height;
      if (footerFrom !== undefined && line.height - footerFrom < footerRows) roles.set(line.start, 'footerRows');
      else if (!shape.accepts(cells)) continue;
      else if (isTotals && this.layout.footerRows === 0) roles.set(line.start, 'data');
      else if (isTotals && totals && !footerRows) roles.set(line.start, problems.TOTALS);
      else if (format.titleRows === undefined && (isLikeTitle || shape.isNote(cells, 1))) {
        roles.set(line.start, problems.TITLE_AT_JOINT);
      } else if (line.gap !== undefined && !shape.isDoubleSpaced && shape.isHeading(cells)) {
        roles.set(line.gap, problems.ANOTHER_TABLE);
      }
    }
  }

  private cellsOf(text: string, { start, end }: Pick<Line, 'start' | 'end'>): string[] {
    return cellsOfLine(text.slice(start, end), this.layout.dialect);
  }

  /** Past the line's own end, if it opens a cell that a later line closes. */
  private rowEnd(text: string, { start, end }: Line): number {
    const row = parseRow(text, pastMark(text, start), this.layout.dialect);
    return typeof row === 'string' ? end : row.next;
  }

  private isStatedTotal(cells: readonly string[]): boolean {
    return this.layout.isStatedTotal?.((column) => cells[column]) ?? false;
  }

  private isTotals(cells: readonly string[], isLast = true): boolean {
    const { shape, totals } = this.layout;
    return shape.accepts(cells) && !this.isStatedTotal(cells) && (totals?.looksLike(cells, isLast) ?? false);
  }
}

/** Whether a row has text in the same cells as a title, and is either odd or starts with the title's first cell. */
function isLike(title: readonly string[], cells: readonly string[], isOdd: boolean): boolean {
  const pattern = (some: readonly string[]): string => some.map((cell) => Number(cell !== '')).join('');
  return pattern(title) === pattern(cells) && (isOdd || title[0] === cells[0]);
}
