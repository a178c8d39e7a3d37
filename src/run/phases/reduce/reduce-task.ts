import { GROUP, TaskCounter } from '../../../base/counters/built-in.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { isSkippable } from '../../../base/errors/maptally-error.js';
import type { Wording } from '../../../base/text/phrase.js';
import type { Place } from '../../../tracker/report/report.js';
import type { Attempt } from '../../attempt/attempt.js';
import { isAsync, isThenable, jobError } from '../../attempt/job-error.js';
import { shownAs } from '../../attempt/masker.js';
import type { TaskCounts } from '../../attempt/resource-meter.js';
import type { Counter, ReduceContext } from '../../job/context.js';
import type { Job } from '../../job/job.js';
import { isJoin } from '../../job/job.js';
import { Groups } from '../../shuffle/sorting/groups.js';
import type { SortedPairs } from '../../shuffle/sorting/sorted-pairs.js';
import { groupAggregator, keyText } from '../folding.js';
import type { Output } from '../outputs/output.js';
import { BETWEEN, IN_ITEM, PhaseRunner, withAdvice } from '../phase-runner.js';
import { taskContext } from '../task-context.js';
import { JoinSides } from './join-sides.js';
import { JoinGroups } from './null-keys.js';
import { GroupCursor, ValueLoop, ValueLoops } from './value-loops.js';
import { ValueRejects } from './value-rejects.js';

const COMBINED_GROUP =
  'The values of this key were combined, so they can be neither counted nor kept, and the job cannot go on without them.';

/** Gives each group of a partition to `reduce`, or to the job's aggregate. */
export class ReduceTask extends PhaseRunner {
  private readonly ctx: ReduceContext;
  private readonly reduceGroup: (groups: Groups) => unknown;
  private readonly loops: ValueLoops;
  private readonly rejects: ValueRejects;
  private readonly sides: JoinSides | undefined;
  private groups!: Groups;
  private records = 0;
  private hottest = { key: '', records: 1 };
  /** Why each skipped group was skipped, by its ordinal. */
  private readonly reasons = new Map<number, Wording>();

  constructor(
    attempt: Attempt,
    job: Job,
    writer: Output,
    /** It is called a second time only if groups were skipped. */
    private readonly openPairs: () => SortedPairs,
  ) {
    super(attempt, job, writer);
    this.rejects = new ValueRejects(attempt, job);
    this.loops = new ValueLoops(attempt);
    this.sides = isJoin(job) ? new JoinSides(Object.keys(job.inputs!), attempt, this.loops) : undefined;
    this.ctx = { ...taskContext(attempt), ...this.seat.actions };
    this.awaited = isAsync(job.reduce);
    if (this.awaited) this.loops.followTurns();
    this.reduceGroup = this.reducer();
    attempt.counters.track(
      GROUP.task,
      (): TaskCounts => ({
        REDUCE_INPUT_GROUPS: this.done - this.skipped,
        REDUCE_INPUT_RECORDS: this.records + (this.stage === IN_ITEM ? this.groups.size : 0),
        REDUCE_OUTPUT_RECORDS: writer.records,
        ...(attempt.spec.skip && { REDUCE_SKIPPED_GROUPS: this.skipped, REDUCE_SKIPPED_RECORDS: this.skippedRecords }),
      }),
    );
    attempt.counters.track(GROUP.ledger, () => ({ RECORDS_QUARANTINED: this.skippedRecords + this.rejects.records }));
  }

  override run(): Promise<void> {
    return super.run().finally(() => {
      this.loops.close();
      const { key, records } = this.hottest;
      if (records > 1) this.attempt.evidence.hotKey = { key: shownAs('key', key).key!, records };
    });
  }

  /** Once its output is closed, since readers and writers share their memory. */
  showEmittingRecords(): Promise<void> {
    return this.rejects.emitters.show(this.attempt, this.job);
  }

  /** With those of the group at hand that have gone by. */
  get valuesDone(): number {
    return this.records + this.skippedRecords + (this.stage === IN_ITEM ? this.groups.size : 0);
  }

  protected async work(): Promise<void> {
    const { job, ctx, attempt } = this;
    await this.runFirstHook('beforeReduce', () => job.beforeReduce?.(ctx));
    this.groups = this.openGroups();
    const reduceOn = () => attempt.during('items', () => this.reduceGroups());
    for (let pending = reduceOn(); pending; pending = reduceOn()) {
      this.loops.waits();
      try {
        this.suspend();
        this.resume(await pending);
      } catch (error) {
        this.resume();
        this.skip(error);
        continue;
      }
      this.settle();
    }
    await this.runLastHook('afterReduce', () => job.afterReduce?.(ctx));
    if (this.reasons.size > 0) this.quarantineSkipped();
    if (isJoin(job)) attempt.evidence.quarantinedByInput = Object.fromEntries(this.rejects.byInput);
  }

