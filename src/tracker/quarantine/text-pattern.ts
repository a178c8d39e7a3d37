import { createRequire } from 'node:module';
import type Iconv from 'iconv-lite';

const asPattern = (bytes: Buffer): string => bytes.toString('hex').replace(/../g, '\\x$&');

function encoderOf(encoding: string): (text: string) => Buffer | undefined {
  if (encoding === 'utf-8') return (text) => Buffer.from(text);
  const iconv: typeof Iconv = createRequire(import.meta.url)('iconv-lite');
  return (text) => {
    const bytes = iconv.encode(text, encoding);
    return iconv.decode(bytes, encoding) === text ? bytes : undefined;
  };
}

/**
 * Finds a text, in either case, among bytes that are read as Latin-1. Encoding the text once is much cheaper than
 * decoding each of a million records.
 */
function textPattern(text: string, encoding: string): RegExp {
  const encode = encoderOf(encoding);
  const characters = Array.from(text, (character) => {
    const forms = new Set([character, character.toLowerCase(), character.toUpperCase()]);
    // As CSV and JSON write it inside a text.
    if (character === '"') forms.add('""').add('\\"');
    const spellings = [...forms].flatMap((form) => encode(form) ?? []).map(asPattern);
    return spellings.length > 0 ? `(?:${spellings.join('|')})` : '(?!)';
  });
  return new RegExp(characters.join(''));
}

/** A reader keeps a bit for each word. A text with more is a pasted record, and is looked for as it is. */
const MOST_WORDS = 30;

/** Gives a pattern for each word of a search, in any encoding. */
export function wordPatterns(search: string): (encoding: string) => RegExp[] {
  const words = [...new Set(search.match(/\S+/g))];
  const texts = words.length > MOST_WORDS ? [search.trim()] : words;
  const known = new Map<string, RegExp[]>();
  return (encoding) => {
    const patterns = known.get(encoding) ?? texts.map((text) => textPattern(text, encoding));
    known.set(encoding, patterns);
    return patterns;
  };
}
