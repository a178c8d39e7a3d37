import { Hash } from 'node:crypto';
import { types } from 'node:util';
import { changesObject } from '../../code/changing-methods.js';
import type { Mention } from '../../code/code-facts.js';
import { Column, isSameValue } from './columns.js';
import {
  CONTENT,
  chainOf,
  contentOf,
  internalOf,
  isObject,
  type Part,
  privatePartsOf,
  propertyOf,
  scopesOf,
} from './insides.js';

// Generators, and objects that a package has made. Their code is unknown, so it takes three things to show that a change is
// missed: one side gives commands, the other only asks, and something inside has really changed.

/** What one side does with such an object. The name of a method or a property is unknown if the object is handed on. */
export interface Dealing {
  name: string | undefined;
  by: object;
  mention: Mention;
}

interface Dealer {
  dealings: ReadonlyMap<object, readonly Dealing[]>;
  names: ReadonlySet<unknown>;
}

type Parts = Map<unknown, unknown>;

const ACCESSOR = Symbol('accessor');

function attempted(get: () => unknown): unknown {
  try {
    return get();
  } catch {
    return undefined;
  }
}

function ownPartsOf(object: object): Part[] {
  const content = contentOf(object);
  if (content) return [[CONTENT, new Column(content)]];
  if (object instanceof Hash) return [[CONTENT, attempted(() => object.copy().digest('hex'))]];
  if (types.isWeakMap(object) || types.isWeakSet(object)) {
    const entries = Array.from(internalOf(object, 'Entries') as ArrayLike<{ key?: object; value: unknown }>);
    return entries.map(({ key, value }): Part => [key ?? value, value]);
  }
  if (types.isGeneratorObject(object)) {
    const around = scopesOf(internalOf(object, 'GeneratorFunction') as object).length;
    return scopesOf(object).slice(0, -around).flatMap(Object.entries);
  }
  const parts = Reflect.ownKeys(object).map((key): Part => {
    const found = Object.getOwnPropertyDescriptor(object, key)!;
    return [key, 'value' in found ? found.value : ACCESSOR];
  });
  const mayHide = (prototype: object): boolean => String(propertyOf(prototype, 'constructor')).includes('#');
  return chainOf(object).slice(1).some(mayHide) ? [...parts, ...privatePartsOf(object)] : parts;
}

/** All that can be reached from an object. Undefined if that is a connection or a file, which is where its state is. */
function insidesOf(object: object, closures: readonly object[]): Map<object, Parts> | undefined {
  const all = new Map<object, Parts>();
  const reached = new Set(closures.length > 0 ? closures : [object]);
  for (const each of reached) {
    const parts = new Map(closures.includes(each) ? Object.entries(scopesOf(each)[0] ?? {}) : ownPartsOf(each));
    if (parts.has('_handle') || parts.has('fd')) return undefined;
    all.set(each, parts);
    for (const value of parts.values())
      for (const inner of value instanceof Column ? value.values : [value])
        if (typeof inner === 'object' && isObject(inner) && inner !== globalThis && !types.isRegExp(inner))
          reached.add(inner);
  }
  return all;
}

/** What a getter has worked out is no change. */
const differs = (before: Parts, after: Parts = new Map()): boolean =>
  [...before.keys(), ...after.keys()].some(
    (key) => before.get(key) !== ACCESSOR && !isSameValue(before.get(key), after.get(key)),
  );

/** Where an object is handed on, any name in the side's code may be meant for it. */
function namedBy({ dealings, names }: Dealer, object: object): Dealing[] {
  return (dealings.get(object) ?? []).flatMap((dealing) => {
    if (dealing.name !== undefined) return dealing;
    const own = [...names].filter(
      (name): name is string => typeof name === 'string' && name in object && !(name in Function.prototype),
    );
    return own.map((name): Dealing => {
      const purpose = changesObject(name) ? 'command' : 'question';
      return { ...dealing, name, mention: { ...dealing.mention, purpose } };
    });
  });
}

const isCommand = ({ mention }: Dealing): boolean => mention.purpose === 'command' && !mention.isIdle;

const isCall = ({ mention }: Dealing): boolean => mention.kind === 'call' || mention.kind === 'ask';

type Question = Dealing & { hasChanged(): boolean };

/** The answer to a property can be compared itself, whatever has changed it. */
function ofProperty(question: Dealing, object: object): Question[] {
  const answer = (): unknown => attempted(() => Reflect.get(object, question.name!));
  const before = answer();
  return isObject(before) ? [] : [{ ...question, hasChanged: () => !Object.is(before, answer()) }];
}

/** Gives the reader's questions to objects that only the setter commands, each with a test of whether the object has changed. */
export function questionsOf(reader: Dealer, setter: () => Dealer): Question[] {
  return [...reader.dealings.keys()].flatMap((object) => {
    // A schema only checks values, though it may compile itself on first use.
    if ('~standard' in object) return [];
    const own = namedBy(reader, object);
    const questions = own.filter(({ mention }) => mention.purpose === 'question' && !mention.isIdle);
    if (questions.length === 0 || own.some((each) => isCommand(each) || changesObject(each.name))) return [];
    // A call that both sides make does the same for both. A generator, though, has only one method for everything.
    const isAlike = ({ name, mention }: Dealing): boolean =>
      mention.kind !== 'write' && !types.isGeneratorObject(object) && own.some((each) => each.name === name);
    const commands = namedBy(setter(), object).filter((each) => isCommand(each) && !isAlike(each));
    if (commands.length === 0) {
      const isUsed = !own.some(isCall) && setter().dealings.get(object)?.some(isCall);
      const isNamed = ({ name, mention }: Dealing): boolean => mention.path.at(-1) === name;
      return isUsed ? questions.filter(isNamed).flatMap((question) => ofProperty(question, object)) : [];
    }
    // A store that a factory has made keeps its state in the variables around its methods.
    const isPlain = Object.getPrototypeOf(object) === Object.prototype;
    const methods = commands.map(({ name }) => propertyOf(object, name!)).filter((each) => typeof each === 'function');
    const look = (): ReturnType<typeof insidesOf> => insidesOf(object, isPlain ? methods : []);
    const before = look();
    const hasChanged = (): boolean => {
      const after = before && look();
      return !!after && [...before].some(([each, parts]) => differs(parts, after.get(each)));
    };
    return questions.map((question) => ({ ...question, hasChanged }));
  });
}
