import { types } from 'node:util';
import { changesObject } from '../../code/changing-methods.js';
import type { Mention, Shares } from '../../code/code-facts.js';
import { Column, columnsOf, MANY } from './columns.js';
import type { Dealing } from './foreign-objects.js';
import {
  CONTENT,
  chainOf,
  contentOf,
  internalOf,
  isNamespace,
  isObject,
  isSeenThrough,
  type Part,
  partsOf,
  privatePartsOf,
  propertyOf,
  scopesOf,
  unwrapped,
} from './insides.js';

/** Knows the job's own functions and classes. */
export type Describe = (fn: unknown) => Shares | undefined;

/** A variable, a property, or all parts of an object. */
export interface Slot {
  /** Undefined for a variable, which is known only by its name. */
  holder: object | undefined;
  key: unknown;
  /** The slot through which the code gets to this one. */
  via: Slot | undefined;
}

/** A slot that a function reads. */
export interface Reading extends Slot {
  by: object;
  mention: Mention;
  before: Part[];
  now(): Part[];
}

export const ALL = Symbol('all');
/** Stands for a method's name where the object itself is called. */
const ITSELF = '()';

const isNative = (fn: unknown): boolean => Function.prototype.toString.call(fn).endsWith('[native code] }');

const viewsWhole = (value: unknown): value is ArrayBufferView =>
  ArrayBuffer.isView(value) && value.byteLength === value.buffer.byteLength;

interface Visit {
  by: object;
  mention: Mention;
}

/** Follows the functions of one side of a job through the values that they really have, to all that they read and set. */
export class Side {
  readonly functions = new Map<object, Set<unknown>>();
  readonly readings: Reading[] = [];
  /** The properties that its code names, and those that it sets in objects whose origin it does not show. */
  readonly names = new Set<unknown>();
  readonly writes = new Set<unknown>();
  /** The objects that it hands on, to its own code or to other code. */
  readonly held = new Set<object>();
  readonly sorted = new Set<object | undefined>();
  /** What it does with generators, and with objects that are not the job's own. */
  readonly dealings = new Map<object, Dealing[]>();
  readonly #sets = new Map<object | undefined, Set<unknown>>();
  readonly #read = new Set<object>();
  /** Those of objects that are held. They are called only if the code names them. */
  readonly #methods = new Map<unknown, Map<unknown, () => void>>();
  readonly #kinds = new Map<object | null, { isSeen: boolean; hides: boolean }>();

  constructor(
    starts: readonly object[],
    private readonly describe: Describe,
  ) {
    for (const start of starts) this.#call(start, undefined, undefined);
    // The set grows while it is walked, but a method can also turn up after its name.
    for (let known = -1; known < this.functions.size; ) {
      known = this.functions.size;
      for (const name of this.names) for (const call of this.#methods.get(name)?.values() ?? []) call();
    }
  }

  sets({ holder, key }: Pick<Slot, 'holder' | 'key'>): boolean {
    const keys = this.#sets.get(viewsWhole(holder) ? holder.buffer : holder);
    return keys !== undefined && (keys.has(key) || keys.has(ALL));
  }

  #set(holder: object | undefined, key: unknown): void {
    // Other views show the same bytes under other keys.
    if (viewsWhole(holder)) this.#set(holder.buffer, ALL);
    else this.#sets.set(holder, (this.#sets.get(holder) ?? new Set()).add(key));
  }

