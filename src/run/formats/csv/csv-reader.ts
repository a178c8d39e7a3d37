import { MaptallyError, unreadableInput } from '../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../base/settings/limits.js';
import { HIDDEN, phrase, plain } from '../../../base/text/phrase.js';
import { addPassedOver } from '../../../tracker/report/passed-over.js';
import { Cells } from '../../blocks/cells.js';
import { AT_HAND } from '../../blocks/dictionary.js';
import type { TextBlock } from '../../blocks/text-block.js';
import { lineEndIn, TextReader } from '../text/text-reader.js';
import type { TextWindow } from '../text/text-window.js';
import { isValue } from './layout/cell-kinds.js';
import type { CsvLayout } from './layout/layout.js';
import { isUnderline } from './layout/sniff.js';
import { type LineRoles, Margins } from './margins.js';
import { mayBeMisplaced } from './misplaced-cells.js';
import { PlainRows } from './plain-rows.js';
import { RepeatedHeader } from './repeated-header.js';
import * as problems from './row-problems.js';
import {
  cellsOfLine,
  type Dialect,
  isComment,
  isEmptyRow,
  LINE_BREAK,
  parseRow,
  pastMark,
  QUOTE,
  writtenCells,
} from './rows/parse-row.js';
import { Row } from './rows/row.js';
import type { TotalsWatch } from './totals/watch.js';

const LAST_ASCII = 127;
/** A scan of fewer rows costs more than parsing them. After each such scan, twice as many rows are parsed without one. */
const LEAST_SCANNED_ROWS = 4;
const MOST_ROWS_WITHOUT_SCAN = 64;

/** The kernel compares single bytes, and knows no escapes. */
function isScannable(block: TextBlock, dialect: Dialect): boolean {
  const hasEscapes = dialect.escape !== undefined && block.text.includes(dialect.escape);
  return block.fitsMemory && dialect.delimiter > 0 && dialect.delimiter <= LAST_ASCII && !hasEscapes;
}

/** Plain rows of a scan are a block. Any other row is judged alone, and parsed alone if the scan has stopped before it. */
export class CsvReader extends TextReader<Row> {
  /** Whether errors must say where they arose, because no task will. */
  namesPlaces = false;

  private watch: TotalsWatch | undefined = undefined;
  private readonly header: RepeatedHeader;
  private readonly margins: Margins;
  private readonly plainRows: PlainRows;

  /** Of the window: where the rows start that must wait for more text, and what is known of single lines. */
  private limit = 0;
  private roles: LineRoles | undefined = undefined;
  private checksLines = false;
  /** Whether it has invalid bytes, byte order marks or NUL bytes at its end, so that no row is plainly a record. */
  private hasOddBytes = false;
  /** Whether it has none of that, no lines that were judged, and nothing past the split. */
  private isPlainWindow = false;
  private isScannable = false;
  private gaveRows = false;
  /** Whether all text is searched for repeated headers. Most files have none, so it may start only when one is met. */
  private seeksHeaders: boolean;
  /** Where the window's last record of several lines ends. */
  private longRowEnd = 0;
  private lastFaultyLine = 0;

  /** Of the scan: the first row that is known not to be plain or must wait, if that lies ahead. */
  private plainEnd = 0;
  private pause = 0;
  private rowsWithoutScan = 0;
  /** The block at hand: its first row, or else its one record. */
  private firstRow = 0;
  private oddRow: Row | undefined = undefined;
  /** Stands for each row of the block in turn, unless the job may keep one. */
  private lentRow: Row | undefined = undefined;

  constructor(
    window: TextWindow,
    markBytes: number,
    private readonly layout: CsvLayout,
  ) {
    super(window, markBytes);
    this.header = new RepeatedHeader(layout);
    this.margins = new Margins(layout);
    this.plainRows = new PlainRows(layout, this.header);
    this.seeksHeaders = layout.isJoined || layout.expectsFooter || layout.topLines > 1;
    this.heading = layout.heading;
    this.titlesAt = layout.titlesAt;
    this.lacksPartition = layout.columns.folders.size > 0;
  }

