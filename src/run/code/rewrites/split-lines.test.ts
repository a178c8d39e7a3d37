import { expect, test } from 'vitest';
import { usesIn } from '../../../../test/support/code-facts.js';
import { splitLines } from './split-lines.js';

/** The separator and the mask of each call that is rewritten. */
function rewritesOf(body, before = '') {
  const code = `${before}; export default { map(line, ctx) { ${body} } };`;
  const uses = usesIn(code);
  const declarations = splitLines(uses, 'quickly');
  expect(uses.syntax.code).toHaveLength(code.length);
  return Array.from(declarations.matchAll(/quickly\(\w+, (.*?)\)/g), ([, given]) => given);
}

test.each([
  ["const f = line.split(','); ctx.emit(f[0], f[3].trim() + f.length)", '', ['44, 9']],
  ["const [a, , b] = line.trim().split('\\t')", '', ['9, 5']],
  ["for (const word of line.split(' ')) ctx.emit(word)", '', ['32, -1']],
  ["const f = line.split(','); f[0] = f[1]", '', ['44, -1']],
  ["const f = line.split(','); f[0]()", '', ['44, -1']],
  ["ctx.emit(line.split(',')[31])", '', ['44, -1']],
  ['ctx.emit(third(line))', "const third = (text) => text.split(';')[2]", ['59, 4']],
  ['ctx.emit(third(line), String(third))', "const third = (text) => text.split(';')[2]", []],
  [
    "line.split(',', 2); line?.split(','); line.split(/,/); line.split('é'); line.split('\\n'); ctx.name.split(',')",
    '',
    [],
  ],
  ["line.split(',')", 'const $split0 = 1', []],
])('%s', (body, before, expected) => {
  expect(rewritesOf(body, before)).toEqual(expected);
});
