import { isUtf8 } from 'node:buffer';
import type { Encoding } from '../../../base/text/encoding.js';
import { TextBlock } from '../../blocks/text-block.js';
import type { LineBuffer } from './line-buffer.js';

/**
 * Whole lines of a split, decoded a block at a time. A split owns the lines that start at or before its end, so the
 * window stops there unless a reader keeps an unfinished record and asks for more.
 */
export class TextWindow {
  block = TextBlock.ofText('');
  /** The starts of the lines in `text` whose bytes are not valid. */
  damagedLines: Set<number> | undefined = undefined;
  /** Whether `text` goes on past the lines that the split owns. */
  pastSplit = false;
  /** Whether a record may still need its block once the window has moved on. */
  keepsBlocks = false;
  /** It starts as a double, or the first large one would make V8 throw away every reader's compiled code. */
  readonly splitEnd: number = Number.POSITIVE_INFINITY;

  private byteCount = 0;
  /** The bytes before each line, for text that does not tell by itself. */
  private lineStarts: Map<number, number> | undefined = undefined;
  /** Whether the block's bytes are the file's own. */
  private isOwnUtf8 = false;
  /** An index of `text`, and the bytes before it. */
  private knownIndex = 0;
  private knownBytes = 0;

  constructor(
    readonly buffer: LineBuffer,
    readonly encoding: Encoding,
    splitEnd: number,
    private readonly blockBytes: number,
  ) {
    this.splitEnd = splitEnd;
  }

  get text(): string {
    return this.block.text;
  }

  get atEndOfFile(): boolean {
    return this.buffer.atEnd && this.byteCount === this.buffer.length;
  }

  /** Drops the text before `keepFrom` and appends more lines. Returns false if there are none. */
  async advance(keepFrom: number): Promise<boolean> {
    const { buffer } = this;
    const dropped = this.bytesBefore(keepFrom);
    const held = this.byteCount - dropped;
    const blockBytes = this.block.hasString || this.keepsBlocks ? this.blockBytes : 2 * this.blockBytes;
    this.block.release(this.keepsBlocks);
    buffer.drop(dropped);
    const lastOwned = this.splitEnd - buffer.offset;
    let end = lastOwned < 0 ? held : await buffer.fillLines(held, blockBytes);
    this.pastSplit = held > lastOwned;
    if (!this.pastSplit && end > lastOwned) end = buffer.nextLineEnd(lastOwned | 0);
    this.decode(end);
    return end > held;
  }

  /** The position in the file of `index`, which must be the start of a line or the end of the text. */
  offsetAt(index: number): number {
    return this.buffer.offset + this.bytesBefore(index);
  }

  /** The index in `text` of a position in the block. Asking where that lies in the file then needs no decoding. */
  indexAt(position: number): number {
    const index = this.block.indexAt(position);
    if (this.isOwnUtf8) [this.knownIndex, this.knownBytes] = [index, position];
    return index;
  }

  hasTextAfter(index: number): boolean {
    return this.bytesBefore(index) < this.byteCount;
  }

  /** Like `offsetAt`, but as a position in the buffer. */
  bytesBefore(index: number): number {
    if (index === this.knownIndex) return this.knownBytes;
    if (index === 0 || (this.isOwnUtf8 && this.block.isAscii)) return index;
    if (index === this.text.length) return this.byteCount;
    if (this.lineStarts) return this.lineStarts.get(index)!;
    if (this.text.length === this.byteCount) return index;
    if (this.text.length - index < Math.abs(index - this.knownIndex)) {
      this.knownIndex = this.text.length;
      this.knownBytes = this.byteCount;
    }
    const between = this.encoding.byteLength!(this.text.substring(this.knownIndex, index));
    this.knownBytes += index < this.knownIndex ? -between : between;
    this.knownIndex = index;
    return this.knownBytes;
  }

  private decode(byteCount: number): void {
    const { encoding } = this;
    const bytes = this.buffer.bytes.subarray(0, byteCount);
    this.byteCount = byteCount;
    this.damagedLines = undefined;
    this.lineStarts = undefined;
    this.knownIndex = 0;
    this.knownBytes = 0;
    this.isOwnUtf8 = encoding.name === 'utf-8' && isUtf8(bytes);
    this.block = this.isOwnUtf8 ? TextBlock.ofUtf8(bytes) : TextBlock.ofText(this.decodeOther(bytes));
  }

  private decodeOther(bytes: Buffer): string {
    const text = this.encoding.decode(bytes);
    return text !== undefined && (this.encoding.byteLength || text.length === bytes.length)
      ? text
      : this.decodeEachLine();
  }

  private decodeEachLine(): string {
    const lines: string[] = [];
    const lineStarts = new Map<number, number>();
    for (let start = 0, index = 0; start < this.byteCount; ) {
      const end = this.buffer.nextLineEnd(start);
      const bytes = this.buffer.bytes.subarray(start, end);
      let line = this.encoding.decode(bytes);
      if (line === undefined) {
        this.damagedLines ??= new Set();
        this.damagedLines.add(index);
        line = this.encoding.decodeLossy(bytes);
      }
      lines.push(line);
      lineStarts.set(index, start);
      index += line.length;
      start = end;
    }
    this.lineStarts = lineStarts;
    return lines.join('');
  }
}
