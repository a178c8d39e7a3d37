import { expect, test } from 'vitest';
import { compareRuns } from '../analysis/compare-runs.js';
import { intakeMark, intakeOf, intakeText } from './intake.js';

const files = (...sizes) => sizes.map((bytes) => ({ bytes }));

test.each([
  [{ new: files(5), known: [] }, '1 new file', 'took in 1 new file (5 B), and passed over none'],
  [
    { new: [], known: files(1, 2), empty: files(4) },
    'no new files, 3 passed over',
    'took in no file, and passed over 2 files that the output already has (3 B) and 1 file without records (4 B)',
  ],
])('a night says what it took in and what it passed over: %#', (byKind, mark, text) => {
  const intake = intakeOf('append', byKind);
  expect({ mark: intakeMark({ intake }), text: intakeText(intake, true) }).toEqual({
    mark,
    text: `With --append, it ${text}.`,
  });
});

test.each([
  [{ checksum: 'a', modifiedAt: 2 }, 0],
  [{ checksum: 'b', modifiedAt: 1 }, 1],
  [{ modifiedAt: 1 }, 0],
  [{ modifiedAt: 2 }, 1],
])('a checksum decides whether an input has changed, if both runs know one: %j', (now, changes) => {
  const runWith = (file) => ({
    state: 'SUCCEEDED',
    counters: {},
    checks: [],
    inputs: [{ path: '/in', bytes: 1, ...file }],
  });
  expect(compareRuns(runWith({ checksum: 'a', modifiedAt: 1 }), runWith(now)).inputs).toHaveLength(changes);
});
