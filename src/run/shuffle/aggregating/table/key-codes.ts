import type { Key, ScalarKey } from '../../../../base/data/values.js';
import {
  CODED_NUMBERS,
  FIRST_NUMBER_CODE,
  FIRST_TUPLE_CODE,
  TUPLE_SLOTS,
} from '../../../../base/wasm/memory-layout.js';
import { codeAtHand, TEXTS } from '../../../blocks/dictionary.js';

// A code stands for a key that is thus encoded only once. After the dictionary's texts come the small whole numbers, and then
// tuples of those two kinds. The code 0 says that a key has none. `| 0` after a rare call lets V8 keep the usual result
// an integer.

const SLOT_SHIFT = Math.clz32(TUPLE_SLOTS - 1);
/** So many of the dictionary's texts never make a long key. */
const MOST_ELEMENTS = 8;
const MOST_TUPLES = TUPLE_SLOTS / 2;

/** Two words in each slot: the code of a tuple's first element, or of all but its last, and that of its last. */
const TUPLES = new Int32Array(2 * TUPLE_SLOTS);
let tuples = 0;

export function codeOfScalar(key: unknown): number {
  if (typeof key !== 'number') return codeAtHand(key);
  return (key & (CODED_NUMBERS - 1)) === key ? FIRST_NUMBER_CODE + (key | 0) : 0;
}

/** Of the tuple that has `last` behind `head`. */
export function joinCodes(head: number, last: number): number {
  const slot = Math.imul(Math.imul(head, 0x2c1b3c6d) + last, 0x297a2d39) >>> SLOT_SHIFT;
  return TUPLES[2 * slot] === head && TUPLES[2 * slot + 1] === last
    ? FIRST_TUPLE_CODE + slot
    : probe(slot, head, last) | 0;
}

function probe(from: number, head: number, last: number): number {
  let slot = from;
  for (; TUPLES[2 * slot] !== 0; slot = (slot + 1) & (TUPLE_SLOTS - 1))
    if (TUPLES[2 * slot] === head && TUPLES[2 * slot + 1] === last) return FIRST_TUPLE_CODE + slot;
  if (tuples === MOST_TUPLES) return 0;
  tuples++;
  TUPLES[2 * slot] = head;
  TUPLES[2 * slot + 1] = last;
  return FIRST_TUPLE_CODE + slot;
}

export function codeOfTuple(key: readonly unknown[]): number {
  let code = key.length > 1 && key.length <= MOST_ELEMENTS ? codeOfScalar(key[0]) : 0;
  for (let at = 1; at < key.length && code !== 0; at++) {
    const last = codeOfScalar(key[at]);
    code = last === 0 ? 0 : joinCodes(code, last);
  }
  return code;
}

export function keyOfCode(code: number): Key {
  if (code < FIRST_TUPLE_CODE) return code < FIRST_NUMBER_CODE ? TEXTS[code]! : code - FIRST_NUMBER_CODE;
  const at = 2 * (code - FIRST_TUPLE_CODE);
  return ([] as ScalarKey[]).concat(keyOfCode(TUPLES[at]!), keyOfCode(TUPLES[at + 1]!));
}

/** Before each task, since the dictionary may have been cleared. */
export function forgetTuples(): void {
  if (tuples > 0) TUPLES.fill(0);
  tuples = 0;
}
