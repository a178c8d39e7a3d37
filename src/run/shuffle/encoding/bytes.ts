import type { FastBuffer } from '../../../base/data/fast-buffer.js';

/** Lets code read and write whole vectors at the very end of the content. */
const SLACK_BYTES = 64;
/** Past this, a call into the runtime beats a loop. */
const SHORT_COPY_BYTES = 160;
/** A string that a job keeps holds its whole stretch in memory. */
const TEXT_BYTES = 2048;

/** Bytes that grow at their end. `bytes` and `view` change when they do. */
export class Bytes {
  bytes: FastBuffer;
  view: DataView;
  length = 0;
  /** A stretch of the content as Latin-1, and where it starts: slicing it is the quickest way to a short string. */
  private text = '';
  private textStart = 0;
  private capacity: number;

  constructor(
    capacity: number,
    private readonly allocate: (bytes: number) => ArrayBuffer = (bytes) => new ArrayBuffer(bytes),
    /** Once it must grow, it grows to at least this. */
    private readonly grownCapacity = 0,
  ) {
    this.capacity = Math.ceil(capacity);
    this.view = new DataView(allocate(this.capacity + SLACK_BYTES));
    this.bytes = Buffer.from(this.view.buffer) as FastBuffer;
  }

  /** Makes room for `more` bytes past `length`. */
  reserve(more: number): void {
    if (this.length + more > this.capacity) this.grow(more);
  }

  writeByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  writeUint32(value: number): void {
    this.reserve(4);
    this.view.setUint32(this.length, value, true);
    this.length += 4;
  }

  writeDouble(value: number): void {
    this.reserve(8);
    this.view.setFloat64(this.length, value, true);
    this.length += 8;
  }

  writeBytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Returns the number of bytes. */
  writeUtf8(text: string): number {
    const most = text.length < 4096 ? 3 * text.length : Buffer.byteLength(text);
    this.reserve(most);
    const written = this.bytes.utf8Write(text, this.length, most);
    this.length += written;
    return written;
  }

  copyFrom(source: Bytes, start: number, end: number): void {
    const count = end - start;
    if (count > SHORT_COPY_BYTES) {
      this.writeBytes(source.bytes.subarray(start, end));
      return;
    }
    this.reserve(count);
    const from = source.view;
    const to = this.view;
    const at = this.length;
    for (let done = 0; done < count; done += 4) to.setInt32(at + done, from.getInt32(start + done, true), true);
    this.length = at + count;
  }

  /** Call it when bytes have changed that `latin1` may have seen. */
  forgetText(): void {
    this.text = '';
  }

  /** Quickest when it is asked from front to back. */
  latin1(start: number, end: number): string {
    if (end - start > TEXT_BYTES) return this.bytes.latin1Slice(start, end);
    if (start < this.textStart || end > this.textStart + this.text.length) {
      this.text = this.bytes.latin1Slice(start, Math.min(start + TEXT_BYTES, this.capacity));
      this.textStart = start;
    }
    return this.text.slice(start - this.textStart, end - this.textStart);
  }

  content(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  private grow(more: number): void {
    const larger = new Bytes(Math.max(this.length + more, 1.5 * this.capacity, this.grownCapacity), this.allocate);
    this.bytes.copy(larger.bytes, 0, 0, this.length);
    this.bytes = larger.bytes;
    this.view = larger.view;
    this.capacity = larger.capacity;
  }
}
