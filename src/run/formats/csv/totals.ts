// A row sums up others if its label says so and is not shown to be a name, or if its numbers add up the rows above or
// below it. Only the top of a file is added up, which every split sees, so a row is judged alike wherever a split ends.

import { ALL, ANY, exceeds, HALF, provenAsLeaders, provenByMark, provenByNumbers } from './adding-up.js';
import { isValue, kindOf } from './layout/cell-kinds.js';
import * as labels from './layout/labels.js';
import { hasWord, mentionsWord } from './layout/labels.js';
import type { SampleRow } from './layout/sample.js';
import type { TableShape } from './layout/table-shape.js';
import { type Cells, type RunningSum, Sums } from './sums.js';

/** The labels of rows stand in the first columns. */
const LABEL_COLUMNS = 4;
/** The weight of evidence that stops a job. A word weighs 2, another mark 1 each time it proves right, and the table's end 1. */
const ENOUGH = 2;
/** A row that has no more than this share of a group's sum is not its total. */
const TOO_SMALL = 0.9;

/** The rows at the top of a file, and whether they are all of it. */
export interface TopRows {
  rows: readonly SampleRow[];
  whole: boolean;
}

/** Where a row may say that it is a total past its first cell. Only a row with an unusually long amount is looked at. */
interface LaterLabels {
  columns: readonly number[];
  amountColumn: number;
  usualLength: number;
}

/** Tells the totals and subtotals of one file from its data. */
export class Totals {
  /** The rows near the top that are proven to be totals. */
  readonly early: readonly SampleRow[];
  readonly laterLabels: LaterLabels;
  private readonly first: Sums;
  private readonly labelColumns: number[];
  #top: Sums | undefined;
  #topLabels: Set<string> | undefined;
  private readonly names = new Map<string, boolean>();

  /** All of the top is added up at once only if it has one of the words, or a row without a first cell. */
  constructor(
    private readonly shape: TableShape,
    firstRows: readonly SampleRow[],
    private readonly topRows: () => TopRows,
    topHasMarks: boolean,
  ) {
    this.labelColumns = shape.kinds
      .flatMap((kind, column) => (kind === 'empty' ? [] : [column]))
      .slice(0, LABEL_COLUMNS);
    this.first = new Sums(firstRows, shape.numberColumns);
    const amountColumn = shape.numberColumns.at(-1) ?? 0;
    this.laterLabels = {
      columns: this.labelColumns.filter((at) => at > 0 && at < amountColumn && shape.kinds[at] === 'text'),
      amountColumn,
      usualLength: Math.max(0, ...firstRows.map(({ cells }) => cells[amountColumn]?.length ?? 0)),
    };
    this.early =
      shape.numberColumns.length === 0 || firstRows.length === 0
        ? []
        : [...this.proven(topHasMarks ? this.top : this.first, ENOUGH), ...this.leaders()];
  }

  /** Spares most rows the question of `looksLike`. */
  mayBeOne(label: string, cellAt: (column: number) => string): boolean {
    const mentions = (cell: string): boolean => labels.mentionsTotalAt(cell, 0, cell.length);
    const { columns, amountColumn, usualLength } = this.laterLabels;
    if (mentions(label)) return true;
    if (cellAt(amountColumn).length > usualLength && columns.some((column) => mentions(cellAt(column)))) return true;
    return this.early.some(({ cells }) => labels.labelOf(cells) === label);
  }

