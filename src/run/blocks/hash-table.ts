import type { KernelVariable } from '../../base/wasm/instantiate.js';
import { startKernel, WORDS } from '../../base/wasm/memory.js';
import { KERNEL_BASE64 } from './table-kernel.generated.js';
import { COUNT_AT, KEY_AT, LENGTH_AT, NOTE_AT, SERIAL_AT, SLOT_BYTES, VECTOR_BYTES } from './table-layout.js';

interface Kernel {
  size: KernelVariable;
  isFull(): number;
  entryAfter(entry: number): number;
  find(ranges: number, count: number, base: number, longest: number, found: number): void;
  toCodes(found: number, count: number): number;
  clear(start: number, indexBytes: number, entryBytes: number, cellBytes: number, expected: number): void;
}

export const countOf = (entry: number): number => WORDS[(entry + COUNT_AT) >> 2]!;
export const addToCount = (entry: number, more: number): number => (WORDS[(entry + COUNT_AT) >> 2]! += more);
export const serialOf = (entry: number): number => WORDS[(entry + SERIAL_AT) >> 2]!;
export const noteOf = (entry: number): number => WORDS[(entry + NOTE_AT) >> 2]!;
export const keyStartOf = (entry: number): number => entry + KEY_AT;
export const keyEndOf = (entry: number): number => entry + KEY_AT + WORDS[(entry + LENGTH_AT) >> 2]!;

/** A table of byte strings in a region of the one memory. An entry is an address, and table-layout.ts says what lies there. */
export class HashTable {
  readonly kernel = startKernel<Kernel>(KERNEL_BASE64);
  firstEntry = 0;
  private expected = 0;

  constructor(private readonly start: number) {}

  get size(): number {
    return this.kernel.size.value;
  }

  /**
   * It must come first. Up to a quarter of `bytes` is for the index, and each entry gets so many `cells`. Unless told, it
   * expects as many entries as it last held.
   */
  clear(bytes: number, cells = 0, expected = this.size || this.expected): void {
    this.expected = expected;
    const indexBytes = Math.max(16 * SLOT_BYTES, 2 ** Math.floor(Math.log2(bytes / 4)));
    const cellBytes = VECTOR_BYTES * Math.ceil(cells / 2);
    this.firstEntry = this.start + indexBytes + cellBytes;
    this.kernel.clear(this.start, indexBytes, Math.ceil((bytes * 3) / 4), cellBytes, expected);
  }

  /** In the order of their serials. */
  eachEntry(take: (entry: number) => void): void {
    const { kernel } = this;
    for (let left = this.size, entry = this.firstEntry; left > 0; left--, entry = kernel.entryAfter(entry)) take(entry);
  }
}
