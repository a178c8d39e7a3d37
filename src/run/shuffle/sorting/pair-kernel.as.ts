// Sorts and merges encoded pairs, and moves them into blocks. It reads and writes up to 31 bytes past a pair.
// `gather` and `merge` copy to `out` until the block reaches `limit`, and return where it ends.
import {
  ARRIVAL_BYTES,
  COUNTS_BYTES,
  ENTRY_BYTES,
  GOES_ON_AT,
  KEY_LENGTH_AT,
  PAIR_HEAD_BYTES,
  PARTITION_AT,
  REST_LENGTH_AT,
  WINDOW_BYTES,
} from '../encoding/pair-layout';

const MOST_INSERTED: u32 = 20;
/** A sort pauses after it has moved so many bytes of entries. */
const BYTES_BETWEEN_PAUSES: u32 = 1 << 20;
const WARMED_PAIRS = 64;

/** How many pairs the last block has. */
export let blockPairs: u32 = 0;
/** Only keeps the loads of `warm` alive. */
export let seen: u32 = 0;

function sizeOf(pair: u32): u32 {
  return PAIR_HEAD_BYTES + load<u32>(pair, KEY_LENGTH_AT) + load<u32>(pair, REST_LENGTH_AT);
}

/** Returns the size of the pair. */
function copy(pair: u32, out: u32): u32 {
  const size = sizeOf(pair);
  const end = pair + size;
  do {
    v128.store(out, v128.load(pair));
    v128.store(out, v128.load(pair, 16), 16);
    out += 32;
    pair += 32;
  } while (pair < end);
  return size;
}

/** Sorted pairs lie all over their buffer. Touching the first bytes of many at once lets their cache misses overlap. */
function warm(from: u32, to: u32, bytes: u32): void {
  let bits: u32 = 0;
  for (let entry = from; entry < to; entry += ENTRY_BYTES) {
    const pair = load<u32>(entry);
    bits |= load<u8>(pair) | load<u8>(pair + bytes / 2) | load<u8>(pair + bytes);
  }
  seen = bits;
}

/** Copies the pairs of the sort entries between `from` and `to`. */
export function gather(from: u32, to: u32, meanPair: u32, out: u32, limit: u32): u32 {
  let pairs: u32 = 0;
  do {
    if (pairs % WARMED_PAIRS === 0) warm(from, from + min<u32>(to - from, WARMED_PAIRS * ENTRY_BYTES), meanPair);
    out += inline.always(copy(load<u32>(from), out));
    pairs++;
    from += ENTRY_BYTES;
  } while (from < to && out < limit);
  blockPairs = pairs;
  return out;
}

