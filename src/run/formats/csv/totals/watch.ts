// Whether a row adds up others depends on nothing but the file. Its size or the text in view clears nearly every row, and only for
// the others is the file read again, as far as it takes.

import { MaptallyError } from '../../../../base/errors/maptally-error.js';
import type { Cells } from '../../../blocks/cells.js';
import { EMPTY_NUMBER } from '../../../blocks/columns.js';
import { TEXT_KERNEL } from '../../../blocks/text-block.js';
import type { RecordReader } from '../../format.js';
import { lineEndIn } from '../../text/text-reader.js';
import type { CsvLayout } from '../layout/layout.js';
import { type LineRoles, lineStartBefore } from '../margins.js';
import { comparableName } from '../rows/columns.js';
import { cellsOfLine, isComment } from '../rows/parse-row.js';
import { Row } from '../rows/row.js';
import { Amounts, amountOf } from './amounts.js';
import { Audit, type Placed } from './audit.js';
import type { Entry, Mark, Marks } from './marks.js';
import { oddsAmong, type Side } from './neighbours.js';
import { type Sum, sumsOf } from './sum.js';
import type { Totals } from './totals.js';

/** So many columns are followed if the job's code names none. */
const UNNAMED_COLUMNS = 2;
/** After so many looks at the text around marked rows, it is quicker to learn from the top of the file what their mark means. */
const MOST_LOOKS = 8;

/** A record in a window's text. */
export interface View {
  text: string;
  start: number;
  end: number;
  endsFile: boolean;
  roles: LineRoles | undefined;
}

interface Held {
  row: Row;
  /** Without its mark, if the text around it has cleared that. */
  entry: Placed;
  isLarge: boolean;
  /** The row with its mark, if that is a common one. */
  common: Entry | undefined;
  isTotal?: boolean;
}

/** A worker's splits of one file share what it has read again. */
const AUDITS = new WeakMap<Totals, Map<string, Audit>>();

/** Passes the rows that their own split will reject or refuse. */
function nextReadable(reader: RecordReader): number {
  for (;;) {
    try {
      return reader.nextBlock();
    } catch (error) {
      if (!(error instanceof MaptallyError && error.code.startsWith('UNREADABLE'))) throw error;
    }
  }
}

/** A row's amount in one of the columns, from the numbers of its block if it can be. */
function amountAt({ columns, marks }: Amounts, row: Row, at: number): number {
  const { numbers } = row.layout;
  const column = columns[at]!;
  const decoded = marks[at] === numbers.mark ? row.cells.numberAt(column, row.index, numbers) : Number.NaN;
  if (decoded <= EMPTY_NUMBER) return decoded < EMPTY_NUMBER ? decoded : 0;
  const cell = row.cell(column);
  // Once the point of 1.200 is settled, such cells are decoded with the others.
  if (cell.at(-4) === '.') numbers.isAmbiguous(cell, column);
  return amountOf(cell, marks[at]!);
}

/** Follows the amounts of one split, and holds back a row that may be a total until the file has shown whether it is. */
export class TotalsWatch {
  /** The reader's window ends at such a row, so that its next `refill` can call `settle`. */
  held: Held | undefined = undefined;
  private looks = 0;
  private readonly marks: Marks;
  private readonly amounts: Amounts;
  private readonly usual: Sum[];
  private readonly audits: Map<string, Audit>;
  private audit: Audit;
  /** By column, the size up to which no row adds up all others. Empty for a table that is too short to need them. */
  private bars: number[];

  constructor(
    private readonly layout: CsvLayout,
    /** The names and the strings in the job's code. */
    code: readonly string[],
    private readonly openFromTop: () => Promise<RecordReader>,
    startsFile: boolean,
  ) {
    const totals = layout.totals!;
    const names = new Set(code.map(comparableName));
    const { columns } = totals.amounts;
    // The columns that the job reads are those that a total would spoil, and are decoded anyway.
    const named = columns.filter((column) => names.has(comparableName(layout.columns.names?.[column] ?? '')));
    const followed = named.length > 0 ? named : columns.slice(-UNNAMED_COLUMNS);
    this.marks = totals.marks;
    this.amounts = new Amounts(followed, layout.shape, layout.numbers.mark);
    const first = totals.firstRows.map(({ cells }) => ({ amounts: this.amounts.in((column) => cells[column] ?? '') }));
    this.usual = sumsOf(first, followed.length);
    this.bars = layout.shape.isLongLedger ? sumsOf(first.slice(1), followed.length).map(({ bar }) => bar) : [];
    if (startsFile || !AUDITS.has(totals)) AUDITS.set(totals, new Map());
    this.audits = AUDITS.get(totals)!;
    this.audit = this.audits.get(followed.join()) ?? new Audit(this.usual);
  }

  /** The first large row in a stretch of a loaded scan, or else `to`. */
  endOf(cells: Cells, from: number, to: number): number {
    let end = to;
    for (let at = 0; at < this.bars.length; at++) {
      const bar = this.bars[at]!;
      const numbers = cells.numbersOf(this.amounts.columns[at]!, this.layout.numbers);
      for (let row = from; row < end; row++) {
        if (numbers > 0) row = TEXT_KERNEL.firstBeyond(numbers + row, numbers + end, bar) - numbers;
        if (row < end && Math.abs(amountAt(this.amounts, new Row(this.layout, cells, row, undefined), at)) > bar)
          end = row;
      }
    }
    return end;
  }

