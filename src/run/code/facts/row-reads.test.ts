import { expect, test } from 'vitest';
import { factsIn, subjectOf } from '../../../../test/support/code-facts.js';
import { factsOfFunction } from '../code-facts.js';

const HELPERS = `const kept = [];
  const amount = (name, row) => row.number(name) ?? 0;
  const keep = (row) => kept.push(row);
  const later = (row) => () => row.get('a');
  function again(row, n) { return n > 0 ? again(row, n - 1) : row.get('a'); }`;

function isProven(source) {
  const code = `${HELPERS}; const subject = ${source}`;
  return factsOfFunction(factsIn(code), String(subjectOf(code))).onlyReadsRow === true;
}

test.each([
  "(row, ctx) => ctx.emit(row.get('a'), row.number('b'))",
  "(row, ctx) => { for (const name of ['a', 'b']) if (row.has(name)) ctx.emit(name, amount(name, row)); }",
  "(row) => { kept.push(row.toObject(), row.toArray(), row['get'](0)); }",
])('%s only reads its row', (source) => expect(isProven(source)).toBe(true));

test.each([
  '(row) => kept.push(row)',
  '(row) => keep(row)',
  '(row) => kept.push(later(row))',
  '(row) => kept.push(row.valueOf())',
  '(row) => kept.push(row.get.bind(row))',
  "(row) => kept.push(() => row.get('a'))",
  "(row) => kept.push(class { a = row.get('a'); })",
  "(row, ctx) => { const same = row; ctx.emit(same.get('a')); }",
  '(row) => amount(...kept, row)',
  '(row) => again(row, 2)',
  '(row, ctx, all = [row]) => kept.push(all)',
  '(row) => row.get(row)',
  'function (row) { kept.push(arguments[0]); }',
  '(...given) => kept.push(given[0])',
  "async (row) => { await 0; row.get('a'); }",
  "function* (row) { yield row.get('a'); }",
])('%s may keep its row', (source) => expect(isProven(source)).toBe(false));
