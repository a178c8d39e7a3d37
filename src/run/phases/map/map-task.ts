import { GROUP, type LedgerCounterName, TaskCounter } from '../../../base/counters/built-in.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { positionOf } from '../../../tracker/quarantine/rejects-file.js';
import type { Cause, Place } from '../../../tracker/report/report.js';
import type { Attempt } from '../../attempt/attempt.js';
import { isAsync, isThenable } from '../../attempt/job-error.js';
import { shownAs } from '../../attempt/masker.js';
import type { TaskCounts } from '../../attempt/resource-meter.js';
import { factsOfFunction } from '../../code/code-facts.js';
import type { InputRecord, RecordReader } from '../../formats/format.js';
import { RecordCursor, WINDOW_END } from '../../formats/record-cursor.js';
import { InvalidRecord } from '../../formats/schema/schema.js';
import { undefinedOutput } from '../../formats/text/value-text.js';
import type { Counter, MapContext } from '../../job/context.js';
import type { Job, MappedInput } from '../../job/job.js';
import { inputsOf, runsSideBySide, UNNAMED } from '../../job/job.js';
import { factsOf } from '../../modules/program.js';
import type { EmitTarget } from '../emit-target.js';
import { BETWEEN, IN_ITEM, PhaseRunner } from '../phase-runner.js';
import { NO_RECORD } from '../reduce/pair-source.js';
import { taskContext } from '../task-context.js';
import { BatchingDetector } from './batching-detector.js';
import { type Actions, RecordContext, type Source } from './map-context.js';
import type { MapInput } from './map-input.js';
import { StackSaver } from './stack-saver.js';

const oneRecord = (): number => 1;
const FORGOTTEN_RETURN =
  'Write return ctx.reject(…); or, to keep the record, only count it with ctx.counter(…).increment().';

/** Gives each record of a split to `map`, and puts it in exactly one class of the ledger. */
export class MapTask extends PhaseRunner {
  private readonly ctx: MapContext<unknown, unknown>;
  private readonly ownActions: Actions;
  private readonly mapped: MappedInput;
  private readonly batching: BatchingDetector | undefined;
  private readonly stacks: StackSaver;
  private current!: InputRecord;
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
    this.ctx = this.context();
    this.ownActions = { ...this.ctx, reject: (counter, reason) => this.reject(counter, reason) };
    this.stacks = new StackSaver(attempt);
    const { input: name = UNNAMED } = attempt.spec.task;
    this.mapped = inputsOf(job)[name]!;
    this.awaited = isAsync(this.mapped.map);
    const { skip, program } = attempt.spec;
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
    const used = (): number => (this.mapped.map.adaptReader ? this.done - this.skipped - this.rejected : this.used);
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
    await (runsSideBySide(job) ? this.mapSideBySide() : this.stacks.during(() => this.mapInTurn()));
    this.input.source.offset = NO_RECORD;
    this.scope.open();
    await this.runLastHook('afterMap', () => job.afterMap?.(ctx));
    this.batching?.assertNothingLost(this.scope.emits > 0);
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
      const records = new RecordCursor(reader);
      const mapWindow = () => this.mapWindow(records, reader);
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
    const { attempt, job, ctx, cells, scope, trace, fatalRecords } = this;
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
        Object.assign(this.input.source, { index: call.sourceIndex, offset: call.record.offset });
        this.retried += call.retries;
        if (attempt.spec.skip) scope.mark();
        this.stage = IN_ITEM;
        scope.open();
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
  private mapWindow(records: RecordCursor, reader: RecordReader): PromiseLike<unknown> | undefined {
    const { job, ctx, careful, awaited, scope } = this;
    const { map } = this.mapped;
    const source = job.inputs && this.input.source;
    for (;;) {
      if (careful) this.mark();
      try {
        const record = records.next();
        if (record === WINDOW_END) return undefined;
        this.stage = IN_ITEM;
        scope.open();
        if (source !== undefined) source.offset = reader.offset;
        if (careful) this.beginCarefully();
        const result = map.call(job, record, awaited || (careful && this.mayAwait) ? this.ownContext() : ctx);
        if (result !== undefined && isThenable(result)) return result;
        if (result) this.attempt.evidence.returned = true;
      } catch (error) {
        this.skip(error);
        continue;
      }
      this.settle();
    }
  }

