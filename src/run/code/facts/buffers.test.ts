import { expect, test } from 'vitest';
import { factsIn } from '../../../../test/support/code-facts.js';
import { factsOfFunction } from '../code-facts.js';

test.each([
  ['list.push(line); if (list.length >= 9) flush(ctx);', true],
  ['if (list.push(line) < 9) return; for (const one of list) ctx.emit(one); list = [];', true],
  ['list.push(line); if (list.length === 9) { ctx.emit(list.join()); list.length = 0; }', true],
  ['list.push(line); if (list.length > 9) list.shift(); ctx.emit(list.join());', false],
  ['list.length = 0; list.push(...line); if (list.length > 1) ctx.emit(list[1]);', false],
  ['const list = []; list.push(line); if (list.length > 0) ctx.emit(list.splice(0));', false],
])('whether a map batches by %s', (body, expected) => {
  const map = `(line, ctx) => { ${body} }`;
  const facts = factsIn(`let list = []; const flush = (ctx) => ctx.emit(list.splice(0)); export default ${map}`);
  expect(factsOfFunction(facts, map).buffers ?? false).toBe(expected);
});
