import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExactJson } from '../../../base/text/exact-json.js';
import { csv } from '../../formats/registered.js';
import { inMemory, sampleRecords } from './read-records.js';
import { RecordKeys, textOfRecord } from './record-keys.js';
import { keyOfText } from './record-text.js';

const digits = fc.string({ unit: fc.constantFrom(...'0000159'), minLength: 1, maxLength: 12, size: 'max' });
const NUMBER = fc
  .tuple(
    fc.constantFrom('', '-'),
    fc.constantFrom('0', '0', '7', '120', '900719925474099', '9007199254740993', `1${'0'.repeat(22)}`),
    fc.oneof(
      fc.constantFrom('', '', 'e2', 'E-1'),
      digits.map((all) => `.${all}`),
    ),
  )
  .map((parts) => parts.join(''));
const TEXT = fc
  .string({ unit: fc.constantFrom(...'aaAbbB :,]}é😀\uffee', 'a longer piece', '01.50', '1/2/26') })
  .chain((text) => fc.constantFrom(...Array(20).fill(text), `${text}\r"`))
  .map((text) => JSON.stringify(text));
const { value: JSON_TEXT } = fc.letrec((tie) => {
  const blank = fc.constantFrom('', '', ' \t');
  const padded = (part) => fc.tuple(blank, part, blank).map((parts) => parts.join(''));
  const member = fc.tuple(padded(TEXT), padded(tie('value'))).map((pair) => pair.join(':'));
  return {
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(NUMBER, TEXT, fc.constantFrom('true', 'false', 'null', '{ }', '[ ]')),
      fc.array(padded(tie('value')), { maxLength: 3 }).map((items) => `[${items}]`),
      fc.array(member, { maxLength: 5 }).map((members) => `{${members}}`),
    ),
  };
});

test('a line of JSON gets the key of the text of its value', () => {
  let taken = 0;
  const property = fc.property(fc.array(JSON_TEXT), (lines) => {
    const found = [];
    const keys = new RecordKeys((key) => found.push(key));
    for (const line of lines) {
      if (keys.addJson(line)) taken++;
      else keys.add(parseExactJson(line));
    }
    keys.flush();
    expect(found).toEqual(lines.map((line) => keyOfText(textOfRecord(parseExactJson(line)))));
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
  expect(taken).toBeGreaterThan(1000);
});

test('texts of any length keep their order', () => {
  const texts = [...Array(300).keys(), 2 ** 18, 0, 2 ** 18 + 1, 5].map((length) => 'é'.repeat(length));
  const found = [];
  const keys = new RecordKeys((key) => found.push(key));
  for (const text of texts) keys.add(text);
  keys.flush();
  expect(found).toEqual(texts.map(keyOfText));
});

test('a row gets the key of its cells in the order of their names, however they are written', async () => {
  const cell = fc.constantFrom(
    '',
    'a',
    'é😀',
    'x,y',
    'a "b"',
    'two\r\nlines',
    'a\rb',
    'a cell of several vectors',
    '07.50',
    '1/2/26 1:00',
    'TRUE',
  );
  const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 200, size: 'max' });
  const property = fc.asyncProperty(rows, fc.boolean(), async (all, quotesAll) => {
    const written = (text) => (quotesAll || /[",\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const file = `id,c,b\n${all.map((cells, id) => `${id},${cells.map(written)}\n`).join('')}`;
    const request = { ...inMemory(Buffer.from(file)), format: csv({ header: true, delimiter: ',' }) };
    const found = [];
    const how = { counts: () => true, signal: new AbortController().signal };
    await sampleRecords(request, (key) => found.push(key), how);
    expect(found).toEqual(all.map(([c, b], id) => keyOfText(textOfRecord({ id, c, b }))));
  });
  await fc.assert(property, { seed: 4, numRuns: 40 });
});

test.each([
  ['1200.5', ['1200.50', '+1200.5', '01200.5', '1,200.50', '1.200,5', '1200,50']],
  ['-1200', ['-1200.00', '-1,200']],
  ['0', ['000', '0.0']],
  ['0.125', ['0,125']],
  ['1.2', ['1.200']],
  ['2026-01-02', ['1/2/2026', '01/02/26', '2.1.2026', '2026/1/2', '2026-01-02T00:00:00.000Z', '1/2/26 12:00 AM']],
  ['2026-01-31', ['31/01/2026', '1/31/2026', '31-01-2026']],
  ['2026-01-02 13:05:00', ['2026-01-02T13:05:00Z', '1/2/2026 1:05 pm']],
  ['2026-01-02 03:05:09.250000000', ['2026-01-02 3:05:09.25']],
  ['false', ['FALSE', 'False']],
  ...['10.0.0.10', '1,2,30', '007x', '-', '1e30', '2026-13-01', '2026-01-02T01:00+01:00', 'TRUER'].map((text) => [
    text,
    [],
  ]),
])('%s is the spelling of itself and of %j', (plain, others) => {
  for (const cell of [plain, ...others]) expect({ cell, text: textOfRecord({ cell }) }).toEqual({ cell, text: plain });
});
