import type { Block, ScratchFile } from '../../../../base/files/scratch-file.js';
import { avalanche } from '../../../../base/statistics/identity.js';
import { BYTES } from '../../../../base/wasm/memory.js';
import { Bytes } from '../../encoding/bytes.js';
import type { Overflow, Tally } from '../measures/tally.js';
import { countMembers } from './member.js';
import { GroupedMembers, LEAST_TABLE_BYTES, MemberTable } from './member-table.js';

const BUCKETS = 64;
const USUAL_MEMBER_BYTES = 10;

const unpacked = new Bytes(0);

/** Different seeds part members in unrelated ways. */
function bucketOf(member: number, seed: number): number {
  let hash = avalanche(seed + 1);
  for (let at = member, end = member + BYTES[member]!; at < end; at++) {
    hash = Math.imul(hash ^ BYTES[at]!, 0x01000193);
    hash ^= hash >>> 15;
  }
  return avalanche(hash) & (BUCKETS - 1);
}

/**
 * Counts the different values of a key in a reducer. Pieces wait until all are in, on disk if they outgrow memory. Members
 * that then overflow the table are parted by their hashes into buckets. No member is in two buckets, so each is counted by
 * itself, and parted again if need be.
 */
export class DistinctValues implements Tally {
  bytes = 0;
  /** A piece on disk is a block of the file. */
  private readonly pieces: (string | Block)[] = [];
  private file: ScratchFile | undefined = undefined;

  constructor(private readonly overflow: Overflow) {}

  add(piece: string): void {
    this.bytes += piece.length;
    this.pieces.push(this.bytes > Math.max(this.overflow.budgetBytes, LEAST_TABLE_BYTES) ? this.store(piece) : piece);
  }

  merge(pieces: string[]): void {
    for (const piece of pieces) this.add(piece);
  }

  state(): string[] {
    return this.pieces.map((piece) => this.load(piece));
  }

  count(): number {
    return this.countIn(this.pieces, 0);
  }

  close(): void {
    this.file?.remove();
  }

  private countIn(pieces: readonly (string | Block)[], seed: number): number {
    if (pieces.length === 1) return countMembers(this.load(pieces[0]!));
    const buckets: Block[][] = [];
    const expected = seed === 0 ? Math.min(this.bytes, this.overflow.budgetBytes) / USUAL_MEMBER_BYTES : undefined;
    const table = new MemberTable(this.overflow.budgetBytes, () => this.part(buckets, seed), expected);
    for (const piece of pieces) {
      const text = this.load(piece);
      unpacked.reserve(text.length);
      const { bytes } = unpacked;
      bytes.latin1Write(text, 0, text.length);
      for (let at = 0; at < text.length; at += bytes[at]!) table.add(0, unpacked, at);
      this.overflow.pulse();
    }
    table.settle();
    if (buckets.length === 0) return table.size;
    this.part(buckets, seed);
    return buckets.reduce((count, blocks) => count + this.countIn(blocks, seed + 1), 0);
  }

  private part(buckets: Block[][], seed: number): void {
    const members = new GroupedMembers(BUCKETS, (member) => bucketOf(member, seed));
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      buckets[bucket] ??= [];
      for (const piece of members.cut(bucket, [])) buckets[bucket]!.push(this.store(piece));
    }
  }

  private store(piece: string): Block {
    this.file ??= this.overflow.space.createScratch();
    return this.file.append(Buffer.from(piece, 'latin1'));
  }

  private load(piece: string | Block): string {
    return typeof piece === 'string' ? piece : this.file!.read(piece).toString('latin1');
  }
}
