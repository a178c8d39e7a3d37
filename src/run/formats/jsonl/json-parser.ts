import { type Fields, Shape } from '../../../base/data/object-shape.js';
import { EXACT_DIGITS, POWERS_OF_TEN } from '../../../base/text/decimals.js';
import { detached } from '../../../base/text/printable.js';
import { instantiate } from '../../../base/wasm/instantiate.js';
import { TextBlock } from '../../blocks/text-block.js';
import type { FieldSelection } from '../format.js';
import { compileTemplate, type LineTemplate, type ValueReader } from './line-template.js';
import { KERNEL_BASE64 } from './string-kernel.generated.js';

const MOST_CHARACTERS = 256 * 1024;
/** The kernel and the shapes read a little past the text. */
const SLACK_BYTES = 32;
/** V8 copies a shorter string, and makes a longer one a view of the text that it was sliced from. */
const SHORTEST_SLICE = 13;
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

const KERNEL = instantiate<{ plainEnd(from: number): number }>(KERNEL_BASE64, 2 * MOST_CHARACTERS + SLACK_BYTES);
const PLAIN_END = KERNEL.exports.plainEnd;
/** The text's code units, and then a zero. They are quicker to read here than in a string. */
const UNITS = new Uint16Array(KERNEL.buffer);
const UNITS_VIEW = new DataView(KERNEL.buffer);

let loadedFor = TextBlock.ofText('');

function load(block: TextBlock): void {
  Buffer.from(UNITS.buffer).write(block.text, 'utf16le');
  UNITS[block.text.length] = 0;
  loadedFor = block;
}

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
export class JsonParser implements ValueReader {
  private readonly root = Shape.root();
  /** For the objects inside the values of a template. */
  private readonly inTemplates = Shape.root();

  at = 0;

  /** The value between `start` and the end of its line. With a template, only a value that fits it. */
  parse(block: TextBlock, start: number, end: number, template?: LineTemplate): unknown {
    if (block.text.length > MOST_CHARACTERS) return undefined;
    if (loadedFor !== block) load(block);
    this.at = start;
    const value = template === undefined ? this.value(this.root, 0) : template(this);
    this.peek();
    return this.at === end ? value : undefined;
  }

  /** `line` must be one that `parse` has read. */
  templateOf(line: string, wanted: FieldSelection): LineTemplate | undefined {
    return line.startsWith('{') ? compileTemplate(line, wanted, UNITS_VIEW, this.inTemplates) : undefined;
  }

  /** Checks a value without making it, if it is of a common kind. */
  passValue(depth: number): boolean {
    const unit = UNITS[this.at]!;
    if (unit === QUOTE) {
      const end = PLAIN_END(this.at + 1);
      if (UNITS[end] !== QUOTE) return this.escapedString(end) !== undefined;
      this.at = end + 1;
      return true;
    }
    if (unit !== ZERO && isDigit(unit)) {
      const whole = pastDigits(this.at + 1);
      const end = UNITS[whole] === POINT && isDigit(UNITS[whole + 1]!) ? pastDigits(whole + 2) : whole;
      if ((UNITS[end]! | LOWER_CASE_BIT) === LOWER_E) return this.number() !== undefined;
      this.at = end;
      return true;
    }
    return unit === OPENING_BRACKET && depth <= MOST_DEPTH
      ? this.passArray(depth + 1)
      : this.value(this.inTemplates, depth) !== undefined;
  }

  private passArray(depth: number): boolean {
    this.at++;
    if (this.takesUnit(CLOSING_BRACKET)) return true;
    do {
      this.peek();
      if (!this.passValue(depth)) return false;
    } while (this.takesUnit(COMMA));
    return this.takesUnit(CLOSING_BRACKET);
  }

  /** Moves past blanks, but never past the end of the line, and returns the next unit. */
  private peek(): number {
    let unit = UNITS[this.at]!;
    while (unit === SPACE || unit === TAB) unit = UNITS[++this.at]!;
    return unit;
  }

  /** `place` is the shape whose last field the value lies in. */
  value(place: Shape, depth: number): unknown {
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
      if (next === undefined) return undefined;
      shape = next;
      const value = this.takesUnit(COLON) ? this.value(shape, depth) : undefined;
      if (value === undefined) return undefined;
      values.push(value);
    } while (this.takesUnit(COMMA));
    return this.takesUnit(CLOSING_BRACE) ? shape.build(values) : undefined;
  }

  private name(shape: Shape): Shape | undefined {
    if (this.peek() !== QUOTE) return undefined;
    const start = this.at;
    const known = shape.follower(UNITS_VIEW, 2 * start);
    if (known !== undefined) {
      this.at = start + (known.spellingBytes >> 1);
      return known;
    }
    const name = this.string();
    return name === undefined
      ? name
      : shape.addFollower(name, { view: UNITS_VIEW, start: 2 * start, end: 2 * this.at });
  }

  private string(): string | undefined {
    const start = this.at + 1;
    const at = PLAIN_END(start);
    if (UNITS[at] !== QUOTE) return this.escapedString(at);
    this.at = at + 1;
    const text = loadedFor.text.slice(start, at);
    // A job that keeps one field of many records must not keep all their blocks.
    return text.length < SHORTEST_SLICE ? text : detached(text);
  }

  private escapedString(from: number): string | undefined {
    const start = this.at;
    let at = from;
    while (UNITS[at] === BACKSLASH && UNITS[at + 1]! >= SPACE) at = PLAIN_END(at + 2);
    if (UNITS[at] !== QUOTE) return undefined;
    this.at = at + 1;
    try {
      return JSON.parse(loadedFor.text.slice(start, at + 1));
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
    const text = loadedFor.text.slice(this.at, end);
    this.at = end;
    const value = Number(text);
    return isInteger && end === digitsEnd && !Number.isSafeInteger(value) ? BigInt(text) : value;
  }
}