  /** For the split at the top of the file, before the first `refill`. */
  passOverTop(): void {
    const { buffer } = this.window;
    buffer.drop(this.layout.dataStart - buffer.offset);
    this.linesRead = this.layout.topLines;
    addPassedOver(this.passedOver, this.layout.passedOver);
  }

  watchTotals(watch: TotalsWatch): void {
    this.watch = this.plainRows.watch = watch;
  }

  override async refill(): Promise<boolean> {
    if (this.watch?.held) return this.watch.settle().then(() => true);
    this.locateEnd();
    if (this.isPastSplit()) return false;
    const unfinished = this.window.hasTextAfter(this.position);
    const more = await super.refill();
    this.isScannable = isScannable(this.window.block, this.layout.dialect);
    this.longRowEnd = 0;
    if (!this.judgeByScan()) this.judgeByText();
    return more || unfinished;
  }

  nextBlock(): number {
    const { watch } = this;
    if (watch?.held) {
      this.oddRow = watch.release(() => this.ambiguous(problems.TOTALS));
      return this.oddRow ? 1 : 0;
    }
    this.locateEnd();
    this.firstRow = this.row + 1;
    let count = this.plainRowsAhead();
    const { firstRow } = this;
    if (watch && count > 0) count = watch.endOf(this.cells!, firstRow, firstRow + count) - firstRow;
    this.oddRow = count > 0 ? undefined : this.nextWithCare();
    this.gaveRows ||= count > 0;
    if (count > 0 && !this.window.keepsBlocks) this.lentRow = new Row(this.layout, this.cells!, 0, undefined);
    return this.oddRow ? 1 : count;
  }

  recordAt(at: number): Row {
    const { oddRow } = this;
    if (oddRow !== undefined) return oddRow;
    const row = this.firstRow + at;
    this.row = row;
    AT_HAND.row = row;
    return this.lentRow?.moveTo(row) ?? new Row(this.layout, this.cells!, row, undefined);
  }

  /** Nearly every window has only plain rows. Its last few wait for the next one, and its text is never looked at. */
  private judgeByScan(): boolean {
    const { block, atEndOfFile, damagedLines, pastSplit } = this.window;
    if (atEndOfFile || pastSplit || damagedLines || this.hidesComments || this.layout.expectsFooter) return false;
    const cells = this.scanFrom(0);
    const judged = (cells?.rows ?? 0) - this.margins.linesInView;
    if (!cells || judged <= 0 || cells.startOf(cells.rows) < block.length) return false;
    if (this.plainRows.endOf(cells, 0) < cells.rows) return false;
    this.plainEnd = judged;
    this.limit = block.indexAt(cells.startOf(judged));
    [this.roles, this.checksLines, this.hasOddBytes, this.isPlainWindow] = [undefined, false, false, true];
    return true;
  }

  private judgeByText(): void {
    const { text, atEndOfFile, damagedLines, pastSplit } = this.window;
    const { dialect, mayHaveComments } = this.layout;
    this.limit = atEndOfFile || text.length > LIMITS.recordBytes ? text.length : this.margins.judgedUpTo(text);
    // A header that this window will not reach still bears on the lines above it.
    this.roles = this.margins.rolesOf(text, atEndOfFile, this.seeksHeaders || pastSplit ? 0 : this.limit);
    this.checksLines = this.roles !== undefined || dialect.comment !== undefined || mayHaveComments;
    this.hasOddBytes = damagedLines !== undefined || text.includes('\ufeff') || text.endsWith('\0');
    this.isPlainWindow = !this.hasOddBytes && !this.roles && !this.hidesComments && !pastSplit;
  }

  /** A first cell does not show a comment that starts with a quote or a blank. */
  private get hidesComments(): boolean {
    return (this.layout.dialect.comment?.charCodeAt(0) ?? LAST_ASCII) <= QUOTE;
  }

  private scanFrom(index: number): Cells | undefined {
    const { block } = this.window;
    this.useScan(this.isScannable ? new Cells(block, block.positionAt(index), this.layout.dialect) : undefined);
    return this.cells;
  }

  protected override useScan(cells: Cells | undefined): void {
    super.useScan(cells);
    this.plainEnd = 0;
  }

