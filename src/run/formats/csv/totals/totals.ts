// A row sums up others on one of three conditions:
//   1. Its label says so, and the file does not show that label to be a name.
//   2. It adds up other rows beyond chance. An `Audit` decides that, here for the top of the file and in `TotalsWatch` for the rest.
//   3. It is marked, and as large as the whole top of a long file.

import { countFilled, isValue, kindOf } from '../layout/cell-kinds.js';
import * as labels from '../layout/labels.js';
import { labelOf, mentionsWord } from '../layout/labels.js';
import type { SampleRow } from '../layout/sample.js';
import type { TableShape } from '../layout/table-shape.js';
import { Amounts, amountColumns, type CellAt } from './amounts.js';
import { Audit, type Placed } from './audit.js';
import { Marks, mentionsTotal } from './marks.js';
import { totalsInPatterns } from './patterns.js';
import { type Sum, sumsOf } from './sum.js';

/** By this share a row that is called a total may miss its group's sum. */
const NEAR = 0.1;
/** A first row that is as large as so many others may lead a group that runs past the first rows. */
const MANY_ROWS = 11;

type Cells = readonly string[];
type TopEntry = Placed & { row: SampleRow };

interface Top {
  entries: TopEntry[];
  sums: Sum[];
  texts: Set<string>;
  totals?: SampleRow[];
}

/** The rows at the top of a file, and whether they are all of it. */
export interface TopRows {
  rows: readonly SampleRow[];
  whole: boolean;
}

/** Whether nearly all steps go one way, as in ids and rankings, so that any size is to be expected at one end. */
function isSorted(rows: readonly Placed[], at: number): boolean {
  const steps = rows
    .slice(1)
    .flatMap(({ amounts }, above) => Math.sign(amounts[at]! - rows[above]!.amounts[at]!) || []);
  return steps.length > 2 && Math.abs(steps.reduce((all, step) => all + step)) > steps.length / 2;
}

const covers = (amount: number, { rows, sizes }: Sum): boolean => rows > 1 && Math.abs(amount) >= sizes;

/** Tells the totals of one file from its data, as far as its top can. Every split sees that. */
export class Totals {
  /** The first rows that are proven to be totals. */
  readonly early: readonly SampleRow[];
  readonly marks: Marks;
  readonly amounts: Amounts;
  /** Only a longer amount can be as large as the top. */
  private readonly usualLengths: number[];
  private readonly names = new Map<string, boolean>();
  #top: Top | undefined;

  constructor(
    private readonly shape: TableShape,
    /** Without those that the job calls totals. */
    readonly firstRows: readonly SampleRow[],
    private readonly topRows: () => TopRows,
    decimalMark: number,
    /** Whether the file ends with its top. */
    private readonly isWhole: boolean,
  ) {
    this.marks = new Marks(shape, firstRows);
    this.amounts = new Amounts(amountColumns(shape), shape, decimalMark);
    const longestIn = (column: number): number =>
      Math.max(0, ...firstRows.map(({ cells }) => cells[column]?.length ?? 0));
    this.usualLengths = this.amounts.columns.map(longestIn);
    const isShort =
      isWhole &&
      (topRows().rows.findLast(({ cells }) => shape.accepts(cells))?.place.line ?? 0) <=
        (firstRows.at(-1)?.place.line ?? 0);
    const first = this.entriesOf(firstRows);
    const next = this.sumsOf(first.slice(1, MANY_ROWS + 1));
    const leadsMany = !isShort && first[0]?.amounts.every((amount, at) => amount === 0 || covers(amount, next[at]!));
    const withStated = firstRows.length < shape.rows.length ? this.entriesOf(shape.rows) : first;
    this.early = this.provenAmong(first, isShort, leadsMany ? this.top.entries : withStated);
  }

