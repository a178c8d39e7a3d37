import { expect, test } from 'vitest';
import { GROUP } from '../../base/counters/built-in.js';
import { diagnose } from '../analysis/findings/index.js';
import { summaryLines } from '../console/report-text.js';
import { summarize } from './summary.js';

/** 200 records have emitted 600 values. */
function runWith(inMap, inReduce, fields = {}) {
  const totals = (values) => Object.fromEntries(Object.entries(values).map(([name, total]) => [name, { total }]));
  const ledger = { RECORDS_READ: 200, RECORDS_REJECTED: inMap, RECORDS_QUARANTINED: inMap + inReduce };
  const counters = { [GROUP.ledger]: totals(ledger), [GROUP.task]: totals({ REDUCE_INPUT_RECORDS: 600 }) };
  return { id: 'job_1', name: 'n', state: 'SUCCEEDED', source: 'local', counters, checks: [], findings: [], ...fields };
}

test.each([
  [runWith(0, 0), '0%'],
  [runWith(20, 0), '10% of the records'],
  [runWith(0, 400), '66.7% of the values'],
  [runWith(20, 400), '10% of the records, 66.7% of the values'],
  [runWith(20, 400, { steps: [], countsOnce: true }), '10% of the records, 400 set aside later'],
  [runWith(20, 0, { steps: [] }), '20 records'],
  [runWith(0, 700), '700 values'],
])('a list names the whole of each share: %#', (run, text) => {
  expect(summaryLines([summarize(run)])[1].split(/ {2,}/)).toContain(text);
});

test('a finding gives the same share', () => {
  expect(diagnose(runWith(20, 400), [])).toMatchObject([
    { rule: 'mostly-rejected', severity: 'warning', evidence: expect.stringMatching(/^66.7% of the values went/) },
  ]);
});
