import { base64Of, type Spelling, spellValue } from '../data/spell-value.js';

/** Stands for a value, so that equal values are identical. */
export type Identity = string | number;

/** Starts the identity of all but numbers and ordinary strings. */
export const SPELLED = '\0';

const SPELLING: Spelling = {
  number: (value) => String(Number.isInteger(value) ? BigInt(value) : value),
  date: (value) => `@${value.getTime()}`,
  bytes: (value) => `#${base64Of(value)}`,
  sortsNames: true,
};

/** As with keys, `1` and `1n` are one value, and `'1'` is another. The order of an object's fields does not count. */
export function identityOf(value: unknown): Identity {
  if (typeof value === 'string' && !value.startsWith(SPELLED)) return value;
  if (typeof value === 'number' && !Number.isNaN(value)) return value + 0;
  // biome-ignore lint/suspicious/noDoubleEquals: it compares a number with a bigint exactly
  if (typeof value === 'bigint' && (Number(value) as unknown) == value) return Number(value);
  return SPELLED + spellValue(value, SPELLING);
}

const bits = new DataView(new ArrayBuffer(8));

/** MurmurHash3's last step, after which each bit depends on all. */
export function avalanche(hash: number): number {
  const once = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** 32 bits that are the same on every machine. Different seeds give unrelated hashes. */
export function hashOf(identity: Identity, seed: number): number {
  let hash = avalanche(seed + 1);
  if (typeof identity === 'number') {
    bits.setFloat64(0, identity);
    return avalanche(avalanche(hash ^ bits.getInt32(0)) + bits.getInt32(4)) >>> 0;
  }
  const { length } = identity;
  hash = avalanche(hash ^ ~length);
  for (let at = 1; at < length; at += 2)
    hash = avalanche(hash ^ identity.charCodeAt(at - 1) ^ (identity.charCodeAt(at) << 16));
  return (length % 2 === 0 ? hash : avalanche(hash ^ identity.charCodeAt(length - 1))) >>> 0;
}
