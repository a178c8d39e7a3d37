import { NO_COLUMN } from '../../../blocks/columns.js';
import type { Column } from '../options.js';

const BUCKETS = 256;
const LONGEST_CHAIN = 8;

class Spelling {
  constructor(
    readonly name: string,
    readonly index: number,
    readonly next: Spelling | undefined,
    readonly chainLength: number,
  ) {}
}

const END = new Spelling('', NO_COLUMN, undefined, 0);

const bucketOf = (name: string): number => (31 * name.length + name.charCodeAt(name.length - 1)) & (BUCKETS - 1);

/** The names and positions that a job has asked for. Most are literals, which are found here several times faster than in a Map. */
export class Spellings {
  private readonly buckets: Spelling[] = Array.from({ length: BUCKETS }, () => END);
  private readonly positions = new Uint16Array(BUCKETS).fill(NO_COLUMN);

  /** NO_COLUMN for one that it lacks. */
  indexOf(column: Column): number {
    if (typeof column !== 'string')
      return (typeof column === 'number' ? this.positions[column] : undefined) ?? NO_COLUMN;
    for (let spelling = this.buckets[bucketOf(column)]!; ; ) {
      const { name, index, next } = spelling;
      if (name === column || next === undefined) return index;
      spelling = next;
    }
  }

  /** It keeps only columns that can be decoded as a whole, and only as many as stay quick to find. */
  add(column: Column, index: number): void {
    if (index >= NO_COLUMN) return;
    if (typeof column === 'number') this.positions[column] = index;
    else {
      const first = this.buckets[bucketOf(column)]!;
      if (first.chainLength < LONGEST_CHAIN)
        this.buckets[bucketOf(column)] = new Spelling(column, index, first, first.chainLength + 1);
    }
  }
}
