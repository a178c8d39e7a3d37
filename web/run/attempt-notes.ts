import { explanationOf } from '../../src/tracker/report/attempt-notes.js';
import type { AttemptRow } from '../../src/tracker/server/api/views.js';
import { serverNow } from '../lib/request.js';

/** The most telling things that are known about an attempt. */
export function noteOn(attempt: AttemptRow): string {
  const { state, problem, status } = attempt;
  const explanation = explanationOf(attempt, serverNow());
  return state === 'RUNNING'
    ? [status, explanation].filter(Boolean).join(' · ')
    : (explanation ?? problem ?? status ?? '');
}

export const attemptNumber = (id: string): string => id.slice(id.lastIndexOf('_') + 1);
