import { setField } from '../../../../base/data/values.js';
import type { DoubtfulCell } from './doubtful-cells.js';
import type { GuardedRecord } from './guarded-record.js';

type Cells = Record<string, string>;

/**
 * For a schema whose fields know nothing of each other. What has become of a field's empty cell in one row that passed
 * then holds for every row that passes.
 */
export class EmptyCells {
  private readonly isLeftOut = new Map<unknown, boolean>();

  learn(cells: readonly DoubtfulCell[], passed: GuardedRecord): void {
    for (const cell of cells) if (cell.written === '') this.isLeftOut.set(cell.path[0], passed.changes(cell));
  }

  /** The row as its guard would give it to the schema in the end, if that is known. It is the same object if nothing is left out. */
  settle(row: Cells, cells: readonly DoubtfulCell[]): Cells | undefined {
    let leavesOut = false;
    for (const { written, path } of cells) {
      const isLeftOut = written === '' ? this.isLeftOut.get(path[0]) : undefined;
      if (isLeftOut === undefined) return undefined;
      leavesOut ||= isLeftOut;
    }
    if (!leavesOut) return row;
    const rest: Cells = {};
    for (const name in row) if (row[name] !== '' || !this.isLeftOut.get(name)) setField(rest, name, row[name]);
    return rest;
  }
}
