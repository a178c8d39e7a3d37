import { misuse } from '../../../../base/errors/maptally-error.js';
import { phrase } from '../../../../base/text/phrase.js';
import type { Fold } from '../../../job/aggregates.js';
import { returned } from '../folder.js';
import { heapBytesOf, ValueCopier } from '../value-copier.js';
import { sizeOf } from './small-tallies.js';
import type { Tally } from './tally.js';

type AnyFold = Fold<unknown, unknown, unknown>;

/** The first calls of `add` are all looked at, and later ones at this distance. It is a prime, so as to fit no pattern of the input. */
const LOOKS_EVERY = 1021;
/** A look takes in so many fields of a state. */
const MOST_FIELDS = 256;

const copier = new ValueCopier();

/** `initial` may give every key the same object, or the same list inside a new one, so each key gets a copy. */
export const initialOf = (fold: AnyFold): unknown => copier.copy(fold.initial());

const fieldsOf = (part: object): unknown[] => {
  if (part instanceof Date) return [part.getTime()];
  if (Array.isArray(part) || part instanceof Uint8Array) return [...part.slice(0, MOST_FIELDS), part.length];
  return Object.values(part);
};

/** Finds an object that `add` puts into several states and then changes. One that stays as it is does no harm. */
export class SharedParts {
  private readonly seen = new WeakMap<object, { owner: Tally | undefined; fields: unknown[] }>();
  private calls = 0;
  private nextLook = 0;

  added(owner: Tally, state: unknown): void {
    if (this.calls++ >= this.nextLook) this.look(owner, state);
  }

  private look(owner: Tally, state: unknown): void {
    const parts = [state];
    for (let at = 0; at < parts.length && at < MOST_FIELDS; at++) {
      const part = parts[at];
      if (typeof part !== 'object' || part === null) continue;
      const [fields, before] = [fieldsOf(part), this.seen.get(part)];
      const isShared = before !== undefined && before.owner !== owner;
      if (isShared && !isSame(before.fields, fields)) throw sharedPart();
      this.seen.set(part, { owner: isShared ? undefined : owner, fields });
      for (const field of fields) parts.push(field);
    }
    // Large states are looked at less often, so that the looks cost little beside the calls.
    const isEarly = this.calls < LOOKS_EVERY && parts.length < 4 * MOST_FIELDS;
    this.nextLook = isEarly ? 0 : this.calls - 1 + Math.max(LOOKS_EVERY, 16 * parts.length);
  }
}

const isSame = (a: unknown[], b: unknown[]): boolean =>
  a.length === b.length && a.every((field, at) => Object.is(field, b[at]));

const sharedPart = (): Error =>
  misuse(
    phrase`The aggregate's add has put one object or list into the states of several keys, and it has changed.`,
    phrase`Make a new one for each key, in initial or in add.`,
  );

/** The state of a job's own aggregate. */
export class OwnFold implements Tally {
  private held: unknown = undefined;

  constructor(
    private readonly fold: AnyFold,
    private readonly parts: SharedParts,
  ) {}

  get bytes(): number {
    return heapBytesOf(sizeOf(this.held));
  }

  add(value: unknown): void {
    const { fold, held } = this;
    this.held = returned(fold.add(held === undefined ? initialOf(fold) : held, value), "The aggregate's add");
    this.parts.added(this, this.held);
  }

  merge(state: unknown): void {
    const { fold, held } = this;
    this.held = held === undefined ? state : returned(fold.merge(held, state), "The aggregate's merge");
  }

  state(): unknown {
    return this.held;
  }

  result(): unknown {
    const { fold, held } = this;
    return fold.result ? returned(fold.result(held), "The aggregate's result") : held;
  }
}
