import { type Fields, Shape } from '../../../base/data/object-shape.js';
import { isScalar, kindOf, setField } from '../../../base/data/values.js';
import { PAST_LATIN1 } from '../../../base/text/utf8.js';
import type { Bytes } from './bytes.js';
import {
  CompiledShapes,
  compileReader,
  compileWriter,
  MOST_FIELDS,
  type ShapeReader,
  type ShapeWriter,
} from './compiled-shapes.js';
import {
  ARRAY,
  BIGINT,
  BUFFER,
  BYTES,
  DATE,
  DOUBLE,
  FALSE,
  INT32,
  LATIN1,
  NULL,
  OBJECT,
  TRUE,
  UNDEFINED,
  UTF16,
} from './value-tags.js';

/** Up to here a loop is faster than a call into the runtime. */
const SHORT_STRING = 24;
export const HEAD_BYTES = 5;

const isInt32 = (value: number): boolean => (value | 0) === value && !Object.is(value, -0);

export const DOUBLE_BYTES = 9;

function writeHead(out: Bytes, tag: number, count: number): void {
  out.reserve(HEAD_BYTES);
  out.bytes[out.length] = tag;
  out.view.setInt32(out.length + 1, count, true);
  out.length += HEAD_BYTES;
}

function writeShortLatin1(out: Bytes, text: string): boolean {
  out.reserve(HEAD_BYTES + text.length);
  const { bytes } = out;
  const at = out.length + HEAD_BYTES;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0xff) return false;
    bytes[at + index] = code;
  }
  writeHead(out, LATIN1, text.length);
  out.length += text.length;
  return true;
}

function writeString(out: Bytes, text: string): void {
  if (text.length <= SHORT_STRING && writeShortLatin1(out, text)) return;
  const isWide = PAST_LATIN1.test(text);
  const size = isWide ? 2 * text.length : text.length;
  writeHead(out, isWide ? UTF16 : LATIN1, size);
  out.reserve(size);
  if (isWide) out.bytes.ucs2Write(text, out.length, size);
  else out.bytes.latin1Write(text, out.length, size);
  out.length += size;
}

function writeBytes(out: Bytes, tag: number, bytes: Uint8Array): void {
  writeHead(out, tag, bytes.length);
  out.writeBytes(bytes);
}

/** A place stands for the way from the top of a value to an object. Some ways share one. */
const PLACES = 256;
const placeIn = (place: number, field: number): number => (37 * place + field + 1) & (PLACES - 1);
const writersByPlace = Array.from({ length: PLACES }, () => new CompiledShapes<ShapeWriter>(1));

function writeAnyFields(out: Bytes, fields: Fields, depth: number, place: number): void {
  const head = out.length;
  writeHead(out, OBJECT, 0);
  let count = 0;
  // V8 compiles exactly this form into direct loads, whatever the object's shape.
  for (const name in fields) {
    // biome-ignore lint/suspicious/noPrototypeBuiltins: it does not do that for Object.hasOwn
    if (!Object.prototype.hasOwnProperty.call(fields, name)) continue;
    writeString(out, name);
    writeValue(out, fields[name], depth + 1, placeIn(place, count++));
  }
  out.view.setInt32(head + 1, count, true);
}

function writeFields(out: Bytes, fields: Fields, depth: number, place: number): void {
  const writers = writersByPlace[place]!;
  if (writers.codes.length > 0 && writers.codes[0]!(out, fields, depth)) {
    writers.declinedInARow = 0;
    return;
  }
  writeAnyFields(out, fields, depth, place);
  if (writers.isDue()) writers.add(compileWriter(Object.keys(fields), writeValue, placeIn.bind(undefined, place)));
}

function writeObject(out: Bytes, value: unknown, depth: number, place: number): void {
  const kind = kindOf(value, depth);
  if (kind === 'list') {
    const list = value as unknown[];
    writeHead(out, ARRAY, list.length);
    for (let index = 0; index < list.length; index++)
      writeValue(out, list[index], depth + 1, placeIn(place, MOST_FIELDS));
  } else if (kind === 'fields') writeFields(out, value as Fields, depth, place);
  else if (kind === 'date') {
    out.writeByte(DATE);
    out.writeDouble((value as Date).getTime());
  } else writeBytes(out, Buffer.isBuffer(value) ? BUFFER : BYTES, value as Uint8Array);
}

