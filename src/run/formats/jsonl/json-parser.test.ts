import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExactJson } from '../../../base/text/exact-json.js';
import { openReader } from '../find-format.js';
import { RecordCursor, WINDOW_END } from '../record-cursor.js';
import { JsonParser } from './json-parser.js';
import { jsonl } from './jsonl.js';

const parseWith = (parser) => (line) => parser.parse({ text: `1\n${line}\n"}]` }, 2, 2 + line.length);

function exact(line) {
  try {
    return parseExactJson(line);
  } catch {
    return undefined;
  }
}

/** Field order and own `__proto__` fields count too. */
const spelledOut = (value) =>
  typeof value === 'object' && value !== null
    ? [Object.getPrototypeOf(value), Object.entries(value).map(([name, item]) => [name, spelledOut(item)])]
    : value;

const blank = fc.constantFrom('', '', '', ' ', ' \t');
const names = fc.constantFrom(
  '',
  'a',
  'ab',
  'a\\"',
  'a\\\\',
  '\\u0061',
  'é',
  '7',
  '__proto__',
  '}; throw 1; {',
  '\u2028',
  '😀',
);
const { json } = fc.letrec((tie) => ({
  json: fc
    .tuple(blank, fc.oneof({ depthSize: 'small', maxDepth: 3 }, tie('scalar'), tie('array'), tie('object')), blank)
    .map((parts) => parts.join('')),
  scalar: fc.oneof(
    fc.constantFrom('null', 'true', 'false', '-0', '-0.0', '9007199254740991', '9007199254740992', '1e400'),
    fc.stringMatching(/^-?(0|[1-9]\d{0,19})(\.\d{1,17})?([eE][+-]?\d{1,2})?$/),
    fc
      .string({ unit: fc.oneof(fc.string({ maxLength: 3 }), fc.constantFrom('\n', 'ж', '\ud83d')) })
      .map((text) => JSON.stringify(text)),
  ),
  array: fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items.join()}]`),
  object: fc
    .array(fc.tuple(blank, names, blank, tie('json')), { maxLength: 3 })
    .map((fields) => `{${fields.map(([before, name, after, value]) => `${before}"${name}"${after}:${value}`).join()}}`),
}));

test('every valid line gives what the built-in parser gives, before and after its shapes are compiled', () => {
  const property = fc.property(json, (line) => {
    const fast = parseWith(new JsonParser());
    const expected = spelledOut(parseExactJson(line));
    expect(spelledOut(fast(line))).toEqual(expected);
    for (let use = 0; use < 32; use++) fast(line);
    expect(spelledOut(fast(line))).toEqual(expected);
  });
  fc.assert(property, { seed: 11, numRuns: 1500 });
});

test('a damaged line is refused, or read as the built-in parser reads it', () => {
  const damage = fc.record({
    at: fc.nat(),
    cut: fc.nat(2),
    put: fc.constantFrom('', ...'"\\,:{}[]0-.e+ x\u0001\u0122'),
  });
  const property = fc.property(json, damage, (whole, { at, cut, put }) => {
    const fast = parseWith(new JsonParser());
    fast(whole);
    const line = whole.slice(0, at % whole.length) + put + whole.slice((at % whole.length) + cut);
    expect(spelledOut(fast(line))).toEqual(spelledOut(exact(line)));
  });
  fc.assert(property, { seed: 12, numRuns: 5000 });
});

const objects = fc
  .array(fc.tuple(blank, names, json), { maxLength: 4 })
  .map((fields) => `{${fields.map(([before, name, value]) => `${before}"${name}":${value}`).join()}}`);
const { selection } = fc.letrec((tie) => ({
  selection: fc.oneof(
    { maxDepth: 2 },
    fc.constant('all'),
    fc.array(fc.tuple(fc.constantFrom('', 'a', 'ab', 'é', '7'), tie('selection'))).map((fields) => new Map(fields)),
  ),
}));

/** What a job that reads only `wanted` can see of a value. */
function seen(value, wanted) {
  if (wanted === 'all' || typeof value !== 'object' || value === null) return spelledOut(value);
  return [...wanted].map(([name, below]) => seen(value[name], below));
}

test('a template reads its own line, and any other either rightly or not at all', () => {
  const change = fc.record({
    at: fc.nat(),
    cut: fc.nat(2),
    put: fc.oneof(json, fc.constantFrom('', ...'"\\,:{}[]0-.e+ x\u0001\u0122')),
  });
  let fitting = 0;
  const property = fc.property(objects, selection, fc.array(change, { minLength: 8 }), (example, wanted, changes) => {
    const parser = new JsonParser();
    const template = parser.templateOf(example, wanted);
    const fast = (line) => parser.parse({ text: `1\n${line}\n"}]` }, 2, 2 + line.length, template);
    expect(seen(fast(example), wanted)).toEqual(seen(exact(example), wanted));
    for (const { at, cut, put } of changes) {
      const line = example.slice(0, at % example.length) + put + example.slice((at % example.length) + cut);
      if (fast(line) === undefined) continue;
      fitting++;
      expect(seen(fast(line), wanted)).toEqual(seen(exact(line), wanted));
    }
  });
  fc.assert(property, { seed: 13, numRuns: 1000 });
  expect(fitting).toBeGreaterThan(500);
});

test('deep nesting is left to the built-in parser', () => {
  expect(parseWith(new JsonParser())(`${'['.repeat(50_000)}${']'.repeat(50_000)}`)).toBeUndefined();
});

test('a file whose objects have ever new shapes is read whole, beside the usual ones', async () => {
  const lines = Array.from({ length: 6000 }, (_, id) =>
    id % 1000 < 500 ? `{"a":${id}}` : `{"a":1,"id${id}":{"${'n'.repeat(id % 200)}":[{"x${id}":2}]},"__proto__":4}`,
  );
  const bytes = Buffer.from(lines.join('\n'));
  const open = () => ({ read: (target, position) => bytes.subarray(position).copy(target), close() {} });
  const reader = await openReader({ file: 'in', format: jsonl(), open });
  const cursor = new RecordCursor(reader);
  const read = [];
  while (await reader.refill()) {
    for (let record = cursor.next(); record !== WINDOW_END; record = cursor.next()) read.push(JSON.stringify(record));
  }
  expect(read).toEqual(lines);
});
