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
import { codeOfThrown, jobError, problemOfThrown } from '../attempt/job-error.js';
import { traceFileOf } from '../attempt/spec.js';
import { type StatisticCell, StatisticCells } from '../attempt/statistic-cells.js';
import { TraceFile } from '../attempt/trace-file.js';
import type { Counter, StatisticOptions, TaskContext } from '../job/context.js';
import type { Job } from '../job/job.js';
import { runsSideBySide } from '../job/job.js';
import { factsOf } from '../modules/program.js';
import type { EmitTarget } from './emit-target.js';
import type { Actions } from './map/map-context.js';
import { openNamedOutputs } from './outputs/open-output.js';
import type { Output } from './outputs/output.js';
import { RecordScope } from './record-scope.js';

const REASON_CHARACTERS = 2000;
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

/** What maps and reducers share: they give items, records or groups, to a job's function, and skip the bad ones. */
export abstract class PhaseRunner {
  protected readonly cells: CounterCells;
  protected readonly scope: RecordScope;
  protected stage = BETWEEN;
  /** How many items are done, how many of those were skipped, and how many records went with them. */
  protected done = 0;
  protected skipped = 0;
  protected skippedRecords = 0;
  /** Whether the job's function returns promises, so that each call needs a context of its own. */
  protected awaited = false;
  /** Whether each item needs `beginCarefully`. */
  protected readonly careful: boolean;
  protected readonly emit: (key: unknown, value: unknown) => void;
  private readonly outputs: Map<string, Output>;
  protected readonly trace: TraceFile | undefined;
  protected readonly fatalRecords: Map<number, string>;
  private ownCall: OwnCall | undefined = undefined;
  private statistics: StatisticCells | undefined = undefined;
  private described: { ordinal: number; place: Place } | undefined = undefined;

  constructor(
    protected readonly attempt: Attempt,
    protected readonly job: Job,
    protected readonly target: EmitTarget,
  ) {
    const { skip, tracing, fatalRecords } = attempt.spec;
    this.cells = new CounterCells(attempt, {
      sampling: job.samples !== false,
      staging: skip !== undefined || runsSideBySide(job),
    });
    this.outputs = openNamedOutputs(attempt, job);
    this.scope = new RecordScope(this.cells, attempt.effects, [target, ...this.outputs.values()]);
    this.emit = this.emitter(target);
    this.trace = tracing ? new TraceFile(traceFileOf(attempt.spec)) : undefined;
    this.fatalRecords = new Map(fatalRecords.map(({ ordinal, cause }) => [ordinal, cause]));
    this.careful = skip !== undefined || this.trace !== undefined;
    attempt.followPlace(() => (this.stage === IN_ITEM ? this.place() : undefined));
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

  protected abstract work(): Promise<void>;

  protected abstract describeItem(): Place;

  /** A closure, so that V8 can take all that it uses for constants when it compiles it into the job's function. */
  private emitter(target: EmitTarget): (key: unknown, value: unknown) => void {
    const { attempt, scope } = this;
    return (key, value) => {
      if (this.stage === BETWEEN) throw this.outOfTurn('emit');
      try {
        target.add(key, value);
      } catch (error) {
        throw attempt.escalate(error);
      }
      scope.emits++;
      attempt.pulse();
    };
  }

  protected outputNamed(name: unknown): EmitTarget {
    const output = this.outputs.get(name as string);
    if (output) return output;
    const advice = didYouMean(String(name), this.outputs.keys()) ?? "Add it to the job's outputs.";
    throw misuse(phrase`The job has no output ${quoted(String(name))}.`, plain(advice));
  }

  protected write(...[name, record, ...more]: unknown[]): void {
    if (this.stage === BETWEEN) throw this.outOfTurn('write');
    if (more.length > 0)
      throw this.misuse('write takes the name of an output and one record.', 'Put several fields in an object.');
    try {
      this.emitter(this.outputNamed(name))(record, undefined);
    } catch (error) {
      throw this.attempt.escalate(error);
    }
  }

  /** For a cell that `reject` raises, which is certainly the work of the call at hand. */
  protected incrementOwn(cell: Counter): void {
    if (this.cells.suspended && cell instanceof CounterCell) this.cells.incrementAsOwn(cell, 1);
    else cell.increment();
  }

  /** Whether the next call needs a context of its own. The first may show that a function returns promises. */
  protected get mayAwait(): boolean {
    return this.awaited || (this.done === 0 && this.careful && this.attempt.leftWork !== undefined);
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
      if (this.awaited && this.stage === IN_ITEM && this.done !== call.ordinal) throw this.outOfTurn(action);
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

  protected statisticActions(): StatisticActions {
    const finder = (kind: StatisticKind) => (group: string, name: string, options?: StatisticOptions) =>
      (this.statistics ?? this.openStatistics()).find(kind, group, name, options);
    return { distribution: finder('distribution'), distinct: finder('distinct') };
  }

  private openStatistics(): StatisticCells {
    const { attempt, job, cells } = this;
    const options = { sampling: job.samples !== false, staging: attempt.spec.skip !== undefined };
    this.statistics = new StatisticCells(attempt, cells, options);
    this.scope.include(this.statistics);
    return this.statistics;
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

  protected tooManyArguments(): unknown {
    return this.misuse('emit takes a key and at most one value.', 'Put several values in an array.');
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
      return [this.scope.emits, counters, this.statistics];
    };
    const before = effects();
    await this.runHook(name, () => leftWork.during('after', hook));
    if (!isDeepStrictEqual(effects(), before)) leftWork.summedUp();
  }

  private async runHook(name: string, hook: () => unknown): Promise<void> {
    this.idle();
    this.scope.release();
    this.stage = IN_HOOK;
    try {
      await hook();
    } catch (error) {
      this.attempt.fail(jobError(error, name));
    }
    this.stage = BETWEEN;
    this.assertNotFailed();
  }

  /** Before an item is read, so that `skipOrThrow` has a point to go back to. */
  protected mark(): void {
    this.idle();
    if (this.attempt.spec.skip !== undefined) this.scope.mark();
  }

  protected beginCarefully(): void {
    const cause = this.fatalRecords.get(this.done);
    if (cause !== undefined) throw new MaptallyError('JOB_THREW', plain(cause));
    this.trace?.note({ ordinal: this.done, place: this.place() });
  }

  /** Before work that is no item's. */
  private idle(): void {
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
      this.scope.rollBack();
    } catch (cause) {
      throw attempt.fail(cause, this.place());
    }
    if (this.ownCall?.ordinal === this.done) this.ownCall.isSkipped = true;
    this.skipped++;
    this.skippedRecords = spent;
    return problemOfThrown(thrown, thrower);
  }

  /** A cause as the quarantine keeps it. */
  protected causeOf(counter: CounterName, reason: Wording | undefined): Cause {
    if (reason === undefined) return { counter };
    const { masker } = this.attempt;
    const shown = shorten(masker.shown(reason), REASON_CHARACTERS);
    const whole = masker.masks ? shorten(masker.log(String(reason)), REASON_CHARACTERS) : shown;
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
