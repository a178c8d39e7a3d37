import type { Bytes } from '../encoding/bytes.js';
import { keyLength } from '../encoding/pair.js';
import { ENTRY_BYTES, KEY_LENGTH_AT } from '../encoding/pair-layout.js';
import type { SegmentReader, SortedFileStore } from '../spilling/sorted-file.js';
import { PairMemory } from './pair-memory.js';
import type { Block, SortedPairs } from './sorted-pairs.js';

// The pair kernel plays a loser tree. Of equal keys that of the earlier input wins, which keeps input order.
// Its memory holds: the tree | the address of each input's next pair (uint32) | a frame of each input | the block

const FIRST_CAPACITY = 32 * 2 ** 20;

interface Input {
  reader: SegmentReader;
  /** The place of its frame in the memory, and how large a frame fits there. */
  start: number;
  room: number;
  /** Where its next pair starts. While the kernel runs, only the kernel's list knows. */
  head: number;
}

/** A process runs one merge at a time. */
let kept: PairMemory | undefined;

/** The pairs of several segments, which must be in input order. It holds one frame of each. */
export class Merge implements SortedPairs {
  readonly source: Bytes;
  private readonly memory: PairMemory;
  private readonly inputs: Input[];
  private readonly headsAt: number;
  private readonly framesAt: number;
  private largestFrame = 0;
  /** Rooms that their input has outgrown or left. */
  private abandonedBytes = 0;

  constructor(
    private readonly store: SortedFileStore,
    readers: SegmentReader[],
  ) {
    kept ??= new PairMemory(FIRST_CAPACITY);
    this.memory = kept;
    this.source = kept.data;
    this.headsAt = ENTRY_BYTES * readers.length;
    this.framesAt = this.headsAt + 4 * readers.length;
    this.source.length = this.framesAt;
    this.inputs = readers.map((reader) => ({ reader, start: 0, room: 0, head: 0 })).filter((input) => this.load(input));
    this.buildTree();
  }

  nextBlock(): Block | undefined {
    if (this.inputs.length > 0) this.refillWinner();
    if (this.inputs.length === 0) return undefined;
    const block = this.memory.merge(this.inputs.length, this.headsAt, this.largestFrame);
    this.store.pairsRead += block.pairs;
    return block;
  }

  private refillWinner(): void {
    const input = this.source.view.getUint32(0, true);
    if (keyLength(this.source.view, this.headOf(input)) !== 0) return;
    const winner = this.inputs[input]!;
    const goesOn = this.load(winner);
    if (goesOn && 3 * this.abandonedBytes < this.source.length) return this.setHead(input);
    for (const [at, other] of this.inputs.entries()) if (other !== winner) other.head = this.headOf(at);
    if (goesOn) this.compact();
    // So the kernel never meets an input that has ended.
    else this.inputs.splice(input, 1);
    this.buildTree();
  }

  private compact(): void {
    const { source } = this;
    source.length = this.framesAt;
    for (const input of this.inputs.toSorted((a, b) => a.start - b.start)) {
      source.bytes.copyWithin(source.length, input.start, input.start + input.room);
      input.head += source.length - input.start;
      input.start = source.length;
      source.length += input.room;
    }
    this.abandonedBytes = 0;
  }

  /** Returns false if the input has no more frames. */
  private load(input: Input): boolean {
    const { source } = this;
    const room = input.reader.roomForNextFrame();
    if (room === 0 || room > input.room) this.abandonedBytes += input.room;
    if (room === 0) return false;
    if (room > input.room) {
      input.room = Math.ceil(1.25 * room);
      source.reserve(input.room);
      input.start = source.length;
      source.length += input.room;
      this.largestFrame = Math.max(this.largestFrame, input.room);
    }
    const length = input.reader.readFrame(source.bytes.subarray(input.start, input.start + room));
    if (length === 0) return this.load(input);
    source.view.setUint32(input.start + length + KEY_LENGTH_AT, 0);
    input.head = input.start;
    return true;
  }

  private buildTree(): void {
    for (const input of this.inputs.keys()) this.setHead(input);
    if (this.inputs.length > 0) this.memory.kernel.buildTree(this.inputs.length, this.headsAt);
  }

  private headOf(input: number): number {
    return this.source.view.getUint32(this.headsAt + 4 * input, true);
  }

  private setHead(input: number): void {
    this.source.view.setUint32(this.headsAt + 4 * input, this.inputs[input]!.head, true);
  }
}

/** Joins neighbours, which keeps input order, until one merge can take all. It joins no more than it must. */
export function narrowTo<T>(width: number, sorted: readonly T[], join: (neighbours: T[]) => T): T[] {
  const left = [...sorted];
  for (let at = 0; left.length > width; at++) {
    if (at >= left.length - 1) at = 0;
    const count = Math.min(width, left.length - width + 1, left.length - at);
    left.splice(at, count, join(left.slice(at, at + count)));
  }
  return left;
}
