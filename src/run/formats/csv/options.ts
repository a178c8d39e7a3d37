import type { Rule } from '../../../base/data/field-rules.js';
import { FLAG, isObject, TEXT, TEXTS, whole } from '../../../base/data/field-rules.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain } from '../../../base/text/phrase.js';
import { quote } from '../../../base/text/printable.js';
import type { Format } from '../format.js';
import type { TextOptions } from '../text/text-input.js';

/** A column's name or, once `header` says which kind of file it is, its position from 0. */
export type Column = string | number;

export interface CsvRow {
  /** The cell's text. */
  get(column: Column): string;
  /** The cell as a number, or null if it is empty. Throws for any other text, and for an integer past 2^53. */
  number(column: Column): number | null;
  /** Like `number`, but undefined where that would throw. */
  tryNumber(column: Column): number | null | undefined;
  /** The cell as a whole number of any size, or null if it is empty. Throws for any other text. */
  bigint(column: Column): bigint | null;
  /** Whether this row's file has the column. */
  has(column: Column): boolean;
  toObject(): Record<string, string>;
  toArray(): string[];
}

export interface CsvOptions extends TextOptions {
  /** One character. By default, the comma, semicolon, tab or bar that the top of each input file shows; for output, a comma. */
  delimiter?: string;
  /** Whether files start with a header. Saying so also allows columns by position. */
  header?: boolean;
  /** The columns of the output, or the names for input that has `header: false`. */
  columns?: readonly string[];
  /** Columns that every input file must have. They are checked before any task starts. */
  require?: readonly string[];
  /** How many lines stand above the header. By default they are found from the top of each file. */
  titleRows?: number;
  /** How many lines stand below the table, not counting empty ones at the very end. 0 says that a last row that looks like totals is data. */
  footerRows?: number;
  /** Which rows are totals or subtotals, to be passed over: by column, the labels that mark them, in which `*` is any text. False reads all such rows as data. */
  totalRows?: false | Readonly<Record<string, string | readonly string[]>>;
  /** True reads a file that has nothing in it, not even a header, as one without records. By default it stops the job. */
  emptyFiles?: boolean;
  /** False reads a row that looks like the header as data. True passes over it, even in a file of one column. */
  repeatedHeaders?: boolean;
  /** The character that makes the next one text, such as the backslash that MySQL writes. */
  escape?: string;
  /** What comment lines start with, such as '#'. */
  comment?: string;
  /** For output that people will open: adds a byte order mark, and keeps text that a spreadsheet would run as text. */
  spreadsheet?: boolean;
  /** Reads missing cells as empty and accepts extra ones. By default such a row is unreadable. */
  ragged?: boolean;
  /** False keeps the spaces around unquoted cells. */
  trim?: boolean;
  /** False reads quotes as ordinary text. True trusts them even around lines that look like rows. */
  quotes?: boolean;
  /** The decimal mark for `row.number`. The default is a point, unless the file leaves 1.200 open to doubt. */
  decimal?: '.' | ',';
  /** The mark between groups of three digits, such as ',', '.', ' ' or "'". By default there is none. */
  thousands?: string;
}

export interface CsvFormat extends Format<'rows'>, Readonly<CsvOptions> {
  readonly columns?: readonly string[];
}

const CHARACTER: Rule = [
  'one character other than a quote or a line break',
  (value) => typeof value === 'string' && /^[^"\r\n]$/.test(value),
];

const LABELS: Rule = [
  "false, or labels by column such as { shop: 'Subtotal' }",
  (value) =>
    value === false ||
    (isObject(value) && !Array.isArray(value) && Object.values(value).every((labels) => TEXTS[1]([labels].flat()))),
];

const CSV_RULES = { delimiter: CHARACTER, header: FLAG, columns: TEXTS };
export const CSV_OUTPUT_RULES = { gzip: FLAG, ...CSV_RULES, spreadsheet: FLAG };
export const CSV_INPUT_RULES = {
  encoding: TEXT,
  ...CSV_RULES,
  require: TEXTS,
  titleRows: whole(0, 10_000),
  footerRows: whole(0, 10_000),
  totalRows: LABELS,
  emptyFiles: FLAG,
  repeatedHeaders: FLAG,
  escape: CHARACTER,
  comment: [
    'text on one line that starts with neither a quote nor a space',
    (value) => typeof value === 'string' && /^[^"\s][^\r\n]*$/.test(value),
  ] as Rule,
  ragged: FLAG,
  trim: FLAG,
  quotes: FLAG,
  decimal: ["'.' or ','", (value) => value === '.' || value === ','] as Rule,
  thousands: ['one character other than a digit', (value) => typeof value === 'string' && /^\D$/.test(value)] as Rule,
};

const invalidFormat = (problem: Phrase, advice?: Phrase): MaptallyError =>
  new MaptallyError('INVALID_JOB', problem, { advice });

export function validateCsvInput(format: CsvFormat): void {
  const { columns, header, delimiter, decimal = '.', thousands } = format;
  if (columns && header === undefined) {
    throw invalidFormat(
      phrase`csv({ columns }) as input must say whether the files have a header.`,
      phrase`Add header: false, or header: true to read past the header and use these names.`,
    );
  }
  if (header === false && format.repeatedHeaders) {
    throw invalidFormat(phrase`csv({ repeatedHeaders: true }) needs a header, but the job says header: false.`);
  }
  if (thousands === decimal) {
    throw invalidFormat(phrase`csv() has ${plain(quote(decimal))} as both its decimal and its thousands mark.`);
  }
  for (const option of ['escape', 'comment'] as const) {
    const mark = format[option]?.[0];
    if (mark === undefined || !(delimiter ?? ',;\t|').includes(mark) || (!delimiter && option === 'comment')) continue;
    throw invalidFormat(phrase`csv() cannot have ${plain(quote(mark))} as both its ${plain(option)} and a delimiter.`);
  }
}

export function validateCsvOutput(output: CsvFormat): void {
  if (!output.columns?.length)
    throw invalidFormat(phrase`csv() as output needs columns.`, phrase`Write csv({ columns: ['a', 'b'] }).`);
  if (new Set(output.columns.map((name) => name.trim().toLowerCase())).size < output.columns.length) {
    throw invalidFormat(phrase`The output has a duplicate among its columns: ${output.columns.map(quote).join(', ')}.`);
  }
}
