import type { Key } from '../../../base/data/values.js';
import type { Bytes } from '../../shuffle/encoding/bytes.js';
import { readKey } from '../../shuffle/encoding/key-codec.js';
import { applyHint, type Pair, valueStart } from '../../shuffle/encoding/pair.js';
import { readValue } from '../../shuffle/encoding/value-codec.js';
import type { Trailer } from '../../shuffle/pair-writer.js';

// In a join, each value is followed by  the number of its source (uint32) | the offset of its record (double).

const SOURCE_BYTES = 12;
/** The offset of a value that a hook emitted. */
export const NO_RECORD = -1;

/** The record that a map is working on. Its file is an index into the job's `sources`. */
export class PairSource implements Trailer {
  offset = NO_RECORD;

  constructor(public index: number) {}

  write(out: Bytes): void {
    out.writeUint32(this.index);
    out.writeDouble(this.offset);
  }
}

export const sourceIndexOf = ({ source, end }: Pair): number => source.view.getUint32(end - SOURCE_BYTES, true);
export const sourceOffsetOf = ({ source, end }: Pair): number => source.view.getFloat64(end - 8, true);
export const valueOfPair = ({ source, keyEnd }: Pair): unknown => readValue(source, valueStart(source, keyEnd));
export const keyOfPair = ({ source, keyStart, keyEnd }: Pair): Key =>
  applyHint(readKey(source, keyStart, keyEnd), source, keyEnd);
