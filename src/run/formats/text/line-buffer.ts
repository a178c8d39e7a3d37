import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { type ByteStream, readFully } from '../../../base/files/ports.js';
import { LIMITS } from '../../../base/settings/limits.js';
import type { Encoding } from '../../../base/text/encoding.js';
import { phrase, plain } from '../../../base/text/phrase.js';

/** Small enough to stay in the processor's cache, and for its string to lie among V8's young objects. A block that needs no string may be twice as large. */
export const BLOCK_BYTES = 120 * 1024;

const LF = 10;
const CR = 13;

function recordTooLong(path: string, offset: number): MaptallyError {
  const problem = phrase`The record at byte ${plain(offset)} of ${plain(path)} is longer than the limit of ${plain(LIMITS.recordBytes / 2 ** 20)} MiB.`;
  return new MaptallyError('LIMIT_EXCEEDED', problem, {
    advice: phrase`Records end at line breaks; check that the file has them, and is not one JSON array.`,
  });
}

/** The unread bytes of a stream, and where their lines end: at LF, CRLF or a lone CR, as on Hadoop. */
export class LineBuffer {
  /** Valid up to `length`, until the next `fill` or `drop`. */
  bytes: Buffer = Buffer.alloc(0);
  length = 0;
  atEnd = false;
  shape: Pick<Encoding, 'unitBytes' | 'bigEndian'> = { unitBytes: 1 };

  constructor(
    readonly path: string,
    private readonly stream: ByteStream,
    /** The position of `bytes[0]` in the file. */
    public offset: number,
  ) {}

  /** Reads until the buffer holds `size` bytes or the stream ends. */
  async fill(size: number): Promise<void> {
    if (this.atEnd || size <= this.length) return;
    if (size > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(size);
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    this.length += await readFully(this.stream, this.bytes.subarray(this.length, size));
    this.atEnd = this.length < size;
  }

  /** Reads until a line ends past `held`, and returns where the last whole line ends. */
  async fillLines(held: number, blockBytes: number): Promise<number> {
    for (let size = Math.max(blockBytes, 2 * held); ; size = 2 * this.length) {
      await this.fill(Math.min(size, held + LIMITS.recordBytes + 8));
      const end = this.atEnd ? this.length : this.lastLineEnd(held, this.length);
      const tooLong =
        this.length - held > LIMITS.recordBytes + 4 && this.nextLineEnd(held) - held > LIMITS.recordBytes + 4;
      if (tooLong) throw recordTooLong(this.path, this.offset + held);
      if (end > held || this.atEnd) return end;
    }
  }

  drop(count: number): void {
    this.bytes.copyWithin(0, count, this.length);
    this.length -= count;
    this.offset += count;
  }

  /** The end of the line that holds byte `from`, its line break included. */
  nextLineEnd(from: number): number {
    const step = this.shape.unitBytes;
    for (let at = from; at + step <= this.length; at += step) {
      const code = this.codeAt(at);
      if (code === LF) return at + step;
      if (code === CR) return at + 2 * step <= this.length && this.codeAt(at + step) === LF ? at + 2 * step : at + step;
    }
    return this.length;
  }

  /** The last end of a line between `from` and `to`, or `from`. A CR in last place could be half of a CRLF. */
  lastLineEnd(from: number, to: number): number {
    const step = this.shape.unitBytes;
    const last = to - (to % step) - step;
    for (let at = last; at >= from; at -= step) {
      const code = this.codeAt(at);
      if (code === LF || (code === CR && at < last)) return at + step;
    }
    return from;
  }

  close(): void {
    this.stream.close();
  }

  private codeAt(at: number): number {
    if (this.shape.unitBytes === 1) return this.bytes[at]!;
    return this.shape.bigEndian ? this.bytes.readUInt16BE(at) : this.bytes.readUInt16LE(at);
  }
}
