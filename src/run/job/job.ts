import { claimDeclaredCounters } from '../../base/counters/define-counters.js';
import { isObject } from '../../base/data/field-rules.js';
import type { Key, Value } from '../../base/data/values.js';
import type { CsvFormat, CsvRow } from '../formats/csv/options.js';
import type { Format, RecordReader, TypedFormat, Untyped } from '../formats/format.js';
import type { LinesFormat } from '../formats/lines/lines.js';
import { lines } from '../formats/lines/lines.js';
import type { Aggregate, AggregateRow, TakenBy } from './aggregates.js';
import type { MapContext, MapHookContext, ParamDefaults, ReduceContext, TaskContext } from './context.js';
import { noteDefinition } from './defined-in.js';

/** What a text that `mask` is asked about is. */
export type MaskedKind = 'record';

type Outputs = Readonly<Record<string, Format>>;

/** The fields that do not depend on the types of a job's data. */
export interface JobSettings<P = ParamDefaults, O = Outputs> {
  /** Runs with one name form one history. The default is the path of the job's file. */
  name?: string;
  output?: Format;
  /** Further outputs for `ctx.write`, each in a folder of its name. */
  outputs?: O;
  /** How many calls of an async `map` may be under way in each task. Their effects land in input order. */
  concurrency?: number;
  /** Calls `map` again, up to `times` times, for a record that threw. The delay doubles each time. */
  retry?: { times: number; delayMs?: number };
  /** The default is 1 with `reduce`, and 0 (map-only) without. */
  reducers?: number;
  /** Partitions and groups tuple keys by this many leading elements, and sorts by the rest. */
  groupPrefix?: number;
  /** Conditions on counters that must hold before the output is published. */
  checks?: readonly string[];
  /** How many unreadable or throwing records to put up with: `100` or `'0.1%'`. */
  skip?: number | `${number}%`;
  /** False keeps no sample records for counters. */
  samples?: boolean;
  /**
   * The columns or JSON fields to hide, or a function that rewrites each record before it is stored or shown. With a
   * mask, all else that may hold data is kept private.
   */
  mask?: readonly string[] | ((text: string, kind: MaskedKind) => string);
  /** The job's own `-D` values, with their defaults. One with a default is stored and shown, so give a secret none. */
  params?: P;
  beforeReduce?: (ctx: ReduceContext<P, keyof O>) => unknown;
  afterReduce?: (ctx: ReduceContext<P, keyof O>) => unknown;
}

type MapFunction<R, K, V, P = ParamDefaults, Output = string> = (
  record: R,
  ctx: MapContext<K, V, P, Output>,
) => unknown;

interface MapHooks<K, V, P = ParamDefaults, Output = string> {
  beforeMap?: (ctx: MapHookContext<K, V, P, Output>) => unknown;
  afterMap?: (ctx: MapHookContext<K, V, P, Output>) => unknown;
}

export type Reduce<K, Values, P = ParamDefaults, Output = string> = (
  key: K,
  values: Values,
  ctx: ReduceContext<P, Output>,
) => unknown;

type Aggregates<V> = Aggregate<V> | AggregateRow<V>;

/** A field that may be missing is still no misspelt one. */
type Complete<V> = { [Name in keyof V]-?: V[Name] };

/** In a map-only job anything can be emitted, so a key is held to a type only if the job names one. */
type Emitted<K> = [Key] extends [K] ? Value : K;

/** What `map` must emit: what a row of aggregates takes, unless the job has none or names the type itself. */
type Taken<V, Row> = string extends keyof Row ? V : TakenBy<Row>;

export interface Definition<R, K, V, P, O, Row>
  extends JobSettings<P, O>,
    MapHooks<Emitted<K>, NoInfer<Taken<V, Row>>, P, keyof O> {
  map: MapFunction<R, Emitted<K>, NoInfer<Taken<V, Row>>, P, keyof O>;
  /** Without it the job is map-only, or a sort if reducers are asked for. */
  reduce?: Reduce<K, Iterable<V>, P, keyof O> | Aggregate<V> | Row | Aggregates<NoInfer<Complete<V>>>;
  /** Joins some of a key's values into one on the map side. It may run never, once or many times. */
  combine?: (key: K, values: Iterable<V>) => V;
  partition?: (key: K, reducers: number) => number;
}

/**
 * One of a job's `inputs`, whose map emits values of the type `V`. It is never called: TypeScript checks a call that
 * gives a function only after the rest of the job, so that the map knows the job's `params` and `outputs`.
 */
export type Input<V = Untyped, P = ParamDefaults, Output = string> = (ctx: TaskContext<P, Output>) => V;

type Sides<Names extends string, Values> = {
  [Name in Names]: Iterable<Name extends keyof Values ? OrUntyped<Values[Name]> : Untyped>;
};

