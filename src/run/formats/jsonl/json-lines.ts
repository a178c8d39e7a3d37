import type { KernelVariable } from '../../../base/wasm/instantiate.js';
import { BYTES, startKernel, WORDS } from '../../../base/wasm/memory.js';
import {
  HAND_AT,
  JSON_LINES_AT,
  JSON_NUMBERS_AT,
  MOST_STEPS,
  NAMES_AT,
  NAMES_BYTES,
  TALLIES_AT,
  TALLY_BYTES,
  TEXT_AT,
} from '../../../base/wasm/memory-layout.js';
import { Columns, MOST_COLUMNS } from '../../blocks/columns.js';
import { AT_HAND, TEXTS } from '../../blocks/dictionary.js';
import { HashTable } from '../../blocks/hash-table.js';
import { TEXT_KERNEL, type TextBlock } from '../../blocks/text-block.js';
import type { FieldSelection } from '../format.js';
import { KERNEL_BASE64 } from './json-kernel.generated.js';
import { BLANK_LINE, ODD_LINE } from './json-layout.js';
import { RecordMaker } from './record-maker.js';
import { Steps } from './steps.js';

const POINT = 46;
/** A column with fewer texts in a block is not worth a call of the dictionary. */
const LEAST_CODED_TEXTS = 8;
/** Most texts of a whole record never become keys. Once a column has so many, slicing them is quicker than finding them. */
const MOST_TEXTS_OF_WHOLE_RECORDS = 4096;

interface Kernel {
  numbers: KernelVariable;
  records: KernelVariable;
  scan(from: number, length: number, place: number): number;
  findTexts(column: number, ranges: number): void;
  putCodes(column: number, codes: number): void;
}

interface Imports {
  find(ranges: number, count: number, base: number, longest: number, found: number): void;
  follow(step: number, start: number, end: number): number;
}

/** A selection, with a text that is the same for equal ones. */
export interface Wanted {
  fields: FieldSelection;
  key: string;
  /** As in `ReadRequest`. */
  keepsNoTexts?: boolean | undefined;
}

export function wantedOf(fields: FieldSelection): Wanted {
  const key = JSON.stringify(fields, (_, part: unknown) => (part instanceof Map ? [...part] : part));
  // A selection takes fewer steps than its key has characters, and must fit among them.
  return key.length < MOST_STEPS ? { fields, key } : wantedOf('all');
}

/** What has been learned of the lines. The memory holds it for one selection, and a worker's next task finds it there. */
interface Learned {
  key: string;
  steps: Steps;
  maker: RecordMaker;
  /** By column, how many more texts it may add to the dictionary. */
  allowances: Float64Array;
}

let learned: Learned | undefined;

const NAMES = new HashTable(NAMES_AT);
const IMPORTS: Imports = {
  find: NAMES.kernel.find,
  follow: (step, start, end) =>
    learned!.steps.follow(step, JSON.parse(BYTES.utf8Slice(TEXT_AT + start, TEXT_AT + end))),
};
const KERNEL = startKernel<Kernel>(KERNEL_BASE64, { 'json-kernel.as': IMPORTS });

function learnedFor({ fields, key }: Wanted): Learned {
  if (learned?.key !== key || NAMES.kernel.isFull()) NAMES.clear(NAMES_BYTES);
  if (learned?.key === key) return learned;
  const steps = new Steps(fields);
  const allowance = fields === 'all' ? MOST_TEXTS_OF_WHOLE_RECORDS : Number.POSITIVE_INFINITY;
  const allowances = new Float64Array(MOST_COLUMNS).fill(allowance);
  learned = { key, steps, maker: new RecordMaker(fields, steps), allowances };
  return learned;
}

/** One scan of a block of JSON Lines, from a position on. A row is a line, and a column has the texts at one path. */
export class JsonLines extends Columns {
  /** The rows that are not blank. */
  readonly records: number;
  /** They outlast the scan's place in the memory. */
  private readonly lines: Int32Array;
  private readonly maker: RecordMaker;

  /** The block must fit the memory. */
  constructor(block: TextBlock, from: number, wanted: Wanted) {
    super(block);
    const length = block.rentTo(this);
    const { steps, maker, allowances } = learnedFor(wanted);
    WORDS.fill(0, TALLIES_AT / 4, (TALLIES_AT + TALLY_BYTES * MOST_COLUMNS) / 4);
    const rows = KERNEL.scan(from, length, steps.root);
    this.records = KERNEL.records.value;
    this.lines = WORDS.slice(JSON_LINES_AT / 4, JSON_LINES_AT / 4 + 2 * rows + 1);
    // The last line break may be one that the block has only in the memory.
    this.lines[2 * rows] = Math.min(this.lines[2 * rows]!, block.length);
    this.maker = maker;
    maker.block = block;
    maker.mayGiveSlices = wanted.keepsNoTexts === true;
    this.decode(steps.columns, allowances);
  }

  /** The position of a row, or of the end of the last one. */
  startOf(row: number): number {
    return this.lines[2 * row]!;
  }

  isBlank(row: number): boolean {
    return this.lines[2 * row + 1] === BLANK_LINE;
  }

  /** Undefined if the line is not valid or is out of the ordinary, or if the scan has lost the memory. */
  recordOf(row: number): unknown {
    const item = this.lines[2 * row + 1]!;
    return item !== ODD_LINE && this.isLoaded ? this.maker.recordAt(item) : undefined;
  }

  protected lengthOf(column: number): number {
    return WORDS[(TALLIES_AT + TALLY_BYTES * column) / 4]!;
  }

  protected findRanges(column: number, ranges: number): void {
    KERNEL.findTexts(column, ranges);
  }

  /** Every value that the scan has noted goes into a record, so nothing is gained by waiting until it is asked for. */
  private decode(columns: number, allowances: Float64Array): void {
    TEXT_KERNEL.toNumbers(JSON_NUMBERS_AT, KERNEL.numbers.value, POINT, false);
    for (let column = 0; column < columns; column++) {
      if (this.lengthOf(column) < LEAST_CODED_TEXTS || allowances[column]! < 0) continue;
      const known = TEXTS.length;
      const codes = this.codesOf(column);
      allowances[column]! -= TEXTS.length - known;
      if (codes > 0) KERNEL.putCodes(column, 4 * codes);
    }
    Object.assign(AT_HAND, { base: HAND_AT / 4, row: 0, stride: 1, count: 0 });
  }
}
