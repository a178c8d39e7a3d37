import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NumberParser } from '../formats/csv/rows/number-parser.js';
import { cellText, parseRow, writtenCells } from '../formats/csv/rows/parse-row.js';
import { Cells } from './cells.js';
import { EMPTY_NUMBER } from './columns.js';
import { TEXT_KERNEL, TextBlock } from './text-block.js';

const RFC_ROW = /(?:"(?:[^"]|"")*"|[^",\r\n]*)(?:,(?:"(?:[^"]|"")*"|[^",\r\n]*))*(?:\r\n?|\n)/y;
const blockOf = (text) => TextBlock.ofUtf8(Buffer.from(text));

const CELLS = [
  '',
  'a',
  ' a\t',
  ' ',
  'a longer cell',
  'x'.repeat(70),
  '"x,y"',
  '" a "',
  '"a ""b"""',
  '""',
  'é',
  '\uff2c😀',
];
const piece = fc.oneof(
  {
    arbitrary: fc
      .tuple(fc.constantFrom(...CELLS, '"line\r\nbreak\n"'), fc.constantFrom(',', ',', '\n', '\r\n', '\r'))
      .map((pair) => pair.join('')),
    weight: 40,
  },
  { arbitrary: fc.constant('"'), weight: 1 },
);
const pieces = fc.array(piece, { maxLength: 80, size: 'max' });

test('a scan finds exactly the plain rows, and in them what the plain parser finds', () => {
  const property = fc.property(pieces, fc.boolean(), fc.boolean(), fc.nat(80), (all, quotes, trim, from) => {
    const text = `${'",\r'.repeat(from)}${all.join('')}\n`;
    const dialect = { delimiter: 44, quotes, trim };
    const cells = new Cells(blockOf(text), 3 * from, dialect);
    const [found, expected] = [[], []];
    let start = 3 * from;
    for (let row = 0; row < cells.rows; row++) {
      const { ends, next, lines } = parseRow(text, start, dialect);
      const contents = ends.map((end, at) => cellText(text, at === 0 ? start : ends[at - 1] + 1, end, dialect));
      const written = writtenCells(text, start, ends);
      const delimiters = text.slice(start, next).split(',').length - 1;
      // A cell with doubled quotes is left to the caller.
      const texts = contents.map((cell, at) =>
        quotes && written[at].length > 2 && cell.includes('"') ? undefined : cell,
      );
      expected.push({ next, lines, written, delimiters, texts, beyond: undefined });
      for (const column of ends.keys()) cells.codesOf(column);
      found.push({
        next: cells.block.indexAt(cells.startOf(row + 1)),
        lines: cells.linesOf(row),
        written: Array.from({ length: cells.widthOf(row) }, (_, column) => cells.written(row, column)),
        delimiters: cells.delimitersIn(row),
        texts: ends.map((_, column) => cells.textAt(column, row)),
        beyond: cells.textAt(ends.length, row),
      });
      start = next;
    }
    expect(found).toEqual(expected);
    const regular = expected.findIndex(({ written, lines }) => written.length !== 2 || lines !== 1);
    expect(cells.regularEnd(0, 2)).toBe(regular < 0 ? cells.rows : regular);
    RFC_ROW.lastIndex = start;
    expect(RFC_ROW.test(quotes ? text : text.replaceAll('"', 'q'))).toBe(false);
  });
  fc.assert(property, { seed: 8, numRuns: 1000 });
});

test('positions and indexes of a block lead to each other', () => {
  const property = fc.property(fc.array(fc.constantFrom('a', 'sixteen letters.', 'é', '€', '😀')), (all) => {
    const block = blockOf(all.join(''));
    const starts = all.map((_, count) => all.slice(0, count + 1).join(''));
    expect(starts.map((start) => block.indexAt(Buffer.byteLength(start)))).toEqual(starts.map(({ length }) => length));
    expect(starts.map(({ length }) => block.positionAt(length))).toEqual(
      starts.map((start) => Buffer.byteLength(start)),
    );
    expect(block.text).toBe(all.join(''));
  });
  fc.assert(property, { seed: 24, numRuns: 300 });
});

