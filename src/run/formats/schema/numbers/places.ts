import { isPlainObject, setField } from '../../../../base/data/values.js';

/** The keys and indexes that lead to a value of a record. */
export type Path = readonly (string | number)[];

/** Another value for a place. Undefined leaves the field out. */
export type Change = readonly [path: Path, value: unknown];

type Fields = Record<string | number, unknown>;

const hasFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

export const valueAt = (value: unknown, path: Path): unknown =>
  path.reduce((outer, step) => (hasFields(outer) ? outer[step] : undefined), value);

function copyOf(value: unknown): unknown {
  if (!hasFields(value)) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  if (!isPlainObject(value)) return value;
  const copy = { ...value };
  for (const key in copy) if (hasFields(copy[key])) setField(copy, key, copyOf(copy[key]));
  return copy;
}

/** It is always a copy, since a schema may write into what it gets. */
export function changed(record: unknown, changes: Iterable<Change>): unknown {
  let copy = copyOf(record);
  for (const [path, value] of changes) {
    const outer = valueAt(copy, path.slice(0, -1)) as Fields;
    const step = path.at(-1);
    if (step === undefined) copy = value;
    else if (value === undefined && typeof step === 'string') delete outer[step];
    else setField(outer, String(step), value);
  }
  return copy;
}

/** The top fields of these places. Each leaves the set once something reads it in the record. */
export function watchReads(record: unknown, places: readonly { path: Path }[]): Set<string | number> {
  const unread = new Set(places.map(({ path }) => path[0]!));
  const fields = record as Fields;
  for (const name of unread) {
    let value = fields[name];
    const get = (): unknown => {
      unread.delete(name);
      return value;
    };
    Object.defineProperty(fields, name, { get, set: (other) => (value = other), enumerable: true, configurable: true });
  }
  return unread;
}

/** The plain values inside a value, by their places. An object that shows no fields counts as its text. */
export type Leaves = Map<string, unknown>;

export function leavesOf(whole: unknown): Leaves {
  const leaves: Leaves = new Map();
  const around = new Set<unknown>();
  function visit(place: string, value: unknown): void {
    if (!hasFields(value)) return void leaves.set(place, value);
    if (around.has(value)) return;
    around.add(value);
    const list = Array.isArray(value) ? value : value instanceof Map || value instanceof Set ? [...value] : undefined;
    const keys = list ? [] : Object.keys(value);
    for (const [at, element] of list?.entries() ?? []) visit(`${place}[${at}]`, element);
    for (const key of keys) visit(`${place}.${key}`, value[key]);
    if (!list && keys.length === 0) leaves.set(place, value instanceof Date ? `${+value}` : value.toString?.());
    around.delete(value);
  }
  visit('', whole);
  return leaves;
}

export const isSameLeaf = (one: unknown, other: unknown): boolean => one === other || Object.is(one, other);

/** The same for all elements of a list, and for all records in which the leaf has this type. */
export const leafName = (place: string, value: unknown): string => `${place.replace(/\[\d+\]/g, '[]')} ${typeof value}`;

/** Whether a schema's result has a number in a place where the record has nothing. */
export function hasNewNumbers(made: unknown, record: unknown): boolean {
  if (!hasFields(made)) return record === undefined && (typeof made === 'number' || typeof made === 'bigint');
  if (made === record) return false;
  if (!hasFields(record) || !(Array.isArray(made) || isPlainObject(made)))
    return [...leavesOf(made).values()].some((leaf) => hasNewNumbers(leaf, undefined));
  for (const key in made) if (hasNewNumbers((made as Fields)[key], record[key])) return true;
  return false;
}
