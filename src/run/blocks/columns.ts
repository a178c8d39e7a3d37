import { DOUBLES, WORDS } from '../../base/wasm/memory.js';
import { CODES_AT, COLUMNS_AT, COLUMNS_END, RANGE_BYTES, RANGES_AT, TEXT_AT } from '../../base/wasm/memory-layout.js';
import { AT_HAND, BEFORE_FIRST, CACHED_TEXTS, DICTIONARY, TEXTS, warmTexts } from './dictionary.js';
import { TEXT_KERNEL, type Tenant, type TextBlock, unloadBlock } from './text-block.js';

/** Later columns are never decoded as a whole. */
export const MOST_COLUMNS = 4096;
/** What `numberAt` gives for a cell without characters. */
export const EMPTY_NUMBER = Number.POSITIVE_INFINITY;

/** A column is decoded once so many of its cells have been asked for, if they are one in so many of the rows so far. */
const LEAST_REQUESTS = 4;
/** It is then decoded at the first request in so many later scans. */
const TRUSTED_SCANS = 64;

// Making the string of a new text costs several times what a repeated one saves. A column runs up a debt that way, and pays it
// back with its repeats. While it owes too much it is sliced from the block's text, which pays back a little too.
const DEBT_PER_NEW_TEXT = 12;
const MOST_DEBT = 1024 * 1024;
const PAID_PER_SLICE = 1 / 16;
/** A block whose texts are nearly all new counts so many times, since such a column seldom gets better. */
const NEARLY_ALL = 0.9;
const WEIGHT_OF_ALL_NEW = 8;
/** By column. It outlasts the file, so that many small files do not each pay for finding out. */
const DEBTS = new Float64Array(MOST_COLUMNS);
/** By column, how many of the dictionary's texts it has made. */
const TEXTS_MADE = new Int32Array(MOST_COLUMNS);

/** Finding one of very many texts misses the processor's cache, which pays only if it spares `emit` the same search. */
function repeatsPay(column: number): boolean {
  return TEXTS_MADE[column]! < 2 * CACHED_TEXTS + 4 * DICTIONARY.mostKeys;
}

/** How a column's numbers are written. */
export interface NumberMarks {
  /** The decimal mark's character code. */
  readonly mark: number;
  /** Whether it may stand between thousands instead, where three digits follow it. */
  maySeparateThousands(column: number): boolean;
}

/** A column with more texts than this meets few of them twice in a block, and so finds them gone from the processor's cache. */
const LEAST_WARMED_TEXTS = 1024;
const MOST_WARMED_CELLS = 8192;

const SLICED = -1;

// By column: where each form of it lies, as an index of WORDS or DOUBLES, or 0 until it is decoded.
const CODES = new Int32Array(MOST_COLUMNS);
const NUMBERS = new Int32Array(MOST_COLUMNS);
const RANGES = new Int32Array(MOST_COLUMNS);
/** By column, how often it was asked for before it was decoded; and the columns that were. */
const REQUESTS = new Int32Array(MOST_COLUMNS);
const REQUESTED: number[] = [];
const TRUST = new Uint8Array(MOST_COLUMNS);

let scans = 0;
let wasFirstCoded = false;

/** Before a task, since its keys are logged as codes. */
export function makeRoomInDictionary(): void {
  unloadBlock();
  AT_HAND.count = 0;
  if (!DICTIONARY.isFull) return;
  DICTIONARY.clear();
  TEXTS_MADE.fill(0);
}

/**
 * The rows of a block of text as columns. A column that is asked for often is decoded for all rows at once: into numbers, or into
 * codes of the dictionary. Both methods may always answer that they have no cell, and the caller then reads that one by itself.
 */
export abstract class Columns implements Tenant {
  /** No other scan of the process has the same. It is 0 once the scan has left the memory. */
  serial = ++scans;
  private codedColumns = 0;
  private codesEnd = CODES_AT;
  private othersEnd = COLUMNS_AT;

  constructor(readonly block: TextBlock) {}

  /** How many cells the column has, and so how many ranges `findRanges` writes. */
  protected abstract lengthOf(column: number): number;

  /** Writes the range of each cell's content. One that is missing, or is not just its bytes, gets a range from 1 to 0. */
  protected abstract findRanges(column: number, ranges: number): void;

  /** False once another block or scan has taken the memory. */
  get isLoaded(): boolean {
    return this.serial !== 0;
  }

  /** Where a column's codes start in WORDS. It is positive only if the column has been decoded into them. */
  codesAt(column: number): number {
    return this.mayDecode(column) ? CODES[column]! : 0;
  }

  /** Likewise for its numbers, in DOUBLES. */
  numbersAt(column: number): number {
    return this.mayDecode(column) ? NUMBERS[column]! : 0;
  }

  /** 0 unless the column has been decoded into codes, and the cell has one. */
  codeAt(column: number, row: number): number {
    const codes = this.codesAt(column);
    return codes > 0 ? WORDS[codes + row]! : 0;
  }

  textAt(column: number, row: number): string | undefined {
    if (!this.mayDecode(column)) return undefined;
    if (CODES[column] === 0 && !this.isWorthDecoding(column, row)) return undefined;
    const codes = this.codesOf(column);
    const code = codes > 0 ? WORDS[codes + row]! : 0;
    return code !== 0 ? TEXTS[code] : this.sliceAt(column, row);
  }

