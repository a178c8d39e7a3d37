import type { Key } from '../../base/data/values.js';
import type { Bytes } from './encoding/bytes.js';
import { writeKey } from './encoding/key-codec.js';
import { finishPair, startPair, writeHint } from './encoding/pair.js';
import { PAIR_HEAD_BYTES } from './encoding/pair-layout.js';
import { writeValue } from './encoding/value-codec.js';
import type { Partitioner } from './partitioner.js';
import type { Spiller } from './spilling/spiller.js';

/** Writes more bytes behind each value, which the shuffle carries along unread. */
export interface Trailer {
  write(out: Bytes): void;
}

/** Encodes pairs into the sort buffer, each with its partition. It never spills. */
export class PairWriter {
  /** The size of all keys and values, as they were emitted. */
  bytes = 0;

  constructor(
    readonly spiller: Spiller,
    readonly partitioner: Partitioner,
    private readonly trailer?: Trailer,
  ) {}

  add(key: unknown, value: unknown): void {
    const { buffer } = this.spiller;
    const { data } = buffer;
    const start = startPair(data);
    try {
      writeKey(data, key);
      const keyEnd = data.length;
      if (typeof key !== 'string') writeHint(data, key);
      writeValue(data, value);
      this.trailer?.write(data);
      finishPair(data, start, keyEnd);
      buffer.enter(start, this.partitioner.partitionOf(data, start + PAIR_HEAD_BYTES, key as Key));
    } catch (error) {
      // The job may catch this and go on.
      data.length = start;
      throw error;
    }
    this.bytes += data.length - start - PAIR_HEAD_BYTES;
  }
}
