import type { CsvFormat } from '../options.js';
import { type Columns, comparableName } from '../rows/columns.js';

export type RowTest = (cellAt: (column: number) => string | undefined) => boolean;

function patternOf(labels: readonly string[]): RegExp {
  const literally = (text: string): string => text.replace(/[\\^$.+?()[\]{}|]/g, '\\$&');
  const patterns = labels.map((label) => literally(comparableName(label)).replaceAll('*', '.*'));
  return new RegExp(`^(?:${patterns.join('|')})$`, 's');
}

/** Tells the rows that the job has stated to be totals, if it has. */
export function statedTotals({ totalRows }: CsvFormat, columns: Columns): RowTest | undefined {
  if (!totalRows) return undefined;
  const tests = Object.entries(totalRows).map(([name, labels]) => ({
    column: columns.indexOf(columns.names || !/^\d+$/.test(name) ? name : Number(name)),
    pattern: patternOf([labels].flat()),
  }));
  return (cellAt) =>
    tests.some(({ column, pattern }) => {
      const cell = cellAt(column);
      return cell !== undefined && pattern.test(comparableName(cell));
    });
}
