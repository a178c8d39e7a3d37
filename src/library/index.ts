/// <reference types="node" preserve="true" />
import './assert-node.js';

export type { CounterGroup, CounterName } from '../base/counters/counter-name.js';
export type { Counters, JobCounterValue } from '../base/counters/counters.js';
export type { Key, ScalarKey, Value } from '../base/data/values.js';
export type { ErrorCode } from '../base/errors/maptally-error.js';
export type { Column, CsvOptions, CsvRow } from '../run/formats/csv/options.js';
export type { Format, TypedFormat } from '../run/formats/format.js';
export type { PairsOptions } from '../run/formats/pairs/pairs.js';
export type { ParquetOptions, ParquetType } from '../run/formats/parquet/options.js';
export type { Schema } from '../run/formats/schema/schema.js';
export type { Aggregate, AggregateRow, Fold } from '../run/job/aggregates.js';
export * from '../run/job/api.js';
export type {
  Counter,
  Distinct,
  Distribution,
  MapContext,
  MapHookContext,
  ReduceContext,
  StatisticOptions,
  TaskContext,
} from '../run/job/context.js';
export type { Job, MaskedKind } from '../run/job/job.js';
export type { Pipeline, PipelineContext, StepData, StepOptions, StepResult } from '../run/job/pipeline.js';
export type {
  AttemptReport,
  CheckResult,
  DistinctReport,
  DistributionReport,
  Failure,
  Finding,
  Place,
  Report,
  RunStatus,
  StepReport,
  TaskReport,
} from '../tracker/report/report.js';
export { JobFailedError, type JobHandle, type JobOptions, runJob, submitJob } from './submit-job.js';
