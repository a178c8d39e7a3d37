// Rows are totals if they add up their groups, and the odds against that being chance are high enough. A mark, such as a
// missing label, raises the odds and says where the groups end. Without one, the numbers must show that too.

import { isValue } from './layout/cell-kinds.js';
import { mentionsWord } from './layout/labels.js';
import type { SampleRow } from './layout/sample.js';
import { ALL, ANY, type Cells, type Group, type RunningSum, Sums } from './sums.js';

export const BEYOND_CHANCE = 100;
/** Two rows that make a third are common in data, as cost and profit make revenue. */
const LEAST_UNMARKED_ROWS = 3;
/** For totals above their groups: the least odds that count, and the rows outside of any group that end the search. */
const LEADERS = { odds: 10, strays: 3 };

export interface Mark {
  isOn(cells: Cells): boolean;
  odds: number;
  /** Whether it is a word that names a total, and not just a missing label. */
  isWord?: true;
}

/** A row that adds up a group. */
interface Match {
  row: SampleRow;
  odds: number;
  size: number;
}

const hasLabel = ({ kinds }: SampleRow): boolean => !kinds.every(isValue);

function proven(matches: readonly Match[], oddsOfMark = 1): SampleRow[] {
  const telling = matches.filter(({ odds }) => odds !== 1);
  const odds = telling.reduce((all, match) => all * match.odds, oddsOfMark);
  const size = telling.reduce((all, match) => all + match.size, 0);
  return odds >= BEYOND_CHANCE && size >= (oddsOfMark > 1 ? 1 : LEAST_UNMARKED_ROWS)
    ? telling.map(({ row }) => row)
    : [];
}

/** For a row with any label. Round amounts prove little, but a sum of three digits has the `least` odds that its place gives it. */
function unmarkedOdds(sums: Sums, { cells }: SampleRow, group: Group, least: number): number {
  const odds = sums.odds(cells, ALL, group);
  const isLarge = (sum: RunningSum): boolean =>
    Math.abs(sum.amountIn(cells)) >= BEYOND_CHANCE && sum.odds(cells, group) > 1;
  return odds > 0 && sums.test(cells, ANY, isLarge) ? Math.max(odds, least) : odds;
}

/** Each marked row with the groups that it could sum up: back to the last such row, on to the next, and all above it. */
export function markedRows({ rows }: Sums, isOn: Mark['isOn']): { row: SampleRow; groups: Group[] }[] {
  const places = rows.flatMap(({ cells }, at) => (isOn(cells) ? [at] : []));
  return places.map((at, index) => {
    const [from, to] = [(places[index - 1] ?? -1) + 1, places[index + 1] ?? rows.length];
    const groups: Group[] = [
      [from, at],
      [at + 1, to],
      [0, at],
    ];
    return { row: rows[at]!, groups: groups.filter(([start, end]) => start < end) };
  });
}

/** A mark means a total only if half of the rows that have it add up. */
export function markedTotals(sums: Sums, mark: Mark): SampleRow[] {
  const marked = markedRows(sums, mark.isOn);
  const matches = marked.flatMap(({ row, groups }) => {
    const odds = Math.max(0, ...groups.map((group) => sums.odds(row.cells, ANY, group)));
    return odds > 0 ? { row, odds, size: Number(odds > 1) } : [];
  });
  return 2 * matches.length >= marked.length ? proven(matches, mark.odds) : [];
}

/**
 * Marked rows that together add up all others, as totals by a second column do; or add them up twice, with their own total.
 * In a journal, the lines that lack a label balance the others, so without a word the rows must stand together at one end.
 */
export function jointTotals({ rows, columns }: Sums, mark: Mark): SampleRow[] {
  const marked = rows.filter(({ cells }) => mark.isOn(cells));
  const others = rows.filter(({ cells }) => !mark.isOn(cells));
  if (marked.length < 2 || others.length < 2) return [];
  const standTogether = rows[marked.length - 1] === marked.at(-1) || rows[others.length] === marked[0];
  if (!standTogether && !mark.isWord) return [];
  const { found } = new Sums([...others, ...marked], columns).find(marked[0]!.cells, ANY, (sum) => {
    // A column such as a year would only compare the numbers of rows.
    if (new Set(sum.amounts).size < 2) return 0;
    const all = sum.of([others.length, rows.length]);
    return sum.oddsOf(all, [0, others.length]) || sum.oddsOf(all / 2, [0, others.length]);
  });
  return Math.max(0, ...found) * Math.sqrt(mark.odds) >= BEYOND_CHANCE ? marked : [];
}

/** Rows with any label that add up all since the last such row. */
export function closingTotals(sums: Sums): SampleRow[] {
  const matches: Match[] = [];
  let from = 0;
  for (const [at, row] of sums.rows.entries()) {
    const isLast = at === sums.rows.length - 1;
    const least = isLast && from === 0 ? BEYOND_CHANCE : LEADERS.odds;
    const odds = at - from >= LEAST_UNMARKED_ROWS ? unmarkedOdds(sums, row, [from, at], least) : 0;
    if (odds < LEADERS.odds || !hasLabel(row)) continue;
    // A sum of both signs stays near the size of one amount, so that each row amid the table is another try.
    const isTry = !isLast && sums.test(row.cells, ALL, (sum) => sum.isMixed);
    matches.push({ row, odds: isTry ? odds / (4 * (at - from - LEAST_UNMARKED_ROWS + 1)) : odds, size: at - from });
    from = at + 1;
  }
  return proven(matches);
}

/**
 * Rows with any label that stand above their groups, as in a pivot table. Some run of small amounts will make a large
 * one, so a group counts only if another follows it or the table ends.
 */
export function leadingTotals(sums: Sums): SampleRow[] {
  const { rows } = sums;
  const matches: Match[] = [];
  const plainRows = rows.findLastIndex(({ cells }) => !mentionsWord(cells)) + 1;
  let open: Match[] = [];
  for (let at = 0, strays = 0; at < rows.length; at++) {
    const row = rows[at]!;
    const [end] = sums.find(row.cells, ALL, (sum) => sum.groupEnd(row.cells, at)).found;
    const least = at === 0 && end === plainRows ? BEYOND_CHANCE : strays === 0 ? LEADERS.odds : 0;
    const odds = end && hasLabel(row) ? unmarkedOdds(sums, row, [at + 1, end], least) : 0;
    if (end && odds > 0) {
      if (odds >= LEADERS.odds) matches.push(...open.splice(0, 1, { row, odds, size: end - at - 1 }));
      at = end - 1;
    } else if (row.kinds.includes('number') && !mentionsWord(row.cells)) {
      open = [];
      if (++strays >= LEADERS.strays + matches.length) break;
    }
    // One group alone must be the whole table.
    if (at === rows.length - 1 && (matches.length > 0 || open[0]?.size === plainRows - 1)) matches.push(...open);
  }
  return proven(matches);
}
