// Finds the cells and rows of RFC 4180 text, 64 bytes at a time, with one bit a byte in each mask.
// It stops before the first quote that does not open or close a whole cell, and leaves that row to a slower parser.
import {
  CELL_ENDS_AT,
  EDGES_AT,
  RANGE_BYTES,
  ROW_CELLS_AT,
  ROW_LINES_AT,
  ROW_STARTS_AT,
  TEXT_AT,
} from '../../base/wasm/memory-layout';

const TAB: u8 = 9;
const LF: u8 = 10;
const CR: u8 = 13;
const SPACE: u8 = 32;
const STAR: u8 = 42;
const QUOTE: u8 = 34;
const CRLF: u16 = (u16(LF) << 8) | CR;
/** A range from 1 to 0. */
const NO_RANGE: u64 = 1;

// Of the last scan.
let rowCount: u32 = 0;
let isQuoting = false;
let hasDoubledQuotes = false;

function maskOf(at: u32, byte: u8): u64 {
  const wanted = i8x16.splat(byte);
  const first = i8x16.bitmask(i8x16.eq(v128.load(at, TEXT_AT), wanted));
  const second = i8x16.bitmask(i8x16.eq(v128.load(at, TEXT_AT + 16), wanted));
  const third = i8x16.bitmask(i8x16.eq(v128.load(at, TEXT_AT + 32), wanted));
  const fourth = i8x16.bitmask(i8x16.eq(v128.load(at, TEXT_AT + 48), wanted));
  return u64(u32(first | (second << 16))) | (u64(u32(third | (fourth << 16))) << 32);
}

/** Of quotes, this marks each opening one and what follows it, up to the closing one. */
function runningXor(bits: u64): u64 {
  bits ^= bits << 1;
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ (bits << 32);
}

/** Writes the position of the lowest bit, and returns the other bits. */
function writeLowest(address: u32, at: u32, bits: u64): u64 {
  store<u32>(address, at + u32(ctz(bits)));
  return bits & (bits - 1);
}

/** Writes four at a time, past the last if need be: fewer branches to mispredict, and the next round overwrites. */
function writeEnds(address: u32, at: u32, stops: u64): void {
  do {
    stops = inline.always(writeLowest(address, at, stops));
    stops = inline.always(writeLowest(address + 4, at, stops));
    stops = inline.always(writeLowest(address + 8, at, stops));
    stops = inline.always(writeLowest(address + 12, at, stops));
    address += 16;
  } while (stops !== 0);
}

/** Finds the rows from `from` on, and returns how many there are. */
export function scan(from: u32, length: u32, delimiter: u8, quoting: bool): u32 {
  // What the last byte of the previous round was; `wasInside` is all ones or all zeros.
  let wasInside: u64 = 0;
  let wasCr: u64 = 0;
  let wasCloser: u64 = 0;
  let wasEdge: u64 = 1;
  let doubled: u64 = 0;
  let cells: u32 = 0;
  let lines: u32 = 0;
  let row: u32 = 0;
  store<u32>(ROW_STARTS_AT, from);

  for (let at = from, faults: u64 = 0; faults === 0; at += 64) {
    const delimiters = inline.always(maskOf(at, delimiter));
    const crs = inline.always(maskOf(at, CR));
    const lfs = inline.always(maskOf(at, LF));
    let inside: u64 = 0;
    if (quoting) {
      // An opening quote must follow an edge, and a closing one must come before an edge. A doubled quote does both.
      const quotes = inline.always(maskOf(at, QUOTE));
      inside = inline.always(runningXor(quotes)) ^ wasInside;
      const edges = quotes | delimiters | crs | lfs;
      const closers = quotes & ~inside;
      const afterClosers = (closers << 1) | wasCloser;
      faults = (quotes & inside & ~((edges << 1) | wasEdge)) | (afterClosers & ~edges);
      doubled |= afterClosers & quotes;
      wasInside = i64(inside) >> 63;
      wasEdge = edges >> 63;
      wasCloser = closers >> 63;
    }
    // The end of the text stops the scan as a fault does.
    if (length - at < 64) faults |= u64(1) << u64(length - at);
    const valid = (faults - 1) & ~faults;

    // The LF of a CRLF is no break of its own.
    let breaks = valid & (crs | (lfs & ~((crs << 1) | wasCr)));
    wasCr = crs >> 63;
    const stops = ~inside & (breaks | (delimiters & valid));
    for (; breaks !== 0; breaks &= breaks - 1) {
      const bit = breaks & -breaks;
      lines++;
      if ((bit & stops) === 0) continue;
      const end = at + u32(ctz(breaks));
      row += 4;
      store<u32>(row, end + 1 + u32(load<u16>(end, TEXT_AT) === CRLF), ROW_STARTS_AT);
      store<u32>(row, cells + 1 + u32(popcnt(stops & (bit - 1))), ROW_CELLS_AT);
      store<u32>(row, lines, ROW_LINES_AT);
    }
    inline.always(writeEnds(CELL_ENDS_AT + 4 * cells, at, stops));
    cells += u32(popcnt(stops));
  }
  isQuoting = quoting;
  hasDoubledQuotes = doubled !== 0;
  rowCount = row / 4;
  return rowCount;
}

