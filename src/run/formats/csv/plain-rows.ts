import { WORDS } from '../../../base/wasm/memory.js';
import type { Cells } from '../../blocks/cells.js';
import { CodeNotes } from '../../blocks/code-notes.js';
import { endsOfMarks } from './layout/labels.js';
import type { CsvLayout } from './layout/layout.js';
import type { RepeatedHeader } from './repeated-header.js';
import { Row } from './rows/row.js';
import type { TotalsWatch } from './totals/watch.js';

/** Finds the rows that are plainly records: they have the table's width, and nothing suggests a header, a title, a comment or a total. */
export class PlainRows {
  /** Knows the marks that mean nothing in this file. */
  watch: TotalsWatch | undefined = undefined;
  /** With the empty cell behind a trailing separator. */
  private readonly width: number;
  /** By code, 1 for a text that a plain row can start with. */
  private readonly harmless = new CodeNotes();
  /** Of the last scan, where the rows at hand stop having the table's width. */
  private scan: Cells | undefined = undefined;
  private regularEnd = 0;
  /** And where their first cells stop being harmless. */
  private harmlessEnd = 0;
  /** Of a scan, the stretch in which no row has a mark past its first cell, and where each column may have its next. */
  private readonly unmarked = { scan: -1, from: 0, to: 0, byColumn: [] as number[] };

  constructor(
    private readonly layout: CsvLayout,
    private readonly header: RepeatedHeader,
  ) {
    this.width = layout.shape.width + Number(layout.shape.trailing);
  }

  isPlain(row: Row): boolean {
    const { cells, index } = row;
    if (row.cellCount !== this.width) return false;
    const isCleared = cells.isLoaded && cells.expectsFirstCoded && this.endByFirstCell(cells, index, index + 1) > index;
    if (!isCleared && !this.isHarmless(row.cell(0))) return false;
    const mayHaveMark = !cells.isLoaded || this.nextMark(cells, index) === index;
    return !this.isOddFurtherOn(row) && !(mayHaveMark && this.hasLaterMark(row));
  }

  /** The first row of a loaded scan, from `from` on, that has several lines or may not be plain. */
  endOf(cells: Cells, from: number): number {
    if (cells !== this.scan || from >= this.regularEnd)
      [this.scan, this.regularEnd, this.harmlessEnd] = [cells, cells.regularEnd(from, this.width), 0];
    const { regularEnd } = this;
    if (from === regularEnd) return from;
    if (from >= this.harmlessEnd)
      this.harmlessEnd = this.endByFirstCell(
        cells,
        cells.firstWithEdge(from, regularEnd, this.header.edges),
        regularEnd,
      );
    return this.endByLaterCells(cells, from, this.harmlessEnd);
  }

  private endByFirstCell(cells: Cells, from: number, to: number): number {
    if (from === to) return to;
    // Codes cost more than the test does, unless the job wants them too or they spare decoding the block.
    const codes = cells.expectsFirstCoded || !cells.block.isAscii ? cells.codesOf(0) : 0;
    return codes > 0 ? this.endByCodes(cells, codes, from, to) : this.endByText(cells, from, to);
  }

  /** Each different first cell is judged once. */
  private endByCodes(cells: Cells, codes: number, from: number, to: number): number {
    const { harmless } = this;
    for (let row = from; ; row++) {
      row = harmless.firstWithout(codes + row, codes + to) - codes;
      if (row === to || !this.isHarmless(cells.textAt(0, row) ?? '')) return row;
      harmless.set(WORDS[codes + row]!, 1);
    }
  }

  private endByText(cells: Cells, from: number, to: number): number {
    const { header } = this;
    const { text } = cells.block;
    const ranges = cells.rangesOf(0);
    for (let row = from; row < to; row++) {
      const start = WORDS[ranges + 2 * row]!;
      const end = WORDS[ranges + 2 * row + 1]!;
      if (ranges === 0 || start >= end || header.mayStartWith(text, start, end)) return row;
    }
    return to;
  }

  private endByLaterCells(cells: Cells, from: number, to: number): number {
    const { shape, isStatedTotal } = this.layout;
    const rowAt = (row: number): Row => new Row(this.layout, cells, row, undefined);
    let end = to;
    for (let row = from; (shape.trailing || isStatedTotal) && row < end; row++) {
      const mayBeOdd = isStatedTotal !== undefined || cells.writtenBytes(row, shape.width) > 0;
      if (mayBeOdd && this.isOddFurtherOn(rowAt(row))) end = row;
    }
    for (let row = this.nextMark(cells, from); row < end; row = this.nextMark(cells, row + 1))
      if (this.hasLaterMark(rowAt(row))) return row;
    return end;
  }

  /** The first row from `from` on whose bytes do not rule out a mark past its first cell. No text is made for that. */
  private nextMark(cells: Cells, from: number): number {
    const { unmarked } = this;
    const isKnown = unmarked.scan === cells.serial && from >= unmarked.from;
    if (isKnown && from <= unmarked.to) return unmarked.to;
    const marks = this.layout.totals?.marks;
    [unmarked.scan, unmarked.from, unmarked.to] = [cells.serial, from, cells.rows];
    for (const column of marks?.later ?? []) {
      if (!isKnown || unmarked.byColumn[column]! < from) {
        const findsGaps = !this.watch?.ignores(marks!.gaps[column]!);
        unmarked.byColumn[column] = cells.firstWithEnd(from, cells.rows, column, endsOfMarks(), findsGaps);
      }
      unmarked.to = Math.min(unmarked.to, unmarked.byColumn[column]!);
    }
    return unmarked.to;
  }

  private isOddFurtherOn(row: Row): boolean {
    const { shape, isStatedTotal } = this.layout;
    if (shape.trailing && row.cell(shape.width) !== '') return true;
    return isStatedTotal?.((column) => row.textOf(column)) === true;
  }

  private hasLaterMark(row: Row): boolean {
    const { totals } = this.layout;
    if (!totals?.marks.later.length) return false;
    const cellAt = (column: number): string => row.cell(column);
    const mark = totals.marks.of(cellAt);
    return mark !== undefined && (!this.watch || this.watch.doubts(row, mark) || totals.mayOutgrowTop(cellAt));
  }

  private isHarmless(first: string): boolean {
    return first !== '' && !this.header.mayStartWith(first, 0, first.length);
  }
}
