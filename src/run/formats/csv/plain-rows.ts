import { WORDS } from '../../../base/wasm/memory.js';
import type { Cells } from '../../blocks/cells.js';
import { CodeNotes } from '../../blocks/code-notes.js';
import { mentionsTotalAt } from './layout/labels.js';
import type { CsvLayout } from './layout/layout.js';
import type { RepeatedHeader } from './repeated-header.js';
import { Row } from './rows/row.js';

/** Finds the rows that are plainly records: they have the table's width, and nothing suggests a header, a title or a total. */
export class PlainRows {
  /** The number of cells of a plain row, or -1 if all rows need a closer look. */
  private readonly width: number;
  /** By code, 1 for a text that a plain row can start with. */
  private readonly harmless = new CodeNotes();

  constructor(
    private readonly layout: CsvLayout,
    private readonly header: RepeatedHeader,
  ) {
    this.width = layout.shape.trailing || layout.isStatedTotal ? -1 : layout.shape.width;
  }

  isPlain(row: Row): boolean {
    return row.cellCount === this.width && this.isHarmless(row.cell(0)) && !this.hasLaterTotal(row);
  }

  /** The first row of a loaded scan, from `from` on, that has several lines or may not be plain. */
  endOf(cells: Cells, from: number): number {
    const regularEnd = cells.regularEnd(from, this.width);
    if (regularEnd === from) return from;
    // Codes cost more than the test does, unless the job wants them too or they spare decoding the block.
    const codes = cells.expectsFirstCoded || !cells.block.isAscii ? cells.codesOf(0) : 0;
    const end = codes > 0 ? this.endByCodes(cells, codes, from, regularEnd) : this.endByText(cells, from, regularEnd);
    return this.endByAmounts(cells, from, end);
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

  private endByAmounts(cells: Cells, from: number, to: number): number {
    const { columns = [], amountColumn = 0, usualLength = 0 } = this.layout.totals?.laterLabels ?? {};
    for (let row = from; columns.length > 0 && row < to; row++) {
      const isLong = cells.writtenBytes(row, amountColumn) > usualLength;
      if (isLong && this.hasLaterTotal(new Row(this.layout, cells, row, undefined))) return row;
    }
    return to;
  }

  private isHarmless(first: string): boolean {
    return first !== '' && !this.header.mayStartWith(first, 0, first.length);
  }

  /** Whether a row may be a total by a label past its first cell. */
  private hasLaterTotal(row: Row): boolean {
    const labels = this.layout.totals?.laterLabels;
    if (!labels?.columns.length || row.cell(labels.amountColumn).length <= labels.usualLength) return false;
    return labels.columns.some((column) => {
      const cell = row.cell(column).trim();
      return cell === '' || mentionsTotalAt(cell, 0, cell.length);
    });
  }
}
