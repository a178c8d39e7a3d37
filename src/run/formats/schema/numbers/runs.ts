import type { SchemaResult } from '../schema.js';
import type { DoubtfulCell } from './doubtful-cells.js';
import type { Change } from './places.js';

/** What one run of a schema gave. If it threw, it also has an issue without a path. */
export type Outcome = SchemaResult & { thrown?: Error };

/** Yields each record on which the schema must run, so that the same code serves sync and async schemas. */
export type Runs<Result> = Generator<unknown, Result, Outcome>;

/** A record and its outcome. */
export interface Run {
  outcome: Outcome;
  /** The record again, with these changes. */
  with(changes: readonly Change[]): unknown;
  isRespelled(cell: DoubtfulCell): boolean;
}
