import fc from 'fast-check';
import { expect, test } from 'vitest';
import { factsIn, subjectOf } from '../../../../test/support/code-facts.js';
import { fieldsReadBy } from '../code-facts.js';

const spelled = (selection) =>
  selection === 'all' ? '*' : Object.fromEntries([...selection].map(([name, below]) => [name, spelled(below)]));
const selectionOf = (code) => fieldsReadBy(factsIn(code), subjectOf(code));
const read = (source, before = '') => spelled(selectionOf(`${before}; const subject = ${source}`));

test.each([
  ['(e, ctx) => ctx.emit(e.user.id, e?.cents / 100)', { user: { id: '*' }, cents: '*' }],
  ['e => [e.user.id, e.user]', { user: '*' }],
  ['async function named(e$) { return e$.prénom.trim() + e$.tags[0].x; }', { prénom: '*', tags: { 0: { x: '*' } } }],
  ['({ map(e, ctx, more = e.a) { return (e.b.c)(); } }).map', { a: '*', b: '*' }],
  ['({ a, b: c }, ctx) => ctx.emit(a, c.d)', { a: '*', b: { d: '*' } }],
  ['(e) => e.user.valueOf', { user: '*' }],
  ['(e, ctx) => ctx.emit("e", /e/, { e: 1 }, (e) => e)', {}],
  [
    "(e) => { const { user } = e; const { id = 0 } = user; return [id, \\u0065['a b']]; }",
    { user: { id: '*' }, 'a b': '*' },
  ],
  ['(e) => { const unused = e.a.b; }', { a: { b: '*' } }],
  ['(e) => centsOf(1, e.order)', { order: { cents: '*' } }],
])('%s reads only some fields', (source, fields) =>
  expect(read(source, 'const centsOf = (_, order) => order.cents')).toEqual(fields),
);

test.each([
  '(e, ctx) => ctx.emit(e.a, e)',
  '(e) => ({ ...e })',
  '(e) => e[e.name]',
  "(e) => 'a' in e",
  "(e) => e.hasOwnProperty('a')",
  '(e) => e.f?.()',
  '(e) => e.f /* a call */ ()',
  "(e) => eval('\\x65')",
  'function (e) { return arguments[0]; }',
  '(...all) => all[0].a',
  '({ a, ...rest }) => rest',
  '(e) => { for (const name in e); }',
  '(e) => walk(e)',
  '(e) => replaced(e)',
  '((e) => e.a).bind(null)',
])('%s may read all', (source) =>
  expect(read(source, 'const walk = (e) => e && walk(e.next); let replaced = (e) => e.a; replaced = Object.keys')).toBe(
    '*',
  ),
);

test('one text that reads other fields in another scope reads them all', () => {
  const other = '{ const get = (e) => e.b; const other = (e) => get(e); }';
  expect(read('(e) => get(e)', `const get = (e) => e.a; ${other}`)).toEqual({ a: '*', b: '*' });
});

const RECORD = { a: { a: { a: 1, b: 'x' }, b: [1, 2], c: 0 }, b: { a: null, b: { c: 3 } }, c: 'text' };
const HELPERS = `const first = (x) => x?.a, pair = (x, { b } = {}) => [x?.c, b]; function all() { return [...arguments]; }
  function deep(x) { return x?.a ? deep(x.a) : x; }`;

const pruned = (value, selection) =>
  selection === 'all' || typeof value !== 'object' || value === null || Array.isArray(value)
    ? value
    : Object.fromEntries(
        [...selection].flatMap(([name, below]) => (name in value ? [[name, pruned(value[name], below)]] : [])),
      );

const field = fc.constantFrom('a', 'b', 'c');
const { expression } = fc.letrec((tie) => {
  const of = (write, count = 1) => fc.tuple(field, ...Array(count).fill(tie('expression'))).map(write);
  return {
    expression: fc.oneof(
      { maxDepth: 4, depthSize: 'large' },
      fc.constantFrom('e.a', 'e.b', 'e.a.a', 'e.c', 'v', 'e'),
      ...Array(3).fill(of(([name, x]) => `(${x})?.${name}`)),
      of(([name, x]) => `(${x})['${name}']`),
      of(([name, x]) => `(${x})['${name}' + '']`),
      of(([name, x]) => `(({ ${name}: y = 7 }) => y)(${x})`),
      of(([name, x]) => `(({ ${name}, ...rest }) => rest)(${x})`),
      of(([name, x]) => `(() => { const w = ${x}, { ${name} } = w; return 1; })()`),
      of(([name, x]) => `((e) => e.${name})(${x})`),
      of(([name, x]) => `('${name}' in Object(${x}))`),
      of(([, x]) => `Object.keys({ ...${x} })`),
      of(([, x]) => `(typeof ${x})`),
      ...['first', 'deep', 'all', 'JSON.stringify'].map((helper) => of(([, x]) => `${helper}(${x})`)),
      of(([, x, y]) => `pair(${x}, ${y})`, 2),
      ...['??', '&&', ','].map((operator) => of(([, x, y]) => `(${x} ${operator} ${y})`, 2)),
      of(([, x, y, z]) => `(${x} ? ${y} : ${z})`, 3),
    ),
  };
});

test('a generated map gives the same for a record that has only the fields that it is proven to read', () => {
  const outcome = (map, record) => {
    try {
      return map(record);
    } catch (error) {
      return error.name;
    }
  };
  let narrowed = 0;
  fc.assert(
    fc.property(field, expression, (name, body) => {
      const code = `${HELPERS} const subject = (e) => { const v = e.${name}; return ${body}; }`;
      const selection = selectionOf(code);
      if (selection !== 'all') narrowed++;
      expect(outcome(subjectOf(code), pruned(RECORD, selection))).toEqual(outcome(subjectOf(code), RECORD));
    }),
    { seed: 25, numRuns: 600 },
  );
  expect(narrowed).toBeGreaterThan(200);
});
