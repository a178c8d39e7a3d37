import { GROUP } from '../../base/counters/built-in.js';
import { declaredCounters } from '../../base/counters/define-counters.js';
import { invalidJob } from '../../base/data/field-rules.js';
import { encodingNamed } from '../../base/text/encoding.js';
import type { JobDescription } from '../attempt/spec.js';
import { lines } from '../formats/lines/lines.js';
import type { TextFormat } from '../formats/text/text-input.js';
import { aggregatesOf } from '../job/aggregates.js';
import type { Job } from '../job/job.js';
import { inputsOf, isJoin, UNNAMED } from '../job/job.js';
import { declaredParams } from '../job/params.js';
import { isPipeline, jobOfStep, type Pipeline } from '../job/pipeline.js';

const REDUCE_FIELDS = ['reduce', 'partition', 'groupPrefix', 'beforeReduce', 'afterReduce'] as const;

/** The texts of all the job's functions that a reducer calls, wherever a fold has inherited them from. */
function functionsIn(reduce: Job['reduce']): string[] {
  const folds = aggregatesOf(reduce).flatMap((each) => (each.aggregate === 'custom' ? each.fold : []));
  const called = [reduce, ...folds.flatMap(({ initial, add, merge, result }) => [initial, add, merge, result])];
  return called.flatMap((each) => (typeof each === 'function' ? Function.prototype.toString.call(each) : []));
}

function divisibility({ reduce, groupPrefix, beforeReduce, afterReduce }: Job): JobDescription['divisible'] {
  if (beforeReduce || afterReduce) return undefined;
  return {
    functions: functionsIn(reduce),
    takesContext: typeof reduce === 'function',
    groupPrefix: reduce && groupPrefix,
  };
}

function fieldsMaskedBy(jobs: readonly Pick<Job, 'mask'>[]): string[] | undefined {
  const masks = jobs.map(({ mask = [] }) => mask);
  return masks.every((mask) => typeof mask !== 'function') ? masks.flat() : undefined;
}

async function describePipeline(pipeline: Pipeline): Promise<JobDescription> {
  const steps: Record<string, JobDescription> = {};
  for (const name of Object.keys(pipeline.steps)) steps[name] = await describeJob(jobOfStep(pipeline, name));
  const all = Object.values(steps);
  // A step can put a masked value into the folders of its partitions under any name.
  const partitions = all.flatMap(({ outputFormats = {} }) =>
    Object.values(outputFormats).flatMap(({ partitionBy = [] }) => partitionBy),
  );
  const maskedFields = fieldsMaskedBy(Object.values(pipeline.steps))?.concat(partitions);
  // Any step may read the folders in which another's masked fields stand.
  for (const step of all) step.maskedFields = maskedFields;
  return {
    ...{ inputs: {}, outputs: [], reducers: 0, combines: false, skip: undefined, steps },
    name: pipeline.name,
    masks: all.some(({ masks }) => masks),
    maskedFields,
    params: declaredParams(pipeline),
    checks: pipeline.checks ?? [],
    declared: all.flatMap(({ declared }) => declared),
  };
}

/** Call it right after the job was loaded, while its counters are the declared ones. */
export async function describeJob(job: Job | Pipeline): Promise<JobDescription> {
  if (isPipeline(job)) return describePipeline(job);
  const inputs = Object.entries(inputsOf(job)).map(
    ([name, { format }]) => [name, { ...format, schema: undefined }] as const,
  );
  const outputs = Object.keys(job.outputs ?? {});
  for (const [, format] of inputs) await encodingNamed((format as TextFormat).encoding);
  return {
    name: job.name,
    inputs: Object.fromEntries(inputs),
    plainMaps: Object.fromEntries(
      Object.entries(inputsOf(job)).flatMap(([name, { format, map }]) =>
        format.schema ? [] : [[name, Function.prototype.toString.call(map)]],
      ),
    ),
    outputs,
    outputFormats: { ...job.outputs, [UNNAMED]: job.output ?? lines() },
    joins: isJoin(job),
    groupPrefix: job.groupPrefix,
    reducers: job.reducers ?? (job.reduce ? 1 : 0),
    divisible: divisibility(job),
    combines: job.combine !== undefined || typeof job.reduce === 'object',
    masks: job.mask !== undefined,
    maskedFields: fieldsMaskedBy([job]),
    params: declaredParams(job),
    reduceFields: REDUCE_FIELDS.filter((field) => job[field] !== undefined),
    checks: job.checks ?? [],
    skip: job.skip,
    declared: [
      ...Object.keys(job.inputs ?? {}).map((name) => ({ group: GROUP.inputs, name })),
      ...outputs.map((name) => ({ group: GROUP.outputs, name })),
      ...declaredCounters(),
    ],
  };
}

/** Only the caller's own 0 may put the job's reduce side out of use. */
export function reducersOf({ reducers, reduceFields = [] }: JobDescription, asked: number | undefined): number {
  if (asked !== undefined || reducers > 0 || reduceFields.length === 0) return asked ?? reducers;
  throw invalidJob(
    `The job has no reducers, so its ${reduceFields.join(' and ')} would be ignored.`,
    'Give it reducers and a reduce, or remove that.',
  );
}
