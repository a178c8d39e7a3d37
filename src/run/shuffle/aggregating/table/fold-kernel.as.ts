// Folds a column of amounts into the cells of a table's entries. An item is an emit's place in its piece, and has an entry at
// ENTRIES_AT. Its amount lies `stride` bytes behind the last one's, and its cell `back` bytes before its entry.
//
// NaN is an amount that is passed over. Infinity stands for one that no cell can take, and is left to JavaScript. Each fold
// returns how many such leftovers it has written.
import { ASKED_AT, ENTRIES_AT, ENTRY_OF_CODE_AT, LEFTOVERS_AT } from '../../../../base/wasm/memory-layout';

function leave(leftovers: u32, item: u32, amount: f64): u32 {
  store<f64>(16 * leftovers, f64(item), LEFTOVERS_AT);
  store<f64>(16 * leftovers, amount, LEFTOVERS_AT + 8);
  return leftovers + 1;
}

/** What was rounded away when `a` and `b` gave `sum`. */
function roundingError(a: f64, b: f64, sum: f64): f64 {
  const share = sum - a;
  return a - (sum - share) + (b - share);
}

/** 0 for a draft. */
function codeOf(key: i32): u32 {
  return key & ~(key >> 31);
}

/**
 * Replaces each key of a batch by its code's entry, or by 0, and counts it under its code. Lists the items that got 0, and
 * returns how many did.
 */
export function findKnown(items: u32): u32 {
  const last: u32 = 4 * items;
  let unknown: u32 = 0;
  for (let item: u32 = 0; item < last; item += 4) {
    const known = 8 * codeOf(load<i32>(item, ENTRIES_AT));
    const entry = load<u32>(known, ENTRY_OF_CODE_AT);
    store<u32>(item, entry, ENTRIES_AT);
    store<u32>(known, load<u32>(known, ENTRY_OF_CODE_AT + 4) + 1, ENTRY_OF_CODE_AT + 4);
    unknown += u32(entry === 0);
  }
  for (let item: u32 = 0, asked: u32 = 0; asked < unknown; item += 4) {
    store<u32>(4 * asked, item / 4, ASKED_AT);
    asked += u32(load<u32>(item, ENTRIES_AT) === 0);
  }
  return unknown;
}

export function count(items: u32, amounts: u32, stride: u32, back: u32): u32 {
  for (let item: u32 = 0; item < items; item++, amounts += stride) {
    const cell = load<u32>(4 * item, ENTRIES_AT) - back;
    const amount = load<f64>(amounts);
    store<f64>(cell, load<f64>(cell) + select<f64>(1, -0.0, amount <= Infinity));
  }
  return 0;
}

/** A sum has two cells, and the second takes what the first rounds away. What the second rounds away is a leftover too. */
export function sum(items: u32, amounts: u32, stride: u32, back: u32): u32 {
  let leftovers: u32 = 0;
  for (let item: u32 = 0; item < items; item++, amounts += stride) {
    const amount = load<f64>(amounts);
    if (!(amount < Infinity)) {
      if (amount === Infinity) leftovers = leave(leftovers, item, amount);
      continue;
    }
    const cell = load<u32>(4 * item, ENTRIES_AT) - back;
    const high = load<f64>(cell);
    const low = load<f64>(cell, 8);
    const error = inline.always(roundingError(high, amount, high + amount));
    const lost = inline.always(roundingError(low, error, low + error));
    store<f64>(cell, high + amount);
    store<f64>(cell, low + error, 8);
    if (lost !== 0) leftovers = leave(leftovers, item, lost);
  }
  return leftovers;
}

function keepExtreme(items: u32, amounts: u32, stride: u32, back: u32, greatest: bool): u32 {
  let leftovers: u32 = 0;
  for (let item: u32 = 0; item < items; item++, amounts += stride) {
    const amount = load<f64>(amounts);
    const cell = load<u32>(4 * item, ENTRIES_AT) - back;
    const held = load<f64>(cell);
    const isBeyond = greatest ? amount > held : amount < held;
    if (!(amount < Infinity)) {
      if (amount === Infinity) leftovers = leave(leftovers, item, amount);
    } else if (isBeyond || load<i64>(cell) === i64.MIN_VALUE) store<f64>(cell, amount);
  }
  return leftovers;
}

export function min(items: u32, amounts: u32, stride: u32, back: u32): u32 {
  return inline.always(keepExtreme(items, amounts, stride, back, false));
}

export function max(items: u32, amounts: u32, stride: u32, back: u32): u32 {
  return inline.always(keepExtreme(items, amounts, stride, back, true));
}