  looksLike(cells: Cells, isLast: boolean): boolean {
    const [label = '', ...rest] = cells.filter((cell) => cell.trim() !== '');
    const isSame = (other: SampleRow): boolean => other.cells.join() === cells.join();
    const isNamed = labels.IS_TOTAL.test(label) && rest.length > 0 && rest.every((cell) => /\d/.test(cell));
    if (this.early.some(isSame) || (isNamed && (isLast || this.isNoName(label, cells)))) return true;
    // The first total of a file covers its top, so further down a number must exceed the sum of that.
    if (!isLast) {
      if (!mentionsWord(cells) || this.topRows().whole) return false;
      return exceeds(this.top, cells, ALL) && !this.top.test(cells, ALL, (sum) => sum.isRising);
    }

    if (!hasWord(cells) && rest.some((cell) => !['number', 'empty'].includes(kindOf(cell))))
      return this.looksLike(cells, false);
    if (labels.ROW_COUNT.test(label)) return rest.length === 0;
    if (labels.IS_TRAILER.test(label)) return true;
    if (labels.IS_MEAN.test(label) || labels.MAY_BE_TRAILER.test(label)) {
      if (!this.topRows().whole) return !this.isInTop(label) && (labels.IS_MEAN.test(label) || this.isCount(cells));
      return labels.IS_MEAN.test(label) ? this.isMean(cells) : this.isCount(cells);
    }
    const isMarked = mentionsWord(cells) || this.labelColumns.some((column) => this.aloneLacks(cells, column));
    if (!isMarked && !this.first.rows.some(isSame) && !exceeds(this.first, cells, ALL)) return false;
    if (!isMarked) return this.topRows().whole && provenByNumbers(this.top).some(isSame);
    if (this.topRows().whole) return this.proven(this.top, ENOUGH - 1).some(isSame);
    if (this.early.length === 0 && this.proven(this.top, ENOUGH).length > 0) return true;
    // Refunds further down can make a total less than the sum of the top, and so its place and its labels must tell.
    const named = this.labelColumns.filter((column) => this.shape.kinds[column] !== 'number');
    const isBare = named.length > 0 && named.every((column) => !cells[column] && this.aloneLacks(cells, column));
    const isOutsized = (sum: RunningSum): boolean => Math.abs(sum.amountIn(cells)) > sum.outsized();
    if (isBare && named.length > 1 && this.shape.confirms(cells)) return true;
    if ((isBare || mentionsWord(cells)) && this.top.test(cells, ALL, isOutsized)) return true;
    return exceeds(this.top, cells, hasWord(cells) || this.lacks(cells, this.labelColumns[0]!) ? ANY : HALF);
  }

  /** For a row where the job expects a footer: whether any of its numbers could sum up or count the rows above. */
  maySumUp(cells: Cells): boolean {
    if (!this.topRows().whole) return exceeds(this.top, cells, ANY) || this.isCount(cells);
    return (
      this.isCount(cells) || this.top.test(cells, ANY, (sum) => sum.addendsOf(cells, [0, this.placeOf(cells)]) > 0)
    );
  }

  /** Rows that the job has stated are looked at too, since they bear out those that it has left out. */
  private leaders(): SampleRow[] {
    const { rows, numberColumns } = this.shape;
    const { cells } = rows[0]!;
    const leadsMany = rows.length > 50 && exceeds(new Sums(rows.slice(0, 12), numberColumns), cells, ALL, 1);
    if (!leadsMany) return provenAsLeaders(new Sums(rows, numberColumns));
    const isMarked = mentionsWord(cells) || this.aloneLacks(cells, this.labelColumns[0]!);
    return isMarked && exceeds(this.top, cells, ALL, 1) ? [rows[0]!] : provenAsLeaders(this.top);
  }

  private get top(): Sums {
    this.#top ??= new Sums(this.topRows().rows, this.shape.numberColumns);
    return this.#top;
  }

  private proven(sums: Sums, leastWeight: number): SampleRow[] {
    // One number alone may fit by chance, but not twice.
    const byWord = provenByMark(sums, mentionsWord, ANY);
    const isSure = byWord.length > 1 || byWord.every(({ cells }) => hasWord(cells));
    const sure = isSure ? byWord : provenByMark(sums, mentionsWord, HALF);
    const weights = new Map(sure.map((row) => [row, ENOUGH]));
    // A cell that is empty behind the amounts is a missing note, and no missing label.
    const amounts = Math.max(this.shape.numberColumns.at(-1) ?? 0, 1);
    const byGap = this.labelColumns
      .filter((column) => column < amounts || column === this.shape.kinds.indexOf('text'))
      .map((column, at) => provenByMark(sums, (cells) => this.lacks(cells, column), at === 0 ? ANY : HALF));
    for (const rows of [byGap.find(({ length }) => length > 1) ?? byGap[0] ?? [], provenByNumbers(sums)])
      for (const row of rows) weights.set(row, (weights.get(row) ?? 0) + rows.length);
    return [...weights].flatMap(([row, weight]) => (weight + Number(row === sums.rows[0]) >= leastWeight ? [row] : []));
  }

