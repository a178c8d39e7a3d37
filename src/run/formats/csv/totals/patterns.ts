// Totals that show only in a pattern of several rows, which is looked for among the first ones.

import { LEAST_UNMARKED_ROWS, type Placed } from './audit.js';
import { addTo, allAddUp, BEYOND_CHANCE, oddsOfGroup, sumsOf, TELLING } from './sum.js';

/** So many rows outside of any group end the search for totals above their groups. */
const STRAYS = 3;

/** A row that adds up a group. */
interface Match {
  row: Placed;
  odds: number;
  size: number;
}

function proven(matches: readonly Match[]): Placed[] {
  const odds = matches.reduce((all, match) => all * match.odds, 1);
  const size = matches.reduce((all, match) => all + match.size, 0);
  return odds >= BEYOND_CHANCE && size >= LEAST_UNMARKED_ROWS ? matches.map(({ row }) => row) : [];
}

const hasWord = ({ mark }: Placed): boolean => mark?.name !== undefined;

/** Rows with any label that add up all since the last such row. */
function closingTotals(rows: readonly Placed[], width: number): Placed[] {
  const matches: Match[] = [];
  let [sums, size] = [sumsOf([], width), 0];
  for (const row of rows) {
    // A row with a number that does not add up, such as a share, is no proof by itself.
    const most = allAddUp(row.amounts, sums) ? Number.POSITIVE_INFINITY : BEYOND_CHANCE / 2;
    const mayBeSum = size >= LEAST_UNMARKED_ROWS && row.label !== '';
    const odds = mayBeSum ? Math.min(most, oddsOfGroup(row.amounts, sums, TELLING)) : 0;
    if (odds < TELLING) {
      addTo(sums, row.amounts);
      size++;
      continue;
    }
    // A sum of both signs stays near the size of one amount, so that each row amid the table is another try.
    const isTry = row !== rows.at(-1) && sums.every(({ isMixed }) => isMixed);
    matches.push({ row, odds: isTry ? odds / (4 * (size - LEAST_UNMARKED_ROWS + 1)) : odds, size });
    [sums, size] = [sumsOf([], width), 0];
  }
  return proven(matches);
}

/** The group below a row that comes nearest to its first amount, if it adds up in all of them. */
function groupBelow(rows: readonly Placed[], at: number, least: number): Match | undefined {
  const row = rows[at]!;
  const column = row.amounts.findIndex(Boolean);
  const sums = sumsOf([], row.amounts.length);
  const missWith = (more: number): number => Math.abs(sums[column]!.net + more - row.amounts[column]!);
  let end = at + 1;
  while (end < rows.length && missWith(rows[end]!.amounts[column]!) <= missWith(0)) addTo(sums, rows[end++]!.amounts);
  if (row.label === '' || !allAddUp(row.amounts, sums)) return undefined;
  return { row, odds: oddsOfGroup(row.amounts, sums, least), size: end - at - 1 };
}

/**
 * Rows with any label that stand above their groups, as in a pivot table. Some run of small amounts will make a large
 * one, so a group counts only if another follows it or the table ends.
 */
function leadingTotals(rows: readonly Placed[]): Placed[] {
  const matches: Match[] = [];
  let open: Match[] = [];
  for (let at = 0, strays = 0; at < rows.length; at++) {
    const match = groupBelow(rows, at, strays === 0 ? TELLING : 0);
    if (match) {
      if (match.odds >= TELLING) matches.push(...open.splice(0, 1, match));
      at += match.size;
    } else if (!hasWord(rows[at]!)) {
      open = [];
      if (++strays >= STRAYS + matches.length) break;
    }
  }
  const isWholeTable = open[0]?.size === rows.findLastIndex((row) => !hasWord(row));
  return proven(matches.length > 0 || isWholeTable ? [...matches, ...open] : []);
}

/**
 * Marked rows that together add up all others, as totals by a second column do; or add them up twice, with their own total.
 * In a journal, the lines that lack a label balance the others, so without a word the rows must stand together at one end.
 */
function jointTotals(rows: readonly Placed[], kind: string, width: number): Placed[] {
  const marked = rows.filter(({ mark }) => mark?.kind === kind);
  const others = rows.filter(({ mark }) => mark?.kind !== kind);
  if (marked.length < 2 || others.length < 2) return [];
  const standTogether = rows[marked.length - 1] === marked.at(-1) || rows[others.length] === marked[0];
  if (!standTogether && !hasWord(marked[0]!)) return [];
  const sums = sumsOf(others, width);
  const odds = sumsOf(marked, width).map(({ net }, at) => {
    // A column with one value would only compare the numbers of rows.
    const varies = rows.some(({ amounts }) => amounts[at] !== rows[0]!.amounts[at]);
    return varies ? sums[at]!.oddsOf(net) || sums[at]!.oddsOf(net / 2) : 0;
  });
  return Math.max(...odds) * Math.sqrt(marked[0]!.mark!.odds) >= BEYOND_CHANCE ? marked : [];
}

/** `withStated` also has the rows that the job calls totals, since they bear out those that it has left out. */
export function totalsInPatterns(rows: readonly Placed[], withStated: readonly Placed[]): Placed[] {
  const width = rows[0]?.amounts.length ?? 0;
  const kinds = new Set(rows.flatMap(({ mark }) => mark?.kind ?? []));
  return [
    ...closingTotals(rows, width),
    ...leadingTotals(withStated),
    ...[...kinds].flatMap((kind) => jointTotals(rows, kind, width)),
  ];
}