  /** Spares most rows the question of `looksLike`. */
  mayBeOne(label: string, cellAt: CellAt): boolean {
    if (mentionsTotal(label) || (cellAt(0) === '' && this.marks.usual[0] === 0)) return true;
    return this.early.some(({ cells }) => labelOf(cells) === label) || this.mayOutgrowTop(cellAt);
  }

  /** Whether a row has a mark, and an amount that may cover the top. */
  mayOutgrowTop(cellAt: CellAt): boolean {
    const isLong = this.amounts.columns.some((column, at) => cellAt(column).length > this.usualLengths[at]!);
    return isLong && this.marks.of(cellAt)?.tellsSizes === true;
  }

  looksLike(cells: Cells, isLast: boolean): boolean {
    const text = cells.join();
    const isSame = (other: SampleRow): boolean => other.cells.join() === text;
    if (this.early.some(isSame) || this.isCalledTotal(cells, isLast) || (isLast && this.isTrailer(cells))) return true;
    const isMarked = mentionsWord(cells) || this.marks.usual.some((column) => this.marks.lacks(cells, column));
    const isLong = (column: number, at: number): boolean => (cells[column]?.length ?? 0) > this.usualLengths[at]!;
    if (!isMarked && !(isLast && this.isWhole && this.amounts.columns.some(isLong))) return false;
    const { top } = this;
    // Proving the totals of the top takes long, and tells nothing of a row that is not there.
    if (top.texts.has(text)) top.totals ??= this.provenAmong(top.entries, this.isWhole, []);
    return top.totals?.some(isSame) || (isMarked && this.outgrowsTop(cells, isLast));
  }

  /** Whether a last row could count or add up the rows above it or, if it is called so, average them. */
  maySumUp(cells: Cells): boolean {
    const { rows, whole } = this.topRows();
    const label = labelOf(cells);
    const count = whole ? rows.findLastIndex((row) => row.cells.join() === cells.join()) : rows.length;
    const sums = this.sumsOf(this.entriesOf(rows.slice(0, count)));
    const hasAmount = (test: (amount: number, sum: Sum) => boolean): boolean =>
      this.amountsIn(cells).some((amount, at) => amount !== 0 && test(amount, sums[at]!));
    const isMean = (mean: number, sum: Sum): boolean =>
      count > 1 && [count, sum.rows].some((n) => Math.abs(mean - sum.net / n) <= (mean % 1 ? 0.05 : 0.5));
    if (labels.IS_MEAN.test(label)) return !whole || hasAmount(isMean);
    // A trailer may count the header and itself too.
    const isTrailer = labels.MAY_BE_TRAILER.test(label);
    const isCount = (n: number): boolean =>
      isTrailer ? n >= count && (!whole || n <= count + 2) : whole && n === count;
    if (cells.some((cell) => /^\d+$/.test(cell) && isCount(Number(cell)))) return true;
    return hasAmount((amount, sum) => (whole ? sum.oddsOf(amount) > 0 : covers(amount, sum)));
  }

