import { invalidValue, MaptallyError } from '../../errors/maptally-error.js';
import { isPlainObject } from '../../job/data.js';
import type { CsvFormat, Format } from '../../job/formats.js';
import { quote } from '../../text/printable.js';
import { plural } from '../../text/units.js';
import { comparableName } from '../csv/columns.js';
import { isNumber } from '../csv/sniff.js';
import { fieldText, isTuple, jsonText } from './value-text.js';

export interface RecordFormat {
  /** What each part starts with. */
  header: string;
  /** One record, without its line break. An undefined value means that only one thing was emitted. */
  text(key: unknown, value: unknown): string;
}

const WAY_OUT = 'Write the output with jsonl() or csv(), or replace the character.';

/** Up to here, one search for all that a field may be refused for is faster than a search for each. */
const SHORT_FIELD = 32;
const SUSPECT = /[\t\n\r\ud800-\udfff]/;

function lineField(value: unknown, tabsAllowed: boolean): string {
  if (typeof value === 'string' && value.length <= SHORT_FIELD && !SUSPECT.test(value)) return value;
  if (typeof value === 'number') return fieldText(value);
  if (isTuple(value)) return tupleFields(value);
  const text = fieldText(value);
  if (text.includes('\n') || text.includes('\r')) {
    throw invalidValue(`The text ${quote(text)} holds a line break, so it would not read back as one line.`, WAY_OUT);
  }
  if (!tabsAllowed && text.includes('\t')) {
    throw invalidValue(`The text ${quote(text)} holds a tab, so it would not read back as one key or field.`, WAY_OUT);
  }
  return text;
}

function tupleFields(tuple: readonly unknown[]): string {
  let text = '';
  for (let index = 0; index < tuple.length; index++)
    text += `${index > 0 ? '\t' : ''}${lineField(tuple[index], false)}`;
  return text;
}

const LINES: RecordFormat = {
  header: '',
  text: (key, value) =>
    value === undefined ? lineField(key, true) : `${lineField(key, false)}\t${lineField(value, true)}`,
};

const JSONL: RecordFormat = {
  header: '',
  text(key, value) {
    if (key === undefined) return fieldText(key);
    return value === undefined ? jsonText(key) : `{"key":${jsonText(key)},"value":${jsonText(value)}}`;
  },
};

/** Cells with any of the usual delimiters are quoted, so that a reader that looks for the delimiter is not misled. */
const NEEDS_QUOTES = /[",;\t|\r\n]|^[ \ufeff]| $/;

function csvFormat({ columns = [], delimiter = ',', header = true }: CsvFormat): RecordFormat {
  const known = new Set(columns);
  const names = columns.map(comparableName);
  const quoted = (cell: string): string =>
    NEEDS_QUOTES.test(cell) || cell.includes(delimiter) ? `"${cell.replaceAll('"', '""')}"` : cell;
  const row = (cells: readonly string[]): string => {
    let text = quoted(cells[0] ?? '');
    for (let index = 1; index < cells.length; index++) text += delimiter + quoted(cells[index]!);
    // A row of bare separators would be passed over as empty.
    return text.length < cells.length ? `""${text}` : text;
  };
  const mismatch = (problem: string): MaptallyError =>
    new MaptallyError('INVALID_VALUE', `${problem}, but the output's columns are ${columns.map(quote).join(', ')}.`);

  function byName(fields: Record<string, unknown>): unknown[] {
    const unknown = Object.keys(fields).find((name) => !known.has(name));
    if (unknown !== undefined) throw mismatch(`The row has a field ${quote(unknown)}`);
    return columns.map((name) => (Object.hasOwn(fields, name) ? fields[name] : null));
  }

  function byPosition(given: unknown[]): unknown[] {
    const values: unknown[] = [];
    for (const item of given) {
      if (isTuple(item)) values.push(...item);
      else values.push(item);
    }
    if (values.length !== columns.length) throw mismatch(`The row has ${plural(values.length, 'cell')}`);
    return values;
  }

  return {
    // A bare number would make the header look like data.
    header: header ? `${columns.map((name) => (isNumber(name) ? `"${name}"` : quoted(name))).join(delimiter)}\n` : '',
    text(key, value) {
      if (key === undefined) return fieldText(key);
      const isObject = value === undefined && typeof key === 'object' && key !== null && isPlainObject(key);
      const values = isObject ? byName(key) : byPosition(value === undefined ? [key] : [key, value]);
      const cells = values.map((item) => (item === null || item === undefined ? '' : fieldText(item)));
      const likeHeader =
        cells.length === 1 ? cells[0] === columns[0] : cells.every((cell) => names.includes(comparableName(cell)));
      if (header && likeHeader && new Set(cells.map(comparableName)).size === cells.length) {
        const advice = 'If it is the header of the input, read that with csv(). Otherwise rename the columns.';
        throw invalidValue('The row is the same as the header, so it would not read back as a row.', advice);
      }
      return row(cells);
    },
  };
}

export function recordFormat(format: Format): RecordFormat {
  if (format.format === 'csv') return csvFormat(format);
  return format.format === 'jsonl' ? JSONL : LINES;
}
