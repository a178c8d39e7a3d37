import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { emptyByCounter } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { CounterValues } from '../../base/counters/counter-table.js';
import { declaredCounters } from '../../base/counters/define-counters.js';
import { isSkippable, MaptallyError, misuse } from '../../base/errors/maptally-error.js';
import { didYouMean } from '../../base/errors/nearest.js';
import { countBudgetError, SKIP_ADVICE } from '../../base/settings/skip-budget.js';
import { phrase, plain, quoted, type Wording } from '../../base/text/phrase.js';
import { shorten } from '../../base/text/printable.js';
import type { StatisticKind } from '../../tracker/report/evidence.js';
import type { Cause, Place } from '../../tracker/report/report.js';
import type { Attempt } from '../attempt/attempt.js';
import { CounterCell, CounterCells } from '../attempt/counter-cells.js';
import type { EffectLog } from '../attempt/effect-log.js';
import { BEAT_DUE, QUICK_TURNS } from '../attempt/heartbeat.js';
import { codeOfThrown, jobError, problemOfThrown } from '../attempt/job-error.js';
import { traceFileOf } from '../attempt/spec.js';
import { type StatisticCell, StatisticCells } from '../attempt/statistic-cells.js';
import { TraceFile } from '../attempt/trace-file.js';
import { CODED_KEY } from '../blocks/dictionary.js';
import { undefinedOutput } from '../formats/text/value-text.js';
import type { Counter, StatisticOptions, TaskContext } from '../job/context.js';
import type { Job } from '../job/job.js';
import { runsSideBySide } from '../job/job.js';
import { factsOf, leavesNothing } from '../modules/program.js';
import { type Actions, type Actor, leaveSeat, type Seat, takeSeat } from './actions.js';
import type { EmitTarget } from './emit-target.js';
import { openNamedOutputs } from './outputs/open-output.js';
import type { Output } from './outputs/output.js';
import { newCounter } from './task-context.js';

const REASON_CHARACTERS = 2000;
export const FORGOTTEN_RETURN =
  'Write return ctx.reject(…); or, to keep the record, only count it with ctx.counter(…).increment().';
const DROPPED_COUNTER: Counter = { increment() {}, taskValue: 0, exactTaskValue: 0n };

type StatisticActions = Pick<TaskContext, 'distribution' | 'distinct'>;

/** A call that has a context of its own. */
export interface OwnCall {
  readonly ordinal: number;
  /** One branch of a `Promise.all` goes on after another has thrown. What it still does is dropped with the rest. */
  isSkipped: boolean;
}

/** Which of the job's functions is running, if any. */
export const BETWEEN = 0;
export const IN_HOOK = 1;
export const IN_ITEM = 2;
/** `map` is still running, and has rejected its record. */
export const IN_REJECTED = 3;

/** What maps and reducers share: they give items, records or groups, to a job's function, and skip the bad ones. */
export abstract class PhaseRunner implements Actor {
  protected readonly cells: CounterCells;
  protected readonly seat: Seat;
  protected readonly effects: EffectLog;
  protected stage = BETWEEN;
  /** How many records the task has emitted or written, with those that were taken back. */
  protected emits = 0;
  /** How many items are done, how many of those were skipped, and how many records went with them. */
  protected done = 0;
  protected skipped = 0;
  protected skippedRecords = 0;
  /** Whether the job's function returns promises, so that each call needs a context of its own. */
  protected awaited = false;
  /** Whether an item can be taken back. */
  protected readonly skips: boolean;
  /** Whether the job is proven to leave nothing for later, and never to see an error. */
  protected readonly isSynchronous: boolean;
  /** Whether each item needs `traceItem`. */
  protected readonly traces: boolean;
  private readonly outputs: Map<string, Output>;
  protected readonly trace: TraceFile | undefined;
  protected readonly fatalRecords: Map<number, string>;
  private ownCall: OwnCall | undefined = undefined;
  private statistics: StatisticCells | undefined = undefined;
  /** The last cause of each counter, and the reason from which it was made. */
  private readonly lastCauses = new Map<CounterName, { reason: Wording | undefined; cause: Cause }>();
  private described: { ordinal: number; place: Place } | undefined = undefined;

