import { readableDuration } from '../../base/text/units.js';
import type { AttemptReport, Report } from './report.js';

// The one account of how far the values of a run can be trusted. The console, the pages and the APIs only show it.

export const TRUSTS = ['final', 'provisional', 'last-reported', 'incomplete', 'unknown'] as const;
export type Trust = (typeof TRUSTS)[number];

export const trustWord = (trust: Trust): string => trust.replace('-', ' ');

/** A trust with the sentence that explains it. */
export interface Standing {
  trust: Trust;
  /** Absent for final values that need no word. */
  caveat?: string | undefined;
}

export const NOTHING_NEW = 'The input has no new files, so the output was left as it is.';
const WAS_REFUSED = 'No task started, so nothing was counted.';
const BROKE_OFF = 'The job ended early, and only the tasks that succeeded are counted.';

export const isImported = ({ source }: Pick<Report, 'source'>): boolean => source !== 'local' && source !== 'hadoop';

/** The first release left a dead driver's running attempts in the totals, and did not mark them. */
const countsLostAttempts = ({ error, tasks = [] }: Report): boolean =>
  error?.code === 'DRIVER_DIED' &&
  tasks.some(({ attempts }) => attempts.some((each) => each.killedFor === 'job-ended' && !each.lastReported));

function standingOfImport({ state, incomplete, counters }: Report): Standing {
  if (incomplete) return { trust: Object.keys(counters).length > 0 ? 'incomplete' : 'unknown', caveat: incomplete };
  if (state === 'UNKNOWN') return { trust: 'unknown', caveat: 'The source does not say how the job ended.' };
  return state === 'SUCCEEDED' ? { trust: 'final' } : { trust: 'incomplete', caveat: BROKE_OFF };
}

/** Undefined while the driver of a running run reports as it should. */
export const silenceOf = ({ silentSince }: Pick<Report, 'silentSince'>, now = Date.now()): string | undefined =>
  silentSince === undefined ? undefined : `silent for ${readableDuration(Math.max(now - silentSince, 0))}`;

/** Of a run's totals. A run that failed only a check did all its work, so its totals are final. */
export function standingOf(report: Report): Standing {
  const { state, error, tasks } = report;
  if (report.silentSince !== undefined) {
    const caveat = `Its driver has been ${silenceOf(report)}, so these values may be old. It may be suspended, or short of time or memory.`;
    return { trust: 'provisional', caveat };
  }
  if (state === 'RUNNING')
    return { trust: 'provisional', caveat: 'The job is running. A value can also fall, when an attempt fails.' };
  if (isImported(report)) return standingOfImport(report);
  if (report.nothingNew) return { trust: 'final', caveat: NOTHING_NEW };
  if (state === 'SUCCEEDED' || (error?.code === 'CHECK_FAILED' && !error.step)) return { trust: 'final' };
  if (!tasks?.length && !report.steps?.length) return { trust: 'unknown', caveat: WAS_REFUSED };
  return countsLostAttempts(report)
    ? { trust: 'last-reported', caveat: 'The driver died. Attempts that were still running then are counted too.' }
    : { trust: 'incomplete', caveat: BROKE_OFF };
}

/** Of an attempt's own counters and status. */
export function standingOfAttempt({ state, counters, lastReported }: AttemptReport): Standing {
  if (state === 'RUNNING') return { trust: 'provisional', caveat: 'The attempt is running.' };
  if (state === 'WAITING') return { trust: 'provisional', caveat: 'The attempt has ended, and is yet to be judged.' };
  if (!counters) return { trust: 'unknown', caveat: 'No counters of this attempt are known.' };
  if (state === 'SUCCEEDED') return { trust: 'final' };
  const leftOut = "They are not part of the job's totals.";
  return lastReported
    ? {
        trust: 'last-reported',
        caveat: `These are the last values that it reported, and it may have got further. ${leftOut}`,
      }
    : { trust: 'incomplete', caveat: `These are its values when it ended. ${leftOut}` };
}
