import type { RecordBuffer, RecordWriter } from './format.js';

/** A record as plain data. Its length is about its size. */
export type Encoded = { length: number };

/** What holding a short record costs beside its content. */
const RECORD_OVERHEAD = 32;

/** The buffer of a format that cannot encode in place, since a record's bytes depend on those around it. */
export class RecordList<E extends Encoded> implements RecordBuffer<E[]> {
  size = 0;
  private records: E[] = [];
  private markedSize = 0;
  private markedCount = 0;

  constructor(private readonly encode: (key: unknown, value: unknown) => E) {}

  add(key: unknown, value: unknown): void {
    const record = this.encode(key, value);
    this.records.push(record);
    this.size += record.length + RECORD_OVERHEAD;
  }

  mark(): void {
    this.markedSize = this.size;
    this.markedCount = this.records.length;
  }

  cutBack(): void {
    this.size = this.markedSize;
    this.records.length = this.markedCount;
  }

  take(): E[] {
    const { records } = this;
    this.records = [];
    this.size = 0;
    return records;
  }
}

/** Gives the blocks of a `RecordList` to a writer of single records. */
export function oneByOne<E>(writer: RecordWriter<E>): RecordWriter<E[]> {
  return {
    write(records) {
      for (const record of records) writer.write(record);
    },
    close: () => writer.close(),
  };
}
