import { Cells } from '../../blocks/cells.js';
import { LINE_AT_HAND } from '../../blocks/split-line.js';
import { type RowStarts, TextReader } from './text-reader.js';

function indexOrLength(text: string, character: string, from: number): number {
  const index = text.indexOf(character, from);
  return index < 0 ? text.length : index;
}

/** Finds lines for the formats that have one record a line. */
export abstract class LineCutter<R, Scan extends RowStarts = Cells> extends TextReader<R, Scan> {
  // Each kind of line break is searched for only once it has been passed, so a file that lacks one kind pays nothing.
  private nextLf = -1;
  private nextCr = -1;

  override refill(): Promise<boolean> {
    this.nextLf = -1;
    this.nextCr = -1;
    return super.refill();
  }

  protected nextLine(): string | undefined {
    const { text, damagedLines } = this.window;
    const start = this.position;
    if (start >= text.length) return undefined;
    if (this.nextLf < start) this.nextLf = indexOrLength(text, '\n', start);
    if (this.nextCr < start) this.nextCr = indexOrLength(text, '\r', start);
    const end = Math.min(this.nextLf, this.nextCr);
    this.recordStart = start;
    this.position = Math.min(this.nextLf === end + 1 ? end + 2 : end + 1, text.length);
    this.recordLine = ++this.linesRead;
    if (damagedLines?.has(start)) throw this.invalidBytes();
    return text.slice(start, end);
  }
}

/** All lines of a window are one block, unless one of them is damaged or very long. Each is then a block by itself. */
export class LinesReader extends LineCutter<string> {
  private blockText = '';
  /** Two indexes of that text for each line. */
  private ranges = new Int32Array(2);

  nextBlock(): number {
    this.locateEnd();
    const { window } = this;
    if (!window.hasTextAfter(this.position)) return 0;
    if (window.damagedLines || !window.block.fitsMemory) {
      this.blockText = this.nextLine()!;
      this.ranges.set([0, this.blockText.length]);
      return 1;
    }
    const cells = new Cells(window.block, 0, LINE_AT_HAND.separators);
    this.useScan(cells);
    this.blockText = window.text;
    if (this.ranges.length < 2 * cells.rows) this.ranges = new Int32Array(4 * cells.rows);
    this.ranges.set(cells.rowRanges());
    return cells.rows;
  }

  recordAt(row: number): string {
    const { ranges, cells } = this;
    const line = this.blockText.slice(ranges[2 * row]!, ranges[2 * row + 1]!);
    if (cells === undefined) return line;
    this.row = row;
    if (LINE_AT_HAND.isWanted) LINE_AT_HAND.set(line, cells, row);
    return line;
  }
}
