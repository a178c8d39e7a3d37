import type { Fields } from './object-shape.js';
import { isScalar, kindOf } from './values.js';

/** How a text of a value differs from JSON, which lacks some values and changes others. */
export interface Spelling {
  number(value: number): string;
  date(value: Date): string;
  bytes(value: Uint8Array): string;
  sortsNames: boolean;
}

export const base64Of = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');

/** As in JSON, a field that is undefined is left out, and anything else that is undefined is null. */
export function spellValue(value: unknown, spelling: Spelling, depth = 0): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'number') return spelling.number(value);
  if (isScalar(value)) return String(value ?? null);
  const kind = kindOf(value, depth);
  if (kind === 'date') return spelling.date(value as Date);
  if (kind === 'bytes') return spelling.bytes(value as Uint8Array);
  if (kind === 'list') return `[${Array.from(value as unknown[], (item) => spellValue(item, spelling, depth + 1))}]`;
  const fields = value as Fields;
  const names = Object.keys(fields).filter((name) => fields[name] !== undefined);
  if (spelling.sortsNames) names.sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${spellValue(fields[name], spelling, depth + 1)}`)}}`;
}
