import type { Bytes } from '../encoding/bytes.js';
import { ARRIVAL_BYTES, COUNTS_BYTES, ENTRY_BYTES } from '../encoding/pair-layout.js';
import { PairMemory } from './pair-memory.js';
import { PAIR_BLOCK_BYTES, type SortedPairs } from './sorted-pairs.js';

const FIRST_ARRIVALS = 4096;

/** Encoded pairs in the order of their arrival, until `sort` puts them in order of partition and key. */
export class SortBuffer {
  readonly data: Bytes;
  count = 0;
  private readonly memory: PairMemory;
  private arrivals = new Int32Array(2 * FIRST_ARRIVALS);
  private largestPair = 0;

  constructor(
    readonly capacity: number,
    expectsFew = false,
  ) {
    // The sort needs room too, pairs that may not be spilled yet can overfill it, and unused room costs nothing.
    this.memory = new PairMemory(2 * capacity, expectsFew);
    this.data = this.memory.data;
  }

  /** An entry is as large as what Hadoop counts for each pair. */
  get usedBytes(): number {
    return this.data.length + ENTRY_BYTES * this.count;
  }

  /** Enters the pair that was just written to `data`. */
  enter(start: number, partition: number): void {
    const { count } = this;
    if (2 * count === this.arrivals.length) this.growArrivals();
    this.arrivals[2 * count] = start;
    this.arrivals[2 * count + 1] = partition;
    this.count = count + 1;
    this.largestPair = Math.max(this.largestPair, this.data.length - start);
  }

  /** Keeps only the first `count` pairs, which take `length` bytes. */
  cutBack(count: number, length: number): void {
    this.count = count;
    this.data.length = length;
    if (count === 0) this.largestPair = 0;
  }

  /** Returns a function from a partition to its pairs. They hold until it is called again, or the buffer is written to. */
  sort(partitions: number, pulse: () => void): (partition: number) => SortedPairs {
    const { data, count } = this;
    // Past the pairs lie their entries, and then spare room that the arrivals, the sort and the blocks use in turn.
    const entries = ENTRY_BYTES * Math.ceil(data.length / ENTRY_BYTES);
    const spare = entries + ENTRY_BYTES * count;
    const ends = spare + ARRIVAL_BYTES * count;
    const spareBytes = ENTRY_BYTES * count + COUNTS_BYTES + 4 * partitions + PAIR_BLOCK_BYTES + this.largestPair;
    data.reserve(spare + spareBytes - data.length);
    new Int32Array(data.view.buffer, spare, 2 * count).set(this.arrivals.subarray(0, 2 * count));
    const { kernel } = this.memory;
    kernel.place(spare, ends, entries, partitions);
    const bounds = [entries, ...new Uint32Array(data.view.buffer, ends, partitions)];
    return (partition) => {
      const [from, to] = [bounds[partition]!, bounds[partition + 1]!];
      kernel.startSort(from, to, spare);
      while (kernel.sortOn()) pulse();
      return this.gathered(from, to, spare);
    };
  }

  private gathered(from: number, to: number, out: number): SortedPairs {
    let at = from;
    return {
      source: this.data,
      nextBlock: () => {
        if (at === to) return undefined;
        const block = this.memory.gather(at, to, Math.floor(this.data.length / this.count), out);
        at += ENTRY_BYTES * block.pairs;
        return block;
      },
    };
  }

  private growArrivals(): void {
    const { arrivals } = this;
    this.arrivals = new Int32Array(2 * arrivals.length);
    this.arrivals.set(arrivals);
  }
}

let kept: SortBuffer | undefined;

/** An empty buffer. A process runs one attempt at a time, and using its memory again spares the page faults. */
export function emptySortBuffer(capacity: number, expectsFew?: boolean): SortBuffer {
  if (kept?.capacity !== capacity) kept = new SortBuffer(capacity, expectsFew);
  kept.cutBack(0, 0);
  return kept;
}
