// Snappy's raw format is a row of elements. The two low bits of an element's first byte tell its kind, and the other six:
//   0  literal bytes: their count less one or, from 60 on, how many bytes that count has, plus 59
//   1  a copy of 4 to 11 bytes: its length less four, and the three high bits of a distance whose low byte follows
//   2  a copy: its length less one. A distance of two bytes follows.
//   3  the same, with a distance of four bytes

const VECTOR_BYTES: u32 = 16;
const FIRST_LONG_LITERAL: u32 = 60;

/** It may write up to a vector too much, which the next element overwrites. */
function copyVectors(to: u32, from: u32, length: u32): void {
  for (let at: u32 = 0; at < length; at += VECTOR_BYTES) v128.store(to + at, v128.load(from + at));
}

/** Decodes the elements from `at` to `end`. Returns whether they give exactly the bytes from `start` to `limit`. */
export function decode(at: u32, end: u32, start: u32, limit: u32): bool {
  let out = start;
  while (at < end) {
    const head: u32 = load<u8>(at++);
    const kind = head & 3;
    let lessOne = head >> 2;
    if (kind === 0) {
      if (lessOne >= FIRST_LONG_LITERAL) {
        const countBytes = lessOne - FIRST_LONG_LITERAL + 1;
        lessOne = load<u32>(at) & (u32.MAX_VALUE >> (32 - 8 * countBytes));
        at += countBytes;
      }
      if (at > end || lessOne >= end - at || lessOne >= limit - out) return false;
      copyVectors(out, at, lessOne + 1);
      at += lessOne + 1;
    } else {
      const distance: u32 = kind === 1 ? ((head >> 5) << 8) | load<u8>(at) : kind === 2 ? load<u16>(at) : load<u32>(at);
      if (kind === 1) lessOne = (lessOne & 7) + 3;
      at += 1 << (kind - 1);
      if (distance === 0 || distance > out - start || lessOne >= limit - out) return false;
      if (distance >= VECTOR_BYTES) copyVectors(out, out - distance, lessOne + 1);
      else for (let to = out; to <= out + lessOne; to++) store<u8>(to, load<u8>(to - distance));
    }
    out += lessOne + 1;
  }
  return at === end && out === limit;
}

/** Copies are sought within a fragment, so that a place in it, and a distance, fit in two bytes. */
const FRAGMENT_BYTES: u32 = 1 << 16;
const TABLE_BITS: u32 = 14;
const LEAST_COPY: u32 = 4;
const MOST_COPY: u32 = 64;
/** After each 2^5 bytes in which nothing was found, the search takes longer steps. */
const PATIENCE_BITS: u32 = 5;

function writeLiteral(out: u32, from: u32, length: u32): u32 {
  if (length === 0) return out;
  const isShort = length <= FIRST_LONG_LITERAL;
  store<u32>(out, isShort ? (length - 1) << 2 : ((FIRST_LONG_LITERAL + 1) << 2) | ((length - 1) << 8));
  out += isShort ? 1 : 3;
  copyVectors(out, from, length);
  return out + length;
}

function writeCopy(out: u32, distance: u32, length: u32): u32 {
  for (; length > MOST_COPY; length -= MOST_COPY, out += 3)
    store<u32>(out, 2 | ((MOST_COPY - 1) << 2) | (distance << 8));
  const isShort = length - LEAST_COPY < 8 && distance < 2048;
  const head = isShort ? 1 | ((length - LEAST_COPY) << 2) | ((distance >> 8) << 5) : 2 | ((length - 1) << 2);
  store<u32>(out, head | (distance << 8));
  return out + (isShort ? 2 : 3);
}

/** How many bytes from `at` to `end` repeat those from `earlier` on. What lies past `end` has no say. */
function repeatLength(earlier: u32, at: u32, end: u32): u32 {
  for (let length: u32 = 0; length < end - at; length += 8) {
    const difference = load<u64>(earlier + length) ^ load<u64>(at + length);
    if (difference !== 0) return min(length + (u32(ctz(difference)) >> 3), end - at);
  }
  return end - at;
}

/** The table has the last place of some four bytes, by their hash. */
function encodeFragment(start: u32, end: u32, table: u32, out: u32): u32 {
  const bits = min<u32>(32 - clz(end - start), TABLE_BITS);
  memory.fill(table, 0, 2 << bits);
  let written = start;
  for (let at = start + 1; at + LEAST_COPY <= end; ) {
    const word = load<u32>(at);
    const slot = table + 2 * ((word * 0x9e3779b1) >> (32 - bits));
    const earlier = start + load<u16>(slot);
    store<u16>(slot, at - start);
    if (load<u32>(earlier) === word) {
      const length = repeatLength(earlier, at, end);
      out = writeCopy(writeLiteral(out, written, at - written), at - earlier, length);
      at += length;
      written = at;
    } else at += 1 + ((at - written) >> PATIENCE_BITS);
  }
  return writeLiteral(out, written, end - written);
}

/** Writes the chunk for the bytes from `start` to `end`, and returns where it ends. The table needs 32 KiB. */
export function encode(start: u32, end: u32, table: u32, out: u32): u32 {
  let size = end - start;
  for (; size > 0x7f; size >>= 7) store<u8>(out++, size | 0x80);
  store<u8>(out++, size);
  for (; start < end; start += FRAGMENT_BYTES)
    out = encodeFragment(start, min(start + FRAGMENT_BYTES, end), table, out);
  return out;
}
