import { deserialize, serialize } from 'node:v8';
import type { Block, ScratchFile, ScratchSpace } from '../../base/files/scratch-file.js';

/** Past this, the entries wait in a temporary file. */
const MOST_HELD_BYTES = 1024 * 1024;
const ENTRY_BYTES = 32;

/** One kind of thing that a record can do, such as adding to a certain sketch. */
export interface Effect<Value = undefined> {
  /** The record is final, and still at hand. */
  land(value: Value): void;
  /** The record is taken back. Only what has changed in place needs it. */
  drop?(): void;
}

/**
 * What the record or the group at hand has done, for as long as that can be taken back. Most effects wait here with their
 * values. What is changed in place, such as a counter or a buffer, enters once, and remembers how it was.
 */
export class EffectLog {
  /** While it is closed, an effect lands at once. */
  isOpen = false;
  /** Gives the error for taking the record back, if the log may hold an effect of another one. */
  doubt: (() => Error) | undefined = undefined;
  private count = 0;
  private bytes = 0;
  private readonly effects: Effect<unknown>[] = [];
  private readonly values: unknown[] = [];
  private overflow: { file: ScratchFile; blocks: Block[]; numbers: Map<Effect<unknown>, number> } | undefined =
    undefined;

  /** With a `space` to overflow into, values must be plain data. */
  constructor(private readonly space?: ScratchSpace) {}

  open(): void {
    this.isOpen = true;
  }

  /** `bytes` is about what the value takes, if that is much. */
  add<Value>(effect: Effect<Value>, value: Value, bytes = 0): void {
    if (!this.isOpen) return effect.land(value);
    this.effects[this.count] = effect;
    this.values[this.count++] = value;
    this.bytes += ENTRY_BYTES + bytes;
    if (this.bytes >= MOST_HELD_BYTES && this.space) this.spill(this.space);
  }

  /** Lands all effects in their order, and closes the log. */
  commit(): void {
    this.isOpen = false;
    if (this.count > 0 || this.overflow !== undefined) this.landAll();
  }

  rollBack(): void {
    if (this.doubt) throw this.doubt();
    this.isOpen = false;
    if (this.overflow !== undefined) {
      for (const effect of this.overflow.numbers.keys()) effect.drop?.();
      this.endOverflow();
    }
    while (this.count > 0) this.effects[--this.count]!.drop?.();
    this.bytes = 0;
  }

  private landAll(): void {
    if (this.overflow !== undefined) this.landOverflow();
    const { count } = this;
    this.count = 0;
    this.bytes = 0;
    this.doubt = undefined;
    for (let at = 0; at < count; at++) this.effects[at]!.land(this.values[at]);
  }

  private spill(space: ScratchSpace): void {
    this.overflow ??= { file: space.createScratch(), blocks: [], numbers: new Map() };
    const { file, blocks, numbers } = this.overflow;
    const kinds = this.effects.slice(0, this.count).map((effect) => {
      if (!numbers.has(effect)) numbers.set(effect, numbers.size);
      return numbers.get(effect)!;
    });
    blocks.push(file.append(serialize([kinds, this.values.slice(0, this.count)])));
    this.count = 0;
    this.bytes = 0;
  }

  private landOverflow(): void {
    const { file, blocks, numbers } = this.overflow!;
    const effects = [...numbers.keys()];
    for (const block of blocks) {
      const [kinds, values]: [number[], unknown[]] = deserialize(file.read(block));
      for (let at = 0; at < kinds.length; at++) effects[kinds[at]!]!.land(values[at]);
    }
    this.endOverflow();
  }

  private endOverflow(): void {
    this.overflow!.file.remove();
    this.overflow = undefined;
  }
}
