import type { Entry } from './marks.js';
import { LONGEST_GROUP, oddsAmong, type Side } from './neighbours.js';
import { addTo, BEYOND_CHANCE, LONG_GROUP, oddsOfGroup, type Sum, sumsOf } from './sum.js';
import { SEARCHED, Votes } from './votes.js';

/** Two rows that make a third are common in data, as cost and profit make revenue. */
export const LEAST_UNMARKED_ROWS = 3;
const LEAST_BATCH = 64;
/** So many rows above a row show whether its amounts are common ones. */
const RECENT_ROWS = 256;

export interface Placed extends Entry {
  /** Any number that grows from row to row. */
  place: number;
}

const exceeds = (amounts: readonly number[], sums: readonly Sum[]): boolean =>
  amounts.some((amount, at) => Math.abs(amount) > sums[at]!.bar);

/**
 * Takes the rows of a table from its top on, and finds those that add up others: a marked row its neighbours, and any row all
 * that stand above or below it. An answer, once given, does not change with more rows, so it is the same however far one has read.
 */
export class Audit {
  readonly votes: Votes;
  /** The place of the last row so far. */
  readTo = -1;
  private hasEnded = false;
  private count = 0;
  /** The latest rows. The marked ones from `judged` on wait for those below them. */
  private rows: Placed[] = [];
  private judged = 0;
  private nextTry = LEAST_BATCH;
  private first: Placed | undefined;
  /** Of all rows so far, and of all but the first. */
  private readonly all: Sum[];
  private readonly rest: Sum[];
  private readonly grandTotals = new Set<number>();
  private readonly pastBars: { place: number; bars: number[] }[] = [];

  /** `usual` has the sums of the table's first rows. */
  constructor(usual: readonly Sum[]) {
    this.votes = new Votes(usual.map(({ largest }) => 2 * largest));
    this.all = sumsOf([], usual.length);
    this.rest = sumsOf([], usual.length);
  }

  /** The row must have an amount. Only the last one of a table may be said to be that. */
  add(row: Placed, isLast = false): void {
    const { amounts, place } = row;
    if (this.isGrandTotal(row, this.all, isLast)) this.grandTotals.add(place);
    // The first row's group may end at the next total.
    if (amounts.some((amount, at) => Math.abs(amount) > 2 * this.rest[at]!.largest)) this.judgeFirst(false);
    addTo(this.all, amounts);
    if (this.first) addTo(this.rest, amounts);
    this.first ??= row;
    this.readTo = place;
    if ((++this.count & (this.count - 1)) === 0) this.pastBars.push({ place, bars: this.barsAt(place + 1) });
    if (this.rows.push(row) >= this.nextTry) this.judgeMarked();
  }

  /** No more rows will come, though the table may have some. */
  end(isWholeTable: boolean): void {
    this.hasEnded = true;
    this.judgeMarked();
    if (isWholeTable) this.judgeFirst(true);
  }

  /** Whether it has read as far as it takes to show that a common mark means nothing. */
  hasSearched(row: Entry): boolean {
    return this.hasEnded || this.count > SEARCHED.rows + 2 * LEAST_BATCH || this.votes.isOrdinary(row);
  }

  /** By column, sizes that a row at this place must exceed to be the total of all above it. */
  barsAt(place: number): number[] {
    if (place > this.readTo) return this.all.map(({ bar }) => bar);
    return this.pastBars.findLast((past) => past.place < place)?.bars ?? this.all.map(() => 0);
  }

  /** Undefined while it depends on rows further down, here and in the next. */
  addsUpAll({ amounts, place }: Placed): boolean | undefined {
    if (this.grandTotals.has(place)) return true;
    if (this.hasEnded || (place <= this.readTo && place !== this.first!.place)) return false;
    return exceeds(amounts, place > this.readTo ? this.all : this.rest) ? undefined : false;
  }

  addsUpNeighbours(row: Placed): boolean | undefined {
    if (!row.mark || this.votes.isOrdinary(row)) return false;
    const isJudged = this.hasEnded || row.place < (this.rows[this.judged]?.place ?? this.readTo + 1);
    return isJudged ? this.votes.isTotal(row, row.place, this.hasEnded) : undefined;
  }

  /** One column is enough, since a total may have a year, a count or a share beside it. */
  private isGrandTotal({ amounts, label }: Entry, sums: readonly Sum[], isWholeTable: boolean): boolean {
    if (isWholeTable && this.count < LONG_GROUP) {
      const isTable = label !== '' && sums.some(({ rows }) => rows >= LEAST_UNMARKED_ROWS);
      return isTable && oddsOfGroup(amounts, sums, BEYOND_CHANCE) >= BEYOND_CHANCE;
    }
    const isSum = (sum: Sum, at: number): boolean =>
      Math.abs(amounts[at]!) > sum.bar && sum.rows >= LONG_GROUP - 1 && sum.oddsOf(amounts[at]!) > 1;
    return sums.some(isSum);
  }

  private judgeFirst(isWholeTable: boolean): void {
    const { first, rest } = this;
    if (first && exceeds(first.amounts, rest) && this.isGrandTotal(first, rest, isWholeTable))
      this.grandTotals.add(first.place);
  }

  /** Where a few prices recur, two often make a third, however many digits they have. */
  private unlessCommon(at: number, odds: number): number {
    const { amounts } = this.rows[at]!;
    const recent = this.rows.slice(Math.max(0, at - RECENT_ROWS), at).filter(({ mark }) => !mark);
    const alike = recent.filter((row) => row.amounts.some((amount, column) => amount && amount === amounts[column]));
    const isCommon = alike.length > amounts.length && Number.isFinite(odds);
    return isCommon ? Math.min(odds, Math.max(2, (amounts.length * recent.length) / alike.length)) : odds;
  }

  private judgeMarked(): void {
    const { rows } = this;
    for (; this.judged < rows.length; this.judged++) {
      const at = this.judged;
      const row = rows[at]!;
      if (!row.mark || this.votes.isOrdinary(row)) continue;
      const above: Side = (distance) => rows[at - 1 - distance] ?? 'end';
      const below: Side = (distance) => rows[at + 1 + distance] ?? (this.hasEnded ? 'end' : 'unseen');
      const odds = oddsAmong(row, [below, above]);
      if (odds === undefined) break;
      this.votes.add(row, row.place, odds > 2 ? this.unlessCommon(at, odds) : odds, this.count - rows.length + at);
    }
    if (this.judged > 2 * LONGEST_GROUP)
      [this.rows, this.judged] = [rows.slice(this.judged - LONGEST_GROUP), LONGEST_GROUP];
    this.nextTry = this.rows.length + Math.max(LEAST_BATCH, this.rows.length - this.judged);
  }
}
