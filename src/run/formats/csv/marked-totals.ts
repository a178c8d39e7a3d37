// A marked row is a total if it adds up its neighbours, and so do half of the file's first rows that are marked as it is.
// That depends on nothing but the file. The text in view clears nearly every such row, and only for the others is the file
// read again, as far as it takes.

import { BEYOND_CHANCE } from './adding-up.js';
import type { Amounts } from './amounts.js';
import { MENTIONS_TOTAL } from './layout/labels.js';
import { LONGEST_GROUP, type Neighbour, oddsOfSum, sidesIn, type View } from './neighbours.js';
import { cellsOfLine, isComment } from './rows/parse-row.js';
import { ODDS, type Totals } from './totals.js';

/** So many rows show what a mark means. */
const VOTES = 8;
const MOST_LABELS = 10_000;

export interface Marked {
  amount: number;
  /** The same for rows with this label or gap, and for those with this word. Large rows are told from the others. */
  label: string;
  word: string | undefined;
  /** The label without its word. */
  name: string | undefined;
  odds: number;
}

/** What the file shows from its top on. */
class Findings {
  /** The odds of the first rows with each label, and of the first labels with each word. */
  private readonly labels = new Map<string, number[]>();
  private readonly words = new Map<string | undefined, number[]>();
  private readonly sums = new Map<number, number>();
  /** The marked rows above this offset are known. */
  knownTo = 0;

  add({ label, word }: Marked, offset: number, odds: number): void {
    if (odds === 1 || this.isOrdinary(label)) return;
    if (odds > 0) this.sums.set(offset, odds);
    if (!this.labels.has(label)) {
      if (word !== undefined) vote(this.words, word, odds);
      if (this.labels.size >= MOST_LABELS) return;
    }
    vote(this.labels, label, odds);
  }

  isOrdinary(label: string): boolean {
    const votes = this.labels.get(label);
    return votes !== undefined && this.areAll(votes) && !meanTotal(votes);
  }

  /** Undefined while it depends on rows further down. */
  isTotal(row: Marked, offset: number): boolean | undefined {
    if (this.isOrdinary(row.label)) return false;
    const odds = this.sums.get(offset);
    if (odds === undefined) return offset < this.knownTo ? false : undefined;
    if (odds === Number.POSITIVE_INFINITY) return true;
    const votes = this.labels.get(row.label) ?? [odds];
    const ofWord = this.words.get(row.word) ?? votes;
    if (this.areAll(ofWord) && !meanTotal(ofWord)) return false;
    if (!this.areAll(votes) || !this.areAll(ofWord)) return undefined;
    return votes.reduce((all, one) => all * (one || 1), row.odds) >= BEYOND_CHANCE;
  }

  private areAll(votes: readonly number[]): boolean {
    return votes.length === VOTES || this.knownTo === Number.POSITIVE_INFINITY;
  }
}

function vote<Key>(all: Map<Key, number[]>, key: Key, odds: number): void {
  const votes = all.get(key) ?? [];
  if (votes.length < VOTES) all.set(key, [...votes, odds]);
}

const meanTotal = (votes: readonly number[]): boolean =>
  votes.includes(Number.POSITIVE_INFINITY) || 2 * votes.filter(Boolean).length >= votes.length;

/** A worker's splits of one file share them. */
const FINDINGS = new WeakMap<Totals, Findings>();

export class MarkedTotals {
  private readonly totals: Totals;
  private readonly large: number;
  private readonly labelColumn: number;
  /** Whether the column only numbers the rows, so that its third is the sum of the first two. */
  private readonly isSerial: boolean;
  private findings: Findings;

  constructor(
    private readonly amounts: Amounts,
    startsFile: boolean,
  ) {
    this.totals = amounts.layout.totals!;
    this.large = 2 * Math.max(...amounts.firstSizes);
    this.labelColumn = Math.max(0, amounts.layout.shape.kinds.indexOf('text'));
    this.isSerial = amounts.firstSizes.length > 3 && amounts.firstSizes.every((size, at, all) => size === all[0]! + at);
    if (startsFile) FINDINGS.delete(this.totals);
    this.findings = FINDINGS.get(this.totals) ?? new Findings();
  }

