import fc from 'fast-check';
import { expect, test } from 'vitest';
import { factsIn, subjectOf } from '../../../../test/support/code-facts.js';
import { factsOfFunction } from '../code-facts.js';

const AROUND = `import { defineCounters } from 'maptally'; import { imported } from 'other';
  const Rows = defineCounters('Rows', ['KEYS']), LIMIT = 10 * 2 ** 3, NAME = \`top \${LIMIT}\`, WORD = /^\\w+$/, ALL = /a/g;
  const RATES = { eur: 1.1, usd: Math.sqrt(1) }, STOP = new Set(['a']), NESTED = { list: [1] }, GROWS = [], LEAKS = { n: 1 };
  const START = Date.now(), LUCK = Math.random(), SETTING = process.env.SETTING;
  let rank = 0, last;
  const twice = (n) => n * 2, ranked = () => ++rank;
  function even(n) { return n === 0 || odd(n - 1); } function odd(n) { return n !== 0 && even(n - 1); }
  function tell(ctx, n) { ctx.emit(n); } function peek(ctx) { return ctx.task; }
  GROWS.push(1); imported(LEAKS);`;

function isProven(source) {
  const isMethod = source.startsWith('reduce(');
  const facts = factsIn(`${AROUND} export default { ${isMethod ? '' : 'reduce:'} ${source} };`);
  return factsOfFunction(facts, source).onlyTellsContext ?? false;
}

test.each([
  'reduce(key, values, ctx) { for (const value of values) ctx.emit(key, value); }',
  '(id, { left, right }, c) => { const [one] = left; for (const _ of right) if (!one) c.reject(Rows.KEYS, "this"); }',
  'async function named(k, all, ctx) { const seen = new Set(all); ctx.write("a", Math.max(seen.size, Math.PI, ctx.params.n)); }',
  '(k, all, ctx) => { const by = {}; for (let n of all) by[n] = undefined; ctx.counter(Rows.KEYS).increment(); }',
  '(k, all, ctx) => { const keys = ctx.counter("a", String(k)); keys.increment(); ctx.distinct("a", "b").add(k); }',
  '(k, all, { emit }) => emit(NAME, LIMIT * RATES[k] + RATES.eur, NESTED.list[0])',
  '(k, all, ctx) => { if (!STOP.has(k) && WORD.test(k)) for (const word of STOP) ctx.emit(k.replace(WORD, word)); }',
  '(k, all, ctx) => tell(ctx, [...all].map(Number).map(twice).filter((n) => even(n)))',
])('%s keeps nothing', (source) => expect(isProven(source)).toBe(true));

test.each([
  ...['++rank', 'rank', 'ranked()', 'typeof last', '{ last }', 'größe', 'imported()', 'import.meta.url'],
  ...[
    'START',
    'LUCK',
    'SETTING',
    'ALL.test(key)',
    'GROWS.length',
    'LEAKS.n',
    'NESTED.list',
    'RATES.eur++',
    'STOP.add(key)',
  ],
  ...['twice.n++', '[twice]', 'Math.N++', '[Math]', 'Math[key]()', 'RegExp.$1', 'globalThis.n', 'Object.prototype.n'],
  ...['[].constructor.n++', 'eval("rank")', 'peek(ctx)', 'ctx.counter("a", "b").exactTaskValue', '[ctx]', 'ctx.n = 1'],
])('a reduce that emits %s may keep something', (expression) =>
  expect(isProven(`(key, values, ctx) => ctx.emit(${expression})`)).toBe(false),
);

test.each([
  '(key, values, ctx) => { { const last = 1; } ctx.emit(last); }',
  '(key, values, ctx) => { [last] = values; }',
  '(key, values, ctx) => { for (last of values); }',
  '(key, values, ctx) => { const own = RATES; own[key] = 1; }',
  '(key, values, ...[ctx]) => { ctx.n++; }',
  'reduce(key, values, ctx) { this.n++; }',
  'function again(key, values, ctx) { again.n++; }',
])('%s may keep something', (source) => expect(isProven(source)).toBe(false));