  isLarge(row: Row): boolean {
    for (let at = 0; at < this.bars.length; at++)
      if (Math.abs(amountAt(this.amounts, row, at)) > this.bars[at]!) return true;
    return false;
  }

  /** Whether the row has an amount, and the file has not shown its mark to mean nothing. */
  doubts(row: Row, mark: Mark | undefined): boolean {
    const entry = mark && this.entryOf(row, mark, 0);
    return entry !== undefined && !this.audit.votes.isOrdinary(entry);
  }

  /** Whether no row needs a look for lacking this label, whatever its amounts. */
  ignores(gap: Mark): boolean {
    return !gap.tellsSizes && this.audit.votes.isOrdinary({ amounts: [], label: '', mark: gap });
  }

  /** Holds the row back, unless its size and the text around it show that it adds up nothing. */
  holds(row: Row, view: View, offset: () => number): boolean {
    const mark = this.marks.of((column) => row.cell(column));
    const isLarge = this.isLarge(row);
    const entry = mark || isLarge ? this.entryOf(row, mark, offset()) : undefined;
    if (!entry) return false;
    const known = this.audit.addsUpNeighbours(entry);
    const common = known === undefined && ++this.looks === MOST_LOOKS ? { ...entry } : undefined;
    const sides = (): Side[] => [this.sideIn(view, false), this.sideIn(view, true)];
    if (!(known ?? (oddsAmong(entry, sides()) ?? 2) > 1)) entry.mark = undefined;
    if (entry.mark || isLarge || common) this.held = { row, entry, isLarge, common };
    return this.held !== undefined;
  }

  async settle(): Promise<void> {
    const { entry, isLarge, common } = this.held!;
    const verdictOf = (audit: Audit): boolean | undefined => {
      const verdicts = [isLarge && audit.addsUpAll(entry), audit.addsUpNeighbours(entry)];
      return verdicts.includes(true) || (verdicts.includes(undefined) ? undefined : false);
    };
    const isEnough = (audit: Audit): boolean =>
      verdictOf(audit) !== undefined && (!common || audit.hasSearched(common));
    if (!isEnough(this.audit)) {
      // Going twice as far each time keeps all readings together below two of the whole file.
      const least = 2 * this.audit.readTo;
      this.audit = await this.readAgain((audit) => audit.readTo > least && isEnough(audit));
      this.audits.set(this.amounts.columns.join(), this.audit);
    }
    this.held!.isTotal = verdictOf(this.audit)!;
    const known = this.audit.barsAt(entry.place);
    this.bars = this.bars.map((bar, at) => Math.max(bar, known[at]!, Math.abs(entry.amounts[at]!)));
  }

  /** The row that was held back, once it is settled. */
  release(refusal: () => Error): Row | undefined {
    const { row, isTotal } = this.held!;
    if (isTotal === undefined) return undefined;
    this.held = undefined;
    if (isTotal) throw refusal();
    return row;
  }

  private async readAgain(isEnough: (audit: Audit) => boolean): Promise<Audit> {
    const audit = new Audit(this.usual);
    const reader = await this.openFromTop();
    try {
      for (let rows = 0; await reader.refill(); ) {
        for (let count = nextReadable(reader); count > 0; count = nextReadable(reader)) {
          for (let at = 0; at < count; at++) {
            const row = reader.recordAt(at) as Row;
            // A marked row is a block by itself.
            const mark = count === 1 ? this.marks.of((column) => row.cell(column)) : undefined;
            const entry = this.entryOf(row, mark, reader.offset);
            if (entry) audit.add(entry);
            if (++rows % 64 === 0 && isEnough(audit)) return audit;
          }
        }
      }
      audit.end(true);
      return audit;
    } finally {
      reader.close();
    }
  }

  private entryOf(row: Row, mark: Mark | undefined, place: number): Placed | undefined {
    const amounts = this.usual.map((_, at) => amountAt(this.amounts, row, at));
    return amounts.some(Boolean) ? { amounts, label: row.textOf(this.marks.groupColumn), mark, place } : undefined;
  }

  /** The rows above or below a record, as far as their lines are plainly rows. */
  private sideIn({ text, start, end, endsFile, roles }: View, isAbove: boolean): Side {
    const rows: Entry[] = [];
    return (distance) => {
      while (rows.length <= distance) {
        if (isAbove ? start === 0 : end === text.length) return !isAbove && endsFile ? 'end' : 'unseen';
        const [from, to] = isAbove ? [lineStartBefore(text, start), start] : [end, lineEndIn(text, end)];
        const line = text.slice(from, to);
        const isPartOfRow = line.includes('"') && line.split('"').length % 2 === 0;
        if (from < 0 || isPartOfRow || (roles?.get(from) ?? 'data') !== 'data') return 'unseen';
        [start, end] = [from, to];
        const entry = this.entryIn(line);
        if (entry) rows.push(entry);
      }
      return rows[distance]!;
    };
  }

  private entryIn(line: string): Entry | undefined {
    const { dialect, shape, isStatedTotal } = this.layout;
    const cells = cellsOfLine(line, dialect);
    const cellAt = (column: number): string => cells[column] ?? '';
    const amounts = this.amounts.in(cellAt);
    if (!amounts.some(Boolean) || !shape.accepts(cells) || isComment(line, 0, dialect) || isStatedTotal?.(cellAt))
      return undefined;
    return { amounts, label: cellAt(this.marks.groupColumn), mark: this.marks.of(cellAt) };
  }
}
