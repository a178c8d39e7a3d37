import { expect, test } from 'vitest';
import { factsIn } from '../../../../test/support/code-facts.js';

const RENEW = 'function renew() { rate = Math.random(); }';

test.each([
  ['setTimeout(() => table.set(1, 2), 9)', true],
  ['setTimeout(() => { rate = 2; }, 9)', true],
  ['setTimeout(renew, 9)', true],
  ['renew(); setTimeout(renew, 9)', false],
  ['rate = Date.now(); setTimeout(() => { rate = Date.now(); }, 9)', false],
  ['setTimeout(() => { rate = true; }, 9)', false],
  ['setTimeout(() => table.clear(), 9)', false],
])('whether %s fills a variable', (start, expected) => {
  const { functions } = factsIn(`let rate; const table = new Map(); ${start.includes('renew') ? RENEW : ''}
    export default { beforeMap() { ${start}; }, map: (key) => table.get(key) * rate };`);
  expect(functions.some(([, { fills }]) => fills)).toBe(expected);
});

test.each([
  ['for (;;) await sleep(9);', true],
  ['while (isOn) { await sleep(9); }', true],
  ['for (;;) await fetch(1);', false],
  ['for (;;) { await sleep(9); if (isOn) break; }', false],
  ['while (queue.length) { queue.pop(); await sleep(9); }', false],
  ['for (let n = 0; n < 9; n++) await sleep(9);', false],
  ['while (isOn) await sleep(9); queue.pop();', false],
])('whether %s sleeps in the background', (body, expected) => {
  const { sleeps } = factsIn(`let isOn, queue; const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
    export async function loop() { ${body} }`);
  expect(sleeps.length > 0).toBe(expected);
});
