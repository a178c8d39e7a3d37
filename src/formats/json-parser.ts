import { setField } from '../job/data.js';
import { type Fields, Shape } from '../job/shape.js';
import { EXACT_DIGITS, POWERS_OF_TEN } from '../text/decimals.js';
import type { TextBlock } from './text-window.js';

const MOST_CHARACTERS = 256 * 1024;
const MOST_DEPTH = 64;

const TAB = 9;
const SPACE = 32;
const QUOTE = 34;
const PLUS = 43;
const COMMA = 44;
const MINUS = 45;
const POINT = 46;
const ZERO = 48;
const COLON = 58;
const OPENING_BRACKET = 91;
const BACKSLASH = 92;
const CLOSING_BRACKET = 93;
const LOWER_E = 101;
const OPENING_BRACE = 123;
const CLOSING_BRACE = 125;
const LOWER_CASE_BIT = 32;

/** The text's code units, and then a zero. They are quicker to read here than in a string. */
const UNITS = new Uint16Array(MOST_CHARACTERS + 4);
const UNITS_VIEW = new DataView(UNITS.buffer);

const isDigit = (unit: number): boolean => (unit - ZERO) >>> 0 < 10;

function pastDigits(from: number): number {
  let at = from;
  while (isDigit(UNITS[at]!)) at++;
  return at;
}

/**
 * The fast path of `parseExactJson`, for the lines of a block of text. Every method returns undefined for what is not
 * valid or is out of the ordinary, and the caller leaves that line to the built-in parser.
 */
class JsonParser {
  private readonly root = Shape.root();
  private text = '';
  private loadedFor: TextBlock | undefined = undefined;
  private at = 0;

  /** The value between `start` and the end of its line.  */
  parse(block: TextBlock, start: number, end: number): unknown {
    if (block.text.length > MOST_CHARACTERS) return undefined;
    if (this.loadedFor !== block) this.load(block);
    this.at = start;
    const value = this.value(this.root, 0);
    this.peek();
    return this.at === end ? value : undefined;
  }

  private load(block: TextBlock): void {
    this.text = block.text;
    this.loadedFor = block;
    Buffer.from(UNITS.buffer).write(block.text, 'utf16le');
    UNITS[block.text.length] = 0;
  }

  /** Moves past blanks, but never past the end of the line, and returns the next unit. */
  private peek(): number {
    let unit = UNITS[this.at]!;
    while (unit === SPACE || unit === TAB) unit = UNITS[++this.at]!;
    return unit;
  }

  /** `place` is the shape whose last field the value lies in. */
  private value(place: Shape, depth: number): unknown {
    const unit = this.peek();
    if (unit === QUOTE) return this.string();
    if (unit < COLON) return this.number();
    if (depth > MOST_DEPTH) return undefined;
    if (unit === OPENING_BRACE) return this.object(place.inner, depth + 1);
    if (unit === OPENING_BRACKET) return this.array(place, depth + 1);
    if (this.takes('null')) return null;
    if (this.takes('true')) return true;
    return this.takes('false') ? false : undefined;
  }

  private takes(word: string): boolean {
    for (let index = 0; index < word.length; index++)
      if (UNITS[this.at + index] !== word.charCodeAt(index)) return false;
    this.at += word.length;
    return true;
  }

  private takesUnit(unit: number): boolean {
    if (this.peek() !== unit) return false;
    this.at++;
    return true;
  }

  private array(place: Shape, depth: number): unknown[] | undefined {
    const items: unknown[] = [];
    this.at++;
    if (this.takesUnit(CLOSING_BRACKET)) return items;
    do {
      const item = this.value(place, depth);
      if (item === undefined) return undefined;
      items.push(item);
    } while (this.takesUnit(COMMA));
    return this.takesUnit(CLOSING_BRACKET) ? items : undefined;
  }