  /** The scan that has the next row, if one can. */
  private scanAhead(): Cells | undefined {
    const { cells } = this;
    if (cells?.isLoaded && this.row + 1 < cells.rows) return cells;
    if (this.rowsWithoutScan > 0) return undefined;
    const rows = this.scanFrom(this.position)?.rows ?? 0;
    this.pause = rows < LEAST_SCANNED_ROWS ? Math.min(2 * this.pause || 1, MOST_ROWS_WITHOUT_SCAN) : 0;
    this.rowsWithoutScan = this.pause;
    return rows > 0 ? this.cells : undefined;
  }

  private plainRowsAhead(): number {
    if (!this.isPlainWindow || this.position >= this.limit) return 0;
    if (this.plainEnd > this.firstRow && this.cells!.isLoaded) return this.plainEnd - this.firstRow;
    const cells = this.scanAhead();
    if (!cells) return 0;
    this.firstRow = this.row + 1;
    let end = this.plainRows.endOf(cells, this.firstRow);
    while (end > this.firstRow && cells.block.indexAt(cells.startOf(end - 1)) >= this.limit) end--;
    return end - this.firstRow;
  }

  private nextWithCare(): Row | undefined {
    while (this.position < this.limit && !this.isPastSplit()) {
      const { text } = this.window;
      this.recordStart = this.position;
      this.recordLine = this.linesRead + 1;
      if (this.checksLines && this.passesOverLine(text)) continue;
      const row = this.scannedRow(text) ?? this.parsedRow(text);
      if (row === undefined) break;
      const isPlain = !this.hasOddBytes && this.plainRows.isPlain(row);
      if (!isPlain && !this.isRecord(row)) continue;
      if (this.linesRead > this.recordLine) {
        this.longRowEnd = this.position;
        if (this.layout.format.quotes === undefined && this.maySwallowRows(row))
          throw this.ambiguous(problems.swallowed(this.linesRead - this.recordLine + 1));
      }
      this.gaveRows = true;
      const { watch, roles, recordStart: start, position: end } = this;
      if (!watch || (isPlain && !watch.isLarge(row)) || roles?.get(start) === 'data') return row;
      const view = { text, start, end, endsFile: this.window.atEndOfFile, roles };
      return watch.holds(row, view, () => this.offset) ? undefined : row;
    }
    return undefined;
  }

  override assertProven(): void {
    if (this.gaveRows) this.layout.columns.assertHeaderProven();
  }

  override textWithout(fields: readonly string[]): string | undefined {
    const { dialect, shape, columns, swallowed } = this.layout;
    this.locate();
    const hidden = columns.positionsOf(fields);
    const cells = this.writtenCells();
    if (!hidden || !cells || this.recordLine === this.lastFaultyLine || this.isDamaged()) return undefined;
    if (!shape.isRightWidth(cells.length, cells.at(-1)!.trim())) return undefined;
    if (this.linesRead > this.recordLine && swallowed.followFirstLine(cells)) return undefined;
    if (mayBeMisplaced(cells, hidden, this.layout)) return undefined;
    for (const column of hidden) cells[column] = HIDDEN;
    return cells.join(String.fromCharCode(dialect.delimiter));
  }

  /** Of the current record, unless it has a stray quote. */
  private writtenCells(): string[] | undefined {
    const text = this.window.text.slice(pastMark(this.window.text, this.recordStart), this.position);
    const parsed = parseRow(text, 0, this.layout.dialect);
    return typeof parsed === 'string' ? undefined : writtenCells(text, 0, parsed.ends);
  }

  private isPastSplit(): boolean {
    const { window } = this;
    return window.pastSplit && window.offsetAt(this.position) > window.splitEnd;
  }

  /** Comments, titles and footers are lines and not rows: a quote in one opens no cell. */
  private passesOverLine(text: string): boolean {
    const { dialect, shape, mayHaveComments } = this.layout;
    const judged = isComment(text, this.position, dialect) ? 'commentRows' : this.roles?.get(this.position);
    const role = judged === 'data' ? undefined : judged;
    if (role === undefined && !(mayHaveComments && text[this.position] === '#')) return false;
    const line = text.slice(this.position, lineEndIn(text, this.position));
    if (role === undefined && (this.header.isTitle(line) || !shape.accepts(cellsOfLine(line, dialect)))) return false;
    // Taking the line from the scan, where that is right, saves scanning the rest of the window again.
    if (line.includes('"') || !this.scannedRow(text)) this.takeOneLine();
    if (typeof role !== 'string') throw this.ambiguous(role ?? problems.COMMENT_OR_ROW);
    this.passOver(role);
    return true;
  }

