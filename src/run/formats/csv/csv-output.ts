import { isPlainObject } from '../../../base/data/values.js';
import { type MaptallyError, misuse } from '../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../base/text/phrase.js';
import { plural } from '../../../base/text/units.js';
import { quotedList } from '../text/quoted-list.js';
import type { LineFormat } from '../text/text-output.js';
import { fieldText, isTuple, undefinedOutput } from '../text/value-text.js';
import { isValue, kindOf } from './layout/cell-kinds.js';
import type { CsvOptions } from './options.js';
import { LINE_BREAK } from './rows/parse-row.js';

/** Cells with any of the usual delimiters are quoted, so that a reader that looks for the delimiter is not misled. Bare dashes would underline the header. */
const NEEDS_QUOTES = /[",;\t|\r\n]|^[ \ufeff]|^:?---| $/;
/** What a spreadsheet would run, unless it is only a number with a sign. */
const FORMULA = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/;
const SIGNED_NUMBER = /^[+-]\d+(?:[.,]\d+)?(?:e[+-]?\d+)?$/i;

const inQuotes = (cell: string): string => `"${cell.replaceAll('"', '""')}"`;
const asText = (cell: string): string => (FORMULA.test(cell) && !SIGNED_NUMBER.test(cell) ? `'${cell}` : cell);

export function csvFormat({ columns = [], delimiter = ',', header = true, spreadsheet }: CsvOptions): LineFormat {
  const known = new Set(columns);
  const written = (cell: string): string =>
    NEEDS_QUOTES.test(cell) || cell.includes(delimiter) ? inQuotes(cell) : cell;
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
      const cell = written(cells[index]!);
      hasLines ||= cell.length > cells[index]!.length && LINE_BREAK.test(cell);
      text += index > 0 ? delimiter + cell : cell;
    }
    // Quotes around every cell show that they are meant.
    if (hasLines && looksLikeRows(text)) return cells.map(inQuotes).join(delimiter);
    // A row of bare separators would be passed over as empty.
    return text.length < cells.length ? `""${text}` : text;
  }

  function byName(fields: Record<string, unknown>): unknown[] {
    const unknown = Object.keys(fields).find((name) => !known.has(name));
    if (unknown !== undefined) throw mismatch(phrase`The row has a field ${quoted(unknown)}`);
    return columns.map((name) => (Object.hasOwn(fields, name) ? fields[name] : null));
  }

  function byPosition(given: unknown[]): unknown[] {
    const values: unknown[] = [];
    for (const item of given) {
      if (isTuple(item)) values.push(...item);
      else values.push(item);
    }
    if (values.length !== columns.length) throw mismatch(phrase`The row has ${plain(plural(values.length, 'cell'))}`);
    return values;
  }

  // A bare number or date would make the header look like data.
  const names = (spreadsheet ? columns.map(asText) : columns).map((name) =>
    isValue(kindOf(name)) ? inQuotes(name) : written(name),
  );
  return {
    header: (spreadsheet ? '\ufeff' : '') + (header ? `${names.join(delimiter)}\n` : ''),
    text(key, value) {
      if (key === undefined) throw undefinedOutput();
      const isObject = value === undefined && typeof key === 'object' && key !== null && isPlainObject(key);
      const values = isObject ? byName(key) : byPosition(value === undefined ? [key] : [key, value]);
      const cells = values.map((item) => (item === null || item === undefined ? '' : fieldText(item)));
      return row(spreadsheet ? cells.map(asText) : cells);
    },
  };
}
