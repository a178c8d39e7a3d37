import { misuse } from '../../../base/errors/maptally-error.js';
import { phrase } from '../../../base/text/phrase.js';
import { Birth } from './birth.js';

// JavaScript looks these up to make a text, a number or JSON of an object. No await does, so a correct job pays nothing.
const CONVERSIONS = [Symbol.toPrimitive, 'toJSON'];

/** A test may run several jobs at once in its process. */
const open = new Set<{ bundle: string }>();

function refuseInJob(): undefined {
  if ([...open].some(({ bundle }) => new Birth(bundle, refuseInJob).maker.who === 'job'))
    throw misuse(phrase`A promise is used as if it were its result.`, phrase`Put await before the call.`);
}

/** Until the returned function is called, the job's own code cannot convert a promise, wherever that has come from. */
export function trapPromises(bundle: string): () => void {
  for (const key of CONVERSIONS.filter((each) => !Object.hasOwn(Promise.prototype, each)))
    Reflect.defineProperty(Promise.prototype, key, {
      configurable: true,
      get: refuseInJob,
      set(value) {
        Object.defineProperty(this, key, { value, configurable: true, enumerable: true, writable: true });
      },
    });
  const own = { bundle };
  open.add(own);
  return () => {
    // A worker whose built-in objects have changed is not used again.
    if (open.delete(own) && open.size === 0)
      for (const key of CONVERSIONS.toReversed())
        if (Object.getOwnPropertyDescriptor(Promise.prototype, key)?.get === refuseInJob)
          Reflect.deleteProperty(Promise.prototype, key);
  };
}