/** `Values` knows only the inputs whose types are named, so `Names` is inferred beside it. */
export interface JoinDefinition<Names extends string, Values, P, O>
  extends JobSettings<P, O>,
    MapHooks<Value, Value, P, keyof O> {
  inputs: Record<Names, Input<unknown, NoInfer<P>, NoInfer<keyof O>>> & {
    [Name in keyof Values]: Input<Values[Name], NoInfer<P>, NoInfer<keyof O>>;
  };
  /** A function gets one iterable for each input. An aggregate takes the values of all. */
  reduce?: Reduce<Untyped, Sides<Names, Values>, P, keyof O> | Aggregates<Untyped>;
  partition?: (key: Untyped, reducers: number) => number;
}

/** A format, and the map that gets its records. */
export interface MappedInput {
  format: Format;
  map: MapFunction<unknown, unknown, unknown>;
  profiler?: Profiler | undefined;
}

/** Marks the job behind `maptally profile`. It is a symbol, so that no other job can have it. */
export const PROFILER = Symbol('profiler');

/** A profile goes on past unreadable records, and uses every record that it does not reject, though it emits nothing. */
interface Profiler {
  readThrough(reader: RecordReader): RecordReader;
}

/** A job of any types, as the engine sees it. It has either `map` or `inputs`. */
export interface Job extends JobSettings, MapHooks<unknown, unknown> {
  [PROFILER]?: Profiler;
  input?: Format;
  map?: MappedInput['map'];
  inputs?: Readonly<Record<string, MappedInput>>;
  reduce?: Reduce<Key, unknown> | Aggregates<unknown>;
  combine?: (key: Key, values: Iterable<unknown>) => unknown;
  partition?: (key: Key, reducers: number) => number;
}

/** The name of a job's only input, if it does not name its inputs. */
export const UNNAMED = '';

export const inputsOf = ({
  inputs,
  input = lines(),
  map,
  [PROFILER]: profiler,
}: Job): Readonly<Record<string, MappedInput>> => inputs ?? { [UNNAMED]: { format: input, map: map!, profiler } };

export const runsSideBySide = ({ concurrency = 1, retry }: Job): boolean => concurrency > 1 || retry !== undefined;

/** Whether `reduce` gets each input's values apart, and can tell which record emitted each. */
export const isJoin = ({ inputs, reduce }: Job): boolean => inputs !== undefined && typeof reduce === 'function';

type OrUntyped<V> = unknown extends V ? Untyped : V;

/** One of a job's `inputs`. `K` and `V` are the key and value that `map` emits, and `Json` is the type of a JSON record. */
export function from<K extends Value = Value, V = Untyped, P = ParamDefaults, Output = string>(
  format: CsvFormat,
  map: MapFunction<CsvRow, K, V, P, Output>,
): Input<V, P, Output>;
export function from<K extends Value = Value, V = Untyped, Json = Untyped, P = ParamDefaults, Output = string>(
  format: TypedFormat<Json>,
  map: MapFunction<Json, K, V, P, Output>,
): Input<V, P, Output>;
export function from<K extends Value = Value, V = Untyped, P = ParamDefaults, Output = string>(
  format: LinesFormat,
  map: MapFunction<string, K, V, P, Output>,
): Input<V, P, Output>;
export function from(format: Format, map: unknown): unknown {
  return { format, map };
}

/**
 * Defines a job; make it the default export of its file. `K` and `V` are the key and value that `map` emits, and
 * `Json` is the type of a JSON record.
 */
export function defineJob<
  K extends Value = Key,
  V = Value,
  P extends ParamDefaults = ParamDefaults,
  O extends Outputs = Outputs,
  Row extends AggregateRow<never> = never,
>(job: { input: CsvFormat } & Definition<CsvRow, K, V, P, O, Row>): Job;
export function defineJob<
  K extends Value = Key,
  V = Value,
  Json = Untyped,
  P extends ParamDefaults = ParamDefaults,
  O extends Outputs = Outputs,
  Row extends AggregateRow<never> = never,
>(job: { input: TypedFormat<Json> } & Definition<Json, K, V, P, O, Row>): Job;
export function defineJob<
  Names extends string,
  Values,
  P extends ParamDefaults = ParamDefaults,
  O extends Outputs = Outputs,
>(job: JoinDefinition<Names, Values, P, O>): Job;
export function defineJob<
  K extends Value = Key,
  V = Value,
  P extends ParamDefaults = ParamDefaults,
  O extends Outputs = Outputs,
  Row extends AggregateRow<never> = never,
>(job: { input?: LinesFormat } & Definition<string, K, V, P, O, Row>): Job;
export function defineJob(job: object): Job {
  if (isObject(job)) claimDeclaredCounters(job);
  noteDefinition(job, defineJob);
  return job as Job;
}