  /** The row's mark, unless the file has shown that to mean nothing. */
  doubtAbout(cellAt: (column: number) => string): Marked | undefined {
    const marked = this.markOf(cellAt);
    return marked && !this.findings.isOrdinary(marked.label) ? marked : undefined;
  }

  /** False if the text around the row shows that it adds up nothing. */
  mayAddUp({ amount, name }: Marked, view: View): boolean {
    const { dialect, shape, isStatedTotal } = this.amounts.layout;
    const sides = sidesIn(view, (line) => {
      const cells = cellsOfLine(line, dialect);
      const cellAt = (column: number): string => cells[column] ?? '';
      const own = this.amounts.in(cells[this.amounts.column]);
      if (own === 0 || !shape.accepts(cells) || isComment(line, 0, dialect) || isStatedTotal?.(cellAt))
        return undefined;
      return this.totals.markedColumn(cellAt) < 0 ? { amount: own, label: cellAt(this.labelColumn) } : 'end';
    });
    return sides.some((side) => (oddsOfSum(amount, name, side) ?? 2) > 1);
  }

  async isTotal(marked: Marked, offset: number): Promise<boolean> {
    if (this.findings.isTotal(marked, offset) === undefined) {
      // Going twice as far each time keeps all readings together below two of the whole file.
      const least = 2 * this.findings.knownTo;
      this.findings = await this.read((found) => found.knownTo > least && found.isTotal(marked, offset) !== undefined);
      FINDINGS.set(this.totals, this.findings);
    }
    return this.findings.isTotal(marked, offset) === true;
  }

  private async read(isEnough: (found: Findings) => boolean): Promise<Findings> {
    const found = new Findings();
    /** The rows since the last marked one, which is open until those below it are known. */
    let rows: Neighbour[] = [];
    let open: { marked: Marked; offset: number; above: number } | undefined;
    const oddsOf = ({ amount, name }: Marked, from: number, step: number): number =>
      oddsOfSum(amount, name, (distance) => rows[from + step * distance] ?? 'end')!;
    const close = (knownTo: number): void => {
      if (open) found.add(open.marked, open.offset, Math.max(open.above, oddsOf(open.marked, 0, 1)));
      [open, found.knownTo] = [undefined, knownTo];
    };
    const hasStopped = await this.amounts.readAgain((row, reader, isAlone) => {
      const marked = isAlone ? this.markOf((column) => row.cell(column)) : undefined;
      if (marked) {
        close(reader.offset);
        open = { marked, offset: reader.offset, above: oddsOf(marked, rows.length - 1, -1) };
        rows = [];
        return isEnough(found);
      }
      const amount = this.amounts.of(row);
      if (amount === 0 || rows.push({ amount, label: row.textOf(this.labelColumn) }) < 2 * LONGEST_GROUP) return false;
      close(reader.offset);
      rows = rows.slice(LONGEST_GROUP);
      return isEnough(found);
    });
    if (!hasStopped) close(Number.POSITIVE_INFINITY);
    return found;
  }

  private markOf(cellAt: (column: number) => string): Marked | undefined {
    const column = this.totals.markedColumn(cellAt);
    const amount = column < 0 ? 0 : this.amounts.in(cellAt(this.amounts.column));
    if (amount === 0 || this.isSerial) return undefined;
    const cell = cellAt(column).trim().toLowerCase();
    const kind = `${column} ${Math.abs(amount) > this.large}`;
    const word = MENTIONS_TOTAL.exec(cell)?.[0];
    return {
      amount,
      label: `${kind} ${cell}`,
      word: word && `${kind} ${word}`,
      name: word && cell.replace(word, '').trim().replace(/^for /, ''),
      odds: word ? ODDS.word : column === 0 ? ODDS.noFirstLabel : ODDS.noLaterLabel,
    };
  }
}
