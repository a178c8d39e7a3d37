import { instantiate } from './instantiate.js';

/** A kernel may read and write some vectors past the end of its data. */
const SLACK_BYTES = 64;
const SPARE_BYTES = 2 * 2 ** 20;

/** A kernel that keeps nothing between calls, so that a larger one can take its place. */
export class ResizingKernel<Exports> {
  exports!: Exports;
  memory = new Uint8Array(0);

  constructor(private readonly base64: string) {}

  /** Puts `input` at an address, with room for `moreBytes` behind it. */
  load(input: Uint8Array, moreBytes: number, at = 0): Exports {
    const needed = at + input.length + moreBytes + SLACK_BYTES;
    if (needed > this.memory.length) {
      const { exports, buffer } = instantiate<Exports>(this.base64, 1.25 * needed + SPARE_BYTES);
      [this.exports, this.memory] = [exports, new Uint8Array(buffer)];
    }
    this.memory.set(input, at);
    return this.exports;
  }
}
