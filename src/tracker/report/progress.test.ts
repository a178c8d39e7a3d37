import { mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TaskBoard } from '../../run/engines/board/task-board.js';
import { summaryLines, taskLines } from '../console/report-text.js';
import { asAbandoned } from '../history/abandoned-run.js';
import { runFolder } from '../history/home.js';
import { LiveRun } from '../history/live-run.js';
import { RunState } from './run-state.js';
import { summarize } from './summary.js';
import { standingOf } from './trust.js';

const BLANK = { id: 'job_1_1', name: 'job', state: 'RUNNING', source: 'local', checks: [], findings: [], warnings: [] };
const DONE = { counters: { C: { N: 1 } }, evidence: { samples: [] } };

/** A board and a report over maps of these sizes, which an engine would keep in step. */
function running(sizes, { reducers = 0, guessing = false, attempts = 4, skip } = {}) {
  const maps = sizes.map((end, index) => ({
    ...{ id: `m${index}`, phase: 'map', index, split: [{ file: 'in', start: 0, end }] },
    guessesStart: guessing && index > 0,
  }));
  const tasks = [
    ...maps,
    ...Array.from({ length: reducers }, (_, index) => ({ id: `r${index}`, phase: 'reduce', index })),
  ];
  const board = new TaskBoard(tasks, { kills: true, mostAttempts: { map: attempts, reduce: 1 }, job: { skip } });
  const state = new RunState([], '');
  const tell = (rulings) => {
    for (const { task: _, ending, ...ruling } of rulings)
      state.apply({ type: 'attempt-ended', at: 9000, counters: ending?.counters, ...ruling });
  };
  const start = (task) => {
    board.started({ id: task }, task);
    state.apply({ type: 'attempt-started', task, attempt: task, at: 0 });
  };
  const run = (task, ending = DONE) => {
    start(task);
    tell(board.ended(task, ending));
  };
  state.apply({ type: 'planned', tasks, uber: false });
  return { board, state, start, run, tell, report: (ended = false) => ({ ...BLANK, ...state.facts(ended) }) };
}

test('each map and each reducer adds to the progress by the size of its input', () => {
  const { state, run, report } = running([850, 100, 50], { reducers: 2 });
  for (const task of ['m1', 'm2']) run(task);
  expect(report().progress).toEqual({ map: 0.15, reduce: 0 });
  run('m0');
  state.apply({ type: 'shuffled', bytes: [30, 10] });
  run('r1');
  expect(report().progress).toEqual({ map: 1, reduce: 0.25 });
});

test('a map that waits for another says so, and counts only while the run goes on', () => {
  const { board, start, run, tell, report } = running([25, 25, 25, 25], { guessing: true });
  start('m0');
  run('m1');
  run('m2', { error: { code: 'JOB_THREW', message: 'It may have misread.' } });
  run('m3');
  const seen = ({ tasks, counters }) => ({ states: tasks.map(({ state }) => state), total: counters.C?.N.total });
  const live = report();
  expect(seen(live)).toEqual({ states: ['RUNNING', 'WAITING', 'WAITING', 'WAITING'], total: 2 });
  expect(live.progress.map).toBe(0.5);
  expect(taskLines(live).at(-1)).toMatch(/^m3 +WAITING +9\.0 s .*waits for map 0/);
  expect(taskLines(live).join()).not.toContain('misread');

  tell(board.stop());
  const ended = { states: ['KILLED', 'UNCONFIRMED', 'KILLED', 'UNCONFIRMED'], total: undefined };
  expect({ killed: seen(report(true)), dead: seen(asAbandoned(live, {})) }).toEqual({ killed: ended, dead: ended });
});

test('a reducer that a cluster has started early names a map that it waits for', () => {
  const { start, run, report } = running([1, 1], { reducers: 1 });
  run('m0');
  for (const task of ['m1', 'r0']) start(task);
  expect(taskLines(report()).at(-1)).toContain('It waits for the output of map 1.');
});

test.each([
  [{}, "only the last of the task's 4 attempts notes each one"],
  [{ attempts: 1 }, 'only an attempt that follows such a failure'],
  [{ skip: { count: 1 } }, 'only an attempt that follows such a failure'],
])('an attempt that hangs says why its record is not known: %j', (options, why) => {
  const { board, state, start, tell, report } = running([1], options);
  start('m0');
  state.apply({ type: 'attempt-silent', attempt: 'm0', since: Date.now() - 60_000 });
  expect(taskLines(report())[1]).toMatch(/no progress for 1 min.*Its record is not known yet/);
  tell(board.ended('m0', { error: { code: 'TIMED_OUT', message: 'It timed out.' } }));
  expect(taskLines(report())[1]).toContain(why);
});

test('a driver that has stopped reporting is called silent, until it wakes', () => {
  const home = mkdtempSync(join(tmpdir(), 'home-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const live = new LiveRun(home, BLANK.id);
  live.write(running([1]).report(), {});
  const before = new Date(Date.now() - 30_000);
  utimesSync(join(runFolder(home, BLANK.id), 'live.json'), before, before);
  expect(summaryLines([summarize(live.read())])[1]).toMatch(/RUNNING, silent for 30/);
  expect(standingOf(live.read()).caveat).toContain('may be suspended');
  live.touch();
  expect(live.read().silentSince).toBeUndefined();
});
