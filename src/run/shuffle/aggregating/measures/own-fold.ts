import { misuse } from '../../../../base/errors/maptally-error.js';
import { phrase } from '../../../../base/text/phrase.js';
import type { Fold } from '../../../job/aggregates.js';
import { returned } from '../accumulator.js';
import { fieldsOf, isSame, Looks } from '../state-parts.js';
import { heapBytesOf, ValueCopier } from '../value-copier.js';
import { sizeOf } from './small-tallies.js';
import type { Tally } from './tally.js';

type AnyFold = Fold<unknown, unknown, unknown>;

const copier = new ValueCopier();

/** `initial` may give every key the same object, or the same list inside a new one, so each key gets a copy. */
export const initialOf = (fold: AnyFold): unknown => copier.copy(fold.initial());

/** Finds an object that `add` puts into several states and then changes. One that stays as it is does no harm. */
export class SharedParts {
  private readonly seen = new WeakMap<object, { owner: Tally | undefined; fields: unknown[] }>();
  private readonly looks = new Looks();

  added(owner: Tally, state: unknown): void {
    if (this.looks.isDue()) this.look(owner, state);
  }

  private look(owner: Tally, state: unknown): void {
    for (const part of this.looks.partsOf(state)) {
      const [fields, before] = [fieldsOf(part), this.seen.get(part)];
      const isShared = before !== undefined && before.owner !== owner;
      if (isShared && !isSame(before.fields, fields)) throw sharedPart();
      this.seen.set(part, { owner: isShared ? undefined : owner, fields });
    }
  }
}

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
