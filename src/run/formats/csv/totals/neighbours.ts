// Whether a marked row adds up the rows next to it.

import type { Entry } from './marks.js';
import { jointOdds, Sum, TELLING } from './sum.js';

/** Gives the rows on one side, from the nearest on. `end` is the table's edge, and `unseen` hides what follows. */
export type Side = (distance: number) => Entry | 'end' | 'unseen';

/** A longer group is larger than the top of its file, and is known by that. */
export const LONGEST_GROUP = 1 << 15;
/** A refund may follow, so this many rows are looked at however large they are. */
const LEAST_ROWS = 8;
/** A row with the same mark may be one of the group, so this many are looked at behind it. */
const ROWS_PAST_MARK = 24;
/** Rows that nothing sets apart must be this many. */
const LEAST_LOOSE_ROWS = 3;
/** Real amounts are not spread evenly, so each row of a group proves this much at most. */
const ODDS_OF_ROW = 30;

/** A group ends at the table's edge, at the next row with the same mark, or where its rows stop sharing a label. */
function oddsOnSide({ amounts, mark }: Entry, column: number, next: Side): number | undefined {
  const amount = amounts[column]!;
  const sum = new Sum();
  let [best, ifWhole, most] = [0, 0, LONGEST_GROUP];
  let shared: string | undefined;
  for (let distance = 0; distance < most; distance++) {
    const row = next(distance);
    if (row === 'unseen') return undefined;
    const isPastMark = most < LONGEST_GROUP;
    const isEdge = row === 'end' || row.mark?.kind === mark!.kind;
    const endsLabel = shared !== undefined && (isEdge || row.label !== shared) && ifWhole >= TELLING / 2;
    if (endsLabel || (isEdge && !isPastMark)) best = Math.max(best, ifWhole);
    if (row === 'end' || (distance >= LEAST_ROWS && Math.abs(sum.net) > 2 * Math.abs(amount) + sum.sizes / 2)) break;
    if (isEdge && !isPastMark) most = Math.min(distance + ROWS_PAST_MARK, most - 1);
    if (row.amounts[column] === 0) continue;
    // An empty label is none that rows could share.
    shared = (sum.rows === 0 || row.label === shared) && row.label !== '' ? row.label : undefined;
    ifWhole = sum.add(row.amounts[column]!).oddsOf(amount);
    if (ifWhole === 0) continue;
    // Each row was another try, and a sum of both signs passes an amount again and again.
    const isLoose = sum.rows >= LEAST_LOOSE_ROWS && sum.isExactly(amount) && sum.sizes < 2 * Math.abs(sum.net);
    if (isLoose && ifWhole >= 2 * sum.rows * TELLING) best = Math.max(best, ifWhole / (2 * sum.rows));
    ifWhole = Math.min(ifWhole, ODDS_OF_ROW ** Math.min(sum.rows, 9));
    if (mark!.name && shared?.toLowerCase() === mark!.name) ifWhole = Number.POSITIVE_INFINITY;
  }
  return best;
}

/**
 * The odds against the row adding up its neighbours by chance, as `Sum` gives them. They are infinite if it also names their label.
 * Undefined if that takes unseen rows.
 */
export function oddsAmong(row: Entry, sides: readonly Side[]): number | undefined {
  let isUnseen = false;
  const odds = sides.map((side) =>
    jointOdds(row.amounts, (column) => {
      const own = isUnseen ? 0 : oddsOnSide(row, column, side);
      isUnseen ||= own === undefined;
      return own ?? 0;
    }),
  );
  return isUnseen ? undefined : Math.max(...odds);
}