  private settle(): void {
    this.assertNotFailed();
    if (this.scope.causes !== undefined) {
      this.quarantine(this.scope.causes);
      this.rejected++;
    } else if (this.scope.emits > 0) this.used++;
    if (this.scope.causes === undefined) this.batching?.mapped(this.scope.emits);
    this.stage = BETWEEN;
    this.done++;
    this.attempt.pulse();
  }

  private skip(thrown: unknown): void {
    // Between records only the reader runs, and what it throws unawares is a fault of ours.
    if (this.stage === BETWEEN && !(thrown instanceof MaptallyError)) throw thrown;
    const reason = this.skipOrThrow(thrown, 'map', oneRecord);
    this.stacks.skipped(this.skipped);
    if (this.stage === IN_ITEM) this.batching?.threw();
    const causes = [this.causeOf(TaskCounter.MAP_SKIPPED_RECORDS, reason)];
    if (thrown instanceof InvalidRecord) causes.push(...this.countInvalid(thrown.fields));
    this.quarantine(causes);
    this.stage = BETWEEN;
    this.done++;
    this.attempt.pulse();
  }

  private countInvalid(fields: readonly string[]): Cause[] {
    // Only a record at hand can be a sample.
    this.stage = IN_ITEM;
    return fields.map((name) => {
      const counter = { group: GROUP.invalid, name };
      this.cells.create(counter).increment();
      return { counter };
    });
  }

  private reject(counter: CounterName | Counter, reason: unknown): void {
    if (this.stage === BETWEEN) throw this.outOfTurn('reject');
    if (this.stage !== IN_ITEM)
      throw this.misuse('A hook called ctx.reject, but it has no record.', 'Call it from map.');
    if (this.scope.emits > 0) throw this.misuse('map rejected a record that it had emitted from.', FORGOTTEN_RETURN);
    const cell = this.ctx.counter(counter as CounterName) as Counter & CounterName;
    this.incrementOwn(cell);
    const cause = this.causeOf(cell, reason === undefined ? undefined : String(reason));
    if (this.scope.causes === undefined) this.scope.causes = [cause];
    else this.scope.causes.push(cause);
  }

  private quarantine(causes: Cause[]): void {
    const { origin, offset, line, raw } = this.current;
    const { masker } = this.attempt;
    const { rejects } = this.attempt.files;
    const masked = masker.standInFor(this.current);
    rejects.add({ origin, causes, offset, line, raw, masked });
  }

  private readonly source = (): Source => {
    if (this.stage !== IN_ITEM)
      throw this.misuse('The job read ctx.source, but no record is at hand.', 'Read it in map.');
    return { file: this.current.origin.file, offset: this.current.offset };
  };

  private context(): MapContext<unknown, unknown> {
    const mapOnly = this.attempt.spec.reducers === 0;
    const common = taskContext(this.attempt, this.cells);
    const { scope, emit } = this;
    const actions: Actions = {
      counter: common.counter,
      ...this.statisticActions(),
      write: (...written) => {
        this.assertNotRejected();
        this.write(...written);
      },
      emit: (...pair: [key: unknown, value?: unknown]): void => {
        const value = pair.length === 2 ? pair[1] : undefined;
        if (pair.length > 2 || scope.causes !== undefined || (mapOnly && pair.length === 2))
          this.checkEmit(pair.length, value);
        emit(pair[0], value);
      },
      reject: (counter: CounterName | Counter, reason?: string): void => {
        // The call that is waiting has a context of its own, so this one is an earlier record's.
        if (this.cells.suspended) throw this.outOfTurn('reject');
        this.reject(counter, reason);
      },
    };
    return new RecordContext(common, actions, this.source);
  }

  private checkEmit(count: number, value: unknown): void {
    this.assertNotRejected();
    if (count > 2) throw this.tooManyArguments();
    // The line would lose a field. In a shuffle, by contrast, undefined is a value like any other.
    if (count === 2 && value === undefined && this.attempt.spec.reducers === 0) throw undefinedOutput();
  }

  private assertNotRejected(): void {
    if (this.scope.causes !== undefined && this.stage === IN_ITEM)
      throw this.misuse('map emitted from a record that it had rejected.', FORGOTTEN_RETURN);
  }

  private ownContext(): MapContext<unknown, unknown> {
    const call = this.beginOwnCall();
    const { origin, offset } = this.current;
    const source = (): Source => (this.isDropped(call) ? { file: origin.file, offset } : this.source());
    return new RecordContext(this.ctx, this.guardedActions(this.ownActions, call), source);
  }
}