  private scannedRow(text: string): Row | undefined {
    const cells = this.hasOddBytes && pastMark(text, this.position) > this.position ? undefined : this.scanAhead();
    if (!cells) return undefined;
    const row = this.row + 1;
    this.row = this.locatedRow = AT_HAND.row = row;
    this.linesRead += cells.linesOf(row);
    this.position = cells.block.indexAt(cells.startOf(row + 1));
    return new Row(this.layout, cells, row, undefined);
  }

  /** Undefined if the row goes on past the window. */
  private parsedRow(text: string): Row | undefined {
    this.rowsWithoutScan--;
    const start = pastMark(text, this.position);
    const parsed = parseRow(text, start, this.layout.dialect);
    if (typeof parsed === 'string') {
      const mayClose = !this.window.atEndOfFile && text.length - this.position <= LIMITS.recordBytes;
      if (parsed === 'UNCLOSED' && mayClose) return undefined;
      this.takeOneLine();
      throw this.unreadable(problems.quoteFault(parsed, this.text, this.window.atEndOfFile, this.layout.dialect));
    }
    this.linesRead += parsed.lines;
    this.position = parsed.next;
    this.useScan(undefined);
    return Row.parsed(this.layout, { text, start, ends: parsed.ends });
  }

  /** False for a row that is passed over. Throws for an unreadable one. */
  private isRecord(row: Row): boolean {
    const { dialect, shape, joinedAt, isStatedTotal } = this.layout;
    const { text } = this.window;
    if (isEmptyRow(text, this.recordStart, this.position, dialect)) {
      if (this.margins.startsTable(text, this.position, this.roles)) throw this.ambiguous(problems.ANOTHER_TABLE);
      this.passedOver.emptyRows++;
      return false;
    }
    if (this.position === text.length && text.endsWith('\0')) throw this.unreadable(problems.ENDS_IN_NUL);
    const repeated = this.repeatedKind(row);
    if (repeated) {
      if (!this.seeksHeaders) this.startSeekingHeaders();
      this.passOver(repeated);
      return false;
    }
    // A row that a stray quote has drawn out may hold others, and a cell that was lost is not an empty one.
    if (
      this.linesRead === this.recordLine &&
      isStatedTotal?.((at) => (at < row.cellCount || shape.ragged ? row.cell(at) : undefined))
    ) {
      if (this.layout.isPart) throw this.ambiguous(problems.TOTAL_IN_PART);
      this.passOver('totalRows');
      return false;
    }
    if (!shape.isRightWidth(row.cellCount, shape.trailing ? row.cell(row.cellCount - 1) : undefined)) {
      if (joinedAt && row.cellCount >= 2 * shape.width - 1 && this.text.trimEnd().endsWith(joinedAt))
        throw this.unreadable(problems.GLUED_HEADER);
      if (!shape.ragged) throw this.wrongWidth(row);
      if (shape.isShifted(row.cellCount, (column) => row.cell(column)))
        throw this.unreadable(problems.shifted(row, shape));
    }
    if (this.isDamaged()) throw this.invalidBytes();
    if (this.looksLikeTotals(row)) throw this.ambiguous(problems.TOTALS);
    return true;
  }

  private looksLikeTotals(row: Row): boolean {
    const { totals } = this.layout;
    let label = '';
    for (let column = 0; label === '' && column < row.cellCount; column++) label = row.cell(column).trim();
    if (!totals?.mayBeOne(label, (column) => row.cell(column)) || this.roles?.get(this.recordStart) === 'data')
      return false;
    return totals.looksLike(row.firstCells(row.cellCount), false);
  }

