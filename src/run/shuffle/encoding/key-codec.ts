import type { Key, ScalarKey } from '../../../base/data/values.js';
import { isPlainObject } from '../../../base/data/values.js';
import { invalidValue, MaptallyError, misuse } from '../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../base/settings/limits.js';
import { phrase, plain, quoted } from '../../../base/text/phrase.js';
import { describeValue } from '../../../base/text/printable.js';
import type { Bytes } from './bytes.js';

// Keys are encoded so that byte order is key order, and no key is the start of another:
//   null, false, true   the tag
//   number, bigint      tag | the nearest double, big-endian, with bits flipped to sort | what a bigint differs from
//                       it by: 0x80 for nothing, else 0x80 ± a length and that many bytes, inverted if negative
//   string              tag | UTF-8, with 00 as 01 01 and 01 as 01 02 | 00
//   tuple               tag | its elements | 00

export const END = 0;
export const ESCAPE = 1;
const ESCAPED = new RegExp(`${String.fromCharCode(ESCAPE)}.`, 'gs');
const NULL = 1;
const FALSE = 2;
export const TRUE = 3;
export const NUMBER = 4;
export const STRING = 5;
export const TUPLE = 6;
const NO_REMAINDER = 0x80;
/** Up to here a loop is faster than a call into the runtime. */
const SHORT_STRING = 32;

function halfSurrogate(key: string): MaptallyError {
  return invalidValue(
    phrase`The key ${quoted(key)} holds half of a surrogate pair.`,
    phrase`Cut text between characters, as [...text] does, or call toWellFormed().`,
  );
}

/** Writes a UTF-16 unit that is no surrogate, and returns where it ends. */
function writeUnit(bytes: Uint8Array, at: number, unit: number): number {
  if (unit > ESCAPE && unit < 0x80) {
    bytes[at] = unit;
    return at + 1;
  }
  if (unit < 0x800) {
    bytes[at] = unit <= ESCAPE ? ESCAPE : 0xc0 | (unit >> 6);
    bytes[at + 1] = unit <= ESCAPE ? unit + 1 : 0x80 | (unit & 0x3f);
    return at + 2;
  }
  bytes[at] = 0xe0 | (unit >> 12);
  bytes[at + 1] = 0x80 | ((unit >> 6) & 0x3f);
  bytes[at + 2] = 0x80 | (unit & 0x3f);
  return at + 3;
}

function writeEachCharacter(out: Bytes, key: string): void {
  out.reserve(3 * key.length + 2);
  const { bytes } = out;
  let at = out.length;
  bytes[at++] = STRING;
  for (let index = 0; index < key.length; index++) {
    const unit = key.charCodeAt(index);
    if ((unit & 0xf800) !== 0xd800) at = writeUnit(bytes, at, unit);
    else if (key.codePointAt(index)! > 0xffff) at += bytes.utf8Write(key.slice(index, ++index + 1), at, 4);
    else throw halfSurrogate(key);
  }
  bytes[at++] = END;
  out.length = at;
}

function writeLongString(out: Bytes, key: string): void {
  out.writeByte(STRING);
  if (out.writeUtf8(key) !== key.length && !key.isWellFormed()) throw halfSurrogate(key);
  out.writeByte(END);
}

function writeString(out: Bytes, key: string): void {
  if (key.length <= SHORT_STRING || key.includes('\0') || key.includes('\u0001')) writeEachCharacter(out, key);
  else writeLongString(out, key);
}

function writeNumber(out: Bytes, key: number): void {
  out.reserve(10);
  const { bytes, view, length: at } = out;
  bytes[at] = NUMBER;
  // Adding 0 turns -0 into 0.
  view.setFloat64(at + 1, key + 0);
  const flip = key < 0 ? -1 : 0;
  view.setInt32(at + 1, view.getInt32(at + 1) ^ (flip | 0x80000000));
  view.setInt32(at + 5, view.getInt32(at + 5) ^ flip);
  bytes[at + 9] = NO_REMAINDER;
  out.length = at + 10;
}

function writeBigint(out: Bytes, key: bigint): void {
  const nearest = Number(key);
  if (Math.abs(nearest) > 2 ** LIMITS.keyBits) {
    throw new MaptallyError('LIMIT_EXCEEDED', phrase`A bigint key has more than ${plain(LIMITS.keyBits)} bits.`, {
      advice: phrase`Emit it as text.`,
    });
  }
  writeNumber(out, nearest);
  const remainder = Number.isSafeInteger(nearest) ? 0n : key - BigInt(nearest);
  if (remainder === 0n) return;
  const negative = remainder < 0n;
  const hex = (negative ? -remainder : remainder).toString(16);
  const digits = Buffer.from(hex.length % 2 === 0 ? hex : `0${hex}`, 'hex');
  out.bytes[out.length - 1] = NO_REMAINDER + (negative ? -digits.length : digits.length);
  out.writeBytes(negative ? digits.map((byte) => ~byte) : digits);
}