  /** NaN unless the cell is empty or a plain number. */
  numberAt(column: number, row: number, marks: NumberMarks): number {
    if (!this.mayDecode(column)) return Number.NaN;
    if (NUMBERS[column] === 0 && this.isWorthDecoding(column, row)) this.decodeNumbers(column, marks);
    return NUMBERS[column]! > 0 ? DOUBLES[NUMBERS[column]! + row]! : Number.NaN;
  }

  /** Where a column's numbers start in DOUBLES, or 0 if there is no room. */
  numbersOf(column: number, marks: NumberMarks): number {
    if (this.mayDecode(column) && NUMBERS[column] === 0) {
      this.countRequest(column);
      this.decodeNumbers(column, marks);
    }
    return this.numbersAt(column);
  }

  /** Whether the last scan's first column was decoded into codes, as this one's is then likely to be. */
  get expectsFirstCoded(): boolean {
    return wasFirstCoded;
  }

  /** Where a column's codes start in WORDS, or a negative number if its texts hardly repeat. It must be loaded. */
  codesOf(column: number): number {
    if (CODES[column] === 0) {
      this.countRequest(column);
      CODES[column] = this.encode(column);
    }
    return CODES[column]!;
  }

  /** Where a column's ranges start in WORDS, as indexes of the block's text; or 0 if there is no room. It must be loaded. */
  rangesOf(column: number): number {
    if (RANGES[column] === 0) {
      this.countRequest(column);
      const ranges = this.place(column);
      if (ranges !== 0) this.block.toIndexes(ranges, this.lengthOf(column));
      RANGES[column] = ranges / 4;
    }
    return RANGES[column]!;
  }

  /** Says that the record at hand has these cells of one column, and not one cell of each. */
  putAtHand(column: number, first: number, count: number): void {
    const codes = CODES[column]!;
    AT_HAND.base = codes;
    AT_HAND.row = first;
    AT_HAND.stride = 1;
    AT_HAND.count = codes > 0 ? count : 0;
    AT_HAND.last = BEFORE_FIRST;
  }

  evict(): void {
    wasFirstCoded = CODES[0]! > 0;
    this.serial = 0;
    for (const column of REQUESTED.splice(0)) CODES[column] = RANGES[column] = NUMBERS[column] = REQUESTS[column] = 0;
    AT_HAND.count = 0;
  }

  private mayDecode(column: number): boolean {
    return this.isLoaded && column < MOST_COLUMNS;
  }

  private sliceAt(column: number, row: number): string | undefined {
    const ranges = this.rangesOf(column);
    const start = WORDS[ranges + 2 * row]!;
    const end = WORDS[ranges + 2 * row + 1]!;
    return ranges !== 0 && start <= end ? this.block.text.slice(start, end) : undefined;
  }

  private decodeNumbers(column: number, marks: NumberMarks): void {
    const numbers = this.place(column);
    if (numbers !== 0)
      TEXT_KERNEL.toNumbers(numbers, this.lengthOf(column), marks.mark, marks.maySeparateThousands(column));
    NUMBERS[column] = numbers / 8;
  }

  /** A job that looks at a column in only a few rows must not pay for all. */
  private isWorthDecoding(column: number, row: number): boolean {
    const requests = this.countRequest(column);
    if (TRUST[column] === 0 && requests >= LEAST_REQUESTS && LEAST_REQUESTS * requests > row)
      TRUST[column] = TRUSTED_SCANS;
    if (TRUST[column] === 0) return false;
    TRUST[column]!--;
    return true;
  }

  private countRequest(column: number): number {
    if (REQUESTS[column] === 0) REQUESTED.push(column);
    return ++REQUESTS[column]!;
  }

  /** Gives a column's ranges a place that lasts. Returns their address, or 0 if there is no room. */
  private place(column: number): number {
    const address = this.othersEnd;
    const end = address + RANGE_BYTES * this.lengthOf(column);
    if (end > COLUMNS_END) return 0;
    this.findRanges(column, address);
    this.othersEnd = end;
    return address;
  }

  private encode(column: number): number {
    const [count, codes, known] = [this.lengthOf(column), this.codesEnd, TEXTS.length];
    if (DEBTS[column]! > MOST_DEBT || codes + 4 * count > COLUMNS_AT) {
      DEBTS[column]! -= PAID_PER_SLICE * count;
      return SLICED;
    }
    this.findRanges(column, RANGES_AT);
    const missed = DICTIONARY.encode({ ranges: RANGES_AT, count, base: TEXT_AT }, codes);
    const made = TEXTS.length - known;
    const owed = DEBT_PER_NEW_TEXT * made * (made > NEARLY_ALL * count ? WEIGHT_OF_ALL_NEW : 1) + missed;
    const repeats = count - made - missed;
    TEXTS_MADE[column]! += made;
    DEBTS[column] = Math.max(0, DEBTS[column]! + owed + (repeatsPay(column) ? -repeats : repeats));
    if (TEXTS_MADE[column]! > LEAST_WARMED_TEXTS && count <= MOST_WARMED_CELLS) warmTexts(codes / 4, count);
    this.codesEnd += 4 * count;
    AT_HAND.base = CODES_AT / 4;
    AT_HAND.stride = count;
    AT_HAND.count = ++this.codedColumns;
    return codes / 4;
  }
}
