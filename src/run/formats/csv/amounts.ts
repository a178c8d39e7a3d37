import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { EMPTY_NUMBER } from '../../blocks/columns.js';
import type { RecordReader } from '../format.js';
import type { CsvLayout } from './layout/layout.js';
import { comparableName } from './rows/columns.js';
import type { Row } from './rows/row.js';
import { amountOf } from './sums.js';

/** The one column of numbers that is followed through a whole file. */
export class Amounts {
  readonly column: number;
  /** Those of the first rows, without their signs. */
  readonly firstSizes: number[];

  constructor(
    readonly layout: CsvLayout,
    /** The names and the strings in the job's code. */
    code: readonly string[],
    private readonly openFromTop: () => Promise<RecordReader>,
  ) {
    const { numberColumns, rows } = layout.shape;
    const named = new Set(code.map(comparableName));
    // A column that the job reads is the one that a total would spoil, and is decoded anyway.
    const isNamed = (column: number): boolean => named.has(comparableName(layout.columns.names?.[column] ?? ''));
    this.column = numberColumns.findLast(isNamed) ?? numberColumns.at(-1)!;
    this.firstSizes = rows.map(({ cells }) => Math.abs(this.in(cells[this.column])));
  }

  of(row: Row): number {
    const decoded = row.cells.numberAt(this.column, row.index, row.layout.numbers);
    return decoded < EMPTY_NUMBER ? decoded : this.in(row.cell(this.column));
  }

  in(cell = ''): number {
    const { numbers } = this.layout;
    // Once the point of 1.200 is settled, such cells are decoded with the others.
    if (cell.at(-4) === '.') numbers.isAmbiguous(cell, this.column);
    return amountOf(cell, numbers.mark);
  }

  /** Visits the file's records from its top, until `visit` returns true. A row that is not plain comes alone. Returns whether it did. */
  async readAgain(visit: (row: Row, reader: RecordReader, isAlone: boolean) => boolean): Promise<boolean> {
    const reader = await this.openFromTop();
    try {
      while (await reader.refill()) {
        for (let count = nextReadable(reader); count > 0; count = nextReadable(reader)) {
          for (let at = 0; at < count; at++) if (visit(reader.recordAt(at) as Row, reader, count === 1)) return true;
        }
      }
      return false;
    } finally {
      reader.close();
    }
  }
}

/** Passes the rows that their own split will reject or refuse. */
function nextReadable(reader: RecordReader): number {
  for (;;) {
    try {
      return reader.nextBlock();
    } catch (error) {
      if (!(error instanceof MaptallyError && error.code.startsWith('UNREADABLE'))) throw error;
    }
  }
}
