import type { DistinctReport } from '../../tracker/report/report.js';
import { HAS_TOTAL, MENTIONS_TOTAL } from '../formats/csv/layout/labels.js';
import type { KnownColumn } from './profile-plan.js';

/** The column and the cell that call a row a total, unless they are masked. */
export function totalLabelOf(cells: readonly string[], columns: readonly KnownColumn[]): [string, string] | undefined {
  const at = cells.findIndex((cell) => MENTIONS_TOTAL.test(cell));
  const name = columns[at]?.path[0];
  return typeof name === 'string' && !columns[at]!.masked ? [name, cells[at]!.trim()] : undefined;
}

/** `Oslo Total` gives `* Total`. */
const patternOf = (label: string): string =>
  label
    .split(/\s+/)
    .map((word) => (HAS_TOTAL.test(word) ? word : '*'))
    .join(' ')
    .replace(/\*( \*)+/g, '*');

/** The option `totalRows` for the labels that a profile has met. They become patterns only if they are too many to list. */
export function totalRowsFor(labels: DistinctReport | undefined): Record<string, string[]> | undefined {
  if (!labels?.top?.length) return undefined;
  const byColumn = new Map<string, Set<string>>();
  for (const { value } of labels.top) {
    const [column, label] = value as [string, string];
    const isPattern = labels.count > labels.top.length && HAS_TOTAL.test(label);
    byColumn.set(column, (byColumn.get(column) ?? new Set<string>()).add(isPattern ? patternOf(label) : label));
  }
  return Object.fromEntries([...byColumn].map(([column, all]) => [column, [...all]]));
}
