import type { Key, ScalarKey } from '../../../base/data/values.js';
import type { Bytes } from './bytes.js';
import { KEY_LENGTH_AT, PAIR_HEAD_BYTES, REST_LENGTH_AT } from './pair-layout.js';

// `1` and `1n` are one key, so their bytes are the same. The hint, present only if the key held bigints, says which
// elements those were: 0xff | count (uint32) | each position (uint32).

const HINT = 0xff;

/** Returns where the pair starts. Write its key next. */
export function startPair(out: Bytes): number {
  out.reserve(PAIR_HEAD_BYTES);
  out.length += PAIR_HEAD_BYTES;
  return out.length - PAIR_HEAD_BYTES;
}

export function finishPair(out: Bytes, start: number, keyEnd: number): void {
  out.view.setUint32(start + KEY_LENGTH_AT, keyEnd - start - PAIR_HEAD_BYTES, true);
  out.view.setUint32(start + REST_LENGTH_AT, out.length - keyEnd, true);
}

export const keyLength = (view: DataView, pair: number): number => view.getInt32(pair + KEY_LENGTH_AT, true);

/** So many elements of a tuple have a bit in the mask of `bigintsOf`. */
const MARKED_ELEMENTS = 31;

/** A bit for each element that is a bigint, where a scalar is one element. Negative if a later one is. */
export function bigintsOf(key: unknown): number {
  if (!Array.isArray(key)) return typeof key === 'bigint' ? 1 : 0;
  let mask = 0;
  for (let at = 0; at < key.length; at++) if (typeof key[at] === 'bigint') mask |= 1 << Math.min(at, MARKED_ELEMENTS);
  return mask;
}

function writePositions(out: Bytes, count: number, isBigint: (position: number) => boolean): void {
  const positions = Array.from({ length: count }, (_, position) => position).filter(isBigint);
  out.writeByte(HINT);
  out.writeUint32(positions.length);
  for (const position of positions) out.writeUint32(position);
}

/** From a mask of `bigintsOf` that is not negative. */
export function writeMarkedHint(out: Bytes, mask: number): void {
  if (mask !== 0) writePositions(out, 32 - Math.clz32(mask), (position) => ((mask >> position) & 1) === 1);
}

export function writeHint(out: Bytes, key: unknown): void {
  const mask = bigintsOf(key);
  if (mask >= 0) writeMarkedHint(out, mask);
  else writePositions(out, (key as unknown[]).length, (position) => typeof (key as unknown[])[position] === 'bigint');
}

/** Where the value starts, behind a key that ends at `keyEnd`. */
export function valueStart({ bytes, view }: Bytes, keyEnd: number): number {
  return bytes[keyEnd] === HINT ? keyEnd + 5 + 4 * view.getUint32(keyEnd + 1, true) : keyEnd;
}

/** Gives a decoded key, or a prefix of one, its bigints back. */
export function applyHint(key: Key, source: Bytes, keyEnd: number): Key {
  if (source.bytes[keyEnd] !== HINT) return key;
  if (!Array.isArray(key)) return BigInt(key as number);
  const tuple = key as ScalarKey[];
  for (let at = keyEnd + 5; at < valueStart(source, keyEnd); at += 4) {
    const position = source.view.getUint32(at, true);
    if (position < tuple.length) tuple[position] = BigInt(tuple[position] as number);
  }
  return tuple;
}

/** A view of an encoded pair. */
export class Pair {
  start = 0;
  keyStart = 0;
  keyEnd = 0;
  end = 0;

  constructor(public source: Bytes) {}

  moveTo(start: number): this {
    const { view } = this.source;
    this.start = start;
    this.keyStart = start + PAIR_HEAD_BYTES;
    this.keyEnd = this.keyStart + view.getInt32(start + KEY_LENGTH_AT, true);
    this.end = this.keyEnd + view.getInt32(start + REST_LENGTH_AT, true);
    return this;
  }
}

export function compareKeys(a: Pair, b: Pair): number {
  const viewA = a.source.view;
  const viewB = b.source.view;
  // No key is the start of another, so two keys that agree over the shorter one are equal.
  const length = Math.min(a.keyEnd - a.keyStart, b.keyEnd - b.keyStart);
  for (let at = 0; at < length; at += 4) {
    const wordA = viewA.getInt32(a.keyStart + at);
    const wordB = viewB.getInt32(b.keyStart + at);
    if (wordA === wordB) continue;
    if (at + (Math.clz32(wordA ^ wordB) >> 3) >= length) return 0;
    return wordA >>> 0 < wordB >>> 0 ? -1 : 1;
  }
  return 0;
}
