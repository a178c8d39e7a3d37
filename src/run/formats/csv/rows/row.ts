import { invalidValue, type MaptallyError, unreadableInput } from '../../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../../base/text/phrase.js';
import { DOUBLES, WORDS } from '../../../../base/wasm/memory.js';
import { Cells } from '../../../blocks/cells.js';
import { EMPTY_NUMBER } from '../../../blocks/columns.js';
import { TEXTS } from '../../../blocks/dictionary.js';
import { isWrittenWithPoint } from '../layout/decimal-mark.js';
import type { CsvLayout } from '../layout/layout.js';
import type { Column, CsvRow } from '../options.js';
import { optionsThatRead } from './number-parser.js';
import { cellText, contentOf, type ParsedRow, parseRow } from './parse-row.js';
import { askedSpelling, likelySpelling, type Spelling } from './spellings.js';

/** Where a row's cells lie in a text. */
export interface OwnCells {
  text: string;
  start: number;
  ends: readonly number[];
}

const SEMICOLON = 59;
const NOT_DECODED = Number.NaN;

/** V8 leaves out a call that has never been made, so the numbers of a job that meets no empty cell need no boxes. */
const noNumber = (): null => null;

/**
 * A row of a scan, whose cells come from that scan's columns. A job may keep it for as long as it likes: once the scan has left
 * the memory, the row is parsed by itself, as one that the scan could not take is from the start.
 */
export class Row implements CsvRow {
  constructor(
    readonly layout: CsvLayout,
    readonly cells: Cells,
    public index: number,
    private own: OwnCells | undefined,
  ) {}

  static parsed(layout: CsvLayout, own: OwnCells): Row {
    return new Row(layout, Cells.NONE, 0, own);
  }

  /** Makes it another row of the same scan. Nobody may have kept it. */
  moveTo(index: number): Row {
    this.index = index;
    this.own = undefined;
    return this;
  }

  // These two are kept small, so that V8 compiles them into a job's function.

  get(column: Column): string {
    const spelling = likelySpelling(column);
    const code = spelling.codedScan === this.cells.serial ? WORDS[spelling.codes + this.index]! : 0;
    return code !== 0 ? TEXTS[code]! : this.uncodedText(column, spelling);
  }

  number(column: Column): number | null {
    const spelling = likelySpelling(column);
    let value = spelling.numberedScan === this.cells.serial ? DOUBLES[spelling.numbers + this.index]! : NOT_DECODED;
    if (!(value <= EMPTY_NUMBER)) value = +this.undecodedNumber(column, spelling);
    return value < EMPTY_NUMBER ? value : noNumber();
  }

  tryNumber(column: Column): number | null | undefined {
    return this.numberIn(this.layout.columns.indexBy(askedSpelling(column, likelySpelling(column))), column);
  }

  get cellCount(): number {
    return this.cells.isLoaded ? this.cells.widthOf(this.index) : this.ownCells().ends.length;
  }

  bigint(column: Column): bigint | null {
    const text = this.numberText(column);
    const value = text === '' ? null : this.layout.numbers.bigint(text);
    if (value !== undefined) return value;
    if (!/e/i.test(text) || this.layout.numbers.number(text) === undefined)
      throw invalidValue(phrase`${this.describe(column)}, which is not a whole number.`);
    const problem = phrase`${this.describe(column)}, whose exponent may stand for digits that were rounded away.`;
    throw invalidValue(problem, phrase`Read it with row.number, or have the file written with all digits.`);
  }

  has(column: Column): boolean {
    return this.layout.columns.has(column);
  }

  toObject(): Record<string, string> {
    const cells = this.allTexts();
    const object = this.layout.columns.objectOf(cells);
    for (let index = this.layout.shape.width; index < cells.length; index++) object[index] = cells[index];
    return object as Record<string, string>;
  }

  toArray(): string[] {
    this.layout.columns.assertPositionsAllowed();
    return this.allTexts();
  }

  /** So that `console.log(row)` shows the cells, and not the block of input behind them. */
  [Symbol.for('nodejs.util.inspect.custom')](): string[] {
    return this.firstCells(this.width);
  }

  firstCells(count: number): string[] {
    const cells: string[] = [];
    for (let index = 0; index < count; index++) cells.push(this.cell(index));
    return cells;
  }

  /** For a look at one row. It never has a whole column decoded. */
  cell(index: number): string {
    const { columns, dialect } = this.layout;
    if (index >= this.cellCount) return columns.cellBeyond(index);
    if (this.cells.isLoaded) return contentOf(this.cells.written(this.index, index), dialect);
    const { text, start, ends } = this.ownCells();
    return cellText(text, index === 0 ? start : ends[index - 1]! + 1, ends[index]!, dialect);
  }

  textOf(index: number): string {
    return this.cells.textAt(index, this.index) ?? this.cell(index);
  }

