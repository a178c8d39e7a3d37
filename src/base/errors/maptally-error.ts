import type { Wording } from '../text/phrase.js';

/**
 * What each kind of error means for a job. `skip` may pass over a record that raised a skippable one, and an attempt
 * is tried again only when another try could end differently.
 */
const KINDS = {
  /** A wrong call: nothing was started. */
  USAGE: {},
  /** The job's file does not compile, load or define a job. */
  INVALID_JOB: {},
  UNREADABLE_INPUT: {},
  UNREADABLE_RECORD: { skippable: true, stackless: true },
  UNKNOWN_COLUMN: {},
  UNKNOWN_COUNTER: {},
  /** A key, value, cell or increment that would give a wrong result. */
  INVALID_VALUE: { skippable: true, retryable: true },
  /** A use of the API that is wrong whatever the record. */
  MISUSE: {},
  JOB_THREW: { skippable: true, retryable: true, stackless: true },
  COMBINER_THREW: { retryable: true },
  WORKER_DIED: { retryable: true },
  TIMED_OUT: { retryable: true },
  LOST_MAP_OUTPUT: { retryable: true },
  IO_FAILED: { retryable: true },
  /** A node of the cluster has no Node.js that can run the task. */
  NO_NODE: {},
  /** A store refuses a request for its credentials, its region or its bucket. */
  NO_ACCESS: {},
  /** The cluster uses Kerberos, and the user's ticket is missing or has expired. */
  NO_TICKET: {},
  DISK_FULL: {},
  LIMIT_EXCEEDED: {},
  SKIP_BUDGET_EXCEEDED: {},
  INPUT_CHANGED: {},
  OUTPUT_TAKEN: {},
  CHECK_FAILED: {},
  HISTORY_UNAVAILABLE: {},
  DRIVER_DIED: {},
  KILLED: {},
  /** `testJob` got different results from runs that should agree. */
  RESULTS_DIFFER: {},
  INTERNAL: {},
} satisfies Record<string, Handling>;

interface Handling {
  skippable?: boolean;
  retryable?: boolean;
  /** Its own stack tells nothing, and taking one costs more than all else that is done for a skipped record. */
  stackless?: boolean;
}

export type ErrorCode = keyof typeof KINDS;

export const isSkippable = (code: ErrorCode): boolean => (KINDS[code] as Handling).skippable === true;
export const isRetryable = (code: ErrorCode): boolean => (KINDS[code] as Handling).retryable === true;

/** Deep enough to reach the job's own line from inside an emit. */
export const STACK_FRAMES = 25;

/** An error with a stable code, a cause in plain words, and what to do next. */
export class MaptallyError extends Error {
  override name = 'MaptallyError';
  readonly code: ErrorCode;
  /** The message without the advice. */
  readonly problem: string;
  readonly advice: string | undefined;
  /** @internal The same two as they were given, which tells our own words from data. */
  readonly wording: { problem: Wording; advice: Wording | undefined };

  constructor(code: ErrorCode, problem: Wording, details: { advice?: Wording | undefined; cause?: unknown } = {}) {
    const { advice, cause } = details;
    const [problemText, adviceText] = [String(problem), advice?.toString()];
    const { stackTraceLimit } = Error;
    // A map that skips many records unsets the limit.
    if ((KINDS[code] as Handling).stackless) Error.stackTraceLimit &&= 0;
    else if (!isSkippable(code)) Error.stackTraceLimit ??= STACK_FRAMES;
    super(adviceText ? `${problemText} ${adviceText}` : problemText, cause === undefined ? undefined : { cause });
    Error.stackTraceLimit = stackTraceLimit;
    this.code = code;
    this.problem = problemText;
    this.advice = adviceText;
    this.wording = { problem, advice };
  }
}

export function usageError(problem: Wording, advice?: Wording): MaptallyError {
  return new MaptallyError('USAGE', problem, { advice });
}

export function invalidValue(problem: Wording, advice?: Wording): MaptallyError {
  return new MaptallyError('INVALID_VALUE', problem, { advice });
}

/** A mistake of the job's that no record is to blame for. It is never skipped. */
export function misuse(problem: Wording, advice?: Wording): MaptallyError {
  return new MaptallyError('MISUSE', problem, { advice });
}

export function unreadableInput(problem: Wording, advice?: Wording, cause?: unknown): MaptallyError {
  return new MaptallyError('UNREADABLE_INPUT', problem, { advice, cause });
}

/** The `code` of a system error, such as ENOENT. */
export function systemCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
