import { createHash } from 'node:crypto';
import type { Identity } from '../../../../base/statistics/identity.js';
import type { Bytes } from '../../encoding/bytes.js';

// A member is a value of `distinct` as bytes, which are the same for equal values:
//   the number of all its bytes (uint8) | its kind (uint8) | an int32, a double, a text, or the SHA-256 of a longer text
// A piece is different members one after another, as a string of Latin-1. A key's state is a list of pieces.

const INT32 = 0;
const DOUBLE = 1;
const LATIN1 = 2;
const UTF16 = 3;
const DIGEST = 4;
const HEAD_BYTES = 2;
export const MOST_MEMBER_BYTES = 255;

/** Each of these returns where the content ends. */
function writeNumber({ bytes, view }: Bytes, at: number, number: number): number {
  const isInt32 = (number | 0) === number;
  bytes[at - 1] = isInt32 ? INT32 : DOUBLE;
  if (isInt32) view.setInt32(at, number, true);
  else view.setFloat64(at, number, true);
  return at + (isInt32 ? 4 : 8);
}

function writeDigest({ bytes }: Bytes, at: number, text: string): number {
  bytes[at - 1] = DIGEST;
  return at + createHash('sha256').update(text, 'utf16le').digest().copy(bytes, at);
}

function writeWideText(out: Bytes, at: number, text: string): number {
  const { length } = text;
  if (HEAD_BYTES + 2 * length > MOST_MEMBER_BYTES) return writeDigest(out, at, text);
  out.bytes[at - 1] = UTF16;
  for (let index = 0; index < length; index++) out.view.setUint16(at + 2 * index, text.charCodeAt(index), true);
  return at + 2 * length;
}

function writeText(out: Bytes, at: number, text: string): number {
  const { length } = text;
  if (HEAD_BYTES + length > MOST_MEMBER_BYTES) return writeDigest(out, at, text);
  const { bytes } = out;
  bytes[at - 1] = LATIN1;
  for (let index = 0; index < length; index++) {
    const unit = text.charCodeAt(index);
    if (unit > 0xff) return writeWideText(out, at, text);
    bytes[at + index] = unit;
  }
  return at + length;
}

export function writeMember(out: Bytes, identity: Identity): void {
  out.reserve(MOST_MEMBER_BYTES);
  const start = out.length;
  const at = start + HEAD_BYTES;
  out.length = typeof identity === 'number' ? writeNumber(out, at, identity) : writeText(out, at, identity);
  out.bytes[start] = out.length - start;
}

export function countMembers(piece: string): number {
  let count = 0;
  for (let at = 0; at < piece.length; at += piece.charCodeAt(at)) count++;
  return count;
}
