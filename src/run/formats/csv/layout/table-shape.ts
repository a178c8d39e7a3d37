import { columnKinds, countFilled, isValue, type Kind, kindOf } from './cell-kinds.js';
import { hasSummaryLabel } from './labels.js';
import type { SampleRow } from './sample.js';

/** The sample has 100 rows, of which half can be titles. */
const LEAST_ROWS_OF_LONG = 49;

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
export const countWords = (cell: string): number => cell.match(/\S+/g)?.length ?? 0;
export const hasPadding = (written: readonly string[]): boolean => written.slice(1).some((cell) => /^ +\S/.test(cell));

/** What the rows of a table are like, as learnt from the first of them. It judges rows that may be something else. */
export class TableShape {
  /** Whether rows end in a separator that starts no cell. */
  readonly trailing: boolean;
  /** Whether an empty row stands above most rows. */
  readonly isDoubleSpaced: boolean;
  /** The rows of the sample that are readable. */
  readonly rows: readonly SampleRow[];
  #kinds: Kind[] | undefined;
  #usualFilled: number | undefined;

  constructor(
    data: readonly SampleRow[],
    readonly width: number,
    readonly ragged: boolean,
  ) {
    const withTrailing = data.filter(({ cells }) => cells.length === width + 1 && cells.at(-1) === '');
    this.trailing = 2 * withTrailing.length > data.length;
    this.isDoubleSpaced = 2 * data.filter(({ place }) => place.afterGap).length > data.length;
    this.rows = data.filter(({ cells, wellFormed }) => wellFormed && this.accepts(cells));
  }

  get kinds(): readonly Kind[] {
    this.#kinds ??= columnKinds(this.rows, this.width);
    return this.#kinds;
  }

  get numberColumns(): readonly number[] {
    return this.kinds.flatMap((kind, column) => (kind === 'number' ? [column] : []));
  }

  /** Whether it has labels and amounts, and may go on past the sample. */
  get isLongLedger(): boolean {
    return this.rows.length >= LEAST_ROWS_OF_LONG && this.kinds.includes('text') && this.kinds.includes('number');
  }

  /** How many cells of a usual row have text. */
  get usualFilled(): number {
    this.#usualFilled ??= median((this.firstBlock ?? this.rows).map(({ filled }) => filled));
    return this.#usualFilled;
  }

  /** Whether empty rows stand between ordinary ones. */
  get hasGaps(): boolean {
    return this.rows.some(({ place, cells }) => place.afterGap && !this.isOdd(cells) && !this.namesValues(cells));
  }

  /** The rows above an empty row or totals, if only notes follow, which may well outnumber them. */
  private get firstBlock(): readonly SampleRow[] | undefined {
    const { rows } = this;
    const end = rows.findLastIndex(({ filled }) => filled > 1) + 1;
    const isSetApart = end > 1 && rows[end] && (rows[end].place.afterGap || hasSummaryLabel(rows[end - 1]!.cells));
    return isSetApart ? rows.slice(0, end) : undefined;
  }

  /** Where rows end in a separator, one that does so too early has lost a cell. */
  isRightWidth(cellCount: number, lastCell: string | undefined): boolean {
    return cellCount === this.width + Number(this.trailing && lastCell === '');
  }

  /** Whether a row with these cells would be a record. */
  accepts(cells: readonly string[]): boolean {
    return this.ragged || this.isRightWidth(cells.length, cells.at(-1));
  }

  /** Whether a column of values has something else here. */
  contradicts(cells: readonly string[]): boolean {
    return this.kinds.some((kind, column) => isValue(kind) && ![kind, 'empty'].includes(kindOf(cells[column])));
  }

  /** Whether a column of values has one of its kind here. */
  confirms(cells: readonly string[]): boolean {
    return this.kinds.some((kind, column) => isValue(kind) && kindOf(cells[column]) === kind);
  }

  /** Whether a row has values where the table has, and nothing else there. */
  fits(cells: readonly string[]): boolean {
    return countFilled(cells) > 1 && this.confirms(cells) && !this.contradicts(cells);
  }

  /** Whether a row has only text, also in each column of values, as a header has. */
  namesValues(cells: readonly string[]): boolean {
    const isName = (usual: Kind, column: number): boolean =>
      isValue(usual) ? kindOf(cells[column]) === 'text' : !isValue(kindOf(cells[column]));
    return countFilled(cells) > 1 && this.kinds.some(isValue) && this.kinds.every(isName);
  }

