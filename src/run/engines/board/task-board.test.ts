import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RunState } from '../../../tracker/report/run-state.js';
import { TaskBoard } from './task-board.js';

// A simulated engine plays attempts against the board in any order. Map i truly spans from 100i to 100(i + 1). Each
// attempt counts 1 if it read the right records, and 1,000 if it did not.

const THREW = { code: 'JOB_THREW', message: 'injected' };

const jobs = fc.record({
  maps: fc.array(fc.record({ guessesStart: fc.boolean(), guessesWrong: fc.boolean() }), { minLength: 1, maxLength: 6 }),
  reducers: fc.nat(3),
  mostAttempts: fc.integer({ min: 1, max: 6 }),
  choices: fc.infiniteStream(fc.noBias(fc.nat(1000))),
});

function simulate({ maps, reducers, mostAttempts, choices }, { kills, mishaps }) {
  const roll = (sides) => choices.next().value % sides;
  const tasks = [
    ...maps.map((map, index) => ({
      ...map,
      id: `m${index}`,
      phase: 'map',
      index,
      guessesStart: index > 0 && map.guessesStart,
    })),
    ...Array.from({ length: reducers }, (_, index) => ({ id: `r${index}`, phase: 'reduce', index })),
  ];
  const rules = { kills, mostAttempts: { map: mostAttempts, reduce: mostAttempts }, job: { combines: false } };
  const board = new TaskBoard(tasks, rules);
  const state = new RunState([], '');
  state.apply({ type: 'planned', tasks, uber: false });
  const [all, running, last] = [new Map(), new Set(), new Map()];
  const mapWinners = () => tasks.slice(0, maps.length).map((task) => board.winnerOf(task));

  function carryOut(rulings) {
    for (const { attempt, task, ending, ...ruling } of rulings) {
      if (ruling.state === 'WAITING') {
        state.apply({ type: 'attempt-ended', attempt, at: 0, counters: ending.counters, ...ruling });
        continue;
      }
      // Only a winner is judged twice, and then it is revoked.
      expect([undefined, 'SUCCEEDED']).toContain(last.get(attempt)?.state);
      if (ruling.state === 'SUCCEEDED') expect([last.has(attempt), all.get(attempt).isRight]).toEqual([false, true]);
      if (running.delete(attempt))
        expect([kills || ruling.killedFor === 'job-ended', ending]).toEqual([true, undefined]);
      last.set(attempt, ruling);
      state.apply({ type: 'attempt-ended', attempt, at: 0, counters: ending?.counters, ...ruling });
    }
  }

  function launch(task) {
    const id = `${task.id}_${all.size}`;
    const guess = 100 * task.index + Number(task.guessesStart === true && task.guessesWrong);
    const start = board.assignment(task).firstRecord ?? guess;
    const isRight = task.phase === 'reduce' || start === 100 * task.index;
    all.set(id, { task, start, isRight, inputs: mapWinners() });
    running.add(id);
    board.started(task, id);
    state.apply({ type: 'attempt-started', task: task.id, attempt: id, at: 0 });
  }

  function advance(id) {
    const attempt = all.get(id);
    const { task, start, isRight } = attempt;
    if (task.phase === 'map' && !attempt.announced) {
      attempt.announced = true;
      return carryOut(board.announced(id, start));
    }
    running.delete(id);
    const mishap = mishaps[roll(3 * mishaps.length + 1)];
    if (mishap === 'preempted') return carryOut(board.preempted(id, {}));
    if (mishap === 'lost' && task.phase === 'reduce')
      return carryOut(board.ended(id, { error: THREW, lostMap: `m${roll(maps.length)}` }));
    // What began at a wrong place may well fail on what it misread.
    if (mishap === 'threw' || (!isRight && roll(2))) return carryOut(board.ended(id, { error: THREW }));
    const evidence = { samples: [], span: { start, end: 100 * (task.index + 1) + (isRight ? 0 : 7), lines: 1 } };
    carryOut(board.ended(id, { evidence, counters: { C: { N: isRight ? 1 : 1000 } } }));
  }

  for (let steps = 0; board.phase && !board.failure; steps++) {
    expect(steps).toBeLessThan(5000);
    const [next, some] = [board.nextTask(), [...running][roll(running.size || 1)]];
    // The job can always go on.
    expect(next ?? some).toBeDefined();
    if (next && (!some || roll(2))) launch(next);
    else if (roll(6) === 0 && !board.winnerOf(all.get(some).task)) launch(all.get(some).task);
    else advance(some);
  }
  carryOut(board.stop());
  expect([running.size, last.size]).toEqual([0, all.size]);
  return { board, tasks, all, last, mapWinners: mapWinners(), total: state.counters().C?.N.total };
}

