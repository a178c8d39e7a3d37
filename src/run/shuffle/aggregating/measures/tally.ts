import type { ScratchSpace } from '../../../../base/files/scratch-file.js';

/** What one measure knows of one key. */
export interface Tally {
  /** About what it takes in memory, if that can grow. */
  readonly bytes?: number;
  add(input: unknown): void;
  /** Joins the state of a later stretch of input. */
  merge(state: unknown): void;
  /** As a value that can cross the shuffle; never undefined. */
  state(): unknown;
  /** Removes its temporary files. */
  close?(): void;
}

/** Where a reducer's tally goes on when it has outgrown its share of memory. */
export interface Overflow {
  space: ScratchSpace;
  budgetBytes: number;
  pulse(): void;
}

export type CellKind = 'sum' | 'min' | 'max' | 'count';

/** One thing that is kept for each key. Several aggregates can share it, as a sum and a mean of one field do. */
export interface Measure<T extends Tally = Tally> {
  create(overflow?: Overflow): T;
  /** How the table's cells fold a column of amounts. A count without a column is the entry's own. */
  cell?: { kind: CellKind; column: number | undefined };
  /** Its place among the sources of `distinct`, whose values a map keeps in one table. */
  set?: number;
  /** With neither: checks an emitted value, and gives the input for the tally. Undefined is passed over. */
  take?: (value: unknown) => unknown;
  /** Says that undefined is an input like any other. */
  takesUndefined?: true;
  /** Says that its state is a list without a bound, any stretch of which is a state too. */
  gathers?: true;
}
