import type { Key } from '../../../base/data/values.js';
import { misuse } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { FieldsFound } from './measures/field-check.js';
import type { KeyTable, Piece } from './table/key-table.js';

/** Folds the values of a table's entries: for an aggregate, or for `combine`. */
export interface Accumulator {
  /**
   * Checks a value, and keeps what it needs of it under its place in the batch. That has no effect until `fold`, so it
   * needs no taking back. Returns the encoded size of what it kept.
   */
  stage(value: unknown, place: number): number;
  /** There is room to stage twice BATCH_KEYS values at first, and this doubles it. */
  grow?(): void;
  /** Before a batch of this many values. It may need `flush` to empty the table first. */
  startBatch?(values: number, flush: () => void): void;
  /** Where a batch is cut into calls differs from worker to worker, so no result may depend on it. */
  fold(piece: Piece): void;
  /** Returns whether what it keeps beside the table has used up its budget. */
  endBatch(): boolean;
  /** Calls `write` with each entry's state, or with each piece of it in turn, and then forgets all. */
  flush(write: (entry: number, state: unknown) => void): void;
  /** After the last flush. */
  finish?(): void;
}

/** What an accumulator needs of its collector. */
export interface TableSite {
  /** Its entries have no cells yet. */
  table: KeyTable;
  keyOf(entry: number): Key;
  /** Ends the attempt for what the job's function threw on an entry. Returns the error. */
  blame(thrown: unknown, entry: number): unknown;
}

export interface AccumulatorSite extends TableSite {
  /** For what the accumulator keeps on the heap. */
  budgetBytes: number;
  foundFields(found: FieldsFound): void;
}

/** A function that changes its state and forgets to return it would otherwise lose every value in silence. */
export function returned(state: unknown, thrower: string): unknown {
  if (state !== undefined && !(state instanceof Promise)) return state;
  throw misuse(
    plain(`${thrower} returned ${state === undefined ? 'nothing' : 'a promise'}.`),
    phrase`It must return the joined value.`,
  );
}
