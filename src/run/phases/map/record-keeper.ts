import { isPlainObject, setField } from '../../../base/data/values.js';

type Fields = Record<string, unknown>;

function emptyLike(value: object): object | undefined {
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Array.prototype) return [];
  if (prototype === Map.prototype) return new Map();
  if (prototype === Set.prototype) return new Set();
  if (prototype === Date.prototype) return new Date(value as Date);
  if (prototype === URL.prototype) return new URL(value as URL);
  if (prototype === Buffer.prototype) return Buffer.from(value as Buffer);
  if (prototype === Uint8Array.prototype) return (value as Uint8Array).slice();
  return isPlainObject(value) ? Object.create(prototype as object | null) : undefined;
}

/**
 * Keeps a record as it was read, since a call may change it before it throws. The first call gets the record itself, and
 * each further call a copy. An instance of a schema's own class cannot be copied, so its fields are put back.
 */
export class RecordKeeper {
  private readonly instances = new Map<object, Fields>();
  private readonly kept: unknown;

  /** Without a schema, the only instances are a reader's own rows, which no job can change. */
  constructor(
    record: unknown,
    private readonly hasSchema: boolean,
  ) {
    this.kept = this.copy(record, new Map());
  }

  again(): unknown {
    const copies = new Map<object, object>();
    for (const [instance, fields] of this.instances) {
      for (const name of Object.keys(instance))
        if (!Object.hasOwn(fields, name)) Reflect.deleteProperty(instance, name);
      for (const name of Object.keys(fields)) Reflect.set(instance, name, this.copy(fields[name], copies));
    }
    return this.copy(this.kept, copies);
  }

  private copy(value: unknown, copies: Map<object, object>): unknown {
    if (typeof value !== 'object' || value === null) return value;
    const known = copies.get(value);
    if (known) return known;
    const copy = emptyLike(value);
    copies.set(value, copy ?? value);
    if (copy instanceof Map)
      for (const [key, each] of value as Map<unknown, unknown>) copy.set(key, this.copy(each, copies));
    else if (copy instanceof Set) for (const each of value as Set<unknown>) copy.add(this.copy(each, copies));
    else if (Array.isArray(copy)) for (const each of value as unknown[]) copy.push(this.copy(each, copies));
    else if (copy && isPlainObject(copy)) this.copyFields(value, copy, copies);
    else if (!copy && this.hasSchema && !this.instances.has(value))
      this.instances.set(value, this.copyFields(value, {}, copies));
    return copy && Object.isFrozen(value) ? Object.freeze(copy) : (copy ?? value);
  }

  private copyFields(from: object, to: Fields, copies: Map<object, object>): Fields {
    for (const name of Object.keys(from)) setField(to, name, this.copy((from as Fields)[name], copies));
    return to;
  }
}
