import { crc32, gzipSync } from 'node:zlib';
import type { ByteSink } from '../../../../base/files/ports.js';
import { encodeSnappy } from '../../../files/archives/snappy.js';
import type { Partition, RecordWriter } from '../../format.js';
import type { ParquetOutput } from '../options.js';
import { PARTITION_NOTE, partitionNote } from '../partition-note.js';
import { ColumnBuffer } from './column-buffer.js';
import { GROUP_BYTES, GROUP_ROWS } from './column-layout.js';
import { encodeColumn, gatherRows } from './column-pages.js';
import { columnTypeOf } from './column-types.js';
import { type ChunkFacts, footer, type GroupFacts, type NamedColumn, pageHeader } from './metadata.js';
import { type RowBlock, rowLayout } from './row-buffer.js';

const MAGIC = Buffer.from('PAR1');

/** The buffers of the writer that closed last. New ones would cost each task page faults and a full garbage collection. */
let spare: WeakRef<ColumnBuffer[]> | undefined;

/** Writes one Parquet file, a row group at a time. */
export class ParquetWriter implements RecordWriter<RowBlock> {
  private readonly columns: NamedColumn[];
  private readonly buffers: ColumnBuffer[];
  private readonly groups: GroupFacts[] = [];
  private readonly groupRows: number;
  private readonly notes: [key: string, value: string][];
  private rows = 0;
  private bytes = 0;

  constructor(
    private readonly sink: ByteSink,
    private readonly format: ParquetOutput,
    {
      groupRows = GROUP_ROWS,
      partition,
    }: { groupRows?: number; partition?: Partition<ParquetOutput> | undefined } = {},
  ) {
    this.groupRows = Math.min(groupRows, GROUP_ROWS);
    this.notes = partition ? [[PARTITION_NOTE, JSON.stringify(partitionNote(partition))]] : [];
    this.columns = Object.entries(format.columns).map(([name, type]) => ({ name, type: columnTypeOf(type) }));
    const done = spare?.deref();
    spare = undefined;
    this.buffers = this.columns.map(({ type }, index) => new ColumnBuffer(type.physical, done?.[index]));
    sink.write(MAGIC);
  }

  write(block: RowBlock): void {
    const { stride } = rowLayout(this.columns.length);
    const rows = block.table.length / stride - 1;
    const sizeAfter = (row: number): number => block.table[stride * (row + 1) - 1]!;
    for (let before = 0, last = 0; before < rows; before = last) {
      const fullAt = sizeAfter(before) + GROUP_BYTES - this.bytes;
      last = Math.min(rows, before + this.groupRows - this.rows);
      while (sizeAfter(last - 1) >= fullAt) last--;
      gatherRows(block, [before, last], this.buffers);
      this.rows += last - before;
      this.bytes += sizeAfter(last) - sizeAfter(before);
      if (this.rows === this.groupRows || this.bytes >= GROUP_BYTES) this.endGroup();
    }
  }

  close(): void {
    if (this.rows > 0) this.endGroup();
    const metadata = footer(this.columns, this.groups, this.notes);
    const length = Buffer.alloc(4);
    length.writeUInt32LE(metadata.length);
    this.sink.write(Buffer.concat([metadata, length, MAGIC]));
    this.sink.close();
    spare = new WeakRef(this.buffers);
  }

  private endGroup(): void {
    this.groups.push({ rows: this.rows, chunks: this.buffers.map((buffer) => this.writeChunk(buffer)) });
    [this.rows, this.bytes] = [0, 0];
  }

  private writeChunk(buffer: ColumnBuffer): ChunkFacts {
    const { sink, format } = this;
    const { pages, statistics } = encodeColumn(buffer);
    const start = sink.size;
    let [dataStart, bytes] = [start, 0];
    for (const { content, ...page } of pages) {
      const stored = format.gzip ? gzipSync(content) : encodeSnappy(content);
      const header = pageHeader({
        ...page,
        bytes: content.length,
        storedBytes: stored.length,
        checksum: crc32(stored),
      });
      sink.write(header);
      sink.write(stored);
      bytes += header.length + content.length;
      if (page.isDictionary) dataStart = sink.size;
    }
    return {
      codec: format.gzip ? 'GZIP' : 'SNAPPY',
      start,
      dataStart,
      bytes,
      storedBytes: sink.size - start,
      ...statistics,
    };
  }
}
