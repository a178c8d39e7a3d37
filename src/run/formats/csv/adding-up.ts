// The ways in which numbers show a row to be a total. Each must be too unlikely to hold for ordinary data by chance.

import { isValue, kindOf } from './layout/cell-kinds.js';
import { mentionsWord } from './layout/labels.js';
import type { SampleRow } from './layout/sample.js';
import type { Cells, RunningSum, Sums } from './sums.js';

/** A row that nothing else sets apart can equal a small sum of few numbers by chance. */
const BEYOND_CHANCE = { addends: 3, sum: 100 };
/** For totals above their groups: the least that counts, the weight that settles it, and the strays that end the search. */
const LEADERS = { sum: 20, weight: 6, strays: 3 };
/** Shares of a row's numbers. */
export const [ANY, HALF, ALL] = [0, 0.5, 1];

/** The marked rows that add up the group which they end or lead, provided that half of the marked ones do. */
export function provenByMark(sums: Sums, isMarked: (cells: Cells) => boolean, share: number): SampleRow[] {
  const { rows } = sums;
  const marks = rows.flatMap(({ cells }, at) => (isMarked(cells) ? [at] : []));
  let ofOneRow = 0;
  const proven = marks.filter((at, index) => {
    const { cells } = rows[at]!;
    const from = (marks[index - 1] ?? -1) + 1;
    const addsUp = (range: [number, number], least = 2): boolean =>
      sums.test(cells, share, (sum) => sum.addendsOf(cells, range) >= least);
    if (at === from + 1 && addsUp([from, at], 1)) ofOneRow++;
    return addsUp([from, at]) || addsUp([0, at]) || addsUp([at + 1, marks[index + 1] ?? rows.length]);
  });
  return 2 * (proven.length + ofOneRow) >= marks.length ? proven.map((at) => rows[at]!) : [];
}

/** Rows with a label in any language, whose numbers all add up beyond chance. */
export function provenByNumbers(sums: Sums): SampleRow[] {
  let from = 0;
  return sums.rows.filter(({ cells }, at) => {
    const isTelling = (sum: RunningSum): boolean =>
      sum.addendsOf(cells, [from, at]) >= BEYOND_CHANCE.addends && Math.abs(sum.amountIn(cells)) >= BEYOND_CHANCE.sum;
    if (!sums.test(cells, ALL, isTelling) || cells.every((cell) => isValue(kindOf(cell)))) return false;
    from = at + 1;
    return true;
  });
}

/**
 * Rows with any label that stand above the rows which they add up, as in a pivot table. The table must start with such
 * groups. A group weighs more the longer it is, and each row outside of one weighs against them.
 */
export function provenAsLeaders(sums: Sums): SampleRow[] {
  const { rows } = sums;
  const leaders: SampleRow[] = [];
  let [weight, strays, most] = [0, 0, 0];
  for (let at = 0; at < rows.length && weight - strays < LEADERS.weight; at++) {
    const { cells, kinds } = rows[at]!;
    if (!kinds.includes('number')) continue;
    let [end, addends, largest] = [0, 0, 0];
    const leads = sums.test(cells, ALL, (sum) => {
      if (sum.amountIn(cells) === 0) return true;
      end ||= sum.groupEnd(at);
      addends = end && sum.addendsOf(cells, [at + 1, end]);
      if (addends === 0) return false;
      largest = Math.max(largest, Math.abs(sum.amountIn(cells)));
      return true;
    });
    if (!leads || end === 0 || kinds.every(isValue)) {
      if (!mentionsWord(cells) && ++strays - weight >= LEADERS.strays) return [];
      continue;
    }
    if (addends > 1 && largest >= LEADERS.sum) {
      most = Math.max(most, largest);
      leaders.push(rows[at]!);
      weight += Math.min(addends - 1, LEADERS.weight / 2);
    }
    at = end - 1;
  }
  // The groups of a short table must cover it, but for rows that sum up several of them.
  const isOneSum = strays === 0 && weight >= BEYOND_CHANCE.addends - 1 && most >= BEYOND_CHANCE.sum;
  return weight - strays >= LEADERS.weight || leaders.length > 1 + strays || isOneSum ? leaders : [];
}

/** Whether a row is too large for data, and so could be a total of more than these rows from `from` on. */
export const exceeds = (sums: Sums, cells: Cells, share: number, from = 0): boolean =>
  sums.test(cells, share, (sum) => Math.abs(sum.amountIn(cells)) >= sum.leastTotal(from));
