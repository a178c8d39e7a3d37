// A hash table of byte strings. The dictionary of texts is one instance of it, and the table of a map's keys another.
//
// Entries lie packed in the order of their arrival, so that the frequent keys, which come early, share few pages.
// The index finds them by open addressing, from the start of a bucket of four slots. A slot is 0, or an entry's address
// with a tag of its hash in the bits that no address uses.
import { BYTE_MASKS_AT, GUESSES_AT, HASHES_AT, PROBED_KEYS, RANGE_BYTES } from '../../base/wasm/memory-layout';
import { COUNT_AT, KEY_AT, LENGTH_AT, NOTE_AT, SERIAL_AT, SLOT_BYTES, VECTOR_BYTES } from './table-layout';

const TAG_BITS: u32 = 0xf000000f;
const BUCKET_BYTES = 4 * SLOT_BYTES;
/** So few stay in the processor's cache. */
const CACHED_ENTRIES: u32 = 16 * 1024;
const LEAST_INDEX_BYTES: u32 = 4096;
/** A smaller index is kept an eighth full, so that nearly every key is in its first bucket. A larger one gets half full. */
const SPARSE_INDEX_BYTES: u32 = 256 * 1024;

export let size: u32 = 0;
/** Only keeps the loads of `warm` alive. */
export let seen: u32 = 0;
let indexAt: u32 = 0;
let indexBytes: u32 = 0;
let mostIndexBytes: u32 = 0;
let firstEntry: u32 = 0;
let nextEntry: u32 = 0;
let entryLimit: u32 = 0;
let cellBytes: u32 = 0;

/** Up to 16 bytes of a key, of which `left` are still to come, and then zeros. */
function vectorAt(address: u32, left: u32): v128 {
  return v128.and(v128.load(address), v128.load(VECTOR_BYTES - min<u32>(left, VECTOR_BYTES), BYTE_MASKS_AT));
}

function mixed(hash: u64, vector: v128): u64 {
  const both = (hash + i64x2.extract_lane(vector, 0)) * 0x9e3779b97f4a7c15 + i64x2.extract_lane(vector, 1);
  return (both ^ (both >> 32)) * 0xd6e8feb86659fd93;
}

function hashOf(key: u32, length: u32): u32 {
  let hash = inline.always(mixed(0, inline.always(vectorAt(key, length))));
  for (let done: u32 = VECTOR_BYTES; done < length; done += VECTOR_BYTES)
    hash = inline.always(mixed(rotl<u64>(hash, 29), inline.always(vectorAt(key + done, length - done))));
  return u32(hash >> 32);
}

function hasKey(entry: u32, key: u32, length: u32): bool {
  if (load<u32>(entry, LENGTH_AT) !== length) return false;
  let done: u32 = 0;
  do {
    const vector = inline.always(vectorAt(key + done, length - done));
    if (v128.any_true(v128.xor(v128.load(entry + done, KEY_AT), vector))) return false;
    done += VECTOR_BYTES;
  } while (done < length);
  return true;
}

function slotOf(hash: u32, step: u32): u32 {
  return indexAt + (((hash & -BUCKET_BYTES) + step) & (indexBytes - SLOT_BYTES));
}

/** The first entry of the hash's bucket that has its tag, or else the last. Which one that is could not be predicted. */
function likelyEntry(hash: u32): u32 {
  const bucket = indexAt + (hash & (indexBytes - BUCKET_BYTES));
  const tags = v128.and(v128.xor(i32x4.splat(hash), v128.load(bucket)), i32x4.splat(TAG_BITS));
  const tagged = i32x4.bitmask(i32x4.eq(tags, i32x4.splat(0)));
  return load<u32>(bucket + SLOT_BYTES * ctz(tagged | 0b1000)) & ~TAG_BITS;
}

export function entryAfter(entry: u32): u32 {
  const keyBytes = max<u32>(load<u32>(entry, LENGTH_AT), 1);
  return entry + KEY_AT + ((keyBytes + VECTOR_BYTES - 1) & -VECTOR_BYTES) + cellBytes;
}

function enter(entry: u32, hash: u32): void {
  let step: u32 = 0;
  while (load<u32>(slotOf(hash, step)) !== 0) step += SLOT_BYTES;
  store<u32>(slotOf(hash, step), entry | (hash & TAG_BITS));
}

function indexHolds(bytes: u32, entries: u32): bool {
  return entries * SLOT_BYTES * (bytes < SPARSE_INDEX_BYTES ? 8 : 2) <= bytes || bytes === mostIndexBytes;
}

function makeIndex(entries: u32): void {
  indexBytes = min(LEAST_INDEX_BYTES, mostIndexBytes);
  while (!indexHolds(indexBytes, entries)) indexBytes *= 2;
  memory.fill(indexAt, 0, indexBytes);
  for (let entry = firstEntry; entry < nextEntry; entry = entryAfter(entry))
    enter(entry, hashOf(entry + KEY_AT, load<u32>(entry, LENGTH_AT)));
}