const check = (options, verify) =>
  fc.assert(
    fc.property(jobs, (job) => verify(simulate(job, options), job)),
    { seed: 14, numRuns: 400 },
  );

describe.each([
  ['that can kill an attempt', true],
  ['that cannot', false],
])('on an engine %s, in any order of events', (_, kills) => {
  test('wrong starts, copies and preemption fail nothing, and each task counts once', () => {
    check({ kills, mishaps: ['preempted'] }, ({ board, tasks, last, total }) => {
      expect([board.failure, total]).toEqual([undefined, tasks.length]);
      expect([...last.values()].filter(({ state }) => state === 'FAILED')).toEqual([]);
    });
  });

  test('a job fails exactly when one task has used up its attempts', () => {
    check({ kills, mishaps: ['threw'] }, ({ board, tasks, all, last, total }, { mostAttempts }) => {
      const failures = tasks.map(
        (task) => [...last].filter(([id, { state }]) => state === 'FAILED' && all.get(id).task === task).length,
      );
      expect(Math.max(...failures) === mostAttempts).toBe(board.failure !== undefined);
      expect(Math.max(...failures)).toBeLessThanOrEqual(mostAttempts);
      expect(total ?? 0).toBe(tasks.filter((task) => board.winnerOf(task)).length);
    });
  });
});

test('after lost outputs, every winning reducer has read the winning attempt of every map', () => {
  let lost = 0;
  check({ kills: true, mishaps: ['lost', 'lost', 'threw'] }, ({ board, tasks, all, last, mapWinners, total }) => {
    lost += [...last.values()].filter(({ error }) => error?.code === 'LOST_MAP_OUTPUT').length;
    if (board.failure) return;
    expect(total).toBe(tasks.length);
    for (const task of tasks.filter(({ phase }) => phase === 'reduce'))
      expect(all.get(board.winnerOf(task)).inputs).toEqual(mapWinners);
  });
  expect(lost).toBeGreaterThan(100);
});

test('a cluster learns every true start from one submission, and nothing of that one counts', () => {
  const tasks = [0, 1, 2].map((index) => ({ id: `m${index}`, phase: 'map', index, guessesStart: index > 0 }));
  const reducer = { id: 'r0', phase: 'reduce', index: 0 };
  const board = new TaskBoard([...tasks, reducer], { kills: false, mostAttempts: { map: 1, reduce: 1 }, job: {} });
  const finish = (task, start, end) => {
    board.started(task, task.id);
    board.announced(task.id, start);
    return board.ended(task.id, { evidence: { span: { end } } });
  };
  const told = (rulings) => rulings.map(({ attempt, state, killedFor }) => `${attempt} ${killedFor ?? state}`);
  const early = [...finish(reducer), ...finish(tasks[2], 200, 300), ...finish(tasks[1], 101, 207)];
  expect(told(early)).toEqual(['r0 WAITING', 'm2 WAITING', 'm1 WAITING']);
  expect(told(finish(tasks[0], 0, 100))).toEqual(['m0 SUCCEEDED', 'm1 wrong-start']);
  expect(told(board.spanFound(tasks[1], 200))).toEqual(['m2 SUCCEEDED']);
  expect(told(board.restart())).toEqual(['m0 job-ended', 'm2 job-ended', 'r0 job-ended']);
  expect(tasks.map((task) => board.assignment(task).firstRecord)).toEqual([undefined, 100, 200]);
});
