// Checks each line of the loaded block as JSON, and writes an item for each value that is wanted. See json-layout.ts.
// A function whose name ends in `End` returns the position behind what it has read, or FAULT. None reads past a line break.
import {
  JSON_LINE_BYTES,
  JSON_LINES_AT,
  JSON_NUMBERS_AT,
  LONGEST_LOOKUP_BYTES,
  LOOKUP_AT,
  RANGE_BYTES,
  TALLIES_AT,
  TALLY_BYTES,
  TAPE_AT,
  TAPE_LIMIT,
  TEXT_AT,
} from '../../../base/wasm/memory-layout';
import { COUNT_AT } from '../../blocks/table-layout';
import {
  ARRAY,
  BLANK_LINE,
  CODED_TEXT,
  COLUMN,
  DETAIL,
  ELEMENTS_PLACE,
  END,
  ESCAPED_TEXT,
  FALSE,
  GUESS_BYTES,
  GUESS_LENGTH,
  GUESS_STEP,
  GUESS_TEXT_BYTES,
  ITEM_BYTES,
  KIND,
  NULL,
  NUMBER,
  ODD_LINE,
  REFUSED,
  SELECTED_BYTES,
  SELECTED_OBJECT,
  SLOT,
  START,
  TEXT,
  TRUE,
  VALUE_PLACE,
  WHOLE_OBJECT,
} from './json-layout';

/** That of the table of names. */
declare function find(ranges: u32, count: u32, base: u32, longest: u32, found: u32): void;
/** The step to which a name leads, or REFUSED. The range has the name's quotes. */
declare function follow(step: u32, start: u32, end: u32): u32;

const FAULT: u32 = 0;
/** Stands for the step behind an object's last field. */
const CLOSED: u32 = 0;
const MOST_DEPTH: u32 = 64;

const TAB: u32 = 9;
const LF: u32 = 10;
const CR: u32 = 13;
const SPACE: u32 = 32;
const QUOTE: u32 = 34;
const PLUS: u32 = 43;
const COMMA: u32 = 44;
const MINUS: u32 = 45;
const POINT: u32 = 46;
const SLASH: u32 = 47;
const ZERO: u32 = 48;
const COLON: u32 = 58;
const OPENING_BRACKET: u32 = 91;
const BACKSLASH: u32 = 92;
const CLOSING_BRACKET: u32 = 93;
const LOWER_A: u32 = 97;
const LOWER_E: u32 = 101;
const LOWER_U: u32 = 117;
const OPENING_BRACE: u32 = 123;
const CLOSING_BRACE: u32 = 125;
const LAST_ASCII: u32 = 127;
const LOWER_CASE_BIT: u32 = 32;
/** A bit for each letter from `a` on: b, f, n, r and t. */
const ESCAPE_LETTERS: u32 = 0b10100010000000100010;
// Four letters as a word.
const NULL_WORD: u32 = 0x6c6c756e;
const TRUE_WORD: u32 = 0x65757274;
const FALS_WORD: u32 = 0x736c6166;

// Of the last scan.
export let numbers: u32 = 0;
export let records: u32 = 0;
let tape: u32 = 0;
/** The position of the last escape. */
let escapeAt: u32 = 0;
/** The range of the name in the last joint. It ends at 0 if the joint closed its object. */
let nameStart: u32 = 0;
let nameEnd: u32 = 0;

function byteAt(at: u32): u32 {
  return load<u8>(at, TEXT_AT);
}

function isBlank(byte: u32): bool {
  return byte <= SPACE && (byte === SPACE || byte === TAB);
}

function isBreak(byte: u32): bool {
  return byte === LF || byte === CR;
}

function pastBlanks(at: u32): u32 {
  while (inline.always(isBlank(byteAt(at)))) at++;
  return at;
}

function pastDigits(at: u32): u32 {
  while (true) {
    const others = i8x16.bitmask(i8x16.gt_u(i8x16.sub(v128.load(at, TEXT_AT), i8x16.splat(i8(ZERO))), i8x16.splat(9)));
    if (others !== 0) return at + ctz(others);
    at += 16;
  }
}

/** Up to the first quote, backslash or control character. */
function pastPlainText(at: u32): u32 {
  while (true) {
    const bytes = v128.load(at, TEXT_AT);
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(i8(QUOTE))), i8x16.eq(bytes, i8x16.splat(i8(BACKSLASH))));
    const stops = i8x16.bitmask(v128.or(marks, i8x16.eq(i8x16.min_u(bytes, i8x16.splat(i8(SPACE - 1))), bytes)));
    if (stops !== 0) return at + ctz(stops);
    at += 16;
  }
}