/** If this throws, `out.length` may have moved. */
export function writeValue(out: Bytes, value: unknown, depth = 0, place = 0): void {
  if (typeof value === 'string') writeString(out, value);
  else if (typeof value === 'number') {
    if (isInt32(value)) writeHead(out, INT32, value);
    else {
      out.writeByte(DOUBLE);
      out.writeDouble(value);
    }
  } else if (value === undefined) out.writeByte(UNDEFINED);
  else if (value === null) out.writeByte(NULL);
  else if (typeof value === 'boolean') out.writeByte(value ? TRUE : FALSE);
  else if (typeof value === 'bigint') {
    const head = out.length;
    writeString(out, value.toString());
    out.bytes[head] = BIGINT;
  } else writeObject(out, value, depth, place);
}

/** Where `readNext` goes on. Reading never calls out, so one position serves all. */
const cursor = { position: 0 };

const ROOT = Shape.root();

/** `place` is the shape whose last field the value lies in. */
function readNext(source: Bytes, place: Shape): unknown {
  const tag = source.bytes[cursor.position]!;
  const start = cursor.position + 1;
  if (tag <= TRUE) {
    cursor.position = start;
    return tag === UNDEFINED ? undefined : tag === NULL ? null : tag === TRUE;
  }
  if (tag === DOUBLE || tag === DATE) {
    cursor.position = start + 8;
    const number = source.view.getFloat64(start, true);
    return tag === DATE ? new Date(number) : number;
  }
  const count = source.view.getInt32(start, true);
  cursor.position = start + 4;
  if (tag === INT32) return count;
  if (tag >= ARRAY) return tag === ARRAY ? readArray(source, count, place) : readObject(source, count, place.inner);
  const from = cursor.position;
  cursor.position += count;
  if (tag === LATIN1) return source.latin1(from, cursor.position);
  if (tag === UTF16) return source.bytes.ucs2Slice(from, cursor.position);
  if (tag === BIGINT) return BigInt(source.latin1(from, cursor.position));
  const bytes = source.bytes.subarray(from, cursor.position);
  return tag === BUFFER ? Buffer.from(bytes) : new Uint8Array(bytes);
}

function readArray(source: Bytes, count: number, place: Shape): unknown[] {
  const array: unknown[] = [];
  for (let index = 0; index < count; index++) array.push(readNext(source, place));
  return array;
}

/** Moves past a field's name only if there is a shape for it. */
function readName(source: Bytes, shape: Shape): Shape | undefined {
  const { view } = source;
  const start = cursor.position;
  const known = shape.follower(view, start);
  if (known !== undefined) {
    cursor.position += known.spellingBytes;
    return known;
  }
  const next = shape.addFollower(readNext(source, shape) as string, { view, start, end: cursor.position });
  if (next === undefined) cursor.position = start;
  return next;
}

function readAnyObject(source: Bytes, count: number, root: Shape): Fields {
  // An array that grows starts with room for seventeen.
  const values: unknown[] = new Array(count);
  let shape = root;
  let shaped = 0;
  for (; shaped < count; shaped++) {
    const next = readName(source, shape);
    if (next === undefined) break;
    shape = next;
    values[shaped] = readNext(source, shape);
  }
  const object = shape.build(values);
  for (let index = shaped; index < count; index++) {
    setField(object, readNext(source, root) as string, readNext(source, root));
  }
  return object;
}

/** The sides of a join have a shape each. */
const SHAPES_OF_A_SIZE = 3;
const readersBySize = Array.from({ length: MOST_FIELDS + 1 }, () => new CompiledShapes<ShapeReader>(SHAPES_OF_A_SIZE));
const readScalar = (source: Bytes): unknown => readNext(source, ROOT);

function readObject(source: Bytes, count: number, root: Shape): Fields {
  if (count > MOST_FIELDS) return readAnyObject(source, count, root);
  const readers = readersBySize[count]!;
  for (let at = 0; at < readers.codes.length; at++) {
    const object = readers.codes[at]!(source);
    if (object === undefined) continue;
    readers.declinedInARow = 0;
    return object;
  }
  const object = readAnyObject(source, count, root);
  if (readers.isDue() && Object.values(object).every(isScalar))
    readers.add(compileReader(Object.keys(object), writeValue, { cursor, readScalar }));
  return object;
}

export function readValue(source: Bytes, start: number): unknown {
  cursor.position = start;
  return readNext(source, ROOT);
}
