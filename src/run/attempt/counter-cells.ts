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

/** Below this, adding any 32-bit integer is exact. */
const PLAIN_LIMIT = 2 ** 52;

/** What cells need of their attempt. */
export interface CellOwner {
  /** Nonzero when a heartbeat is due. */
  readonly beatDue: Int32Array;
  pulse(): void;
  /** Throws if the attempt has ended. */
  assertOpen(action: string): void;
  /** Returns the error, and makes sure that the attempt fails even if the job catches it. */
  escalate(error: unknown): unknown;
  /** The record or group at hand; the same object for as long as it is the same one. */
  currentPlace(): Place | undefined;
}

export class CounterCell implements Counter, CounterName {
  /** Whether an increment is only an addition: no sample is wanted, nothing is staged, and the value is small. */
  plain = false;
  small = 0;
  large: bigint | undefined = undefined;
  samples = 0;
  lastSampled: Place | undefined = undefined;
  /** False once the only record that asked for it was skipped. */
  listed = true;
  /** Where the list of staged changes last had it. */
  stagedAt = 0;

  constructor(
    readonly group: string,
    readonly name: string,
    private readonly cells: CounterCells,
    private readonly beatDue: Int32Array,
  ) {}

  increment(by: number | bigint = 1): void {
    if (
      this.plain &&
      typeof by === 'number' &&
      (by | 0) === by &&
      Math.abs(this.small) < PLAIN_LIMIT &&
      this.beatDue[0] === 0
    ) {
      this.small += by;
    } else this.cells.increment(this, by);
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
  /** A counter that was raised in that way since the mark. */
  ofUnknownOwner: CounterCell | undefined = undefined;
  private readonly bySlot: (CounterCell | undefined)[] = [];
  private readonly byGroup = new Map<string, Map<string, CounterCell>>();
  private readonly all: CounterCell[] = [];
  /** Since the mark: each cell that was changed, and its value before. */
  private readonly changed: CounterCell[] = [];
  private readonly before: (Integer | undefined)[] = [];
  private changes = 0;
  private markedSamples = 0;

  constructor(
    private readonly owner: CellOwner,
    private readonly options: { sampling: boolean; staging: boolean },
  ) {}

  /** Undefined for a cell that `create` has yet to make. */
  find(counter: unknown, name: unknown): CounterCell | undefined {
    const cell =
      counter instanceof SlottedName
        ? this.bySlot[counter.slot]
        : this.byGroup.get(counter as string)?.get(name as string);
    return cell?.listed ? cell : undefined;
  }

  create(counter: CounterName): CounterCell {
    const { group, name } = counter;
    assertValidName(group, 'group');
    assertValidName(name, 'name');
    let cell = this.byGroup.get(group)?.get(name);
    if (!cell?.listed) {
      cell ??= this.add(detached(group), detached(name));
      cell.listed = true;
      this.stage(cell, undefined);
    }
    if (counter instanceof SlottedName) this.bySlot[counter.slot] = cell;
    return cell;
  }

  increment(cell: CounterCell, by: unknown): void {
    this.owner.assertOpen('increment');
    if (this.refusesIncrements) throw this.owner.escalate(notOwnCounter(cell));
    const sum = addIntegers(cell.value, amountOf(cell, by));
    if (typeof sum === 'bigint') this.assertFits(cell, sum);
    this.stage(cell, cell.listed ? cell.value : undefined);
    if (this.suspended) this.ofUnknownOwner = cell;
    cell.listed = true;
    cell.value = sum;
    if (this.wantsSample(cell) && Number(by) !== 0) this.sample(cell);
    cell.plain = !this.options.staging && cell.large === undefined && !this.wantsSample(cell);
    this.owner.pulse();
  }

  /** For an increment that is certainly the waiting call's. */
  incrementAsOwn(cell: CounterCell, by: unknown): void {
    const before = this.ofUnknownOwner;
    this.increment(cell, by);
    this.ofUnknownOwner = before;
  }

  /** A handle that speaks for the call that asked for it, for as long as that lasts. A skipped call counts nothing. */
  ownHandle(cell: CounterCell, lasts: () => boolean, isDropped: () => boolean): Counter & CounterName {
    return new OwnHandle(cell, (by = 1) => {
      if (lasts()) this.incrementAsOwn(cell, by);
      else if (!isDropped()) this.increment(cell, by);
    });
  }

  mark(): void {
    this.ofUnknownOwner = undefined;
    this.changes = 0;
    this.markedSamples = this.samples.length;
  }

  rollBack(): void {
    while (this.changes > 0) {
      const [cell, value] = [this.changed[--this.changes]!, this.before[this.changes]];
      cell.value = value ?? 0;
      cell.listed = value !== undefined;
    }
    for (const { counter } of this.samples.splice(this.markedSamples)) counter.samples--;
  }

  /** Sends every later increment past `assertOpen`. */
  close(): void {
    for (const cell of this.all) cell.plain = false;
  }

  addValuesTo(values: CounterValues): void {
    for (const cell of this.all) if (cell.listed) setAt(values, cell, cell.value);
  }

  private add(group: string, name: string): CounterCell {
    if (this.all.length >= LIMITS.userCounters) {
      throw tooManyCounters([...this.byGroup].sort(([, a], [, b]) => b.size - a.size)[0]![0]);
    }
    const cell = new CounterCell(group, name, this, this.owner.beatDue);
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

  private stage(cell: CounterCell, before: Integer | undefined): void {
    // Only the value before a cell's first change matters, and a loop must not make the list grow.
    if (!this.options.staging || (cell.stagedAt < this.changes && this.changed[cell.stagedAt] === cell)) return;
    cell.stagedAt = this.changes;
    this.changed[this.changes] = cell;
    this.before[this.changes++] = before;
  }

  private wantsSample(cell: CounterCell): boolean {
    return cell.samples < SAMPLES_PER_COUNTER && this.options.sampling && this.samples.length < SAMPLES_PER_JOB;
  }

  private sample(cell: CounterCell): void {
    const place = this.owner.currentPlace();
    if (!place || place === cell.lastSampled) return;
    cell.lastSampled = place;
    cell.samples++;
    this.samples.push({ counter: cell, place });
  }
}
