import { unreadableInput } from '../../errors/maptally-error.js';
import type { CsvFormat } from '../../job/formats.js';
import { quote } from '../../text/printable.js';
import { lineEndIn } from '../record-reader.js';
import { cellsOf, type Dialect, parseRow } from './parse-row.js';

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLE_ROWS = 100;
export const MOST_TITLE_ROWS = 20;

export interface SampleRow {
  cells: string[];
  /** As it stands in the file, without its line break. */
  text: string;
  /** How many cells have text. */
  filled: number;
  /** Lines above the row, and lines in it. */
  line: number;
  lines: number;
  wellFormed: boolean;
  /** Whether the row above it is one that a reader passes over as empty. */
  afterGap: boolean;
}

/** The top of a file as one delimiter reads it. */
export interface Reading {
  dialect: Dialect;
  /** The rows above the table, empty ones included. */
  above: SampleRow[];
  /** The rows of the table that have text; the first is its header, if it has one. */
  table: SampleRow[];
}

/** The text at the top of a file, and the number of lines that were cut off before it. */
export interface Sample {
  text: string;
  linesBefore: number;
}

function rowsOf({ text, linesBefore }: Sample, dialect: Dialect): SampleRow[] {
  const rows: SampleRow[] = [];
  for (let at = 0, line = linesBefore, withText = 0; at < text.length && withText < SAMPLE_ROWS; ) {
    const parsed = parseRow(text, at, dialect);
    const wellFormed = typeof parsed !== 'string';
    const { next, lines } = wellFormed ? parsed : { next: lineEndIn(text, at), lines: 1 };
    const cells = wellFormed ? cellsOf(text, at, parsed.ends, dialect) : [text.slice(at, next).trim()];
    const filled = cells.filter((cell) => cell.trim() !== '').length;
    const afterGap = rows.at(-1)?.filled === 0 && !rows.at(-1)!.text.includes('"');
    rows.push({ cells, afterGap, text: text.slice(at, next).trim(), filled, line, lines, wellFormed });
    if (filled > 0) withText++;
    line += lines;
    at = next;
  }
  return rows;
}

/** The commonest number of cells; of several, the largest. */
function usualWidth(rows: readonly SampleRow[]): number {
  const counts = new Map<number, number>();
  for (const { cells, filled } of rows) if (filled > 0) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort(([a, timesA], [b, timesB]) => timesB - timesA || b - a)[0]?.[0] ?? 0;
}

export const isNumber = (cell: string | undefined): boolean => /^[+-]?\d+([.,]\d+)*$/.test(cell ?? '');

/** Whether a row is all text above a row that has numbers, as a header often is and a row of data seldom. */
export function headsNumbers(row: SampleRow | undefined, below: SampleRow | undefined): boolean {
  return (
    !!row &&
    !!below &&
    !row.cells.some(isNumber) &&
    row.cells.some((cell, at) => cell !== '' && isNumber(below.cells[at]))
  );
}

/**
 * A title starts in the first column and fills at most half of the table's width; or it is narrower than the table,
 * and an empty row or an evident header sets it apart.
 */
function countTitles(rows: readonly SampleRow[], ragged: boolean): number {
  const width = usualWidth(rows);
  const fullest = Math.max(...rows.map(({ cells, filled }) => (cells.length === width ? filled : 0)));
  const firstFull = rows.findIndex(({ cells, filled }) => cells.length === width && filled === fullest);
  const lastEmpty = rows.findLastIndex(({ filled }, index) => filled === 0 && index < firstFull);
  const isSetApart = ({ cells, filled }: SampleRow, index: number): boolean =>
    (index < lastEmpty && filled < fullest && !headsNumbers(rows[index], rows[firstFull])) ||
    (index < firstFull && cells.length < width && !ragged && headsNumbers(rows[firstFull], rows[firstFull + 1]));
  const isTitle = (row: SampleRow, index: number): boolean =>
    row.cells[0] !== '' && ((ragged ? row.filled === 1 : 2 * row.filled <= width) || isSetApart(row, index));
  const header = rows.findIndex((row, index) => row.filled > 0 && !isTitle(row, index));
  const found = width > 1 && header >= 0 && header <= MOST_TITLE_ROWS;
  // A header is as wide as its table, give or take a trailing separator.
  return found && (ragged || Math.abs(rows[header]!.cells.length - width) <= 1) ? header : 0;
}

/** A sheet whose table starts in a later column is saved with empty cells before every row. */
function withoutMargin(rows: readonly SampleRow[]): readonly SampleRow[] {
  const starts = rows.filter(({ filled }) => filled > 0).map(({ cells }) => cells.findIndex((cell) => cell !== ''));
  const margin = starts.length > 0 ? Math.min(...starts) : 0;
  return rows.map((row) => ({ ...row, cells: row.cells.slice(margin) }));
}

function readWith(sample: Sample, delimiter: string, format: CsvFormat): Reading {
  const dialect = { delimiter: delimiter.charCodeAt(0), quotes: format.quotes ?? true, trim: format.trim ?? true };
  const rows = rowsOf(sample, dialect);
  const mayHaveTitles = format.header !== false && format.titleRows === undefined;
  const titles = mayHaveTitles ? countTitles(withoutMargin(rows), format.ragged ?? false) : 0;
  const first = rows.findIndex(({ filled }, index) => index >= titles && filled > 0);
  const above = first < 0 ? rows : rows.slice(0, first);
  return { dialect, above, table: rows.slice(above.length).filter(({ filled }) => filled > 0) };
}

/** Whether a row has as many cells as the first of its table, give or take a trailing separator. */
function fits({ cells }: SampleRow, { table }: Reading): boolean {
  const head = table[0]!.cells;
  const longer = cells.length > head.length ? cells : head;
  return cells.length === head.length || (Math.abs(cells.length - head.length) === 1 && longer.at(-1) === '');
}

const fitShare = (reading: Reading): number =>
  reading.table.filter((row) => fits(row, reading)).length / reading.table.length;

/** Whether `reading` finds a table that starts among the rows that `other` takes for titles. */
function startsAbove(reading: Reading, other: Reading): boolean {
  const [first, second] = reading.table;
  return (
    first!.line < other.table[0]!.line && second !== undefined && fits(second, reading) && fitShare(reading) >= 0.5
  );
}

/** Finds the delimiter, unless it is given, and the rows above the table. */
export function sniff(path: string, sample: Sample, format: CsvFormat): Reading {
  if (format.delimiter !== undefined) return readWith(sample, format.delimiter, format);
  const all = DELIMITERS.filter((delimiter) => sample.text.includes(delimiter))
    .map((delimiter) => readWith(sample, delimiter, format))
    .filter(({ table }) => (table[0]?.cells.length ?? 0) > 1)
    // One column of numbers with decimal commas is no table under a title.
    .filter(
      ({ dialect, above }) =>
        dialect.delimiter !== format.decimal?.charCodeAt(0) || !above.some(({ filled }) => filled > 0),
    );
  const [best, second] = all
    .filter((reading) => !all.some((other) => startsAbove(other, reading)))
    .sort((a, b) => fitShare(b) - fitShare(a));
  if (!best) return readWith(sample, format.decimal === ',' ? ';' : ',', format);
  if (!second || fitShare(second) < fitShare(best)) return best;
  const [one, other] = [best, second].map(({ dialect }) => quote(String.fromCharCode(dialect.delimiter)));
  throw unreadableInput(
    `${path} reads equally well with ${one} or ${other} between its cells.`,
    `Say which, as in csv({ delimiter: ${other} }).`,
  );
}