  private uncodedText(column: Column, likely: Spelling): string {
    const spelling = askedSpelling(column, likely);
    const { cells } = this;
    const index = this.layout.columns.indexBy(spelling);
    const text = this.textOf(index);
    const codes = cells.codesAt(index);
    if (codes > 0) {
      spelling.codedScan = cells.serial;
      spelling.codes = codes;
    }
    return text;
  }

  private allTexts(): string[] {
    const texts: string[] = new Array(this.width);
    for (let index = 0; index < texts.length; index++) texts[index] = this.textOf(index);
    return texts;
  }

  private get width(): number {
    const { width, ragged, trailing } = this.layout.shape;
    const separatorOnly = trailing && this.cell(this.cellCount - 1) === '';
    return ragged ? Math.max(width, this.cellCount - Number(separatorOnly)) : width;
  }

  private ownCells(): OwnCells {
    if (this.own) return this.own;
    const { cells, index } = this;
    const text = cells.block.between(cells.startOf(index), cells.startOf(index + 1));
    this.own = { text, start: 0, ends: (parseRow(text, 0, this.layout.dialect) as ParsedRow).ends };
    return this.own;
  }

  private undecodedNumber(column: Column, likely: Spelling): number {
    const spelling = askedSpelling(column, likely);
    const { cells } = this;
    const index = this.layout.columns.indexBy(spelling);
    const value = this.numberIn(index, column);
    if (value === undefined) throw this.notANumber(column);
    const numbers = cells.numbersAt(index);
    if (numbers > 0) {
      spelling.numberedScan = cells.serial;
      spelling.numbers = numbers;
    }
    return value ?? EMPTY_NUMBER;
  }

  private numberIn(index: number, column: Column): number | null | undefined {
    const value = this.cells.numberAt(index, this.index, this.layout.numbers);
    if (value < EMPTY_NUMBER) return value;
    return value === EMPTY_NUMBER ? null : this.otherNumber(column);
  }

  private otherNumber(column: Column): number | null | undefined {
    const { columns, numbers } = this.layout;
    const index = columns.indexOf(column);
    if (index < this.cellCount) {
      const cell = this.cell(index);
      const value = cell === '' ? null : numbers.plain(cell, 0, cell.length, index);
      if (!Number.isNaN(value)) return value;
    }
    const text = this.numberText(column);
    return text === '' ? null : numbers.number(text);
  }

  private numberText(column: Column): string {
    const { columns, numbers, path, format, isPart } = this.layout;
    const index = columns.indexOf(column);
    const text = this.cell(index).trim();
    if (format.thousands === '.' && (isPart || columns.isOfFolder(index)) && isWrittenWithPoint(text))
      throw this.numberOrText(column, columns.isOfFolder(index));
    if (!numbers.isAmbiguous(text, index) || this.isNumberOfJob(text, index)) return text;
    throw unreadableInput(
      phrase`${this.describe(column)}, and ${plain(path)} does not show that its point is a decimal mark and not one between thousands.`,
      phrase`Say which, with csv({ decimal: '.' }) or csv({ decimal: ',', thousands: '.' }).`,
    );
  }

  /** Between semicolons, a job quotes a text such as 1.125. It writes a number bare, and without a zero at its end. */
  private isNumberOfJob(text: string, index: number): boolean {
    const { isPart, dialect } = this.layout;
    if (!isPart || dialect.delimiter !== SEMICOLON || text.endsWith('0')) return false;
    if (index >= this.cellCount) return false;
    const { text: line, start, ends } = this.ownCells();
    return line[index === 0 ? start : ends[index - 1]! + 1] !== '"';
  }

  /** A job writes its numbers with a point whatever marks it reads, but it may also pass on a cell's text. */
  private numberOrText(column: Column, isOfFolder: boolean): MaptallyError {
    const place = plain(isOfFolder ? "a partition's folder" : "a part of a job's output");
    return unreadableInput(
      phrase`${this.describe(column)} in ${place}, where its point may be a decimal mark and not one between thousands.`,
      isOfFolder
        ? phrase`Take it as text, with row.get or a schema's string, and make the number in map.`
        : phrase`Read a job's output with csv({ decimal: '.' }). If that job passes on the text of such cells, let it emit their row.number instead.`,
    );
  }

  private describe(column: Column): Phrase {
    return phrase`The column ${typeof column === 'string' ? quoted(column) : plain(column)} holds ${quoted(this.get(column))}`;
  }

  private notANumber(column: Column): MaptallyError {
    const text = this.get(column).trim();
    if (this.layout.numbers.bigint(text) !== undefined) {
      const problem = phrase`${this.describe(column)}, which a number would round.`;
      return invalidValue(problem, phrase`Read it with row.bigint or row.get.`);
    }
    const options = text === '\\N' ? ["csv({ escape: '\\\\' })"] : optionsThatRead(text);
    const advice =
      options.length > 0
        ? phrase`To read it, use ${plain(options.join(' or '))}.`
        : phrase`To count such cells, use row.tryNumber.`;
    return invalidValue(phrase`${this.describe(column)}, which is not a number.`, advice);
  }
}
