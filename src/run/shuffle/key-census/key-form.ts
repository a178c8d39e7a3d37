// Two keys are twins if they mean the same and are written differently: '7' and 7, '007' and '7', 'True' and true, or
// one instant in two zones or two units.

const [SPACE, PLUS, COMMA, MINUS, POINT, ZERO, NINE] = [32, 43, 44, 45, 46, 48, 57];
/** A longer text is neither a number nor a time. */
const LONGEST_NUMBER = 80;
const TIME = /^(?:(\d{4}-\d\d-\d\d)([T ]))?(\d\d:\d\d)(?::(\d\d)(?:\.(\d+))?)?(Z|([+-]\d\d)(?::?(\d\d))?)?$/;
/** Seconds since 1970 have 10 digits, of which the first is 1 or 2, from 2001 to 2065. Finer units add three each. */
const EPOCH_DIGITS = 10;
const FINER_EPOCH = /^([12]\d{9}(?:\d{3}){0,2}?)(?:000){1,3}$/;
const DECIMAL = /^([+-]?)0*(\d*?)(?:[.,](\d*?)0*)?$/;
/** Only as programs write it, since a hexadecimal id such as 12e4 or 1e03 is no number. */
const SCIENTIFIC = /^([+-]?)([1-9])(?:\.(\d+))?e([+-]\d{1,3}|[1-9]\d?)$/i;
const BOOLEAN = /^(?:true|false)$/i;

const Shape = { text: 1, boolean: 2, number: 3, time: 4, tuple: 5, empty: 6 };

function mix(hash: number, more: number): number {
  const product = Math.imul(hash ^ more, 0x9e3779b1);
  return ((product ^ (product >>> 15)) + 1) | 0;
}

export function textHash(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}

/** Measures one key after another, without making a string for the usual ones. All four results are hashes. */
export class KeyForm {
  /** The types of its elements, as the shuffle tells them apart. */
  types = 0;
  /** What twins share: whether each element is a number, a time or other text, and how many digits it needs. */
  shape = 0;
  /** What tells twins apart: the types, and the zeros and signs that add nothing. */
  spelling = 0;
  /** The same for twins. Known only if it `mayHaveTwins`. */
  meaning = 0;
  /** An empty text counts too, since it may be another spelling of null. */
  mayHaveTwins = false;
  /** Whether it is nothing but empty texts. */
  isBlank = false;

  /** Returns false for a key that holds null, and so meets none. Of a tuple, only so many elements count. */
  read(key: unknown, elements: number): boolean {
    this.types = this.shape = this.spelling = this.meaning = 0;
    this.mayHaveTwins = false;
    this.isBlank = true;
    if (!Array.isArray(key)) return this.readElement(key, false);
    this.types = this.shape = Shape.tuple;
    const count = Math.min(key.length, elements);
    this.isBlank = count > 0;
    for (let at = 0; at < count; at++) if (!this.readElement(key[at], true)) return false;
    return true;
  }

  private readElement(element: unknown, inTuple: boolean): boolean {
    this.isBlank &&= element === '';
    if (typeof element === 'string') {
      this.types = mix(this.types, Shape.text);
      if (!this.readText(element)) this.addOther(inTuple ? element : '');
    } else if (typeof element === 'boolean') {
      this.types = mix(this.types, Shape.boolean);
      this.add(Shape.boolean, 0, Number(element));
    } else if (element !== null) {
      this.types = mix(this.types, Shape.number);
      if (typeof element === 'number' && isPlainWhole(element)) this.addWhole(element);
      else if (!this.readDecimal(withoutExponent(String(element)), 0)) this.addOther(String(element));
    }
    return element !== null;
  }

  private readText(text: string): boolean {
    const { length } = text;
    if (length === 0) this.add(Shape.empty, 0, 0);
    else if (text.charCodeAt(0) <= NINE)
      return length <= LONGEST_NUMBER && (this.readDecimal(text, 1) || this.readTime(text) || this.readRare(text));
    else if ((length === 4 || length === 5) && (text.charCodeAt(length - 1) | SPACE) === 101 && BOOLEAN.test(text))
      this.add(Shape.boolean, textHash(text), Number(length === 4));
    else return false;
    return true;
  }

  /** A number with an exponent, or with spaces around it. */
  private readRare(text: string): boolean {
    const plain = withoutExponent(text.trim());
    if (plain === text || !this.readDecimal(plain, 1)) return false;
    this.spelling = mix(this.spelling, textHash(text.replace(/\d/g, '0')));
    return true;
  }

  /** Gives what `readDecimal` would. */
  private addWhole(number: number): void {
    let digits = 0;
    for (let limit = 1; limit <= number; limit *= 10) digits++;
    this.add(Shape.number | (digits << 4), number === 0 ? 1 << 2 : 0, number | 0);
  }

