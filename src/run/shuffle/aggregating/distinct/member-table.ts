import type { FastBuffer } from '../../../../base/data/fast-buffer.js';
import { BYTES, WORDS } from '../../../../base/wasm/memory.js';
import {
  MEMBER_ENTRIES_AT,
  MEMBER_RANGES_AT,
  MEMBER_TABLE_AT,
  MEMBERS_AT,
  MOST_MEMBER_TABLE_BYTES,
  PROBED_KEYS,
  RANGE_BYTES,
} from '../../../../base/wasm/memory-layout.js';
import { HashTable, keyStartOf } from '../../../blocks/hash-table.js';
import type { Bytes } from '../../encoding/bytes.js';
import { MOST_MEMBER_BYTES } from './member.js';

/** A key of the table is the number of a set (uint32), and then a member. */
const SET_BYTES = 4;
const PIECE_BYTES = 32 * 1024;
/** However little memory a task has, a table holds enough members to part them. */
export const LEAST_TABLE_BYTES = 16 * 1024;

/** A process runs one attempt at a time, and a reducer counts one set at a time, so they take turns in one region. */
const TABLE = new HashTable(MEMBER_TABLE_AT);
const VIEW = new DataView(BYTES.buffer);

/** Says to which group a member goes, given its address. */
type Grouping = (member: number) => number;

export const bySet: Grouping = (member) => WORDS[(member - SET_BYTES) >> 2]!;

/** The members that a table held, in groups. */
export class GroupedMembers {
  private readonly bytes: FastBuffer;
  private readonly ends: Int32Array;

  constructor(groups: number, groupOf: Grouping) {
    const places = new Int32Array(groups + 1);
    TABLE.eachEntry((entry) => {
      const member = keyStartOf(entry) + SET_BYTES;
      places[groupOf(member) + 1]! += BYTES[member]!;
    });
    for (let group = 1; group <= groups; group++) places[group]! += places[group - 1]!;
    const bytes = Buffer.allocUnsafeSlow(places[groups]!) as FastBuffer;
    const view = new DataView(bytes.buffer);
    TABLE.eachEntry((entry) => {
      const member = keyStartOf(entry) + SET_BYTES;
      const group = groupOf(member);
      const length = BYTES[member]!;
      const to = places[group]!;
      let done = 0;
      for (; done + 4 <= length; done += 4) view.setInt32(to + done, WORDS[(member + done) >> 2]!, true);
      for (; done < length; done++) bytes[to + done] = BYTES[member + done]!;
      places[group] = to + length;
    });
    this.bytes = bytes;
    this.ends = places.subarray(0, groups);
  }

  /** Appends a group's members to `pieces`. */
  cut(group: number, pieces: string[]): string[] {
    const { bytes, ends } = this;
    if (group >= ends.length) return pieces;
    const last = ends[group]!;
    for (let start = group === 0 ? 0 : ends[group - 1]!, end = start; start < last; start = end) {
      if (last - start <= PIECE_BYTES) end = last;
      else while (end - start < PIECE_BYTES) end += bytes[end]!;
      pieces.push(bytes.latin1Slice(start, end));
    }
    return pieces;
  }
}

/** Many sets of members in one table, which is probed in batches. */
export class MemberTable {
  private readonly bytes: number;
  private waiting = 0;
  private nextKey = MEMBERS_AT;

  constructor(
    budgetBytes: number,
    /** Must take the members of a full table, which is then cleared. */
    private readonly overflow: () => void,
    expected?: number,
  ) {
    this.bytes = Math.min(Math.max(budgetBytes, LEAST_TABLE_BYTES), MOST_MEMBER_TABLE_BYTES);
    TABLE.clear(this.bytes, 0, expected);
  }

  /** Only after `settle`. */
  get size(): number {
    return TABLE.size;
  }

  /** Takes the member that starts `at` a place of `source`. */
  add(set: number, source: Bytes, at: number): void {
    const key = this.nextKey;
    const { view } = source;
    const length = source.bytes[at]!;
    VIEW.setInt32(key, set, true);
    for (let done = 0; done < length; done += 4)
      VIEW.setInt32(key + SET_BYTES + done, view.getInt32(at + done, true), true);
    const range = MEMBER_RANGES_AT / 4 + 2 * this.waiting;
    WORDS[range] = key;
    WORDS[range + 1] = this.nextKey = key + SET_BYTES + length;
    if (++this.waiting === PROBED_KEYS) this.settle();
  }

  /** Enters the members that wait. When the table overflows does not depend on when this is called. */
  settle(): void {
    for (let first = 0; first < this.waiting; ) {
      const ranges = MEMBER_RANGES_AT + RANGE_BYTES * first;
      TABLE.kernel.find(ranges, this.waiting - first, 0, SET_BYTES + MOST_MEMBER_BYTES, MEMBER_ENTRIES_AT + 4 * first);
      while (first < this.waiting && WORDS[MEMBER_ENTRIES_AT / 4 + first] !== 0) first++;
      if (first === this.waiting) break;
      this.overflow();
      this.clear();
    }
    this.waiting = 0;
    this.nextKey = MEMBERS_AT;
  }

  clear(): void {
    TABLE.clear(this.bytes);
  }
}