function areFourHexDigits(at: u32): bool {
  const bytes = v128.load(at, TEXT_AT);
  const digits = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(i8(ZERO))), i8x16.splat(10));
  const letters = i8x16.sub(v128.or(bytes, i8x16.splat(i8(LOWER_CASE_BIT))), i8x16.splat(i8(LOWER_A)));
  return i32x4.extract_lane(v128.or(digits, i8x16.lt_u(letters, i8x16.splat(6))), 0) === -1;
}

/** For the rest of a string, from a byte on that is not plain text. */
function escapedEnd(at: u32): u32 {
  escapeAt = at;
  while (byteAt(at) === BACKSLASH) {
    const byte = byteAt(at + 1);
    const isLetter = byte - LOWER_A < 32 && ((ESCAPE_LETTERS >> (byte - LOWER_A)) & 1) !== 0;
    if (byte === LOWER_U && inline.always(areFourHexDigits(at + 2))) at += 6;
    else if (isLetter || byte === QUOTE || byte === BACKSLASH || byte === SLASH) at += 2;
    else return FAULT;
    if (byteAt(at) !== BACKSLASH) at = inline.always(pastPlainText(at));
  }
  return byteAt(at) === QUOTE ? at + 1 : FAULT;
}

function stringEnd(at: u32): u32 {
  const stop = inline.always(pastPlainText(at + 1));
  if (byteAt(stop) === QUOTE) return stop + 1;
  return escapedEnd(stop);
}

function digitsEnd(at: u32): u32 {
  const end = inline.always(pastDigits(at));
  if (end === at) return FAULT;
  return end;
}

function numberEnd(at: u32): u32 {
  if (byteAt(at) === MINUS) at++;
  let end = inline.always(digitsEnd(at));
  if (end === FAULT || (u32(byteAt(at) === ZERO) & u32(end > at + 1)) !== 0) return FAULT;
  if (byteAt(end) === POINT) end = inline.always(digitsEnd(end + 1));
  if (end === FAULT || (byteAt(end) | LOWER_CASE_BIT) !== LOWER_E) return end;
  return digitsEnd(end + 1 + u32(byteAt(end + 1) === PLUS || byteAt(end + 1) === MINUS));
}

function addItem(kind: u32, start: u32, end: u32, detail: u32): void {
  const item = tape;
  store<u32>(item, kind, KIND);
  store<u32>(item, start, START);
  store<u32>(item, end, END);
  store<u32>(item, detail, DETAIL);
  tape = item + ITEM_BYTES;
}

function addText(start: u32, end: u32, place: u32): void {
  if (escapeAt >= start) inline.always(addItem(ESCAPED_TEXT, start, end, 0));
  else {
    const tally = TALLY_BYTES * load<u32>(place, COLUMN);
    const last = load<u32>(tally, TALLIES_AT + 4);
    store<u32>(tally, load<u32>(tally, TALLIES_AT) + 1, TALLIES_AT);
    store<u32>(tally, tape, TALLIES_AT + 4);
    inline.always(addItem(TEXT, start, end, last));
  }
}

function addNumber(start: u32, end: u32): void {
  store<u32>(RANGE_BYTES * numbers, start, JSON_NUMBERS_AT);
  store<u32>(RANGE_BYTES * numbers, end, JSON_NUMBERS_AT + 4);
  inline.always(addItem(NUMBER, start, end, numbers++));
}

function wordEnd(at: u32, place: u32): u32 {
  const word = load<u32>(at, TEXT_AT);
  const isFalse = word === FALS_WORD && byteAt(at + 4) === LOWER_E;
  if (!isFalse && word !== NULL_WORD && word !== TRUE_WORD) return FAULT;
  if (place !== 0) addItem(isFalse ? FALSE : word === NULL_WORD ? NULL : TRUE, 0, 0, 0);
  return at + 4 + u32(isFalse);
}

/** Whether only a string or a number can start here. The loops over values read those without a call. */
function startsScalar(at: u32): bool {
  return byteAt(at) - QUOTE < COLON - QUOTE;
}

function scalarEnd(at: u32, place: u32): u32 {
  if (byteAt(at) === QUOTE) {
    const end = inline.always(stringEnd(at));
    if (place !== 0 && end !== FAULT) inline.always(addText(at + 1, end - 1, place));
    return end;
  }
  const end = inline.always(numberEnd(at));
  if (place !== 0 && end !== FAULT) inline.always(addNumber(at, end));
  return end;
}

