import { NO_COLUMN } from '../../../blocks/columns.js';
import type { Column } from '../options.js';

const BUCKETS = 256;
const LONGEST_CHAIN = 8;

class Spelling {
  constructor(
    readonly column: Column,
    readonly index: number,
    readonly next: Spelling | undefined,
    readonly chainLength: number,
  ) {}
}

const END = new Spelling('', NO_COLUMN, undefined, 0);

const bucketOf = (column: Column): number =>
  (typeof column === 'string' ? 31 * column.length + column.charCodeAt(column.length - 1) : Number(column)) &
  (BUCKETS - 1);

/** The names and positions that a job has asked for. Most are literals, which are found here several times faster than in a Map. */
export class Spellings {
  private readonly buckets: Spelling[] = Array.from({ length: BUCKETS }, () => END);

  /** NO_COLUMN for one that it lacks. */
  indexOf(column: Column): number {
    let spelling = this.buckets[bucketOf(column)]!;
    while (spelling.column !== column && spelling.next !== undefined) spelling = spelling.next;
    return spelling.index;
  }

  /** It keeps only columns that can be decoded as a whole, and only as many as stay quick to find. */
  add(column: Column, index: number): void {
    const first = this.buckets[bucketOf(column)]!;
    if (index < NO_COLUMN && first.chainLength < LONGEST_CHAIN)
      this.buckets[bucketOf(column)] = new Spelling(column, index, first, first.chainLength + 1);
  }
}
