import { FLAG, invalidJob, isObject, type Rule, TEXTS } from '../../../base/data/field-rules.js';
import { isPlainObject } from '../../../base/data/values.js';
import { describeValue, quote } from '../../../base/text/printable.js';
import type { Format } from '../format.js';

const NAMED_TYPES = [
  ...['string', 'boolean', 'int32', 'int64', 'double'],
  ...['date', 'timestamp', 'timestamp_ntz', 'bytes', 'json'],
] as const;

export type NamedType = (typeof NAMED_TYPES)[number];

/** The type of a column of the output. Each can be null. */
export type ParquetType = NamedType | `decimal(${number},${number})`;

export interface ParquetOptions<Name extends string = string> {
  /** For input, the columns to read; by default, all. For output, each column's name and type. */
  columns?: readonly string[] | Readonly<Record<Name, ParquetType>>;
  /** The columns that a file of the input may lack though it has others in their place. True stands for all. */
  mayLack?: true | readonly string[];
  /** Compresses the pages of the output with gzip, in place of Snappy. */
  gzip?: boolean;
  /** Puts each record of an output in folders such as `day=2026-01-31`, by these fields. Reading gives them back. */
  partitionBy?: readonly NoInfer<Name>[];
}

export interface ParquetInput extends Format<'objects'> {
  readonly columns?: readonly string[];
}

export interface ParquetOutput extends Format {
  readonly columns: Readonly<Record<string, ParquetType>>;
}

/** The most that 16 bytes hold, and that other readers take. */
const MOST_DECIMAL_DIGITS = 38;

export function decimalOf(type: string): { precision: number; scale: number } | undefined {
  const [, precision = 0, scale = 0] = /^decimal\((\d+), ?(\d+)\)$/.exec(type)?.map(Number) ?? [];
  return precision >= 1 && precision <= MOST_DECIMAL_DIGITS && scale <= precision ? { precision, scale } : undefined;
}

export const INPUT_RULES = { columns: TEXTS };
export const OUTPUT_RULES = {
  gzip: FLAG,
  columns: [
    "an object of names and types, such as { id: 'string' }",
    (value) => isObject(value) && isPlainObject(value),
  ] as Rule,
};

/** Most readers of Parquet ignore letter case. */
function assertDifferent(side: string, names: readonly string[], comparable: (name: string) => string): void {
  if (new Set(names.map(comparable)).size === names.length) return;
  throw invalidJob(`The ${side} has a duplicate among its columns: ${names.map(quote).join(', ')}.`);
}

export const validateInput = ({ columns = [] }: ParquetInput): void => assertDifferent('input', columns, String);

export function validateOutput({ columns = {}, partitionBy }: ParquetOutput): void {
  const names = Object.keys(columns);
  if (names.length === 0)
    throw invalidJob('parquet() as output needs columns.', "Write parquet({ columns: { id: 'string', n: 'int64' } }).");
  assertDifferent('output', names, (name) => name.toLowerCase());
  for (const [name, type] of Object.entries(columns)) {
    if (name === '' || !name.isWellFormed()) throw invalidJob(`The output cannot have a column named ${quote(name)}.`);
    if (partitionBy?.includes(name) && (type === 'bytes' || type === 'json'))
      throw invalidJob(`partitionBy cannot have ${quote(name)}, since a folder's name cannot hold ${type}.`);
    if (NAMED_TYPES.includes(type as NamedType) || (typeof type === 'string' && decimalOf(type))) continue;
    throw invalidJob(
      `The type of the output's column ${quote(name)} cannot be ${describeValue(type)}.`,
      `The types are ${NAMED_TYPES.join(', ')} and decimal(p,s), with up to ${MOST_DECIMAL_DIGITS} digits.`,
    );
  }
}
