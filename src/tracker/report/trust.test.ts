import { expect, it } from 'vitest';
import { asAbandoned } from '../history/abandoned-run.js';
import { aftermathOf } from './aftermath.js';
import { RunState } from './run-state.js';
import { checksText, summarize } from './summary.js';
import { standingOf, standingOfAttempt } from './trust.js';

const job = { file: 'job.ts', codeHash: '', combines: false };
const blank = { id: 'job_1', name: 'n', source: 'local', job, counters: {}, checks: [], findings: [], warnings: [] };
const tasks = [{ phase: 'map', state: 'KILLED', attempts: [] }];
const error = (code) => ({ code, message: '' });

it.each([
  [{ state: 'RUNNING', tasks }, 'provisional', 'not yet', undefined],
  [{ state: 'SUCCEEDED', tasks }, 'final', 'none', undefined],
  [
    { state: 'FAILED', tasks, error: error('CHECK_FAILED'), checks: [{}] },
    'final',
    '1 failed',
    'Nothing was published.',
  ],
  [{ state: 'FAILED', tasks, error: error('JOB_THREW') }, 'incomplete', 'not judged', 'Nothing was published.'],
  [{ state: 'KILLED', tasks, error: error('KILLED') }, 'incomplete', 'not judged', 'Nothing was published.'],
  [{ state: 'FAILED', error: error('USAGE') }, 'unknown', 'not judged', 'Nothing was published.'],
  [{ state: 'FAILED', source: 'log', job: undefined }, 'incomplete', 'none', undefined],
  [{ state: 'UNKNOWN', source: 'table', job: undefined }, 'unknown', 'none', undefined],
  [
    { state: 'SUCCEEDED', source: 'log', job: undefined, incomplete: 'Cut.', counters: { G: {} } },
    'incomplete',
    'none',
    undefined,
  ],
])('gives one account of %j', (fields, trust, checks, output) => {
  const report = { ...blank, ...fields };
  const summary = summarize(report);
  expect([summary.trust, checksText(summary), aftermathOf(report)?.output]).toEqual([trust, checks, output]);
});

/** Two maps, of which the first has succeeded with 10 and the second has reported 7. */
function halfDone() {
  const state = new RunState([], '');
  state.apply({
    type: 'planned',
    uber: false,
    tasks: [0, 1].map((index) => ({ id: `t${index}`, phase: 'map', index })),
  });
  for (const index of [0, 1]) state.apply({ type: 'attempt-started', task: `t${index}`, attempt: `a${index}`, at: 1 });
  state.apply({ type: 'attempt-ended', attempt: 'a0', state: 'SUCCEEDED', at: 2, counters: { G: { N: 10 } } });
  state.apply({ type: 'attempt-progress', attempt: 'a1', progress: 0.5, counters: { G: { N: 7, OTHER: 1 } } });
  return state;
}

it('leaves a dead driver the totals that a kill leaves', () => {
  const state = halfDone();
  const live = { ...blank, state: 'RUNNING', ...state.facts(false) };
  const abandoned = asAbandoned(live, state.counters({ withRunning: false }));
  state.apply({ type: 'attempt-ended', attempt: 'a1', state: 'KILLED', killedFor: 'job-ended', at: 3 });
  const killed = state.facts(true);
  expect([live, abandoned, killed].map(({ counters }) => counters.G.N.total)).toEqual([17, 10, 10]);
  expect(abandoned.counters).toEqual(killed.counters);
  for (const { tasks } of [abandoned, killed])
    expect(tasks.map(({ attempts }) => standingOfAttempt(attempts[0]).trust)).toEqual(['final', 'last-reported']);
  expect([standingOf(abandoned).trust, standingOf(asAbandoned(live, undefined)).trust]).toEqual([
    'incomplete',
    'last-reported',
  ]);
});

it('does not deny an output that a dead driver may have published', () => {
  const state = halfDone();
  state.apply({ type: 'attempt-ended', attempt: 'a1', state: 'SUCCEEDED', at: 3, counters: {} });
  const abandoned = asAbandoned({ ...blank, ...state.facts(false) }, state.counters());
  expect(aftermathOf(abandoned).output).toContain('may have been published');
});
