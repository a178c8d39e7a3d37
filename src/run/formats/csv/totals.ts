// A row sums up others if its label says nothing else, or if it is marked in some way and its numbers add up. Only the
// top of a file is added up, which every split sees, so a row is judged alike wherever a split or a block ends.

import { isValue, kindOf } from './layout/cell-kinds.js';
import * as labels from './layout/labels.js';
import type { SampleRow } from './layout/sample.js';
import type { TableShape } from './layout/table-shape.js';
import { type Cells, type RunningSum, Sums } from './sums.js';

/** A row that nothing else sets apart can equal a small sum of few numbers by chance. */
const BEYOND_CHANCE = { addends: 3, sum: 100 };
/** The labels of rows stand in the first columns. */
const LABEL_COLUMNS = 4;
/** The weight of evidence that stops a job. A word weighs 2, another mark 1 each time it proves right, and the table's end 1. */
const ENOUGH = 2;
/** Shares of a row's numbers. */
const [ANY, HALF, ALL] = [0, 0.5, 1];

/** The rows at the top of a file, and whether they are all of it. */
export interface TopRows {
  rows: readonly SampleRow[];
  whole: boolean;
}

const hasWord = (cells: Cells): boolean => cells.some((cell) => labels.IS_TOTAL.test(cell));
const mentionsWord = (cells: Cells): boolean => cells.some((cell) => labels.MENTIONS_TOTAL.test(cell));

/** The marked rows that add up the group which they end or lead, provided that half of the marked ones do. */
function provenByMark(sums: Sums, isMarked: (cells: Cells) => boolean, share: number, tolerance?: number): SampleRow[] {
  const { rows } = sums;
  const marks = rows.flatMap(({ cells }, at) => (isMarked(cells) ? [at] : []));
  let ofOneRow = 0;
  const proven = marks.filter((at, index) => {
    const { cells } = rows[at]!;
    const from = (marks[index - 1] ?? -1) + 1;
    const addsUp = (range: [number, number], least = 2): boolean =>
      sums.test(cells, share, (sum) => sum.addendsOf(cells, range, tolerance) >= least);
    if (at === from + 1 && addsUp([from, at], 1)) ofOneRow++;
    return (
      addsUp([from, at]) || addsUp([0, at]) || (hasWord(cells) && addsUp([at + 1, marks[index + 1] ?? rows.length]))
    );
  });
  return 2 * (proven.length + ofOneRow) >= marks.length ? proven.map((at) => rows[at]!) : [];
}

/** Rows with a label in any language, whose numbers all add up beyond chance. */
function provenByNumbers(sums: Sums): SampleRow[] {
  let from = 0;
  return sums.rows.filter(({ cells }, at) => {
    const isTelling = (sum: RunningSum): boolean =>
      sum.addendsOf(cells, [from, at]) >= BEYOND_CHANCE.addends && Math.abs(sum.amountIn(cells)) >= BEYOND_CHANCE.sum;
    if (!sums.test(cells, ALL, isTelling) || cells.every((cell) => isValue(kindOf(cell)))) return false;
    from = at + 1;
    return true;
  });
}

