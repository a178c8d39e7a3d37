import type { RecordReader } from './format.js';

/** What `next` returns when the reader needs a `refill`. Null and undefined would not do, since null is a JSON record. */
export const WINDOW_END: unique symbol = Symbol('end of window');

/** Takes a reader's records one at a time. */
export class RecordCursor<R = unknown> {
  private at = 0;
  private count = 0;

  constructor(private readonly reader: RecordReader<R>) {}

  /** After an unreadable record has thrown, the next call goes on behind it. */
  next(): R | typeof WINDOW_END {
    if (this.at === this.count) {
      this.count = this.reader.nextBlock();
      this.at = 0;
    }
    return this.count === 0 ? WINDOW_END : this.reader.recordAt(this.at++);
  }
}
