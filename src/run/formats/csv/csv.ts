import type { Format, FormatSides, TypedFormat } from '../format.js';
import type { WithSchema } from '../schema/schema.js';
import { countLines, splitText } from '../text/text-input.js';
import { textOutput } from '../text/text-output.js';
import { csvFormat } from './csv-output.js';
import type { CsvFormat, CsvOptions } from './options.js';
import { CSV_INPUT_RULES, CSV_OUTPUT_RULES, validateCsvInput, validateCsvOutput } from './options.js';
import { csvFileOf } from './test-file.js';

const writesHeader = (writer: Format): boolean => writer.format === 'csv' && (writer as CsvFormat).header !== false;

const SIDES: FormatSides<CsvFormat> = {
  input: {
    ...{ rules: CSV_INPUT_RULES, validate: validateCsvInput, hasFields: true, countLines },
    open: async (request) => (await import('./open-csv.js')).openCsv(request),
    // A line break may lie inside a quoted cell.
    split: async (...file) => (await splitText(...file)).map((split, index) => ({ ...split, guessesStart: index > 0 })),
    survey: async (files) => (await import('./expected-header.js')).assertExpectedHeaders(files),
    agreeWithWriters: (writers) => writers.every(writesHeader) || undefined,
    checksAhead: ({ require }) => require !== undefined,
    fileOf: csvFileOf,
  },
  output: { ...textOutput<CsvFormat>(csvFormat), rules: CSV_OUTPUT_RULES, validate: validateCsvOutput },
};

/** Input: each row is a `CsvRow`. Output: a header in each part, then a row for each `emit`. */
export const csv: {
  <R>(options: CsvOptions & WithSchema<R>): TypedFormat<R>;
  (options?: CsvOptions): CsvFormat;
} = Object.assign((options = {}) => ({ ...options, format: 'csv' }), SIDES);
