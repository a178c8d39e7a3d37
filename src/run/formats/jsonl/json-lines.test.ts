import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExactJson } from '../../../base/text/exact-json.js';
import { TextBlock, unloadBlock } from '../../blocks/text-block.js';
import { openReader } from '../find-format.js';
import { RecordCursor, WINDOW_END } from '../record-cursor.js';
import { JsonLines, wantedOf } from './json-lines.js';
import { jsonl } from './jsonl.js';

/** What the kernel makes of each line, with undefined for one that it leaves to the built-in parser. */
function scanned(lines, wanted = 'all') {
  const scan = new JsonLines(TextBlock.ofText(lines.join('\n')), 0, wantedOf(wanted));
  return lines.map((_, row) => scan.recordOf(row));
}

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
  'a name of 17 bytes',
  'a name that is too long for the kernel to keep in a guess',
);
const { json } = fc.letrec((tie) => ({
  json: fc
    .tuple(blank, fc.oneof({ depthSize: 'small', maxDepth: 3 }, tie('scalar'), tie('array'), tie('object')), blank)
    .map((parts) => parts.join('')),
  scalar: fc.oneof(
    fc.constantFrom(
      'null',
      'true',
      'false',
      '-0',
      '-0.0',
      '9007199254740991',
      '9007199254740992',
      '1e400',
      '"\\/\\b\\f\\r\\t\\u00aF"',
    ),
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

test('valid lines give what the built-in parser gives, before and after their shapes are compiled', () => {
  const property = fc.property(fc.array(json, { minLength: 1, maxLength: 4 }), (some) => {
    // Another selection makes the kernel forget its shapes.
    scanned(['1'], new Map());
    const lines = Array.from({ length: 34 }, () => some).flat();
    const ends = (all) => [...all.slice(0, 8), ...all.slice(-4)];
    expect(ends(scanned(lines)).map(spelledOut)).toEqual(ends(lines).map(exact).map(spelledOut));
  });
  fc.assert(property, { seed: 11, numRuns: 400 });
});

const change = fc.record({
  at: fc.nat(),
  cut: fc.nat(2),
  put: fc.oneof({ arbitrary: fc.constantFrom('', ...'"\\,:{}[]0-.e+ ux\u0001\u0122'), weight: 4 }, json),
});
const changed = (line, { at, cut, put }) =>
  (line.slice(0, at % line.length) + put + line.slice((at % line.length) + cut)).toWellFormed();

test('a changed line is refused if it is not valid, and otherwise shows a job what the built-in parser would', () => {
  const counts = { valid: 0, damaged: 0 };
  const changes = fc.array(change, { minLength: 12 });
  const property = fc.property(fc.oneof(objects, json), selection, changes, (example, wanted, changes) => {
    const others = changes.map((one) => changed(example, one)).filter((line) => /^[ \t]*[!-~]/.test(line));
    const lines = others.flatMap((line) => [example, line]);
    const shown = (records) => records.map((record, at) => ({ line: lines[at], record: seen(record, wanted) }));
    expect(shown(scanned(lines, wanted))).toEqual(shown(lines.map(exact)));
    for (const line of others) counts[exact(line) === undefined ? 'damaged' : 'valid']++;
  });
  fc.assert(property, { seed: 13, numRuns: 700 });
  expect(Math.min(counts.valid, counts.damaged)).toBeGreaterThan(1000);
});

test('of two selected fields with one name, the last one counts', () => {
  const wanted = new Map([['a', new Map([['b', 'all']])]]);
  expect(scanned(['{"a":{"b":1},"\\u0061":{"c":2}}'], wanted)).toEqual([{ a: {} }]);
});

test('a selected field is found among any number of others', () => {
  const lines = Array.from({ length: 3000 }, (_, id) => `{"id${id}":0,"${id < 2000 ? 'a' : '\\u0061'}":${id}}`);
  expect(scanned(lines, new Map([['a', 'all']]))).toEqual(lines.map((_, a) => ({ a })));
});

test('deep nesting is left to the built-in parser', () => {
  expect(scanned([`${'['.repeat(50_000)}${']'.repeat(50_000)}`])).toEqual([undefined]);
});

async function readAll(bytes, { blockBytes, afterRecord } = {}) {
  const open = () => ({ read: (target, position) => bytes.subarray(position).copy(target), close() {} });
  const reader = await openReader({ file: 'in', format: jsonl(), open, blockBytes });
  const cursor = new RecordCursor(reader);
  const read = [];
  while (await reader.refill()) {
    for (;;) {
      let record: unknown;
      try {
        record = cursor.next();
      } catch (error) {
        if (error.code !== 'UNREADABLE_RECORD') throw error;
      }
      if (record === WINDOW_END) break;
      read.push({ record, line: reader.line, offset: reader.offset, emptyRows: reader.passedOver.emptyRows });
      afterRecord?.();
    }
  }
  return { read, lines: reader.span.lines, emptyRows: reader.passedOver.emptyRows };
}

test('each record of a dirty file has its place, even if another block takes the memory', async () => {
  const odd = fc.constantFrom('', ' \t', '\u00a0', '\f', '\ufeff{"a":1}', '{"a":2}\u00a0', '{"a":', 'ж', '"\ufffd"');
  const line = fc.tuple(fc.oneof(objects, odd), fc.constantFrom('\n', '\r\n', ' \r'));
  const how = fc.record({
    blockBytes: fc.constantFrom(64, 4096),
    afterRecord: fc.constantFrom(undefined, unloadBlock),
  });
  const property = fc.asyncProperty(fc.array(line, { maxLength: 20 }), how, async (rest, how) => {
    const expected = { read: [], lines: 0, emptyRows: 0 };
    let bytes = Buffer.alloc(0);
    for (const [text, end] of [['{}', '\n'], ...rest]) {
      const isDamaged = text === '"\ufffd"';
      const place = { line: ++expected.lines, offset: bytes.length, emptyRows: expected.emptyRows };
      if (text.trim() === '') expected.emptyRows++;
      else expected.read.push({ record: isDamaged ? undefined : exact(text.trim()), ...place });
      // The blank keeps a lone CR apart from the next line's LF.
      bytes = Buffer.concat([
        bytes,
        Buffer.from(isDamaged ? `"\xff"${end}` : `${text || ' '}${end}`, isDamaged ? 'latin1' : 'utf8'),
      ]);
    }
    expect(await readAll(bytes, how)).toEqual(expected);
  });
  await fc.assert(property, { seed: 14, numRuns: 150 });
});

test('a file whose objects have ever new shapes is read whole, beside the usual ones', async () => {
  const lines = Array.from({ length: 6000 }, (_, id) =>
    id % 1000 < 500 ? `{"a":${id}}` : `{"a":1,"id${id}":{"${'n'.repeat(id % 200)}":[{"x${id}":2}]},"__proto__":4}`,
  );
  const { read } = await readAll(Buffer.from(lines.join('\n')));
  expect(read.map(({ record }) => JSON.stringify(record))).toEqual(lines);
});