  constructor(
    protected readonly attempt: Attempt,
    protected readonly job: Job,
    protected readonly target: EmitTarget,
  ) {
    const { skip, tracing, fatalRecords, program } = attempt.spec;
    this.cells = new CounterCells(attempt, {
      sampling: job.samples !== false,
      staging: skip !== undefined || runsSideBySide(job),
    });
    this.outputs = openNamedOutputs(attempt, job);
    this.effects = attempt.effects;
    // `ctx.read` gives promises.
    const hasSideFiles = Object.keys(attempt.spec.sideFiles).length > 0;
    this.isSynchronous = leavesNothing(program) && !hasSideFiles;
    this.seat = takeSeat(this, this.isSynchronous);
    CODED_KEY.taker = target.takesCodedKey ? this.seat.actions.emit : null;
    this.trace = tracing ? new TraceFile(traceFileOf(attempt.spec)) : undefined;
    this.fatalRecords = new Map(fatalRecords.map(({ ordinal, cause }) => [ordinal, cause]));
    this.skips = skip !== undefined;
    this.traces = this.trace !== undefined || this.fatalRecords.size > 0;
    attempt.followPlace(() => (this.hasItem ? this.place() : undefined));
    attempt.counters.trackValues((values) => this.cells.addValuesTo(values));
  }

  async run(): Promise<void> {
    try {
      await this.work();
      for (const output of this.outputs.values()) output.close();
      // Groups can also be declared while the job runs.
      for (const counter of declaredCounters()) this.cells.create(counter);
      // The job's promises may still add to them, until the attempt ends.
      this.attempt.lastStatistics = () => this.statistics?.shares();
    } finally {
      this.stage = BETWEEN;
      this.cells.close();
      this.trace?.close();
      this.attempt.evidence.samples = this.cells.samples.map(({ counter: { group, name }, place }) => ({
        counter: { group, name },
        place,
      }));
    }
  }

  /** Once nothing of the job's runs any more, not even `combine`. */
  leave(): void {
    leaveSeat(this.seat);
  }

  protected abstract work(): Promise<void>;

  protected abstract describeItem(): Place;

  abstract reject(counter: CounterName | Counter, reason: unknown): void;

  /** V8 compiles it into the job's function, where room is short, so all that is unusual takes one branch. */
  emit(key: unknown, value: unknown, given: number): void {
    if (
      this.stage !== IN_ITEM ||
      given !== (value === undefined ? 1 : 2) ||
      BEAT_DUE[0] !== 0 ||
      (this.emits & (QUICK_TURNS - 1)) === 0
    )
      this.checkEmit(value === undefined, given);
    try {
      this.target.add(key, value);
    } catch (error) {
      throw this.attempt.escalate(error);
    }
    this.emits++;
  }

  counter(counter: unknown, name: unknown, given: number): Counter {
    return this.cells.find(counter, name) ?? this.firstUse(counter, name, given);
  }

  statistic(kind: StatisticKind, group: string, name: string, options?: StatisticOptions): StatisticCell {
    this.statistics ??= new StatisticCells(this.attempt, this.cells, this.job.samples !== false);
    return this.statistics.find(kind, group, name, options);
  }

  private firstUse(...asked: [counter: unknown, name: unknown, given: number]): Counter {
    return newCounter(this.attempt, this.cells, asked);
  }

  private checkEmit(lacksValue: boolean, given: number): void {
    this.assertNotRejected();
    if (given > 2) throw this.misuse('emit takes a key and at most one value.', 'Put several values in an array.');
    const { task, reducers } = this.attempt.spec;
    // The line would lose a field. In a shuffle, by contrast, undefined is a value like any other.
    if (given === 2 && lacksValue && (task.phase === 'reduce' || reducers === 0)) throw undefinedOutput();
    if (this.stage === BETWEEN) throw this.outOfTurn('emit');
    this.attempt.pulse();
  }

  private assertNotRejected(): void {
    if (this.stage === IN_REJECTED)
      throw this.misuse('map emitted from a record that it had rejected.', FORGOTTEN_RETURN);
  }

  protected get hasItem(): boolean {
    return this.stage >= IN_ITEM;
  }

  protected outputNamed(name: unknown): Output {
    const output = this.outputs.get(name as string);
    if (output) return output;
    const advice = didYouMean(String(name), this.outputs.keys()) ?? "Add it to the job's outputs.";
    throw misuse(phrase`The job has no output ${quoted(String(name))}.`, plain(advice));
  }

  write(...[name, record, ...more]: unknown[]): void {
    this.assertNotRejected();
    if (this.stage === BETWEEN) throw this.outOfTurn('write');
    if (more.length > 0)
      throw this.misuse('write takes the name of an output and one record.', 'Put several fields in an object.');
    try {
      const output = this.outputNamed(name);
      output.enterLog();
      output.add(record, undefined);
    } catch (error) {
      throw this.attempt.escalate(error);
    }
    this.emits++;
    this.attempt.pulse();
  }

