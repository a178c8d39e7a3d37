import { BYTES, WORDS } from '../../base/wasm/memory.js';
import { DICTIONARY_AT, DICTIONARY_BYTES } from '../../base/wasm/memory-layout.js';
import { HashTable, keyEndOf, keyStartOf } from './hash-table.js';

// One dictionary serves all columns of a process. It gives each different text a code, so that a repeated text becomes a
// string only once, and so that `emit` can log a key as its code. No result depends on which texts it happens to hold.

export const LONGEST_TEXT_BYTES = 64;
/** A key is compared with so many of the record's texts. */
const MOST_TRIES = 4;

/** By code. The code 0 says that the dictionary lacks a text. */
export const TEXTS: string[] = [''];

/**
 * Where the codes of the current record lie, as indexes of WORDS: `count` of them from `base + row` on, `stride` apart. It is
 * only a hint, and does no harm when it is stale.
 */
export const AT_HAND = { base: 0, row: 0, stride: 0, count: 0, next: 0 };

/** The code of a text that is one of the current record's, or else 0. Jobs mostly emit such texts in the order of reading. */
export function codeAtHand(text: unknown): number {
  const { count } = AT_HAND;
  for (let tries = count < MOST_TRIES ? count : MOST_TRIES; tries > 0; tries--) {
    const at = AT_HAND.next < count ? AT_HAND.next : 0;
    const code = WORDS[AT_HAND.base + AT_HAND.row + at * AT_HAND.stride]!;
    AT_HAND.next = at + 1;
    // Unlike ===, this does not load a string to find that it is itself.
    if (Object.is(TEXTS[code], text)) return code;
  }
  return 0;
}

/** So few strings stay in the processor's cache. */
export const CACHED_TEXTS = 16 * 1024;

/** Loads the strings of some codes ahead of their use. The loop is bare, so that many cache misses overlap. */
export function warmTexts(codes: number, count: number): number {
  let lengths = 0;
  if (TEXTS.length > CACHED_TEXTS) for (let at = codes; at < codes + count; at++) lengths |= TEXTS[WORDS[at]!]!.length;
  return lengths;
}

class Dictionary {
  /** Changes when all codes are forgotten. */
  generation = 0;
  /** The most codes that have been keys of one table. */
  mostKeys = 0;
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
    for (const { size } = this.table; TEXTS.length <= size; this.nextEntry = kernel.entryAfter(this.nextEntry))
      TEXTS.push(BYTES.utf8Slice(keyStartOf(this.nextEntry), keyEndOf(this.nextEntry)));
    return kernel.toCodes(codes, count);
  }

  /** Whoever holds a code must have let go of it. */
  clear(): void {
    this.table.clear(DICTIONARY_BYTES);
    this.nextEntry = this.table.firstEntry;
    this.generation++;
    this.mostKeys = 0;
    TEXTS.length = 1;
    AT_HAND.count = 0;
  }
}

export const DICTIONARY = new Dictionary();
