import { invalidValue, type MaptallyError, unreadableInput } from '../../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../../base/text/phrase.js';
import { isWrittenWithPoint } from '../layout/decimal-mark.js';
import type { CsvLayout } from '../layout/layout.js';
import type { Column, CsvRow } from '../options.js';
import { optionsThatRead } from './number-parser.js';
import { cellText, type ParsedRow, parseRow, QUOTE, undoubled } from './parse-row.js';
import type { Scanner } from './scanner.js';

/** The version of a row that comes from the plain parser. */
export const NOT_SCANNED = -1;

const SPACE = 32;

/** A row that makes a string only of a cell that is asked for. A job may keep it for as long as it likes. */
export class Row implements CsvRow {
  /** Where its cells end, once that is not in the scanner, or if it never was. */
  ownEnds: readonly number[] | undefined = undefined;

  constructor(
    readonly layout: CsvLayout,
    private readonly text: string,
    readonly scanner: Scanner,
    readonly version: number,
    readonly start: number,
    readonly firstCell: number,
    readonly cellCount: number,
  ) {}

  // These three are kept small, so that V8 compiles them into a job's function.

  get(column: Column): string {
    const { scanner, layout } = this;
    const index = layout.columns.indexOf(column);
    if (this.isScanned(index) && layout.dialect.escape === undefined) {
      const { ends, characters } = scanner;
      const start = index === 0 ? this.start : ends[this.firstCell + index - 1]! + 1;
      const end = ends[this.firstCell + index]!;
      if (start < end && characters[start]! > QUOTE && characters[end - 1]! > SPACE) return this.text.slice(start, end);
      // The scanner takes a quoted cell only if its quotes are its first and last characters.
      if (start < end && characters[start] === QUOTE && layout.dialect.quotes)
        return undoubled(this.text.slice(start + 1, end - 1));
    }
    return this.cell(index);
  }

  number(column: Column): number | null {
    const value = this.tryNumber(column);
    if (value === undefined) throw this.notANumber(column);
    return value;
  }

  tryNumber(column: Column): number | null | undefined {
    const { columns, numbers } = this.layout;
    const index = columns.indexOf(column);
    const value = this.isScanned(index) ? this.scanner.numberAt(this.firstCell + index, index, numbers) : Number.NaN;
    return Number.isNaN(value) ? this.otherNumber(column, index) : value;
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
    const cells = this.firstCells(this.width);
    const object = this.layout.columns.objectOf(cells);
    for (let index = this.layout.shape.width; index < cells.length; index++) object[index] = cells[index];
    return object as Record<string, string>;
  }

  toArray(): string[] {
    this.layout.columns.assertPositionsAllowed();
    return this.firstCells(this.width);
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

  cell(index: number): string {
    if (index >= this.cellCount) return this.layout.columns.cellBeyond(index);
    const end = this.endOf(index);
    return cellText(this.text, this.startOf(index), end, this.layout.dialect);
  }

  private get width(): number {
    const { width, ragged, trailing } = this.layout.shape;
    const separatorOnly = trailing && this.cell(this.cellCount - 1) === '';
    return ragged ? Math.max(width, this.cellCount - Number(separatorOnly)) : width;
  }

  private isScanned(index: number): boolean {
    return this.version === this.scanner.version && index < this.cellCount;
  }

  private endOf(index: number): number {
    if (this.version === this.scanner.version) return this.scanner.ends[this.firstCell + index]!;
    this.ownEnds ??= (parseRow(this.text, this.start, this.layout.dialect) as ParsedRow).ends;
    return this.ownEnds[index]!;
  }

  private startOf(index: number): number {
    return index === 0 ? this.start : this.endOf(index - 1) + 1;
  }

  private otherNumber(column: Column, index: number): number | null | undefined {
    if (index < this.cellCount) {
      const end = this.endOf(index);
      const start = this.startOf(index);
      if (start === end) return null;
      const value = this.layout.numbers.plain(this.text, start, end, index);
      if (!Number.isNaN(value)) return value;
    }
    const text = this.numberText(column);
    return text === '' ? null : this.layout.numbers.number(text);
  }

  private numberText(column: Column): string {
    const { columns, numbers, path, format, isPart } = this.layout;
    const index = columns.indexOf(column);
    const text = this.cell(index).trim();
    if (format.thousands === '.' && (isPart || columns.isOfFolder(index)) && isWrittenWithPoint(text))
      throw this.numberOrText(column, columns.isOfFolder(index));
    if (!numbers.isAmbiguous(text, index)) return text;
    throw unreadableInput(
      phrase`${this.describe(column)}, and ${plain(path)} does not show that its point is a decimal mark and not one between thousands.`,
      phrase`Say which, with csv({ decimal: '.' }) or csv({ decimal: ',', thousands: '.' }).`,
    );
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