  /** For a cell that `reject` raises, which is certainly the work of the call at hand. */
  protected incrementOwn(cell: Counter): void {
    if (this.cells.suspended && cell instanceof CounterCell) this.cells.increment(cell, 1, true);
    else cell.increment();
  }

  /** Whether the next call needs a context of its own. The first may show that a function returns promises. */
  protected get mayAwait(): boolean {
    return this.awaited || (this.done === 0 && (this.skips || this.traces) && this.attempt.leftWork !== undefined);
  }

  protected beginOwnCall(): OwnCall {
    this.ownCall = { ordinal: this.done, isSkipped: false };
    return this.ownCall;
  }

  /**
   * For the context of one call of an async function. Work that the call left behind would otherwise be charged to a
   * later item, and be taken back with it.
   */
  protected guardedActions<Context extends Actions>(
    { emit, write, reject, counter, distribution, distinct }: Context,
    call: OwnCall,
  ): Pick<Context, keyof Actions> {
    return {
      emit: this.guarded('emit', emit, call),
      write: this.guarded('write', write, call),
      reject: this.guarded('reject', reject, call),
      counter: this.guardedCounter(counter, call),
      distribution: this.guardedStatistic(distribution, call),
      distinct: this.guardedStatistic(distinct, call),
    };
  }

  /** A function that returns no promises may keep its first context for all its calls. */
  protected isDropped(call: OwnCall): boolean {
    return call.isSkipped && this.awaited;
  }

  private guarded<Args extends unknown[]>(
    action: string,
    act: (...args: Args) => void,
    call: OwnCall,
  ): (...args: Args) => void {
    return (...args) => {
      if (this.isDropped(call)) return;
      if (this.awaited && this.hasItem && this.done !== call.ordinal) throw this.outOfTurn(action);
      act(...args);
    };
  }

  /** Without `skip` nothing is ever taken back, so a late increment simply counts. */
  private guardedCounter(counter: TaskContext['counter'], call: OwnCall): TaskContext['counter'] {
    if (this.attempt.spec.skip === undefined) return counter;
    return (...name: unknown[]) => {
      if (this.isDropped(call)) return DROPPED_COUNTER;
      const found = counter(...(name as [string, string]));
      if (!(found instanceof CounterCell)) return found;
      return this.cells.ownHandle(
        found,
        () => this.done === call.ordinal,
        () => this.isDropped(call),
      );
    };
  }

  private guardedStatistic<Find extends StatisticActions[StatisticKind]>(find: Find, call: OwnCall): Find {
    if (this.attempt.spec.skip === undefined) return find;
    return ((group, name, options) => {
      if (this.isDropped(call)) return { add() {} };
      const cell = find(group, name, options) as StatisticCell;
      const add = (value: unknown): void => {
        if (!this.isDropped(call)) this.statistics!.add(cell, value, this.done === call.ordinal);
      };
      return { add };
    }) as Find;
  }

  /** Before waiting for the promise that a call has returned. The caller awaits, since each promise costs a watched job time. */
  protected suspend(): void {
    // A function's first promise can come as a surprise, and that call has then had only the shared context.
    this.cells.suspended = this.awaited;
    this.awaited = true;
  }

  protected resume(result?: unknown): void {
    this.cells.suspended = false;
    if (result) this.attempt.evidence.returned = true;
  }

  protected outOfTurn(action: string): unknown {
    this.attempt.assertOpen(action);
    return this.misuse(
      `The job called ${action} after its function had returned.`,
      'Make the function async, and await all the work that it starts.',
    );
  }

  protected misuse(problem: string, advice: string): unknown {
    return this.attempt.escalate(misuse(plain(problem), plain(advice)));
  }

  protected async runFirstHook(name: string, hook: () => unknown): Promise<void> {
    const { attempt, job } = this;
    const { leftWork, spec } = attempt;
    await this.runHook(name, () => attempt.during('before', hook));
    if (!leftWork) return;
    const otherHook = spec.task.phase === 'map' ? spec.reducers > 0 && job.afterReduce : job.afterMap;
    await this.runHook(name, () => leftWork.start(attempt, Boolean(otherHook)));
  }

