import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { SETTINGS } from '../../../base/settings/settings.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { instantiate, type KernelVariable } from '../../../base/wasm/instantiate.js';
import { Bytes } from '../encoding/bytes.js';
import { KERNEL_BASE64 } from './pair-kernel.generated.js';
import { Block, PAIR_BLOCK_BYTES } from './sorted-pairs.js';

/** WebAssembly's addresses have 32 bits. */
const MOST_BYTES = 2 ** 32;
/** A large memory sets off a full garbage collection, which a task with few pairs is spared. */
const FIRST_BYTES = 2 ** 20;

interface Kernel {
  blockPairs: KernelVariable;
  place(from: number, to: number, entries: number, partitions: number): void;
  startSort(from: number, to: number, spare: number): void;
  sortOn(): number;
  gather(from: number, to: number, meanPair: number, out: number, limit: number): number;
  buildTree(inputs: number, heads: number): void;
  merge(inputs: number, heads: number, out: number, limit: number): number;
}

/** Bytes that the pair kernel can work on. The blocks that it makes lie past their end. */
export class PairMemory {
  readonly data: Bytes;
  /** It changes when `data` grows. */
  kernel!: Kernel;

  constructor(capacity: number, expectsFew = false) {
    this.data = new Bytes(
      expectsFew ? Math.min(capacity, FIRST_BYTES) : capacity,
      (bytes) => this.allocate(bytes),
      capacity,
    );
  }

  /** A block at `out` of the first few of the pairs that these entries of a sort point to. */
  gather(from: number, to: number, meanPair: number, out: number): Block {
    return this.block(out, this.kernel.gather(from, to, meanPair, out, out + PAIR_BLOCK_BYTES));
  }

  /** A block of the winners of the loser tree at the start of `data`. */
  merge(inputs: number, heads: number, largestPair: number): Block {
    const { data } = this;
    data.reserve(PAIR_BLOCK_BYTES + largestPair);
    return this.block(data.length, this.kernel.merge(inputs, heads, data.length, data.length + PAIR_BLOCK_BYTES));
  }

  private block(start: number, signedEnd: number): Block {
    return new Block(start, signedEnd >>> 0, this.kernel.blockPairs.value);
  }

  private allocate(bytes: number): ArrayBuffer {
    if (bytes > MOST_BYTES) {
      throw new MaptallyError('LIMIT_EXCEEDED', phrase`The pairs that a task must hold at once need more than 4 GiB.`, {
        advice: plain(
          `Emit smaller values, or lower ${SETTINGS.mergeWidth.property} or ${SETTINGS.sortMegabytes.property}.`,
        ),
      });
    }
    const { exports, buffer } = instantiate<Kernel>(KERNEL_BASE64, bytes);
    this.kernel = exports;
    return buffer;
  }
}
