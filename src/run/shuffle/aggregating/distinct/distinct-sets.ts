import { identityOf } from '../../../../base/statistics/identity.js';
import { serialOf } from '../../../blocks/hash-table.js';
import { Bytes } from '../../encoding/bytes.js';
import { DOUBLE_BYTES, HEAD_BYTES } from '../../encoding/value-codec.js';
import { isPassedOver, readerOf, type Source } from '../measures/fields.js';
import { entryAt, type KeyTable, type Piece } from '../table/key-table.js';
import { writeMember } from './member.js';
import { bySet, GroupedMembers, MemberTable } from './member-table.js';

/** Is staged for a field that is passed over. No member has so few bytes. */
const NO_MEMBER = 1;

/** The different values of a map's keys: a set for each key and each source, all in one table. */
export class DistinctSets {
  private readonly readers: ((value: unknown) => unknown)[];
  private readonly members: MemberTable;
  /** A member for each source of each value, and where those of each place in the batch start. */
  private readonly staged = new Bytes(0);
  private readonly starts: number[] = [0];
  /** What has left the table. */
  private readonly taken: GroupedMembers[] = [];

  constructor(
    private readonly sources: readonly Source[],
    private readonly keys: KeyTable,
    budgetBytes: number,
  ) {
    this.readers = sources.map(({ field }) => readerOf(field));
    this.members = new MemberTable(budgetBytes, () => this.take());
  }

  /** Returns the encoded size of what it read. */
  stage(value: unknown, place: number): number {
    const { staged, sources, readers } = this;
    staged.length = this.starts[place]!;
    let bytes = 0;
    for (let at = 0; at < sources.length; at++) {
      const read = readers[at]!(value);
      if (isPassedOver(read, sources[at]!)) staged.writeByte(NO_MEMBER);
      else {
        const identity = identityOf(read);
        writeMember(staged, identity);
        bytes += typeof identity === 'string' ? HEAD_BYTES + identity.length : DOUBLE_BYTES;
      }
    }
    this.starts[place + 1] = staged.length;
    return bytes;
  }

  fold({ first, count }: Piece): void {
    const { staged, members } = this;
    const width = this.sources.length;
    let at = this.starts[first]!;
    for (let item = 0; item < count; item++) {
      const firstSet = width * serialOf(entryAt(item));
      for (let set = firstSet; set < firstSet + width; set++, at += staged.bytes[at]!)
        if (staged.bytes[at] !== NO_MEMBER) members.add(set, staged, at);
    }
  }

  isFull(): boolean {
    this.members.settle();
    return this.taken.length > 0;
  }

  /** Empties the table. `stateOf` may be called from now until `endFlush`. */
  startFlush(): void {
    this.members.settle();
    this.take();
    this.members.clear();
  }

  endFlush(): void {
    this.taken.length = 0;
  }

  /** Of the source with this index. Undefined if the key had no value for it. */
  stateOf(source: number, entry: number): string[] | undefined {
    const pieces: string[] = [];
    for (const members of this.taken) members.cut(this.sources.length * serialOf(entry) + source, pieces);
    return pieces.length > 0 ? pieces : undefined;
  }

  private take(): void {
    this.taken.push(new GroupedMembers(this.sources.length * this.keys.size, bySet));
  }
}