/** The first row from `row` on that has another width, or several lines. */
export function regularEnd(row: u32, width: u32): u32 {
  for (; row < rowCount; row += 4) {
    const cells = i32x4.sub(v128.load(4 * row, ROW_CELLS_AT + 4), v128.load(4 * row, ROW_CELLS_AT));
    const lines = i32x4.sub(v128.load(4 * row, ROW_LINES_AT + 4), v128.load(4 * row, ROW_LINES_AT));
    const others = i32x4.bitmask(v128.or(i32x4.ne(cells, i32x4.splat(width)), i32x4.ne(lines, i32x4.splat(1))));
    if (others !== 0) return min(row + ctz(others), rowCount);
  }
  return rowCount;
}

/** The first row from `row` on whose first cell is empty, or starts or ends with a byte that is flagged; or else `to`. */
export function firstWithEdge(row: u32, to: u32): u32 {
  const quote: u32 = isQuoting ? QUOTE : u32.MAX_VALUE;
  for (; row < to; row++) {
    const written = load<u32>(4 * row, ROW_STARTS_AT);
    const quotes = u32(u32(load<u8>(written, TEXT_AT)) === quote);
    const start = written + quotes;
    const end = load<u32>(4 * load<u32>(4 * row, ROW_CELLS_AT), CELL_ENDS_AT) - quotes;
    const flags = load<u8>(load<u8>(start, TEXT_AT), EDGES_AT) | load<u8>(load<u8>(end, TEXT_AT - 1), EDGES_AT + 256);
    if (flags !== 0 || start >= end) break;
  }
  return row;
}

function hasFlag(bit: u32): bool {
  return ((u32(load<u8>(bit >>> 3, EDGES_AT)) >>> (bit & 7)) & 1) !== 0;
}

/** As `flagEnds` sets them, for four bytes. */
function endFlag(four: u32): u32 {
  const hash = (four | 0x20202020) * 0x9e3779b1;
  return u32(inline.always(hasFlag(hash >>> 20))) & u32(inline.always(hasFlag((hash >>> 8) & 0xfff)));
}

/** For a column past the first. Quotes and blanks around a cell are no part of it. */
export function firstWithEnd(row: u32, to: u32, column: u32, findsEmpty: bool): u32 {
  for (; row < to; row++) {
    const cell = 4 * (load<u32>(4 * row, ROW_CELLS_AT) + column);
    if (cell >= 4 * load<u32>(4 * row, ROW_CELLS_AT + 4)) continue;
    let start = load<u32>(cell, CELL_ENDS_AT - 4) + 1;
    let end = load<u32>(cell, CELL_ENDS_AT);
    while (start < end && u32(load<u8>(start, TEXT_AT)) <= QUOTE) start++;
    while (start < end && u32(load<u8>(end, TEXT_AT - 1)) <= QUOTE) end--;
    if (end - start < 3) {
      if (findsEmpty && start === end) break;
      continue;
    }
    const hasStar = u32(load<u8>(start, TEXT_AT) === STAR) | u32(load<u8>(end, TEXT_AT - 1) === STAR);
    const first = load<u32>(start, TEXT_AT) & select<u32>(0xffffff, u32.MAX_VALUE, end - start === 3);
    if ((inline.always(endFlag(first)) | inline.always(endFlag(load<u32>(end, TEXT_AT - 4))) | hasStar) !== 0) break;
  }
  return row;
}