  protected async runLastHook(name: string, hook: () => unknown): Promise<void> {
    const { attempt, job } = this;
    const { leftWork } = attempt;
    // What the last items have put off for only a moment is done before the hook reads its results.
    if (name in job) await setImmediate();
    if (!leftWork) return this.runHook(name, hook);
    if (name in job && (this.skipped > 0 || job.retry)) await leftWork.outlast(attempt);
    if (factsOf(attempt.spec.program).expectsCallbackAtOnce) await leftWork.assertCalledBack();
    const effects = (): unknown[] => {
      const counters: CounterValues = emptyByCounter();
      this.cells.addValuesTo(counters);
      return [this.emits, counters, this.statistics];
    };
    const before = effects();
    await this.runHook(name, () => leftWork.during('after', hook));
    if (!isDeepStrictEqual(effects(), before)) leftWork.summedUp();
  }

  private async runHook(name: string, hook: () => unknown): Promise<void> {
    this.trace?.note(undefined);
    this.target.release();
    this.stage = IN_HOOK;
    try {
      await hook();
    } catch (error) {
      this.attempt.fail(jobError(error, name));
    }
    this.stage = BETWEEN;
    this.assertNotFailed();
  }

  /** Before an item that may be skipped is read. Nearly each one touches the main target, so that is always marked. */
  protected openLog(): void {
    try {
      this.target.mark();
    } catch (error) {
      throw this.attempt.fail(error);
    }
    this.effects.open();
  }

  /** Makes all final that the item at hand has done. */
  protected commit(): void {
    try {
      this.effects.commit();
    } catch (error) {
      throw this.attempt.fail(error);
    }
  }

  protected traceItem(): void {
    const cause = this.fatalRecords.get(this.done);
    if (cause !== undefined) throw new MaptallyError('JOB_THREW', plain(cause));
    this.trace?.note({ ordinal: this.done, place: this.place() });
  }

  protected endItem(): void {
    this.stage = BETWEEN;
    this.done++;
    this.trace?.note(undefined);
  }

  protected assertNotFailed(): void {
    if (this.attempt.fatal !== undefined) throw this.attempt.fatal.error;
  }

  /**
   * Takes back what the item at hand did and returns the reason for skipping it, or ends the attempt. Each of its
   * `records` spends one of the budget.
   */
  protected skipOrThrow(thrown: unknown, thrower: string, records: () => number): Wording {
    const { attempt } = this;
    const { skip } = attempt.spec;
    this.assertNotFailed();
    if (!isSkippable(codeOfThrown(thrown))) throw attempt.fail(jobError(thrown, thrower), this.place());
    if (!skip) throw attempt.fail(withAdvice(jobError(thrown, thrower), SKIP_ADVICE), this.place());
    const spent = this.skippedRecords + records();
    if ('count' in skip && spent > skip.count)
      throw attempt.fail(countBudgetError(skip.count, jobError(thrown, thrower)), this.place());
    try {
      // A reader can throw before the log is opened.
      if (this.effects.isOpen) {
        this.effects.rollBack();
        this.target.rollBack();
      }
    } catch (cause) {
      throw attempt.fail(cause, this.place());
    }
    if (this.ownCall?.ordinal === this.done) this.ownCall.isSkipped = true;
    this.skipped++;
    this.skippedRecords = spent;
    return problemOfThrown(thrown, thrower);
  }

  /** A cause as the quarantine keeps it. While a counter's reason repeats it is the same object, and so is encoded once. */
  protected causeOf(counter: CounterName, reason: Wording | undefined): Cause {
    const last = this.lastCauses.get(counter);
    if (last !== undefined && last.reason === reason) return last.cause;
    const cause = this.newCause(counter, reason);
    this.lastCauses.set(counter, { reason, cause });
    return cause;
  }

  private newCause(counter: CounterName, reason: Wording | undefined): Cause {
    if (reason === undefined) return { counter };
    const { masker } = this.attempt;
    const shown = shorten(masker.shown(reason), REASON_CHARACTERS);
    const whole = masker.distrust.hidesTexts ? shorten(masker.log(String(reason)), REASON_CHARACTERS) : shown;
    return { counter, reason: shown, privateReason: whole === shown ? undefined : whole };
  }

  private place(): Place {
    if (this.described?.ordinal !== this.done) this.described = { ordinal: this.done, place: this.describeItem() };
    return this.described.place;
  }
}

export function withAdvice(error: MaptallyError, more: string): MaptallyError {
  const { problem, advice = phrase`Mend the job or its input.` } = error.wording;
  return new MaptallyError(error.code, problem, { advice: phrase`${advice} ${plain(more)}`, cause: error });
}
