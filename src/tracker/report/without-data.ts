import type { ErrorCode } from '../../base/errors/maptally-error.js';
import { HIDDEN } from '../../base/text/phrase.js';
import type { Failure, Place } from './report.js';

/** The driver raises these by itself, without having read a record. */
const WITHOUT_DATA: readonly ErrorCode[] = [
  ...([
    'USAGE',
    'INVALID_JOB',
    'UNKNOWN_COUNTER',
    'WORKER_DIED',
    'TIMED_OUT',
    'IO_FAILED',
    'NO_NODE',
    'NO_TICKET',
  ] as const),
  ...(['DISK_FULL', 'INPUT_CHANGED', 'OUTPUT_TAKEN', 'CHECK_FAILED', 'HISTORY_UNAVAILABLE', 'KILLED'] as const),
  'NO_ACCESS',
];

/** A mask knows the form of a record, not that of a key or a pair. */
export const withoutKey = ({ key, ...place }: Place): Place => (key === undefined ? place : { key: HIDDEN });

/** A stack is left out, since a function can be named after data. */
export function failureWithoutData(failure: Failure): Failure {
  const { code, source, place, attempt, step, withoutData } = failure;
  const { message, advice } = withoutData ?? (WITHOUT_DATA.includes(code) ? failure : ({ message: HIDDEN } as Failure));
  return {
    code,
    message: message === HIDDEN ? `The message of this ${code} error may hold data.` : message,
    advice,
    source,
    place: place && withoutKey(place),
    attempt,
    step,
  };
}
