import { usageError } from '../errors/maptally-error.js';
import { recordFormat } from '../formats/output/record-formats.js';
import { numberText } from '../formats/output/value-text.js';
import { isPlainObject } from '../job/data.js';
import { csv, type Format } from '../job/formats.js';
import { describeValue } from '../text/printable.js';

/** A file's whole content, or its records: lines, JSON values, or CSV rows as objects or as arrays of cells. */
export type TestInput = string | Uint8Array | readonly unknown[];

const isRowObject = (record: unknown): record is object =>
  typeof record === 'object' && record !== null && isPlainObject(record);

function recordsText(records: readonly unknown[], format: Format): string {
  if (format.format === 'jsonl')
    return records.map((record) => `${recordFormat(format).text(record, undefined)}\n`).join('');
  const delimiter = format.format === 'csv' ? format.delimiter : undefined;
  const columns = [...new Set(records.filter(isRowObject).flatMap((row) => Object.keys(row)))];
  const header = format.format === 'csv' && format.header !== false && columns.length > 0;
  const named = recordFormat(csv({ columns, delimiter, header }));
  const decimal = format.format === 'csv' ? format.decimal : undefined;
  const cell = (value: unknown): unknown =>
    typeof value === 'number' && decimal ? numberText(value).replace('.', decimal) : value;
  const lines = records.map((record) => {
    if (typeof record === 'string') return record;
    if (format.format === 'csv' && isRowObject(record)) {
      const cells = Object.entries(record).map(([name, value]) => [name, cell(value)]);
      return named.text(Object.fromEntries(cells), undefined);
    }
    if (format.format === 'csv' && Array.isArray(record)) {
      return recordFormat(csv({ columns: record.map(String), delimiter, header: false })).text(
        record.map(cell),
        undefined,
      );
    }
    throw usageError(`The job reads ${format.format}(), so a record cannot be ${describeValue(record)}.`);
  });
  return named.header + lines.map((line) => `${line}\n`).join('');
}

/** The bytes of an input file, and the format that reads them. Only bytes have an encoding of their own. */
export function testFile(input: TestInput, format: Format): { content: string | Uint8Array; format: Format } {
  if (input instanceof Uint8Array) return { content: input, format };
  const asText = { ...format, encoding: undefined };
  if (typeof input === 'string') return { content: input, format: asText };
  const untitled = format.format === 'csv' && input.some(isRowObject) ? { ...asText, titleRows: 0 } : asText;
  return { content: recordsText(input, format), format: untitled };
}
