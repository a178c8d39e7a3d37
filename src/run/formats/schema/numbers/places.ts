import { isPlainObject, setField } from '../../../../base/data/values.js';

/** The keys and indexes that lead to a value of a record. */
export type Path = readonly (string | number)[];

/** A value of a record, or a part of one that is text. `key` is the same for the like part of other records. */
export interface Place {
  path: Path;
  part?: { from: number; to: number; key: string } | undefined;
}

/** Another value for a place. Undefined leaves the field out. */
export type Change = readonly [place: Place, value: unknown];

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

/** Each text with its parts replaced. Of two changes to one part, the later holds. */
function* wholeValues(record: unknown, changes: readonly Change[]): Generator<[Path, unknown]> {
  const texts = new Map<string, { text: string; untouched: number }>();
  const fromTheEnd = changes.filter(([{ part }]) => part).reverse();
  for (const [{ path, part }, value] of fromTheEnd.sort(([a], [b]) => b.part!.from - a.part!.from)) {
    const name = JSON.stringify(path);
    const { text, untouched } = texts.get(name) ?? { text: String(valueAt(record, path)), untouched: Infinity };
    if (part!.to > untouched) continue;
    texts.set(name, { text: `${text.slice(0, part!.from)}${value}${text.slice(part!.to)}`, untouched: part!.from });
    yield [path, texts.get(name)!.text];
  }
}

/** It is always a copy, since a schema may write into what it gets. */
export function changed(record: unknown, changes: readonly Change[]): unknown {
  let copy = copyOf(record);
  const put = (path: Path, value: unknown): void => {
    const outer = valueAt(copy, path.slice(0, -1)) as Fields;
    const step = path.at(-1);
    if (step === undefined) copy = value;
    else if (value === undefined && typeof step === 'string') delete outer[step];
    else setField(outer, String(step), value);
  };
  for (const [{ path, part }, value] of changes) if (!part) put(path, value);
  if (changes.some(([{ part }]) => part)) for (const [path, text] of wholeValues(record, changes)) put(path, text);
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
