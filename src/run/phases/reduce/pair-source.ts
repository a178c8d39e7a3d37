import type { Key } from '../../../base/data/values.js';
import type { Bytes } from '../../shuffle/encoding/bytes.js';
import { readKey } from '../../shuffle/encoding/key-codec.js';
import { applyHint, type Pair, valueStart } from '../../shuffle/encoding/pair.js';
import { readValue } from '../../shuffle/encoding/value-codec.js';
import type { Trailer } from '../../shuffle/pair-writer.js';

// In a join, each value is followed by three uint32, which say what record has emitted it:
//   the number of its source (22 bits) and the top 10 bits of its offset + 1 | the other 32 bits | its line in its split

const SOURCE_BYTES = 12;
const TOP_BITS = 10;
const [WORD, MOST_OFFSET] = [2 ** 32, 2 ** (32 + TOP_BITS) - 2];
export const MOST_SOURCES = 2 ** (32 - TOP_BITS);
/** The offset of a value that a hook emitted. */
export const NO_RECORD = -1;

/** The record that a map is working on. Its file is an index into the job's `sources`. */
export class PairSource implements Trailer {
  offset = NO_RECORD;
  line = 0;

  constructor(public index: number) {}

  write(out: Bytes): void {
    const stored = this.offset <= MOST_OFFSET && this.line < WORD ? this.offset + 1 : 0;
    out.reserve(SOURCE_BYTES);
    const { view, length } = out;
    view.setUint32(length, (this.index << TOP_BITS) | (stored / WORD), true);
    view.setUint32(length + 4, stored, true);
    view.setUint32(length + 8, this.line, true);
    out.length = length + SOURCE_BYTES;
  }
}

const wordOf = ({ source, end }: Pair, at: number): number => source.view.getUint32(end - SOURCE_BYTES + 4 * at, true);

export const sourceIndexOf = (pair: Pair): number => wordOf(pair, 0) >>> TOP_BITS;
export const sourceOffsetOf = (pair: Pair): number => (wordOf(pair, 0) % 2 ** TOP_BITS) * WORD + wordOf(pair, 1) - 1;
export const sourceLineOf = (pair: Pair): number => wordOf(pair, 2);
export const valueOfPair = ({ source, keyEnd }: Pair): unknown => readValue(source, valueStart(source, keyEnd));
export const keyOfPair = ({ source, keyStart, keyEnd }: Pair): Key =>
  applyHint(readKey(source, keyStart, keyEnd), source, keyEnd);
