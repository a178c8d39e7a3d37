import { MaptallyError, unreadableInput } from '../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../base/settings/limits.js';
import { HIDDEN, phrase, plain } from '../../../base/text/phrase.js';
import { addPassedOver } from '../../../tracker/report/passed-over.js';
import { lineEndIn, TextReader } from '../text/text-reader.js';
import type { TextWindow } from '../text/text-window.js';
import { isValue } from './layout/cell-kinds.js';
import { mentionsTotalAt } from './layout/labels.js';
import type { CsvLayout } from './layout/layout.js';
import { isUnderline } from './layout/sniff.js';
import { Margins, type Verdicts } from './margins.js';
import { mayBeMisplaced } from './misplaced-cells.js';
import { RepeatedHeader } from './repeated-header.js';
import * as problems from './row-problems.js';
import {
  cellsOfLine,
  isComment,
  isEmptyRow,
  LF,
  LINE_BREAK,
  parseRow,
  pastLineBreak,
  pastMark,
  QUOTE,
  writtenCells,
} from './rows/parse-row.js';
import { NOT_SCANNED, Row } from './rows/row.js';
import { sharedScanner } from './rows/scanner.js';

/** Takes rows from the scan kernel, and from the plain parser where the kernel stops. */
export class CsvReader extends TextReader<Row> {
  /** Whether errors must say where they arose, because no task will. */
  namesPlaces = false;

  private readonly scanner = sharedScanner();
  private readonly header: RepeatedHeader;
  private readonly margins: Margins;
  /** The number of cells of a row that needs no closer look, or -1 if all do. */
  private readonly plainCells: number;
  /** Of `Totals.laterLabels`, at hand for every row. The amount's column is 0 if there are none. */
  private readonly laterLabels: readonly number[];
  private readonly amountColumn: number = 0;
  private readonly usualLength: number = 0;

  /** Of the window: where the rows start that must wait for more text, and what is known of single lines. */
  private limit = 0;
  private verdicts: Verdicts | undefined = undefined;
  private checksLines = false;
  /** Whether it has invalid bytes, byte order marks or NUL bytes at its end, so that no row is plainly a record. */
  private hasOddBytes = false;
  /** Whether it has none of that, no lines to check, and nothing past the split. */
  private isPlainWindow = false;
  private gaveRows = false;
  /** Whether all text is searched for repeated headers. Most files have none, so it may start only when one is met. */
  private seeksHeaders: boolean;
  /** Where the window's last record of several lines ends. */
  private longRowEnd = 0;
  private lastFaultyLine = 0;

  /** Of the last scan: its version, its rows, the next one to give, and the cells and lines before that one. */
  private version = -1;
  private rowCount = 0;
  private rowIndex = 0;
  private cellsBefore = 0;
  private linesBefore = 0;
  /** Where the current row's first cell ends. */
  private firstCellEnd = 0;

