import { TEXT } from '../../../base/data/field-rules.js';
import { parseExactJson } from '../../../base/text/exact-json.js';
import type { FormatSides, TypedFormat } from '../format.js';
import { withoutFields } from '../partitions.js';
import type { WithSchema } from '../schema/schema.js';
import type { TextFormat, TextOptions } from '../text/text-input.js';
import { countLines, splitText, textFileOf } from '../text/text-input.js';
import type { LineFormat } from '../text/text-output.js';
import { textOutput } from '../text/text-output.js';
import { fieldText, jsonText } from '../text/value-text.js';
import { writeJson, writePair } from './write-json.js';

const JSONL: LineFormat = {
  header: '',
  write: (out, key, value) =>
    key !== undefined && (value === undefined ? writeJson(out, key) : writePair(out, key, value)),
  text(key, value) {
    if (key === undefined) return fieldText(key);
    return value === undefined ? jsonText(key) : `{"key":${jsonText(key)},"value":${jsonText(value)}}`;
  },
};

const AS_TEXT = textOutput(() => JSONL);

const SIDES: FormatSides<TextFormat<'objects'>> = {
  input: {
    ...{ rules: { encoding: TEXT }, hasFields: true, split: splitText, countLines },
    open: async (request) => (await import('./jsonl-reader.js')).openJsonl(request),
    fileOf: (input, format) => textFileOf(input, format, (record) => JSONL.text(record, undefined)),
  },
  output: {
    ...{ ...AS_TEXT, namesFields: true, partitionsKeep: 'values' },
    async linesOf(files, format, partitionBy) {
      const lines = await AS_TEXT.linesOf(files, format);
      return partitionBy ? lines.map((line) => jsonText(withoutFields(parseExactJson(line), partitionBy))) : lines;
    },
  },
};

/** One JSON value a line. Integers past 2^53 are bigints. */
export const jsonl: {
  <R>(options: TextOptions & WithSchema<R>): TypedFormat<R>;
  (options?: TextOptions): TextFormat<'objects'>;
} = Object.assign((options = {}) => ({ ...options, format: 'jsonl' }), SIDES);
