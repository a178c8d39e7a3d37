import { BYTES, WORDS } from '../../base/wasm/memory.js';
import { ONE_TEXT_AT, RANGE_BYTES } from '../../base/wasm/memory-layout.js';
import { DICTIONARY, LONGEST_TEXT_BYTES } from './dictionary.js';

const CODE_AT = ONE_TEXT_AT + RANGE_BYTES;
const ONE_RANGE = { ranges: ONE_TEXT_AT, count: 1, base: CODE_AT + 8 };

/** The dictionary's code for a well-formed text that lies in no block, or 0 if it gets none. */
export function codeOf(text: string): number {
  if (text.length > LONGEST_TEXT_BYTES) return 0;
  WORDS[ONE_TEXT_AT / 4 + 1] = BYTES.utf8Write(text, ONE_RANGE.base, 3 * LONGEST_TEXT_BYTES);
  DICTIONARY.encode(ONE_RANGE, CODE_AT);
  return WORDS[CODE_AT / 4]!;
}