test('a column of numbers has exactly what the plain parser reads', () => {
  const digits = fc.string({ unit: fc.constantFrom(...'0001579'), maxLength: 9 });
  const cell = fc.oneof(
    fc
      .tuple(fc.constantFrom('', '', '-'), digits, fc.constantFrom('', '.', '.', ','), digits)
      .map((parts) => parts.join('')),
    fc.string({ unit: fc.constantFrom(...'12.-+e /:\u0131'), maxLength: 5 }),
    fc.string({ unit: fc.constantFrom(...'123'), minLength: 14, maxLength: 40, size: 'max' }),
  );
  const parsers = [new NumberParser({}), new NumberParser({}), new NumberParser({ decimal: ',' })];
  parsers[1].isAmbiguous('1.234', 1);
  const lineBreaks = fc.constantFrom('\n', '\r\n', '\r');
  const property = fc.property(fc.array(cell, { minLength: 1 }), lineBreaks, fc.nat(2), (column, lineBreak, which) => {
    const parser = parsers[which];
    const text = column.map((each, row) => `7;${row % 2 ? each : `"${each}"`}${lineBreak}`).join('');
    const cells = new Cells(blockOf(text), 0, { delimiter: 59, quotes: true, trim: false });
    // The first few requests are left to the caller.
    for (let request = 0; request < 4; request++) cells.numberAt(1, 0, parser);
    expect(column.map((_, row) => cells.numberAt(1, row, parser))).toEqual(
      column.map((each) => (each === '' ? EMPTY_NUMBER : parser.plain(each, 0, each.length, 1))),
    );
  });
  fc.assert(property, { seed: 25, numRuns: 1500 });
});

test('a column whose texts never repeat is sliced, and one that has left the memory gives nothing', () => {
  const [dialect, forms] = [{ delimiter: 44, quotes: true, trim: true }, new Set()];
  let cells: Cells;
  for (let block = 0; block < 6; block++) {
    const ids = Array.from({ length: 10_000 }, (_, row) => `é${block}-${row}`);
    cells = new Cells(blockOf(ids.map((id) => `,,,,,,,${id}\n`).join('')), 0, dialect);
    forms.add(cells.codesOf(7) > 0 ? 'coded' : 'sliced');
    expect(ids.filter((id, row) => cells.textAt(7, row) !== id)).toEqual([]);
  }
  expect([...forms]).toEqual(['coded', 'sliced']);
  new Cells(blockOf('other\n'), 0, dialect);
  expect({ isLoaded: cells.isLoaded, text: cells.textAt(7, 0) }).toEqual({ isLoaded: false, text: undefined });
});

test('the kernels find the first row with a flagged edge, and the first large amount', () => {
  const first = fc.constantFrom('', '1', '2x', 'x2', '"1"', '""', '"x"', '12');
  const amount = fc.constantFrom('', '3', '-3', '4', '-4.5', 'n/a', '0');
  const edges = new Uint8Array(512);
  edges['x'.charCodeAt(0)] = edges[256 + '2'.charCodeAt(0)] = 1;
  const property = fc.property(
    fc.array(fc.tuple(first, amount), { minLength: 1 }),
    fc.nat(),
    fc.nat(),
    (rows, a, b) => {
      const [from, to] = [a, b].map((at) => at % (rows.length + 1)).sort((one, other) => one - other);
      const firstWhere = (test) => [...rows.keys(), to].find((at) => at === to || (at >= from && test(rows[at])));
      const cells = new Cells(blockOf(rows.map((row) => `${row}\n`).join('')), 0, { delimiter: 44, quotes: true });
      const numbers = cells.numbersOf(1, { mark: 46, maySeparateThousands: () => false });
      expect({
        edge: cells.firstWithEdge(from, to, edges),
        large: TEXT_KERNEL.firstBeyond(numbers + from, numbers + to, 3) - numbers,
      }).toEqual({
        edge: firstWhere(([cell]) => /^$|^x|2$/.test(cell.replaceAll('"', ''))),
        large: firstWhere(([, cell]) => !(Math.abs(cell) <= 3)),
      });
    },
  );
  fc.assert(property, { seed: 9 });
});
