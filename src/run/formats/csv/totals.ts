// A row sums up others on one of three conditions:
//   1. Its label says so, and the file does not show that label to be a name.
//   2. It adds up its group beyond chance.
//   3. Its group runs past the top of the file, and it is as large as that top.
// Only the top is added up, which every split sees, so a row is judged alike wherever a split ends.

import { BEYOND_CHANCE, closingTotals, leadingTotals, type Mark, markedRows, markedTotals } from './adding-up.js';
import { isValue, kindOf } from './layout/cell-kinds.js';
import * as labels from './layout/labels.js';
import { hasWord, labelOf, mentionsWord } from './layout/labels.js';
import type { SampleRow } from './layout/sample.js';
import type { TableShape } from './layout/table-shape.js';
import { cellsOfLine, type Dialect } from './rows/parse-row.js';
import { ALL, ANY, type Cells, HALF, type RunningSum, Sums } from './sums.js';

/** The labels of rows stand in the first columns. */
const LABEL_COLUMNS = 4;
/** How much each mark raises the odds that a row is a total. */
const ODDS = { word: BEYOND_CHANCE, noFirstLabel: 40, noLaterLabel: 5 };
const LINES_TRIED = 20;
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
  /** Where a row may have its mark past its first cell. Only a row with an unusually long amount is looked at. */
  readonly laterLabels: { columns: readonly number[]; amountColumn: number; usualLength: number };
  private readonly first: Sums;
  private readonly labelColumns: number[];
  /** Those that at most one of the first rows leaves empty. */
  private readonly usualLabels: number[];
  private readonly names = new Map<string, boolean>();
  #top: Sums | undefined;
  #inTop: Set<string> | undefined;

  constructor(
    private readonly shape: TableShape,
    firstRows: readonly SampleRow[],
    private readonly topRows: () => TopRows,
    topText: string,
    dialect: Dialect,
  ) {
    const { kinds, numberColumns, rows } = shape;
    const amountColumn = numberColumns.at(-1) ?? 0;
    // A cell that is empty behind the amounts is a missing note, and no missing label.
    const isLabel = (at: number): boolean => at < Math.max(amountColumn, 1) || at === kinds.indexOf('text');
    this.labelColumns = [...kinds.keys()].filter((at) => kinds[at] !== 'empty' && isLabel(at)).slice(0, LABEL_COLUMNS);
    this.usualLabels = this.labelColumns.filter(
      (at) => firstRows.filter((row) => this.lacks(row.cells, at)).length < 2,
    );
    this.first = new Sums(firstRows, numberColumns);
    this.laterLabels = {
      columns: this.labelColumns.filter((at) => at > 0 && at < amountColumn && kinds[at] === 'text'),
      amountColumn,
      usualLength: Math.max(0, ...firstRows.map(({ cells }) => cells[amountColumn]?.length ?? 0)),
    };
    this.early = [];
    if (numberColumns.length === 0 || firstRows.length === 0) return;
    const { cells } = firstRows[0]!;
    const leadsMany = rows.length > 50 && isAsLarge(new Sums(rows.slice(0, 12), numberColumns), cells, true);
    this.early = [
      ...this.proven(this.hasSuspects(topText, dialect) ? this.top : this.first),
      // Rows that the job has stated are looked at too, since they bear out those that it has left out.
      ...leadingTotals(leadsMany ? this.top : new Sums(rows, numberColumns)),
      ...(leadsMany && this.outgrowsTop(cells, true) ? [firstRows[0]!] : []),
    ];
  }

  /** Spares most rows the question of `looksLike`. */
  mayBeOne(label: string, cellAt: (column: number) => string): boolean {
    const isMark = (column: number, cell = cellAt(column)): boolean =>
      cell === '' ? this.usualLabels.includes(column) : labels.mentionsTotalAt(cell, 0, cell.length);
    const { columns, amountColumn, usualLength } = this.laterLabels;
    if (isMark(0, label) || (cellAt(0) === '' && isMark(0))) return true;
    if (cellAt(amountColumn).length > usualLength && columns.some((column) => isMark(column))) return true;
    return this.early.some(({ cells }) => labelOf(cells) === label);
  }

  looksLike(cells: Cells, isLast: boolean): boolean {
    const isSame = (other: SampleRow): boolean => other.cells.join() === cells.join();
    if (this.early.some(isSame) || this.isCalledTotal(cells, isLast) || (isLast && this.isTrailer(cells))) return true;
    const isSuspect = this.isMarked(cells) || (isLast && isAsLarge(this.first, cells, false));
    if (!isSuspect) return false;
    this.#inTop ??= new Set(this.proven(this.top).map((row) => row.cells.join()));
    if (this.#inTop.has(cells.join()) || this.outgrowsTop(cells, false)) return true;
    // Refunds further down can make the last total less than the sum of the top.
    const isOutsized = (sum: RunningSum): boolean => sum.isDwarfedBy(cells) && !sum.isSorted;
    const isBare = mentionsWord(cells) || this.missingLabels(cells) > 0;
    return isLast && isBare && !this.topRows().whole && this.top.test(cells, ALL, isOutsized);
  }

  /** For a row where the job expects a footer: whether any of its numbers could sum up or count the rows above. */
  maySumUp(cells: Cells): boolean {
    if (this.isCount(cells)) return true;
    if (!this.topRows().whole) return this.top.test(cells, ANY, (sum) => sum.isCoveredBy(cells, 0));
    return this.top.odds(cells, ANY, [0, this.placeOf(cells)]) > 0;
  }

  private get top(): Sums {
    this.#top ??= new Sums(this.topRows().rows, this.shape.numberColumns);
    return this.#top;
  }

  /** Adding up the top takes time, so its text must first show a mark, or a row as large as the first rows together. */
  private hasSuspects(text: string, dialect: Dialect): boolean {
    if (labels.HAS_TOTAL.test(text) || text.includes(`\n${String.fromCharCode(dialect.delimiter)}`)) return true;
    const { amountColumn, usualLength } = this.laterLabels;
    const mark = `\\u${dialect.delimiter.toString(16).padStart(4, '0')}`;
    const longAmount = new RegExp(
      `^(?:[^${mark}\r\n]*${mark}){${amountColumn}}[^${mark}\r\n]{${usualLength + 1}}.*`,
      'gm',
    );
    const lines = text.match(longAmount)?.slice(0, LINES_TRIED) ?? [];
    return lines.some((line) => isAsLarge(this.first, cellsOfLine(line, dialect), false));
  }

  private proven(sums: Sums): SampleRow[] {
    const gaps = this.labelColumns.map((column, at) => ({
      isOn: (cells: Cells) => this.lacks(cells, column),
      odds: at === 0 ? ODDS.noFirstLabel : ODDS.noLaterLabel,
    }));
    const marks: Mark[] = [{ isOn: mentionsWord, odds: ODDS.word }, ...gaps];
    return [...marks.flatMap((mark) => markedTotals(sums, mark)), ...closingTotals(sums)];
  }

  /** The first total of a long file covers its top. Without a mark, the row needs a label of its own. */
  private outgrowsTop(cells: Cells, isFirst: boolean): boolean {
    const { rows, whole } = this.topRows();
    const from = Number(isFirst);
    if (whole) return false;
    if (this.isMarked(cells))
      return this.top.test(cells, HALF, (sum) => sum.isCoveredBy(cells, from) && (isFirst || !sum.isSorted));
    const column = this.shape.kinds.indexOf('text');
    const isNew = column >= 0 && rows.every((row, at) => at < from || row.cells[column] !== cells[column]);
    return isNew && isAsLarge(this.top, cells, isFirst) && !this.top.test(cells, ALL, (sum) => sum.isSorted);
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
    const isUsual = (column: number): boolean =>
      this.first.rows.every((row) => row.cells[column] || hasWord(row.cells));
    if (labels.IS_SUBTOTAL.test(label) || this.labelColumns.some((at) => !cells[at] && isUsual(at))) return true;
    return !this.isName(label);
  }

  /** Whether most rows of the top with this label are far from the sums of their groups. A lone one must be too small. */
  private isName(label: string): boolean {
    if (this.names.has(label)) return this.names.get(label)!;
    const marked = markedRows(this.top, (cells) => labelOf(cells) === label);
    const near = marked.filter(({ row: { cells }, groups }) =>
      this.top.test(cells, ANY, (sum) => {
        const shares = groups.map((group) => Math.abs(sum.amountIn(cells) / sum.of(group)));
        if (marked.length > 1) return shares.some((share) => Math.abs(share - 1) <= NEAR);
        return !(shares[0]! <= 1 - NEAR) || (sum.isMixed && !this.topRows().whole && groups[0]![0] > 0);
      }),
    );
    if (marked.length > 0 || this.names.size < 1000) this.names.set(label, 2 * near.length < marked.length);
    return 2 * near.length < marked.length;
  }

  /** For a last row: whether it counts the rows, averages them, or has amounts and none of several labels. */
  private isTrailer(cells: Cells): boolean {
    const [label = '', ...rest] = cells.filter((cell) => cell.trim() !== '');
    if (rest.some((cell) => !['number', 'empty'].includes(kindOf(cell)))) return false;
    if (labels.ROW_COUNT.test(label)) return rest.length === 0;
    if (labels.IS_TRAILER.test(label) || (this.missingLabels(cells) > 1 && this.shape.confirms(cells))) return true;
    const isMean = labels.IS_MEAN.test(label);
    if (!isMean && !labels.MAY_BE_TRAILER.test(label)) return false;
    const { rows, whole } = this.topRows();
    if (!whole) return rows.every((row) => labelOf(row.cells) !== label) && (isMean || this.isCount(cells));
    if (!isMean) return this.isCount(cells);
    const at = this.placeOf(cells);
    return this.top.test(cells, ANY, (sum) => {
      const mean = sum.amountIn(cells);
      const isNear = (count: number): boolean => Math.abs(mean - sum.of([0, at]) / count) <= (mean % 1 ? 0.05 : 0.5);
      return at > 1 && (isNear(at) || isNear(sum.amounts.slice(0, at).filter(Boolean).length));
    });
  }

  private placeOf(cells: Cells): number {
    return this.top.rows.findLastIndex((row) => row.cells.join() === cells.join());
  }

  /** A trailer may count the header and itself too. */
  private isCount(cells: Cells): boolean {
    const { rows, whole } = this.topRows();
    const [least, most] = whole ? [this.placeOf(cells), this.placeOf(cells) + 2] : [rows.length, Number.MAX_VALUE];
    const isLabelled = labels.MAY_BE_TRAILER.test(labelOf(cells));
    return cells.some(
      (cell) => /^\d+$/.test(cell) && (isLabelled ? +cell >= least && +cell <= most : whole && +cell === least),
    );
  }
}

/** Whether each number of a row is as large as all of its column together, whatever their signs. */
const isAsLarge = (sums: Sums, cells: Cells, isFirst: boolean): boolean =>
  sums.test(cells, ALL, (sum) => sum.isCoveredBy(cells, Number(isFirst), true));
