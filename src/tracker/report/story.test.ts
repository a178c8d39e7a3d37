import { expect, it } from 'vitest';
import { Ledger } from '../../base/counters/built-in.js';
import { needingBaseline } from '../analysis/checks/index.js';
import { compareRuns } from '../analysis/compare-runs.js';
import { taskLines } from '../console/report-text.js';
import { verdictLines } from '../console/verdict-text.js';
import { rawCommands } from './reject-filter.js';
import { acceptedText, asItStands, NO_BASELINE, withAdviceForResume } from './story.js';
import { checksText, summarize } from './summary.js';

const job = { file: 'job.ts', codeHash: '', combines: false };
const run = (fields) => ({
  ...{ id: 'job_1', name: 'n', source: 'local', state: 'FAILED', job, params: {}, counters: {}, samples: {} },
  ...{ checks: [], findings: [], warnings: [], ...fields },
});
const step = (name, fields) => ({ id: name, name, round: 1, state: 'SUCCEEDED', sources: [], counters: {}, ...fields });

it('says which steps an accepted pipeline has a new level for', () => {
  const steps = [step('one', { state: 'FAILED' }), step('two', { state: 'KILLED' })];
  const error = { code: 'CHECK_FAILED', step: { name: 'one', id: 'one' } };
  expect(acceptedText(run({ steps, error }))).toMatch(
    /the step one will be compared .* did not finish keeps its level/,
  );
  expect(acceptedText(run({ steps }))).toBe(
    'Later runs of "n" will be compared with job_1, and with no run before it.',
  );
});

it('offers accepting only until the run is accepted', () => {
  const report = run({ checks: [needingBaseline({ check: 'drift(A) < 1', passed: true })] });
  expect(asItStands(report, report).checks[0].note).toContain('accept this run');
  expect(asItStands(report, { ...report, accepted: true }).checks[0].note).toBe(NO_BASELINE);
});

it('marks the advice that a resumed run cannot follow', () => {
  const adviceAfter = (advice, resumes) =>
    withAdviceForResume(run({ resumes, error: { code: 'USAGE', advice } })).error.advice;
  expect(adviceAfter('Add --overwrite.', 'job_0')).toBe(
    'A resumed run keeps its options. For a new run: Add --overwrite.',
  );
  expect(adviceAfter('Add --overwrite.')).toBe('Add --overwrite.');
  expect(adviceAfter('Give --skip a number.', 'job_0')).toBe('Give --skip a number.');
});

it("keeps a step's verdict when a later step throws", () => {
  const checks = [
    { check: 'A == 0', step: 'one', passed: true },
    { check: 'B == 0', passed: false },
  ];
  const report = run({ steps: [step('one')], checks, error: { code: 'JOB_THREW' } });
  expect(checksText(summarize(report))).toBe('1 passed in steps');
  expect(compareRuns(run({}), report).checks).toEqual([{ name: 'A == 0', after: 'passed' }]);
});

it("compares each step's parameters, and the pipeline's own once", () => {
  const passing = (day, rate) => run({ params: { day }, steps: [step('two', { params: { day, rate } })] });
  expect(compareRuns(passing('mo', '1'), passing('tu', '2')).settings).toEqual([
    { name: 'day', before: 'mo', after: 'tu' },
    { name: 'rate in two', before: '1', after: '2' },
  ]);
});

it("takes a profile's mask for a setting", () => {
  const profile = (masked) => {
    const columns = [{ name: 'email', type: 'empty', empty: 0, oddities: [], masked }];
    return run({
      job: { ...job, codeHash: `${masked}` },
      profile: { input: 'csv()', records: 0, oddities: [], columns },
    });
  };
  expect(compareRuns(profile(false), profile(true))).toMatchObject({
    codeChanged: false,
    settings: [{ name: '--mask', after: 'email' }],
  });
});

it("offers --raw only for a map's rejects", () => {
  const having = (...phases) =>
    run({ rejects: { files: phases.map((phase) => ({ name: `a_${phase}_0_0.rejects`, records: 1 })) } });
  expect({
    both: rawCommands(having('m', 'r'), {}),
    chosen: rawCommands(having('m', 'r'), { phase: 'reduce' }),
    orphans: rawCommands(having('r'), {}),
  }).toEqual({ both: ['maptally rejects job_1 --phase map --raw'], chosen: [], orphans: [] });
});

it('explains missing tasks, and rejects that lag behind their counter', () => {
  expect([run({}), run({ steps: [] })].flatMap(taskLines)).toEqual(Array(2).fill('No task has started.'));
  const { group, name } = Ledger.RECORDS_QUARANTINED;
  const running = run({
    state: 'RUNNING',
    counters: { [group]: { [name]: { total: 2 } } },
    rejects: { records: 1, byCounter: {} },
  });
  expect(verdictLines(running).join()).toContain('The counters are ahead');
});
