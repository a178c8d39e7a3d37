import fc from 'fast-check';
import { expect, test } from 'vitest';
import { csv } from '../../formats/registered.js';
import { inMemory, sampleRecords } from './read-records.js';
import { RecordSampler } from './record-sample.js';
import { RecordHasher } from './record-text.js';

const withLineFeeds = (text) => text.replace(/\r\n?/g, '\n');

function plainText(value) {
  if (typeof value !== 'object' || value === null) return withLineFeeds(String(value));
  if (Array.isArray(value)) return `[${value.map(plainText).join('\x1f')}]`;
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${plainText(name)}:${plainText(value[name])}`).join('\x1f')}}`;
}

test('a value has the text that a plain function makes of it, and the key of that text', () => {
  const hasher = new RecordHasher();
  const stringUnit = fc.constantFrom('a', 'b', '\r', '\n', 'é', '😀');
  const property = fc.property(fc.jsonValue({ stringUnit }), (value) => {
    const text = plainText(value);
    expect({ text: hasher.textOf(value), key: hasher.keyOf(value) }).toEqual({ text, key: hasher.keyOf(text) });
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test('a row has the text of its cells in the order of their names, however they are written', async () => {
  const cell = fc.constantFrom('', 'a', 'é😀', 'x,y', 'a "b"', 'two\r\nlines');
  const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 60, size: 'max' });
  const property = fc.asyncProperty(rows, fc.boolean(), async (all, quotesAll) => {
    const written = (text) => (quotesAll || /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const file = `id,c,b\n${all.map((cells, id) => `${id},${cells.map(written)}\n`).join('')}`;
    const request = { ...inMemory(Buffer.from(file)), format: csv({ header: true, delimiter: ',' }) };
    const how = { counts: () => true, signal: new AbortController().signal };
    expect(await sampleRecords(request, new RecordSampler(() => false), how)).toEqual(
      all.map(([c, b], id) => withLineFeeds([b, c, id].join('\x1f'))),
    );
  });
  await fc.assert(property, { seed: 4, numRuns: 40 });
});
