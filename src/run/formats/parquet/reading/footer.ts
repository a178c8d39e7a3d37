import type { CompressionCodec, ParquetType, SchemaElement } from 'hyparquet';
import { CompressionCodecs, ParquetTypes } from 'hyparquet/src/constants.js';
import { parquetMetadata } from 'hyparquet/src/metadata.js';
import { readZigZagBigInt } from 'hyparquet/src/thrift.js';
import { type MaptallyError, unreadableInput } from '../../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../../base/text/phrase.js';
import { otherFormat } from '../../binary/other-format.js';
import { Damage, StoredFile, Unsupported } from '../../binary/stored-file.js';
import type { ReadRequest } from '../../format.js';
import { HEAD_BYTES } from '../../text/binary-files.js';
import { ThriftCursor } from './thrift-cursor.js';

//   file = PAR1 | row groups, each with a chunk for every column | footer | the footer's length (uint32) | PAR1

const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';
const TRAILER_BYTES = 8;
/** One read of this much finds most footers whole. */
const TAIL_BYTES = 64 * 1024;
const MOST_FOOTER_BYTES = 256 * 2 ** 20;

/** Before 1.2.9, parquet-mr left the header of a dictionary's page out of the size of its chunk. */
const OMITS_DICTIONARY_HEADER = /^parquet-mr($| version (0\.|1\.[01]\.|1\.2\.[0-8]\b))/;
const DICTIONARY_HEADER_BYTES = 100;

// The numbers of fields, here and below, are those of `parquet.thrift`.
const FILE_ROW_GROUPS = 4;
const GROUP_CHUNKS = 1;
const GROUP_ROWS = 3;
const EMPTY_LIST = Buffer.of(0x0c);

/** One leaf of the schema in one row group. */
export interface Chunk {
  type: ParquetType | undefined;
  name: string;
  codec: CompressionCodec | undefined;
  entries: number;
  /** Before and after compression. */
  bytes: number;
  storedBytes: number;
  start: number;
  /** As far as its statistics tell. */
  isAllNull: boolean;
  /** How far its last page may reach past `storedBytes`. */
  slackBytes: number;
}

export interface RowGroup {
  /** From 0 at the top of the file. */
  firstRow: number;
  rows: number;
  /** About where it starts. The positions of a file's row groups always grow, so splits can own them by these. */
  position: number;
  /** There is one for each leaf of the schema. */
  chunk(leaf: number): Chunk;
}

export interface Footer {
  schema: SchemaElement[];
  /** Those that have rows. */
  groups: RowGroup[];
  /** What its writer calls itself, and the keys and values that it has left. */
  writer: string;
  notes: ReadonlyMap<string, string>;
}

/** A process mostly reads several splits of one file in a row, and a large footer takes long to parse. */
let lastParsed: { bytes: Buffer; footer: Footer } | undefined;

function chunkAt(footer: Buffer, offset: number | undefined): Omit<Chunk, 'slackBytes'> {
  if (offset === undefined) throw new Damage('a row group lacks a column');
  const { field_1: path, field_3: own, field_8: encryption } = new ThriftCursor(footer.subarray(offset)).structure();
  if (encryption) throw new Unsupported('is encrypted');
  if (path?.length > 0) throw new Unsupported('keeps its columns in other files');
  const [data, dictionary] = [Number(own.field_9), Number(own.field_11 ?? 0)];
  return {
    type: ParquetTypes[own.field_1],
    name: String(Buffer.from(own.field_3.at(-1))),
    codec: CompressionCodecs[own.field_4],
    entries: Number(own.field_5),
    bytes: Number(own.field_6),
    storedBytes: Number(own.field_7),
    start: dictionary > 0 && (dictionary < data || data === 0) ? dictionary : data,
    isAllNull: own.field_12?.field_3 === own.field_5,
  };
}

