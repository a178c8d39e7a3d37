import type { Format, InputFormat, OutputFormat, TypedFormat } from '../format.js';
import type { WithSchema } from '../schema/schema.js';
import {
  INPUT_RULES,
  OUTPUT_RULES,
  type ParquetInput,
  type ParquetOptions,
  type ParquetOutput,
  validateInput,
  validateOutput,
} from './options.js';

// A job that has no Parquet loads nothing below this file.
const reading = () => import('./reading/input.js');
const inMemory = () => import('./in-memory.js');
let writing: typeof import('./writing/output.js');

const input: InputFormat<ParquetInput> = {
  ...{ rules: INPUT_RULES, validate: validateInput, hasFields: true, byRow: true },
  split: async (...file) => (await reading()).splitByRowGroups(...file),
  open: async (request) => (await reading()).openParquet(request),
  survey: async (files, earlier) => (await reading()).survey(files, earlier),
  fileOf: async (records, format) => ({ content: (await inMemory()).fileOf(records, format), format }),
};

const output: OutputFormat<ParquetOutput> = {
  ...{ rules: OUTPUT_RULES, validate: validateOutput, partitionsKeep: 'description' },
  async load() {
    writing = await import('./writing/output.js');
  },
  extension: () => '.parquet',
  createBuffer: (format) => new writing.RowBuffer(format),
  createFieldFinder: (format) => writing.fieldFinder(format),
  createWriter: (sink, format, partition) => new writing.ParquetWriter(sink, format, { partition }),
  linesOf: async (files) => (await inMemory()).linesOf(files),
};

/** Input: each row is a plain object. Output: a row of typed columns for each `emit`. */
export const parquet: {
  <R>(options: { columns?: readonly string[] } & WithSchema<R>): TypedFormat<R>;
  <Name extends string>(options?: ParquetOptions<Name>): Format<'objects'>;
} = Object.assign((options = {}) => ({ ...options, format: 'parquet' }), { input, output });
