import { basename } from 'node:path';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { ENCODING_ADVICE } from '../../../base/text/encoding.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { detached } from '../../../base/text/printable.js';
import type { ByteRange } from '../../../tracker/quarantine/rejects-file.js';
import type { Span } from '../../../tracker/report/evidence.js';
import { nothingPassedOver, wantsSample } from '../../../tracker/report/passed-over.js';
import type { PassedOver, PassedOverKind, Place, SplitPiece } from '../../../tracker/report/report.js';
import type { Cells } from '../../blocks/cells.js';
import type { RecordReader } from '../format.js';
import { partitionFields } from '../partitions.js';
import type { TextWindow } from './text-window.js';

/** Where a line ends in decoded text, its line break included. */
export function lineEndIn(text: string, from: number): number {
  const lineBreak = /\r\n?|\n/g;
  lineBreak.lastIndex = from;
  return lineBreak.test(text) ? lineBreak.lastIndex : text.length;
}

/** Whether the file is named as a part of a job's output. */
export const isPart = (path: string): boolean => /^part-[mr]-\d/.test(basename(path));

const SAMPLE_CHARACTERS = 500;

/** Counts a row that is no record, and keeps the first few of its kind as samples. */
export function countPassedOver(
  passedOver: Required<PassedOver>,
  kind: PassedOverKind,
  placeOf: () => Place & { record: string },
): void {
  passedOver[kind]++;
  if (!wantsSample(passedOver, kind)) return;
  const { record, ...place } = placeOf();
  const shown = detached(record.slice(0, SAMPLE_CHARACTERS).toWellFormed());
  passedOver.samples.push({ kind, ...place, record: shown, ...(record.length > shown.length && { shortened: true }) });
}

export type RowStarts = Pick<Cells, 'startOf'>;

/** What the readers of text files share. */
export abstract class TextReader<R, Scan extends RowStarts = Cells> implements RecordReader<R> {
  readonly passedOver = nothingPassedOver();
  /** What must stand above records of this file for them to be read again: its byte order mark and header. */
  heading: Buffer = Buffer.alloc(0);
  /** As in `Origin`. */
  titlesAt: [start: number, end: number] | undefined = undefined;
  lacksPartition = false;
  /** The window's last scan, and the last row that was taken from it. Giving a record of a block changes nothing but `row`. */
  protected cells: Scan | undefined = undefined;
  protected row = -1;
  /** The row that the four fields below describe. `locate` brings them up to `row`. */
  protected locatedRow = -1;
  /** The current record's place in the window's text; `position` is past its line break. */
  protected recordStart = 0;
  protected position = 0;
  protected recordLine = 0;
  protected linesRead = 0;
  private readonly spanStart: number;
  private readonly range: ByteRange | undefined;
  private knownOrigin: RecordReader['origin'] | undefined = undefined;

  constructor(
    readonly window: TextWindow,
    private readonly markBytes: number,
  ) {
    const { offset, path, bytes } = window.buffer;
    this.spanStart = offset;
    this.range = partitionFields(path).size > 0 ? undefined : { bytes, start: 0, end: 0 };
  }

  abstract nextBlock(): number;

  abstract recordAt(at: number): R;

  async refill(): Promise<boolean> {
    this.locateEnd();
    this.useScan(undefined);
    // A heartbeat may ask for the progress while the window moves.
    this.recordStart = 0;
    const more = await this.window.advance(this.position);
    this.position = 0;
    return more;
  }

  get line(): number {
    this.locate();
    return this.recordLine;
  }

  /** As on Hadoop, a first record starts at 0 even behind a byte order mark. */
  get offset(): number {
    this.locate();
    const offset = this.window.offsetAt(this.recordStart);
    return offset === this.markBytes ? 0 : offset;
  }

  /** The current record as text, without its line break. */
  get text(): string {
    this.locate();
    const text = this.window.text.slice(this.recordStart, this.position);
    return text.slice(0, text.length - /\r?\n?$/.exec(text.slice(-2))![0].length);
  }

  textWithout(_fields: readonly string[]): string | undefined {
    return undefined;
  }

  /** The current record as it is in the file, with its line break. Valid until the next `refill`. */
  get raw(): Buffer {
    this.locate();
    const { window } = this;
    return window.buffer.bytes.subarray(window.bytesBefore(this.recordStart), window.bytesBefore(this.position));
  }

  /** Where `raw` lies, in an object that is used again. Undefined in a partition, whose fields a reader may add to `raw`. */
  get rawRange(): ByteRange | undefined {
    const { window, range } = this;
    if (range === undefined) return undefined;
    this.locate();
    range.bytes = window.buffer.bytes;
    range.start = window.bytesBefore(this.recordStart);
    range.end = window.bytesBefore(this.position);
    return range;
  }

  get origin(): RecordReader['origin'] {
    const { buffer, encoding } = this.window;
    this.knownOrigin ??= {
      file: buffer.path,
      encoding: encoding.name,
      heading: this.heading.toString('base64'),
      ...(this.titlesAt && { titlesAt: this.titlesAt }),
      ...(this.lacksPartition && { lacksPartition: true }),
    };
    return this.knownOrigin;
  }

  get span(): Span {
    this.locate();
    return { start: this.spanStart, end: this.window.offsetAt(this.position), lines: this.linesRead };
  }

  progress({ start, end, last }: SplitPiece, fetchedTo: number): number {
    const { buffer } = this.window;
    if (start > 0 || !last) return (this.offset - start) / (end - start);
    // A whole file may be an archive, whose offsets count unpacked bytes.
    return (Math.min(fetchedTo, end) / end) * (this.offset / (buffer.offset + buffer.length));
  }

  assertProven(): void {}

  close(): void {
    this.window.buffer.close();
  }

  protected useScan(cells: Scan | undefined): void {
    this.cells = cells;
    this.row = this.locatedRow = -1;
  }

  /** Each row of a block is one line. */
  protected locate(): void {
    const { cells, row, window } = this;
    if (row === this.locatedRow) return;
    this.linesRead += row - this.locatedRow;
    this.recordLine = this.linesRead;
    this.locatedRow = row;
    this.position = window.indexAt(cells!.startOf(row + 1));
    this.recordStart = window.indexAt(cells!.startOf(row));
  }

  /** Like `locate`, for one who goes on behind the current record. */
  protected locateEnd(): void {
    if (this.row === this.locatedRow) return;
    this.locate();
    this.window.indexAt(this.cells!.startOf(this.row + 1));
  }

  /** Counts the current record as one that is none. */
  protected passOver(kind: PassedOverKind): void {
    const file = this.window.buffer.path;
    countPassedOver(this.passedOver, kind, () => ({ file, line: this.line, offset: this.offset, record: this.text }));
  }

  protected invalidBytes(): MaptallyError {
    const problem = phrase`The record has bytes that are not valid in the encoding ${plain(this.window.encoding.name)}.`;
    return new MaptallyError('UNREADABLE_RECORD', problem, { advice: ENCODING_ADVICE });
  }
}
