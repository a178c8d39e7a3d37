import { setField } from '../../../base/data/values.js';
import { comparableName } from '../csv/rows/columns.js';

type Cells = Record<string, string>;

/** Matches the fields of a schema with the columns of one file, as `row.get` matches names. */
export class ColumnNames {
  private readonly renamed: { name: string; column: string }[] = [];
  private readonly dropped = new Set<string>();

  constructor(declared: readonly string[], columns: readonly string[]) {
    for (const name of declared.filter((one) => !columns.includes(one))) {
      const column = columns.find((other) => comparableName(other) === comparableName(name));
      if (column === undefined) continue;
      this.renamed.push({ name, column });
      if (!declared.includes(column)) this.dropped.add(column);
    }
  }

  rename(cells: Cells): Cells {
    if (this.renamed.length === 0) return cells;
    const named: Cells = {};
    for (const column in cells) if (!this.dropped.has(column)) setField(named, column, cells[column]);
    for (const { name, column } of this.renamed) named[name] = cells[column]!;
    return named;
  }
}
