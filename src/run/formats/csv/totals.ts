// A row sums up others on one of three conditions:
//   1. Its label says so, and the file does not show that label to be a name.
//   2. It adds up its group beyond chance.
//   3. Its group runs past the top of the file, and it is as large as that top.
// Only the top is added up here, which every split sees. `MarkedTotals` and `LateTotals` follow the amounts further down.

import {
  BEYOND_CHANCE,
  closingTotals,
  jointTotals,
  leadingTotals,
  type Mark,
  markedRows,
  markedTotals,
} from './adding-up.js';
import { countFilled, isValue, kindOf } from './layout/cell-kinds.js';
import * as labels from './layout/labels.js';
import { labelOf, mentionsWord } from './layout/labels.js';
import type { SampleRow } from './layout/sample.js';
import type { TableShape } from './layout/table-shape.js';
import { ALL, ANY, type Cells, HALF, type RunningSum, Sums } from './sums.js';

/** The labels of rows stand in the first columns. */
const LABEL_COLUMNS = 4;
/** How much each mark raises the odds that a row is a total. */
export const ODDS = { word: BEYOND_CHANCE, noFirstLabel: 40, noLaterLabel: 5 };
/** By this share a row that is called a total may miss its group's sum. */
const NEAR = 0.1;

/** The rows at the top of a file, and whether they are all of it. */
export interface TopRows {
  rows: readonly SampleRow[];
  whole: boolean;
}

/** Tells the totals and subtotals of one file from its data. */
export class Totals {
  /** The rows near the top that are proven to be totals. */
  readonly early: readonly SampleRow[];
  /** The columns past the first in which a row may have its mark. */
  readonly laterLabels: number[];
  private readonly amountColumn: number;
  /** Only a longer amount can be as large as the top. */
  private readonly usualLength: number;
  private readonly first: Sums;
  private readonly labelColumns: number[];
  /** Those that at most one of the first rows leaves empty. */
  readonly usualLabels: number[];
  private readonly names = new Map<string, boolean>();
  #top: Sums | undefined;
  #topTexts: Set<string> | undefined;
  #inTop: SampleRow[] | undefined;

  constructor(
    private readonly shape: TableShape,
    firstRows: readonly SampleRow[],
    private readonly topRows: () => TopRows,
    /** Adding up the top takes time, so its text must first show a mark. */
    topHasMarks: boolean,
  ) {
    const { kinds, numberColumns, rows } = shape;
    const amountColumn = numberColumns.at(-1) ?? 0;
    // A cell that is empty behind the amounts is a missing note, and no missing label.
    const isLabel = (at: number): boolean => at < Math.max(amountColumn, 1) || at === kinds.indexOf('text');
    this.labelColumns = [...kinds.keys()].filter((at) => kinds[at] !== 'empty' && isLabel(at)).slice(0, LABEL_COLUMNS);
    this.usualLabels = this.labelColumns.filter(
      (at) => firstRows.filter(({ cells }) => this.lacks(cells, at)).length < 2,
    );
    this.first = new Sums(firstRows, numberColumns);
    this.amountColumn = amountColumn;
    this.laterLabels = this.labelColumns.filter((at) => at > 0 && kinds[at] === 'text');
    const lengths = firstRows.map(({ cells }) => cells[amountColumn]?.length ?? 0);
    this.usualLength = Math.max(0, ...lengths);
    this.early = [];
    if (numberColumns.length === 0 || firstRows.length === 0) return;
    const { cells } = firstRows[0]!;
    const leadsMany = rows.length > 50 && isAsLarge(new Sums(rows.slice(1, 12), numberColumns), cells);
    this.early = [
      ...this.proven(topHasMarks ? this.top : this.first),
      // Rows that the job has stated are looked at too, since they bear out those that it has left out.
      ...leadingTotals(
        leadsMany ? this.top : rows.length > firstRows.length ? new Sums(rows, numberColumns) : this.first,
      ),
      ...(leadsMany && this.outgrowsTop(cells, 'first') ? [firstRows[0]!] : []),
    ];
  }

