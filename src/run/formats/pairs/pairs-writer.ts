import { crc32, deflateRawSync } from 'node:zlib';
import type { ByteSink } from '../../../base/files/ports.js';
import type { RecordWriter } from '../format.js';
import { BLOCK_BYTES, BlockEncoder } from './block-encoder.js';
import {
  DEFLATED,
  END_MARK,
  MAGIC,
  STORED,
  TRAILER_BYTES,
  TRAILER_CHECKSUM_AT,
  TRAILER_LENGTH_AT,
  TRAILER_MARK_AT,
  VERSION,
} from './layout.js';
import { ENDS_PER_RECORD, type PairBlock } from './pair-buffer.js';

interface WriterOptions {
  gzip?: boolean | undefined;
  /** Ends each block after this many records, however small it is. */
  blockRecords?: number;
}

export class PairsWriter implements RecordWriter<PairBlock> {
  private readonly block: BlockEncoder;
  private readonly header: Buffer;
  /** The numbers of the index, three for each block. */
  private readonly entries: number[] = [];
  private readonly gzip: boolean;

  constructor(
    private readonly sink: ByteSink,
    { gzip = false, blockRecords = BLOCK_BYTES }: WriterOptions,
  ) {
    this.gzip = gzip;
    this.block = new BlockEncoder(blockRecords);
    this.header = Buffer.from([...MAGIC, VERSION, gzip ? DEFLATED : STORED]);
    sink.write(this.header);
  }

  write(records: PairBlock): void {
    for (let next = 0; next < records.ends.length / ENDS_PER_RECORD - 1; ) {
      next = this.block.fill(records, next);
      if (this.block.isFull) this.flush();
    }
  }

  close(): void {
    const { sink, entries } = this;
    if (this.block.records > 0) this.flush();
    const end = Buffer.alloc(4 * entries.length + TRAILER_BYTES);
    for (const [index, number] of entries.entries()) end.writeUInt32LE(number, 4 * index);
    const trailer = end.subarray(-TRAILER_BYTES);
    trailer.writeUInt32LE(entries.length / 3);
    trailer.writeBigUInt64LE(BigInt(sink.size + end.length), TRAILER_LENGTH_AT);
    const checksum = crc32(end.subarray(0, TRAILER_CHECKSUM_AT - TRAILER_BYTES), crc32(this.header));
    trailer.writeUInt32LE(checksum, TRAILER_CHECKSUM_AT);
    trailer.set(END_MARK, TRAILER_MARK_AT);
    sink.write(end);
    sink.close();
  }

  private flush(): void {
    const { records } = this.block;
    const content = this.block.take();
    const stored = this.gzip ? deflateRawSync(content) : content;
    this.entries.push(stored.length, records, crc32(stored));
    this.sink.write(stored);
  }
}
