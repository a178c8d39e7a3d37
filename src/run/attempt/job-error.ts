import { type ErrorCode, MaptallyError } from '../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted, type Wording } from '../../base/text/phrase.js';
import { describeValue, shorten } from '../../base/text/printable.js';

const MESSAGE_CHARACTERS = 2000;

const MOST_CAUSES = 3;

const BUILT_IN_ERROR = /^(Type|Range|Syntax|Reference|URI|Aggregate)?Error$/;

function describeThrown(thrown: unknown, causes: number): Phrase {
  if (typeof thrown === 'string') return phrase`the text ${quoted(thrown)}`;
  if (!(thrown instanceof Error)) return phrase`${describeValue(thrown)}`;
  const name = BUILT_IN_ERROR.test(thrown.name) ? plain(thrown.name) : thrown.name;
  const message = shorten(String(thrown.message ?? ''), MESSAGE_CHARACTERS);
  const what = message ? phrase`${name}: ${message}` : phrase`${name}`;
  if (thrown.cause === undefined || causes === 0) return what;
  return phrase`${what} (cause: ${describeThrown(thrown.cause, causes - 1)})`;
}

function problemOf(thrown: unknown, thrower: string): Phrase {
  const what = describeThrown(thrown, MOST_CAUSES);
  return phrase`${plain(thrower)} threw ${what}${plain(/[.!?]$/.test(what.toString()) ? '' : '.')}`;
}

/** Skipped records mostly fail alike. */
let latest: { thrower: string; name: string; message: string; problem: Phrase } | undefined;

/** The words of `jobError`. A skipped record needs no more, and making an error would cost it as much again. */
export function problemOfThrown(thrown: unknown, thrower: string): Wording {
  if (thrown instanceof MaptallyError) return thrown.wording.problem;
  if (!(thrown instanceof Error) || thrown.cause !== undefined) return problemOf(thrown, thrower);
  const { name, message } = thrown;
  if (typeof name !== 'string' || typeof message !== 'string') return problemOf(thrown, thrower);
  if (latest?.message !== message || latest.name !== name || latest.thrower !== thrower)
    latest = { thrower, name, message, problem: problemOf(thrown, thrower) };
  return latest.problem;
}

export function codeOfThrown(thrown: unknown, usual: ErrorCode = 'JOB_THREW'): ErrorCode {
  if (thrown instanceof MaptallyError) return thrown.code;
  // No record can make a name undefined.
  return thrown instanceof ReferenceError ? 'MISUSE' : usual;
}

/** What a job's function threw, as one of our errors. Ours pass through it unchanged. */
export function jobError(
  thrown: unknown,
  thrower: string,
  { code, advice }: { code?: ErrorCode; advice?: Wording } = {},
): MaptallyError {
  if (thrown instanceof MaptallyError) return thrown;
  return new MaptallyError(codeOfThrown(thrown, code), problemOfThrown(thrown, thrower), { advice, cause: thrown });
}

export const isAsync = (callback: unknown): boolean =>
  (callback as object | undefined)?.constructor.name === 'AsyncFunction';

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

/** For an exception or a rejection that reached the process itself. */
export const strayError = (thrown: unknown): MaptallyError =>
  jobError(thrown, 'Work that the job did not await', { advice: phrase`Await every promise that the job starts.` });
