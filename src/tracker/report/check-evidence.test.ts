import { expect, test } from 'vitest';
import { Ledger } from '../../base/counters/built-in.js';
import { judgeCheck, parseCheck } from '../analysis/checks/index.js';
import { checkLines } from '../console/verdict-text.js';
import { extremesBehind, samplesBehind } from './check-evidence.js';

const [minAt, maxAt] = [2, 9].map((line) => ({ file: 'in', line, record: `row ${line}` }));
const cents = { count: 2, sum: 10, mean: 5, min: 1, p50: 5, p90: 8, p99: 9, max: 9, error: 0, minAt, maxAt };
const users = { count: 1, exact: true, added: 2, top: [{ value: 'ann', count: 2 }] };
const RUN = {
  ...{ id: 'job_1', state: 'SUCCEEDED', counters: { G: { ZERO: { total: 0 } } }, samples: {} },
  ...{ distributions: { Sales: { cents, other: cents } }, distincts: { Sales: { users } } },
};

test.each([
  ['p99(cents) < 2', /Sales.cents +2 +10 .*\n {2}max\(Sales.cents\) at in, line 9: row 9$/],
  ['mean(cents) + max(cents) < 2', /\n {2}min.* row 2\n {2}max.* row 9$/],
  ['1 / G.ZERO < min(cents)', /division by zero.*min.* row 2$/s],
  ['distinct(users) > 1', /Sales.users +2 +1 +"ann" \(2\)$/],
])('%s fails with its own evidence', (check, evidence) => {
  const text = checkLines(judgeCheck(parseCheck(check), RUN, []), RUN).join('\n');
  expect(text).toMatch(evidence);
  expect(text).not.toContain('other');
});

test("a step's own check, also as version 0.2 stored it, finds its figures in the pipeline", () => {
  const pipeline = { steps: [{ name: 'clean', round: 2 }], distributions: { 'clean.Sales': { cents } } };
  for (const field of ['figures', 'extremes']) {
    const result = { step: 'clean #2', [field]: [{ group: 'Sales', name: 'cents', figure: 'max' }] };
    expect(extremesBehind(result, pipeline)).toEqual([[{ group: 'clean.Sales', name: 'cents', figure: 'max' }, maxAt]]);
  }
});

test('a count of rejects shows only records that it counts', () => {
  const file = (phase, Bad) => ({ name: `attempt_1_1_${phase}_000000_0.rejects`, records: 2, byCounter: { Bad } });
  const report = {
    counters: { Bad: { BOTH: { total: 2 }, LATE: { total: 1 }, NOTED: { total: 7 } } },
    samples: { Bad: { BOTH: [minAt, { key: 'a' }], LATE: [{ key: 'b' }], NOTED: [maxAt] } },
    rejects: {
      files: [file('m', { BOTH: 1, NOTED: 1 }), file('r', { BOTH: 1, LATE: 1 })],
      byCounter: { Bad: { BOTH: 2, LATE: 1, NOTED: 1 } },
    },
  };
  const placesOf = (counter) => samplesBehind({ counters: [counter] }, report).flatMap(([, places]) => places);
  expect(placesOf(Ledger.RECORDS_REJECTED)).toEqual([minAt]);
  expect(placesOf(Ledger.RECORDS_QUARANTINED)).toEqual([minAt, { key: 'a' }, { key: 'b' }]);
});
