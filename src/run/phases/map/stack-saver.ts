import { isRetryable, MaptallyError } from '../../../base/errors/maptally-error.js';
import { phrase } from '../../../base/text/phrase.js';
import type { Attempt } from '../../attempt/attempt.js';

/** With fewer, there is too little to gain for the risk of a second attempt. */
const SKIPS_WITH_STACKS = 1000;
const RUNS_AGAIN = phrase`The task runs again to find the line.`;

/**
 * Taking an error's stack costs more than all else that is done for a skipped record, and only an error that ends the
 * attempt needs one. So a first attempt that skips many records takes no more stacks, if its job cannot tell. Should it
 * fail after that, the next attempt meets the same error with a stack.
 */
export class StackSaver {
  private readonly limit = Error.stackTraceLimit;
  /** It saves until so many records are skipped, since the next error is known to be fatal. */
  private readonly mostSkips: number = 0;
  private saving = false;

  constructor(private readonly attempt: Attempt) {
    const { program, skip, attempt: number } = attempt.spec;
    if (
      skip &&
      program.kind === 'job' &&
      program.seesStacks === false &&
      number === 0 &&
      attempt.settings.mapAttempts > 1
    )
      this.mostSkips = 'count' in skip ? skip.count : Number.POSITIVE_INFINITY;
  }

  skipped(records: number): void {
    this.save(records >= SKIPS_WITH_STACKS && records < this.mostSkips);
  }

  async during(mapping: () => Promise<void>): Promise<void> {
    try {
      await mapping();
    } catch (error) {
      if (this.saving) this.failForNow(error);
      throw error;
    } finally {
      this.save(false);
    }
  }

  private save(saving: boolean): void {
    if (saving === this.saving) return;
    this.saving = saving;
    // With a limit of 0, V8 would still start to walk the stack.
    Object.assign(Error, { stackTraceLimit: saving ? undefined : this.limit });
  }

  private failForNow(thrown: unknown): void {
    const error = this.attempt.fail(thrown);
    if (error instanceof MaptallyError && !isRetryable(error.code))
      this.attempt.fatal!.error = new MaptallyError('JOB_THREW', error.wording.problem, { advice: RUNS_AGAIN });
  }
}
