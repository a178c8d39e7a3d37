import { BYTES, WORDS } from '../../../../base/wasm/memory.js';
import {
  ASKED_AT,
  ASKED_ENTRIES_AT,
  CODED_KEYS_AT,
  ENTRIES_AT,
  ENTRY_OF_CODE_AT,
  FIRST_NUMBER_CODE,
  KEY_RANGES_AT,
  KEY_TABLE_AT,
  KEYS_AT,
  MOST_CODES,
  PIECE_BYTES,
  PIECE_EMITS,
} from '../../../../base/wasm/memory-layout.js';
import { CACHED_TEXTS, DICTIONARY, TEXTS, warmTexts } from '../../../blocks/dictionary.js';
import { addToCount, HashTable } from '../../../blocks/hash-table.js';
import { writeKey } from '../../encoding/key-codec.js';
import { FOLD_KERNEL } from './folds.js';
import { DRAFT_HEAD_BYTES, type KeyBatch, MOST_DRAFT_BYTES } from './key-batch.js';
import { keyOfCode } from './key-codes.js';
import { MEMORY_AS_BYTES } from './memory-as-bytes.js';

const ENTRIES = ENTRIES_AT / 4;
const ASKED_ENTRIES = ASKED_ENTRIES_AT / 4;
const ASKED = ASKED_AT / 4;
const ENTRY_OF_CODE = ENTRY_OF_CODE_AT / 4;
const EMITS_OF_CODE = ENTRY_OF_CODE + 1;
const KEY_RANGES = KEY_RANGES_AT / 4;

/** A process runs one attempt at a time, so its tables take turns in one region. */
const TABLE = new HashTable(KEY_TABLE_AT);
/** The codes that ENTRY_OF_CODE knows. */
const KNOWN_CODES = new Int32Array(MOST_CODES);
let knownCodes = 0;

/** A piece of a batch, whose entries have been found. They lie at ENTRIES_AT. */
export interface Piece {
  /** The place of its first emit in the batch. */
  first: number;
  count: number;
}

export const entryAt = (item: number): number => WORDS[ENTRIES + item]!;

export interface TableUser {
  fold(piece: Piece): void;
  /** Takes all entries and clears the table. */
  flush(): void;
}

/** Gives each key an entry, which counts its values and has cells for its user's numbers. Each cell starts as -0. */
export class KeyTable {
  private cells = 0;
  /** Of the piece at hand: how many keys the table is asked for, and the stretch of the drafts that holds them. */
  private asked = 0;
  private draftsFrom = 0;
  private draftsTo = 0;

  constructor(private readonly budgetBytes: number) {
    this.clear();
  }

  get size(): number {
    return TABLE.size;
  }

  /** Finds the entries of a batch's keys, in pieces if it is large or the table fills up. */
  drain(batch: KeyBatch, user: TableUser): void {
    for (let first = 0; first < batch.count; ) {
      const most = Math.min(batch.count - first, PIECE_EMITS);
      const planned = this.gather(batch, first, most);
      BYTES.set(batch.drafts.bytes.subarray(this.draftsFrom, this.draftsTo), KEYS_AT);
      TABLE.kernel.find(KEY_RANGES_AT, this.asked, 0, MOST_DRAFT_BYTES, ASKED_ENTRIES_AT);
      const count = this.scatter(batch.keys, first, planned);
      // These will be counted again with the next piece.
      for (let at = first + count; at < first + most; at++) WORDS[EMITS_OF_CODE + 2 * Math.max(batch.keys[at]!, 0)]!--;
      user.fold({ first, count });
      if (count < planned) user.flush();
      first += count;
    }
    DICTIONARY.mostKeys = Math.max(DICTIONARY.mostKeys, knownCodes);
  }

