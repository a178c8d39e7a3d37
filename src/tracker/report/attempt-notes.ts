import { readableDuration } from '../../base/text/units.js';
import type { AttemptReport } from './report.js';

const KILL_REASONS: Record<NonNullable<AttemptReport['killedFor']>, string> = {
  'wrong-start': 'It began inside a quoted CSV cell, so the task ran again.',
  outrun: 'Another attempt of the task finished first.',
  'lost-input': 'Its input had to be made again.',
  'job-ended': 'The job ended first.',
};

type Noted = Pick<AttemptReport, 'state' | 'waitsForMap' | 'silentSince' | 'finishedAt'>;

/** What holds an attempt up, or did when it was stopped. */
export function delayOf({ state, waitsForMap, silentSince, finishedAt }: Noted, now = Date.now()): string | undefined {
  const other = waitsForMap === undefined ? 'the maps' : `map ${waitsForMap}`;
  const reason = waitsForMap === undefined ? '' : ' to confirm where its first row starts';
  if (state === 'WAITING') return `It has ended, and waits for ${other}${reason}.`;
  if (state === 'UNCONFIRMED') return `It had done its work, and was waiting for ${other} when the job ended.`;
  if (state === 'RUNNING' && waitsForMap !== undefined) return `It waits for the output of ${other}.`;
  if (silentSince === undefined || (state !== 'RUNNING' && state !== 'KILLED')) return undefined;
  const time = readableDuration(Math.max((finishedAt ?? now) - silentSince, 0));
  return state === 'RUNNING'
    ? `It has made no progress for ${time}. Its record is not known yet, since that is looked for only after a timeout.`
    : `It had made no progress for ${time}. Its record is not known, since that is looked for only after a timeout.`;
}

/** Why an attempt was killed or is held up, if it was or is. */
export function explanationOf(attempt: Noted & Pick<AttemptReport, 'killedFor'>, now?: number): string | undefined {
  return (
    [attempt.killedFor && KILL_REASONS[attempt.killedFor], delayOf(attempt, now)].filter(Boolean).join(' ') || undefined
  );
}
