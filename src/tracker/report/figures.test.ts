import { expect, test } from 'vitest';
import { DistributionSketch } from '../../base/statistics/distribution-sketch.js';
import { binText, figuresOf, figureText } from './figures.js';
import { PROFILE_PROGRAM } from './profile.js';

function figuresFrom(numbers) {
  const sketch = new DistributionSketch();
  for (const number of numbers) sketch.add(number);
  return sketch.figures();
}

const days = (...texts) => texts.map(Date.parse);

test.each([
  [[7, 7], undefined, ['equal to 7', 'equal to 7']],
  [[0.3, 9.2], undefined, ['from 0.3 to under 0.5', 'from 9 to 9.2']],
  [[1, 9], 'whole', ['equal to 1', 'equal to 9']],
  [[1, 1999], 'whole', ['from 1 to 99', 'from 1,900 to 1,999']],
  [days('2026-01-05', '2026-01-07'), 'day', ['on 2026-01-05', 'on 2026-01-07']],
  [days('0001-01-01', '9999-12-31'), 'day', [/^from 0001-01-01 to 0/, /^from 9\d{3}-\d\d-\d\d to 9999-12-31$/]],
])('the bins of %j begin and end with its numbers', (numbers, grain, [first, last]) => {
  const figures = { ...figuresFrom(numbers), grain };
  expect(binText(figures, 0)).toMatch(first);
  expect(binText(figures, figures.histogram.length - 1)).toMatch(last);
});

test("a profile's dates are written as dates and have no sum, but a job's numbers stay numbers", () => {
  const distributions = { Dates: { day: figuresFrom(days('2026-01-05', '2026-01-08')) } };
  const textsIn = (file) =>
    Object.fromEntries([...figuresOf({ distributions, job: { file } })].map((each) => [each.figure, figureText(each)]));
  expect(textsIn(PROFILE_PROGRAM)).toMatchObject({ count: '2', min: '2026-01-05', mean: '2026-01-06' });
  expect(textsIn(PROFILE_PROGRAM)).not.toHaveProperty('sum');
  expect(textsIn('job.ts').min).toBe('1,767,571,200,000');
});
