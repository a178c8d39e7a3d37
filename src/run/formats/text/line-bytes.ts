import type { FastBuffer } from '../../../base/data/fast-buffer.js';

/** It starts small, since a partition may have only a few records. */
const FIRST_BYTES = 256;
/** Past this, a search and a call into the runtime beat a loop. */
const SHORT_TEXT = 40;
/** A number below this, with no more than four decimals, has at most 14 digits. Those are then its shortest form. */
const SMALL = 2 ** 31;
const SCALE = 10_000;
const [MINUS, POINT, ZERO] = [45, 46, 48];

/** Marks the ASCII characters that a field cannot hold as they are. */
export const specialsOf = (pattern: RegExp): Uint8Array =>
  Uint8Array.from({ length: 128 }, (_, code) => Number(pattern.test(String.fromCharCode(code))));

/** Text that is written straight into bytes. */
export class LineBytes {
  bytes = Buffer.allocUnsafe(FIRST_BYTES) as FastBuffer;
  end = 0;

  writeByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.end++] = byte;
  }

  writeText(text: string): void {
    this.reserve(text.length < 2 ** 16 ? 3 * text.length : Buffer.byteLength(text));
    this.end += this.bytes.utf8Write(text, this.end);
  }

  writeLatin1(text: string): void {
    this.reserve(text.length);
    this.end += this.bytes.latin1Write(text, this.end);
  }

  /** Checks and copies in one pass. Returns false, and writes nothing, for a long text or one with `specials` or surrogates. */
  writeShort(text: string, specials: Uint8Array): boolean {
    const { length } = text;
    if (length > SHORT_TEXT) return false;
    this.reserve(3 * SHORT_TEXT);
    const { bytes } = this;
    let { end } = this;
    for (let at = 0; at < length; at++) {
      const code = text.charCodeAt(at);
      if (code < 0x80) {
        if (specials[code] !== 0) return false;
        bytes[end++] = code;
      } else if (code < 0xd800) {
        if (code >= 0x800) bytes[end++] = 0xe0 | (code >> 12);
        bytes[end++] = code < 0x800 ? 0xc0 | (code >> 6) : 0x80 | ((code >> 6) & 63);
        bytes[end++] = 0x80 | (code & 63);
      } else return false;
    }
    this.end = end;
    return true;
  }

  /** As `String` would. Returns false, and writes nothing, for a large number or one with many decimals. */
  writeSmall(value: number): boolean {
    const size = Math.abs(value);
    if (!(size < SMALL)) return false;
    const whole = size | 0;
    const scaled = whole === size ? 0 : Math.round(size * SCALE);
    if (whole !== size && scaled / SCALE !== size) return false;
    this.reserve(16);
    if (value < 0) this.bytes[this.end++] = MINUS;
    this.writeDigits(whole);
    if (whole !== size) this.writeDecimals((scaled - whole * SCALE) | 0);
    return true;
  }

  private writeDigits(whole: number): void {
    const { bytes } = this;
    let at = this.end + 1;
    for (let power = 10; power <= whole; power *= 10) at++;
    this.end = at;
    let rest = whole;
    do {
      const tens = (rest / 10) | 0;
      bytes[--at] = ZERO + rest - 10 * tens;
      rest = tens;
    } while (rest > 0);
  }

  private writeDecimals(scaled: number): void {
    this.bytes[this.end++] = POINT;
    for (let rest = scaled; rest > 0; rest = (10 * rest) % SCALE)
      this.bytes[this.end++] = ZERO + (((10 * rest) / SCALE) | 0);
  }

  private reserve(more: number): void {
    if (this.end + more > this.bytes.length) this.grow(more);
  }

  private grow(more: number): void {
    const larger = Buffer.allocUnsafe(Math.max(this.end + more, 2 * this.bytes.length)) as FastBuffer;
    this.bytes.copy(larger, 0, 0, this.end);
    this.bytes = larger;
  }
}
