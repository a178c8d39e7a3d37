import { BYTES, startKernel, WORDS } from '../../base/wasm/memory.js';
import {
  CELL_ENDS_AT,
  EDGES_AT,
  RANGES_AT,
  ROW_CELLS_AT,
  ROW_LINES_AT,
  ROW_STARTS_AT,
} from '../../base/wasm/memory-layout.js';
import { Columns, MOST_COLUMNS } from './columns.js';
import { KERNEL_BASE64 } from './scan-kernel.generated.js';
import { TextBlock, unloadBlock } from './text-block.js';

interface Kernel {
  scan(from: number, length: number, delimiter: number, quoting: boolean): number;
  regularEnd(row: number, width: number): number;
  firstWithEdge(row: number, to: number): number;
  firstWithEnd(row: number, to: number, column: number, findsEmpty: boolean): number;
  countByte(start: number, end: number, byte: number): number;
  findColumn(column: number, trims: boolean, ranges: number): void;
  findCells(ranges: number): void;
  findRows(ranges: number): void;
}

const KERNEL = startKernel<Kernel>(KERNEL_BASE64);
const CELL_ENDS = CELL_ENDS_AT / 4;
const ROW_CELLS = ROW_CELLS_AT / 4;
const ROW_LINES = ROW_LINES_AT / 4;

/** Stands for a column that has every cell of every row. Only a scan with `hasEveryCell` has it. */
export const EVERY_CELL = MOST_COLUMNS - 1;

/** A table for `firstWithEnd`, with two bits for the first four bytes of each word and two for its last four. */
export function flagEnds(words: readonly string[]): Uint8Array {
  const flags = new Uint8Array(512);
  for (const bytes of words.map((word) => Buffer.from(word.padEnd(4)))) {
    for (const four of [bytes.readInt32LE(0), bytes.readInt32LE(bytes.length - 4)]) {
      const hash = Math.imul(four | 0x20202020, 0x9e3779b1);
      for (const bit of [hash >>> 20, (hash >>> 8) & 0xfff]) flags[bit >> 3]! |= 1 << (bit & 7);
    }
  }
  return flags;
}

export interface Separators {
  /** The code of an ASCII character. */
  delimiter: number;
  quotes: boolean;
  /** Whether the blanks around a cell without quotes are no part of it. */
  trim: boolean;
  hasEveryCell?: true;
}

/**
 * One scan of a block: its rows from a position on, up to the first that has a stray quote. Only `rows` and `startOf` outlast
 * the scan's place in the memory, and all else needs it to be loaded.
 */
export class Cells extends Columns {
  /** It is never loaded. */
  static readonly NONE = new Cells(TextBlock.ofText(''), 0, { delimiter: 0, quotes: false, trim: false });

  static {
    unloadBlock();
  }

  readonly rows: number;
  private readonly starts: Int32Array;

  /** The block must fit the memory. */
  constructor(
    block: TextBlock,
    from: number,
    readonly separators: Separators,
  ) {
    super(block);
    this.rows = KERNEL.scan(from, block.rentTo(this), separators.delimiter, separators.quotes);
    this.starts = WORDS.slice(ROW_STARTS_AT / 4, ROW_STARTS_AT / 4 + this.rows + 1);
    // The last line break may be one that the block has only in the memory.
    this.starts[this.rows] = Math.min(this.starts[this.rows]!, block.length);
  }

  /** The position of a row, or of the end of the last one. */
  startOf(row: number): number {
    return this.starts[row]!;
  }

  cellsBefore(row: number): number {
    return WORDS[ROW_CELLS + row]!;
  }

  widthOf(row: number): number {
    return WORDS[ROW_CELLS + row + 1]! - WORDS[ROW_CELLS + row]!;
  }

  linesOf(row: number): number {
    return WORDS[ROW_LINES + row + 1]! - WORDS[ROW_LINES + row]!;
  }

  /** The first row from `row` on that has another width, or several lines. */
  regularEnd(row: number, width: number): number {
    return KERNEL.regularEnd(row, width);
  }

  /** The first row in a stretch whose first cell is empty or has an edge that is flagged in `edges`, as at EDGES_AT. */
  firstWithEdge(from: number, to: number, edges: Uint8Array): number {
    BYTES.set(edges, EDGES_AT);
    return KERNEL.firstWithEdge(from, to);
  }

  /** The first row in a stretch whose cell may start or end with a word of `flagEnds` or with a star, or is empty. */
  firstWithEnd(from: number, to: number, column: number, flags: Uint8Array, findsEmpty: boolean): number {
    BYTES.set(flags, EDGES_AT);
    return KERNEL.firstWithEnd(from, to, column, findsEmpty);
  }

  /** Those inside quotes too. */
  delimitersIn(row: number): number {
    return KERNEL.countByte(this.starts[row]!, this.starts[row + 1]!, this.separators.delimiter);
  }

  /** A cell as it stands in the text, with its quotes and blanks. */
  written(row: number, column: number): string {
    return this.block.between(this.cellStart(row, column), this.cellEnd(row, column));
  }

  writtenBytes(row: number, column: number): number {
    return this.cellEnd(row, column) - this.cellStart(row, column);
  }

  /** Two words for each row: the indexes of the block's text between which it lies. They hold until a column is decoded. */
  rowRanges(): Int32Array {
    KERNEL.findRows(RANGES_AT);
    this.block.toIndexes(RANGES_AT, this.rows);
    return WORDS.subarray(RANGES_AT / 4, RANGES_AT / 4 + 2 * this.rows);
  }

  protected lengthOf(column: number): number {
    return this.isEveryCell(column) ? this.cellsBefore(this.rows) : this.rows;
  }

  protected findRanges(column: number, ranges: number): void {
    if (this.isEveryCell(column)) KERNEL.findCells(ranges);
    else KERNEL.findColumn(column, this.separators.trim, ranges);
  }

  private isEveryCell(column: number): boolean {
    return column === EVERY_CELL && this.separators.hasEveryCell === true;
  }

  private cellStart(row: number, column: number): number {
    return column === 0 ? this.starts[row]! : this.cellEnd(row, column - 1) + 1;
  }

  private cellEnd(row: number, column: number): number {
    return WORDS[CELL_ENDS + WORDS[ROW_CELLS + row]! + column]!;
  }
}