/** Tells the totals and subtotals of one file from its data. */
export class Totals {
  /** The rows near the top that are proven to be totals. */
  readonly early: readonly SampleRow[];
  private readonly first: Sums;
  private readonly labelColumns: number[];
  #top: Sums | undefined;
  #topLabels: Set<string> | undefined;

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
    this.early = shape.numberColumns.length === 0 ? [] : this.proven(topHasMarks ? this.top : this.first, ENOUGH);
  }

  /** Spares most rows the question of `looksLike`. */
  mayStartWith(label: string): boolean {
    return (
      labels.mentionsTotalAt(label, 0, label.length) || this.early.some(({ cells }) => labels.labelOf(cells) === label)
    );
  }

  looksLike(cells: Cells, isLast: boolean): boolean {
    const [label = '', ...rest] = cells.filter((cell) => cell.trim() !== '');
    const isSame = (other: SampleRow): boolean => other.cells.join() === cells.join();
    const isNamed = labels.IS_TOTAL.test(label) && rest.length > 0 && rest.every((cell) => /\d/.test(cell));
    if (this.early.some(isSame) || (isNamed && (isLast || this.isNoName(label, cells)))) return true;

    // The first total of a file covers its top, so further down a number must exceed the sum of that.
    const exceeds = (sums: Sums, share: number): boolean =>
      sums.test(cells, share, (sum) => {
        const least = isLast ? Math.abs(sum.sums.at(-1)!) : sum.size;
        return sum.addends.at(-1)! > 1 && least > 0 && Math.abs(sum.amountIn(cells)) >= least;
      });
    if (!isLast) return labels.MENTIONS_TOTAL.test(label) && !this.topRows().whole && exceeds(this.top, ALL);

    if (!hasWord(cells) && rest.some((cell) => !['number', 'empty'].includes(kindOf(cell)))) return false;
    if (labels.ROW_COUNT.test(label)) return rest.length === 0;
    if (labels.IS_MEAN.test(label)) return this.topRows().whole ? this.isMean(cells) : !this.isInTop(label);
    const isMarked = mentionsWord(cells) || this.labelColumns.some((column) => this.aloneLacks(cells, column));
    if (!isMarked && !this.first.rows.some(isSame) && !exceeds(this.first, ALL)) return false;
    if (!isMarked) return this.topRows().whole && provenByNumbers(this.top).some(isSame);
    if (this.topRows().whole) return this.proven(this.top, ENOUGH - 1).some(isSame);
    if (this.early.length === 0 && this.proven(this.top, ENOUGH).length > 0) return true;
    return exceeds(this.top, hasWord(cells) || this.lacks(cells, this.labelColumns[0]!) ? ANY : HALF);
  }

  private get top(): Sums {
    this.#top ??= new Sums(this.topRows().rows, this.shape.numberColumns);
    return this.#top;
  }

  private proven(sums: Sums, leastWeight: number): SampleRow[] {
    // A writer that rounds may leave its totals a little off. One number alone may fit by chance, but not twice.
    const byWord = provenByMark(sums, mentionsWord, ANY, 1e-3);
    const sure =
      byWord.length > 1 || byWord.every(({ cells }) => hasWord(cells))
        ? byWord
        : provenByMark(sums, mentionsWord, HALF, 1e-3);
    const weights = new Map(sure.map((row) => [row, ENOUGH]));
    const byGap = this.labelColumns.map((column, at) =>
      provenByMark(sums, (cells) => this.lacks(cells, column), at === 0 ? ANY : HALF),
    );
    for (const rows of [byGap.find(({ length }) => length > 1) ?? byGap[0] ?? [], provenByNumbers(sums)])
      for (const row of rows) weights.set(row, (weights.get(row) ?? 0) + rows.length);
    return [...weights].flatMap(([row, weight]) => (weight >= leastWeight ? [row] : []));
  }

  private lacks(cells: Cells, column: number): boolean {
    const usual = this.shape.kinds[column];
    return isValue(usual) ? kindOf(cells[column]) !== usual : kindOf(cells[column]) === 'empty';
  }

  private aloneLacks(cells: Cells, column: number): boolean {
    return this.lacks(cells, column) && this.first.rows.filter((row) => this.lacks(row.cells, column)).length < 2;
  }

  /** A word in lower case is one of a list, and a label that the top has without adding up is a name. */
  private isNoName(label: string, cells: Cells): boolean {
    if (!labels.IS_SURELY_TOTAL.test(label) || label[0] !== label[0]!.toUpperCase()) return false;
    const isUsual = (column: number): boolean =>
      this.first.rows.every((row) => row.cells[column] || hasWord(row.cells));
    const lacksCells = this.labelColumns.some((column) => !cells[column] && isUsual(column));
    return labels.IS_SUBTOTAL.test(label) || lacksCells || !this.isInTop(label);
  }

  private isInTop(label: string): boolean {
    this.#topLabels ??= new Set(this.top.rows.map(({ cells }) => labels.labelOf(cells)));
    return this.#topLabels.has(label);
  }

  private isMean(cells: Cells): boolean {
    const at = this.top.rows.findLastIndex((row) => row.cells.join() === cells.join());
    return this.top.test(cells, ANY, ({ sums, addends, amountIn }) => {
      const mean = amountIn(cells);
      const isNear = (count: number): boolean => Math.abs(mean - sums[at]! / count) <= (mean % 1 === 0 ? 0.5 : 0.05);
      return at > 1 && (isNear(at) || isNear(addends[at]!));
    });
  }
}
