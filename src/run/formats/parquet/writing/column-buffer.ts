import type { ParquetType as PhysicalType } from 'hyparquet';
import { withRoom } from './with-room.js';

/** One column of some rows. */
export interface Gathered {
  /** A byte for each row: 1, or 0 for a null. */
  levels: Uint8Array;
  /** So many values, as `WIDTHS` describes them. */
  bytes: Uint8Array;
  count: number;
}

/** One column of the row group that is being gathered. It holds no objects, so it costs the garbage collector nothing. */
export class ColumnBuffer {
  private levels: Buffer;
  private bytes: Buffer;
  private rows = 0;
  private length = 0;
  private count = 0;

  /** It takes over the memory of one that is `done`. */
  constructor(
    readonly physical: PhysicalType,
    done?: ColumnBuffer,
  ) {
    this.levels = done?.levels ?? Buffer.alloc(0);
    this.bytes = done?.bytes ?? Buffer.alloc(0);
  }

  add({ levels, bytes, count }: Gathered): void {
    this.levels = withRoom(this.levels, this.rows, levels.length);
    this.levels.set(levels, this.rows);
    this.bytes = withRoom(this.bytes, this.length, bytes.length);
    this.bytes.set(bytes, this.length);
    this.rows += levels.length;
    this.length += bytes.length;
    this.count += count;
  }

  /** Empties it. What it gives is valid until the next `add`. */
  take(): Gathered {
    const { levels, bytes, rows, length, count } = this;
    this.rows = this.length = this.count = 0;
    return { levels: levels.subarray(0, rows), bytes: bytes.subarray(0, length), count };
  }
}