  /** At the first repeated header. The lines above it were given as records, so one that is in doubt stops the job now. */
  private startSeekingHeaders(): void {
    const { text, atEndOfFile } = this.window;
    this.seeksHeaders = true;
    this.checksLines = true;
    this.isPlainWindow = false;
    this.roles = this.margins.rolesOf(text, atEndOfFile, 0);
    const start = [...(this.roles?.keys() ?? [])].sort((a, b) => a - b).find((at) => at >= this.longRowEnd);
    const role = start !== undefined && start < this.recordStart && this.roles!.get(start);
    if (typeof role !== 'object') return;
    this.recordLine -= text.slice(start, this.recordStart).split(LINE_BREAK).length - 1;
    this.recordStart = start!;
    this.takeOneLine();
    throw this.ambiguous(role);
  }

  /** What a row is that stands at the top of the file too. */
  private repeatedKind(row: Row): 'titleRows' | 'headerRows' | undefined {
    const { header, layout } = this;
    if (!layout.header) return undefined;
    if (header.hasTitles && header.isTitle(this.text)) return 'titleRows';
    if (layout.isUnderlined && isUnderline(row.firstCells(row.cellCount))) return 'headerRows';
    const likeness = row.cellCount >= layout.header.length ? header.compare(row) : 'data';
    if (likeness === 'reordered') throw this.ambiguous(problems.REORDERED_HEADER);
    if (likeness === 'other' && layout.shape.namesValues(row.firstCells(row.cellCount)))
      throw this.ambiguous(problems.ANOTHER_TABLE);
    if (likeness === 'data' || likeness === 'other' || row.cell(layout.header.length) !== '') return undefined;
    if (layout.deniesFooter) throw this.ambiguous(problems.JOINED_REJECTS);
    // In a table of nothing but text, names in another letter case could be values.
    const isClear =
      likeness === 'same' ||
      layout.format.repeatedHeaders ||
      layout.shape.rows.some(({ kinds }) => kinds.some(isValue));
    // A byte order mark shows that a file was joined on.
    if ((layout.repeatsAreHeaders && isClear) || this.text.startsWith('\ufeff')) return 'headerRows';
    throw this.ambiguous(problems.HEADER_OR_ROW);
  }

  private isDamaged(): boolean {
    const { damagedLines, text } = this.window;
    if (!damagedLines) return false;
    for (let at = this.recordStart; at < this.position; at = lineEndIn(text, at)) if (damagedLines.has(at)) return true;
    return false;
  }

  private maySwallowRows(row: Row): boolean {
    const { swallowed, dialect } = this.layout;
    const { text } = this.window;
    const delimiters = row.cells.isLoaded
      ? row.cells.delimitersIn(row.index)
      : this.text.split(String.fromCharCode(dialect.delimiter)).length - 1;
    const inCells = delimiters - (row.cellCount - 1);
    if (inCells < swallowed.leastDelimiters || swallowed.isProse(text, this.recordStart, this.position)) return false;
    return swallowed.areLikely(this.writtenCells()!);
  }

  private wrongWidth(row: Row): MaptallyError {
    const lines = this.linesRead - this.recordLine + 1;
    if (lines > 1 && this.layout.swallowed.followFirstLine(this.writtenCells()!)) {
      this.takeOneLine();
      return this.unreadable(problems.runaway(row, lines, this.layout));
    }
    return this.unreadable(problems.wrongWidth(row, this.text, this.offset === this.layout.dataStart, this.layout));
  }

  /** Makes the current record end with its first line, so that reading goes on with the next. */
  private takeOneLine(): void {
    this.position = lineEndIn(this.window.text, this.recordStart);
    this.linesRead = this.recordLine;
    this.useScan(undefined);
  }

  private unreadable({ problem, advice }: problems.Problem): MaptallyError {
    this.lastFaultyLine = this.recordLine;
    return new MaptallyError('UNREADABLE_RECORD', problem, { advice });
  }

  /** Either reading could be wrong, and so could skipping the row. */
  private ambiguous({ problem, advice }: problems.Problem): MaptallyError {
    this.lastFaultyLine = this.recordLine;
    const placed = phrase`${plain(this.layout.path)}, line ${plain(this.recordLine)}: ${problem}`;
    return unreadableInput(this.namesPlaces ? placed : problem, advice);
  }
}