function writeScalar(out: Bytes, key: unknown, whole: unknown): void {
  if (typeof key === 'string') writeString(out, key);
  else if (typeof key === 'number' && !Number.isNaN(key)) writeNumber(out, key);
  else if (typeof key === 'bigint') writeBigint(out, key);
  else if (typeof key === 'boolean') out.writeByte(key ? TRUE : FALSE);
  else if (key === null) out.writeByte(NULL);
  else {
    // A record may lack a field, but no record makes a promise, a row or a function.
    const isData =
      typeof key === 'number' ||
      key === undefined ||
      Array.isArray(key) ||
      (typeof key === 'object' && isPlainObject(key));
    throw (isData ? invalidValue : misuse)(
      phrase`A key cannot be ${describeValue(whole)}.`,
      phrase`A key is a string, a number other than NaN, a bigint, a boolean, null, or a flat array of them.`,
    );
  }
}

/** If this throws, `out.length` may have moved. */
export function writeKey(out: Bytes, key: unknown): void {
  if (typeof key === 'string') writeString(out, key);
  else if (Array.isArray(key)) {
    out.writeByte(TUPLE);
    for (let index = 0; index < key.length; index++) writeScalar(out, key[index], key);
    out.writeByte(END);
  } else writeScalar(out, key, key);
}

/** Where the scalar that starts at `start` ends. */
export function scalarEnd({ bytes }: Bytes, start: number): number {
  if (bytes[start] === NUMBER) return start + 10 + Math.abs(bytes[start + 9]! - NO_REMAINDER);
  let at = start + 1;
  if (bytes[start] === STRING) while (bytes[at++] !== END);
  return at;
}

/** Where the first `count` elements of the tuple at `start` end. */
export function prefixEnd(source: Bytes, start: number, count: number): number {
  let at = start + 1;
  for (let element = 0; element < count; element++) at = scalarEnd(source, at);
  return at;
}

/** Whether the key between `start` and `end` is null, or a tuple with a null. `end` may be that of a prefix. */
export function holdsNull(source: Bytes, start: number, end: number): boolean {
  if (source.bytes[start] !== TUPLE) return source.bytes[start] === NULL;
  for (let at = start + 1; at < end; at = scalarEnd(source, at)) if (source.bytes[at] === NULL) return true;
  return false;
}

const doubleBits = new DataView(new ArrayBuffer(8));

/** A number, unless only a bigint can hold it. */
export function readNumber({ bytes, view }: Bytes, start: number): number | bigint {
  const flip = bytes[start + 1]! < 0x80 ? -1 : 0;
  doubleBits.setInt32(0, view.getInt32(start + 1) ^ (flip | 0x80000000));
  doubleBits.setInt32(4, view.getInt32(start + 5) ^ flip);
  const nearest = doubleBits.getFloat64(0);
  const length = bytes[start + 9]! - NO_REMAINDER;
  if (length === 0) return nearest;
  const digits = BigInt(`0x${bytes.toString('hex', start + 10, start + 10 + Math.abs(length))}`);
  return BigInt(nearest) + (length > 0 ? digits : -BigInt.asUintN(-8 * length, ~digits));
}

/** Whether four bytes of a string are all ASCII, and none is an escape or its end. */
const isPlainWord = (word: number): boolean => (((word - 0x02020202) | word) & 0x80808080) === 0;

function readString(source: Bytes, start: number, end: number): string {
  const { bytes, view } = source;
  let at = start;
  while (at + 4 <= end && isPlainWord(view.getInt32(at, true))) at += 4;
  while (at < end && bytes[at]! > ESCAPE && bytes[at]! < 0x80) at++;
  if (at === end) return source.latin1(start, end);
  const text = bytes.utf8Slice(start, end);
  return text.includes('\u0001') ? text.replace(ESCAPED, (pair) => String.fromCharCode(pair.charCodeAt(1) - 1)) : text;
}

function readScalar(source: Bytes, start: number, end: number): ScalarKey {
  const tag = source.bytes[start];
  if (tag === STRING) return readString(source, start + 1, end - 1);
  if (tag === NUMBER) return readNumber(source, start);
  return tag === NULL ? null : tag === TRUE;
}

/** The key between `start` and `end`; for a tuple, `end` may also be that of a prefix. */
export function readKey(source: Bytes, start: number, end: number): Key {
  if (source.bytes[start] !== TUPLE) return readScalar(source, start, end);
  const tuple: ScalarKey[] = [];
  for (let at = start + 1; at < end && source.bytes[at] !== END; ) {
    const next = scalarEnd(source, at);
    tuple.push(readScalar(source, at, next));
    at = next;
  }
  return tuple;
}
