import { isPlainObject } from '../../../base/data/values.js';
import { textFileOf } from '../text/text-input.js';
import { numberText } from '../text/value-text.js';
import { csvFormat } from './csv-output.js';
import type { CsvFormat } from './options.js';
import { comparableName } from './rows/columns.js';

const isRowObject = (record: unknown): record is object =>
  typeof record === 'object' && record !== null && isPlainObject(record);

function holdsOwnNames(row: object): boolean {
  const names = Object.keys(row).map(comparableName);
  return names.length > 0 && Object.values(row).every((cell) => names.includes(comparableName(String(cell))));
}

/** Rows that are given as cells were written here, so nothing about them is open to doubt. */
function settled(format: CsvFormat, records: readonly unknown[]): CsvFormat {
  const hasLines = records.some((record) => typeof record === 'string');
  const written = { quotes: true, escape: undefined, decimal: format.decimal ?? '.' } as const;
  const objects = records.filter(isRowObject);
  const bare = {
    titleRows: 0,
    footerRows: 0,
    totalRows: format.totalRows ?? false,
    ...(!hasLines && { comment: undefined }),
  };
  return {
    ...format,
    ...(!hasLines && written),
    ...(objects.length > 0 && bare),
    ...(records.every((record) => record === '') && { header: false }),
    // Saying so also allows positions, which must not pass in a test and then fail in a run.
    ...(objects.some(holdsOwnNames) && { repeatedHeaders: false }),
  };
}

/** A record is a line, or a row as an object or as an array of cells. */
export function csvFileOf(
  input: string | readonly unknown[],
  format: CsvFormat,
): { content: string; format: CsvFormat } {
  const records = typeof input === 'string' ? [input] : input;
  const { delimiter, decimal } = format;
  const columns = [...new Set(records.filter(isRowObject).flatMap((row) => Object.keys(row)))];
  const named = csvFormat({ columns, delimiter, header: format.header !== false && columns.length > 0 });
  const cell = (value: unknown): unknown =>
    typeof value === 'number' && decimal ? numberText(value).replace('.', decimal) : value;
  const file = textFileOf(input, settled(format, records), (record) => {
    if (isRowObject(record))
      return named.text(
        Object.fromEntries(Object.entries(record).map(([name, value]) => [name, cell(value)])),
        undefined,
      );
    if (!Array.isArray(record)) return typeof record === 'string' ? record : undefined;
    return csvFormat({ columns: record.map(String), delimiter, header: false }).text(record.map(cell), undefined);
  });
  return { ...file, content: named.header + file.content };
}