  private lacks(cells: Cells, column: number): boolean {
    const usual = this.shape.kinds[column];
    return isValue(usual) ? kindOf(cells[column]) !== usual : kindOf(cells[column]) === 'empty';
  }

  private aloneLacks(cells: Cells, column: number): boolean {
    return this.lacks(cells, column) && this.first.rows.filter((row) => this.lacks(row.cells, column)).length < 2;
  }

  /** A word in lower case is one of a list. */
  private isNoName(label: string, cells: Cells): boolean {
    if (!labels.IS_SURELY_TOTAL.test(label) || label[0] !== label[0]!.toUpperCase()) return false;
    const isUsual = (column: number): boolean =>
      this.first.rows.every((row) => row.cells[column] || hasWord(row.cells));
    const lacksCells = this.labelColumns.some((column) => !cells[column] && isUsual(column));
    return labels.IS_SUBTOTAL.test(label) || lacksCells || !this.isName(label);
  }

  /** Whether the top has the label on a row that is too small for the rows above it or, as the first, for those below. */
  private isName(label: string): boolean {
    if (this.names.has(label) || !this.isInTop(label)) return this.names.get(label) ?? false;
    const { rows } = this.top;
    const marks = rows.flatMap(({ cells }, at) => (labels.labelOf(cells) === label ? [at] : []));
    const isName = marks.some((at, index) => {
      const { cells } = rows[at]!;
      const [from, to] =
        marks[0] === 0 ? [at + 1, marks[index + 1] ?? rows.length] : [(marks[index - 1] ?? -1) + 1, at];
      const isCut = to === rows.length && !this.topRows().whole;
      const mayBeTotal = ({ sums, isMixed, amountIn }: RunningSum): boolean =>
        (isCut && isMixed) || Math.abs(amountIn(cells)) > TOO_SMALL * Math.abs(sums[to]! - sums[from]!);
      return !this.top.test(cells, ANY, mayBeTotal);
    });
    this.names.set(label, isName || this.addUpNothing(marks));
    return this.names.get(label)!;
  }

  /** Whether several rows stand amid the table, and none comes near the sum of the group above it or below it. */
  private addUpNothing(marks: readonly number[]): boolean {
    const { rows } = this.top;
    if (marks.length < 2 || marks[0] === 0 || marks.at(-1) === rows.length - 1) return false;
    return !marks.some((at, index) =>
      this.top.test(rows[at]!.cells, ANY, ({ sums, amountIn }) => {
        const above = sums[at]! - sums[(marks[index - 1] ?? -1) + 1]!;
        const below = sums[marks[index + 1] ?? rows.length]! - sums[at + 1]!;
        const amount = amountIn(rows[at]!.cells);
        return [above, below].some((sum) => Math.abs(amount - sum) <= (1 - TOO_SMALL) * Math.abs(sum));
      }),
    );
  }

  private isInTop(label: string): boolean {
    this.#topLabels ??= new Set(this.top.rows.map(({ cells }) => labels.labelOf(cells)));
    return this.#topLabels.has(label);
  }

  private placeOf(cells: Cells): number {
    return this.top.rows.findLastIndex((row) => row.cells.join() === cells.join());
  }

  /** A trailer may count the header and itself too. */
  private isCount(cells: Cells): boolean {
    const { rows, whole } = this.topRows();
    const [least, most] = whole ? [this.placeOf(cells), this.placeOf(cells) + 2] : [rows.length, Number.MAX_VALUE];
    const isLabelled = labels.MAY_BE_TRAILER.test(labels.labelOf(cells));
    return cells.some(
      (cell) => /^\d+$/.test(cell) && (isLabelled ? +cell >= least && +cell <= most : whole && +cell === least),
    );
  }

  private isMean(cells: Cells): boolean {
    const at = this.placeOf(cells);
    return this.top.test(cells, ANY, ({ sums, addends, amountIn }) => {
      const mean = amountIn(cells);
      const isNear = (count: number): boolean => Math.abs(mean - sums[at]! / count) <= (mean % 1 === 0 ? 0.5 : 0.05);
      return at > 1 && (isNear(at) || isNear(addends[at]!));
    });
  }
}
