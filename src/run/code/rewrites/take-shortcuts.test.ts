import { expect, test } from 'vitest';
import { usesIn } from '../../../../test/support/code-facts.js';
import { SHORTCUTS } from '../../modules/loader/shortcuts/shortcuts.js';
import { takeShortcuts } from './take-shortcuts.js';

function rewritten(code) {
  const uses = usesIn(code);
  const declarations = takeShortcuts(uses, 'quick');
  expect(uses.syntax.code).toHaveLength(code.length);
  return uses.syntax.code + declarations;
}

/** The shortcuts that a map takes, with the mask of each split of its line. */
function shortcutsOf(body, before) {
  const code = rewritten(`${before}; export default { map(line, ctx) { ${body} } };`);
  const calls = code.matchAll(/quick\.(?:splitLine\(it, \d+, (-?\d+)\) \?\? quick\.split|(\w+))/g);
  return Array.from(calls, ([, mask, name]) => name ?? `line ${mask}`).sort();
}

test.each([
  ["const f = line.split(','); ctx.emit(f[0], f[3].trim() + f.length)", '', ['line 9']],
  ["const [a, , b] = line.trim().split('\\t')", '', ['line 5']],
  ["for (const word of line.split(' ')) ctx.emit(word)", '', ['line -1']],
  ["const f = line.split(','); f[0] = f[1]", '', ['line -1']],
  ["const f = line.split(','); f[0]()", '', ['line -1']],
  ["ctx.emit(line.split(',')[31])", '', ['line -1']],
  ["line.split(',')[1].split(':').map((part) => Number(part))", '', ['line 2', 'split', 'wholeNumber']],
  ['ctx.emit(third(line))', "const third = (text) => text.split(';')[2]", ['line 4']],
  ['ctx.emit(third(line), String(third))', "const third = (text) => text.split(';')[2]", []],
  ['ctx.emit(third(line))', "export function third(text) { return text.split(';')[2]; }", []],
  ["pool.exec((text) => text.split(','))", '', []],
  ["pool.map((text) => text.split(','))", "import pool from 'pool'", []],
  ["line.split(',', 2); line?.split(','); line.split(/,/); line.split(''); (line).split(',')", '', []],
  ["line.split('é'); ctx.name.replaceAll('a', '')", '', ['replaceAll', 'split']],
  ["line.replaceAll('a', '$&'); line.replaceAll('', 'a'); parseInt(line, 16); new Date(line, 1)", '', []],
  ['ctx.emit([...A.map(f), ...A.map(g)], decodeURIComponent(line))', 'const A = []', ['decoded', 'joined']],
  ['ctx.emit([...A.map(f), ...line.map(g)], [...A.map(f), 1, ...A.map(g)])', 'const A = []', []],
  ["line.split(',')", 'const $q0 = 1', []],
  ['Date.parse(line); new Date(line)', 'class Date {}', []],
  ['const date = new Date(line); ctx.emit(year(date), date - 1)', 'const year = (d) => d.getUTCDay()', ['newInstant']],
  ['const date = new Date(line); ctx.emit(date.getTime(), date)', '', ['newDate']],
  ['ctx.emit(new Date(line).getDay(), new Date(line) + 1)', '', ['newDate']],
  ['const { a, b = 1 } = line.toObject(); ctx.emit(a, line.toObject().a)', '', ['hasFields', 'hasFields']],
  ['const { a, ...rest } = line.toObject(); line.toObject()[a]; line.toObject()[3]; ctx.emit(line.toObject())', '', []],
  ["const cells = line.toObject(); 'a' in cells; line.toObject().constructor", '', []],
])('%s', (body, before, expected) => {
  expect(shortcutsOf(body, before)).toEqual(expected);
});

const CONSTANTS = 'const GAPS = [1, , 3], LAZY = { map: (list) => list.values() };';
const VALUES = ['a,b:1', '12', '2024-02-29', '2024-02-30T10:00', '', 7, null, undefined, [], { split: () => ['own'] }];

test.each([
  "x.split(',')[1].split(':')",
  "({ a: [x] }).a[0].split(',')",
  "list[0].replaceAll(',', ';').replaceAll(':', '').toUpperCase()",
  "same(x).split(',').map((piece) => parseInt(piece, 10))",
  "x.split(',').trim()",
  "x.split(',').map(same).at(0).nothing()",
  "[...x.split(',')[5]]",
  "[...x.split(',')]",
  "(() => { for (const piece of x.split(',')) return piece; })()",
  "(() => { const [piece] = x.split(','); return piece; })()",
  "decodeURIComponent(x) + decodeURIComponent(x + '%41') + decodeURIComponent(x && '%')",
  '[...GAPS.map(() => x), ...GAPS.map((item) => item / 2), ...LAZY.map(list), ...GAPS.map(() => list.push(1))]',
  '[...LAZY.map(list), ...GAPS.map(() => list.push(1))]',
  'x.toObject().a',
  'Number(x).toFixed(1) + Number.parseInt(x) + Date.parse(x)',
  'Number(x).trim()',
  'new Date(x).toISOString()',
  'new Date(x).getYeer()',
  '[new Date(x), new Date(x) - new Date(0), new Date(x).getUTCDay()]',
])('%s gives the same results and errors', (expression) => {
  const code = `${CONSTANTS} const same = (x) => x, job = { map(x) { const list = [x]; return ${expression}; } };`;
  const outcomesOf = (source) => {
    const { map } = new Function('quick', `${source}; return job;`)(SHORTCUTS);
    return VALUES.map((value) => {
      try {
        return { value, result: map(value) };
      } catch (error) {
        return { value, error: String(error) };
      }
    });
  };
  expect(outcomesOf(rewritten(code))).toEqual(outcomesOf(code));
});
