import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { diagnose } from '../analysis/findings/index.js';
import { aftermathLines, checkLines } from '../console/verdict-text.js';
import { storyMark } from '../report/summary.js';
import { previousRunId } from './across-runs.js';
import { History } from './history.js';

const read = (total) => ({ 'org.apache.hadoop.mapreduce.TaskCounter': { MAP_INPUT_RECORDS: { total } } });
const failed = (code) => ({ state: 'FAILED', error: { code, message: '', advice: 'Mend it.' } });

/** Stores these runs as job_1, job_2 and so on. `add` stores one more. */
function historyOf(...runs) {
  const history = new History(mkdtempSync(join(tmpdir(), 'history-')));
  onTestFinished(() => {
    history.close();
    rmSync(history.home, { recursive: true });
  });
  let count = 0;
  function add(fields) {
    const report = {
      ...{ id: `job_${++count}`, name: 'n', source: 'local', job: {}, state: 'SUCCEEDED', startedAt: count },
      ...{ output: '/out', counters: read(100), samples: {}, checks: [], warnings: [], ...fields },
    };
    history.save({ ...report, findings: diagnose(report, history.baseline(report)) });
  }
  runs.forEach(add);
  return { history, add, advice: (id) => aftermathLines(history.find(id)).join('\n') };
}

test('each run of a story tells how the last one has ended', () => {
  const { history, add, advice } = historyOf({}, failed('JOB_THREW'), { state: 'KILLED', resumes: 'job_2' });
  expect(advice('job_2')).toBe(
    'Resumed as job_3, which was killed. Nothing was published. That run says what to do next.',
  );
  // Version 0.2 let two runs resume the same one.
  add({ resumes: 'job_2' });
  expect({
    advice: ['job_2', 'job_3'].map(advice),
    ownAdvice: history.find('job_2').error.advice,
    marks: history.list().map(storyMark),
    previous: previousRunId(history, 'job_3'),
  }).toEqual({
    advice: Array(2).fill('Resumed as job_4, which succeeded.'),
    ownAdvice: undefined,
    marks: ['resumes a run', 'resumed with success', 'resumed with success', undefined],
    previous: 'job_1',
  });
});

test('a run is not to be repeated once another has written its output', () => {
  const { add, advice } = historyOf(failed('JOB_THREW'), { output: '/other' }, { nothingNew: true });
  expect(advice('job_1')).toContain('run the job again');
  add({});
  expect(advice('job_1')).toBe('Nothing was published. The job was started again as job_4, which succeeded.');
});

test('a run that has been accepted is not offered again, and counts once with its resumption', () => {
  const drift = { check: 'drift(X) < 1%', passed: false, actual: '9' };
  const { history, add } = historyOf({}, {}, { ...failed('CHECK_FAILED'), counters: read(900), checks: [drift] });
  const said = () => {
    const report = history.find('job_3');
    return [...checkLines(drift, report), report.findings[0].advice, ...aftermathLines(report)].join('\n');
  };
  expect(said()).toMatch(/maptally accept job_3\n.*maptally diff job_2 job_3.*maptally accept job_3/);
  history.accept(history.find('job_3'));
  expect(said()).not.toContain('maptally accept');
  add({ resumes: 'job_3', counters: read(900) });
  expect(history.baseline({ id: 'next', name: 'n' }).map(({ id }) => id)).toEqual(['job_4']);
});

test('the times of reused tasks raise no finding', () => {
  const mapOf = (index, attempt) => ({
    ...{ phase: 'map', index },
    attempts: [
      {
        state: 'SUCCEEDED',
        startedAt: 0,
        counters: { [Object.keys(read())[0]]: { MAP_INPUT_RECORDS: 9 } },
        ...attempt,
      },
    ],
  });
  const rulesWith = (quick) => {
    const tasks = [mapOf(0, quick), mapOf(1, quick), mapOf(2, { finishedAt: 3000 })];
    return diagnose({ state: 'SUCCEEDED', source: 'local', counters: {}, tasks }, []).map(({ rule }) => rule);
  };
  expect({ ran: rulesWith({ finishedAt: 0 }), reused: rulesWith({ finishedAt: 0, reused: true }) }).toEqual({
    ran: ['skew'],
    reused: [],
  });
});
