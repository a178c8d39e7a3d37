import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Runtime, Session } from 'node:inspector';
import { createRequire } from 'node:module';
import { types } from 'node:util';

// Looks into values without running any of the job's code. Only V8's inspector can see closures and private fields.

export type Part = [key: unknown, value: unknown];

/** The key of whatever a built-in object holds apart from its properties. */
export const CONTENT = Symbol('content');

const SEEN_THROUGH: ReadonlySet<unknown> = new Set(
  [Object, Function, Array, Map, Set, Date, URL, URLSearchParams, EventEmitter, AsyncLocalStorage].map(
    ({ prototype }) => prototype,
  ),
);

/** To name that class would load all of `fetch`. */
const isOfHeaders = (prototype: object | null | undefined): boolean =>
  !!prototype && Object.getOwnPropertyDescriptor(prototype, Symbol.toStringTag)?.value === 'Headers';

/** Whether it is the prototype of built-in objects whose state can be seen whole. */
export const isSeenThrough = (prototype: object | undefined): boolean =>
  SEEN_THROUGH.has(prototype) || isOfHeaders(prototype);

export const isObject = (value: unknown): value is object => Object(value) === value && !types.isProxy(value);

export function contentOf(object: object): unknown[] | undefined {
  if (types.isMap(object)) return [...Map.prototype.keys.call(object), ...Map.prototype.values.call(object)];
  if (types.isSet(object)) return [...Set.prototype.values.call(object)];
  if (types.isDate(object)) return [Date.prototype.getTime.call(object)];
  if (Array.isArray(object)) return Array.from(object);
  if (ArrayBuffer.isView(object))
    return [
      createHash('sha1')
        .update(object as Uint8Array)
        .digest('hex'),
    ];
  if (isOfHeaders(Object.getPrototypeOf(object))) return [...(object as Headers)].flat();
  if (object instanceof URL || object instanceof URLSearchParams) return [String(object)];
  return object instanceof AsyncLocalStorage ? [object.getStore()] : undefined;
}

export const isNamespace = (object: object | undefined): boolean =>
  object !== undefined && Object.getOwnPropertyDescriptor(object, Symbol.toStringTag)?.value === 'Module';

/** An accessor stands for itself, except in what a test runner has made of a module. */
export function propertyOf(object: object, key: PropertyKey): unknown {
  const found = Object.getOwnPropertyDescriptor(object, key);
  if (found?.get && isNamespace(object)) return Reflect.get(object, key);
  return found && ('value' in found ? found.value : (found.get ?? found.set));
}

export const partsOf = (object: object): Part[] =>
  contentOf(object)?.map((value): Part => [CONTENT, value]) ??
  Object.keys(object).map((key): Part => [key, propertyOf(object, key)]);

export const chainOf = (object: object | null): object[] =>
  object ? [object, ...chainOf(Object.getPrototypeOf(object))] : [];

const BRIDGE = 'maptally.bridge';

/** A session in this very thread answers at once, and opens no port. */
class Inspector {
  readonly #session: Session = new (createRequire(process.execPath)('node:inspector').Session)();
  readonly #bridge: { value?: unknown } = {};
  readonly #bridgeId: string | undefined;

  constructor() {
    this.#session.connect();
    Reflect.set(globalThis, BRIDGE, this.#bridge);
    this.#bridgeId = this.#ask('evaluate', { expression: `this['${BRIDGE}']` }).result.objectId;
    Reflect.deleteProperty(globalThis, BRIDGE);
  }

  #ask<Answer = Runtime.EvaluateReturnType>(method: string, params: object): Answer {
    let answer: unknown;
    this.#session.post(`Runtime.${method}`, params, (error, result) => {
      answer = error ?? result;
    });
    if (answer instanceof Error) throw answer;
    return answer as Answer;
  }

  #onBridge(functionDeclaration: string, given: readonly Runtime.RemoteObject[] = []): Runtime.RemoteObject {
    const params = { objectId: this.#bridgeId, functionDeclaration, arguments: given, objectGroup: BRIDGE };
    return this.#ask('callFunctionOn', params).result;
  }

  /** The private fields of an object, or what V8 keeps with it under names such as `[[Scopes]]`. */
  hiddenIn(object: object, kind: 'privateProperties' | 'internalProperties'): Part[] {
    this.#bridge.value = object;
    const { objectId } = this.#onBridge('function () { return this.value; }');
    type Answer = Partial<Record<typeof kind, Runtime.InternalPropertyDescriptor[]>>;
    const found = this.#ask<Answer>('getProperties', { objectId, ownProperties: true })[kind] ?? [];
    const parts = found.filter(({ value }) => value);
    this.#onBridge(
      'function (...all) { this.value = all; }',
      parts.map(({ value }) => value!),
    );
    const values = this.#bridge.value as unknown[];
    this.#bridge.value = undefined;
    this.#ask('releaseObjectGroup', { objectGroup: BRIDGE });
    return parts.map(({ name }, at) => [name, values[at]]);
  }
}

let inspector: Inspector | undefined;

function hiddenIn(...asked: Parameters<Inspector['hiddenIn']>): Part[] {
  inspector ??= new Inspector();
  return inspector.hiddenIn(...asked);
}

/** What a proxy stands for. */
export const unwrapped = (value: unknown): unknown =>
  types.isProxy(value) ? unwrapped(internalOf(value as object, 'Target')) : value;

let privates = new WeakMap<object, Part[]>();

/** A look costs a tenth of a millisecond, so its answer stands until `lookAgain`. */
export const privatePartsOf = (object: object): Part[] =>
  privates.get(object) ?? privates.set(object, hiddenIn(object, 'privateProperties')).get(object)!;

export function lookAgain(): void {
  privates = new WeakMap();
}

/** What V8 keeps with an object under a name such as `[[GeneratorFunction]]`. */
export const internalOf = (object: object, name: string): unknown =>
  new Map(hiddenIn(object, 'internalProperties')).get(`[[${name}]]`);

/** The variables around a function, or of a generator, as they are now, innermost first. A bound function has its target and its `this` instead. */
export function scopesOf(fn: object): object[] {
  const hidden = new Map(hiddenIn(fn, 'internalProperties'));
  const scopes = hidden.get('[[Scopes]]') as ArrayLike<{ object: object }> | undefined;
  if (scopes) return Array.from(scopes, ({ object }) => object);
  return [{ target: hidden.get('[[TargetFunction]]'), this: hidden.get('[[BoundThis]]') }];
}
