import type { ColumnTally, Seen } from './column-tally.js';

const [ZERO, POINT] = [48, 46];
/** Any number of so many digits is exact. */
const MOST_DIGITS = 15;
const SMALL = 2 ** 14;
const BATCH = 2 ** 13;
const MOST_SIGHTINGS = 2 ** 30;

/**
 * Takes the cells of a CSV column that are digits, with as many decimals as the first such cell had, straight from the
 * scanner's characters. Small ones are counted in an array that their digits index. The others reach the sketches in
 * batches, so that only one column's sketches need to be in the CPU's cache at a time.
 */
export class PlainNumbers {
  /** How far before a cell's end its point is: 0 in a column of integers, and -1 until the first number. */
  private pointBack = -1;
  private scale = 1;
  private readonly counts = new Int32Array(SMALL);
  private readonly small: number[] = [];
  private readonly large = new Float64Array(BATCH);
  private largeCount = 0;
  /** Of the numbers that the tally has looked at. */
  private least = Number.POSITIVE_INFINITY;
  private greatest = Number.NEGATIVE_INFINITY;
  private model: Seen | undefined = undefined;

  /** `readsPoints` says that a point is the file's decimal mark. */
  constructor(
    private readonly tally: ColumnTally,
    private readonly readsPoints: boolean,
  ) {}

  /** False for any other cell, such as one with a sign or a leading zero. */
  add(characters: Uint8Array, start: number, end: number): boolean {
    if (this.pointBack < 0 && !this.learnFrom(characters, start, end)) return false;
    const point = end - this.pointBack;
    if (point <= start || end - start > MOST_DIGITS) return false;
    if (point < end && characters[point] !== POINT) return false;
    if (characters[start] === ZERO && point > start + 1) return false;
    let digits = 0;
    for (let at = start; at < end; at++) {
      if (at === point) continue;
      const digit = characters[at]! - ZERO;
      if (digit < 0 || digit > 9) return false;
      digits = 10 * digits + digit;
    }
    if (digits >= SMALL) this.addLarge(digits / this.scale, end - start);
    else {
      const before = this.counts[digits]!++;
      if (before === 0) this.addSmall(digits, end - start);
      else if (before === MOST_SIGHTINGS) this.flush();
    }
    return true;
  }

  flush(): void {
    const { counts, model, scale } = this;
    for (const digits of this.small.splice(0)) {
      this.tally.addNumber(model!, digits / scale, counts[digits]!);
      counts[digits] = 0;
    }
    this.flushLarge();
  }

  private learnFrom(characters: Uint8Array, start: number, end: number): boolean {
    if (start === end || characters[start]! < ZERO || characters[start]! > ZERO + 9) return false;
    const point = this.readsPoints ? characters.subarray(start, end).indexOf(POINT) : -1;
    this.pointBack = point < 0 ? 0 : end - start - point;
    this.scale = Number(`1e${Math.max(0, this.pointBack - 1)}`);
    return true;
  }

  private addSmall(digits: number, length: number): void {
    this.small.push(digits);
    this.look(digits / this.scale, length);
  }

  private addLarge(value: number, length: number): void {
    if (value < this.least || value > this.greatest || this.tally.wantsEachValue) this.look(value, length);
    this.large[this.largeCount++] = value;
    if (this.largeCount === BATCH) this.flushLarge();
  }

  private flushLarge(): void {
    for (let at = 0; at < this.largeCount; at++) this.tally.addNumber(this.model!, this.large[at]!, 1);
    this.largeCount = 0;
  }

  private look(value: number, length: number): void {
    this.model = this.tally.lookAtNumber(this.pointBack === 0 ? 'Integer' : 'Decimal', value, length);
    this.least = Math.min(this.least, value);
    this.greatest = Math.max(this.greatest, value);
  }
}
