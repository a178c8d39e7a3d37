import { BYTES, WORDS } from '../../base/wasm/memory.js';
import { DICTIONARY_AT, DICTIONARY_BYTES } from '../../base/wasm/memory-layout.js';
import { HashTable, keyEndOf, keyStartOf } from './hash-table.js';

// One dictionary serves all columns of a process. It gives each different text a code, so that a repeated text becomes a
// string only once, and so that `emit` can log a key as its code. No result depends on which texts it happens to hold.

export const LONGEST_TEXT_BYTES = 64;
/** A key is compared with so many of the record's texts. */
const MOST_TRIES = 8;

/** By code. The code 0 says that the dictionary lacks a text. */
export const TEXTS: string[] = [''];

/**
 * Where the codes of the current record lie, as indexes of WORDS: `count` of them from `base + row` on, `stride` apart. It is
 * only a hint, and does no harm when it is stale.
 */
export const AT_HAND = { base: 0, row: 0, stride: 0, count: 0, last: 0 };

/** Jobs emit their texts in the same order for each record. By a place among the codes at hand, the one that came next. */
const FOLLOWERS = Uint8Array.from({ length: 256 }, (_, place) => place + 1);
/** As `last`, it says that a record's first text comes next. */
export const BEFORE_FIRST = 255;

const codeIn = (place: number): number => WORDS[AT_HAND.base + AT_HAND.row + place * AT_HAND.stride]!;

/** The code of a text that is one of the current record's, or else 0. */
export function codeAtHand(text: unknown): number {
  const place = FOLLOWERS[AT_HAND.last]!;
  const code = place < AT_HAND.count ? codeIn(place) : 0;
  // Unlike ===, this does not load a string to find that it is itself.
  if (!Object.is(TEXTS[code], text)) return searchAtHand(text) | 0;
  AT_HAND.last = place;
  return code;
}

function searchAtHand(text: unknown): number {
  const count = Math.min(AT_HAND.count, BEFORE_FIRST);
  for (let tries = Math.min(count, MOST_TRIES), place = AT_HAND.last; tries > 0; tries--) {
    place = place + 1 < count ? place + 1 : 0;
    if (!Object.is(TEXTS[codeIn(place)], text)) continue;
    AT_HAND.last = FOLLOWERS[AT_HAND.last] = place;
    return codeIn(place);
  }
  return 0;
}

/** Stands for the text of its code as the key of one emit. Only the `taker` may get it, which is the `emit` of a task that folds. */
export const CODED_KEY = { code: 0, taker: null as unknown };

/** So few strings stay in the processor's cache. */
export const CACHED_TEXTS = 16 * 1024;

/** Loads the strings of some codes ahead of their use. The loop is bare, so that many cache misses overlap. */
export function warmTexts(codes: number, count: number): number {
  let lengths = 0;
  for (let at = codes; at < codes + count; at++) lengths |= TEXTS[WORDS[at]!]!.length;
  return lengths;
}

class Dictionary {
  /** Changes when all codes are forgotten. */
  generation = 0;
  /** The most codes that have been keys of one table. */
  mostKeys = 0;
  /** 0 until it has one. */
  codeOfEmpty = 0;
  private readonly table = new HashTable(DICTIONARY_AT);
  /** The first entry that has no string yet. */
  private nextEntry = 0;

  constructor() {
    this.clear();
  }

  get isFull(): boolean {
    return this.table.kernel.isFull() !== 0;
  }

  /**
   * Writes a code to `codes` for each range of valid UTF-8, which counts from `base`. Returns how many got none, because they are
   * long, end before they start, or are new to a dictionary that is full.
   */
  encode({ ranges, count, base }: { ranges: number; count: number; base: number }, codes: number): number {
    const { kernel } = this.table;
    kernel.find(ranges, count, base, LONGEST_TEXT_BYTES, codes);
    for (const { size } = this.table; TEXTS.length <= size; this.nextEntry = kernel.entryAfter(this.nextEntry)) {
      const text = BYTES.utf8Slice(keyStartOf(this.nextEntry), keyEndOf(this.nextEntry));
      if (text === '') this.codeOfEmpty = TEXTS.length;
      TEXTS.push(text);
    }
    return kernel.toCodes(codes, count);
  }

  /** Whoever holds a code must have let go of it. */
  clear(): void {
    this.table.clear(DICTIONARY_BYTES);
    this.nextEntry = this.table.firstEntry;
    this.generation++;
    this.mostKeys = this.codeOfEmpty = 0;
    TEXTS.length = 1;
    AT_HAND.count = 0;
  }
}

export const DICTIONARY = new Dictionary();