/** Nearly all of a footer describes chunks. This only notes where each is described. */
function rowGroupsFrom(cursor: ThriftCursor, slackBytes: () => number): RowGroup[] {
  let [firstRow, position] = [0, 0];
  return cursor.list(() => {
    let rows = -1;
    let offsets: number[] = [];
    const noteChunk = (): number => {
      const { offset } = cursor;
      cursor.skip();
      return offset;
    };
    cursor.fields((id) => {
      if (id === GROUP_CHUNKS) offsets = cursor.list(noteChunk);
      else if (id === GROUP_ROWS) rows = Number(readZigZagBigInt(cursor));
      else return false;
      return true;
    });
    if (rows < 0) throw new Damage('a row group has no number of rows');
    const first = offsets.length > 0 ? new ThriftCursor(cursor.bytes.subarray(offsets[0])).structure() : {};
    position = Math.max(position + 1, Number(first.field_3?.field_9) || 0, MAGIC.length);
    firstRow += rows;
    const chunk = (index: number): Chunk => ({ ...chunkAt(cursor.bytes, offsets[index]), slackBytes: slackBytes() });
    return { firstRow: firstRow - rows, rows, position, chunk };
  });
}

function parseFooter(bytes: Buffer): Footer {
  const cursor = new ThriftCursor(bytes);
  let groups: RowGroup[] = [];
  let rest = bytes;
  cursor.fields((id) => {
    if (id !== FILE_ROW_GROUPS) return false;
    const before = bytes.subarray(0, cursor.offset);
    groups = rowGroupsFrom(cursor, () => (OMITS_DICTIONARY_HEADER.test(writer) ? DICTIONARY_HEADER_BYTES : 0));
    rest = Buffer.concat([before, EMPTY_LIST, bytes.subarray(cursor.offset)]);
    rest.writeUInt32LE(rest.length - TRAILER_BYTES, rest.length - TRAILER_BYTES);
    return true;
  });
  const { schema, num_rows: rows, ...more } = parquetMetadata(rest, { geoparquet: false });
  const writer = more.created_by ?? '';
  const notes = new Map(more.key_value_metadata?.map(({ key, value }) => [key, value ?? '']));
  // Some early writers left the file's own count at 0.
  if (rows !== 0n && Number(rows) !== groups.reduce((all, group) => all + group.rows, 0))
    throw new Damage('its counts of rows disagree');
  return { schema, writer, notes, groups: groups.filter((group) => group.rows > 0) };
}

async function notParquet(file: StoredFile): Promise<MaptallyError> {
  const path = plain(file.path);
  const head = await file.read(0, Math.min(file.bytes, HEAD_BYTES));
  const start = head.toString('latin1');
  if (MAGIC.startsWith(start.slice(0, 4)) || start.startsWith(ENCRYPTED_MAGIC)) {
    return unreadableInput(
      phrase`The Parquet file ${path} is ${plain(file.bytes === 0 ? 'empty' : 'cut short')}: it has no footer.`,
      phrase`Get a whole copy, or wait until it has been written.`,
    );
  }
  return otherFormat(file, head);
}

async function readFooter(file: StoredFile): Promise<Footer> {
  const tailBytes = Math.min(file.bytes, TAIL_BYTES);
  const tail = await file.read(file.bytes - tailBytes, tailBytes);
  const magic = file.bytes < MAGIC.length + TRAILER_BYTES ? '' : tail.toString('latin1', tailBytes - MAGIC.length);
  if (magic === ENCRYPTED_MAGIC) throw new Unsupported('is encrypted');
  if (magic !== MAGIC) throw await notParquet(file);
  const length = tail.readUInt32LE(tailBytes - TRAILER_BYTES) + TRAILER_BYTES;
  if (length > file.bytes - MAGIC.length) throw new Damage('its footer is longer than the file');
  if (length > MOST_FOOTER_BYTES) throw new Unsupported(`has a footer of over ${MOST_FOOTER_BYTES / 2 ** 20} MiB`);
  const bytes = length <= tailBytes ? tail.subarray(-length) : await file.read(file.bytes - length, length);
  if (!lastParsed?.bytes.equals(bytes)) lastParsed = { bytes, footer: parseFooter(bytes) };
  return lastParsed.footer;
}

/** The file stays open if `use` succeeds. */
export async function withFooter<Result>(
  request: ReadRequest,
  use: (footer: Footer, file: StoredFile) => Result,
): Promise<Result> {
  const file = new StoredFile('Parquet', request);
  try {
    return use(await readFooter(file), file);
  } catch (error) {
    file.close();
    throw file.explain(error);
  }
}

export const lookAtFooter = <Result>(request: ReadRequest, use: (footer: Footer) => Result): Promise<Result> =>
  withFooter(request, (footer, file) => {
    const result = use(footer);
    file.close();
    return result;
  });
