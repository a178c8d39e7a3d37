import type { Key } from '../../../../base/data/values.js';
import { CODED_KEY } from '../../../blocks/dictionary.js';
import { keyEndOf, keyStartOf, noteOf } from '../../../blocks/hash-table.js';
import { assertGroupable } from '../../collector.js';
import { Bytes } from '../../encoding/bytes.js';
import { END, writeKey } from '../../encoding/key-codec.js';
import { bigintsOf, writeHint, writeMarkedHint } from '../../encoding/pair.js';
import type { Partitioner } from '../../partitioner.js';
import { codeOfScalar, codeOfTuple, forgetTuples, joinCodes } from './key-codes.js';
import { MEMORY_AS_BYTES } from './memory-as-bytes.js';

// A key that is not logged as a code is a draft:
//   length (uint32) | which of its elements are bigints (uint32) | the encoded key | its partition (uint16), if the job chose it
// The table compares the last two, and keeps the second as its entry's note. In place of a key that is too long stands
//   END | where its key starts, where that ends, and where its hint ends among the long keys (three uint32)

export const DRAFT_HEAD_BYTES = 8;
const PARTITION_BYTES = 2;
/** A longer key gets an entry for each of its values. */
const MOST_KEY_BYTES = 16 * 1024;
export const MOST_DRAFT_BYTES = DRAFT_HEAD_BYTES + MOST_KEY_BYTES + PARTITION_BYTES;
/** A batch is full by its count, which unlike its bytes does not depend on which keys were codes. */
export const BATCH_KEYS = 1024;
/** The first cells of a block have no codes yet. */
const MOST_MISSES = 8;

/** Keys on their way to a table. */
export class KeyBatch {
  count = 0;
  /** It falls to 0 for a long key. */
  fullAt = BATCH_KEYS;
  /** For each key its code, or else the complement of where its draft starts. */
  keys = new Int32Array(2 * BATCH_KEYS);
  readonly drafts = new Bytes(64 * BATCH_KEYS);
  /** Each key that is too long for an entry, with its hint. They must stay until their entries have left the table. */
  readonly longKeys = new Bytes(0);
  /** How many keys of this batch are drafts. */
  private misses = 0;
  /** False once nearly all keys of this batch have lacked a code, as they do if the job computes them. */
  private takesCodes = false;

  /** Given a partitioner, each key gets its partition now. */
  constructor(
    private readonly partitioner: Partitioner | undefined,
    private readonly groupPrefix: number | undefined,
  ) {
    // The first batch takes no codes. V8 would otherwise throw the job's code away when the first draft comes.
    forgetTuples();
  }

  get canTakeCodes(): boolean {
    return this.partitioner === undefined && this.groupPrefix === undefined;
  }

  /** There must be room for it. If this throws, the batch is as it was. */
  add(key: unknown): void {
    const { count } = this;
    if (key === CODED_KEY) this.keys[count] = CODED_KEY.code;
    else this.keys[count] = Array.isArray(key) ? this.logTuple(key) : this.logScalar(key);
    this.count = count + 1;
  }

  /** For one record that emits more than a batch, and may still be taken back. */
  grow(): void {
    const { keys } = this;
    this.keys = new Int32Array(2 * keys.length);
    this.keys.set(keys);
  }

  cutBack(count: number, draftBytes: number): void {
    this.count = count;
    this.drafts.length = draftBytes;
    if (count > 0) return;
    this.fullAt = BATCH_KEYS;
    this.misses = 0;
    this.takesCodes = this.canTakeCodes;
  }

  /** Appends the encoded key of a table's entry, and its hint. Returns where the key ends. */
  writeKeyOf(out: Bytes, entry: number): number {
    const { bytes, view } = MEMORY_AS_BYTES;
    const key = keyStartOf(entry);
    if (bytes[key] === END) {
      const [start, keyEnd, end] = [1, 5, 9].map((at) => view.getUint32(key + at, true)) as [number, number, number];
      out.copyFrom(this.longKeys, start, end);
      return out.length - (end - keyEnd);
    }
    out.copyFrom(MEMORY_AS_BYTES, key, keyEndOf(entry) - (this.partitioner ? PARTITION_BYTES : 0));
    const keyEnd = out.length;
    writeMarkedHint(out, noteOf(entry));
    return keyEnd;
  }

  /** Only if it was given a partitioner. */
  partitionOf(entry: number): number {
    return MEMORY_AS_BYTES.view.getUint16(keyEndOf(entry) - PARTITION_BYTES, true);
  }

  private logScalar(key: unknown): number {
    const code = this.takesCodes === true ? codeOfScalar(key) : 0;
    return code !== 0 ? code : ~this.draft(key);
  }

  private logTuple(key: readonly unknown[]): number {
    // V8 never makes the job's array if no call gets it.
    if (key.length === 2) return this.logPair(key[0], key[1]);
    return (this.takesCodes === true ? codeOfTuple(key) : 0) || ~this.draft(key);
  }

  private logPair(first: unknown, second: unknown): number {
    const head = this.takesCodes === true ? codeOfScalar(first) : 0;
    const last = head === 0 ? 0 : codeOfScalar(second);
    const code = last === 0 ? 0 : joinCodes(head, last);
    return code !== 0 ? code : ~this.draft([first, second]);
  }

  /** Returns where the draft starts. */
  private draft(key: unknown): number {
    const { drafts, groupPrefix } = this;
    if (groupPrefix !== undefined) assertGroupable(key, groupPrefix);
    const start = drafts.length;
    drafts.reserve(DRAFT_HEAD_BYTES);
    drafts.length = start + DRAFT_HEAD_BYTES;
    try {
      writeKey(drafts, key);
      const bigints = typeof key === 'string' ? 0 : bigintsOf(key);
      if (this.takesCodes && ++this.misses > MOST_MISSES + 0.75 * this.count) this.takesCodes = false;
      drafts.view.setInt32(start + 4, bigints, true);
      if (this.partitioner !== undefined || bigints < 0 || drafts.length - start > MOST_KEY_BYTES)
        this.finishUnusual(key, start + DRAFT_HEAD_BYTES, bigints < 0);
    } catch (error) {
      drafts.length = start;
      throw error;
    }
    drafts.view.setInt32(start, drafts.length - start - DRAFT_HEAD_BYTES, true);
    return start;
  }

  /** A note can mark only the first elements of a tuple, so one with a later bigint counts as long. */
  private finishUnusual(key: unknown, keyStart: number, hasLateBigint: boolean): void {
    const { drafts, longKeys } = this;
    const partition = this.partitioner?.partitionOf(drafts, keyStart, key as Key);
    if (hasLateBigint || drafts.length - keyStart > MOST_KEY_BYTES) {
      const start = longKeys.length;
      longKeys.copyFrom(drafts, keyStart, drafts.length);
      const keyEnd = longKeys.length;
      writeHint(longKeys, key);
      drafts.length = keyStart;
      drafts.writeByte(END);
      for (const address of [start, keyEnd, longKeys.length]) drafts.writeUint32(address);
      this.fullAt = 0;
    }
    if (partition === undefined) return;
    drafts.reserve(PARTITION_BYTES);
    drafts.view.setUint16(drafts.length, partition, true);
    drafts.length += PARTITION_BYTES;
  }
}
