import { compiled } from '../../../../base/data/compiled.js';
import { EXPONENT_FROM } from '../../../../base/data/values.js';
import type { Amount } from '../../../../base/statistics/exact-sum.js';
import { DOUBLE_BYTES } from '../../encoding/value-codec.js';
import { BATCH_KEYS } from '../table/key-batch.js';
import { asAmount, fieldCode, isPassedOver, type Source } from './fields.js';

export interface Column extends Source {
  /** Says that only the presence of the field matters, so that it may hold anything. */
  anyType: boolean;
}

/** Stands for an amount that no cell can take. NaN stands for one that is passed over. */
export const UNUSUAL = Number.POSITIVE_INFINITY;

/** Enough for a batch, unless one record emits many values under `skip`. */
const FIRST_ROWS = 2 * BATCH_KEYS;

type Stager = (value: unknown, amounts: Float64Array, place: number, columns: AmountColumns) => void;

/** One statement for each column. Adding 0 turns -0 into 0. */
function compileStager(columns: readonly Column[]): Stager {
  const statements = columns.map(
    ({ field }, column) => `read = ${fieldCode(field)};
      amounts[at + ${column}] = typeof read === 'number' && Math.abs(read) < ${EXPONENT_FROM} ? read + 0
        : ${field === undefined ? '' : 'read === null ? NaN :'} +columns.other(read, ${column}, at + ${column});`,
  );
  return compiled(
    `(value, amounts, place, columns) => { const at = ${columns.length} * place; let read; ${statements.join('\n')} }`,
  );
}

/** The numbers that a batch's values hold: a row for each value, with a column for each field that is read. */
export class AmountColumns {
  readonly width: number;
  amounts: Float64Array;
  /** By their places in `amounts`. */
  readonly unusual = new Map<number, Amount>();
  /** The encoded size of a value's amounts. */
  readonly rowBytes: number;
  private readonly stager: Stager;

  constructor(private readonly columns: readonly Column[]) {
    this.width = columns.length;
    this.amounts = new Float64Array(FIRST_ROWS * this.width);
    this.rowBytes = DOUBLE_BYTES * this.width;
    this.stager = compileStager(columns);
  }

  stage(value: unknown, place: number): void {
    this.stager(value, this.amounts, place, this);
  }

  areAllOne(values: number): boolean {
    const { amounts, width } = this;
    for (let at = 0; at < values * width; at++) if (amounts[at] !== 1) return false;
    return true;
  }

  grow(): void {
    const { amounts } = this;
    this.amounts = new Float64Array(2 * amounts.length);
    this.amounts.set(amounts);
  }

  /** What to stage for anything but an ordinary number. */
  other(read: unknown, index: number, at: number): number {
    const column = this.columns[index]!;
    if (isPassedOver(read, column)) return Number.NaN;
    if (column.anyType) return 0;
    const amount = asAmount(read, column);
    if (Number.isSafeInteger(Number(amount))) return Number(amount);
    this.unusual.set(at, amount);
    return UNUSUAL;
  }
}
