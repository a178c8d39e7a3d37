import { AsyncLocalStorage } from 'node:async_hooks';
import { misuse } from '../../../base/errors/maptally-error.js';
import type { Wording } from '../../../base/text/phrase.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { Pair } from '../../shuffle/encoding/pair.js';
import type { Groups, ValuesWatcher } from '../../shuffle/sorting/groups.js';
import { valueOfPair } from './pair-source.js';

/** The pairs that one loop goes through. */
export interface LoopCursor {
  /** The pair stays valid until the next call. */
  next(): Pair | undefined;
}

/** The loops that are running over the values of the group at hand. */
export class ValueLoops {
  /** Counts the groups, so that a loop can tell when its own is over. */
  serial = 0;
  /** The one that last gave a value, of those that have not ended. The others hang on its `outer`. */
  innermost: ValueLoop | undefined = undefined;

  /** Counts each time that another value comes to be at hand. */
  private turn = 0;
  /** In an async `reduce`: the turn in which the running code was started, or last moved a loop on. */
  private turns: AsyncLocalStorage<number> | undefined = undefined;
  private isWaiting = false;
  /** The turn at which the turns came to be followed, if the work of an earlier one may still be going on. */
  private lostTurn = -1;

  constructor(readonly watcher: ValuesWatcher) {}

  followTurns(): void {
    this.turns ??= new AsyncLocalStorage();
  }

  /** For a call that has returned a promise. The first can come as a surprise, in the middle of a loop. */
  waits(): void {
    const { innermost } = this;
    if (!this.turns && innermost && (innermost.ordinal > 0 || innermost.outer)) this.lostTurn = this.turn;
    this.followTurns();
    this.isWaiting = true;
  }

  /** Refuses a reject from work that was started for another value than the one at hand. */
  assertInTurn(): void {
    if (!this.isWaiting) return;
    const started = this.turns!.getStore() ?? 0;
    if (started === this.turn && this.turn !== this.lostTurn) return;
    throw this.misuse(
      'had moved on when ctx.reject was called, so it cannot tell which one is meant',
      phrase`In an async reduce, await the work on each value before the loop goes on to the next, and reject from that loop.`,
    );
  }

  close(): void {
    this.endGroup();
    this.turns?.disable();
  }

  private nextTurn(): void {
    this.turns?.enterWith(++this.turn);
  }

  /** For a function that has returned. */
  assertNested(): void {
    this.overtake(undefined);
  }

  endGroup(): void {
    this.serial++;
    this.innermost = undefined;
    this.isWaiting = false;
  }

  gave(loop: ValueLoop): void {
    this.nextTurn();
    if (this.innermost === loop) return;
    if (loop.ordinal > 0) this.ended(loop);
    loop.outer = this.innermost;
    this.innermost = loop;
  }

  ended(loop: ValueLoop): void {
    this.nextTurn();
    if (this.innermost === loop) this.innermost = loop.outer;
    else this.endedOutOfTurn(loop);
  }

  private endedOutOfTurn(loop: ValueLoop): void {
    let inner = this.innermost;
    while (inner !== undefined && inner.outer !== loop) inner = inner.outer;
    if (inner === undefined) return;
    this.overtake(loop);
    inner.outer = loop.outer;
  }

  /** The loops that started after `outer` should have ended, so they were not inside it. */
  private overtake(outer: ValueLoop | undefined): void {
    for (let loop = this.innermost; loop !== undefined && loop !== outer; loop = loop.outer) {
      loop.isStray = true;
      if (loop.hasRejects) throw this.notNested();
    }
  }

  notNested(): unknown {
    return this.misuse(
      'were read side by side or by hand, so ctx.reject cannot tell which one is meant',
      phrase`Call it in a for…of loop, and let each inner loop end before the one around it goes on.`,
    );
  }

  misuse(what: string, advice: Wording): unknown {
    return this.watcher.escalate(misuse(phrase`The values of a key ${plain(what)}.`, advice));
  }
}

export const KEEP_THEM = phrase`Keep them with [...values] if they fit in memory.`;

/** One pass over the values of one side of a group. A job without named inputs has only side 0. */
export class ValueLoop implements IterableIterator<unknown> {
  /** The pair that it last gave, and how many came before that one. */
  pair: Pair | undefined = undefined;
  ordinal = -1;
  hasRejects = false;
  /** Whether it has outlived a turn of a loop that started before it. */
  isStray = false;
  outer: ValueLoop | undefined = undefined;
  private started = false;

  constructor(
    private readonly loops: ValueLoops,
    private readonly serial: number,
    private readonly cursor: LoopCursor,
    readonly side: number,
  ) {}

  [Symbol.iterator](): this {
    if (this.started)
      throw this.loops.misuse('were read a second time', phrase`They come from disk in one pass. ${KEEP_THEM}`);
    this.started = true;
    return this;
  }

  next(): IteratorResult<unknown> {
    const { loops } = this;
    if (loops.serial !== this.serial) throw loops.misuse('were read after their function had returned', KEEP_THEM);
    loops.watcher.pulse();
    let value: unknown;
    try {
      this.pair = this.cursor.next();
      if (this.pair === undefined) loops.ended(this);
      else {
        this.ordinal++;
        loops.gave(this);
        value = valueOfPair(this.pair);
      }
    } catch (error) {
      throw loops.watcher.escalate(error);
    }
    // V8 leaves out the result's allocation only if it is made in one place.
    return { done: this.pair === undefined, value };
  }

  return(): IteratorResult<unknown> {
    this.loops.ended(this);
    return { done: true, value: undefined };
  }
}

/** Goes straight through the merge. It passes a pair only when the next is asked for, so that the job can still reject it. */
export class GroupCursor implements LoopCursor {
  private gave = false;

  constructor(private readonly groups: Groups) {}

  next(): Pair | undefined {
    const { groups } = this;
    if (this.gave) groups.pass();
    this.gave = groups.hasValue;
    return this.gave ? groups.pair : undefined;
  }
}
