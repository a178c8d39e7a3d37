import { gzipSync } from 'node:zlib';
import type { Format } from '../../job/formats.js';
import type { ByteSink } from '../../storage/ports.js';
import { type RecordFormat, recordFormat } from './record-formats.js';

const FLUSH_CHARACTERS = 64 * 1024;
/** Each flush is a gzip member of its own, so that the file can be cut back to any of them. */
const GZIP_FLUSH_CHARACTERS = 1024 * 1024;

/** Writes one part file. Records are joined as strings and encoded a block at a time, which halves the cost. */
export class PartWriter {
  records = 0;
  private readonly format: RecordFormat;
  private readonly flushAt: number;
  private readonly scratch: Buffer;
  private pending: string;
  /** What was pending at the mark, until it is written; from then on `markedSize` tells where the mark is. */
  private markedText: string | undefined = undefined;
  private markedSize = 0;
  private markedRecords = 0;

  constructor(
    readonly sink: ByteSink,
    format: Format,
    private readonly gzip: boolean,
  ) {
    this.format = recordFormat(format);
    this.pending = this.format.header;
    this.flushAt = gzip ? GZIP_FLUSH_CHARACTERS : FLUSH_CHARACTERS;
    this.scratch = Buffer.allocUnsafeSlow(4 * this.flushAt);
  }

  add(key: unknown, value: unknown): void {
    this.pending += `${this.format.text(key, value)}\n`;
    this.records++;
    if (this.pending.length >= this.flushAt) this.flush();
  }

  mark(): void {
    this.markedText = this.pending;
    this.markedRecords = this.records;
  }

  /** Takes back everything since `mark`. */
  rollBack(): void {
    if (this.markedText === undefined) this.sink.truncate(this.markedSize);
    this.pending = this.markedText ?? '';
    this.records = this.markedRecords;
  }

  close(): void {
    this.write(this.pending);
    if (this.gzip && this.sink.size === 0) this.sink.write(gzipSync(''));
    this.sink.close();
  }

  private flush(): void {
    const beforeMark = this.markedText ?? '';
    this.write(beforeMark);
    if (this.markedText !== undefined) this.markedSize = this.sink.size;
    this.markedText = undefined;
    this.write(this.pending.slice(beforeMark.length));
    this.pending = '';
  }

  private write(text: string): void {
    if (text === '') return;
    const fits = 3 * text.length <= this.scratch.length;
    const bytes = fits ? this.scratch.subarray(0, this.scratch.write(text)) : Buffer.from(text);
    this.sink.write(this.gzip ? gzipSync(bytes) : bytes);
  }
}
