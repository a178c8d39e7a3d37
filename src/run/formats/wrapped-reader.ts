import type { RecordReader } from './format.js';

/** Stands before another reader, whose current record is its own. */
export class WrappedReader implements RecordReader {
  constructor(protected readonly reader: RecordReader) {}

  /** The reader that the format has opened. */
  get opened(): RecordReader {
    return this.reader instanceof WrappedReader ? this.reader.opened : this.reader;
  }

  refill(): Promise<boolean> {
    return this.reader.refill();
  }

  nextBlock(): number {
    return this.reader.nextBlock();
  }

  recordAt(at: number): unknown {
    return this.reader.recordAt(at);
  }

  get line(): number {
    return this.reader.line;
  }

  get offset(): number {
    return this.reader.offset;
  }

  get text(): string {
    return this.reader.text;
  }

  get raw(): Buffer {
    return this.reader.raw;
  }

  get origin(): RecordReader['origin'] {
    return this.reader.origin;
  }

  get span(): RecordReader['span'] {
    return this.reader.span;
  }

  get passedOver(): RecordReader['passedOver'] {
    return this.reader.passedOver;
  }

  textWithout(fields: readonly string[]): string | undefined {
    return this.reader.textWithout(fields);
  }

  progress(...how: Parameters<RecordReader['progress']>): number {
    return this.reader.progress(...how);
  }

  assertProven(): void {
    this.reader.assertProven();
  }

  close(): void {
    this.reader.close();
  }
}
