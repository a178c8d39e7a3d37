import type { RecordReader } from '../../formats/format.js';
import { WrappedReader } from '../../formats/wrapped-reader.js';

/** Ends once the allowance, which several readers can share, is spent. An unreadable record spends one too. */
export class LimitedReader extends WrappedReader {
  constructor(
    reader: RecordReader,
    private readonly allowance: { records: number },
  ) {
    super(reader);
  }

  override async refill(): Promise<boolean> {
    return this.allowance.records > 0 && this.reader.refill();
  }

  override nextBlock(): number {
    const { allowance } = this;
    const left = allowance.records;
    if (left === 0) return 0;
    // This stands if the reader throws.
    allowance.records = left - 1;
    const count = Math.min(this.reader.nextBlock(), left);
    allowance.records = left - count;
    return count;
  }
}