  private object(root: Shape, depth: number): Fields | undefined {
    const values: unknown[] = [];
    let shape = root;
    this.at++;
    if (this.takesUnit(CLOSING_BRACE)) return {};
    do {
      const next = this.name(shape);
      if (next === undefined) return this.otherFields(shape.build(values), root, depth);
      shape = next;
      const value = this.takesUnit(COLON) ? this.value(shape, depth) : undefined;
      if (value === undefined) return undefined;
      values.push(value);
    } while (this.takesUnit(COMMA));
    return this.takesUnit(CLOSING_BRACE) ? shape.build(values) : undefined;
  }

  /** Moves past a field's name only if there is a shape for it. */
  private name(shape: Shape): Shape | undefined {
    if (this.peek() !== QUOTE) return undefined;
    const start = this.at;
    const likely = shape.guess(UNITS_VIEW, 2 * start);
    if (likely !== undefined) {
      this.at = start + (likely.spellingBytes >> 1);
      return likely;
    }
    const name = this.string();
    const next = name === undefined ? name : shape.with(name, { view: UNITS_VIEW, start: 2 * start, end: 2 * this.at });
    if (next === undefined) this.at = start;
    return next;
  }

  /** The rest of an object for which there is no shape. */
  private otherFields(object: Fields, place: Shape, depth: number): Fields | undefined {
    do {
      const name = this.peek() === QUOTE ? this.string() : undefined;
      const value = name !== undefined && this.takesUnit(COLON) ? this.value(place, depth) : undefined;
      if (value === undefined) return undefined;
      setField(object, name!, value);
    } while (this.takesUnit(COMMA));
    return this.takesUnit(CLOSING_BRACE) ? object : undefined;
  }

  private string(): string | undefined {
    const start = this.at + 1;
    let at = start;
    let unit = UNITS[at]!;
    while (unit !== QUOTE && unit !== BACKSLASH && unit >= SPACE) unit = UNITS[++at]!;
    if (unit !== QUOTE) return this.escapedString(at);
    this.at = at + 1;
    return this.text.slice(start, at);
  }

  private escapedString(from: number): string | undefined {
    const start = this.at;
    let at = from;
    for (; UNITS[at] !== QUOTE; at++) {
      if (UNITS[at] === BACKSLASH) at++;
      if (UNITS[at]! < SPACE) return undefined;
    }
    this.at = at + 1;
    try {
      return JSON.parse(this.text.slice(start, at + 1));
    } catch {
      return undefined;
    }
  }

  private number(): number | bigint | undefined {
    const start = this.at;
    const first = UNITS[start] === MINUS ? start + 1 : start;
    let at = first;
    let digits = 0;
    for (; isDigit(UNITS[at]!); at++) digits = digits * 10 + (UNITS[at]! - ZERO);
    if (at === first || (UNITS[first] === ZERO && at > first + 1)) return undefined;
    const point = at;
    if (UNITS[point] === POINT) {
      for (at++; isDigit(UNITS[at]!); at++) digits = digits * 10 + (UNITS[at]! - ZERO);
      if (at === point + 1) return undefined;
    }
    if (at - first > EXACT_DIGITS || (UNITS[at]! | LOWER_CASE_BIT) === LOWER_E)
      return this.longNumber(at, at === point);
    this.at = at;
    const value = at === point ? digits : digits / POWERS_OF_TEN[at - point - 1]!;
    return first > start ? -value : value;
  }

  /** A number whose digits, which end at `digitsEnd`, are many or have an exponent. */
  private longNumber(digitsEnd: number, isInteger: boolean): number | bigint | undefined {
    let end = digitsEnd;
    if ((UNITS[end]! | LOWER_CASE_BIT) === LOWER_E) {
      const exponent = UNITS[end + 1] === PLUS || UNITS[end + 1] === MINUS ? end + 2 : end + 1;
      end = pastDigits(exponent);
      if (end === exponent) return undefined;
    }
    const text = this.text.slice(this.at, end);
    this.at = end;
    const value = Number(text);
    return isInteger && end === digitsEnd && !Number.isSafeInteger(value) ? BigInt(text) : value;
  }
}

let shared: JsonParser | undefined;

/** One serves all readers of a process, since they share its copy of the text. */
export function sharedJsonParser(): JsonParser {
  shared ??= new JsonParser();
  return shared;
}