  /** Spares most rows the question of `looksLike`. */
  mayBeOne(label: string, cellAt: (column: number) => string): boolean {
    if (this.isMark(0, label) || (cellAt(0) === '' && this.isMark(0, '')) || this.hasLaterMark(cellAt)) return true;
    return this.early.some(({ cells }) => labelOf(cells) === label);
  }

  /** The first column in which a row mentions a total or lacks its label, or -1. */
  markedColumn(cellAt: (column: number) => string): number {
    const isMarked = (column: number): boolean => {
      const cell = cellAt(column).trim();
      const isGap = cell === '' || cell === labels.NO_LABEL;
      return (isGap && column === 0 && this.labelColumns[0] === 0) || this.isMark(column, isGap ? '' : cell);
    };
    return isMarked(0) ? 0 : (this.laterLabels.find(isMarked) ?? -1);
  }

  /** Whether a row has a mark past its first cell, and an amount that may cover the top. */
  hasLaterMark(cellAt: (column: number) => string): boolean {
    if (this.laterLabels.length === 0 || cellAt(this.amountColumn).length <= this.usualLength) return false;
    return this.laterLabels.some((column) => this.isMark(column, cellAt(column).trim()));
  }

  outweighsFirstRows(cells: Cells): boolean {
    return isAsLarge(this.first, cells);
  }

