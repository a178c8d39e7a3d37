import type { Format } from '../formats/format.js';

const escaped = (character: string): string => `\\u{${character.codePointAt(0)!.toString(16)}}`;

/** A value as TypeScript, on one line. */
export function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value === 'object' && value !== null) return optionsCode(value);
  if (typeof value !== 'string') return String(value);
  return `'${value
    .replace(/['\\]/g, '\\$&')
    .replaceAll('\t', '\\t')
    .replace(/[\p{C}\u2028\u2029]/gu, escaped)}'`;
}

export const optionsCode = (options: object): string =>
  `{ ${Object.entries(options)
    .map(([name, value]) => `${/^[a-z]\w*$/i.test(name) ? name : `[${literal(name)}]`}: ${literal(value)}`)
    .join(', ')} }`;

/** A format as a job would write it. */
export const formatCode = ({ format, ...options }: Format): string =>
  `${format}(${Object.keys(options).length > 0 ? optionsCode(options) : ''})`;