  constructor(
    window: TextWindow,
    markBytes: number,
    private readonly layout: CsvLayout,
  ) {
    super(window, markBytes);
    this.header = new RepeatedHeader(layout);
    this.margins = new Margins(layout);
    this.plainCells = layout.shape.trailing || layout.isStatedTotal ? -1 : layout.shape.width;
    const { columns = [], amountColumn = 0, usualLength = 0 } = layout.totals?.laterLabels ?? {};
    this.laterLabels = columns;
    this.amountColumn = columns.length > 0 ? amountColumn : 0;
    this.usualLength = usualLength;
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

  override async refill(): Promise<boolean> {
    if (this.isPastSplit()) return false;
    const unfinished = this.position < this.window.text.length;
    const more = await super.refill();

    const { text, atEndOfFile, damagedLines, pastSplit } = this.window;
    const { dialect, mayHaveComments } = this.layout;
    this.limit = atEndOfFile || text.length > LIMITS.recordBytes ? text.length : this.margins.judgedUpTo(text);
    // A header that this window will not reach still bears on the lines above it.
    this.verdicts = this.margins.verdicts(text, atEndOfFile, this.seeksHeaders || pastSplit ? 0 : this.limit);
    this.longRowEnd = 0;
    this.checksLines = this.verdicts !== undefined || dialect.comment !== undefined || mayHaveComments;
    this.hasOddBytes = damagedLines !== undefined || text.includes('\ufeff') || text.endsWith('\0');
    this.isPlainWindow = !this.hasOddBytes && !this.checksLines && !pastSplit;
    this.rowCount = 0;
    return more || unfinished;
  }

  private row: Row | undefined = undefined;

  nextBlock(): number {
    this.row = this.next();
    return this.row ? 1 : 0;
  }

  recordAt(): Row {
    return this.row!;
  }

  private next(): Row | undefined {
    if (!this.isPlainRowNext()) return this.nextWithCare();
    this.recordStart = this.position;
    this.line = this.linesRead + 1;
    this.gaveRows = true;
    return this.takeScannedRow();
  }

  /** True for nearly every record, at the cost of a few comparisons. */
  private isPlainRowNext(): boolean {
    const { scanner, rowIndex, position, header } = this;
    if (rowIndex >= this.rowCount || this.version !== scanner.version) return false;
    if (!this.isPlainWindow || position >= this.limit) return false;
    const { rows, ends } = scanner;
    const firstCellEnd = ends[this.cellsBefore]!;
    if (rows[2 * rowIndex]! - this.cellsBefore !== this.plainCells || firstCellEnd === position) return false;
    if (rows[2 * rowIndex + 1]! !== this.linesBefore + 1) return false;
    return (
      !header.mayStartWith(this.window.text, position, firstCellEnd) && !this.hasLaterTotal(ends, this.cellsBefore)
    );
  }

  /** Whether a row that has all its cells may be a total by a later label. Its cells end at `ends`, from `first` on. */
  private hasLaterTotal(ends: ArrayLike<number>, first: number): boolean {
    if (this.amountColumn === 0) return false;
    const cell = first + this.amountColumn;
    return ends[cell]! - ends[cell - 1]! - 1 > this.usualLength && this.mentionsTotal(ends, first);
  }

  private mentionsTotal(ends: ArrayLike<number>, first: number): boolean {
    const { text } = this.window;
    for (const column of this.laterLabels) {
      const start = ends[first + column - 1]! + 1;
      const end = ends[first + column]!;
      const quotes = text.charCodeAt(start) === QUOTE ? 1 : 0;
      const isPadded = text.charCodeAt(start) <= 32 || text.charCodeAt(end - 1) <= 32;
      if (isPadded || start === end || mentionsTotalAt(text, start + quotes, end - quotes)) return true;
    }
    return false;
  }

  private nextWithCare(): Row | undefined {
    const { text } = this.window;
    while (this.position < this.limit && !this.isPastSplit()) {
      this.recordStart = this.position;
      this.line = this.linesRead + 1;
      if (this.checksLines && this.passesOverLine(text)) continue;
      const row = this.scannedRow(text) ?? this.parsedRow(text);
      if (row === undefined) break;
      if (!this.isPlainly(row, text) && !this.isRecord(row)) continue;
      if (this.linesRead > this.line) {
        this.longRowEnd = this.position;
        if (this.layout.format.quotes === undefined && this.maySwallowRows(row))
          throw this.ambiguous(problems.swallowed(this.linesRead - this.line + 1));
      }
      this.gaveRows = true;
      return row;
    }
    return undefined;
  }

  override assertProven(): void {
    if (this.gaveRows) this.layout.columns.assertHeaderProven();
  }

  override textWithout(fields: readonly string[]): string | undefined {
    const { dialect, shape, columns, swallowed } = this.layout;
    const hidden = columns.positionsOf(fields);
    const cells = this.writtenCells();
    if (!hidden || !cells || this.line === this.lastFaultyLine || this.isDamaged()) return undefined;
    if (!shape.isRightWidth(cells.length, cells.at(-1)!.trim())) return undefined;
    if (this.linesRead > this.line && swallowed.followFirstLine(cells)) return undefined;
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
    const judged = isComment(text, this.position, dialect) ? 'commentRows' : this.verdicts?.get(this.position);
    const verdict = judged === 'data' ? undefined : judged;
    if (verdict === undefined && !(mayHaveComments && text[this.position] === '#')) return false;
    const line = text.slice(this.position, lineEndIn(text, this.position));
    if (verdict === undefined && (this.header.isTitle(line) || !shape.accepts(cellsOfLine(line, dialect))))
      return false;
    // Taking the line from the scan, where that is right, saves scanning the rest of the window again.
    if (line.includes('"') || !this.scannedRow(text)) this.takeOneLine();
    if (typeof verdict !== 'string') throw this.ambiguous(verdict ?? problems.COMMENT_OR_ROW);
    this.passOver(verdict);
    return true;
  }

  private scannedRow(text: string): Row | undefined {
    if (this.hasOddBytes && pastMark(text, this.position) > this.position) {
      this.rowCount = 0;
      return undefined;
    }
    if (this.rowIndex >= this.rowCount || this.version !== this.scanner.version) {
      this.rowCount = this.scanner.scan(this.window.block, this.position, this.layout.dialect);
      this.version = this.scanner.version;
      this.rowIndex = 0;
      this.cellsBefore = 0;
      this.linesBefore = 0;
      if (this.rowCount === 0) return undefined;
    }
    this.firstCellEnd = this.scanner.ends[this.cellsBefore]!;
    return this.takeScannedRow();
  }

  private takeScannedRow(): Row {
    const { scanner, cellsBefore, rowIndex } = this;
    const { rows, ends, characters } = scanner;
    const { text } = this.window;
    const cellsAfter = rows[2 * rowIndex]!;
    const linesAfter = rows[2 * rowIndex + 1]!;
    const end = ends[cellsAfter - 1]!;
    this.rowIndex = rowIndex + 1;
    this.linesRead += linesAfter - this.linesBefore;
    this.cellsBefore = cellsAfter;
    this.linesBefore = linesAfter;
    this.position = characters[end] === LF ? end + 1 : pastLineBreak(text, end);
    return new Row(this.layout, text, scanner, this.version, this.recordStart, cellsBefore, cellsAfter - cellsBefore);
  }

  /** Undefined if the row goes on past the window. */
  private parsedRow(text: string): Row | undefined {
    const start = pastMark(text, this.position);
    const parsed = parseRow(text, start, this.layout.dialect);
    if (typeof parsed === 'string') {
      const mayClose = !this.window.atEndOfFile && text.length - this.position <= LIMITS.recordBytes;
      if (parsed === 'UNCLOSED' && mayClose) return undefined;
      this.takeOneLine();
      throw this.unreadable(problems.quoteFault(parsed, this.text, this.window.atEndOfFile, this.layout.dialect));
    }
    this.linesRead += parsed.lines;
    this.firstCellEnd = parsed.ends[0]!;
    this.position = parsed.next;
    const row = new Row(this.layout, text, this.scanner, NOT_SCANNED, start, 0, parsed.ends.length);
    row.ownEnds = parsed.ends;
    return row;
  }

  /** Spares most rows the questions of `isRecord`. */
  private isPlainly(row: Row, text: string): boolean {
    const start = this.recordStart;
    if (row.cellCount !== this.plainCells || this.hasOddBytes) return false;
    if (this.firstCellEnd === start) return false;
    if (this.header.mayStartWith(text, start, this.firstCellEnd)) return false;
    return !this.hasLaterTotal(row.ownEnds ?? this.scanner.ends, row.firstCell);
  }

  /** False for a row that is passed over. Throws for an unreadable one. */
  private isRecord(row: Row): boolean {
    const { dialect, shape, joinedAt, isStatedTotal } = this.layout;
    const { text } = this.window;
    if (isEmptyRow(text, this.recordStart, this.position, dialect)) {
      if (this.margins.startsTable(text, this.position, this.verdicts)) throw this.ambiguous(problems.ANOTHER_TABLE);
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
      this.linesRead === this.line &&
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
    if (!totals?.mayBeOne(label, (column) => row.cell(column)) || this.verdicts?.get(this.recordStart) === 'data')
      return false;
    return totals.looksLike(row.firstCells(row.cellCount), false);
  }

  /** At the first repeated header. The lines above it were given as records, so one that is in doubt stops the job now. */
  private startSeekingHeaders(): void {
    const { text, atEndOfFile } = this.window;
    this.seeksHeaders = true;
    this.checksLines = true;
    this.isPlainWindow = false;
    this.verdicts = this.margins.verdicts(text, atEndOfFile, 0);
    const start = [...(this.verdicts?.keys() ?? [])].sort((a, b) => a - b).find((at) => at >= this.longRowEnd);
    const verdict = start !== undefined && start < this.recordStart && this.verdicts!.get(start);
    if (typeof verdict !== 'object') return;
    this.line -= text.slice(start, this.recordStart).split(LINE_BREAK).length - 1;
    this.recordStart = start!;
    this.takeOneLine();
    throw this.ambiguous(verdict);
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
    const { block, text } = this.window;
    const inCells = this.scanner.countDelimiters(block, this.recordStart, this.position, dialect) - (row.cellCount - 1);
    if (inCells < swallowed.leastDelimiters || swallowed.isProse(text, this.recordStart, this.position)) return false;
    return swallowed.areLikely(this.writtenCells()!);
  }

  private wrongWidth(row: Row): MaptallyError {
    const lines = this.linesRead - this.line + 1;
    if (lines > 1 && this.layout.swallowed.followFirstLine(this.writtenCells()!)) {
      this.takeOneLine();
      return this.unreadable(problems.runaway(row, lines, this.layout));
    }
    return this.unreadable(problems.wrongWidth(row, this.text, this.offset === this.layout.dataStart, this.layout));
  }

  /** Makes the current record end with its first line, so that reading goes on with the next. */
  private takeOneLine(): void {
    this.position = lineEndIn(this.window.text, this.recordStart);
    this.linesRead = this.line;
    this.rowCount = 0;
  }

  private unreadable({ problem, advice }: problems.Problem): MaptallyError {
    this.lastFaultyLine = this.line;
    return new MaptallyError('UNREADABLE_RECORD', problem, { advice });
  }

  /** Either reading could be wrong, and so could skipping the row. */
  private ambiguous({ problem, advice }: problems.Problem): MaptallyError {
    this.lastFaultyLine = this.line;
    const placed = phrase`${plain(this.layout.path)}, line ${plain(this.line)}: ${problem}`;
    return unreadableInput(this.namesPlaces ? placed : problem, advice);
  }
}