  private get top(): Top {
    if (this.#top) return this.#top;
    const entries = this.entriesOf(this.topRows().rows);
    this.#top = { entries, sums: this.sumsOf(entries), texts: new Set(entries.map(({ row }) => row.cells.join())) };
    return this.#top;
  }

  private amountsIn(cells: Cells): number[] {
    return this.amounts.in((column) => (kindOf(cells[column]) === 'number' ? cells[column]! : ''));
  }

  private sumsOf(rows: readonly Placed[]): Sum[] {
    return sumsOf(rows, this.amounts.columns.length);
  }

  private entriesOf(rows: readonly SampleRow[]): TopEntry[] {
    return rows.flatMap((row) => {
      const { cells, place } = row;
      const amounts = this.amounts.in((column) => (row.kinds[column] === 'number' ? cells[column]! : ''));
      if (!amounts.some(Boolean)) return [];
      const label = row.kinds.every(isValue) ? '' : cells[this.marks.groupColumn] || labelOf(cells);
      return { row, amounts, label, mark: this.marks.among(cells), place: place.line };
    });
  }

  private provenAmong(rows: readonly TopEntry[], isWholeTable: boolean, withStated: readonly TopEntry[]): SampleRow[] {
    const audit = new Audit(this.sumsOf(rows));
    for (const row of rows) audit.add(row, isWholeTable && row === rows.at(-1));
    audit.end(isWholeTable);
    const totals = rows.filter((row) => audit.addsUpAll(row) || audit.addsUpNeighbours(row));
    return [...totals, ...(totalsInPatterns(rows, withStated) as TopEntry[])].map(({ row }) => row);
  }

  /** In half of its amounts. Refunds can make a total less than the sum of the top. */
  private outgrowsTop(cells: Cells, isLast: boolean): boolean {
    if (this.isWhole) return false;
    const { entries, sums } = this.top;
    const mayHaveShrunk = isLast && (mentionsWord(cells) || this.marks.missingLabels(cells) > 0);
    const isLarge = (amount: number, sum: Sum): boolean =>
      sum.isMixed || mayHaveShrunk ? sum.rows > 0 && Math.abs(amount) > 2 * sum.largest : covers(amount, sum);
    const amounts = this.amountsIn(cells);
    const large = amounts.filter((amount, at) => isLarge(amount, sums[at]!) && !isSorted(entries, at));
    return large.length > 0 && 2 * large.length >= amounts.filter(Boolean).length;
  }

  /** Amid a table, a word in lower case is one of a list. */
  private isCalledTotal(cells: Cells, isLast: boolean): boolean {
    const [label = '', ...rest] = cells.filter((cell) => cell.trim() !== '');
    if (!labels.IS_TOTAL.test(label) || rest.length === 0 || !rest.every((cell) => /\d/.test(cell))) return false;
    if (isLast || !labels.IS_SURELY_TOTAL.test(label) || label[0] !== label[0]!.toUpperCase()) return isLast;
    if (labels.IS_SUBTOTAL.test(label) || countFilled(cells) < this.shape.usualFilled) return true;
    if (!this.names.has(label)) this.names.set(label, this.isName(label));
    return !this.names.get(label);
  }

  /** Whether most rows of the top with this label are far from the sums of the rows between them. A lone one must be too small. */
  private isName(label: string): boolean {
    const { entries, sums } = this.top;
    const places = entries.flatMap(({ row }, at) => (labelOf(row.cells) === label ? [at] : []));
    const near = places.filter((place, index) => {
      const above = entries.slice((places[index - 1] ?? -1) + 1, place);
      const groups = [above, entries.slice(place + 1, places[index + 1]), entries.slice(0, place)]
        .filter((group) => group.length > 0)
        .map((group) => this.sumsOf(group));
      return entries[place]!.amounts.some((amount, at) => {
        const shares = groups.map((group) => Math.abs(amount / group[at]!.net));
        if (amount === 0 || places.length > 1) return shares.some((share) => Math.abs(share - 1) <= NEAR);
        return !(shares[0]! <= 1 - NEAR) || (sums[at]!.isMixed && !this.isWhole && place === 0);
      });
    });
    return 2 * near.length < places.length;
  }

  /** For a last row: whether it counts the rows, averages them, or has amounts and none of several labels. */
  private isTrailer(cells: Cells): boolean {
    const [label = '', ...rest] = cells.filter((cell) => cell.trim() !== '');
    if (rest.some((cell) => !['number', 'empty'].includes(kindOf(cell)))) return false;
    if (labels.ROW_COUNT.test(label)) return rest.length === 0;
    if (labels.IS_TRAILER.test(label)) return true;
    if (this.marks.missingLabels(cells) > 1 && this.shape.confirms(cells)) return true;
    if (!labels.IS_MEAN.test(label) && !labels.MAY_BE_TRAILER.test(label)) return false;
    const { rows, whole } = this.topRows();
    return (whole || rows.every((row) => labelOf(row.cells) !== label)) && this.maySumUp(cells);
  }
}
