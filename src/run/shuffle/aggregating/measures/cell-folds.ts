import { DOUBLES } from '../../../../base/wasm/memory.js';
import { AMOUNTS_AT, LEFTOVERS_AT, PIECE_BYTES } from '../../../../base/wasm/memory-layout.js';
import { countOf } from '../../../blocks/hash-table.js';
import { FOLD_KERNEL } from '../table/folds.js';
import { entryAt, type KeyTable, type Piece } from '../table/key-table.js';
import { type AmountColumns, UNUSUAL } from './amount-columns.js';
import type { CellKind, Measure, Tally } from './tally.js';

/** A measure with cells. They start `back` cells before an entry. */
interface Place {
  index: number;
  kind: CellKind;
  column: number;
  back: number;
}

/** A cell starts as -0, which no amount is and no sum comes to. */
const isEmpty = (cell: number): boolean => Object.is(cell, -0);

/** Sums, counts and extremes in the cells of a table, which a kernel folds a column at a time. What it leaves goes to tallies. */
export class CellFolds {
  private readonly cells: number;
  private readonly places: (Place | undefined)[];
  /**
   * Many jobs count by emitting 1. Until another amount comes, an entry's own count tells all, and more entries fit
   * into the processor's cache without cells.
   */
  private onlyOnes = true;

  constructor(
    private readonly measures: readonly Measure[],
    private readonly columns: AmountColumns,
    private readonly table: KeyTable,
    private readonly tallyOf: (index: number, entry: number) => Tally,
  ) {
    let back = 0;
    this.places = measures.map(({ cell }, index) => {
      if (cell?.column === undefined) return undefined;
      back += cell.kind === 'sum' ? 2 : 1;
      return { index, kind: cell.kind, column: cell.column, back };
    });
    this.cells = back;
  }

  startBatch(values: number, flush: () => void): void {
    if (!this.onlyOnes || this.columns.areAllOne(values)) return;
    flush();
    this.onlyOnes = false;
    this.table.clear(this.cells);
  }

  fold(piece: Piece): void {
    if (this.onlyOnes) return;
    const { amounts, width } = this.columns;
    const { first, count } = piece;
    const fits = 8 * count * width <= PIECE_BYTES;
    if (fits) DOUBLES.set(amounts.subarray(first * width, (first + count) * width), AMOUNTS_AT / 8);
    for (const place of this.places) {
      if (place === undefined) continue;
      if (fits) this.foldColumn(piece, place, AMOUNTS_AT + 8 * place.column, 8 * width);
      else {
        for (let item = 0; item < count; item++)
          DOUBLES[AMOUNTS_AT / 8 + item] = amounts[(first + item) * width + place.column]!;
        this.foldColumn(piece, place, AMOUNTS_AT, 8);
      }
    }
  }

  /** Undefined if the cells have taken nothing. */
  stateOf(index: number, entry: number): unknown {
    const place = this.places[index];
    if (place === undefined) return this.measures[index]!.cell && countOf(entry);
    if (this.onlyOnes) return place.kind === 'sum' || place.kind === 'count' ? countOf(entry) : 1;
    const at = (entry >> 3) - place.back;
    if (isEmpty(DOUBLES[at]!)) return undefined;
    return place.kind === 'sum' && DOUBLES[at + 1] !== 0 ? [DOUBLES[at], DOUBLES[at + 1]] : DOUBLES[at];
  }

  private foldColumn(
    { first, count }: Piece,
    { index, kind, column, back }: Place,
    amounts: number,
    stride: number,
  ): void {
    const { unusual, width } = this.columns;
    const leftovers = FOLD_KERNEL[kind](count, amounts, stride, 8 * back);
    for (let at = LEFTOVERS_AT / 8; at < LEFTOVERS_AT / 8 + 2 * leftovers; at += 2) {
      const [item, amount] = [DOUBLES[at]!, DOUBLES[at + 1]!];
      const tally = this.tallyOf(index, entryAt(item));
      if (amount === UNUSUAL) tally.add(unusual.get((first + item) * width + column));
      else tally.merge(amount);
    }
  }
}