/** It depends only on the keys that have come, and not on how large the index has grown. */
export function isFull(): bool {
  return nextEntry >= entryLimit || size * 2 * SLOT_BYTES >= mostIndexBytes;
}

function add(key: u32, length: u32, hash: u32): u32 {
  if (isFull()) return 0;
  const entry = nextEntry;
  store<u32>(entry, 0, COUNT_AT);
  store<u32>(entry, size++, SERIAL_AT);
  store<u32>(entry, length, LENGTH_AT);
  store<u32>(entry, load<u32>(key - 4), NOTE_AT);
  // Every cell starts as -0.
  for (let cell = entry - cellBytes; cell < entry; cell += VECTOR_BYTES) v128.store(cell, i64x2.splat(i64.MIN_VALUE));
  let done: u32 = 0;
  do {
    v128.store(entry + done, inline.always(vectorAt(key + done, length - done)), KEY_AT);
    done += VECTOR_BYTES;
  } while (done < length);
  nextEntry = entryAfter(entry);
  if (indexHolds(indexBytes, size)) enter(entry, hash);
  else makeIndex(size);
  return entry;
}

function entryOf(key: u32, length: u32, hash: u32): u32 {
  let step: u32 = 0;
  while (true) {
    const held = load<u32>(inline.always(slotOf(hash, step)));
    if (held === 0) return add(key, length, hash);
    const entry = held & ~TAG_BITS;
    if (((held ^ hash) & TAG_BITS) === 0 && inline.always(hasKey(entry, key, length))) return entry;
    step += SLOT_BYTES;
  }
}

/** The loops are bare, so that many cache misses overlap: first those of the buckets, and then those of their likely entries. */
function warm(ranges: u32, count: u32, base: u32, longest: u32): void {
  const last: u32 = 4 * count;
  for (let item: u32 = 0; item < last; item += 4, ranges += RANGE_BYTES) {
    const start = load<u32>(ranges);
    store<u32>(item, inline.always(hashOf(base + start, min(load<u32>(ranges, 4) - start, longest))), HASHES_AT);
  }
  let bits: u32 = 0;
  const buckets = indexAt;
  const mask = indexBytes - BUCKET_BYTES;
  for (let item: u32 = 0; item < last; item += 4) bits |= load<u32>(buckets + (load<u32>(item, HASHES_AT) & mask));
  for (let item: u32 = 0; item < last; item += 4)
    store<u32>(item, inline.always(likelyEntry(load<u32>(item, HASHES_AT))), GUESSES_AT);
  for (let item: u32 = 0; item < last; item += 4) bits |= load<u32>(load<u32>(item, GUESSES_AT), KEY_AT);
  seen = bits;
}

function findSome(ranges: u32, count: u32, base: u32, longest: u32, found: u32, isWarm: bool): void {
  for (let item: u32 = 0, last: u32 = 4 * count; item < last; item += 4, ranges += RANGE_BYTES) {
    const key = base + load<u32>(ranges);
    const length = load<u32>(ranges, 4) - load<u32>(ranges);
    let entry: u32 = 0;
    if (length <= longest) {
      entry = isWarm ? load<u32>(item, GUESSES_AT) : inline.always(likelyEntry(inline.always(hashOf(key, length))));
      if (entry === 0 || !inline.always(hasKey(entry, key, length))) entry = entryOf(key, length, hashOf(key, length));
    }
    store<u32>(found + item, entry);
  }
}

/**
 * Finds or makes the entry of each range, which counts from `base`, and writes a word for each to `found`. That is 0 for a
 * range that is longer than `longest` or ends before it starts, and for a new key once the table is full.
 */
export function find(ranges: u32, count: u32, base: u32, longest: u32, found: u32): void {
  for (let done: u32 = 0; done < count; done += PROBED_KEYS) {
    const some = min<u32>(count - done, PROBED_KEYS);
    const first = ranges + RANGE_BYTES * done;
    if (size <= CACHED_ENTRIES) inline.always(findSome(first, some, base, longest, found + 4 * done, false));
    else {
      warm(first, some, base, longest);
      inline.always(findSome(first, some, base, longest, found + 4 * done, true));
    }
  }
}

/** Replaces each entry that was found by its serial plus one. Returns how many were not found, and so stay 0. */
export function toCodes(found: u32, count: u32): u32 {
  let missed: u32 = 0;
  for (const end = found + 4 * count; found < end; found += 4) {
    const entry = load<u32>(found);
    store<u32>(found, load<u32>(entry, SERIAL_AT) + u32(entry !== 0));
    missed += u32(entry === 0);
  }
  return missed;
}

/** The index starts with room for the `expected` entries. */
export function clear(start: u32, bytesOfIndex: u32, bytesOfEntries: u32, bytesOfCells: u32, expected: u32): void {
  indexAt = start;
  mostIndexBytes = bytesOfIndex;
  cellBytes = bytesOfCells;
  firstEntry = start + bytesOfIndex + bytesOfCells;
  nextEntry = firstEntry;
  entryLimit = firstEntry + bytesOfEntries;
  makeIndex(expected);
  size = 0;
}
