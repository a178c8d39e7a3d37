import { inspect } from 'node:util';

// Controls, line separators, marks that reorder text, halves of surrogate pairs, and what would pass for an escape.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]|\\(?=u\{)/gu;

const escaped = (character: string): string => `\\u{${character.codePointAt(0)!.toString(16)}}`;

/** Text that is safe on one line of a terminal. Different texts stay different. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

/** Like `printable`, but tabs stay, since they separate the fields of many records. */
export function printableRecord(text: string): string {
  return text.split('\t').map(printable).join('\t');
}

/** Like `printableRecord`, but line feeds stay too. */
export function printableLines(text: string): string {
  return text.split('\n').map(printableRecord).join('\n');
}

/** At most `length` characters, and an ellipsis if there were more. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).toWellFormed()}…`;
}

/** A user's text inside a message. */
export function quote(text: string): string {
  return JSON.stringify(shorten(text, 200));
}

/** Any value inside a message. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return `the text ${quote(value)}`;
  return shorten(inspect(value, { depth: 2, breakLength: Number.POSITIVE_INFINITY }), 200);
}

/** A copy that does not keep alive the block of input that `text` was sliced from. */
export function detached(text: string): string {
  // V8 copies a joined string when it is first sliced.
  return ` ${text}`.slice(1);
}

/** Quoted if a shell would not take it as one word. */
export const shellWord = (text: string): string =>
  /^[\w./=:@,+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
