import { expect, test } from 'vitest';
import { factsIn, usesIn } from '../../../../test/support/code-facts.js';
import { factsOfFunction } from '../code-facts.js';
import { lastHooksAreSettled } from './last-hooks.js';

test.each([
  ['fs.rmSync(name); process.exit(1); cache.delete(name);', 'no results'],
  ['db.query(name);', 'through packages'],
  ['flush();', undefined],
  ['batch.send();', undefined],
  ['done();', undefined],
  ['other();', undefined],
])('the effects of %s', (body, effects) => {
  const callback = `() => { ${body} }`;
  const facts = factsIn(`import fs from 'fs'; import db from 'db'; import other from './other.js';
    let ctx, cache; const flush = () => ctx.emit(1), batch = { send() { flush(); } };
    export const later = (name, done) => setTimeout(${callback}, 1);`);
  expect(factsOfFunction(facts, callback).effects).toBe(effects);
});

test.each([
  ['map() { n++; setTimeout(() => other++); }, afterMap: (ctx) => ctx.emit(n)', true],
  ['map() { setTimeout(() => n++); }, afterMap: (ctx) => ctx.emit(n)', false],
  ['map() { later(); }, afterMap: (ctx) => ctx.emit(total())', false],
  ['map() { setTimeout(() => db.add()); }, afterMap: (ctx) => ctx.emit(db.size)', false],
  ['...db, map() {}, afterMap() {}', false],
])('whether the last hook is settled in %s', (fields, expected) => {
  const code = `import { defineJob } from 'maptally'; import db from 'db'; let n = 0, other = 0;
    async function later() { await 0; n++; } const total = () => n; export default defineJob({ ${fields} });`;
  expect(lastHooksAreSettled(usesIn(code))).toBe(expected);
});