  /** Until then, entries have not counted the emits that came as codes. */
  settleCounts(): void {
    for (let at = 0; at < knownCodes; at++) {
      const known = 2 * KNOWN_CODES[at]!;
      addToCount(WORDS[ENTRY_OF_CODE + known]!, WORDS[EMITS_OF_CODE + known]!);
      WORDS[EMITS_OF_CODE + known] = 0;
    }
  }

  /** In the order of their serials. */
  eachEntry(take: (entry: number) => void): void {
    TABLE.eachEntry(take);
  }

  /** From now on, entries get so many `cells`. */
  clear(cells = this.cells): void {
    this.cells = cells;
    TABLE.clear(this.budgetBytes, cells);
    while (knownCodes > 0) {
      const known = 2 * KNOWN_CODES[--knownCodes]!;
      WORDS[ENTRY_OF_CODE + known] = WORDS[EMITS_OF_CODE + known] = 0;
    }
  }

  /** Notes the entries of known codes, and the ranges of all other keys. Returns how many emits the piece has. */
  private gather({ keys, drafts: { view } }: KeyBatch, first: number, most: number): number {
    WORDS.set(keys.subarray(first, first + most), ENTRIES);
    const unknown = FOLD_KERNEL.findKnown(most);
    this.warmKeys(keys, first, unknown);
    let [asked, from, to] = [0, -1, -1];
    MEMORY_AS_BYTES.length = CODED_KEYS_AT;
    for (; asked < unknown; asked++) {
      const key = keys[first + WORDS[ASKED + asked]!]!;
      if (key > 0) {
        if (MEMORY_AS_BYTES.length > CODED_KEYS_AT + PIECE_BYTES - MOST_DRAFT_BYTES) break;
        encodeCode(key, KEY_RANGES + 2 * asked);
        continue;
      }
      if (from < 0) from = ~key;
      if (~key - from > PIECE_BYTES - MOST_DRAFT_BYTES) break;
      to = ~key + DRAFT_HEAD_BYTES + view.getInt32(~key, true);
      WORDS[KEY_RANGES + 2 * asked] = KEYS_AT + ~key + DRAFT_HEAD_BYTES - from;
      WORDS[KEY_RANGES + 2 * asked + 1] = KEYS_AT + to - from;
    }
    this.asked = asked;
    this.draftsFrom = from;
    this.draftsTo = to;
    return asked < unknown ? WORDS[ASKED + asked]! : most;
  }

  /** The texts of codes that a task meets for the first time have mostly left the processor's cache. */
  private warmKeys(keys: Int32Array, first: number, unknown: number): void {
    if (TEXTS.length <= CACHED_TEXTS) return;
    for (let at = 0; at < unknown; at++) {
      const key = keys[first + WORDS[ASKED + at]!]!;
      WORDS[ASKED_ENTRIES + at] = key > 0 && key < FIRST_NUMBER_CODE ? key : 0;
    }
    warmTexts(ASKED_ENTRIES, unknown);
  }

  /** Puts the table's answers in their places. Returns how many emits come before the first that it had no room for. */
  private scatter(keys: Int32Array, first: number, planned: number): number {
    for (let at = 0; at < this.asked; at++) {
      const item = WORDS[ASKED + at]!;
      const entry = WORDS[ASKED_ENTRIES + at]!;
      if (entry === 0) return item;
      WORDS[ENTRIES + item] = entry;
      const key = keys[first + item]!;
      if (key < 0) addToCount(entry, 1);
      else if (WORDS[ENTRY_OF_CODE + 2 * key] === 0) {
        WORDS[ENTRY_OF_CODE + 2 * key] = entry;
        KNOWN_CODES[knownCodes++] = key;
      }
    }
    return planned;
  }
}

/** Only the first emit of a code is encoded. Its note says that it is no bigint. */
function encodeCode(code: number, range: number): void {
  MEMORY_AS_BYTES.writeUint32(0);
  WORDS[range] = MEMORY_AS_BYTES.length;
  writeKey(MEMORY_AS_BYTES, keyOfCode(code));
  WORDS[range + 1] = MEMORY_AS_BYTES.length;
}
