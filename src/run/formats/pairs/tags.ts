import { INT64 } from './layout.js';

/** A tag and a double, which is the most that a count takes too. */
export const TAG_BYTES = 9;
/** It starts small, since a partition may have only a few records. */
const FIRST_BYTES = 64;
/** Past this, a call into the runtime beats a loop. */
const SHORT_BYTES = 64;

/** The first section of a block. A tag needs room that was reserved for it. */
export class Tags {
  at = 0;
  private bytes = new Uint8Array(FIRST_BYTES);
  private view: DataView | undefined = undefined;

  reserve(more: number): void {
    if (this.at + more <= this.bytes.length) return;
    const larger = new Uint8Array(Math.max(this.at + more, 2 * this.bytes.length));
    larger.set(this.bytes);
    [this.bytes, this.view] = [larger, undefined];
  }

  add(tag: number): void {
    this.bytes[this.at++] = tag;
  }

  addCount(tag: number, count: number): void {
    const { bytes } = this;
    let { at } = this;
    let rest = count;
    bytes[at++] = tag;
    for (; rest > 0x7f; rest >>>= 7) bytes[at++] = rest | 0x80;
    bytes[at++] = rest;
    this.at = at;
  }

  addDouble(tag: number, number: number): void {
    const view = this.addWide(tag);
    // NaN has many forms, and the same records must give the same bytes on every processor.
    if (Number.isNaN(number)) view.setBigUint64(this.at - 8, 0x7ff8n << 48n, true);
    else view.setFloat64(this.at - 8, number, true);
  }

  addInt64(integer: bigint): void {
    this.addWide(INT64).setBigInt64(this.at - 8, integer, true);
  }

  copy(from: Uint8Array, start: number, end: number): void {
    this.reserve(end - start);
    const { bytes, at } = this;
    if (end - start > SHORT_BYTES) bytes.set(from.subarray(start, end), at);
    else for (let index = start; index < end; index++) bytes[at + index - start] = from[index]!;
    this.at += end - start;
  }

  /** The bytes are valid until the next are added. */
  take(): Uint8Array {
    const taken = this.bytes.subarray(0, this.at);
    this.at = 0;
    return taken;
  }

  private addWide(tag: number): DataView {
    this.bytes[this.at] = tag;
    this.at += TAG_BYTES;
    this.view ??= new DataView(this.bytes.buffer);
    return this.view;
  }
}
