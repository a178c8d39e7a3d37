import type { RecordBuffer } from '../format.js';
import { LineBytes } from './line-bytes.js';

/** A text that waits may hold a whole block of the input in memory. */
const MOST_WAITING_CHARACTERS = 16 * 1024;
/** From here on, a text is cheaper to link to others than to copy. */
const LONG_TEXT = 24;
const LF = 10;

/** How a record becomes a line, without its line break. An undefined value means that only one thing was emitted. */
export interface LineEncoder {
  /** Takes any record that `write` leaves, and any without objects if it `passesTexts`. */
  text(key: unknown, value: unknown): string;
  /** Writes the same without making a string, or returns false to leave the record to `text`. */
  write?(out: LineBytes, key: unknown, value: unknown): boolean;
  /** Whether the line of two texts is only those, with something between them. */
  passesTexts?: true;
  /** Whether its texts have one character for each byte. */
  isBinary?: true;
}

const isLong = (item: unknown): boolean => typeof item === 'string' && item.length >= LONG_TEXT;

/**
 * Lines as bytes. Those that come as strings wait behind the bytes, since V8 only links them, and one call into the runtime
 * then encodes hundreds.
 */
export class TextBuffer implements RecordBuffer<Uint8Array> {
  size = 0;
  private readonly out = new LineBytes();
  /** Where the last whole line ends in `out`. */
  private end = 0;
  private waiting = '';
  private markedEnd = 0;
  private markedWaiting = '';

  constructor(private readonly encoder: LineEncoder) {}

  add(key: unknown, value: unknown): void {
    if (this.prefersText(key, value) || !this.addBytes(key, value)) {
      this.waiting = `${this.waiting}${this.encoder.text(key, value)}\n`;
      if (this.waiting.length >= MOST_WAITING_CHARACTERS) this.encodeWaiting();
    }
    this.size = this.end + this.waiting.length;
  }

  mark(): void {
    this.markedEnd = this.end;
    this.markedWaiting = this.waiting;
  }

  cutBack(): void {
    this.end = this.markedEnd;
    this.waiting = this.markedWaiting;
    this.size = this.end + this.waiting.length;
  }

  take(): Buffer {
    this.encodeWaiting();
    const block = this.out.bytes.subarray(0, this.end);
    this.size = this.end = 0;
    return block;
  }

  /** Once lines wait, short ones join them, since each change of ways costs a call into the runtime. */
  private prefersText(key: unknown, value: unknown): boolean {
    if (this.encoder.passesTexts !== true || typeof key === 'object' || typeof value === 'object') return false;
    return this.waiting.length > 0 || isLong(key) || isLong(value);
  }

  private addBytes(key: unknown, value: unknown): boolean {
    const { out, encoder } = this;
    if (encoder.write === undefined) return false;
    if (this.waiting.length > 0) this.encodeWaiting();
    out.end = this.end;
    if (!encoder.write(out, key, value)) return false;
    out.writeByte(LF);
    this.end = out.end;
    return true;
  }

  private encodeWaiting(): void {
    const { out } = this;
    out.end = this.end;
    if (this.encoder.isBinary) out.writeLatin1(this.waiting);
    else out.writeText(this.waiting);
    this.end = out.end;
    this.waiting = '';
  }
}
