import { type Fields, Shape } from '../../../base/data/object-shape.js';
import { kindOf, setField } from '../../../base/data/values.js';
import { PAST_LATIN1 } from '../../../base/text/utf8.js';
import type { Bytes } from './bytes.js';

// A value is a tag and then: nothing; an int32; a double; or a uint32 count and that many bytes, items or fields.

const UNDEFINED = 0;
const NULL = 1;
const FALSE = 2;
const TRUE = 3;
const INT32 = 4;
const DOUBLE = 5;
const DATE = 6;
/** Text is stored as V8 holds it, so it is only copied, and half of a surrogate pair survives. */
const LATIN1 = 7;
const UTF16 = 8;
const BIGINT = 9;
const BYTES = 10;
const BUFFER = 11;
const ARRAY = 12;
const OBJECT = 13;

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

// The same place in a job's values nearly always has the same name, so each place keeps the bytes of its last one.
const PLACES = 1024;
const SPELLING_WORDS = 16;
const lastNames: string[] = new Array(PLACES).fill('');
const spellings = new Int32Array(PLACES * SPELLING_WORDS);
/** 0 until the place has had a name. */
const spellingBytes = new Uint8Array(PLACES);

function learnName(out: Bytes, name: string, place: number): void {
  const start = out.length;
  writeString(out, name);
  const size = out.length - start;
  if (size > 4 * SPELLING_WORDS) return;
  lastNames[place] = name;
  spellingBytes[place] = size;
  for (let at = 0, word = place * SPELLING_WORDS; at < size; at += 4)
    spellings[word++] = out.view.getInt32(start + at, true);
}

function repeatName(out: Bytes, place: number): void {
  const size = spellingBytes[place]!;
  out.reserve(size);
  const { view, length } = out;
  for (let at = 0, word = place * SPELLING_WORDS; at < size; at += 4)
    view.setInt32(length + at, spellings[word++]!, true);
  out.length = length + size;
}

function writeObject(out: Bytes, value: unknown, depth: number, place: number): void {
  const kind = kindOf(value, depth);
  if (kind === 'list') {
    const list = value as unknown[];
    writeHead(out, ARRAY, list.length);
    for (let index = 0; index < list.length; index++) writeValue(out, list[index], depth + 1, place);
  } else if (kind === 'fields') {
    const fields = value as Fields;
    const head = out.length;
    writeHead(out, OBJECT, 0);
    let count = 0;
    // V8 compiles exactly this form into direct loads, whatever the object's shape.
    for (const name in fields) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: it does not do that for Object.hasOwn
      if (!Object.prototype.hasOwnProperty.call(fields, name)) continue;
      const inner = (37 * place + ++count) & (PLACES - 1);
      if (lastNames[inner] === name && spellingBytes[inner] !== 0) repeatName(out, inner);
      else learnName(out, name, inner);
      writeValue(out, fields[name], depth + 1, inner);
    }
    out.view.setInt32(head + 1, count, true);
  } else if (kind === 'date') {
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
let position = 0;

const ROOT = Shape.root();

/** `place` is the shape whose last field the value lies in. */
function readNext(source: Bytes, place: Shape): unknown {
  const tag = source.bytes[position]!;
  const start = position + 1;
  if (tag <= TRUE) {
    position = start;
    return tag === UNDEFINED ? undefined : tag === NULL ? null : tag === TRUE;
  }
  if (tag === DOUBLE || tag === DATE) {
    position = start + 8;
    const number = source.view.getFloat64(start, true);
    return tag === DATE ? new Date(number) : number;
  }
  const count = source.view.getInt32(start, true);
  position = start + 4;
  if (tag === INT32) return count;
  if (tag >= ARRAY) return tag === ARRAY ? readArray(source, count, place) : readObject(source, count, place.inner);
  const from = position;
  position += count;
  if (tag === LATIN1) return source.latin1(from, position);
  if (tag === UTF16) return source.bytes.ucs2Slice(from, position);
  if (tag === BIGINT) return BigInt(source.latin1(from, position));
  const bytes = source.bytes.subarray(from, position);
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
  const start = position;
  const known = shape.follower(view, start);
  if (known !== undefined) {
    position += known.spellingBytes;
    return known;
  }
  const next = shape.addFollower(readNext(source, shape) as string, { view, start, end: position });
  if (next === undefined) position = start;
  return next;
}

function readObject(source: Bytes, count: number, root: Shape): Fields {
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

export function readValue(source: Bytes, start: number): unknown {
  position = start;
  return readNext(source, ROOT);
}
