import { GROUP, type LedgerCounterName, TaskCounter } from '../../../base/counters/built-in.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { positionOf } from '../../../tracker/quarantine/rejects-file.js';
import type { Cause, Place } from '../../../tracker/report/report.js';
import type { Attempt } from '../../attempt/attempt.js';
import { BEAT_DUE } from '../../attempt/heartbeat.js';
import { isAsync, isThenable } from '../../attempt/job-error.js';
import { shownAs } from '../../attempt/masker.js';
import type { TaskCounts } from '../../attempt/resource-meter.js';
import { factsOfFunction } from '../../code/code-facts.js';
import type { InputRecord, RecordReader } from '../../formats/format.js';
import { InvalidRecord } from '../../formats/schema/schema.js';
import type { Counter, MapContext } from '../../job/context.js';
import type { Job, MappedInput } from '../../job/job.js';
import { inputsOf, runsSideBySide, UNNAMED } from '../../job/job.js';
import { factsOf } from '../../modules/program.js';
import type { Actions } from '../actions.js';
import type { EmitTarget } from '../emit-target.js';
import { BETWEEN, FORGOTTEN_RETURN, IN_ITEM, IN_REJECTED, PhaseRunner } from '../phase-runner.js';
import { NO_RECORD } from '../reduce/pair-source.js';
import { taskContext } from '../task-context.js';
import { BatchingDetector } from './batching-detector.js';
import { RecordContext, type Source } from './map-context.js';
import type { MapInput } from './map-input.js';

const oneRecord = (): number => 1;
/** With fewer skipped records, their stacks cost too little to matter. */
const SKIPS_WITH_STACKS = 1000;

/** Gives each record of a split to `map`, and puts it in exactly one class of the ledger. */
export class MapTask extends PhaseRunner {
  private readonly ctx: MapContext<unknown, unknown>;
  private readonly mapped: MappedInput;
  private readonly batching: BatchingDetector | undefined;
  private current!: InputRecord;
  /** The next record of the reader's block, and how many that has. */
  private at = 0;
  private count = 0;
  /** `emits` before the record at hand. */
  private emitsBefore = 0;
  /** The first `causeCount` say why the record at hand is rejected. */
  private readonly causes: Cause[] = [];
  private causeCount = 0;
  private readonly stackFrames = Error.stackTraceLimit;
  /** Errors get no stack until so many records are skipped, when the next one is known to be fatal. */
  private readonly stacklessUntil: number = 0;
  private retried = 0;
  private used = 0;
  private rejected = 0;

  constructor(
    attempt: Attempt,
    job: Job,
    target: EmitTarget,
    private readonly input: MapInput,
  ) {
    super(attempt, job, target);
    // The call that is waiting has a context of its own, so a reject through this one is an earlier record's.
    const { actions } = this.seat;
    const reject: Actions['reject'] = (counter, reason) => {
      if (this.cells.suspended) throw this.outOfTurn('reject');
      this.reject(counter, reason);
    };
    this.ctx = new RecordContext(
      taskContext(attempt),
      this.isSynchronous ? actions : { ...actions, reject },
      this.source,
    );
    const { input: name = UNNAMED } = attempt.spec.task;
    this.mapped = inputsOf(job)[name]!;
    this.awaited = isAsync(this.mapped.map);
    const { skip, program } = attempt.spec;
    // An error that is worth another attempt shows its line in that one.
    const isFirstOfSeveral = attempt.spec.attempt === 0 && attempt.settings.mapAttempts > 1;
    if (skip && this.isSynchronous && isFirstOfSeveral && !runsSideBySide(job))
      this.stacklessUntil = 'count' in skip ? skip.count : Number.POSITIVE_INFINITY;
    const buffers = skip !== undefined && factsOfFunction(factsOf(program), String(this.mapped.map)).buffers === true;
    this.batching = buffers || (skip && job.afterMap) ? new BatchingDetector(buffers) : undefined;
    if (job.inputs) attempt.counters.track(GROUP.inputs, () => ({ [name]: this.done }));
    attempt.counters.track(
      GROUP.task,
      (): TaskCounts => ({
        MAP_INPUT_RECORDS: this.done - this.skipped,
        MAP_SKIPPED_RECORDS: attempt.spec.skip && this.skipped,
      }),
    );
    const used = (): number => (this.mapped.profiler ? this.done - this.skipped - this.rejected : this.used);
    attempt.counters.track(
      GROUP.ledger,
      (): Record<LedgerCounterName, number | undefined> => ({
        RECORDS_READ: this.done,
        RECORDS_SKIPPED: this.skipped,
        RECORDS_REJECTED: this.rejected,
        RECORDS_USED: used(),
        RECORDS_FILTERED: this.done - this.skipped - this.rejected - used(),
        RECORDS_QUARANTINED: this.skipped + this.rejected,
        RECORDS_RETRIED: job.retry && this.retried,
      }),
    );
  }

