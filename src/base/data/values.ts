import { invalidValue, type MaptallyError, misuse } from '../errors/maptally-error.js';
import { LIMITS } from '../settings/limits.js';
import { phrase, plain } from '../text/phrase.js';

export type ScalarKey = string | number | bigint | boolean | null;

/** Sorted by type (null, booleans, numbers, strings, tuples), then by value. `1` and `1n` are one key. */
export type Key = ScalarKey | readonly ScalarKey[];

/** JSON data, bigints, dates and bytes. Objects must be plain ones, which a type cannot say. */
export type Value = ScalarKey | object | undefined;

/** From here on JavaScript prints a number with an exponent, which nobody takes for exact. */
export const EXPONENT_FROM = 1e21;

export function isPlainObject(value: object): value is Record<string, unknown> {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Sets an own property, even one named `__proto__`. */
export function setField(object: Record<string, unknown>, name: string, value: unknown): void {
  if (name !== '__proto__') object[name] = value;
  else Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
}

function tooDeep(): MaptallyError {
  return invalidValue(phrase`A value is nested more than ${plain(LIMITS.valueDepth)} levels deep, or contains itself.`);
}

function notAValue(value: unknown): MaptallyError {
  const kind =
    typeof value === 'object'
      ? `an instance of ${Object.getPrototypeOf(value)?.constructor?.name}`
      : `a ${typeof value}`;
  return misuse(
    phrase`A value is ${plain(kind)}, which would not arrive as it was emitted.`,
    phrase`Emit JSON data, bigints, dates or bytes: await a promise, spread a Map or a Set, and call toObject() on a CSV row.`,
  );
}

export const isScalar = (value: unknown): value is ScalarKey | undefined =>
  value === null || (typeof value !== 'object' && typeof value !== 'function' && typeof value !== 'symbol');

/**
 * What something is that is no scalar, and lies inside `depth` lists and objects. Throws unless it is a value. Every walk over
 * a value asks this, so that all take and refuse the same.
 */
export function kindOf(value: unknown, depth: number): 'list' | 'fields' | 'date' | 'bytes' {
  const isList = Array.isArray(value);
  if (!isList && !(typeof value === 'object' && isPlainObject(value!))) return leafKindOf(value);
  if (depth >= LIMITS.valueDepth) throw tooDeep();
  return isList ? 'list' : 'fields';
}

function leafKindOf(value: unknown): 'date' | 'bytes' {
  if (value instanceof Date) return 'date';
  if (value instanceof Uint8Array) return 'bytes';
  throw notAValue(value);
}
