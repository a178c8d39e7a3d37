import { expect, test } from 'vitest';
import { factsIn, usesIn } from '../../../../test/support/code-facts.js';
import { factsOfFunction } from '../code-facts.js';
import { lastHooksAreSettled, readBeforeLastTurn } from './last-hooks.js';

test.each([
  ['fs.rmSync(name); process.exit(1); cache.delete(name);', 'no results'],
  ['console.log(name); cache.delete(name); controller.abort();', 'ends'],
  ['isOpen = false;', 'resets'],
  ['cache = false;', 'no results'],
  ['db.query(name);', 'through packages'],
  ['flush();', undefined],
  ['batch.send();', undefined],
  ['done();', undefined],
  ['other();', undefined],
])('the effects of %s', (body, effects) => {
  const callback = `() => { ${body} }`;
  const facts = factsIn(`import fs from 'fs'; import db from 'db'; import other from './other.js';
    let ctx, cache, isOpen; const flush = () => ctx.emit(1), batch = { send() { flush(); } };
    export const later = (name, done) => { isOpen = true; setTimeout(${callback}, 1); };`);
  expect(factsOfFunction(facts, callback).effects).toBe(effects);
});

test.each([
  ['map() { n++; setTimeout(() => other++); }, afterMap: (ctx) => ctx.emit(n)', true],
  ['map() { setTimeout(() => n++); }, afterMap: (ctx) => ctx.emit(n)', false],
  ['map() { later(); }, afterMap: (ctx) => ctx.emit(total())', false],
  ['map() { setTimeout(() => db.add()); }, afterMap: (ctx) => ctx.emit(db.size)', false],
  ['async map() { await later(); }, afterMap: (ctx) => ctx.emit(total())', true],
  ['...db, map() {}, afterMap() {}', false],
])('whether the last hook is settled in %s', (fields, expected) => {
  const code = `import { defineJob } from 'maptally'; import db from 'db'; let n = 0, other = 0;
    ${fields.includes('later') ? 'async function later() { await 0; n++; }' : ''} const total = () => n; export default defineJob({ ${fields} });`;
  expect(lastHooksAreSettled(usesIn(code))).toBe(expected);
});

test.each([
  ['setInterval(add, 9)', 'ctx.emit(n)', true],
  ['(async () => { for (;;) { await 0; add(); } })()', 'ctx.emit(n)', true],
  [
    'const sums = { more: [], take() { n += this.more.splice(0).length; } }; sums.more.push(1); setInterval(() => sums.take(), 9)',
    'ctx.emit(n)',
    true,
  ],
  ['setInterval(add, 9)', 'add(); ctx.emit(n)', false],
  ['setInterval(add, 9)', 'console.log(n)', false],
  ['setInterval(() => n++, 9)', 'ctx.emit(n)', false],
])('whether, after %s, %s misses the rest of a queue', (first, last, expected) => {
  const code = `import { defineJob } from 'maptally'; let n = 0; const queue = [], add = () => { n += queue.splice(0).length; };
    export default defineJob({ beforeMap() { ${first}; }, map(line) { queue.push(line); }, afterMap(ctx) { ${last}; } });`;
  expect(readBeforeLastTurn(usesIn(code)) !== undefined).toBe(expected);
});
