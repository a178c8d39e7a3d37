import { types } from 'node:util';
import { SlottedName } from '../../../base/counters/counter-name.js';

/** What a bundle shows of itself, if each of its loads is proven to start alike. */
export interface ShownState {
  /** The values of the variables at its top. */
  variables(): unknown[];
  /** The texts of the functions that hold on to no other variables. */
  closed: string[];
}

/** Comparing more than this would cost an attempt about what a new load does. */
const MOST_VALUES = 200_000;

const partsOf = (holder: object): unknown[] =>
  Object.values(Object.getOwnPropertyDescriptors(holder)).map(({ value }) => value);

/** What a new load would share with this one. Any other built-in prototype or function may hide state, as an iterator's does. */
const SHARED: ReadonlySet<unknown> = new Set([
  ...[Object, Function, Array, Map, Set, RegExp, Date].map(({ prototype }) => prototype),
  ...[async () => {}, function* () {}].map(Object.getPrototypeOf),
  (function* () {})().constructor.prototype,
  ...[Object, Array, Math, JSON, Number, String, Boolean].flatMap((holder) => [holder, ...partsOf(holder)]),
]);

/** As far as it is known without listing the entries. */
function sizeOf(object: object): number {
  if (types.isMap(object) || types.isSet(object)) return object.size;
  return Array.isArray(object) ? object.length : 0;
}

function contentOf(object: object): unknown[] {
  if (types.isMap(object)) return [...Map.prototype.entries.call(object)].flat();
  if (types.isSet(object)) return [...Set.prototype.values.call(object)];
  if (types.isDate(object)) return [Date.prototype.getTime.call(object)];
  return types.isRegExp(object) ? ['source', 'flags'].map((name) => Reflect.get(RegExp.prototype, name, object)) : [];
}

/** Lists all that can be seen from `roots`. Undefined if something among it has state that cannot be seen. */
function listState(roots: readonly unknown[], closed: ReadonlySet<string>): unknown[] | undefined {
  const listed = [...roots];
  const seen = new Set<unknown>();
  // The list grows while it is walked.
  for (const value of listed) {
    if (Object(value) !== value || SHARED.has(value) || value instanceof SlottedName || seen.has(value)) continue;
    const object = value as object;
    seen.add(object);
    if (typeof object === 'function' && !closed.has(Function.prototype.toString.call(object))) return undefined;
    if (types.isGeneratorObject(object) || ArrayBuffer.isView(object)) return undefined;
    // A task keeps what it has learnt of a schema with that schema.
    if ('~standard' in object) return undefined;
    if (sizeOf(object) > MOST_VALUES / 2) return undefined;
    const [keys, content] = [Reflect.ownKeys(object), contentOf(object)];
    if (listed.length + 5 * keys.length + content.length > MOST_VALUES) return undefined;
    listed.push(Object.getPrototypeOf(object), Object.isExtensible(object), keys.length, content.length);
    for (const key of keys) listed.push(key, ...Object.values(Object.getOwnPropertyDescriptor(object, key)!));
    for (const part of content) listed.push(part);
  }
  return listed;
}

/** Returns a test of whether a module that exports `job` is sure to hold just what it holds now. */
export function watchState(job: unknown, { variables, closed }: ShownState): () => boolean {
  const texts = new Set(closed);
  const list = (): unknown[] | undefined => listState([job, ...variables()], texts);
  const before = list();
  return () => {
    const now = before && list();
    return (
      now !== undefined && now.length === before!.length && now.every((value, at) => Object.is(value, before![at]))
    );
  };
}
