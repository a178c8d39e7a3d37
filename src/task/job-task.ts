import { declaredCounters } from '../counters/define-counters.js';
import { isSkippable, MaptallyError } from '../errors/maptally-error.js';
import type { Job } from '../job/job.js';
import { countBudgetError, SKIP_ADVICE } from '../settings/skip-budget.js';
import type { Attempt, Focus } from './attempt.js';
import { CounterCells } from './counter-cells.js';
import { jobError } from './job-error.js';
import { TraceFile } from './trace-file.js';

/** Where a task's emits go. */
export interface EmitTarget {
  readonly records: number;
  add(key: unknown, value: unknown): void;
  /** Makes all so far final; `rollBack` takes back what comes after. */
  mark(): void;
  rollBack(): void;
  /** Ends the mark, for emits that will never be taken back. */
  release?(): void;
}

/** Which of the job's functions is running, if any. */
export const BETWEEN = 0;
const IN_HOOK = 1;
export const IN_ITEM = 2;

/** What maps and reducers share: they give items, records or groups, to a job's function, and skip the bad ones. */
export abstract class JobTask {
  protected readonly cells: CounterCells;
  protected stage = BETWEEN;
  /** How many items are done, and how many of those were skipped. */
  protected done = 0;
  protected skipped = 0;
  /** Whether the job's function returns promises, so that each call needs a context of its own. */
  protected awaited = false;
  /** Whether each item needs `beginCarefully`. */
  protected readonly careful: boolean;
  private readonly trace: TraceFile | undefined;
  private readonly culprits: Map<number, string>;
  private focused: { ordinal: number; focus: Focus } | undefined = undefined;

  constructor(
    protected readonly attempt: Attempt,
    protected readonly job: Job,
    protected readonly target: EmitTarget,
  ) {
    const { skip, paths, culprits } = attempt.spec;
    this.cells = new CounterCells(attempt, { sampling: job.samples !== false, staging: skip !== undefined });
    this.trace = paths.trace === undefined ? undefined : new TraceFile(paths.trace);
    this.culprits = new Map(culprits.map(({ ordinal, cause }) => [ordinal, cause]));
    this.careful = skip !== undefined || this.trace !== undefined;
    attempt.focus = () => (this.stage === IN_ITEM ? this.focus() : undefined);
    attempt.trackValues((values) => this.cells.addValuesTo(values));
  }

  async run(): Promise<void> {
    try {
      await this.work();
      // Groups can also be declared while the job runs.
      for (const counter of declaredCounters()) this.cells.create(counter);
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

  protected abstract describeItem(): Focus;

  protected emit(key: unknown, value: unknown): void {
    if (this.stage === BETWEEN) throw this.outOfTurn('emit');
    try {
      this.target.add(key, value);
    } catch (error) {
      throw this.attempt.escalate(error);
    }
    this.attempt.pulse();
  }

  /**
   * For the context of one call of an async function. Work that the call left behind would otherwise be charged to a
   * later item, and be taken back with it.
   */
  protected guarded<Args extends unknown[]>(action: string, act: (...args: Args) => void): (...args: Args) => void {
    const ordinal = this.done;
    return (...args) => {
      if (this.stage === IN_ITEM && this.done !== ordinal) throw this.outOfTurn(action);
      act(...args);
    };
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
    return this.attempt.escalate(new MaptallyError('MISUSE', problem, { advice }));
  }

  protected async runHook(name: string, hook: (() => unknown) | undefined): Promise<void> {
    this.idle();
    this.target.release?.();
    this.stage = IN_HOOK;
    try {
      await hook?.();
    } catch (error) {
      this.attempt.fail(jobError(error, name));
    }
    this.stage = BETWEEN;
    this.assertNotFailed();
  }

  /** Before an item is read, so that `skipOrThrow` has a point to go back to. */
  protected mark(): void {
    this.idle();
    if (this.attempt.spec.skip === undefined) return;
    this.cells.mark();
    this.target.mark();
  }

  protected beginCarefully(): void {
    const cause = this.culprits.get(this.done);
    if (cause !== undefined) throw new MaptallyError('JOB_THREW', cause);
    this.trace?.note({ ordinal: this.done, place: this.focus().place });
  }

  /** Before work that is no item's. */
  private idle(): void {
    this.trace?.note(undefined);
  }

  protected assertNotFailed(): void {
    if (this.attempt.fatal !== undefined) throw this.attempt.fatal.error;
  }

  /** Takes back what the item at hand did and returns the reason for skipping it, or ends the attempt. */
  protected skipOrThrow(error: MaptallyError): string {
    const { attempt } = this;
    const { skip } = attempt.spec;
    this.assertNotFailed();
    if (!isSkippable(error.code)) throw attempt.fail(error, this.focus());
    if (!skip) throw attempt.fail(withSkipAdvice(error), this.focus());
    if ('count' in skip && this.skipped >= skip.count)
      throw attempt.fail(countBudgetError(skip.count, error), this.focus());
    this.cells.rollBack();
    this.target.rollBack();
    this.skipped++;
    return error.problem;
  }

  private focus(): Focus {
    if (this.focused?.ordinal !== this.done) this.focused = { ordinal: this.done, focus: this.describeItem() };
    return this.focused.focus;
  }
}

function withSkipAdvice(error: MaptallyError): MaptallyError {
  const advice = `${error.advice ?? 'Mend the job or its input.'} ${SKIP_ADVICE}`;
  return new MaptallyError(error.code, error.problem, { advice, cause: error });
}
