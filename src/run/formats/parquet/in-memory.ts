import { isObject } from '../../../base/data/field-rules.js';
import { isPlainObject } from '../../../base/data/values.js';
import { usageError } from '../../../base/errors/maptally-error.js';
import { phrase } from '../../../base/text/phrase.js';
import { describeValue } from '../../../base/text/printable.js';
import { MemorySink, textsOf } from '../binary/in-memory.js';
import type { ParquetInput, ParquetOutput, ParquetType } from './options.js';
import { openParquet } from './reading/input.js';
import { ParquetWriter, RowBuffer } from './writing/output.js';

// Parquet for `testJob`, which takes and gives records.

/** Enough for it to try a job on many splits. */
const ROW_GROUPS = 24;

/** The first that holds all of a column's values gives them back as they were. */
const TYPES: [ParquetType, (value: unknown) => boolean][] = [
  ['string', (value) => typeof value === 'string'],
  ['boolean', (value) => typeof value === 'boolean'],
  ['double', (value) => typeof value === 'number'],
  [
    'int64',
    (value) => Number.isSafeInteger(value) || (typeof value === 'bigint' && BigInt.asIntN(64, value) === value),
  ],
  ['bytes', (value) => value instanceof Uint8Array],
  ['timestamp', (value) => value instanceof Date],
  ['json', () => true],
];

function asRow(record: unknown): Record<string, unknown> {
  if (isObject(record) && isPlainObject(record)) return record;
  throw usageError(
    phrase`The job reads parquet(), so a record cannot be ${describeValue(record)}.`,
    phrase`Give it a list of objects, or the bytes of a Parquet file.`,
  );
}

export function fileOf(input: string | readonly unknown[], { columns = [] }: ParquetInput): Buffer {
  const rows = (typeof input === 'string' ? [input] : input).map(asRow);
  const names = new Set(rows.length > 0 ? rows.flatMap(Object.keys) : columns);
  const typeOf = (name: string): ParquetType =>
    TYPES.find(([, holds]) =>
      rows.every((row) => !Object.hasOwn(row, name) || (row[name] ?? null) === null || holds(row[name])),
    )![0];
  const format: ParquetOutput = {
    format: 'parquet',
    columns: Object.fromEntries(Array.from(names, (name) => [name, typeOf(name)])),
  };
  const sink = new MemorySink();
  const buffer = new RowBuffer(format);
  for (const row of rows) buffer.add(row, undefined);
  const writer = new ParquetWriter(sink, format, { groupRows: Math.ceil(rows.length / ROW_GROUPS) });
  writer.write(buffer.take());
  writer.close();
  return sink.content();
}

/** Each row as a line of JSON. */
export const linesOf = (files: readonly Buffer[]): Promise<string[]> =>
  textsOf(files, { format: 'parquet' }, openParquet);