  /** Whether a row is unlike the table in the way that a header or a caption is. A year may name a column. */
  isHeading(cells: readonly string[]): boolean {
    const usual = this.rows.filter(({ place }) => !place.afterGap);
    if (countFilled(cells) === 1) {
      const isCaption = kindOf(cells[0]) === 'text' && this.accepts(cells) && this.kinds.some(isValue);
      // A label that the table has, or one in lower case as all of its own are, starts a row with empty cells.
      const labels = usual.map((row) => row.cells[0]!);
      const isLabel = labels.includes(cells[0]!) || [cells[0]!, ...labels].every((label) => /^\p{Ll}/u.test(label));
      return isCaption && !isLabel && usual.every(({ filled }) => filled > 1);
    }
    const isYear = (cell: string, column: number): boolean =>
      /^(?:19|20)\d\d$/.test(cell) && !usual.some((row) => /^[12],?\d{3}(?!\d)/.test(row.cells[column] ?? ''));
    const isLabelled = kindOf(cells[0]) === 'text' && !usual.some((row) => row.cells[0] === cells[0]);
    return this.namesValues(cells.map((cell, column) => (isLabelled && isYear(cell, column) ? 'year' : cell)));
  }

  /** Whether some rows all have one kind of cell in a column where no row above the first empty one has it. */
  areOfAnotherTable(others: readonly (readonly string[])[]): boolean {
    const gap = this.rows.findIndex(({ place }, at) => at > 0 && place.afterGap);
    const first = this.rows.slice(0, gap < 0 ? undefined : gap);
    return columnKinds(first, this.width).some((usual, column) => {
      const kind = kindOf(others[0]?.[column]);
      if (usual === 'empty' || kind === 'empty' || first.some(({ kinds }) => kinds[column] === kind)) return false;
      return others.every((cells) => kindOf(cells[column]) === kind);
    });
  }

  /** Whether anything tells a row from the usual ones. */
  isOdd(cells: readonly string[]): boolean {
    const filled = countFilled(cells);
    if (!this.accepts(cells) || (this.width > 1 && hasSummaryLabel(cells))) return true;
    return filled > 0 && filled < this.usualFilled && (2 * filled <= this.usualFilled || this.contradicts(cells));
  }

  isNoRow(cells: readonly string[]): boolean {
    return this.isOdd(cells) && !this.fits(cells);
  }

  isFull(cells: readonly string[]): boolean {
    return !this.isOdd(cells) && !this.contradicts(cells) && countFilled(cells) >= this.usualFilled;
  }

  /** Whether an odd row has text where values belong, or nothing but a text that is wordier than its column's. */
  isNote(cells: readonly string[], moreWords: number): boolean {
    const column = cells.findIndex((cell) => cell.trim() !== '');
    if (countFilled(cells) >= this.usualFilled || column < 0) return false;
    if (this.contradicts(cells.slice(0, column + 1))) return true;
    const words = (this.firstBlock ?? this.rows.slice(0, -1)).map((row) => countWords(row.cells[column] ?? ''));
    return countFilled(cells) === 1 && countWords(cells[column]!) >= median(words) + moreWords;
  }

  /** Whether nothing tells a row from the others. A title or a footer would start with a label, and a new one. */
  isKnown(cells: readonly string[]): boolean {
    if (!this.isFull(cells)) return false;
    const texts = [...cells.entries()].filter(([, cell]) => kindOf(cell) === 'text');
    const first = kindOf(cells[0]);
    const mayBeLabel = !isValue(first) || (first === 'number' && (texts.length === 0 || cells.length < 4));
    if (!mayBeLabel && first === this.kinds[0]) return true;
    const others = this.rows.filter((row) => row.cells.join() !== cells.join());
    return texts.length > 0 && texts.every(([column, cell]) => others.some((row) => row.cells[column] === cell));
  }

  /** Whether a row has gained or lost cells in its middle: its last value is in place only if counted from the end. */
  isShifted(cellCount: number, cellAt: (column: number) => string): boolean {
    const column = this.kinds.findLastIndex(isValue);
    const moved = column + cellCount - this.width - Number(this.trailing && cellAt(cellCount - 1) === '');
    const kind = this.kinds[column];
    if (column < 0 || moved < 0 || kindOf(cellAt(column)) === kind || kindOf(cellAt(moved)) !== kind) return false;
    if (moved > column) return cellAt(column) !== '';
    return this.rows.every(({ kinds, cells }) => cells.length < this.width || kinds[moved] !== kind);
  }
}
