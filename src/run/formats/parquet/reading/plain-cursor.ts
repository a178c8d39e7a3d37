import { isAscii, isUtf8 } from 'node:buffer';
import { Damage } from '../../binary/stored-file.js';

/** Past this, one text that a job keeps would keep too much of its page alive. */
const MOST_SLICED_BYTES = 4 * 2 ** 20;
const HIGHEST_SAFE_WORD = 2 ** 21 - 1;

export const narrowed = (integer: bigint): number | bigint =>
  integer >= Number.MIN_SAFE_INTEGER && integer <= Number.MAX_SAFE_INTEGER ? Number(integer) : integer;

/** Reads values in Parquet's plain encoding: little-endian numbers, and bytes behind their length. */
export class PlainCursor {
  readonly view: DataView;
  offset = 0;
  /** Whether `text` has had to give bytes. */
  metInvalidText = false;
  private ascii: string | null | undefined = undefined;

  constructor(readonly bytes: Buffer) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Moves past `length` bytes, and returns where they start. */
  pass(length: number): number {
    const start = this.offset;
    if (!(length >= 0 && start + length <= this.bytes.length)) throw new Damage('a page ends too soon');
    this.offset = start + length;
    return start;
  }

  int32(): number {
    return this.view.getInt32(this.pass(4), true);
  }

  int64(): number | bigint {
    const at = this.pass(8);
    const high = this.view.getInt32(at + 4, true);
    const low = this.view.getInt32(at, true);
    if (high === low >> 31) return low;
    if (Math.abs(high) <= HIGHEST_SAFE_WORD) return high * 2 ** 32 + (low >>> 0);
    return narrowed(this.view.getBigInt64(at, true));
  }

  /** Without a `length`, the one that stands before them. They are still the page's own bytes. */
  slice(length = this.int32()): Buffer {
    return this.bytes.subarray(this.pass(length), this.offset);
  }

  /** Moves past values that stand behind their lengths. */
  passSlices(count: number): void {
    for (let left = count; left > 0; left--) this.pass(this.int32());
  }

  /** The same for texts, which it checks. */
  passTexts(count: number): void {
    const { bytes } = this;
    let unchecked = this.offset;
    for (let left = count; left > 0; left--) {
      const start = this.pass(this.int32());
      // A short length is ASCII, so the texts on both sides of it are checked as one.
      if (this.offset - start < 0x80) continue;
      this.metInvalidText ||= !isUtf8(bytes.subarray(unchecked, start - 4));
      unchecked = start;
    }
    this.metInvalidText ||= !isUtf8(bytes.subarray(unchecked, this.offset));
  }

  /** Gives bytes in place of a text that is not UTF-8. */
  text(length = this.int32()): string | Buffer {
    const { bytes } = this;
    const start = this.pass(length);
    // Slicing one string is several times as fast as decoding each value. The length of a short text is ASCII too.
    if (this.ascii === undefined)
      this.ascii = bytes.length <= MOST_SLICED_BYTES && isAscii(bytes) ? bytes.toString('latin1') : null;
    if (this.ascii !== null) return this.ascii.slice(start, this.offset);
    const text = bytes.toString('utf8', start, this.offset);
    if (!text.includes('\ufffd') || isUtf8(bytes.subarray(start, this.offset))) return text;
    this.metInvalidText = true;
    return bytes.subarray(start, this.offset);
  }
}
