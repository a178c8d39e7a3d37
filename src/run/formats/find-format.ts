import type { Rule } from '../../base/data/field-rules.js';
import { assertFields, isObject, TEXTS } from '../../base/data/field-rules.js';
import { MAY_LACK } from './absent-fields.js';
import type { Format, FormatSides, InputFormat, OutputFormat, ReadRequest, RecordReader } from './format.js';
import { validatePartitions } from './partitions.js';
import * as registered from './registered.js';
import { SCHEMA } from './schema/schema.js';

const sidesOf = ({ format }: Format): FormatSides<Format> =>
  (registered as Record<string, unknown>)[format] as FormatSides<Format>;

export const inputOf = (format: Format): InputFormat => sidesOf(format).input;
export const outputOf = (format: Format): OutputFormat => sidesOf(format).output;

export async function openReader(request: ReadRequest): Promise<RecordReader> {
  const input = inputOf(request.format);
  if (!request.format.schema) return input.open(request);
  const { SchemaReader } = await import('./schema/schema-reader.js');
  return SchemaReader.open(request, input);
}

export const FORMAT: Rule = [
  `one of ${Object.keys(registered)
    .map((name) => `${name}()`)
    .join(', ')}`,
  (value) => isObject(value) && Object.hasOwn(registered, value.format as string),
];

export function validateFormat(given: unknown, side: 'input' | 'output'): asserts given is Format {
  assertFields('A job', { [side]: given }, { [side]: FORMAT });
  const { format, ...options } = given as Format;
  const { rules, validate } = sidesOf({ format })[side];
  assertFields(
    `${format}() as ${side}`,
    options,
    side === 'input' ? { ...rules, schema: SCHEMA, mayLack: MAY_LACK } : { ...rules, partitionBy: TEXTS },
  );
  validate?.(given as Format);
  if (options.partitionBy) validatePartitions(given as Format);
}
