import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExactJson } from '../../../base/text/exact-json.js';
import { csv } from '../../formats/registered.js';
import { inMemory, sampleRecords } from './read-records.js';
import { RecordKeys } from './record-keys.js';
import { keyOfText, recordText } from './record-text.js';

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
  .string({ unit: fc.constantFrom(...'aaabbb :,]}é😀\uffee', 'a longer piece') })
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
    expect(found).toEqual(lines.map((line) => keyOfText(recordText(parseExactJson(line)))));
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
  const cell = fc.constantFrom('', 'a', 'é😀', 'x,y', 'a "b"', 'two\r\nlines', 'a\rb', 'a cell of several vectors');
  const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 200, size: 'max' });
  const property = fc.asyncProperty(rows, fc.boolean(), async (all, quotesAll) => {
    const written = (text) => (quotesAll || /[",\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const file = `id,c,b\n${all.map((cells, id) => `${id},${cells.map(written)}\n`).join('')}`;
    const request = { ...inMemory(Buffer.from(file)), format: csv({ header: true, delimiter: ',' }) };
    const found = [];
    const how = { counts: () => true, signal: new AbortController().signal };
    await sampleRecords(request, { add: (key) => found.push(key) }, how);
    expect(found).toEqual(all.map(([c, b], id) => keyOfText(recordText([b, c, id].join('\x1f')))));
  });
  await fc.assert(property, { seed: 4, numRuns: 40 });
});
