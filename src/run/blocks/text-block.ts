import { isAscii } from 'node:buffer';
import { decodeUtf8Block } from '../../base/text/utf8.js';
import { BYTES, startKernel } from '../../base/wasm/memory.js';
import { MOST_TEXT_BYTES, TEXT_AT } from '../../base/wasm/memory-layout.js';
import { KERNEL_BASE64 } from './text-kernel.generated.js';

const LF = 10;
const CR = 13;
/** Up to here, V8 decodes faster than a call that is made for blocks. */
const SHORT_BYTES = 512;

interface Kernel {
  countUnits(length: number): void;
  indexAt(position: number): number;
  toIndexes(ranges: number, count: number): void;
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
  private constructor(
    private knownBytes: string | undefined,
    private knownText: string | undefined,
    readonly isAscii: boolean,
  ) {}

  /** The bytes must be valid. They are decoded only if their text is asked for. */
  static ofUtf8(utf8: Buffer): TextBlock {
    const bytes = utf8.toString('latin1');
    return isAscii(utf8) ? new TextBlock(bytes, bytes, true) : new TextBlock(bytes, undefined, false);
  }

  static ofText(text: string): TextBlock {
    return Buffer.byteLength(text) === text.length
      ? new TextBlock(text, text, true)
      : new TextBlock(undefined, text, false);
  }

  /** Its UTF-8, with one character for each byte. */
  get bytes(): string {
    this.knownBytes ??= Buffer.from(this.knownText!).toString('latin1');
    return this.knownBytes;
  }

  get text(): string {
    this.knownText ??= this.between(0, this.knownBytes!.length);
    return this.knownText;
  }

  get fitsMemory(): boolean {
    return this.bytes.length <= MOST_TEXT_BYTES;
  }

  /** The text between two positions. It does not need the whole block's. */
  between(start: number, end: number): string {
    if (this.isAscii) return this.bytes.slice(start, end);
    if (loaded === this && end - start < SHORT_BYTES) return BYTES.utf8Slice(TEXT_AT + start, TEXT_AT + end);
    return decodeUtf8Block(
      loaded === this
        ? BYTES.subarray(TEXT_AT + start, TEXT_AT + end)
        : Buffer.from(this.bytes.slice(start, end), 'latin1'),
    );
  }

  /** Only for a block that fits the memory, like all that follows. */
  indexAt(position: number): number {
    if (this.isAscii) return position;
    this.countUnits();
    return TEXT_KERNEL.indexAt(position);
  }

  /** The inverse of `indexAt`, for the start of a character. */
  positionAt(index: number): number {
    if (this.isAscii || index === 0) return index;
    // The bytes inside a character have the index of the next one, so this finds the last position that has the index.
    let [low, high] = [index, this.bytes.length];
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
    const { length } = this.bytes;
    const last = BYTES[TEXT_AT + length - 1];
    const isEnded = length === 0 || last === LF || last === CR;
    BYTES[TEXT_AT + length] = isEnded ? 0 : LF;
    return isEnded ? length : length + 1;
  }

  private load(): void {
    if (loaded === this) return;
    unloadBlock();
    BYTES.latin1Write(this.bytes, TEXT_AT, MOST_TEXT_BYTES);
    [loaded, hasUnits] = [this, false];
  }

  private countUnits(): void {
    this.load();
    if (!hasUnits) TEXT_KERNEL.countUnits(this.bytes.length);
    hasUnits = true;
  }
}
