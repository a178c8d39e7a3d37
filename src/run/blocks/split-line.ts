import { WORDS } from '../../base/wasm/memory.js';
import { Cells, EVERY_CELL, type Separators } from './cells.js';
import { AT_HAND, CACHED_TEXTS, CODED_KEY, DICTIONARY, TEXTS, warmTexts } from './dictionary.js';

const LF = 10;
const WARMED_ROWS = 32;
const MISSES_BEFORE_CHANGE = 1000;
const OWN_SPLIT = String.prototype.split;

const separatorsWith = (delimiter: number): Separators => ({
  delimiter,
  quotes: false,
  trim: false,
  hasEveryCell: true,
});

/** The line that a job was given last. Once the job has split one, its blocks are scanned for that separator along with the lines. */
class LineAtHand {
  isWanted = false;
  separators = separatorsWith(LF);
  line = '';
  cells = Cells.NONE;
  row = 0;
  /** Calls in a row that have asked for another separator. */
  private misses = 0;

  set(line: string, cells: Cells, row: number): void {
    this.line = line;
    this.cells = cells;
    this.row = row;
  }

  /** Whether the cells of the row are the pieces of `text`. */
  holds(text: unknown, separator: number): boolean {
    const { cells } = this;
    const isScanned = typeof text === 'string' && text === this.line && cells.isLoaded;
    if (isScanned && cells.separators.delimiter === separator) this.misses = 0;
    else this.missed(separator);
    return this.misses === 0 && String.prototype.split === OWN_SPLIT;
  }

  private missed(separator: number): void {
    this.isWanted = true;
    // A job that splits at two separators gets the first. The next job, or the next input, may want another.
    if (++this.misses === MISSES_BEFORE_CHANGE || this.separators.delimiter === LF)
      this.separators = separatorsWith(separator);
  }
}

export const LINE_AT_HAND = new LineAtHand();

function pieceAt(cells: Cells, column: number, cell: number): string | undefined {
  const code = cells.codeAt(column, cell);
  return code !== 0 ? TEXTS[code] : cells.textAt(column, cell);
}

function everyPiece(cells: Cells, row: number): string[] {
  const first = cells.cellsBefore(row);
  const pieces: string[] = new Array(cells.widthOf(row));
  if (row % WARMED_ROWS === 0 && TEXTS.length > CACHED_TEXTS) {
    const codes = cells.codesOf(EVERY_CELL);
    if (codes > 0) warmTexts(codes + first, cells.cellsBefore(Math.min(row + WARMED_ROWS, cells.rows)) - first);
  }
  for (let at = 0; at < pieces.length; at++)
    pieces[at] = pieceAt(cells, EVERY_CELL, first + at) ?? cells.written(row, at);
  cells.putAtHand(EVERY_CELL, first, pieces.length);
  return pieces;
}

function somePieces(cells: Cells, row: number, wanted: number): string[] {
  const pieces: string[] = new Array(cells.widthOf(row));
  for (let left = wanted; left !== 0; left &= left - 1) {
    const at = 31 - Math.clz32(left & -left);
    if (at < pieces.length) pieces[at] = pieceAt(cells, at, row) ?? cells.written(row, at);
  }
  AT_HAND.row = row;
  return pieces;
}

/** In place of a mask of the pieces that are wanted. */
export const ALL_PIECES = -1;

/**
 * What a job's rewritten code tries before `text.split(separator)`. If the text is the line at hand, its pieces come from the scan
 * and the dictionary. `wanted` has a bit for each piece that the job can see, and the others are left as holes.
 */
export function splitLine(text: unknown, separator: number, wanted: number): string[] | undefined {
  if (!LINE_AT_HAND.holds(text, separator)) return undefined;
  const { cells, row } = LINE_AT_HAND;
  return wanted === ALL_PIECES ? everyPiece(cells, row) : somePieces(cells, row, wanted);
}

/**
 * Goes through pieces that a job only emits as keys, and so needs no strings of. In place of a piece that is not empty it gives
 * itself, which `keyOf` takes.
 */
export class KeyPieces implements IterableIterator<unknown> {
  code = 0;
  private at = 0;

  constructor(
    private readonly count: number,
    /** Where their codes start in WORDS, unless they come as `texts`. */
    private readonly codes: number,
    private readonly texts: readonly string[] | undefined,
  ) {}

  [Symbol.iterator](): this {
    return this;
  }

  next(): IteratorResult<unknown> {
    const done = this.at >= this.count;
    const at = this.at++;
    let value: unknown = this;
    if (!done && this.texts !== undefined) value = this.texts[at];
    else if (!done) {
      this.code = WORDS[this.codes + at]!;
      if (this.code === DICTIONARY.codeOfEmpty) value = '';
    }
    return { done, value } as IteratorResult<unknown>;
  }
}

function areAllCoded(codes: number, count: number): boolean {
  for (let at = codes; at < codes + count; at++) if (WORDS[at] === 0) return false;
  return true;
}

/** Like `splitLine`, for a loop that only emits its pieces. */
export function splitKeys(text: unknown, separator: number): KeyPieces | undefined {
  if (typeof text !== 'string' || text.split !== OWN_SPLIT) return undefined;
  const isAtHand = LINE_AT_HAND.holds(text, separator);
  const { cells, row } = LINE_AT_HAND;
  const codes = isAtHand ? cells.codesOf(EVERY_CELL) : 0;
  const first = codes + cells.cellsBefore(row);
  if (codes > 0 && areAllCoded(first, cells.widthOf(row))) return new KeyPieces(cells.widthOf(row), first, undefined);
  const texts = isAtHand ? everyPiece(cells, row) : text.split(String.fromCharCode(separator));
  return new KeyPieces(texts.length, 0, texts);
}

/** What to give `emit` for one of those pieces. */
export function keyOf(piece: unknown, emit: unknown): unknown {
  if (!(piece instanceof KeyPieces)) return piece;
  if (emit !== CODED_KEY.taker) return TEXTS[piece.code];
  CODED_KEY.code = piece.code;
  return CODED_KEY;
}
