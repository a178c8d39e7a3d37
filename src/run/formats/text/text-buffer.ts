import type { RecordBuffer } from '../format.js';

/** Buffer's own methods behind `write`, without its argument handling, which costs as much again. */
interface FastBuffer extends Buffer {
  utf8Write(text: string, offset: number): number;
  latin1Write(text: string, offset: number): number;
}

/** It starts small, since a partition may have only a few records. */
const FIRST_BYTES = 256;
const LF = 10;

/** Lines as bytes. Each text format says how a record becomes one. */
export abstract class TextBuffer implements RecordBuffer<Uint8Array> {
  /** The end of the last whole line. */
  size = 0;
  /** The end of the line that is being written. */
  protected end = 0;
  protected bytes = Buffer.allocUnsafe(FIRST_BYTES) as FastBuffer;
  private marked = 0;

  add(key: unknown, value: unknown): void {
    this.end = this.size;
    this.writeRecord(key, value);
    this.writeByte(LF);
    this.size = this.end;
  }

  mark(): void {
    this.marked = this.size;
  }

  cutBack(): void {
    this.size = this.marked;
  }

  take(): Buffer {
    const block = this.bytes.subarray(0, this.size);
    this.size = 0;
    return block;
  }

  /** Without its line break. */
  protected abstract writeRecord(key: unknown, value: unknown): void;

  protected reserve(more: number): void {
    if (this.end + more > this.bytes.length) this.grow(more);
  }

  protected writeByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.end++] = byte;
  }

  protected writeText(text: string): void {
    this.reserve(3 * text.length);
    this.end += this.bytes.utf8Write(text, this.end);
  }

  private grow(more: number): void {
    const larger = Buffer.allocUnsafe(Math.max(this.end + more, 2 * this.bytes.length)) as FastBuffer;
    this.bytes.copy(larger, 0, 0, this.end);
    this.bytes = larger;
  }
}