  protected async work(): Promise<void> {
    const { job, ctx } = this;
    await this.runFirstHook('beforeMap', () => job.beforeMap?.(ctx));
    this.emitsBefore = this.emits;
    try {
      await (runsSideBySide(job) ? this.mapSideBySide() : this.mapInTurn());
    } finally {
      if (this.stacklessUntil > 0) this.takeStacks(true);
    }
    this.input.source.offset = NO_RECORD;
    await this.runLastHook('afterMap', () => job.afterMap?.(ctx));
    this.batching?.assertNothingLost(this.emits > this.emitsBefore);
  }

  protected describeItem(): Place {
    return this.placeOf(this.current);
  }

  /** It is masked first and shortened after, since a cut could hide a match from the mask. */
  private placeOf(record: InputRecord): Place {
    const { origin, line, offset } = record;
    return {
      file: origin.file,
      ...positionOf(origin, { line, offset }),
      ...shownAs('record', this.attempt.masker.record(record)),
    };
  }

  private async mapInTurn(): Promise<void> {
    const { source } = this.input;
    let index = source.index;
    for await (const reader of this.input.readers(this.mapped)) {
      this.current = reader;
      source.index = index++;
      const mapWindow = () => this.mapWindow(reader);
      const mapOn = () => this.attempt.during('items', mapWindow);
      while (await reader.refill()) {
        for (let pending = mapOn(); pending; pending = mapOn()) {
          try {
            this.suspend();
            this.resume(await pending);
            this.assertNotFailed();
          } catch (error) {
            this.resume();
            this.skip(error);
            continue;
          }
          this.settle();
        }
      }
    }
  }

  private async mapSideBySide(): Promise<void> {
    const { attempt, job, ctx, cells, trace, fatalRecords } = this;
    const { CallQueue } = await import('./call-queue.js');
    const queue = new CallQueue({
      ...{ attempt, job, ctx, cells, fatalRecords, mapped: this.mapped },
      tryOut: (output, key, value) => {
        const target = output === undefined ? this.target : this.outputNamed(output);
        try {
          target.mark();
          target.add(key, value);
        } finally {
          target.rollBack();
          target.release();
        }
      },
      calling: trace && ((call) => trace.note(call && { ordinal: call.ordinal, place: this.placeOf(call.record) })),
      commit: (call) => {
        this.current = call.record;
        Object.assign(this.input.source, {
          index: call.sourceIndex,
          offset: call.record.offset,
          line: call.record.line,
        });
        this.retried += call.retries;
        if (this.skips) this.openLog();
        this.stage = IN_ITEM;
        try {
          call.replay();
        } catch (error) {
          return this.skip(error);
        }
        this.settle();
      },
    });
    await queue.run(this.input);
  }

  /** Maps records until the window ends, or `map` returns a promise. */
  private mapWindow(reader: RecordReader): PromiseLike<unknown> | undefined {
    for (;;) {
      this.attempt.pulse();
      try {
        if (this.at === this.count) {
          this.count = reader.nextBlock();
          this.at = 0;
          if (this.count === 0) return undefined;
        }
        const result = this.mapBlock(reader);
        if (this.stage === BETWEEN) continue;
        if (result !== undefined && isThenable(result)) return result;
        if (result) this.attempt.evidence.returned = true;
      } catch (error) {
        this.skip(error);
        continue;
      }
      this.settle();
    }
  }

  /**
   * Maps the rest of the block, or until a heartbeat is due. At anything unusual it leaves with the record still at hand,
   * and returns what `map` has returned.
   */
  private mapBlock(reader: RecordReader): unknown {
    const { job, ctx, attempt, count, skips } = this;
    const { map } = this.mapped;
    const needsCare = this.traces || job.inputs !== undefined || this.mayAwait;
    do {
      if (skips) this.openLog();
      const record = reader.recordAt(this.at++);
      this.stage = IN_ITEM;
      const result = map.call(job, record, needsCare ? this.beginCarefully() : ctx);
      if (result !== undefined || this.stage !== IN_ITEM || attempt.fatal !== undefined) return result;
      if (skips) this.commit();
      this.endMapped();
    } while (this.at < count && BEAT_DUE[0] === 0);
    return undefined;
  }

