// V8 leaves JavaScript for each call of these built-ins, which costs more than the work on a short text.

const { split: OWN_SPLIT, replaceAll: OWN_REPLACE_ALL } = String.prototype;
const [OWN_NUMBER, OWN_PARSE_INT, OWN_DECODE] = [Number, Number.parseInt, decodeURIComponent];
/** So many digits make a number that is exact. */
const MOST_DIGITS = 15;
const ZERO = 48;

/** The separator must not be empty. */
export function split(text: unknown, separator: string): string[] | undefined {
  if (typeof text !== 'string' || text.split !== OWN_SPLIT) return undefined;
  let end = text.indexOf(separator);
  if (end < 0) return [text];
  const first = text.slice(0, end);
  let start = end + separator.length;
  end = text.indexOf(separator, start);
  // A list that grows takes room for many more pieces.
  if (end < 0) return [first, text.slice(start)];
  const pieces = [first];
  for (; end >= 0; end = text.indexOf(separator, start)) {
    pieces.push(text.slice(start, end));
    start = end + separator.length;
  }
  pieces.push(text.slice(start));
  return pieces;
}

/** What is sought must not be empty, and its replacement must hold no `$`. */
export function replaceAll(text: unknown, sought: string, replacement: string): string | undefined {
  if (typeof text !== 'string' || text.replaceAll !== OWN_REPLACE_ALL) return undefined;
  let result = '';
  let start = 0;
  for (let end = text.indexOf(sought); end >= 0; end = text.indexOf(sought, start)) {
    result += text.slice(start, end) + replacement;
    start = end + sought.length;
  }
  return result + text.slice(start);
}

/** For a text of only digits, on which `Number` and `parseInt` agree. `called` is the one that the job sees. */
export function wholeNumber(text: unknown, called: unknown): number | undefined {
  if (typeof text !== 'string' || (called !== OWN_NUMBER && called !== OWN_PARSE_INT)) return undefined;
  if (text.length === 0 || text.length > MOST_DIGITS) return undefined;
  let number = 0;
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    if (digit < 0 || digit > 9) return undefined;
    number = 10 * number + digit;
  }
  return number;
}

/** A text without escapes is its own decoding. */
export const decoded = (text: unknown, called: unknown): string | undefined =>
  typeof text === 'string' && called === OWN_DECODE && !text.includes('%') ? text : undefined;
