import { crc32, gzipSync } from 'node:zlib';
import type { ByteSink } from '../../../../base/files/ports.js';
import { encodeSnappy } from '../../../files/archives/snappy.js';
import type { Partition, RecordWriter } from '../../format.js';
import type { ParquetOutput } from '../options.js';
import { PARTITION_NOTE, partitionNote } from '../partition-note.js';
import { ColumnBuffer } from './column-buffer.js';
import { GROUP_BYTES, GROUP_ROWS } from './column-layout.js';
import { encodeColumn } from './column-pages.js';
import { columnTypeOf } from './column-types.js';
import { type ChunkFacts, footer, type GroupFacts, type NamedColumn, pageHeader } from './metadata.js';
import type { EncodedRow } from './row-encoder.js';

const MAGIC = Buffer.from('PAR1');
/** Buffers start small, since a partition may have only a few rows. */
const FIRST_ROWS = 32;
const GROWTH = 4;

/** Writes one Parquet file, a row group at a time. */
export class ParquetWriter implements RecordWriter<EncodedRow> {
  private readonly columns: NamedColumn[];
  private readonly buffers: ColumnBuffer[];
  private readonly groups: GroupFacts[] = [];
  private readonly groupRows: number;
  private readonly notes: [key: string, value: string][];
  private room = 0;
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
    this.groupRows = groupRows;
    this.notes = partition ? [[PARTITION_NOTE, JSON.stringify(partitionNote(partition))]] : [];
    this.columns = Object.entries(format.columns).map(([name, type]) => ({ name, type: columnTypeOf(type) }));
    this.buffers = this.columns.map(({ type }) => new ColumnBuffer(type.physical));
    sink.write(MAGIC);
  }

  write({ cells, length }: EncodedRow): void {
    const { buffers, rows } = this;
    if (rows === this.room) this.makeRoom();
    for (let index = 0; index < buffers.length; index++) {
      const cell = cells[index]!;
      if (typeof cell === 'number') buffers[index]!.numbers[rows] = cell;
      else buffers[index]!.add(rows, cell);
    }
    this.bytes += length;
    if (++this.rows === Math.min(this.groupRows, GROUP_ROWS) || this.bytes >= GROUP_BYTES) this.endGroup();
  }

  close(): void {
    if (this.rows > 0) this.endGroup();
    const metadata = footer(this.columns, this.groups, this.notes);
    const length = Buffer.alloc(4);
    length.writeUInt32LE(metadata.length);
    this.sink.write(Buffer.concat([metadata, length, MAGIC]));
    this.sink.close();
  }

  private makeRoom(): void {
    this.room = Math.max(FIRST_ROWS, GROWTH * this.room);
    for (const buffer of this.buffers) buffer.makeRoom(this.room);
  }

  private endGroup(): void {
    this.groups.push({ rows: this.rows, chunks: this.buffers.map((buffer) => this.writeChunk(buffer)) });
    [this.rows, this.bytes] = [0, 0];
  }

  private writeChunk(buffer: ColumnBuffer): ChunkFacts {
    const { sink, format } = this;
    const { pages, statistics } = encodeColumn(buffer.gathered(this.rows), buffer.physical);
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
    buffer.clear();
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
