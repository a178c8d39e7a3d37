import { FLAG } from '../../../base/data/field-rules.js';
import type { Format, InputFormat, OutputFormat, TypedFormat, Untyped } from '../format.js';
import type { WithSchema } from '../schema/schema.js';

export interface PairsOptions {
  /** Compresses each block of the output, so the parts can still be split. */
  gzip?: boolean;
  /** Puts each record of an output in folders such as `day=2026-01-31`, by these fields. */
  partitionBy?: readonly string[];
}

// A job that has no pairs loads nothing below this file.
const reading = () => import('./input.js');
const inMemory = () => import('./in-memory.js');
let writing: typeof import('./output.js');

const input: InputFormat = {
  ...{ rules: {}, hasFields: true, byRow: true, positions: ['key', 'value'] },
  split: async (...file) => (await reading()).splitPairs(...file),
  open: async (request) => (await reading()).openPairs(request),
  fileOf: async (records, format) => ({ content: (await inMemory()).fileOf(records), format }),
};

const output: OutputFormat = {
  ...{ rules: { gzip: FLAG }, namesFields: true, partitionsKeep: 'records' },
  async load() {
    writing = await import('./output.js');
  },
  extension: () => '.pairs',
  createBuffer: () => new writing.PairBuffer(),
  createWriter: (sink, { gzip }: Format) => new writing.PairsWriter(sink, { gzip }),
  linesOf: async (files, _format, partitionBy) => (await inMemory()).linesOf(files, partitionBy),
};

/** A binary format that carries keys and values from one job to the next unchanged. `map` gets `[key, value]`. */
export const pairs: {
  <R>(options: PairsOptions & WithSchema<R>): TypedFormat<R>;
  <K = Untyped, V = Untyped>(options?: PairsOptions): TypedFormat<[key: K, value: V]>;
} = Object.assign((options = {}) => ({ ...options, format: 'pairs' }), { input, output });
