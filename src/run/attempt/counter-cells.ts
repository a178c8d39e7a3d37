import { setAt } from '../../base/counters/by-counter.js';
import {
  assertValidName,
  type CounterName,
  counterLabel,
  SlottedName,
  tooManyCounters,
} from '../../base/counters/counter-name.js';
import type { CounterValues } from '../../base/counters/counter-table.js';
import { addIntegers, asSafeNumber, assertFits64Bits, type Integer, toInteger } from '../../base/counters/integer.js';
import { invalidValue, misuse } from '../../base/errors/maptally-error.js';
import { LIMITS } from '../../base/settings/limits.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { describeValue, detached } from '../../base/text/printable.js';
import { SAMPLES_PER_COUNTER, SAMPLES_PER_JOB, type Sample } from '../../tracker/report/evidence.js';
import type { Place } from '../../tracker/report/report.js';
import type { Counter } from '../job/context.js';
import type { Effect, EffectLog } from './effect-log.js';
import { BEAT_DUE, QUICK_TURNS } from './heartbeat.js';

/** Below this, adding `QUICK_TURNS` integers of 32 bits is exact. */
const PLAIN_LIMIT = 2 ** 52;
const RECENT_NAMES = 1024;
const USUAL_SLOTS = 256;

/** What cells need of their attempt. */
export interface CellOwner {
  readonly effects: EffectLog;
  pulse(): void;
  /** Throws if the attempt has ended. */
  assertOpen(action: string): void;
  /** Returns the error, and makes sure that the attempt fails even if the job catches it. */
  escalate(error: unknown): unknown;
  /** The record or group at hand; the same object for as long as it is the same one. */
  currentPlace(): Place | undefined;
}

export class CounterCell implements Counter, CounterName, Effect {
  /** So many more increments are only an addition: no sample is wanted, nothing is staged, and the value is small. */
  plainLeft = 0;
  small = 0;
  large: bigint | undefined = undefined;
  samples = 0;
  lastSampled: Place | undefined = undefined;
  /** False while only skipped records have asked for it. */
  listed = false;
  /** Whether it is in the log of effects, and its value before that. An unlisted one had none. */
  isStaged = false;
  before: Integer | undefined = undefined;
  /** Whether the record at hand is to become a sample when it lands. */
  wantsRecord = false;

  constructor(
    readonly group: string,
    readonly name: string,
    private readonly cells: CounterCells,
  ) {}

  increment(by: number | bigint = 1): void {
    if (typeof by === 'number' && (by | 0) === by && BEAT_DUE[0] === 0 && this.plainLeft > 0) {
      this.plainLeft--;
      this.small += by;
    } else this.cells.increment(this, by);
  }

  land(): void {
    this.isStaged = false;
    if (this.wantsRecord) this.cells.sample(this);
  }

  drop(): void {
    this.isStaged = this.wantsRecord = false;
    this.value = this.before ?? 0;
    this.listed = this.before !== undefined;
  }

  get value(): Integer {
    return this.large ?? this.small;
  }

  set value(value: Integer) {
    if (typeof value === 'number') this.small = value;
    this.large = typeof value === 'number' ? undefined : value;
  }

  get taskValue(): number {
    return asSafeNumber(this.value, counterLabel(this), 'exactTaskValue');
  }

  get exactTaskValue(): bigint {
    return BigInt(this.value);
  }
}

export function amountOf(counter: CounterName, by: unknown): Integer {
  if (typeof by !== 'bigint' && !Number.isSafeInteger(by)) {
    const advice = Number.isInteger(by)
      ? phrase`Past 2^53, pass a bigint.`
      : phrase`Counters hold whole numbers: count cents, not dollars.`;
    throw invalidValue(
      phrase`The counter ${plain(counterLabel(counter))} cannot be incremented by ${describeValue(by)}.`,
      advice,
    );
  }
  return typeof by === 'bigint' ? toInteger(by) : (by as number);
}

const notOwnCounter = (counter: CounterName): Error =>
  misuse(
    phrase`${plain(counterLabel(counter))} was incremented while calls of map were under way, and not through the ctx of one of them.`,
    phrase`With concurrency or retry, take each counter from that call's own ctx.`,
  );

const lateIncrement = (counter: CounterName) => (): Error =>
  misuse(
    phrase`${plain(counterLabel(counter))} was incremented while a call that then threw was waiting, and not through that call's ctx. Skipping could take back an increment that belongs to another record.`,
    phrase`Await all the work that a call starts, and ask that call's own ctx.counter for each counter.`,
  );

/** A name that was just cut or joined has no hash yet, and making one costs more than all the rest of an increment. */
function quickHash(group: string, name: string): number {
  const { length } = name;
  let hash = 31 * group.length + length;
  if (length > 0) hash = 31 * (31 * hash + name.charCodeAt(0)) + name.charCodeAt(length - 1);
  if (length > 2) hash = 31 * (31 * hash + name.charCodeAt(length - 2)) + name.charCodeAt(length - 3);
  return hash & (RECENT_NAMES - 1);
}

/** An empty array would change its kind with the first cell, and so undo in each task the code that V8 has made. */
const noCells = (length: number): (CounterCell | undefined)[] => new Array(length).fill(undefined);

class OwnHandle implements Counter, CounterName {
  readonly group: string;
  readonly name: string;

