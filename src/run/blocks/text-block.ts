import { isAscii } from 'node:buffer';
import type { FastBuffer } from '../../base/data/fast-buffer.js';
import { decodeUtf8Block } from '../../base/text/utf8.js';
import { BYTES, startKernel } from '../../base/wasm/memory.js';
import { MOST_TEXT_BYTES, TEXT_AT } from '../../base/wasm/memory-layout.js';
import { KERNEL_BASE64 } from './text-kernel.generated.js';

const LF = 10;
const CR = 13;
/** Up to here, V8 decodes faster than a call that is made for blocks. */
const SHORT_BYTES = 512;
/** After so many slices of a block's ASCII, it pays to make a string of all of it. */
const MOST_LONE_SLICES = 32;

interface Kernel {
  countUnits(length: number): void;
  indexAt(position: number): number;
  toIndexes(ranges: number, count: number): void;
  firstBeyond(from: number, to: number, bar: number): number;
  toNumbers(ranges: number, count: number, mark: number, maySeparateThousands: boolean): void;
}

export const TEXT_KERNEL = startKernel<Kernel>(KERNEL_BASE64);

/** What is found in a block lies in the one memory too, and is lost with it. */
export interface Tenant {
  evict(): void;
}

let loaded: TextBlock | undefined;
let hasUnits = false;
let tenant: Tenant | undefined;

export function unloadBlock(): void {
  tenant?.evict();
  [loaded, tenant] = [undefined, undefined];
}

/**
 * Whole lines of text, which never change. A position in it counts bytes of UTF-8, and an index the units of its string. The one
 * memory holds one block at a time, though a job may have several readers open, or keep a record of an old block.
 */
export class TextBlock {
  private knownBytes: string | undefined = undefined;
  private slices = 0;

  private constructor(
    private utf8: FastBuffer | undefined,
    private knownText: string | undefined,
    /** In bytes. */
    readonly length: number,
    readonly isAscii: boolean,
  ) {}

  /** The bytes must be valid, and stay as they are until `release`. No string is made of them unless one is asked for. */
  static ofUtf8(utf8: Buffer): TextBlock {
    return new TextBlock(utf8 as FastBuffer, undefined, utf8.length, isAscii(utf8));
  }

  static ofText(text: string): TextBlock {
    const utf8 = Buffer.from(text) as FastBuffer;
    return new TextBlock(utf8, text, utf8.length, utf8.length === text.length);
  }

  /** Its UTF-8, with one character for each byte. */
  get bytes(): string {
    this.knownBytes ??= (this.isAscii ? this.knownText : undefined) ?? this.utf8!.latin1Slice(0, this.length);
    return this.knownBytes;
  }

  get text(): string {
    this.knownText ??= this.isAscii ? this.bytes : this.between(0, this.length);
    return this.knownText;
  }

  /** Whether a string has been made of all of it. */
  get hasString(): boolean {
    return this.knownBytes !== undefined || this.knownText !== undefined;
  }

  get fitsMemory(): boolean {
    return this.length <= MOST_TEXT_BYTES;
  }

  /** Before its buffer is used again. Unless it `isKept`, nothing may be asked of it afterwards. */
  release(isKept: boolean): void {
    if (isKept) this.knownBytes = this.bytes;
    if (loaded === this) unloadBlock();
    this.utf8 = undefined;
  }

  /** The text between two positions. It does not need the whole block's. */
  between(start: number, end: number): string {
    const { utf8 } = this;
    if (this.isAscii && (this.hasString || ++this.slices > MOST_LONE_SLICES)) return this.bytes.slice(start, end);
    if (utf8 !== undefined && end - start < SHORT_BYTES) return utf8.utf8Slice(start, end);
    return decodeUtf8Block(utf8?.subarray(start, end) ?? Buffer.from(this.bytes.slice(start, end), 'latin1'));
  }

  /** Only for a block that fits the memory, and has not been released, like all that follows. */
  indexAt(position: number): number {
    if (this.isAscii) return position;
    this.countUnits();
    return TEXT_KERNEL.indexAt(position);
  }

  /** The inverse of `indexAt`, for the start of a character. */
  positionAt(index: number): number {
    if (this.isAscii || index === 0) return index;
    // The bytes inside a character have the index of the next one, so this finds the last position that has the index.
    let [low, high] = [index, this.length];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.indexAt(middle) <= index) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Changes a list of ranges in the memory from positions to indexes. */
  toIndexes(ranges: number, count: number): void {
    if (this.isAscii) return;
    this.countUnits();
    TEXT_KERNEL.toIndexes(ranges, count);
  }

  /** Loads it for a new tenant. Returns its length there, where its last line has a line break even if the file's has none. */
  rentTo(next: Tenant): number {
    this.load();
    tenant?.evict();
    tenant = next;
    const { length } = this;
    const last = BYTES[TEXT_AT + length - 1];
    const isEnded = length === 0 || last === LF || last === CR;
    BYTES[TEXT_AT + length] = isEnded ? 0 : LF;
    return isEnded ? length : length + 1;
  }

  private load(): void {
    if (loaded === this) return;
    unloadBlock();
    BYTES.set(this.utf8!, TEXT_AT);
    [loaded, hasUnits] = [this, false];
  }

  private countUnits(): void {
    this.load();
    if (!hasUnits) TEXT_KERNEL.countUnits(this.length);
    hasUnits = true;
  }
}
