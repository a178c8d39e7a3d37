import { instantiate } from '../../../base/wasm/instantiate.js';
import { WORDS } from '../../../base/wasm/memory.js';
import { COLUMNS_AT, COLUMNS_END, MOST_TEXT_BYTES, RANGE_BYTES } from '../../../base/wasm/memory-layout.js';
import type { Cells } from '../../blocks/cells.js';
import { MOST_COLUMNS } from '../../blocks/columns.js';
import { Row } from '../../formats/csv/rows/row.js';
import { KERNEL_BASE64 } from './hash-kernel.generated.js';
import { keyOfHashes, keyOfText, orderOfColumns, recordText, SEED } from './record-text.js';

interface Kernel {
  putRow(text: number, ranges: number, stride: number, width: number, to: number): number;
  putJson(json: number, members: number, to: number): number;
  respell(start: number, end: number): number;
  swapDays(swaps: boolean): void;
  takeDateSigns(): number;
  hashTexts(bounds: number, count: number, seed: number, firsts: number, seconds: number): void;
}

const MOST_RECORDS = 128;
/** The texts of a batch should stay in the processor's first cache. */
const BATCH_BYTES = 24 * 1024;
const MOST_UNITS = MOST_TEXT_BYTES;
const SLACK = 64;
/** The kernel respells no longer one. */
const LONGEST_CELL = 48;
const MAY_BE_RESPELT = /^(?:[-+\d]|(?:true|false)$)/i;
const [SWAPPABLE, SLASHED] = [1, 2];

// The kernel's memory.
const LIST_WORDS = MOST_RECORDS + SLACK;
const [BOUNDS, FIRSTS, SECONDS] = [0, LIST_WORDS, 2 * LIST_WORDS];
const CELL_AT = 12 * LIST_WORDS;
const SOURCE_AT = CELL_AT + 4 * LONGEST_CELL;
/** The ranges of a block's columns, or the members of the open objects. */
const PARTS_AT = SOURCE_AT + 2 * MOST_UNITS + SLACK;
const TEXTS_AT = PARTS_AT + COLUMNS_END - COLUMNS_AT;
const MEMORY_BYTES = TEXTS_AT + BATCH_BYTES + 6 * MOST_UNITS;

const { exports: KERNEL, buffer } = instantiate<Kernel>(KERNEL_BASE64, MEMORY_BYTES);
const [bytes, words] = [Buffer.from(buffer), new Int32Array(buffer)];

function respell(cell: string): string {
  if (cell.length > LONGEST_CELL || !MAY_BE_RESPELT.test(cell)) return cell;
  return bytes.toString('utf16le', CELL_AT, KERNEL.respell(CELL_AT, CELL_AT + bytes.write(cell, CELL_AT, 'utf16le')));
}

export const textOfRecord = (record: unknown): string => recordText(record, respell);

/** What a file's dates leave open. */
export interface DateSigns {
  /** Whether the day of some could be their month. */
  areSwappable: boolean;
  /** Whether some are like 1/2/2026, of which nothing says which is which. */
  areSlashed: boolean;
}

/** Gives the keys of records, in their order, a batch at a time. Batches share one memory, so flush before any pause. */
export class RecordKeys {
  readonly dates: DateSigns = { areSwappable: false, areSlashed: false };
  private count = 0;
  private end = TEXTS_AT;
  /** The scan whose text and ranges are in the memory, or could not be put there. */
  private scan: { cells: Cells; width: number } | undefined = undefined;

  constructor(private readonly take: (key: number) => void) {}

  /** Until the next flush, days and months change places wherever they can. */
  swapDays(): void {
    KERNEL.swapDays(true);
  }

  add(record: unknown): void {
    if (record instanceof Row && this.addRow(record)) return;
    const text = textOfRecord(record);
    if (text.length <= MOST_UNITS) this.note(this.end + bytes.write(text, this.end, 'utf16le'));
    else {
      this.hashBatch();
      this.take(keyOfText(text));
    }
  }

  /** For valid JSON. Returns false unless it has added the record that this stands for. */
  addJson(json: string): boolean {
    if (json.length >= MOST_UNITS) return false;
    this.scan = undefined;
    bytes.writeUInt16LE(0, SOURCE_AT + bytes.write(json, SOURCE_AT, 'utf16le'));
    return this.note(KERNEL.putJson(SOURCE_AT, PARTS_AT, this.end));
  }

  flush(): void {
    this.hashBatch();
    this.scan = undefined;
    KERNEL.swapDays(false);
    const signs = KERNEL.takeDateSigns();
    this.dates.areSwappable ||= (signs & SWAPPABLE) !== 0;
    this.dates.areSlashed ||= (signs & SLASHED) !== 0;
  }

  private addRow(row: Row): boolean {
    const { cells, index } = row;
    if (!cells.isLoaded || cells.linesOf(index) !== 1) return false;
    if (this.scan?.cells !== cells) this.scan = { cells, width: loadColumns(cells, orderOfColumns(row.layout)) };
    const { width } = this.scan;
    if (width === 0 || (row.layout.shape.ragged && cells.widthOf(index) > width)) return false;
    return this.note(
      KERNEL.putRow(SOURCE_AT, PARTS_AT + RANGE_BYTES * index, RANGE_BYTES * cells.rows, width, this.end),
    );
  }

  private note(end: number): boolean {
    if (end === 0) return false;
    words[BOUNDS + this.count++] = this.end;
    this.end = end;
    if (this.count === MOST_RECORDS || end > TEXTS_AT + BATCH_BYTES) this.hashBatch();
    return true;
  }

  private hashBatch(): void {
    const { count } = this;
    words.fill(this.end, BOUNDS + count, BOUNDS + count + 4);
    KERNEL.hashTexts(4 * BOUNDS, count, SEED, 4 * FIRSTS, 4 * SECONDS);
    this.count = 0;
    this.end = TEXTS_AT;
    for (let at = 0; at < count; at++) this.take(keyOfHashes(words[FIRSTS + at]!, words[SECONDS + at]!));
  }
}

/** Returns how many columns it has loaded: all, or none. */
function loadColumns(cells: Cells, order: readonly number[]): number {
  const length = 2 * cells.rows;
  for (const [at, column] of order.entries()) {
    const ranges = column < MOST_COLUMNS ? cells.rangesOf(column) : 0;
    if (ranges === 0) return 0;
    words.set(WORDS.subarray(ranges, ranges + length), PARTS_AT / 4 + at * length);
  }
  bytes.write(cells.block.text, SOURCE_AT, 'utf16le');
  return order.length;
}