export function countByte(start: u32, end: u32, byte: u8): u32 {
  let count: u64 = 0;
  for (let at = start; at < end; at += 64) {
    const wanted = select<u64>((u64(1) << u64(end - at)) - 1, u64.MAX_VALUE, end - at < 64);
    count += popcnt(inline.always(maskOf(at, byte)) & wanted);
  }
  return u32(count);
}

function rangeOf(start: u32, end: u32): u64 {
  return u64(start) | (u64(end) << 32);
}

function isBlank(at: u32): bool {
  return load<u8>(at, TEXT_AT) === SPACE || load<u8>(at, TEXT_AT) === TAB;
}

function trimmed(start: u32, end: u32): u64 {
  while (start < end && isBlank(start)) start++;
  while (start < end && isBlank(end - 1)) end--;
  return rangeOf(start, end);
}

function contentOf(start: u32, end: u32, trims: bool): u64 {
  // The scan takes a quoted cell only if its quotes are its first and last bytes.
  if (!isQuoting || load<u8>(start, TEXT_AT) !== QUOTE) return trims ? trimmed(start, end) : rangeOf(start, end);
  return hasDoubledQuotes && countByte(start + 1, end - 1, QUOTE) > 0 ? NO_RANGE : rangeOf(start + 1, end - 1);
}

/** The range of each row's cell in one column, without its quotes and, if it `trims`, without the blanks around a bare one. */
export function findColumn(column: u32, trims: bool, ranges: u32): void {
  for (let row: u32 = 0, last: u32 = 4 * rowCount; row < last; row += 4, ranges += RANGE_BYTES) {
    const cell = load<u32>(row, ROW_CELLS_AT) + column;
    const start = column === 0 ? load<u32>(row, ROW_STARTS_AT) : load<u32>(4 * cell, CELL_ENDS_AT - 4) + 1;
    const end = load<u32>(4 * cell, CELL_ENDS_AT);
    if (cell >= load<u32>(row, ROW_CELLS_AT + 4)) store<u64>(ranges, NO_RANGE);
    else if (load<u8>(start, TEXT_AT) <= QUOTE || load<u8>(end, TEXT_AT - 1) <= SPACE)
      store<u64>(ranges, inline.always(contentOf(start, end, trims)));
    else {
      store<u32>(ranges, start);
      store<u32>(ranges, end, 4);
    }
  }
}

/** The range of every cell of every row, as it is written. */
export function findCells(ranges: u32): void {
  const cells = load<u32>(4 * rowCount, ROW_CELLS_AT);
  for (let cell: u32 = 0; cell < cells; cell++) {
    const range = inline.always(rangeOf(load<u32>(4 * cell, CELL_ENDS_AT - 4) + 1, load<u32>(4 * cell, CELL_ENDS_AT)));
    store<u64>(ranges + RANGE_BYTES * cell, range);
  }
  for (let row: u32 = 0; row < 4 * rowCount; row += 4)
    store<u32>(ranges + RANGE_BYTES * load<u32>(row, ROW_CELLS_AT), load<u32>(row, ROW_STARTS_AT));
}

/** The range of each row, without its line break. */
export function findRows(ranges: u32): void {
  for (let row: u32 = 0; row < 4 * rowCount; row += 4, ranges += RANGE_BYTES) {
    store<u32>(ranges, load<u32>(row, ROW_STARTS_AT));
    store<u32>(ranges, load<u32>(4 * load<u32>(row, ROW_CELLS_AT + 4), CELL_ENDS_AT - 4), 4);
  }
}