  private readDecimal(text: string, isText: number): boolean {
    const first = text.charCodeAt(0);
    const start = first === PLUS || first === MINUS ? 1 : 0;
    let point = text.length;
    for (let at = start; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if ((code === POINT || code === COMMA) && point === text.length) point = at;
      else if (code < ZERO || code > NINE) return false;
    }
    if (text.length - start - Number(point < text.length) <= 0) return false;
    let from = start;
    let to = text.length;
    while (from < point && text.charCodeAt(from) === ZERO) from++;
    while (to > point && (to === point + 1 || text.charCodeAt(to - 1) === ZERO)) to--;
    if (to === point && point - from > EPOCH_DIGITS && text.endsWith('000', to))
      to = point = from + text.slice(from, to).replace(FINER_EPOCH, '$1').length;
    let value = 0;
    for (let at = from; at < to; at++)
      if (at !== point) value = (Math.imul(value, 10) + text.charCodeAt(at) - ZERO) | 0;
    const isNegative = first === MINUS && from < to;
    const shape = Shape.number | ((point - from) << 4) | ((to - point) << 14) | (Number(isNegative) << 24);
    const idleSign = Number(start === 1 && !isNegative);
    const hasComma = Number(isText === 1 && text.includes(','));
    const zeros = ((from - start) << 2) | ((text.length - to) << 12);
    this.add(shape, isText | (idleSign << 1) | zeros | (hasComma << 22), value);
    return true;
  }

  private readTime(text: string): boolean {
    const isDate = text.length === 10 && text[4] === '-' && text[7] === '-';
    const match = text[2] === ':' || text[13] === ':' ? TIME.exec(text) : null;
    if (!match && !isDate) return false;
    const meant = match ? instantOf(match) : text;
    const spelling = match ? mix(textHash(match[6] ?? ''), (text.length << 1) | Number(match[2] === 'T')) : 0;
    this.add(Shape.time | (meant.length << 4), spelling, textHash(meant));
    return true;
  }

  private addOther(text: string): void {
    this.shape = mix(this.shape, Shape.text);
    this.meaning = mix(this.meaning, textHash(text));
  }

  private add(shape: number, spelling: number, meaning: number): void {
    this.mayHaveTwins = true;
    this.shape = mix(this.shape, shape);
    this.spelling = mix(this.spelling, spelling);
    this.meaning = mix(mix(this.meaning, meaning), shape);
  }
}

/** Whether it has no sign, no fraction, and no zeros that a coarser unit of time would drop. */
const isPlainWhole = (number: number): boolean =>
  number >= 0 && number < 1e15 && number % 1 === 0 && (number < 1e12 || number % 1000 !== 0);

function withoutExponent(text: string): string {
  const match = SCIENTIFIC.exec(text);
  if (!match) return text;
  const [, sign, first, rest = '', exponent] = match;
  const point = 1 + Number(exponent);
  const digits = `${first}${rest}`.padEnd(point, '0');
  return sign + (point > 0 ? `${digits.slice(0, point)}.${digits.slice(point)}` : `.${'0'.repeat(-point)}${digits}`);
}

/** In UTC, and without what is zero. So a midnight is its date. */
function instantOf([, day, , time, seconds = '00', fraction = '', , hours, minutes = '00']: RegExpExecArray): string {
  let minute = `${day ?? '2000-01-01'}T${time}`;
  if (hours && (Number(hours) || Number(minutes)))
    minute = new Date(`${minute}${hours}:${minutes}`).toJSON()?.slice(0, minute.length) ?? minute;
  let end = fraction.length;
  while (fraction[end - 1] === '0') end--;
  const instant = `${day ? minute : minute.slice(-6)}:${seconds}.${fraction.slice(0, end)}`;
  return day && instant.endsWith('T00:00:00.') ? instant.slice(0, day.length) : instant;
}

/** The same text for twins, and for no other keys. It proves what equal hashes suggest. */
export function meaningOf(key: unknown): string {
  if (Array.isArray(key)) return JSON.stringify(key.map(meaningOf));
  const text = String(key);
  if (BOOLEAN.test(text)) return text.toLowerCase();
  const [time, decimal] = [TIME.exec(text), DECIMAL.exec(withoutExponent(text.trim()))];
  if (time) return instantOf(time);
  if (!decimal || !/\d/.test(text)) return text;
  const [, sign, whole = '', fraction = ''] = decimal;
  const digits = fraction ? `${whole}.${fraction}` : whole.replace(FINER_EPOCH, '$1');
  return digits && sign === '-' ? `-${digits}` : digits || '0';
}