/** At the place 0, a value is only checked. */
function valueEnd(at: u32, place: u32, depth: u32): u32 {
  const first = byteAt(at);
  if (depth > MOST_DEPTH) return FAULT;
  if (first === OPENING_BRACE) return place === 0 ? unwantedObjectEnd(at, depth + 1) : objectEnd(at, place, depth + 1);
  if (first === OPENING_BRACKET) return arrayEnd(at, place, depth + 1);
  if (isBlank(first)) return valueEnd(pastBlanks(at), place, depth);
  return startsScalar(at) ? scalarEnd(at, place) : wordEnd(at, place);
}

function arrayEnd(at: u32, place: u32, depth: u32): u32 {
  const item = tape;
  if (place !== 0) inline.always(addItem(ARRAY, 0, 0, 0));
  const elements = place === 0 ? 0 : load<u32>(place, ELEMENTS_PLACE);
  at = inline.always(pastBlanks(at + 1));
  if (byteAt(at) === CLOSING_BRACKET) return at + 1;
  let length: u32 = 0;
  do {
    at = inline.always(pastBlanks(at));
    at = startsScalar(at) ? inline.always(scalarEnd(at, elements)) : valueEnd(at, elements, depth);
    if (at === FAULT) return FAULT;
    at = inline.always(pastBlanks(at)) + 1;
    length++;
  } while (byteAt(at - 1) === COMMA);
  if (place !== 0) store<u32>(item, length, DETAIL);
  return byteAt(at - 1) === CLOSING_BRACKET ? at : FAULT;
}

/** A joint is the text of an object from its opening brace or a value up to the next value, or to the object's end. */
function jointEnd(at: u32, isFirst: bool): u32 {
  at = inline.always(pastBlanks(at + u32(isFirst)));
  nameEnd = 0;
  if (byteAt(at) === CLOSING_BRACE) return at + 1;
  if (!isFirst) {
    if (byteAt(at) !== COMMA) return FAULT;
    at = inline.always(pastBlanks(at + 1));
  }
  const end = byteAt(at) === QUOTE ? inline.always(stringEnd(at)) : FAULT;
  if (end === FAULT) return FAULT;
  nameStart = at;
  nameEnd = end;
  at = inline.always(pastBlanks(end));
  if (byteAt(at) !== COLON) return FAULT;
  return inline.always(pastBlanks(at + 1));
}

function unwantedObjectEnd(at: u32, depth: u32): u32 {
  for (let isFirst = true; at !== FAULT; isFirst = false) {
    at = inline.always(jointEnd(at, isFirst));
    if (at === FAULT || nameEnd === 0) break;
    at = startsScalar(at) ? inline.always(scalarEnd(at, 0)) : valueEnd(at, 0, depth);
  }
  return at;
}

function copyVectors(target: u32, source: u32, bytes: u32): void {
  for (let done: u32 = 0; done < bytes; done += 16) v128.store(target + done, v128.load(source + done));
}

/** The step to which the last joint's name leads. The table remembers what `follow` has said. */
function stepAfter(step: u32): u32 {
  const key: u32 = LOOKUP_AT + 16;
  const length = 4 + nameEnd - nameStart;
  store<u32>(key, step);
  copyVectors(key + 4, TEXT_AT + nameStart, min<u32>(length, LONGEST_LOOKUP_BYTES));
  store<u32>(LOOKUP_AT + 4, length);
  find(LOOKUP_AT, 1, key, LONGEST_LOOKUP_BYTES, LOOKUP_AT + RANGE_BYTES);
  const entry = load<u32>(LOOKUP_AT + RANGE_BYTES);
  if (entry === 0) return follow(step, nameStart, nameEnd);
  if (load<u32>(entry, COUNT_AT) === 0) store<u32>(entry, follow(step, nameStart, nameEnd), COUNT_AT);
  return load<u32>(entry, COUNT_AT);
}

/** Makes the joint at `at` the step's first guess, and returns whether that could be done. */
function guessAnew(step: u32, at: u32, isFirst: bool): bool {
  const end = jointEnd(at, isFirst);
  if (end === FAULT) return false;
  const next = nameEnd === 0 ? CLOSED : stepAfter(step);
  if (next === REFUSED) return false;
  copyVectors(step + GUESS_BYTES, step, GUESS_BYTES);
  copyVectors(step, TEXT_AT + at, GUESS_TEXT_BYTES);
  store<u32>(step, end - at, GUESS_LENGTH);
  store<u32>(step, next, GUESS_STEP);
  return true;
}

