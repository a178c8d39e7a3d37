import { encodeSnappy } from '../snappy.js';
import type { BlockEncoder } from './compressing-sink.js';

/** Writes the framing that `hadoop-blocks.ts` reads, with one chunk in each block. */
export class SnappyEncoder implements BlockEncoder {
  /** Hadoop's reader needs a chunk and its content to fit in 256 KiB each. */
  readonly blockBytes: number = 128 * 1024;
  #isEmpty = true;

  encode(block: Buffer): Uint8Array {
    const chunk = encodeSnappy(block);
    const sizes = Buffer.alloc(8);
    sizes.writeUInt32BE(block.length, 0);
    sizes.writeUInt32BE(chunk.length, 4);
    this.#isEmpty = false;
    return Buffer.concat([sizes, chunk]);
  }

  /** As on Hadoop, a file without content holds one empty block. */
  end(): Uint8Array {
    return new Uint8Array(this.#isEmpty ? 4 : 0);
  }
}