  /** What a package or Node.js has made, such as a client, a logger or a stream, is not seen: its code cannot be followed. */
  #kindOf(object: object): { isSeen: boolean; hides: boolean } {
    if (typeof object === 'function') return { isSeen: !!this.describe(object), hides: !!this.describe(object)?.hides };
    const prototype = Object.getPrototypeOf(object);
    if (!this.#kinds.has(prototype)) {
      const others = chainOf(prototype).filter((each) => !isSeenThrough(each));
      const classes = others.map((each) => this.describe(propertyOf(each, 'constructor')));
      const isSeen = ArrayBuffer.isView(object) || classes.every(Boolean);
      this.#kinds.set(prototype, { isSeen, hides: classes.some((each) => each?.hides) });
    }
    return this.#kinds.get(prototype)!;
  }

  #deal(object: object, name: string | undefined, via: Slot | undefined, visit: Visit): void {
    if (!visit.mention.purpose || types.isRegExp(object) || isNamespace(object)) return;
    (this.dealings.get(object) ?? this.dealings.set(object, []).get(object)!).push({ name, ...visit });
    if (types.isGeneratorObject(object)) this.#call(internalOf(object, 'GeneratorFunction'), undefined, via);
  }

  #partsOf(object: object): Part[] {
    return this.#kindOf(object).hides ? [...partsOf(object), ...privatePartsOf(object)] : partsOf(object);
  }

  /** Notes all that an object holds directly. */
  #noteWhole(holder: object, via: Slot | undefined, visit: Visit): Slot {
    const now = (): Part[] => {
      const content = contentOf(holder);
      return content ? [[CONTENT, new Column(content)]] : this.#partsOf(holder);
    };
    return this.#note({ holder, key: ALL, via }, visit, now(), now);
  }

  /** Notes the plain data of a large collection's entries, at these steps. Returns the parts that are still to be followed. */
  #entriesOf(slot: Slot, steps: Mention['path'], isDeep: boolean, visit: Visit): Part[] {
    const holder = slot.holder!;
    const rows = contentOf(holder) ?? Object.keys(holder).map((key) => propertyOf(holder, key));
    if (rows.length < MANY) return this.#partsOf(holder);
    if (visit.mention.kind === 'write') this.#set(holder, ALL);
    if (isDeep) this.held.add(holder);
    const { parts, others } = columnsOf(rows, steps, isDeep);
    this.#note(slot, visit, parts, () => columnsOf(rows, steps, isDeep).parts);
    return others.map((row) => [CONTENT, row]);
  }

  #note(slot: Slot, { by, mention }: Visit, before: Part[], now: () => Part[]): Slot {
    if (!mention.isIdle && mention.kind !== 'write')
      this.readings.push({ holder: slot.holder, key: slot.key, via: slot.via, by, mention, before, now });
    return slot;
  }

  #call(fn: unknown, self: unknown, via: Slot | undefined): void {
    if (typeof fn !== 'function' || this.functions.get(fn)?.has(self)) return;
    const shares = this.describe(fn);
    const isNew = !this.functions.has(fn);
    this.functions.set(fn, (this.functions.get(fn) ?? new Set()).add(self));
    for (const mention of shares?.mentions ?? [])
      if (mention.path[0] === 'this') this.#followThis(self, via, { by: fn, mention });
    if (!isNew) return;
    if (!shares) {
      // A wrapper of a package's, or a bound function, calls the function that it was made for.
      const near: object = (isNative(fn) && !fn.name.startsWith('bound ') ? undefined : scopesOf(fn).at(0)) ?? {};
      const inner = near === globalThis ? [] : Object.values(near).filter(this.describe);
      for (const each of inner) this.#call(each, propertyOf(near, 'this') ?? self, via);
      return;
    }
    for (const name of shares.names) this.names.add(name);
    for (const name of shares.writes) this.writes.add(name);
    if (this.describe(Object.getPrototypeOf(fn))) this.#call(Object.getPrototypeOf(fn), undefined, via);
    this.#offer(Object(propertyOf(fn, 'prototype')), undefined, via);
    const valueIn = (scopes: readonly object[], name: string): unknown =>
      propertyOf(scopes.find((scope) => Object.hasOwn(scope, name)) ?? {}, name);
    const mentions = shares.mentions.filter(({ path }) => path[0] !== 'this');
    const scopes = mentions.length > 0 ? scopesOf(fn) : [];
    for (const mention of mentions) {
      const [local, visit] = [mention.path[0]!, { by: fn, mention }];
      const [key, value] = [mention.exported ?? local, valueIn(scopes, local)];
      if (mention.kind === 'write' && mention.path.length === 1) this.#set(undefined, key);
      const now = (): Part[] => [[key, valueIn(scopesOf(fn), local)]];
      const slot: Slot = { holder: undefined, key, via: undefined };
      if (!mention.isFixed) this.#note(slot, visit, [[key, value]], now);
      this.#follow(value, 1, slot, visit);
    }
  }

  /** An object that the side makes for itself is not there yet, and may hold whatever it is given. */
  #followThis(self: unknown, via: Slot | undefined, visit: Visit): void {
    const { path, kind } = visit.mention;
    if (self !== undefined) this.#follow(self, 1, via, visit);
    else if (path.length > 2 && kind === 'write') this.writes.add(path.at(-1) ?? '');
    else if (path.length > 2 && kind === 'call' && changesObject(path.at(-1))) this.writes.add('');
  }

  /** The methods and accessors of a class or a prototype, each of which is called once the code names it. */
  #offer(type: object, self: object | undefined, via: Slot | undefined): void {
    for (const name of Object.getOwnPropertyNames(type)) {
      const [method, calls] = [propertyOf(type, name), this.#methods.get(name) ?? new Map()];
      if (this.describe(method))
        this.#methods.set(
          name,
          calls.set(self ?? method, () => this.#call(method, self, via)),
        );
    }
  }

  /** Takes the steps of a mention's path from `at` on. */
  #follow(given: unknown, at: number, via: Slot | undefined, visit: Visit, self?: unknown): void {
    const value = unwrapped(given);
    if (!isObject(value)) return;
    const { path, kind } = visit.mention;
    const isCall = kind === 'call' || kind === 'ask';
    const [step, isLast] = [path[at], at === path.length - 1];
    if (step === undefined) {
      if (isCall && !this.describe(value)) {
        // A plain object with a package's functions is that package's too.
        this.#deal(value, ITSELF, via, visit);
        if (isObject(self) && this.#kindOf(self).isSeen) this.#deal(self, path.at(-1) ?? undefined, via, visit);
      }
      if (isCall) this.#call(value, self, via);
      else if (visit.mention.seesOnlyKeys && this.#kindOf(value).isSeen) this.#noteKeys(value, via, visit);
      else if (kind === 'escape' || kind === 'return') this.#hold(value, via, visit);
      // To compare or convert a date or a list is to read it.
      else if (contentOf(value)) this.#noteWhole(value, via, visit);
      return;
    }
    const { isSeen, hides } = this.#kindOf(value);
    if (isSeen && !hides && step?.startsWith('#') && !Object.hasOwn(value, step)) return;
    if (!isSeen) this.#deal(value, step ?? ITSELF, via, visit);
    const all = (): Part[] => this.#partsOf(value);
    if (isLast && kind === 'write') this.#set(value, step === null || Array.isArray(value) ? ALL : step);
    if (step === null) {
      if (!isSeen) return;
      const slot = this.#noteWhole(value, via, visit);
      const parts = this.#entriesOf(slot, path.slice(at + 1), kind === 'escape' || kind === 'return', visit);
      for (const [, part] of parts) this.#follow(part, at + 1, slot, visit, value);
      return;
    }
    const owner = chainOf(value).find((each) => Object.hasOwn(each, step));
    const property = owner && Object.getOwnPropertyDescriptor(owner, step);
    const found =
      step.startsWith('#') && isSeen ? () => new Map(all()).get(step) : () => propertyOf(owner ?? value, step);
    const isBuiltIn = isSeen && owner !== value && (isSeenThrough(owner) || ArrayBuffer.isView(value));
    const isOfUrl = isBuiltIn && value instanceof URL;
    if (isBuiltIn) {
      if (typeof value === 'function') this.#call(value, undefined, via);
      else if (step === 'sort' || step === 'reverse') this.#sort(value, via, visit);
      else if (isOfUrl && typeof Reflect.get(value, step) === 'string') this.#noteText(value, step, via, visit);
      else if (isCall && changesObject(isOfUrl ? path.at(-1) : step)) this.#set(value, ALL);
      else if (isCall && kind !== 'ask') this.#hold(value, via, visit);
      else this.#noteWhole(value, via, visit);
    } else if (property && !('value' in property) && !isNamespace(value)) {
      this.#call(isLast && kind === 'write' ? property.set : property.get, value, via);
    } else {
      const now = (): Part[] => [[step, found()]];
      const slot = isSeen ? this.#note({ holder: value, key: step, via }, visit, now(), now) : via;
      // Only the job's own functions are looked for in what is not its own.
      if (isSeen || this.describe(found())) this.#follow(found(), at + 1, slot, visit, value);
    }
  }

  /** One part of a URL stays as it is while another changes. */
  #noteText(url: URL, key: string, via: Slot | undefined, visit: Visit): void {
    const now = (): Part[] => [[key, Reflect.get(url, key)]];
    this.#note({ holder: url, key, via }, visit, now(), now);
  }

  #noteKeys(holder: object, via: Slot | undefined, visit: Visit): void {
    const now = (): Part[] => Object.keys(holder).map((key) => [key, true]);
    this.#note({ holder, key: ALL, via }, visit, now(), now);
  }

  /** It puts a list in its own order, but still reads the entries. */
  #sort(list: object, via: Slot | undefined, visit: Visit): void {
    this.sorted.add(list);
    this.#hold(list, via, visit);
  }

  /** Anything may be done with the value, and with all that it holds. */
  #hold(first: object, from: Slot | undefined, visit: Visit): void {
    const isRead = !visit.mention.isIdle;
    const queue: [object, Slot | undefined, object?][] = [[first, from]];
    for (const [value, via, self] of queue) {
      if (typeof value === 'function' && this.describe(value)) this.#call(value, self, via);
      if ((isRead ? this.#read : this.held).has(value)) continue;
      const isForeign = (key: string): boolean => {
        const part = propertyOf(value, key);
        return typeof part === 'function' && !this.describe(part) && !isNative(part);
      };
      const isList = Array.isArray(value) || ArrayBuffer.isView(value);
      if (!this.#kindOf(value).isSeen || (!isList && Object.keys(value).some(isForeign))) {
        this.#deal(value, undefined, via, visit);
        continue;
      }
      this.held.add(value);
      if (isRead) this.#read.add(value);
      const slot = this.#noteWhole(value, via, visit);
      for (const [key, part] of this.#entriesOf(slot, [], true, visit)) {
        const inner = unwrapped(part);
        if (isObject(inner)) queue.push([inner, { holder: value, key, via: slot }, value]);
      }
      const kinds = typeof value === 'function' ? [value, Object(value.prototype)] : chainOf(value).slice(1);
      for (const type of kinds.filter((each) => !isSeenThrough(each) && !ArrayBuffer.isView(value)))
        this.#offer(type, value, slot);
    }
  }
}
