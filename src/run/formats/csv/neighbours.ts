// Whether a marked row adds up the rows next to it, on one side.

import { lineEndIn } from '../text/text-reader.js';
import { type LineRoles, lineStartBefore } from './margins.js';
import { commonDivisor, ROUNDING, unitOf } from './sums.js';

/** A row with an amount. */
export interface Neighbour {
  amount: number;
  label: string;
}

/** Is asked for each row in turn, from the nearest on. `end` is another marked row or the table's edge, and `unseen` hides what follows. */
export type Side = (distance: number) => Neighbour | 'end' | 'unseen';

/** A longer group is larger than the top of its file, and is known by that. */
export const LONGEST_GROUP = 1 << 15;
/** A refund may follow, so this many rows are looked at however large they are. */
const LEAST_ROWS = 8;
/** Rows that nothing sets apart must be this many, and prove this much. */
const LOOSE = { rows: 3, odds: 10 };

/**
 * The odds against the amount being a sum of the nearest rows by chance: 0 if it is none, and 1 if it only repeats one row.
 * They are infinite if the row's `name`, the Oslo of Oslo Total, is the label of those rows. Undefined if that takes unseen rows.
 */
export function oddsOfSum(amount: number, name: string | undefined, next: Side): number | undefined {
  let [best, sum, sizes, cents] = [0, 0, 0, 0];
  /** What holds if the group ends here, and the label that all of its rows have. */
  let ifWhole = 0;
  let label: string | undefined;
  for (let rows = 0; rows < LONGEST_GROUP; ) {
    const row = next(rows);
    if (row === 'unseen') return undefined;
    if (row === 'end') return Math.max(best, ifWhole);
    if (label !== undefined && row.label !== label && ifWhole > 1) best = Math.max(best, ifWhole);
    if (rows >= LEAST_ROWS && Math.abs(sum) > 2 * Math.abs(amount) + sizes / 2) break;
    label = rows++ === 0 || row.label === label ? row.label : undefined;
    sum += row.amount;
    sizes += Math.abs(row.amount);
    if (cents !== 1) cents = commonDivisor(cents, Math.round(100 * Math.abs(row.amount)));
    const miss = Math.abs(amount - sum);
    ifWhole = 0;
    if (miss > ROUNDING * Math.abs(sum)) continue;
    const slack = ((rows + 1) * Math.min(unitOf(amount), 1)) / 2;
    if (miss > slack) continue;
    const odds = Math.abs(sum) / (miss < 0.005 ? Math.max(cents, 1) / 100 : 2 * slack);
    ifWhole = rows > 1 ? Math.max(2, odds) : 1;
    if (name && label?.toLowerCase() === name) ifWhole = Number.POSITIVE_INFINITY;
    // Each row was another try, and a sum of both signs passes an amount again and again.
    const loose = rows >= LOOSE.rows && miss < 0.005 && sizes < 2 * Math.abs(sum) ? odds / (2 * rows) : 0;
    if (loose >= LOOSE.odds) best = Math.max(best, loose);
  }
  return best;
}

/** A record in a window's text. */
export interface View {
  text: string;
  start: number;
  end: number;
  endsFile: boolean;
  roles: LineRoles | undefined;
}

/** The sides above and below a record, as far as their lines are plainly rows. `read` gives undefined for a line that does not count. */
export function sidesIn(view: View, read: (line: string) => Neighbour | 'end' | undefined): Side[] {
  const { text, endsFile, roles } = view;
  return [true, false].map((isAbove) => {
    let { start, end } = view;
    return () => {
      for (;;) {
        if (isAbove ? start === 0 : end === text.length) return !isAbove && endsFile ? 'end' : 'unseen';
        [start, end] = isAbove ? [lineStartBefore(text, start), start] : [end, lineEndIn(text, end)];
        const line = text.slice(start, end);
        const isPartOfRow = line.includes('"') && line.split('"').length % 2 === 0;
        if (start < 0 || isPartOfRow || (roles?.get(start) ?? 'data') !== 'data') return 'unseen';
        const row = read(line);
        if (row) return row;
      }
    };
  });
}
