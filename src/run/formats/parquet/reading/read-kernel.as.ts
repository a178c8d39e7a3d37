// The loops of read-kernel.ts. They are at full speed at once, where JavaScript would first have to be compiled in every
// process. The encoded bytes start at the address 0.

const VECTOR_BYTES = 16;

// The types of Thrift's compact protocol. A boolean is 1 or 2, and the integers lie between BYTE and DOUBLE.
const BYTE: u32 = 3;
const DOUBLE: u32 = 7;
const BINARY: u32 = 8;
const LIST: u32 = 9;
const SET: u32 = 10;
const STRUCTURE: u32 = 12;
const LONG_LIST: u32 = 15;

let at: u32 = 0;
let end: u32 = 0;

/** Moves past some bytes and returns where they start. Like all damage, too few bytes end in a trap. */
function pass(bytes: u64): u32 {
  if (bytes > u64(end - at)) unreachable();
  at += u32(bytes);
  return at - u32(bytes);
}

function varint(): u32 {
  let value: u32 = 0;
  for (let shift: u32 = 0, byte: u32 = 0x80; byte >= 0x80; shift += 7) {
    byte = load<u8>(pass(1));
    value |= (byte & 0x7f) << shift;
  }
  return value;
}

function skip(type: u32): void {
  if (type === STRUCTURE) {
    for (let head: u32 = load<u8>(pass(1)); head !== 0; head = load<u8>(pass(1))) {
      if (head >> 4 === 0) varint();
      skip(head & 15);
    }
  } else if (type === LIST || type === SET) {
    const head: u32 = load<u8>(pass(1));
    // Outside a list, a boolean is in the head of its field.
    for (let left = head >> 4 === LONG_LIST ? varint() : head >> 4; left > 0; left--) skip(max(head & 15, BYTE));
  } else if (type > BYTE && type < DOUBLE) varint();
  else if (type === BINARY) pass(varint());
  else if (type === BYTE || type === DOUBLE) pass(type === BYTE ? 1 : 8);
  else if (type > BYTE) unreachable();
}

/** Where the Thrift value that starts at `from` ends. */
export function skipValue(from: u32, length: u32, type: u32): u32 {
  at = min(from, length);
  end = length;
  skip(type);
  return at;
}

/**
 * Writes `count` integers of `width` bits, `step` bytes apart, behind the encoded bytes. Those are a row of runs, each
 * behind a varint: twice a count and then one value, or twice a count of eights plus one and then that many packed values.
 */
export function readRuns(length: u32, width: u32, count: u32, step: u32): void {
  at = 0;
  end = length;
  for (let out = length, left = count; left > 0; ) {
    const header = varint();
    const isPacked = (header & 1) !== 0;
    const values = u32(min<u64>(u64(header >> 1) << (isPacked ? 3 : 0), left));
    // Some writers leave out the padding of the last run.
    const from = pass((u64(isPacked ? values : 1) * width + 7) >> 3);
    if (isPacked) unpack(from, width, out, out + values * step, step);
    else repeat(load<u32>(from) & maskOf(8 * (at - from)), out, out + values * step, step);
    out += values * step;
    left -= values;
  }
}

function maskOf(bits: u32): u32 {
  return u32((u64(1) << bits) - 1);
}

/** Each store may reach into the places of the next values, which overwrite that. */
function unpack(from: u32, width: u32, out: u32, to: u32, step: u32): void {
  if (width === 1 && step === 1) {
    // The levels of every flat column. One product spreads four bits over four bytes.
    for (; out < to; out += 8, from++) {
      store<u32>(out, ((u32(load<u8>(from)) & 15) * 0x204081) & 0x01010101);
      store<u32>(out, ((u32(load<u8>(from)) >> 4) * 0x204081) & 0x01010101, 4);
    }
  }
  const mask = maskOf(width);
  for (let bit = u64(from) << 3; out < to; out += step, bit += width)
    store<u32>(out, u32(load<u64>(u32(bit >> 3)) >> (bit & 7)) & mask);
}

function repeat(value: u32, out: u32, to: u32, step: u32): void {
  const values = step === 1 ? i8x16.splat(i8(value)) : i32x4.splat(value);
  for (; out < to; out += VECTOR_BYTES) v128.store(out, values);
}

/** How many of the first `length` bytes are `level`, which is not 0. Gives -1 if any is higher. */
export function countLevel(length: u32, level: u32): i32 {
  const wanted = i8x16.splat(i8(level));
  let highest = wanted;
  let count = 0;
  v128.store(length, i8x16.splat(0));
  for (let from: u32 = 0; from < length; from += VECTOR_BYTES) {
    count += popcnt(i8x16.bitmask(i8x16.eq(v128.load(from), wanted)));
    highest = i8x16.max_u(highest, v128.load(from));
  }
  return i8x16.all_true(i8x16.eq(highest, wanted)) ? count : -1;
}

export function greatestOf(indices: u32, count: u32): u32 {
  const to = indices + 4 * count;
  let greatest = i32x4.splat(0);
  v128.store(to, greatest);
  for (; indices < to; indices += VECTOR_BYTES) greatest = i32x4.max_u(greatest, v128.load(indices));
  greatest = i32x4.max_u(greatest, i32x4.shuffle(greatest, greatest, 2, 3, 0, 1));
  return max<u32>(i32x4.extract_lane(greatest, 0), i32x4.extract_lane(greatest, 1));
}

/**
 * Moves each of `count` indices, plus one, to the entry that it belongs to, and gives the other entries 0. It goes
 * backwards, so that none is overwritten too soon. Returns the greatest result.
 */
export function spread(indices: u32, count: u32, levels: u32, entries: u32, highest: u32): f64 {
  let greatest: u64 = 0;
  while (entries-- > 0) {
    // Without a branch, since the processor cannot foresee where nulls lie.
    const isThere = u32(u32(load<u8>(levels + entries)) === highest);
    count -= isThere;
    const place = (u64(load<u32>(indices + 4 * count)) + 1) * isThere;
    store<u32>(indices + 4 * entries, u32(place));
    greatest = max(greatest, place);
  }
  return f64(greatest);
}