/** How many of the next 16 bytes are the same. */
function sameBytes(guess: u32, at: u32): u32 {
  return ctz(~i8x16.bitmask(i8x16.eq(v128.load(guess), v128.load(at, TEXT_AT))));
}

/** A guess that is empty, or longer than its text, never fits. */
function fits(guess: u32, at: u32): bool {
  const last = load<u32>(guess, GUESS_LENGTH) - 1;
  let same = inline.always(sameBytes(guess, at));
  if (same > last) return true;
  for (let done: u32 = 16; same === done && done < u32(GUESS_TEXT_BYTES); done += 16)
    same += inline.always(sameBytes(guess + done, at + done));
  return same > last;
}

/** Nearly every joint is one of the last two that followed its step, and those have been checked. */
function objectEnd(at: u32, place: u32, depth: u32): u32 {
  const item = tape;
  const selectedBytes = load<u32>(place, SELECTED_BYTES);
  if (item > u32(TAPE_LIMIT)) return FAULT;
  inline.always(addItem(selectedBytes === 0 ? WHOLE_OBJECT : SELECTED_OBJECT, 0, 0, 0));
  for (; tape < item + selectedBytes; tape += 16) v128.store(tape, i32x4.splat(0));
  let step = place;
  while (true) {
    let guess = step;
    if (!inline.always(fits(guess, at))) {
      if (inline.always(fits(step + GUESS_BYTES, at))) guess += GUESS_BYTES;
      else if (!guessAnew(step, at, step === place)) return FAULT;
    }
    at += load<u32>(guess, GUESS_LENGTH);
    const next = load<u32>(guess, GUESS_STEP);
    if (next === CLOSED) break;
    step = next;
    const slot = load<u32>(step, SLOT);
    if (slot !== 0) store<u32>(item + slot, tape);
    const inner = load<u32>(step, VALUE_PLACE);
    at = startsScalar(at) ? inline.always(scalarEnd(at, inner)) : valueEnd(at, inner, depth);
    if (at === FAULT) return FAULT;
  }
  store<u32>(item, step, DETAIL);
  return at;
}

function nextBreak(at: u32): u32 {
  while (true) {
    const bytes = v128.load(at, TEXT_AT);
    const breaks = i8x16.bitmask(v128.or(i8x16.eq(bytes, i8x16.splat(i8(LF))), i8x16.eq(bytes, i8x16.splat(i8(CR)))));
    if (breaks !== 0) return at + ctz(breaks);
    at += 16;
  }
}

/** Returns how many lines it has taken. It stops at one that may be blank by Unicode's rules, and so may be no record. */
export function scan(at: u32, length: u32, place: u32): u32 {
  tape = TAPE_AT;
  numbers = records = escapeAt = 0;
  let line: u32 = JSON_LINES_AT;
  for (; at < length; line += JSON_LINE_BYTES) {
    let end = inline.always(pastBlanks(at));
    let item: u32 = BLANK_LINE;
    const first = byteAt(end);
    if (!inline.always(isBreak(first))) {
      if (first < SPACE || first > LAST_ASCII) break;
      records++;
      item = tape;
      end = valueEnd(end, place, 0);
      if (end === FAULT || !inline.always(isBreak(byteAt(inline.always(pastBlanks(end)))))) item = ODD_LINE;
      if (end === FAULT || !inline.always(isBreak(byteAt(end)))) end = nextBreak(at);
    }
    store<u32>(line, at);
    store<u32>(line, item, 4);
    at = end + 1;
    if (byteAt(end) === CR && byteAt(at) === LF) at++;
  }
  store<u32>(line, at);
  return (line - JSON_LINES_AT) / JSON_LINE_BYTES;
}

/** Writes the ranges of a column's texts, from the last one to the first. */
export function findTexts(column: u32, ranges: u32): void {
  let item = load<u32>(TALLY_BYTES * column, TALLIES_AT + 4);
  for (; item !== 0; item = load<u32>(item, DETAIL), ranges += RANGE_BYTES) store<u64>(ranges, load<u64>(item, START));
}

/** Gives those texts their codes. */
export function putCodes(column: u32, codes: u32): void {
  for (let item = load<u32>(TALLY_BYTES * column, TALLIES_AT + 4); item !== 0; codes += 4) {
    const before = load<u32>(item, DETAIL);
    store<u32>(item, load<u32>(codes) === 0 ? TEXT : CODED_TEXT, KIND);
    store<u32>(item, load<u32>(codes), DETAIL);
    item = before;
  }
}
