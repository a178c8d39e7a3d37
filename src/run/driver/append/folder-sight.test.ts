import { expect, test } from 'vitest';
import { factsIn } from '../../../../test/support/code-facts.js';
import { sightIn } from './folder-sight.js';

test.each([
  ['csv', "row.get('id')", false],
  ['csv', "row.get('DT')", true],
  ['csv', 'row.toObject()', true],
  ['jsonl', 'row.id', false],
  ['jsonl', 'row.dt', true],
  ['jsonl', 'row', true],
  ['lines', 'row', false],
  ['lines', 'ctx.source.file', true],
])('a job that reads %s() and emits %s sees the folder dt=: %s', (format, emitted, sees) => {
  const map = `(row, ctx) => ctx.emit(${emitted})`;
  const facts = factsIn(`export default { map: ${map} };`);
  expect(sightIn(facts, { inputs: { '': { format } }, plainMaps: { '': map } })('dt')).toBe(sees);
});