/** What a module can hold, each with ways to get a number from it. Some of those change it. */
const HOLDERS = [
  ['const $ = 3', ['$']],
  ['let $ = 0', ['$', '$++', '([$] = [$ + 1])[0]', '({ n: $ } = { n: $ + k }).n']],
  ['const $ = Math.random()', ['$']],
  [
    'const $ = { n: 1 }',
    ['$.n', "$['n']", '$.n++', 'bump($)', 'read($)', 'Object.assign($, { n: $.n + 1 }).n', '(({ n }) => n)($)'],
  ],
  [
    'const $ = { a: { n: 1 } }',
    ['$.a.n', '$.a.n++', 'bump($.a)', '(({ a }) => a.n++)($)', '(k ? $.a : {}).n++', '[$][0].a.n++'],
  ],
  [
    'const $ = [1, 2, 3]',
    [
      '$[k % 3]',
      '$.length',
      '$.push(k)',
      '$.reverse()[0]',
      '$.at(0)',
      '[...$].pop()',
      '$.map((n, i, all) => all[i]++)[0]',
    ],
  ],
  ['const $ = [{ n: 1 }]', ['$[0].n', '$.at(0).n++', '$.slice()[0].n++', '[...$][0].n++', '(([one]) => one.n++)($)']],
  ['const $ = new Map([[1, 2]])', ['+$.has(k)', '$.size', '$.set(k, 1).size', '($.get(k) ?? 0)', '+$.delete(1)']],
  ['const $ = new Map([[1, { n: 1 }]])', ['$.get(1).n++', '[...$.values()][0].n++', '+$.has(1)']],
  ['const $ = /1/g', ["+$.test('11')"]],
  ['const $ = /1/', ['+$.test(k)', '($.lastIndex += 1)', "'1'.replace($, k).length"]],
  ['function $(n = 1) { return n + 1; }', ['$()', '[k].map($)[0]', '($.n = ($.n ?? 0) + 1)', 'bump($)']],
  ['const $ = (() => { let n = 0; return () => n++; })()', ['$()']],
  ['const $ = { n: 0, get next() { return this.n++; } }', ['$.next']],
  ['class $ { static n = 0; static next() { return $.n++; } }', ['$.next()']],
];
const WRAPPERS = [
  (number) => number,
  (number) => `(() => ${number})()`,
  (number) => `[k].map(function (k) { return ${number}; })[0]`,
  (number) => `(({ n = ${number} }) => n)({})`,
];
const part = fc
  .tuple(fc.constantFrom(...HOLDERS), fc.nat(), fc.constantFrom(...WRAPPERS), fc.constantFrom('reduce', 'helper'))
  .map(([[declaration, ways], at, wrap, place]) => ({ declaration, number: wrap(ways[at % ways.length]), place }));

function programOf(parts) {
  const named = (text, at) => text.replaceAll('$', `held${at}`);
  const declarations = parts.map(({ declaration, number }, at) =>
    named(`${declaration}; function via${at}(k) { return ${number}; }`, at),
  );
  const numbers = parts.map(({ number, place }, at) => (place === 'helper' ? `via${at}(k)` : named(number, at)));
  return `const bump = (o) => (o.n = (o.n ?? 0) + 1), read = (o) => o.n; ${declarations.join('\n')}
    const subject = (k, values, ctx) => ctx.emit([${numbers}]);`;
}

test('a generated reduce that is proven to keep nothing gives the same in one load as in a load for each key', () => {
  const KEYS = [1, 2, 1, 3];
  const emitted = (reduce, key) => reduce(key, [], { emit: (row) => row });
  let proven = 0;
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 2 }), (parts) => {
      const code = programOf(parts);
      const reduce = subjectOf(code);
      if (!factsOfFunction(factsIn(code), String(reduce)).onlyTellsContext) return;
      proven++;
      expect(KEYS.map((key) => emitted(reduce, key))).toEqual(KEYS.map((key) => emitted(subjectOf(code), key)));
    }),
    { seed: 25, numRuns: 800 },
  );
  expect(proven).toBeGreaterThan(100);
});