  /** Returns the context for the record at hand. */
  private beginCarefully(): MapContext<unknown, unknown> {
    if (this.job.inputs) {
      this.input.source.offset = this.current.offset;
      this.input.source.line = this.current.line;
    }
    if (this.traces) this.traceItem();
    return this.mayAwait ? this.ownContext() : this.ctx;
  }

  /** For a record that was used or filtered. */
  private endMapped(): void {
    const emits = this.emits - this.emitsBefore;
    this.emitsBefore = this.emits;
    if (emits > 0) this.used++;
    this.batching?.mapped(emits);
    this.endItem();
  }

  private settle(): void {
    this.assertNotFailed();
    if (this.skips) this.commit();
    if (this.causeCount === 0) this.endMapped();
    else {
      this.quarantine();
      this.rejected++;
      this.endItem();
    }
  }

  private skip(thrown: unknown): void {
    // Between records only the reader runs, and what it throws unawares is a fault of ours.
    if (this.stage === BETWEEN && !(thrown instanceof MaptallyError)) throw thrown;
    const reason = this.skipOrThrow(thrown, 'map', oneRecord);
    if (this.stacklessUntil > 0 && (this.skipped === SKIPS_WITH_STACKS || this.skipped === this.stacklessUntil))
      this.takeStacks(this.skipped >= this.stacklessUntil);
    if (this.hasItem) this.batching?.threw();
    this.emitsBefore = this.emits;
    this.causes[0] = this.causeOf(TaskCounter.MAP_SKIPPED_RECORDS, reason);
    this.causeCount = 1;
    if (thrown instanceof InvalidRecord) this.countInvalid(thrown.fields);
    this.quarantine();
    this.endItem();
  }

  /**
   * A stack costs more than all else that is done for a skipped record. Our errors that cannot be skipped take theirs in any
   * case. With a limit of 0, V8 would still start to walk the stack.
   */
  private takeStacks(takes: boolean): void {
    Object.assign(Error, { stackTraceLimit: takes ? this.stackFrames : undefined });
  }

  private countInvalid(fields: readonly string[]): void {
    // Only a record at hand can be a sample.
    this.stage = IN_ITEM;
    for (const name of fields) {
      const cell = this.cells.create({ group: GROUP.invalid, name });
      cell.increment();
      this.causes[this.causeCount++] = this.causeOf(cell, undefined);
    }
  }

  reject(counter: CounterName | Counter, reason: unknown): void {
    if (!this.hasItem || this.emits > this.emitsBefore) throw this.cannotReject();
    const cell = this.counter(counter, undefined, 1) as Counter & CounterName;
    this.incrementOwn(cell);
    const cause = this.causeOf(cell, reason === undefined || typeof reason === 'string' ? reason : String(reason));
    this.causes[this.causeCount++] = cause;
    this.stage = IN_REJECTED;
  }

  private cannotReject(): unknown {
    if (this.stage === BETWEEN) return this.outOfTurn('reject');
    if (!this.hasItem) return this.misuse('A hook called ctx.reject, but it has no record.', 'Call it from map.');
    return this.misuse('map rejected a record that it had emitted from.', FORGOTTEN_RETURN);
  }

  private quarantine(): void {
    const { current, causes, causeCount } = this;
    const { masker, files } = this.attempt;
    const { rejects } = files;
    const masked = masker.standInFor(current);
    this.causeCount = 0;
    rejects.begin(current.origin);
    for (let at = 0; at < causeCount; at++) rejects.addCause(causes[at]!);
    rejects.end(current, masked);
  }

  private readonly source = (): Source => {
    if (!this.hasItem) throw this.misuse('The job read ctx.source, but no record is at hand.', 'Read it in map.');
    return { file: this.current.origin.file, offset: this.current.offset };
  };

  private ownContext(): MapContext<unknown, unknown> {
    const call = this.beginOwnCall();
    const { origin, offset } = this.current;
    const source = (): Source => (this.isDropped(call) ? { file: origin.file, offset } : this.source());
    return new RecordContext(this.ctx, this.guardedActions(this.seat.actions, call), source);
  }
}
