import {
  assertFields,
  CALLBACK,
  FLAG,
  invalidJob,
  isObject,
  type Rule,
  SYNCHRONOUS,
  TEXT,
  TEXTS,
  whole,
} from '../../base/data/field-rules.js';
import { isPlainObject } from '../../base/data/values.js';
import { MaptallyError } from '../../base/errors/maptally-error.js';
import { LIMITS } from '../../base/settings/limits.js';
import { describeValue, quote } from '../../base/text/printable.js';
import { FORMAT, inputOf, validateFormat } from '../formats/find-format.js';
import { jsonWithout } from '../formats/jsonl/hide-fields.js';
import type { Job } from './job.js';
import { inputsOf } from './job.js';
import { isPipeline, jobOfStep, type Pipeline } from './pipeline.js';
import { REDUCE, validateAggregates } from './validate-aggregates.js';

/** A name must suit a check, a command line and a folder, on a disk that may ignore letter case. */
export const isName = (name: string): boolean => /^(?!part-)[A-Za-z][\w-]*$/.test(name);

function named(what: string, holds: Rule[1]): Rule {
  const suits = (names: string[]): boolean =>
    names.length > 0 && names.every(isName) && new Set(names.map((name) => name.toLowerCase())).size === names.length;
  return [
    `an object with ${what} under each name, where a name is a letter and then letters, digits, _ or -, does not start with part-, and differs from the others in more than letter case`,
    (value) => isObject(value) && suits(Object.keys(value)) && Object.values(value).every(holds),
  ];
}

const RETRY_RULES = { times: whole(0, 100), delayMs: whole(0, 3_600_000) };

const JOB_RULES: Record<keyof Job & string, Rule> = {
  name: TEXT,
  input: FORMAT,
  output: FORMAT,
  map: CALLBACK,
  inputs: named('from(format, map)', (input) => isObject(input) && FORMAT[1](input.format) && CALLBACK[1](input.map)),
  outputs: named('a format', FORMAT[1]),
  concurrency: whole(1, LIMITS.concurrency),
  retry: ['an object such as { times: 3, delayMs: 200 }', (value) => isObject(value) && value.times !== undefined],
  reduce: REDUCE,
  combine: SYNCHRONOUS,
  partition: SYNCHRONOUS,
  reducers: whole(0, LIMITS.reducers),
  groupPrefix: whole(1, 1000),
  beforeMap: CALLBACK,
  afterMap: CALLBACK,
  beforeReduce: CALLBACK,
  afterReduce: CALLBACK,
  checks: TEXTS,
  skip: ["a number or a percentage such as '0.1%'", (value) => typeof value === 'number' || typeof value === 'string'],
  samples: FLAG,
  mask: [
    'a list of columns or fields, or a synchronous function',
    (value) => SYNCHRONOUS[1](value) || (TEXTS[1](value) && (value as string[]).length > 0),
  ],
  params: [
    'an object of texts, numbers or booleans',
    (value) => isObject(value) && isPlainObject(value) && Object.values(value).every(isParamDefault),
  ],
};

const isParamDefault = (value: unknown): boolean => ['string', 'number', 'boolean', 'undefined'].includes(typeof value);

/** Whether a mask names this very field. A record that has the mask's own name too is not searched for a misspelling. */
function isNamedBy(mask: readonly string[], field: string): boolean {
  const names = mask.flatMap((path) => (path.includes('*') ? path : [path, path.split('.').at(-1)!]));
  return names.some((name) => JSON.parse(jsonWithout(JSON.stringify({ [name]: 0, [field]: 0 }), [name])!)[field] !== 0);
}

/** The names of files are shown and stored everywhere, so no mask could keep such a field private. */
function assertNoMaskedPartition({ mask, output, outputs = {} }: Job): void {
  const fields = [output, ...Object.values(outputs)].flatMap((format) => format?.partitionBy ?? []);
  const masked = Array.isArray(mask) ? fields.find((field) => isNamedBy(mask, field)) : undefined;
  if (masked === undefined) return;
  throw invalidJob(
    `partitionBy would put the masked field ${quote(masked)} into the names of folders, which are not private.`,
    'Partition by another field.',
  );
}

function assertNothingIgnored(job: Job): void {
  const { reduce, combine, mask, inputs, params = {} } = job;
  const formats = Object.values(inputsOf(job)).map(({ format }) => format);
  const own = (['input', 'map', 'combine'] as const).find((field) => job[field] !== undefined);
  if (inputs && own) {
    const advice = own === 'combine' ? 'Use an aggregate.' : 'Give each input its format and its map with from().';
    throw invalidJob(`A job with inputs cannot have ${own}.`, advice);
  }
  if (combine && !reduce) {
    throw invalidJob(
      'The job has combine but no reduce, so its output would depend on how often combine ran.',
      'Add reduce, or remove combine.',
    );
  }
  if (Array.isArray(mask) && !formats.some((format) => inputOf(format).hasFields))
    throw invalidJob(
      `mask names fields, but ${formats[0]!.format}() has none.`,
      'Give mask a function, or read csv(), jsonl() or parquet().',
    );
  const setting = Object.keys(params).find((name) => /^(mapred(uce)?|maptally)\./.test(name));
  if (setting !== undefined)
    throw invalidJob(`params cannot give a default to the setting ${quote(setting)}.`, 'Give it with -D.');
}

/** Jobs are not type-checked when they run, so this refuses what the types would, misspelt fields included. */
export function validateJob(job: unknown): asserts job is Job {
  const advice = 'Write: export default defineJob({ map(record, ctx) { … } }).';
  if (job === undefined) throw invalidJob("The job's file has no default export.", advice);
  if (!isObject(job)) throw invalidJob(`The default export is ${describeValue(job)}, not a job.`, advice);
  assertFields('A job', job, JOB_RULES);
  const { map, inputs, output, outputs = {}, retry = {} } = job as Job;
  if (!map && !inputs) throw invalidJob('The job has no map function.', advice);
  for (const { format } of Object.values(inputsOf(job))) validateFormat(format, 'input');
  for (const format of [...(output ? [output] : []), ...Object.values(outputs)]) validateFormat(format, 'output');
  assertFields('retry', retry, RETRY_RULES);
  validateAggregates(job as unknown as Job);
  assertNoMaskedPartition(job as Job);
  assertNothingIgnored(job as unknown as Job);
}

const PIPELINE_RULES: Record<keyof Pipeline, Rule> = {
  name: TEXT,
  steps: named('a job', (job) => isObject(job) && !isPipeline(job)),
  run: CALLBACK,
  checks: TEXTS,
  params: JOB_RULES.params,
};

function validatePipeline(pipeline: Pipeline): void {
  assertFields('A pipeline', pipeline, PIPELINE_RULES);
  if (!pipeline.steps || !pipeline.run) throw invalidJob('A pipeline needs steps and a run function.');
  for (const [name, job] of Object.entries(pipeline.steps)) {
    try {
      validateJob(job);
      // A step may get the fields that another one masks.
      for (const other of Object.values(pipeline.steps))
        assertNoMaskedPartition({ ...job, ...(other.mask && { mask: other.mask }) });
    } catch (error) {
      throw error instanceof MaptallyError ? invalidJob(`In the step ${name}: ${error.problem}`, error.advice) : error;
    }
  }
}

/** The job or the pipeline that a file exports or, given a `step`, that step's job. */
export function definitionIn(exported: unknown, step?: string): Job | Pipeline {
  if (isPipeline(exported)) {
    validatePipeline(exported);
    return step === undefined ? exported : jobOfStep(exported, step);
  }
  validateJob(exported);
  return exported;
}
