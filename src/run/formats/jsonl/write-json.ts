import { isPlainObject } from '../../../base/data/values.js';
import { type LineBytes, specialsOf } from '../text/line-bytes.js';
import { jsonText } from '../text/value-text.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes exactly these, and lone surrogates
const ESCAPED = /["\\\0-\x1f\ud800-\udfff]/;
const SPECIALS = specialsOf(ESCAPED);
/** Anything deeper is rare, and may be a circle. */
const USUAL_DEPTH = 8;
const [QUOTE, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [34, 44, 58, 91, 93, 123, 125];
const { hasOwnProperty: hasOwn } = Object.prototype;

function writeString(out: LineBytes, text: string): void {
  out.writeByte(QUOTE);
  if (!out.writeShort(text, SPECIALS)) out.writeText(ESCAPED.test(text) ? JSON.stringify(text).slice(1, -1) : text);
  out.writeByte(QUOTE);
}

function writeList(out: LineBytes, list: readonly unknown[], depth: number): boolean {
  out.writeByte(OPEN_LIST);
  for (let index = 0; index < list.length; index++) {
    if (index > 0) out.writeByte(COMMA);
    if (!writeJson(out, list[index], depth)) return false;
  }
  out.writeByte(CLOSE_LIST);
  return true;
}

function writeObject(out: LineBytes, fields: Record<string, unknown>, depth: number): boolean {
  out.writeByte(OPEN_OBJECT);
  const first = out.end;
  for (const name in fields) {
    const item = fields[name];
    // In such a loop V8 knows the answer of this method, but not that of `Object.hasOwn`.
    if (item === undefined || !hasOwn.call(fields, name)) continue;
    if (out.end > first) out.writeByte(COMMA);
    writeString(out, name);
    out.writeByte(COLON);
    if (!writeJson(out, item, depth)) return false;
  }
  out.writeByte(CLOSE_OBJECT);
  return true;
}

/** Writes what `jsonText` gives. Returns false, perhaps having written a part, for a value that is nested deeply. */
export function writeJson(out: LineBytes, value: unknown, depth = 0): boolean {
  if (typeof value === 'string') writeString(out, value);
  else if (typeof value === 'object' && value !== null) {
    if (depth === USUAL_DEPTH) return false;
    if (Array.isArray(value)) return writeList(out, value, depth + 1);
    if (isPlainObject(value)) return writeObject(out, value, depth + 1);
    writeString(out, jsonText(value).slice(1, -1));
  } else if (typeof value !== 'number' || !out.writeSmall(value)) {
    const text = jsonText(value);
    if (!out.writeShort(text, SPECIALS)) out.writeText(text);
  }
  return true;
}

/** The object of a key and its value. */
export const writePair = (out: LineBytes, key: unknown, value: unknown): boolean => writeObject(out, { key, value }, 0);
