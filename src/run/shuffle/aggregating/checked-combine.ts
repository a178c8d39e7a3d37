import { isDeepStrictEqual } from 'node:util';
import type { Key } from '../../../base/data/values.js';
import { misuse } from '../../../base/errors/maptally-error.js';
import { phrase } from '../../../base/text/phrase.js';
import type { Combine } from './combine-accumulator.js';
import { fieldsOf, isSame, Looks } from './state-parts.js';
import { ValueCopier } from './value-copier.js';

/** By type: a low and a high value, which no sum, maximum or minimum can start from unnoticed. */
const EXTREMES: Record<string, [unknown, unknown] | undefined> = {
  number: [-(2 ** 45), 2 ** 45],
  bigint: [-(2n ** 70n), 2n ** 70n],
  string: ['', '\uffff'],
  boolean: [false, true],
};

const copier = new ValueCopier();

/** Runs `call` while the fields of `part` are at one of their extremes. */
function tryFrom(part: object, side: number, call: () => unknown): { result: unknown; wrote: boolean } {
  const saved = Object.entries(part).filter(([, field]) => EXTREMES[typeof field]);
  for (const [name, field] of saved) Reflect.set(part, name, EXTREMES[typeof field]![side]);
  const before = fieldsOf(part);
  try {
    return { result: copier.copy(call()), wrote: !isSame(before, fieldsOf(part)) };
  } catch {
    // The job has a right to refuse such values.
    return { result: undefined, wrote: false };
  } finally {
    for (const [name, field] of saved) Reflect.set(part, name, field);
  }
}

/** A constant is never written to, and a scratch object is reset before it is read. Anything else carries values over. */
function carriesOver(part: object, call: () => unknown): boolean {
  const [low, high] = [tryFrom(part, 0, call), tryFrom(part, 1, call)];
  return (low.wrote || high.wrote) && !isDeepStrictEqual(low.result, high.result);
}

/** Throws if `combine` adds into an object that outlives the call, such as the seed of `reduce(addInto, ZERO)`. */
export function checkedCombine(combine: Combine): Combine {
  const looks = new Looks();
  const seen = new WeakSet<object>();

  function look(key: Key, result: object): unknown {
    const parts = looks.partsOf(result);
    const old = parts.filter((part) => seen.has(part));
    for (const part of parts) seen.add(part);
    if (old.length === 0) return result;
    const kept = copier.copy(result);
    if (!old.some((part) => carriesOver(part, () => combine(key, [copier.copy(kept)])))) return kept;
    throw misuse(
      phrase`combine adds into an object or a list that it also used in an earlier call, which mixes the values of different keys.`,
      phrase`Start from a new one in each call, as in reduce(addInto, { n: 0 }).`,
    );
  }

  return (key, values) => {
    const result = combine(key, values);
    return typeof result === 'object' && result !== null && looks.isDue() ? look(key, result) : result;
  };
}
