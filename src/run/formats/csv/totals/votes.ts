import type { Entry } from './marks.js';
import { BEYOND_CHANCE } from './sum.js';

/** So many first rows show what a mark means as a rule. */
const VOTES = 8;
/** Totals may yet hide among ordinary rows with that mark. They are looked for in so many of those, or so many rows of the file. */
export const SEARCHED = { marked: 2000, rows: 100_000 };
/** The share of totals that is assumed in such a stretch, and the odds that it must reach for each row that was tried. */
const STRETCH = { share: 1 / 3, odds: 3e3 };
const MOST_LABELS = 10_000;

/** The rows with one mark. */
class Poll {
  readonly votes: number[] = [];
  tries = 0;
  hasTotals = false;
  /** Whether the mark has proven to mean nothing. */
  isOrdinary = false;
  /** How much likelier the latest rows are if there are totals among them. */
  private stretch = 1;

  get meansTotal(): boolean {
    return 2 * this.votes.filter(Boolean).length >= Math.max(this.votes.length, 1);
  }

  /** Returns whether the row is a total, whatever the first ones say. */
  add(odds: number, rowsAbove: number): boolean {
    if (this.isOrdinary) return false;
    this.tries++;
    if (odds !== 1) {
      if (this.votes.length < VOTES) this.votes.push(odds);
      this.stretch = Math.max(this.stretch, 1) * (1 - STRETCH.share + STRETCH.share * odds);
    }
    const isTotal = odds > 1 && this.stretch >= STRETCH.odds * this.tries;
    this.hasTotals ||= isTotal;
    const isSearched = this.tries >= SEARCHED.marked || (this.tries >= VOTES && rowsAbove >= SEARCHED.rows);
    this.isOrdinary = isSearched && !this.hasTotals && !this.meansTotal;
    return isTotal;
  }
}

/** A marked row that adds up is a total if others with its mark do too, more often than chance would have it. */
export class Votes {
  /** Each row votes on its label, and the first row with each label on its word. */
  private readonly labels = new Map<string, Poll>();
  private readonly words = new Map<string, Poll>();
  /** By their places, the rows that add up, and whether that is proof already. */
  private readonly sums = new Map<number, { odds: number; isProven: boolean }>();

  /** An amount is large past its column's limit. */
  constructor(private readonly limits: readonly number[]) {}

  add(row: Entry, place: number, odds: number, rowsAbove: number): void {
    const { label, word } = this.keysOf(row);
    const poll = this.labels.get(label) ?? new Poll();
    let isProven = false;
    if (poll.tries === 0) {
      if (this.labels.size < MOST_LABELS) this.labels.set(label, poll);
      if (!this.words.has(word)) this.words.set(word, new Poll());
      isProven = this.words.get(word)!.add(odds, rowsAbove);
      poll.hasTotals = isProven;
    }
    isProven = poll.add(odds, rowsAbove) || isProven;
    if (odds > 1) this.sums.set(place, { odds, isProven });
  }

  isOrdinary(row: Entry): boolean {
    return this.labels.get(this.keysOf(row).label)?.isOrdinary === true;
  }

  /** For a row that was added. Undefined while it depends on rows further down. */
  isTotal(row: Entry, place: number, hasAllRows: boolean): boolean | undefined {
    const sum = this.sums.get(place);
    if (!sum || sum.isProven) return sum !== undefined;
    const { label, word } = this.keysOf(row);
    const own = this.labels.get(label);
    const polls = [own ?? [], row.mark!.name === undefined ? [] : this.words.get(word)!].flat();
    const isFull = ({ votes, isOrdinary }: Poll): boolean => hasAllRows || isOrdinary || votes.length === VOTES;
    if (polls.some((poll) => isFull(poll) && !poll.meansTotal)) return false;
    if (!polls.every(isFull)) return undefined;
    return (own?.votes ?? [sum.odds]).reduce((all, one) => all * (one || 1), row.mark!.odds) >= BEYOND_CHANCE;
  }

  private keysOf({ amounts, mark }: Entry): { label: string; word: string } {
    const { kind, name, tellsSizes } = mark!;
    const isLarge = tellsSizes && amounts.some((amount, at) => Math.abs(amount) > this.limits[at]!);
    const word = isLarge ? `large ${kind}` : kind;
    return { word, label: name === undefined ? word : `${word}: ${name}` };
  }
}
