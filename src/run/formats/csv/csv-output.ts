import { isPlainObject } from '../../../base/data/values.js';
import { type MaptallyError, misuse } from '../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../base/text/phrase.js';
import { plural } from '../../../base/text/units.js';
import { type LineBytes, specialsOf } from '../text/line-bytes.js';
import { quotedList } from '../text/quoted-list.js';
import type { LineFormat } from '../text/text-output.js';
import { fieldText, isTuple, undefinedOutput } from '../text/value-text.js';
import { isValue, kindOf } from './layout/cell-kinds.js';
import { readsBothWays } from './layout/decimal-mark.js';
import type { CsvOptions } from './options.js';
import { LINE_BREAK } from './rows/parse-row.js';

/** Cells with any of the usual delimiters are quoted, so that a reader that looks for the delimiter is not misled. Bare dashes would underline the header. */
const NEEDS_QUOTES = /[",;\t|\r\n]|^[ \ufeff]|^:?---| $/;
/** What a spreadsheet would run, unless it is only a number with a sign. */
const FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/;
const SIGNED_NUMBER = /^[+-]\d+(?:[.,]\d+)?(?:e[+-]?\d+)?$/i;

const SPECIAL = /[",;\t|\r\n]/;
/** What `NEEDS_QUOTES` or `FORMULA` may find at the start of a cell. */
const SUSPECT_STARTS = specialsOf(/[\s:=+\-@]/);
const SPACE = 32;

const inQuotes = (cell: string): string => `"${cell.replaceAll('"', '""')}"`;
const asText = (cell: string): string => (FORMULA.test(cell) && !SIGNED_NUMBER.test(cell) ? `'${cell}` : cell);

export function csvFormat({ columns = [], delimiter = ',', header = true, spreadsheet }: CsvOptions): LineFormat {
  const indexes = new Map(columns.map((name, index) => [name, index]));
  /** One for each column, of the row at hand. */
  const values: unknown[] = columns.map(() => null);
  const separator = delimiter.charCodeAt(0);
  const specials = specialsOf(SPECIAL);
  specials[separator] = 1;
  /** A delimiter that a number can hold, or that takes several bytes, is left to `text`. */
  const isUsual = separator < 128 && !'-.0123456789'.includes(delimiter);
  const written = (cell: string): string =>
    NEEDS_QUOTES.test(cell) || cell.includes(delimiter) ? inQuotes(cell) : cell;
  /** Where the comma is the usual decimal mark, quotes tell the text 1.125 from the number. */
  const isLikeNumber = (value: unknown): boolean =>
    delimiter === ';' && typeof value === 'string' && readsBothWays(value);
  const mismatch = (problem: Phrase): MaptallyError =>
    misuse(phrase`${problem}, but the output's columns are ${quotedList(columns)}.`);

  /** Whether a reader could take the lines of one row for several rows between stray quotes. */
  function looksLikeRows(text: string): boolean {
    const lines = text.split(LINE_BREAK).filter((line) => line.replaceAll(delimiter, '').trim() !== '');
    return 2 * lines.filter((line) => line.split(delimiter).length >= columns.length).length > lines.length;
  }

  function row(cells: readonly string[]): string {
    let text = '';
    let hasLines = false;
    for (let index = 0; index < cells.length; index++) {
      const cell = isLikeNumber(values[index]) ? inQuotes(cells[index]!) : written(cells[index]!);
      hasLines ||= cell.length > cells[index]!.length && LINE_BREAK.test(cell);
      text += index > 0 ? delimiter + cell : cell;
    }
    // Quotes around every cell show that they are meant.
    if (hasLines && looksLikeRows(text)) return cells.map(inQuotes).join(delimiter);
    // A row of bare separators would be passed over as empty.
    return text.length < cells.length ? `""${text}` : text;
  }

  function findByName(fields: Record<string, unknown>): void {
    for (let index = 0; index < values.length; index++) values[index] = null;
    let next = 0;
    for (const name in fields) {
      const index = name === columns[next] ? next++ : indexes.get(name);
      if (index !== undefined) values[index] = fields[name];
      else if (Object.hasOwn(fields, name)) throw mismatch(phrase`The row has a field ${quoted(name)}`);
    }
  }

  /** Returns the index after the item's cells. */
  function spread(item: unknown, first: number): number {
    const count = isTuple(item) ? item.length : undefined;
    const end = first + (count ?? 1);
    for (let index = first; index < Math.min(end, values.length); index++)
      values[index] = count === undefined ? item : (item as unknown[])[index - first];
    return end;
  }

  function findValues(key: unknown, value: unknown): void {
    if (key === undefined) throw undefinedOutput();
    if (value === undefined && typeof key === 'object' && key !== null && isPlainObject(key)) return findByName(key);
    const count = value === undefined ? spread(key, 0) : spread(value, spread(key, 0));
    if (count !== columns.length) throw mismatch(phrase`The row has ${plain(plural(count, 'cell'))}`);
  }

  function cellOf(value: unknown): string {
    const cell = value === null || value === undefined ? '' : fieldText(value);
    return spreadsheet ? asText(cell) : cell;
  }

  function hasPlainEnds(cell: string): boolean {
    if (cell === '') return true;
    const first = cell.charCodeAt(0);
    // Some wide spaces start a formula.
    const isSuspect = first < 128 ? SUSPECT_STARTS[first] !== 0 : spreadsheet === true;
    return !isSuspect && cell.charCodeAt(cell.length - 1) !== SPACE;
  }

  /** Returns false for a cell that is left to `text`, as one of several lines is, which bears on the whole row. */
  function writeCell(out: LineBytes, value: unknown): boolean {
    if (value === null || (typeof value === 'number' && out.writeSmall(value))) return true;
    if (isLikeNumber(value)) return false;
    const given = typeof value === 'string' || value === undefined ? (value ?? '') : fieldText(value);
    if (hasPlainEnds(given) && out.writeShort(given, specials)) return true;
    const cell = cellOf(given);
    const text = written(cell);
    out.writeText(text);
    return text.length === cell.length || !LINE_BREAK.test(cell);
  }

  function write(out: LineBytes, key: unknown, value: unknown): boolean {
    findValues(key, value);
    const start = out.end;
    for (let index = 0; index < values.length; index++) {
      if (index > 0) out.writeByte(separator);
      if (!writeCell(out, values[index])) return false;
    }
    return out.end - start >= values.length;
  }

  // A bare number or date would make the header look like data.
  const names = (spreadsheet ? columns.map(asText) : columns).map((name) =>
    isValue(kindOf(name)) ? inQuotes(name) : written(name),
  );
  return {
    header: (spreadsheet ? '\ufeff' : '') + (header ? `${names.join(delimiter)}\n` : ''),
    ...(isUsual && { write }),
    text(key, value) {
      findValues(key, value);
      return row(values.map(cellOf));
    },
  };
}
