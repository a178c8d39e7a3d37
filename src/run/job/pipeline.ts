import type { Counters } from '../../base/counters/counters.js';
import { HIDDEN } from '../../base/text/phrase.js';
import type { ParamDefaults, TaskContext } from './context.js';
import { noteDefinition } from './defined-in.js';
import type { Job } from './job.js';

declare const data: unique symbol;

/** What a step has written. It can be a later step's input or side file, and it can be published. */
export interface StepData {
  readonly [data]: true;
}

export interface StepResult extends StepData {
  readonly counters: Counters;
  /** One of the job's named outputs. */
  output(name: string): StepData;
}

/** Files, folders and patterns, or what earlier steps have written. */
export type StepInput = string | StepData | readonly (string | StepData)[];

export interface StepOptions {
  /** A job with `inputs` takes them by name. */
  input: StepInput | Readonly<Record<string, StepInput>>;
  /** In addition to the run's `-D` values. */
  params?: Readonly<Record<string, string | number | boolean>>;
  /** In addition to the run's side files. */
  files?: Readonly<Record<string, string | StepData>>;
  reducers?: number;
  skip?: number | `${number}%`;
}

export interface PipelineContext<Step = string, P = ParamDefaults> {
  /** Runs one of the pipeline's jobs. If it fails, so does the pipeline. */
  step(name: Step, options: StepOptions): Promise<StepResult>;
  /** The paths that the command was given or, if it was given them with `-i`, those of each name. */
  readonly input: readonly string[] & Readonly<Record<string, readonly string[]>>;
  readonly params: TaskContext<P>['params'];
  /** Puts a result in the output, or in a folder inside it, once the whole pipeline has succeeded. */
  publish(result: StepData, folder?: string): void;
}

export interface Pipeline<Step extends string = string, P = ParamDefaults> {
  /** Runs with one name form one history. The default is the path of the pipeline's file. */
  name?: string;
  steps: Readonly<Record<Step, Job>>;
  run(context: PipelineContext<Step, P>): Promise<unknown>;
  /** Conditions across steps, in which `totals.Sales.CENTS` is a counter of the last run of the step `totals`. */
  checks?: readonly string[];
  /** The pipeline's own `-D` values, with their defaults. */
  params?: P;
}

/** Defines a pipeline; make it the default export of its file. */
export function definePipeline<Step extends string, P extends ParamDefaults = ParamDefaults>(
  pipeline: Pipeline<Step, P>,
): Pipeline {
  noteDefinition(pipeline, definePipeline);
  return pipeline as unknown as Pipeline;
}

export const isPipeline = (definition: unknown): definition is Pipeline => Object.hasOwn(Object(definition), 'steps');

/** A job as one of a pipeline's steps. */
export interface StepJob extends Job {
  /** The functions among the steps' masks, which get a record after `mask`. */
  thenMask?: readonly MaskFunction[];
}

type MaskFunction = Exclude<Job['mask'], readonly string[] | undefined>;

/** A step may read what any other has read or written, so their masks add up. One without a mask shows no data at all. */
export function jobOfStep({ steps }: Pipeline, name: string): StepJob {
  const job = steps[name]!;
  const masks = [...new Set([job, ...Object.values(steps)].map(({ mask }) => mask))].filter(
    (mask) => mask !== undefined,
  );
  if (!job.mask) return masks.length > 0 ? { ...job, mask: () => HIDDEN } : job;
  const lists = masks.filter((mask) => typeof mask !== 'function');
  const functions = masks.filter((mask) => typeof mask === 'function');
  if (lists.length === 0) return { ...job, thenMask: functions.slice(1) };
  const required = typeof job.mask === 'function' ? [] : job.mask;
  return { ...job, mask: Object.assign(lists.flat(), { required }), thenMask: functions };
}
