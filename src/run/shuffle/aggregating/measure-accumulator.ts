import { serialOf } from '../../blocks/hash-table.js';
import type { Accumulator, AccumulatorSite } from './accumulator.js';
import { DistinctSets } from './distinct/distinct-sets.js';
import { AmountColumns } from './measures/amount-columns.js';
import { CellFolds } from './measures/cell-folds.js';
import { FieldCheck } from './measures/field-check.js';
import type { Measures } from './measures/measures.js';
import { inPieces } from './measures/pieces.js';
import type { Tally } from './measures/tally.js';
import { entryAt, type KeyTable, type Piece } from './table/key-table.js';
import { heapBytesOf } from './value-copier.js';

/** What a tally takes before it holds anything, and the most that it takes for an input beside the input itself. */
const TALLY_BYTES = 64;
const INPUT_BYTES = 56;
const WEIGH_AT = 4;

/** Folds values for a job's aggregates. Ordinary numbers go into the table's cells, the values of `distinct` into sets, and all else into tallies. */
export class MeasureAccumulator implements Accumulator {
  private readonly table: KeyTable;
  private readonly fieldCheck: FieldCheck | undefined;
  private readonly amounts: AmountColumns;
  private readonly cells: CellFolds;
  private readonly sets: DistinctSets | undefined;
  private readonly budgetBytes: number;
  /** The other measures, each with its staged inputs. */
  private readonly takers: { index: number; take: (value: unknown) => unknown; inputs: unknown[] }[];
  private readonly hasTakers: boolean;
  /** By measure, and then by the serial of the entry. */
  private tallies: (Tally | undefined)[][];
  private tallyCount = 0;
  /** An upper estimate of what the tallies take, which each weighing puts right. */
  private estimate = 0;
  private meanTallyBytes = TALLY_BYTES;
  private inputs = 0;
  private inputsWeighed = 0;
  private full = false;

  constructor(
    private readonly measures: Measures,
    private readonly site: AccumulatorSite,
  ) {
    this.fieldCheck = measures.fields.length > 0 ? new FieldCheck(measures.fields) : undefined;
    this.amounts = new AmountColumns(measures.columns);
    this.cells = new CellFolds(measures.all, this.amounts, site.table, (index, entry) => this.tallyOf(index, entry));
    this.table = site.table;
    this.takers = measures.all.flatMap(({ take }, index) => (take ? [{ index, take, inputs: [] }] : []));
    this.hasTakers = this.takers.length > 0;
    this.tallies = measures.all.map(() => []);
    const hasSets = measures.sets.length > 0;
    this.budgetBytes = hasSets && this.hasTakers ? site.budgetBytes / 2 : site.budgetBytes;
    this.sets = hasSets ? new DistinctSets(measures.sets, site.table, this.budgetBytes) : undefined;
  }

  /** A job's own state can grow by any amount, so tallies are also weighed whenever their inputs have multiplied. */
  endBatch(): boolean {
    if (this.estimate > this.budgetBytes || this.inputs > WEIGH_AT * this.inputsWeighed) this.weigh();
    return this.full || this.sets?.isFull() === true;
  }

  stage(value: unknown, place: number): number {
    const { amounts } = this;
    this.fieldCheck?.check(value);
    amounts.stage(value, place);
    const bytes = this.sets === undefined ? amounts.rowBytes : amounts.rowBytes + this.sets.stage(value, place);
    return this.hasTakers === true ? bytes + this.stageInputs(value, place) : bytes;
  }

  grow(): void {
    this.amounts.grow();
  }

  startBatch(values: number, flush: () => void): void {
    this.cells.startBatch(values, flush);
  }

  fold(piece: Piece): void {
    this.cells.fold(piece);
    this.sets?.fold(piece);
    for (const { index, inputs } of this.takers) this.addInputs(piece, index, inputs);
  }

  flush(write: (entry: number, state: unknown) => void): void {
    const { measures, table } = this;
    this.sets?.startFlush();
    table.eachEntry((entry) => {
      if (measures.all.length === 1 && !measures.gathers) return write(entry, this.stateOf(0, entry));
      const states: unknown[] = [];
      for (let index = 0; index < measures.all.length; index++) states.push(this.stateOf(index, entry));
      if (!measures.gathers) write(entry, states);
      else for (const piece of inPieces(measures.all, states)) write(entry, piece.length === 1 ? piece[0] : piece);
    });
    this.sets?.endFlush();
    this.tallies = measures.all.map(() => []);
    this.tallyCount = this.estimate = 0;
    // Tallies that left before they were full have shown what they weigh.
    if (this.full) this.inputs = this.inputsWeighed = 0;
    this.full = false;
  }

  finish(): void {
    if (this.fieldCheck) this.site.foundFields(this.fieldCheck.found());
  }

  private stageInputs(value: unknown, place: number): number {
    const { takers, measures } = this;
    measures.takenBytes = 0;
    for (let at = 0; at < takers.length; at++) takers[at]!.inputs[place] = takers[at]!.take(value);
    this.estimate += INPUT_BYTES * takers.length + heapBytesOf(measures.takenBytes);
    return measures.takenBytes;
  }

  private addInputs({ first, count }: Piece, index: number, inputs: unknown[]): void {
    const takesUndefined = this.measures.all[index]!.takesUndefined === true;
    let item = 0;
    try {
      for (; item < count; item++) {
        const input = inputs[first + item];
        if (input !== undefined || takesUndefined) this.tallyOf(index, entryAt(item)).add(input);
      }
    } catch (thrown) {
      throw this.site.blame(thrown, entryAt(item));
    }
    this.inputs += count;
  }

  private tallyOf(index: number, entry: number): Tally {
    const tallies = this.tallies[index]!;
    const serial = serialOf(entry);
    // A gap would turn the list into a dictionary.
    while (tallies.length <= serial) tallies.push(undefined);
    return tallies[serial] ?? this.newTally(index, serial);
  }

  private newTally(index: number, serial: number): Tally {
    const tally = this.measures.all[index]!.create();
    this.tallies[index]![serial] = tally;
    this.tallyCount++;
    this.estimate += this.meanTallyBytes;
    return tally;
  }

  private heldTally(index: number, entry: number): Tally | undefined {
    const tallies = this.tallies[index]!;
    const serial = serialOf(entry);
    return serial < tallies.length ? tallies[serial] : undefined;
  }

  private stateOf(index: number, entry: number): unknown {
    const { set } = this.measures.all[index]!;
    if (set !== undefined) return this.sets!.stateOf(set, entry);
    const inCells = this.cells.stateOf(index, entry);
    const tally = this.heldTally(index, entry);
    if (tally === undefined) return inCells;
    if (inCells !== undefined) tally.merge(inCells);
    return tally.state();
  }

  private weigh(): void {
    let bytes = TALLY_BYTES * this.tallyCount;
    this.table.eachEntry((entry) => {
      try {
        for (let index = 0; index < this.tallies.length; index++) bytes += this.heldTally(index, entry)?.bytes ?? 0;
      } catch (thrown) {
        throw this.site.blame(thrown, entry);
      }
    });
    this.estimate = bytes;
    this.meanTallyBytes = Math.ceil(bytes / (this.tallyCount || 1));
    this.inputsWeighed = this.inputs;
    this.full = bytes > 0.75 * this.budgetBytes;
  }
}
