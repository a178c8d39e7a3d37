import { holdsNull } from '../../shuffle/encoding/key-codec.js';
import { Groups } from '../../shuffle/sorting/groups.js';
import type { SortedPairs } from '../../shuffle/sorting/sorted-pairs.js';
import { sourceIndexOf } from './pair-source.js';

// A join's key that is or holds null meets no other input's. A group's pairs come input by input, so the group ends
// where the input changes. With `groupPrefix` the rest of the key would mix them, so there the map puts the name of its
// input between the prefix and the rest.

const hasNullPrefix = (key: unknown, groupPrefix: number): key is unknown[] =>
  Array.isArray(key) && key.length >= groupPrefix && key.lastIndexOf(null, groupPrefix - 1) >= 0;

export const withInput = (key: unknown, groupPrefix: number, input: string): unknown =>
  hasNullPrefix(key, groupPrefix) ? key.toSpliced(groupPrefix, 0, input) : key;

export const withoutInput = (key: unknown, groupPrefix: number | undefined): unknown =>
  groupPrefix !== undefined && hasNullPrefix(key, groupPrefix) ? key.toSpliced(groupPrefix, 1) : key;

export class JoinGroups extends Groups {
  /** The only input of the group at hand, if its key holds null. */
  private alone: string | undefined = undefined;

  constructor(
    pairs: SortedPairs,
    prefix: number | undefined,
    private readonly sources: readonly { input: string }[],
  ) {
    super(pairs, prefix);
  }

  override next(): boolean {
    if (!super.next()) return false;
    const { source, keyStart, keyEnd } = this.first;
    this.alone = holdsNull(source, keyStart, keyEnd) ? this.input : undefined;
    return true;
  }

  override pass(): void {
    super.pass();
    if (this.alone !== undefined && this.inGroup) this.inGroup = this.input === this.alone;
  }

  private get input(): string {
    return this.sources[sourceIndexOf(this.pair)]!.input;
  }
}
