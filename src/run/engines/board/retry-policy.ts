import type { Phase } from '../../../base/counters/counter-table.js';
import { isRetryable } from '../../../base/errors/maptally-error.js';
import { SKIP_ADVICE } from '../../../base/settings/skip-budget.js';
import type { Failure } from '../../../tracker/report/report.js';
import type { Assignment, FatalRecord, JobSpec, Trace } from '../../attempt/spec.js';

/** Finding a fatal record takes one crash to start tracing, one to suspect it, and the one that confirms it. */
const CRASHES_BEFORE_CONFIRMING = 2;

const isCrash = ({ code }: Failure): boolean => code === 'WORKER_DIED' || code === 'TIMED_OUT';

export interface RetryRules {
  mostAttempts: Record<Phase, number>;
  job: Pick<JobSpec, 'skip' | 'combines'> & { program?: Pick<JobSpec['program'], 'kind'> };
}

/** Decides, for one task, whether a failed attempt is followed by another, and which records that one must skip. */
export class RetryPolicy {
  readonly #mostAttempts: number;
  /** A group that was combined cannot be skipped. */
  readonly #couldSkip: boolean;
  readonly #skips: boolean;
  /** A Streaming command does not say which record it is at. */
  readonly #canTrace: boolean;
  readonly #fatalRecords: FatalRecord[] = [];
  #errors = 0;
  /** Crashes that no record explains. */
  #crashes = 0;
  #hasCrashed = false;
  #suspect: number | undefined;

  constructor({ mostAttempts, job }: RetryRules, phase: Phase) {
    this.#mostAttempts = mostAttempts[phase];
    this.#couldSkip = phase === 'map' || !job.combines;
    this.#skips = this.#couldSkip && job.skip !== undefined;
    this.#canTrace = job.program?.kind !== 'streaming';
  }

  /** Tracing is slow. Without `skip`, only the last attempt traces, so that its error can name the record. */
  get lessons(): Pick<Assignment, 'tracing' | 'fatalRecords'> {
    const tracing = this.#hasCrashed && (this.#skips || this.#errors + this.#crashes >= this.#mostAttempts - 1);
    return { tracing, fatalRecords: [...this.#fatalRecords] };
  }

  /** Returns whether to try again. `trace` is what a crashed attempt was working on. */
  failed(failure: Failure, trace?: Trace): boolean {
    if (!isRetryable(failure.code)) return false;
    if (isCrash(failure)) this.#crashed(failure, trace);
    else this.#errors++;
    const free = this.#skips ? CRASHES_BEFORE_CONFIRMING : 0;
    return this.#errors + Math.max(this.#crashes - free, 0) < this.#mostAttempts;
  }

  /** Adds to the crash of an attempt that did not trace why it names no record. */
  withRecordUnknown(error: Failure, goesOn: boolean): Failure {
    if (!isCrash(error) || error.place || !this.#canTrace) return error;
    const tracer =
      goesOn && !this.#skips
        ? `the last of the task's ${this.#mostAttempts} attempts`
        : 'an attempt that follows such a failure';
    const told = (message: string): string =>
      `${message} Its record is not known, since only ${tracer} notes each one.`;
    const { message, withoutData } = error;
    return {
      ...error,
      message: told(message),
      withoutData: withoutData && { ...withoutData, message: told(withoutData.message) },
    };
  }

  /** Adds the way out to a crash that one record has caused. */
  withSkipHint(error: Failure): Failure {
    if (!isCrash(error) || !error.place || !error.advice || this.#skips || !this.#couldSkip) return error;
    return { ...error, advice: `${error.advice} ${SKIP_ADVICE}` };
  }

  /** A record must crash twice running, or a worker that was killed by chance would cost an innocent one. */
  #crashed({ message }: Failure, trace: Trace | undefined): void {
    this.#hasCrashed = true;
    this.#crashes++;
    if (this.#skips && trace && trace.ordinal === this.#suspect) {
      this.#fatalRecords.push({ ordinal: trace.ordinal, cause: message });
      this.#crashes = 0;
      this.#suspect = undefined;
    } else this.#suspect = trace?.ordinal;
  }
}