  constructor(
    private readonly cell: CounterCell,
    readonly increment: Counter['increment'],
  ) {
    this.group = cell.group;
    this.name = cell.name;
  }

  get taskValue(): number {
    return this.cell.taskValue;
  }

  get exactTaskValue(): bigint {
    return this.cell.exactTaskValue;
  }
}

/** The user counters of one attempt, and the first records that raised each. */
export class CounterCells {
  readonly samples: (Sample & { counter: CounterCell })[] = [];
  /** True while a call of the job's waits. What counts then, unless through `ownHandle`, may be another record's. */
  suspended = false;
  /** True while calls run side by side, since no increment could then be traced to its record. */
  refusesIncrements = false;
  private readonly bySlot = noCells(USUAL_SLOTS);
  private readonly byGroup = new Map<string, Map<string, CounterCell>>();
  private readonly all: CounterCell[] = [];
  /** By `quickHash`. */
  private readonly recent = noCells(RECENT_NAMES);

  constructor(
    private readonly owner: CellOwner,
    private readonly options: { sampling: boolean; staging: boolean },
  ) {}

  /** Undefined for a cell that `create` has yet to make. */
  find(counter: unknown, name: unknown): CounterCell | undefined {
    const cell = counter instanceof SlottedName ? this.bySlot[counter.slot] : this.findNamed(counter, name);
    return cell?.listed ? cell : undefined;
  }

  create(counter: CounterName): CounterCell {
    const { group, name } = counter;
    assertValidName(group, 'group');
    assertValidName(name, 'name');
    let cell = this.byGroup.get(group)?.get(name);
    if (!cell?.listed) {
      cell ??= this.add(detached(group), detached(name));
      this.touch(cell);
    }
    if (counter instanceof SlottedName) this.bySlot[counter.slot] = cell;
    return cell;
  }

  /** `isOwn` says that it is certainly the work of the call at hand. */
  increment(cell: CounterCell, by: unknown, isOwn = false): void {
    this.owner.assertOpen('increment');
    if (this.refusesIncrements) throw this.owner.escalate(notOwnCounter(cell));
    const sum = addIntegers(cell.value, amountOf(cell, by));
    if (typeof sum === 'bigint') this.assertFits(cell, sum);
    this.touch(cell);
    cell.value = sum;
    if (this.suspended && cell.isStaged && !isOwn) this.owner.effects.doubt = lateIncrement(cell);
    cell.wantsRecord ||= this.wantsSample(cell) && Number(by) !== 0;
    if (!cell.isStaged) cell.land();
    if (!this.options.staging) cell.plainLeft = this.isPlain(cell) ? QUICK_TURNS : 0;
    this.owner.pulse();
  }

  /** A handle that speaks for the call that asked for it, for as long as that lasts. A skipped call counts nothing. */
  ownHandle(cell: CounterCell, lasts: () => boolean, isDropped: () => boolean): Counter & CounterName {
    return new OwnHandle(cell, (by = 1) => {
      if (lasts()) this.increment(cell, by, true);
      else if (!isDropped()) this.increment(cell, by);
    });
  }

  sample(cell: CounterCell): void {
    cell.wantsRecord = false;
    const place = this.wantsSample(cell) && this.owner.currentPlace();
    if (!place || place === cell.lastSampled) return;
    cell.lastSampled = place;
    cell.samples++;
    this.samples.push({ counter: cell, place });
  }

  /** Sends every later increment past `assertOpen`. */
  close(): void {
    for (const cell of this.all) cell.plainLeft = 0;
  }

  addValuesTo(values: CounterValues): void {
    for (const cell of this.all) if (cell.listed) setAt(values, cell, cell.value);
  }

  private findNamed(group: unknown, name: unknown): CounterCell | undefined {
    if (typeof group !== 'string' || typeof name !== 'string') return undefined;
    const hash = quickHash(group, name);
    const known = this.recent[hash];
    if (known !== undefined && known.name === name && known.group === group) return known;
    this.recent[hash] = this.byGroup.get(group)?.get(name);
    return this.recent[hash];
  }

  private add(group: string, name: string): CounterCell {
    if (this.all.length >= LIMITS.userCounters) {
      throw tooManyCounters([...this.byGroup].sort(([, a], [, b]) => b.size - a.size)[0]![0]);
    }
    const cell = new CounterCell(group, name, this);
    this.byGroup.set(group, (this.byGroup.get(group) ?? new Map()).set(name, cell));
    this.all.push(cell);
    return cell;
  }

  private assertFits(cell: CounterCell, value: bigint): void {
    try {
      assertFits64Bits(value, () => counterLabel(cell));
    } catch (error) {
      throw this.owner.escalate(error);
    }
  }

  /** Lists a cell that is about to change, in a way that can be taken back. */
  private touch(cell: CounterCell): void {
    const { effects } = this.owner;
    if (effects.isOpen && !cell.isStaged) {
      cell.isStaged = true;
      cell.before = cell.listed ? cell.value : undefined;
      effects.add(cell, undefined);
    }
    cell.listed = true;
  }

  private isPlain(cell: CounterCell): boolean {
    return cell.large === undefined && Math.abs(cell.small) < PLAIN_LIMIT && !this.wantsSample(cell);
  }

  private wantsSample(cell: CounterCell): boolean {
    return cell.samples < SAMPLES_PER_COUNTER && this.options.sampling && this.samples.length < SAMPLES_PER_JOB;
  }
}
