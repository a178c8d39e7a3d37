import fc from 'fast-check';
import { expect, test } from 'vitest';
import { usesIn } from '../../../../test/support/code-facts.js';
import { project } from '../../../../test/support/project.js';
import { showState } from '../../code/rewrites/show-state.js';
import { bundleJob } from '../bundler/bundle-job.js';
import { loadJob, watchLastLoad } from './load-job.js';
import { watchState } from './module-state.js';

/** What a module can hold, each with ways to get a number from it. Some of those change it. */
const HOLDERS = [
  ['let $ = 0', ['$', '$++', '($ = -0, 1)', '($ = k)']],
  ['const $ = Math.random()', ['$']],
  ['const { random: $ } = Math, $n = $()', ['$n']],
  ['const $ = performance.now()', ['$']],
  ['const $ = { a: { n: 1 }, b: 2 }', ['$.a.n', '$.a.n++', 'bump($)', '+delete $.b + Object.keys($).length']],
  ['const $ = { n: 1 }', ['[+Object.isFrozen($), Object.freeze($)][0]', '($[Symbol.for("n")] ??= k)']],
  ['const $ = Object.create({ a: { n: 1 } })', ['$.a.n', '$.a.n++']],
  ["const $ = '1 2 3'.split(' ').map(Number)", ['$[k % 3]', '$.push(k)', '$.reverse()[0]', '[...$].sort()[0]']],
  ['const $ = new Map([[1, { n: 1 }]])', ['$.get(1).n', '$.get(1).n++', '$.set(k, { n: 1 }).size']],
  ['const $ = new Set([1, 2])', ['+$.has(k)', '$.add(k).size', '[[...$][0], $.delete(k) && $.add(k)][0]']],
  ['const $ = new Date(5)', ['+$', '$.setTime(+$ + 1)']],
  ['const $ = /1/g', ["+$.test('11')", "'11'.replace($, k).length", "[$.source.length, $.compile('22', 'g')][0]"]],
  ['const $ = [1, 2, 3].values()', ['$.next().value']],
  ['const $ = (function* () { for (let n = 0; ; ) yield n++; })()', ['$.next().value']],
  ['function* $() { yield 1; }', ['$().next().value']],
  ['const $ = new Int32Array(1)', ['$[0]++']],
  ['function $(n = 1) { return n + 1; }', ['$()', 'bump($)', 'bump($.prototype)']],
  ['const $ = (() => { let n = 0; return () => n++; })()', ['$()']],
  ['let $; { let n = 0; $ = () => n++; }', ['$()']],
  ['const $ = bump.bind(null, {})', ['$()']],
  ['const $ = (function () { return () => bump(this); }).call({})', ['$()']],
  ['const $ = (function () { return () => bump(arguments); })()', ['$()']],
  ['const $ = ({ next() { return (super.n = 1), 1; } }).next', ['bump($)']],
  ['const $ = { n: 0, get next() { return this.n++; } }', ['$.next']],
  ['const $ = new (class { n = 0; next() { return this.n++; } })()', ['$.n', '$.next()']],
  ['const $ = new (class { #n = 0; next() { return this.#n++; } })()', ['$.next()']],
  ['const $ = ((all) => class { n = bump(all); })({})', ['new $().n']],
];
const part = fc
  .tuple(fc.constantFrom(...HOLDERS), fc.nat())
  .map(([[declaration, ways], at]) => ({ declaration, number: ways[at % ways.length] }));

function programOf(parts) {
  const named = (field) => parts.map((each, at) => each[field].replaceAll('$', `held${at}`));
  return `const bump = (o) => (o.n = (o.n ?? 0) + 1); ${named('declaration').join(';')}; host.job = (k) => [${named('number')}];`;
}

test('a generated module that is kept while it seems unchanged gives what a new load gives', () => {
  let kept = 0;
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 2 }), (parts) => {
      const code = programOf(parts);
      const script = new Function('host', `'use strict'; ${code}${showState(usesIn(code), code, 'host')}; return host`);
      const { job, state } = script({});
      const isUnchanged = state && watchState(job, state);
      for (const key of [1, 2, 1, 3]) {
        if (!isUnchanged?.()) return;
        expect({ code, given: job(key) }).toEqual({ code, given: script({}).job(key) });
      }
      kept++;
    }),
    { seed: 26, numRuns: 500 },
  );
  expect(kept).toBeGreaterThan(25);
});

test.each([
  [
    'computed tables',
    "const names = (all) => all.split(' '), A = Object.fromEntries(names('a b').map((n) => [n, 1]))",
    true,
  ],
  ['counters and patterns', "const A = defineCounters('A', ['B']), B = [/a/, new RegExp('b')]", true],
  ['dates', "const A = new Date('2020-01-01'), B = Date.parse('2020'), { round } = Math", true],
  ['the clock', 'const A = new Date()', false],
  ['the time as a text', 'const A = Date(0)', false],
  ['the environment', 'const A = process.env.A', false],
  ['a counter that map declares', "const A = 1; const late = () => defineCounters('Late', ['B'])", false],
])('whether a job with %s is kept', async (_, top, isKept) => {
  const { path } = project({
    'job.ts': `import { aggregate, csv, defineCounters, defineJob, top } from 'maptally'; ${top};
      export default defineJob({ input: csv(), map: () => [A, ${top.includes('late') ? 'late()' : ''}],
        reduce: { top: top(2), own: aggregate({ initial: () => 0, add: (a, b) => a + b, merge: (a, b) => a + b }) } });`,
  });
  const job = await loadJob((await bundleJob(path('job.ts'), path())).program);
  const isFresh = watchLastLoad();
  job.map();
  expect(isFresh()).toBe(isKept);
});

test('a job with a table of very many bytes or entries is taken to need a new load', () => {
  for (const table of [new Uint8Array(200e6), new Array(1e6).fill(0)])
    expect(watchState({}, { variables: () => [table], closed: [] })()).toBe(false);
});
