import type { CompressionCodec, Encoding } from 'hyparquet';
import {
  CompressionCodecs,
  ConvertedTypes,
  Encodings,
  FieldRepetitionTypes,
  PageTypes,
  ParquetTypes,
} from 'hyparquet/src/constants.js';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { serializeTCompactProtocol } from 'hyparquet-writer/src/thrift.js';
import { RELEASE } from '../../../../base/settings/release.js';
import { type ColumnType, WIDE_BYTES } from './column-types.js';

// The structures of `parquet.thrift`, by the numbers of their fields. A number is written in 32 bits, a bigint in 64.

export interface NamedColumn {
  name: string;
  type: ColumnType;
}

export interface PageFacts {
  isDictionary: boolean;
  entries: number;
  encoding: Encoding;
  bytes: number;
  storedBytes: number;
  checksum: number;
}

export interface ChunkFacts {
  codec: CompressionCodec;
  /** Where its first page starts, and its first page of data. A dictionary lies between them. */
  start: number;
  dataStart: number;
  bytes: number;
  storedBytes: number;
  nulls: number;
  /** Given for doubles. */
  nans?: number | undefined;
  min?: Buffer;
  max?: Buffer;
}

export interface GroupFacts {
  rows: number;
  chunks: ChunkFacts[];
}

const RLE = Encodings.indexOf('RLE');

function serialized(structure: Parameters<typeof serializeTCompactProtocol>[1]): Uint8Array {
  const writer = new ByteWriter(64);
  serializeTCompactProtocol(writer, structure);
  return writer.getBytes();
}

export function pageHeader({ isDictionary, entries, encoding, bytes, storedBytes, checksum }: PageFacts): Uint8Array {
  const content = { field_1: entries, field_2: Encodings.indexOf(encoding) };
  return serialized({
    field_1: PageTypes.indexOf(isDictionary ? 'DICTIONARY_PAGE' : 'DATA_PAGE'),
    field_2: bytes,
    field_3: storedBytes,
    field_4: checksum | 0,
    ...(isDictionary ? { field_7: content } : { field_5: { ...content, field_3: RLE, field_4: RLE } }),
  });
}

const schemaElement = ({ name, type: { physical, converted, decimal, logical } }: NamedColumn): object => ({
  field_1: ParquetTypes.indexOf(physical),
  field_2: physical === 'FIXED_LEN_BYTE_ARRAY' ? WIDE_BYTES : undefined,
  field_3: FieldRepetitionTypes.indexOf('OPTIONAL'),
  field_4: name,
  field_6: converted && ConvertedTypes.indexOf(converted),
  field_7: decimal?.scale,
  field_8: decimal?.precision,
  field_10: logical,
});

function columnChunk(chunk: ChunkFacts, { name, type }: NamedColumn, rows: number): object {
  const hasDictionary = chunk.dataStart > chunk.start;
  const encodings: Encoding[] = hasDictionary ? ['PLAIN', 'RLE', 'RLE_DICTIONARY'] : ['PLAIN', 'RLE'];
  const statistics = { field_3: BigInt(chunk.nulls), field_5: chunk.max, field_6: chunk.min };
  const nans = chunk.nans === undefined ? undefined : BigInt(chunk.nans);
  const metadata = {
    field_1: ParquetTypes.indexOf(type.physical),
    field_2: encodings.map((encoding) => Encodings.indexOf(encoding)),
    field_3: [name],
    field_4: CompressionCodecs.indexOf(chunk.codec),
    field_5: BigInt(rows),
    field_6: BigInt(chunk.bytes),
    field_7: BigInt(chunk.storedBytes),
    field_9: BigInt(chunk.dataStart),
    field_11: hasDictionary ? BigInt(chunk.start) : undefined,
    field_12: { ...statistics, ...(chunk.min && { field_7: true, field_8: true }), field_9: nans },
  };
  return { field_2: 0n, field_3: metadata };
}

const sum = (numbers: number[]): bigint => BigInt(numbers.reduce((all, number) => all + number, 0));

export function footer(
  columns: readonly NamedColumn[],
  groups: readonly GroupFacts[],
  notes: readonly [key: string, value: string][],
): Uint8Array {
  const rowGroup = ({ rows, chunks }: GroupFacts): object => ({
    field_1: chunks.map((chunk, index) => columnChunk(chunk, columns[index]!, rows)),
    field_2: sum(chunks.map(({ bytes }) => bytes)),
    field_3: BigInt(rows),
    field_5: BigInt(chunks[0]?.start ?? 0),
    field_6: sum(chunks.map(({ storedBytes }) => storedBytes)),
  });
  return serialized({
    field_1: 1,
    field_2: [{ field_4: 'schema', field_5: columns.length }, ...columns.map(schemaElement)],
    field_3: sum(groups.map(({ rows }) => rows)),
    field_4: groups.map(rowGroup),
    field_5: notes.length > 0 ? notes.map(([key, value]) => ({ field_1: key, field_2: value })) : undefined,
    field_6: `maptally version ${RELEASE} (build release)`,
    // Without this order for each column, readers do not trust its statistics.
    field_7: columns.map(() => ({ field_1: {} })),
  });
}
