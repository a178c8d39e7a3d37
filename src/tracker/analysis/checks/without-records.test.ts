import { expect, test } from 'vitest';
import { judgeCheck, parseCheck, withoutRecords } from './index.js';

test.each([
  ['RECORDS_READ > 0', 'fails'],
  ['clean.RECORDS_READ / 2 >= 100', 'fails'],
  ['count(Sales.cents) > 0', 'fails'],
  ['Bad.ROWS <= 1% * RECORDS_READ', 'passes'],
  ['(min(Sales.cents) ?? 1) > 0', 'passes'],
  ['min(Sales.cents) >= 0', 'is not judged'],
  ['Bad.ROWS / RECORDS_READ < 1%', 'is not judged'],
  ['drift(RECORDS_READ) < 20%', 'is not judged'],
])('where no task ran, %s %s', (text, expected) => {
  const check = withoutRecords(parseCheck(text));
  const run = { state: 'SUCCEEDED', counters: { Any: { ONE: { total: 0 } } } };
  const verdict = check && (judgeCheck(check, run, []).passed ? 'passes' : 'fails');
  expect(verdict ?? 'is not judged').toBe(expected);
});