  protected describeItem(): Place {
    return shownAs('key', keyText(this.groups.key()));
  }

  private openGroups(): Groups {
    // A job that only sorts writes whole keys.
    const [pairs, prefix] = [this.openPairs(), this.job.reduce && this.job.groupPrefix];
    return this.sides ? new JoinGroups(pairs, prefix, this.attempt.spec.sources) : new Groups(pairs, prefix);
  }

  private reducer(): (groups: Groups) => unknown {
    const { job, ctx, loops } = this;
    const { reduce } = job;

    if (typeof reduce === 'function') {
      const { sides } = this;
      return (groups) => {
        const key = groups.key();
        const values = sides ? sides.take(groups) : new ValueLoop(loops, loops.serial, new GroupCursor(groups), 0);
        const own = this.mayAwait ? { ...ctx, ...this.guardedActions(ctx, this.beginOwnCall()) } : ctx;
        return reduce.call(job, key, values, own);
      };
    }
    if (reduce === undefined) {
      return (groups) => {
        const key = groups.key();
        while (groups.hasValue) this.emitPair(key, groups.takeValue());
      };
    }
    const aggregated = groupAggregator(job, this.attempt);
    return (groups) => this.emitPair(groups.key(), aggregated(groups));
  }

  private emitPair(key: unknown, value: unknown): void {
    this.emit(key, value, value === undefined ? 1 : 2);
  }

  /** Reduces groups until there are no more, or `reduce` returns a promise. */
  private reduceGroups(): PromiseLike<unknown> | undefined {
    const { groups, skips, traces, reduceGroup } = this;
    while (groups.next()) {
      if (skips) this.openLog();
      try {
        this.stage = IN_ITEM;
        if (traces) this.traceItem();
        const result = reduceGroup(groups);
        if (isThenable(result)) return result;
        if (result) this.attempt.evidence.returned = true;
      } catch (error) {
        this.skip(error);
        continue;
      }
      this.settle();
    }
    return undefined;
  }

  private settle(): void {
    this.assertNotFailed();
    this.loops.assertNested();
    this.rejects.endGroup();
    if (this.skips) this.commit();
    this.records += this.endGroup();
  }

  reject(counter: CounterName | Counter, reason: unknown): void {
    const loop = this.loops.innermost;
    if (this.stage === BETWEEN) throw this.outOfTurn('reject');
    if (this.job.combine)
      throw this.misuse(
        'reduce cannot reject a value, since combine may have joined several.',
        'Reject the record in map.',
      );
    if (!loop)
      throw this.misuse(
        'The job called ctx.reject, but no value is at hand.',
        'Call it inside a for…of loop over the values themselves, not over a copy of them.',
      );
    if (loop.isStray) throw this.loops.notNested();
    this.loops.assertInTurn();
    loop.hasRejects = true;
    const cell = this.counter(counter, undefined, 1) as Counter & CounterName;
    if (this.rejects.add(loop, this.groups, this.causeOf(cell, reason === undefined ? undefined : String(reason))))
      this.incrementOwn(cell);
  }

  private skip(thrown: unknown): void {
    const { job, groups, attempt } = this;
    const error = jobError(thrown, 'reduce');
    if (groups.size > this.hottest.records) this.hottest = { key: keyText(groups.key()), records: groups.size };
    if (isSkippable(error.code) && (job.combine || typeof job.reduce === 'object'))
      throw attempt.fail(withAdvice(error, COMBINED_GROUP));
    const size = (): number => {
      groups.passRest();
      return groups.size;
    };
    this.rejects.dropGroup();
    this.reasons.set(this.done, this.skipOrThrow(error, 'reduce', size));
    this.endGroup();
  }

  /** Returns the size of the group. */
  private endGroup(): number {
    const { groups } = this;
    this.loops.endGroup();
    groups.passRest();
    if (groups.size > this.hottest.records) this.hottest = { key: keyText(groups.key()), records: groups.size };
    this.endItem();
    this.attempt.pulse();
    return groups.size;
  }

  /** A group's values are gone by the time it fails, and may not fit in memory, so they are read a second time. */
  private quarantineSkipped(): void {
    const { spec, evidence, files } = this.attempt;
    if (spec.range) evidence.skippedGroupsAt = files.rejects.restart();
    const groups = this.openGroups();
    for (let ordinal = 0; groups.next(); ordinal++) {
      const reason = this.reasons.get(ordinal);
      if (reason !== undefined)
        this.rejects.keepWhole(groups, this.causeOf(TaskCounter.REDUCE_SKIPPED_RECORDS, reason));
    }
  }
}
