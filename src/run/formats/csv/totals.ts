// A row sums up others if its label says nothing else, or if it is marked in some way and its numbers add up. Only the
// top of a file is added up, which every split sees, so a row is judged alike wherever a split or a block ends.

import { countFilled, isValue, kindOf } from './layout/cell-kinds.js';
import * as labels from './layout/labels.js';
import type { SampleRow } from './layout/sample.js';
import type { TableShape } from './layout/table-shape.js';

/** A row that nothing else sets apart can equal a small sum of few numbers by chance. */
const BEYOND_CHANCE = { addends: 3, sum: 100 };
/** The labels of rows stand in the first columns. */
const LABEL_COLUMNS = 4;
/** The weight of evidence that stops a job. A word weighs 2; any other mark 1, or 2 if it proves right twice. */
const ENOUGH = 2;

type Cells = readonly string[];

/** The rows at the top of a file, and whether they are all of it. */
export interface TopRows {
  rows: readonly SampleRow[];
  whole: boolean;
}

function amountOf(cell: string | undefined, decimal: string): number {
  if (kindOf(cell) !== 'number') return 0;
  const digits = cell!.replace(decimal === '.' ? /[^\d.]/g : /[^\d,]/g, '').replace(',', '.');
  return (/[(\-\u2212]/.test(cell!) ? -1 : 1) * Number(digits) || 0;
}

/** A column under one decimal mark: for each row, the sum of the amounts above it and how many they are. */
class RunningSum {
  readonly sums = [0];
  readonly addends = [0];
  /** The sum of them all without their signs. */
  readonly size: number = 0;

  constructor(
    rows: readonly SampleRow[],
    readonly amountIn: (cells: Cells) => number,
  ) {
    for (const [at, { cells }] of rows.entries()) {
      const amount = amountIn(cells);
      this.sums.push(this.sums[at]! + amount);
      this.addends.push(this.addends[at]! + Number(amount !== 0));
      this.size += Math.abs(amount);
    }
  }

  /** How many amounts of these rows add up to the one in `cells`; 0 if they do not. */
  addendsOf(cells: Cells, [from, to]: [number, number], tolerance = 1e-9): number {
    const sum = this.sums[to]! - this.sums[from]!;
    const isEqual = sum !== 0 && Math.abs(this.amountIn(cells) - sum) <= tolerance * Math.abs(sum);
    return isEqual ? this.addends[to]! - this.addends[from]! : 0;
  }
}

/** The sums of some rows. */
class Sums {
  private readonly byColumn: RunningSum[][] = [];

  constructor(
    readonly rows: readonly SampleRow[],
    private readonly shape: TableShape,
  ) {}

  /** Whether some or all of a row's numbers pass a test, under either decimal mark. */
  test(cells: Cells, which: 'some' | 'every', passes: (sum: RunningSum) => boolean): boolean {
    const isNumber = (column: number): boolean => kindOf(cells[column]) === 'number';
    const columns = this.shape.numberColumns;
    const holds = (column: number): boolean => {
      if (!isNumber(column)) return which === 'every';
      this.byColumn[column] ??= ['.', ','].map(
        (mark) => new RunningSum(this.rows, (row) => amountOf(row[column], mark)),
      );
      return this.byColumn[column].some(passes);
    };
    return columns[which](holds) && columns.some(isNumber);
  }

  /** Of the marked rows, those that add up the rows since the last of them, provided that half of them do. */
  proven(isMarked: (cells: Cells) => boolean, tolerance?: number): SampleRow[] {
    const { rows } = this;
    const marks = rows.flatMap(({ cells }, at) => (isMarked(cells) ? [at] : []));
    const addsUp = (at: number, range: [number, number], least = 2): boolean =>
      this.test(rows[at]!.cells, 'some', (sum) => sum.addendsOf(rows[at]!.cells, range, tolerance) >= least);
    const proven = marks.filter((at, index) => {
      const mayLead = rows[at]!.cells.some((cell) => labels.IS_TOTAL.test(cell));
      const isLeading = mayLead && addsUp(at, [at + 1, marks[index + 1] ?? rows.length]);
      return isLeading || addsUp(at, [(marks[index - 1] ?? -1) + 1, at]) || addsUp(at, [0, at]);
    });
    const ofOneRow = marks.filter((at, index) => at === (marks[index - 1] ?? -1) + 2 && addsUp(at, [at - 1, at], 1));
    return 2 * (proven.length + ofOneRow.length) >= marks.length ? proven.map((at) => rows[at]!) : [];
  }

  /** Rows with a label in any language, whose numbers all add up beyond chance. */
  get provenByNumbers(): SampleRow[] {
    let from = 0;
    return this.rows.filter(({ cells }, at) => {
      const isTelling = (sum: RunningSum): boolean =>
        sum.addendsOf(cells, [from, at]) >= BEYOND_CHANCE.addends && Math.abs(sum.amountIn(cells)) >= BEYOND_CHANCE.sum;
      if (!this.test(cells, 'every', isTelling) || cells.every((cell) => isValue(kindOf(cell)))) return false;
      from = at + 1;
      return true;
    });
  }
}

const mentionsTotal = (cells: Cells): boolean => cells.some((cell) => labels.MENTIONS_TOTAL.test(cell));

/** Tells the totals and subtotals of one file from its data. */
export class Totals {
  /** The rows near the top that are proven to be totals. */
  readonly early: readonly Cells[];
  private readonly first: Sums;
  #top: Sums | undefined;
  #topLabels: Set<string> | undefined;

  /** All of the top is added up at once only if it has one of the words. */
  constructor(
    private readonly shape: TableShape,
    firstRows: readonly SampleRow[],
    private readonly topRows: () => TopRows,
    hasWord: boolean,
  ) {
    this.first = new Sums(firstRows, shape);
    this.early = this.provenIn(hasWord ? this.top : this.first);
  }

  /** Spares most rows the question of `looksLike`. */
  mayStartWith(label: string): boolean {
    return labels.MENTIONS_TOTAL.test(label) || this.early.some((cells) => labels.labelOf(cells) === label);
  }

  /** At the end of a table, less evidence is needed. */
  looksLike(cells: Cells, isLast: boolean): boolean {
    const [label = '', ...rest] = cells.filter((cell) => cell.trim() !== '');
    const isSame = (other: Cells): boolean => other.join() === cells.join();
    if (this.early.some(isSame) || (isLast && rest.length === 0 && labels.ROW_COUNT.test(label))) return true;
    if (labels.IS_TOTAL.test(label) && rest.length > 0 && rest.every((cell) => /\d/.test(cell))) {
      if (isLast || this.isOnlyTotal(label, cells)) return true;
    }
    const exceeds = (sums: Sums, which: 'some' | 'every'): boolean =>
      sums.test(cells, which, (sum) => {
        const least = isLast ? Math.abs(sum.sums.at(-1)!) : sum.size;
        return sum.addends.at(-1)! > 1 && least > 0 && Math.abs(sum.amountIn(cells)) >= least;
      });
    if (!isLast) return labels.MENTIONS_TOTAL.test(label) && !this.topRows().whole && exceeds(this.top, 'every');

    const hasOnlyNumbers = rest.every((cell) => ['number', 'empty'].includes(kindOf(cell)));
    if (hasOnlyNumbers && labels.IS_MEAN.test(label)) return this.isMean(cells, label);
    const isMarked = hasOnlyNumbers
      ? mentionsTotal(cells) || this.shape.contradicts(cells) || this.aloneLacksLabel(cells)
      : cells.some((cell) => labels.IS_TOTAL.test(cell));
    const mayAddUp = this.shape.rows.some((row) => isSame(row.cells)) || exceeds(this.first, 'every');
    if (!isMarked && !(hasOnlyNumbers && mayAddUp)) return false;
    const at = this.top.rows.findLastIndex((row) => isSame(row.cells));
    if (!isMarked) return this.topRows().whole && this.top.provenByNumbers.includes(this.top.rows[at]!);
    if (this.provenIn(this.top).some((other) => !this.topRows().whole || isSame(other))) return true;
    if (!this.topRows().whole) return exceeds(this.top, 'some');
    return this.top.test(cells, 'some', (sum) => sum.addendsOf(cells, [0, Math.max(at, 0)]) > 1);
  }

  private get top(): Sums {
    this.#top ??= new Sums(this.topRows().rows, this.shape);
    return this.#top;
  }

  private provenIn(sums: Sums): Cells[] {
    if (this.shape.numberColumns.length === 0) return [];
    const columns = [...this.shape.kinds.keys()].slice(0, LABEL_COLUMNS);
    // A writer that rounds may leave its totals a little off.
    const byWord = sums.proven(mentionsTotal, 1e-3);
    const byGap = columns.map((column) => sums.proven((cells) => this.lacks(cells, column)));
    const weights = new Map(byWord.map((row) => [row, ENOUGH]));
    for (const rows of [byGap.find(({ length }) => length > 1) ?? byGap[0]!, sums.provenByNumbers])
      for (const row of rows) weights.set(row, (weights.get(row) ?? 0) + rows.length);
    return [...weights].flatMap(([{ cells }, weight]) => (weight >= ENOUGH ? [cells] : []));
  }

  private lacks(cells: Cells, column: number): boolean {
    const usual = this.shape.kinds[column];
    return usual !== 'empty' && (isValue(usual) ? kindOf(cells[column]) !== usual : kindOf(cells[column]) === 'empty');
  }

  private aloneLacksLabel(cells: Cells): boolean {
    const first = this.shape.kinds.findIndex((kind) => kind !== 'empty');
    return this.lacks(cells, first) && this.shape.rows.filter((row) => this.lacks(row.cells, first)).length < 2;
  }

  /** A word in lower case is one of a list, and a label that the top has without adding up is a name. */
  private isOnlyTotal(label: string, cells: Cells): boolean {
    if (!labels.IS_SURELY_TOTAL.test(label) || label[0] !== label[0]!.toUpperCase()) return false;
    if (labels.IS_SUBTOTAL.test(label) || countFilled(cells) < this.shape.usualFilled) return true;
    return !this.isInTop(label);
  }

  private isInTop(label: string): boolean {
    this.#topLabels ??= new Set(this.top.rows.map(({ cells }) => labels.labelOf(cells)));
    return this.#topLabels.has(label);
  }

  private isMean(cells: Cells, label: string): boolean {
    if (!this.topRows().whole) return !this.isInTop(label);
    const at = this.top.rows.findLastIndex((row) => row.cells.join() === cells.join());
    return this.top.test(cells, 'some', ({ sums, addends, amountIn }) => {
      const mean = amountIn(cells);
      const isNear = (count: number): boolean => Math.abs(mean - sums[at]! / count) <= (mean % 1 === 0 ? 0.5 : 0.05);
      return at > 1 && (isNear(at) || isNear(addends[at]!));
    });
  }
}
