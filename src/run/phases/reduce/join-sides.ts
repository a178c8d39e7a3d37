import type { ObjectBuilder } from '../../../base/data/object-shape.js';
import { objectBuilder } from '../../../base/data/object-shape.js';
import type { Block, ScratchFile, ScratchSpace } from '../../../base/files/scratch-file.js';
import type { Attempt } from '../../attempt/attempt.js';
import { Bytes } from '../../shuffle/encoding/bytes.js';
import { Pair } from '../../shuffle/encoding/pair.js';
import { PAIR_HEAD_BYTES } from '../../shuffle/encoding/pair-layout.js';
import type { Groups } from '../../shuffle/sorting/groups.js';
import { PAIR_BLOCK_BYTES } from '../../shuffle/sorting/sorted-pairs.js';
import { sourceIndexOf } from './pair-source.js';
import type { LoopCursor } from './value-loops.js';
import { ValueLoop, type ValueLoops } from './value-loops.js';

/** Past this, a side's pairs go to a temporary file, and each loop over them holds one such block. */
const BLOCK_BYTES = 1024 * 1024;
const MOST_PAIRS_IN_PLACE = PAIR_BLOCK_BYTES / PAIR_HEAD_BYTES;

/**
 * The pairs of one input in the group at hand. They stay bytes, so every loop gets the values as they were emitted. The
 * earliest are in a file, later ones are held, and the last still lie in the merge's block. Most groups have only those.
 */
class Side {
  file: ScratchFile | undefined = undefined;
  readonly blocks: Block[] = [];
  readonly held = new Bytes(4096);
  /** The merge's bytes, and where each of the `inPlace` pairs starts there. */
  merged = this.held;
  readonly starts = new Int32Array(MOST_PAIRS_IN_PLACE);
  inPlace = 0;

  constructor(private readonly space: ScratchSpace) {}

  add({ source, start }: Pair): void {
    this.merged = source;
    this.starts[this.inPlace++] = start;
  }

  /** Copies the pairs out of the merge's block, which is about to go. */
  hold(): void {
    const { held, merged } = this;
    const pair = new Pair(merged);
    for (let at = 0; at < this.inPlace; at++) {
      pair.moveTo(this.starts[at]! >>> 0);
      held.copyFrom(merged, pair.start, pair.end);
    }
    this.inPlace = 0;
    if (held.length < BLOCK_BYTES) return;
    this.file ??= this.space.createScratch();
    this.blocks.push(this.file.append(held.content()));
    held.length = 0;
  }

  get hasCopies(): boolean {
    return this.held.length > 0 || this.file !== undefined;
  }

  clear(): void {
    this.inPlace = 0;
    if (!this.hasCopies) return;
    this.held.length = 0;
    this.held.forgetText();
    this.file?.remove();
    this.file = undefined;
    this.blocks.length = 0;
  }
}

class SideCursor implements LoopCursor {
  private readonly pair: Pair;
  private inCopies: boolean;
  private block = 0;
  private limit = 0;
  private inPlace = 0;

  constructor(private readonly side: Side) {
    this.pair = new Pair(side.merged);
    this.inCopies = side.hasCopies;
  }

  next(): Pair | undefined {
    const { pair, side } = this;
    if (this.inCopies && this.moveToNextCopy()) return pair;
    return this.inPlace < side.inPlace ? pair.moveTo(side.starts[this.inPlace++]! >>> 0) : undefined;
  }

  private moveToNextCopy(): boolean {
    const { pair, side } = this;
    while (pair.end >= this.limit) {
      if (this.block > side.blocks.length) {
        pair.source = side.merged;
        this.inCopies = false;
        return false;
      }
      pair.source = this.block < side.blocks.length ? this.load(side.blocks[this.block]!) : side.held;
      pair.end = 0;
      this.limit = pair.source.length;
      this.block++;
    }
    pair.moveTo(pair.end);
    return true;
  }

  private load(block: Block): Bytes {
    const bytes = new Bytes(block[1] - block[0]);
    bytes.writeBytes(this.side.file!.read(block));
    return bytes;
  }
}

class SideValues implements Iterable<unknown> {
  private readonly serial: number;

  constructor(
    private readonly loops: ValueLoops,
    private readonly side: Side,
    private readonly index: number,
  ) {
    this.serial = loops.serial;
  }

  [Symbol.iterator](): ValueLoop {
    return new ValueLoop(this.loops, this.serial, new SideCursor(this.side), this.index);
  }
}

/** Sorts a group's values by their input, so that each side can be read in any order, and more than once. */
export class JoinSides {
  private readonly sides: Side[];
  private readonly sideOfSource: Side[];
  private readonly build: ObjectBuilder;

  constructor(
    names: readonly string[],
    { spec, files }: Attempt,
    private readonly loops: ValueLoops,
  ) {
    this.sides = names.map(() => new Side(files));
    this.sideOfSource = spec.sources.map(({ input }) => this.sides[names.indexOf(input)]!);
    this.build = objectBuilder(names);
  }

  /** One iterable for each input, by name. */
  take(groups: Groups): unknown {
    const { sides, loops } = this;
    for (const side of sides) side.clear();
    for (; groups.hasValue; groups.pass()) {
      this.sideOfSource[sourceIndexOf(groups.pair)]!.add(groups.pair);
      if (groups.atBlockEnd) for (const side of sides) side.hold();
    }
    return this.build(sides.map((side, index) => new SideValues(loops, side, index)));
  }
}