  looksLike(cells: Cells, isLast: boolean): boolean {
    const text = cells.join();
    const isSame = (other: SampleRow): boolean => other.cells.join() === text;
    if (this.early.some(isSame) || this.isCalledTotal(cells, isLast) || (isLast && this.isTrailer(cells))) return true;
    const isLarge = (sum: RunningSum): boolean => sum.isDwarfedBy(cells) || sum.isCoveredBy(cells);
    if (!this.isMarked(cells) && !(isLast && this.first.test(cells, ALL, isLarge))) return false;
    // Proving the totals of the top takes long, and tells nothing of a row that is not there.
    this.#topTexts ??= new Set(this.topRows().rows.map((row) => row.cells.join()));
    if (this.#topTexts.has(text)) this.#inTop ??= this.proven(this.top);
    return this.#inTop?.some(isSame) || this.outgrowsTop(cells, isLast ? 'last' : 'amid');
  }

  /** Whether a last row could count or add up the rows above it or, if it is called so, average them. */
  maySumUp(cells: Cells): boolean {
    const { rows, whole } = this.topRows();
    const label = labelOf(cells);
    const count = whole ? rows.findLastIndex((row) => row.cells.join() === cells.join()) : rows.length;
    if (labels.IS_MEAN.test(label)) return !whole || this.top.test(cells, ANY, (sum) => sum.hasMean(cells, count));
    // A trailer may count the header and itself too.
    const isTrailer = labels.MAY_BE_TRAILER.test(label);
    const isCount = (n: number): boolean =>
      isTrailer ? n >= count && (!whole || n <= count + 2) : whole && n === count;
    if (cells.some((cell) => /^\d+$/.test(cell) && isCount(Number(cell)))) return true;
    return this.top.test(cells, ANY, (sum) => (whole ? sum.odds(cells, [0, count]) > 0 : sum.isCoveredBy(cells)));
  }

  private get top(): Sums {
    this.#top ??= new Sums(this.topRows().rows, this.shape.numberColumns);
    return this.#top;
  }

  private isMark(column: number, cell: string): boolean {
    return cell === '' ? this.usualLabels.includes(column) : labels.mentionsTotalAt(cell, 0, cell.length);
  }

  private proven(sums: Sums): SampleRow[] {
    const gaps = this.labelColumns.map((column, at) => ({
      isOn: (cells: Cells) => this.lacks(cells, column),
      odds: at === 0 ? ODDS.noFirstLabel : ODDS.noLaterLabel,
    }));
    const marks: Mark[] = [{ isOn: mentionsWord, odds: ODDS.word, isWord: true }, ...gaps];
    return [
      ...marks.flatMap((mark) => [...markedTotals(sums, mark), ...jointTotals(sums, mark)]),
      ...closingTotals(sums),
    ];
  }

  /** The first total of a long file covers its top. Without a mark, the row needs a label of its own. */
  private outgrowsTop(cells: Cells, place: 'first' | 'amid' | 'last'): boolean {
    const { rows, whole } = this.topRows();
    if (whole) return false;
    const others = place === 'first' ? new Sums(rows.slice(1), this.shape.numberColumns) : this.top;
    if (!this.isMarked(cells)) {
      const column = this.shape.kinds.indexOf('text');
      const isNew = others.rows.every((row) => row.cells[column] !== cells[column]);
      return isNew && isAsLarge(others, cells) && !others.test(cells, ALL, (sum) => sum.isSorted);
    }
    // Refunds further down can make the last total less than the sum of the top.
    const mayHaveShrunk = place === 'last' && (mentionsWord(cells) || this.missingLabels(cells) > 0);
    const isLarge = (sum: RunningSum): boolean =>
      sum.isMixed || mayHaveShrunk ? sum.isDwarfedBy(cells) : sum.isCoveredBy(cells);
    return others.test(cells, HALF, (sum) => isLarge(sum) && (place === 'first' || !sum.isSorted));
  }

  private lacks(cells: Cells, column: number): boolean {
    const usual = this.shape.kinds[column];
    return isValue(usual) ? kindOf(cells[column]) !== usual : kindOf(cells[column]) === 'empty';
  }

  private isMarked(cells: Cells): boolean {
    return mentionsWord(cells) || this.usualLabels.some((column) => this.lacks(cells, column));
  }

  /** How many labels a row lacks, if it has none at all. */
  private missingLabels(cells: Cells): number {
    const named = this.labelColumns.filter((column) => this.shape.kinds[column] !== 'number');
    return named.every((column) => !cells[column] && this.usualLabels.includes(column)) ? named.length : 0;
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

  /** Whether most rows of the top with this label are far from the sums of their groups. A lone one must be too small. */
  private isName(label: string): boolean {
    const marked = markedRows(this.top, (cells) => labelOf(cells) === label);
    const near = marked.filter(({ row: { cells }, groups }) =>
      this.top.test(cells, ANY, (sum) => {
        const shares = groups.map((group) => Math.abs(sum.amountIn(cells) / sum.of(group)));
        if (marked.length > 1) return shares.some((share) => Math.abs(share - 1) <= NEAR);
        return !(shares[0]! <= 1 - NEAR) || (sum.isMixed && !this.topRows().whole && groups[0]![0] > 0);
      }),
    );
    return 2 * near.length < marked.length;
  }

  /** For a last row: whether it counts the rows, averages them, or has amounts and none of several labels. */
  private isTrailer(cells: Cells): boolean {
    const [label = '', ...rest] = cells.filter((cell) => cell.trim() !== '');
    if (rest.some((cell) => !['number', 'empty'].includes(kindOf(cell)))) return false;
    if (labels.ROW_COUNT.test(label)) return rest.length === 0;
    if (labels.IS_TRAILER.test(label) || (this.missingLabels(cells) > 1 && this.shape.confirms(cells))) return true;
    if (!labels.IS_MEAN.test(label) && !labels.MAY_BE_TRAILER.test(label)) return false;
    const { rows, whole } = this.topRows();
    return (whole || rows.every((row) => labelOf(row.cells) !== label)) && this.maySumUp(cells);
  }
}

/** Whether each number of a row is as large as all of its column together, whatever their signs. */
const isAsLarge = (sums: Sums, cells: Cells): boolean => sums.test(cells, ALL, (sum) => sum.isCoveredBy(cells));
