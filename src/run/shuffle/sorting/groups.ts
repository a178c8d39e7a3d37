import type { Key } from '../../../base/data/values.js';
import { misuse } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { Bytes } from '../encoding/bytes.js';
import { prefixEnd, readKey } from '../encoding/key-codec.js';
import { applyHint, compareKeys, finishPair, Pair, startPair, valueStart } from '../encoding/pair.js';
import { readValue, writeValue } from '../encoding/value-codec.js';
import { PairCursor, type SortedPairs } from './sorted-pairs.js';

/** Hears of a job's reading of its values. */
export interface ValuesWatcher {
  pulse(): void;
  /** Sees what goes wrong, since the job may swallow it, and returns the error. */
  escalate(error: unknown): unknown;
}

/** Sorted pairs as groups of equal keys. It holds one pair at a time, so a group can be of any size. */
export class Groups {
  /** Counts the groups, from 1. */
  serial = 0;
  /** How many values of the current group have gone by. */
  size = 0;
  /** The group's first key. Its `keyEnd` is that of the part that groups, and its hint follows the whole key. */
  protected readonly first: Pair;
  private readonly following: Pair;
  private wholeKeyLength = 0;
  /** Takes the first key when its block is about to go. */
  private readonly keptKey = new Bytes(256);
  private readonly cursor: PairCursor;
  private upcoming: Pair | undefined;
  protected inGroup = false;

  constructor(
    pairs: SortedPairs,
    /** Groups tuples by this many leading elements; 0 groups by the whole key. */
    private readonly prefix = 0,
  ) {
    this.first = new Pair(pairs.source);
    this.following = new Pair(pairs.source);
    this.cursor = new PairCursor(pairs);
    this.upcoming = this.cursor.next();
  }

  /** Moves to the next group, past whatever is left of this one. */
  next(): boolean {
    this.passRest();
    this.serial++;
    if (!this.upcoming) return false;
    const { source, keyStart, keyEnd } = this.upcoming;
    const { first } = this;
    first.source = source;
    first.keyStart = keyStart;
    first.keyEnd = this.prefix === 0 ? keyEnd : prefixEnd(source, keyStart, this.prefix);
    this.wholeKeyLength = keyEnd - keyStart;
    this.inGroup = true;
    this.size = 0;
    return true;
  }

  key(): Key {
    const { source, keyStart, keyEnd } = this.first;
    return applyHint(readKey(source, keyStart, keyEnd), source, keyStart + this.wholeKeyLength);
  }

  get hasValue(): boolean {
    return this.inGroup;
  }

  /** Whether the next pair is plainly its group's last. At the end of a block, that cannot be seen. */
  get isAtLast(): boolean {
    const { following, upcoming } = this;
    return !this.cursor.atBlockEnd && compareKeys(this.first, following.moveTo(upcoming!.end)) !== 0;
  }

  /** The next pair, which `pass` goes past. Only while `hasValue`. */
  get pair(): Pair {
    return this.upcoming!;
  }

  /** Whether `pass` will overwrite the bytes of the pairs so far. */
  get atBlockEnd(): boolean {
    return this.cursor.atBlockEnd;
  }

  /** Only while `hasValue`. */
  takeValue(): unknown {
    const { source, keyEnd } = this.upcoming!;
    const value = readValue(source, valueStart(source, keyEnd));
    this.pass();
    return value;
  }

  values(watcher: ValuesWatcher): Iterable<unknown> {
    return new OnePass(this, watcher);
  }

  /** Makes it an error to read any values from now on, since the next merge will take their memory. */
  close(): void {
    this.serial++;
  }

  passRest(): void {
    while (this.inGroup) this.pass();
  }

  /** Writes a pair of this group's key and `value`. */
  writePair(out: Bytes, value: unknown): void {
    const { source, keyStart } = this.first;
    const start = startPair(out);
    const keyEnd = out.length + this.wholeKeyLength;
    out.copyFrom(source, keyStart, valueStart(source, keyStart + this.wholeKeyLength));
    writeValue(out, value);
    finishPair(out, start, keyEnd);
  }

  pass(): void {
    this.size++;
    if (this.cursor.atBlockEnd) this.keepKey();
    const pair = this.cursor.next();
    this.upcoming = pair;
    this.inGroup = pair !== undefined && compareKeys(this.first, pair) === 0;
  }

  private keepKey(): void {
    const { first, keptKey } = this;
    const { source, keyStart } = first;
    if (source === keptKey) return;
    keptKey.length = 0;
    // With the value's first byte, which tells that no hint follows.
    keptKey.copyFrom(source, keyStart, valueStart(source, keyStart + this.wholeKeyLength) + 1);
    keptKey.forgetText();
    first.source = keptKey;
    first.keyStart = 0;
    first.keyEnd -= keyStart;
  }
}

/** The values of one key after another. */
export interface ValueSource {
  /** Changes when the key does. */
  readonly serial: number;
  readonly hasValue: boolean;
  takeValue(): unknown;
}

export class OnePass implements IterableIterator<unknown> {
  private readonly serial: number;
  private started = false;

  constructor(
    private readonly groups: ValueSource,
    private readonly watcher: ValuesWatcher,
  ) {
    this.serial = groups.serial;
  }

  [Symbol.iterator](): this {
    if (this.started) throw this.misuse('were read a second time');
    this.started = true;
    return this;
  }

  next(): IteratorResult<unknown> {
    const { groups } = this;
    if (groups.serial !== this.serial) throw this.misuse('were read after their function had returned');
    if (!groups.hasValue) return { done: true, value: undefined };
    this.watcher.pulse();
    try {
      return { done: false, value: groups.takeValue() };
    } catch (error) {
      throw this.watcher.escalate(error);
    }
  }

  private misuse(what: string): unknown {
    const advice = phrase`They come from disk in one pass; keep them with [...values] if they fit in memory.`;
    return this.watcher.escalate(misuse(phrase`The values of a key ${plain(what)}.`, advice));
  }
}
