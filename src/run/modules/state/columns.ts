import { CONTENT, isObject, type Part, propertyOf } from './insides.js';

// A table of a million rows is noted as a few lists of values, since a note for each would take many times its load.

/** Values that stand for one part, and are compared one by one. */
export class Column {
  constructor(readonly values: unknown[] = []) {}
}

export function isSameValue(one: unknown, other: unknown): boolean {
  if (!(one instanceof Column && other instanceof Column)) return Object.is(one, other);
  return (
    one.values.length === other.values.length && one.values.every((value, at) => Object.is(value, other.values[at]))
  );
}

/** A collection with fewer entries is followed entry by entry. */
export const MANY = 500;
const MOST_DEPTH = 6;

const isPlain = (value: object): boolean => Object.getPrototypeOf(value) === Object.prototype;

/** The plain data at `steps` in each row, by its keys, and the rows that have something else there. */
export function columnsOf(
  rows: readonly unknown[],
  steps: readonly (string | null)[],
  isDeep: boolean,
): { parts: Part[]; others: object[] } {
  const columns = new Map<unknown, Column>();
  const add = (key: unknown, value: unknown, at: number): boolean => {
    if (typeof value !== 'object' || value === null) {
      (columns.get(key) ?? columns.set(key, new Column()).get(key)!).values.push(value);
      return typeof value !== 'function';
    }
    if (!isObject(value) || at > steps.length + MOST_DEPTH) return false;
    const inside = (name: string): boolean => {
      const found = Object.getOwnPropertyDescriptor(value, name);
      return found
        ? 'value' in found && add(name, found.value, at + 1)
        : !(name in value) && name[0] !== '#' && add(name, undefined, at + 1);
    };
    const step = steps[at];
    if (typeof step === 'string') return inside(step);
    if (step === undefined && !isDeep) return isPlain(value);
    if (Array.isArray(value)) return value.every((entry) => add(CONTENT, entry, at + 1));
    return isPlain(value) && Object.keys(value).every(inside);
  };
  const others = rows.filter((row): row is object => Object(row) === row && !add(CONTENT, row, 0));
  return { parts: [...columns], others };
}

/** Whether a list has only been put in another order, in which an entry is still the only one with its value at `key`. */
export function isOnlyReordered(one: unknown, other: unknown, [key]: readonly string[]): boolean {
  if (!(one instanceof Column && other instanceof Column) || one.values.length !== other.values.length) return false;
  const [old, present] = [new Set(one.values), new Set(other.values)];
  if (old.size !== present.size || !other.values.every((value) => old.has(value))) return false;
  return key === undefined || new Set([...old].map((row) => propertyOf(Object(row), key))).size === old.size;
}