/** The entry whose window starts `depth` bytes into the key. */
function entryOf(pair: u32, depth: u32, rank: u32): v128 {
  const left = min<u32>(load<u32>(pair, KEY_LENGTH_AT) - depth, WINDOW_BYTES + 1);
  const places = i8x16(-1, -1, -1, -1, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  const window = v128.swizzle(v128.load(pair + depth, PAIR_HEAD_BYTES), places);
  const flag = i32x4(0, 0xff, 0, 0);
  return i32x4.replace_lane(v128.and(v128.or(window, flag), i8x16.lt_s(places, i8x16.splat(i8(left)))), 0, rank);
}

function isBelow(high: u64, low: u64, otherHigh: u64, otherLow: u64): bool {
  return bool(u32(high < otherHigh) | (u32(high === otherHigh) & u32(low < otherLow)));
}

/** Turns the sizes in a table of uint32 into the places of parts that lie side by side from `start`. */
function sizesToPlaces(first: u32, last: u32, start: u32): void {
  for (let cell = first; cell <= last; cell += 4) {
    const size = load<u32>(cell);
    store<u32>(cell, start);
    start += size;
  }
}

/** Makes an entry of each arrival, partition by partition. At `to` it leaves a table of where each partition ends. */
export function place(from: u32, to: u32, entries: u32, partitions: u32): void {
  memory.fill(to, 0, 4 * partitions);
  for (let arrival = from; arrival < to; arrival += ARRIVAL_BYTES) {
    const size = to + 4 * load<u32>(arrival, PARTITION_AT);
    store<u32>(size, load<u32>(size) + ENTRY_BYTES);
  }
  sizesToPlaces(to, to + 4 * (partitions - 1), entries);
  for (let arrival = from; arrival < to; arrival += ARRIVAL_BYTES) {
    const pair = load<u32>(arrival);
    const next = to + 4 * load<u32>(arrival, PARTITION_AT);
    const entry = load<u32>(next);
    store<u32>(next, entry + ENTRY_BYTES);
    v128.store(entry, inline.always(entryOf(pair, 0, pair)));
  }
}

// A radix sort from the first byte on. It splits a range of entries by the first byte in which their windows differ, sorts
// a short range by insertion, and moves the windows on where they are equal.
// Each entry has a twin in a spare array. The ranges that are left form a list, which lies in their first entries' twins:
//   where the range ends (uint32) | the depth of its windows (uint32) | the next range, or 0 (uint32)

let pending: u32 = 0;
let toSpare: u32 = 0;
let counts: u32 = 0;

function postpone(from: u32, to: u32, depth: u32): void {
  v128.store(from + toSpare, i32x4(to, depth, pending, 0));
  pending = from;
}

function goesOn(entry: u32): bool {
  return load<u8>(entry, GOES_ON_AT) !== 0;
}

/** For entries whose windows are equal, and whose keys go on. They are in the order of their ranks already. */
function deepen(from: u32, to: u32, depth: u32): void {
  for (let entry = from; entry < to; entry += ENTRY_BYTES) {
    const pair = load<u32>(entry);
    v128.store(entry, inline.always(entryOf(pair, depth + WINDOW_BYTES, pair)));
  }
  postpone(from, to, depth + WINDOW_BYTES);
}

function sortByInsertion(from: u32, to: u32, depth: u32): void {
  for (let next = from + ENTRY_BYTES; next < to; next += ENTRY_BYTES) {
    const low = load<u64>(next);
    const high = load<u64>(next, 8);
    let at = next;
    for (; at > from && isBelow(high, low, load<u64>(at - 8), load<u64>(at - ENTRY_BYTES)); at -= ENTRY_BYTES) {
      store<u64>(at, load<u64>(at - ENTRY_BYTES));
      store<u64>(at, load<u64>(at - 8), 8);
    }
    store<u64>(at, low);
    store<u64>(at, high, 8);
  }
  let isWarm = false;
  for (let start = from, end = from + ENTRY_BYTES; start < to; start = end, end += ENTRY_BYTES) {
    while (end < to && load<u64>(end, 8) === load<u64>(start, 8) && load<u32>(end, 4) === load<u32>(start, 4))
      end += ENTRY_BYTES;
    if (end - start === ENTRY_BYTES || !goesOn(start)) continue;
    if (!isWarm) warm(start, to, PAIR_HEAD_BYTES + depth + 2 * WINDOW_BYTES);
    isWarm = true;
    deepen(start, end, depth);
  }
}

function sortRange(from: u32, to: u32, depth: u32): void {
  if (to - from <= MOST_INSERTED * ENTRY_BYTES) sortByInsertion(from, to, depth);
  else split(from, to, depth);
}

function split(from: u32, to: u32, depth: u32): void {
  const spare = toSpare;
  const table = counts;
  let inAll = v128.load(from);
  let inAny = inAll;
  for (let entry = from; entry < to; entry += ENTRY_BYTES) {
    const bits = v128.load(entry);
    inAll = v128.and(inAll, bits);
    inAny = v128.or(inAny, bits);
    v128.store(entry + spare, bits);
  }
  const byte = 31 - clz(i8x16.bitmask(i8x16.ne(inAll, inAny)));
  if (byte <= GOES_ON_AT) {
    if (goesOn(from)) deepen(from, to, depth);
    return;
  }
  const least = table + 4 * byteOf(inAll, byte);
  const most = table + 4 * byteOf(inAny, byte);
  for (let entry = from; entry < to; entry += ENTRY_BYTES) {
    const count = table + 4 * u32(load<u8>(entry + byte));
    store<u32>(count, load<u32>(count) + ENTRY_BYTES);
  }
  sizesToPlaces(least, most, from);
  for (let twin = from + spare; twin < to + spare; twin += ENTRY_BYTES) {
    const next = table + 4 * u32(load<u8>(twin + byte));
    const entry = load<u32>(next);
    store<u32>(next, entry + ENTRY_BYTES);
    v128.store(entry, v128.load(twin));
  }
  for (let count = least, start = from; count <= most; count += 4) {
    const end = load<u32>(count);
    store<u32>(count, 0);
    if (end - start > u32(ENTRY_BYTES)) postpone(start, end, depth);
    start = end;
  }
}

function byteOf(bytes: v128, place: i32): u32 {
  return i8x16.extract_lane_u(v128.swizzle(bytes, i8x16.splat(i8(place))), 0);
}

/** `spare` must have room for the table of counts, and for as many entries again. */
export function startSort(from: u32, to: u32, spare: u32): void {
  counts = spare;
  memory.fill(counts, 0, COUNTS_BYTES);
  toSpare = spare + COUNTS_BYTES - from;
  pending = 0;
  if (to - from > u32(ENTRY_BYTES)) postpone(from, to, 0);
}

/** Returns whether there is more to do. */
export function sortOn(): bool {
  for (let moved: u32 = 0; pending !== 0 && moved < BYTES_BETWEEN_PAUSES; ) {
    const from = pending;
    const to = load<u32>(from + toSpare);
    pending = load<u32>(from + toSpare, 8);
    sortRange(from, to, load<u32>(from + toSpare, 4));
    moved += to - from;
  }
  return pending !== 0;
}

/** Negative if the first key comes first. The keys share their first window, and go on. */
function compareRests(a: u32, b: u32): i32 {
  // No key is the start of another, so the length of one bounds the comparison.
  const length = load<u32>(a, KEY_LENGTH_AT);
  let same: u32 = WINDOW_BYTES;
  let more: u32;
  do {
    const differences = i8x16.ne(v128.load(a + same, PAIR_HEAD_BYTES), v128.load(b + same, PAIR_HEAD_BYTES));
    more = ctz(i8x16.bitmask(differences) | 0x10000);
    same += more;
  } while (more === 16 && same < length);
  return select(i32(load<u8>(a + same, PAIR_HEAD_BYTES)) - load<u8>(b + same, PAIR_HEAD_BYTES), 0, same < length);
}

// A loser tree of entries, at address 0. Node 0 holds the winner and every other node the loser of its match; input i of
// n is leaf n + i, and node k feeds node k / 2. `heads` lists the address of each input's next pair.

/** Whether the first entry's pair comes first. Only equal windows of keys that go on leave that open. */
function precedes(high: u64, low: u64, otherHigh: u64, otherLow: u64, heads: u32): bool {
  const isOpen = ((high ^ otherHigh) | ((low ^ otherLow) >> 32) | ((~low >> 32) & 1)) === 0;
  if (!isOpen) return isBelow(high, low, otherHigh, otherLow);
  const order = compareRests(load<u32>(heads + 4 * u32(low)), load<u32>(heads + 4 * u32(otherLow)));
  return order < i32(low < otherLow);
}

/** Plays all matches below a node, and returns their winner. */
function play(node: u32, inputs: u32, heads: u32): v128 {
  if (node >= inputs) return entryOf(load<u32>(heads + 4 * (node - inputs)), 0, node - inputs);
  const a = play(2 * node, inputs, heads);
  const b = play(2 * node + 1, inputs, heads);
  const aWins = precedes(highOf(a), lowOf(a), highOf(b), lowOf(b), heads);
  v128.store(node * ENTRY_BYTES, aWins ? b : a);
  return aWins ? a : b;
}

function highOf(entry: v128): u64 {
  return i64x2.extract_lane(entry, 1);
}

function lowOf(entry: v128): u64 {
  return i64x2.extract_lane(entry, 0);
}

export function buildTree(inputs: u32, heads: u32): void {
  v128.store(0, play(1, inputs, heads));
}

/** It stops early when the winner's frame ends, which a key length of 0 marks. */
export function merge(inputs: u32, heads: u32, out: u32, limit: u32): u32 {
  let input = load<u32>(0);
  let pair = load<u32>(heads + 4 * input);
  let entry = entryOf(pair, 0, input);
  let pairs: u32 = 0;
  do {
    let high = highOf(entry);
    let low = lowOf(entry);
    for (let node = (inputs + input) / 2; node > 0; node /= 2) {
      const rivalLow = load<u64>(node * ENTRY_BYTES);
      const rivalHigh = load<u64>(node * ENTRY_BYTES, 8);
      // Who wins cannot be predicted, so nothing branches on it.
      const rivalWins = -u64(inline.always(precedes(rivalHigh, rivalLow, high, low, heads)));
      const lowChange = (low ^ rivalLow) & rivalWins;
      const highChange = (high ^ rivalHigh) & rivalWins;
      store<u64>(node * ENTRY_BYTES, rivalLow ^ lowChange);
      store<u64>(node * ENTRY_BYTES, rivalHigh ^ highChange, 8);
      low ^= lowChange;
      high ^= highChange;
    }
    input = u32(low);
    pair = load<u32>(heads + 4 * input);
    // The winner's next pairs need no matches while their key is the same.
    const won = pair;
    do {
      const size = inline.always(copy(pair, out));
      out += size;
      pair += size;
      pairs++;
      entry = inline.always(entryOf(pair, 0, input));
    } while (
      ((highOf(entry) ^ high) | (lowOf(entry) ^ low)) === 0 &&
      out < limit &&
      ((low >> 32) % 2 === 0 || compareRests(won, pair) === 0)
    );
    store<u32>(heads + 4 * input, pair);
  } while (load<u32>(pair, KEY_LENGTH_AT) !== 0 && out < limit);
  store<u32>(0, input);
  blockPairs = pairs;
  return out;
}
