import fc from 'fast-check';
import { expect, test } from 'vitest';
import { read } from '../../../test/support/read.js';
import { csv } from './csv/csv.js';
import { csvFormat } from './csv/csv-output.js';
import { outputOf } from './find-format.js';
import { jsonl } from './jsonl/jsonl.js';
import { lines } from './lines/lines.js';
import { fieldText, jsonText } from './text/value-text.js';

function written(format, write, gzip = false) {
  let bytes = Buffer.alloc(0);
  const sink = {
    get size() {
      return bytes.length;
    },
    write(more) {
      bytes = Buffer.concat([bytes, more]);
    },
    close() {},
  };
  const writer = outputOf(format).createWriter(sink, { ...format, gzip });
  const buffer = outputOf(format).createBuffer(format);
  write(buffer);
  writer.write(buffer.take());
  writer.close();
  return bytes;
}

const one = (format, ...pair) => written(format, (writer) => writer.add(...pair)).toString();

test('CSV reads back as it was written, with no option', async () => {
  const cell = fc.string({
    unit: fc.constantFrom('a', '1', ' ', ',', ';', '\t', '|', '"', '\n', '\r', 'é', '\ufeff'),
    maxLength: 4,
  });
  const tables = fc
    .integer({ min: 1, max: 3 })
    .chain((width) => fc.tuple(fc.constant(width), fc.array(fc.array(cell, { minLength: width, maxLength: width }))));
  const property = fc.asyncProperty(tables, fc.boolean(), async ([width, rows], gzip) => {
    const columns = ['one', '2024', 'three'].slice(0, width);
    const bytes = written(csv({ columns }), (writer) => rows.map((row) => writer.add(row)), gzip);
    expect((await read(bytes, csv(), { view: (row) => columns.map((name) => row.toObject()[name]) })).records).toEqual(
      rows,
    );
  });
  await fc.assert(property, { seed: 13, numRuns: 1500 });
});

test('JSON Lines read back as they were written', async () => {
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }).filter((json) => !/\d{16}|-0\b/.test(fc.stringify(json))),
    fc.bigInt(2n ** 54n, 2n ** 80n).map((id) => ({ id })),
  );
  const property = fc.asyncProperty(fc.array(value), async (values) => {
    const bytes = written(jsonl(), (writer) => values.map((item) => writer.add(item)));
    expect((await read(bytes, jsonl(), { file: 'part-m-00000' })).records).toEqual(values);
  });
  await fc.assert(property, { seed: 14, numRuns: 300 });
});

test('what is written straight into bytes is what its text would be, also after it is cut back', () => {
  const unit = fc.constantFrom(...'a1 ,;"\\-=:é字\u3000\ufeff😀\n\t\0', '---', 'x'.repeat(30));
  const scalar = fc.oneof(
    fc.string({ unit, maxLength: 3 }),
    fc
      .tuple(fc.maxSafeInteger(), fc.nat(16), fc.nat(6))
      .map(([n, digits, places]) => (n % 10 ** digits) / 10 ** places),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.constantFrom(null, true, 2n ** 70n, 2 ** 31, 2 ** 31 - 0.00001, -0, new Date(0)),
  );
  const spelled = (cells) => cells.map(fieldText).join('\t');
  const table = (options) => {
    const format = csv({ columns: ['a', 'b'], header: false, ...options });
    return [format, (a, b) => [{ b, a }], (a, b) => csvFormat(format).text([a, b], undefined)];
  };
  const kinds = [
    [lines(), (a, b) => [a, b], (a, b) => spelled([a, b])],
    [lines(), (a, b) => [[a, b]], (a, b) => spelled([a, b])],
    [
      jsonl(),
      (a, b) => [a, { b: [b, undefined], c: undefined }],
      (a, b) => jsonText({ key: a, value: { b: [b, null] } }),
    ],
    ...[{}, { spreadsheet: true }, { delimiter: '.' }, { delimiter: 'a' }].map(table),
  ];
  const rows = fc.array(fc.record({ a: scalar, b: scalar, isKept: fc.boolean() }));
  const property = fc.property(fc.constantFrom(...kinds), rows, ([format, pairOf, textOf], rows) => {
    const buffer = outputOf(format).createBuffer(format);
    let expected = '';
    for (const { a, b, isKept } of rows) {
      buffer.mark();
      if (format.format === 'lines' && /[\t\n]/.test(`${a}${b}`)) expect(() => buffer.add([a, b])).toThrow('would not');
      else {
        buffer.add(...pairOf(a, b));
        if (isKept) expected += `${textOf(a, b)}\n`;
        else buffer.cutBack();
      }
    }
    expect(Buffer.from(buffer.take()).toString()).toBe(expected);
  });
  fc.assert(property, { seed: 15, numRuns: 2000 });
});

test.each([
  [
    lines(),
    [
      ['a', 1],
      ['b', null],
    ],
    'a\t1\tb\tnull\n',
  ],
  [
    lines(),
    ['k', { n: 2n ** 64n, at: new Date(0) }],
    'k\t{"n":18446744073709551616,"at":"1970-01-01T00:00:00.000Z"}\n',
  ],
  [lines(), ['a\tb'], 'a\tb\n'],
  [lines(), [2 ** 60, ''], '1152921504606846976\t\n'],
  [jsonl(), ['k', [Buffer.from('hi')]], '{"key":"k","value":["aGk="]}\n'],
  [csv({ columns: ['a', 'b'] }), [{ b: 1 }], 'a,b\n,1\n'],
  [csv({ columns: ['a', 'b', 'c'], delimiter: ';' }), [['x', 'y;'], 3], 'a;b;c\nx;"y;";3\n'],
])('writes %j %o', (format, pair, text) => {
  expect(one(format, ...pair)).toBe(text);
});

test.each([
  [lines(), ['a\nb'], /line break.*jsonl\(\)/],
  [lines(), ['a\tb', 1], /tab.*jsonl\(\)/],
  [lines(), ['k', Number.NaN], /cannot hold NaN/],
  [lines(), [undefined], /cannot hold undefined/],
  [lines(), ['\ud800'], /surrogate/],
  [jsonl(), [{ n: [1 / 0] }], /cannot hold Infinity/],
  [jsonl(), [new Set([1])], /instance of Set/],
  [csv({ columns: ['a'] }), [{ b: 1 }], /field "b"/],
  [csv({ columns: ['a'] }), [1, 2], /2 cells/],
])('refuses what would not read back (%#)', (format, pair, message) => {
  expect(() => one(format, ...pair)).toThrow(message);
});

test.each([
  [csv({ columns: ['a'] }), [{ b: 1 }], 'MISUSE'],
  [csv({ columns: ['a'] }), [1, 2], 'MISUSE'],
  [csv({ columns: ['a'] }), [undefined], 'MISUSE'],
  [lines(), [undefined], 'MISUSE'],
  [jsonl(), [undefined], 'MISUSE'],
  [csv({ columns: ['a'] }), [Number.NaN], 'INVALID_VALUE'],
  [lines(), ['a\nb'], 'INVALID_VALUE'],
])("a wrong shape is the job's mistake, and a bad value the record's (%#)", (format, pair, code) => {
  expect(() => one(format, ...pair)).toThrow(expect.objectContaining({ code }));
});

test('output for a spreadsheet has a byte order mark, and no cell that would run', () => {
  const cells = ['=1+1', '+49 30 1', '-A1', '@SUM(A1)', ' =1', '\t1', '-5', -1.5, 'a=b'];
  const format = csv({ columns: ['=x'], spreadsheet: true });
  expect(written(format, (writer) => cells.map((cell) => writer.add(cell))).toString()).toBe(
    `\ufeff'=x\n'=1+1\n'+49 30 1\n'-A1\n'@SUM(A1)\n' =1\n"'\t1"\n-5\n-1.5\na=b\n`,
  );
  expect(one({ ...format, header: false }, 'é')).toBe('\ufeffé\n');
});

test('a row whose lines look like rows is written so that it reads back', async () => {
  const bytes = written(csv({ columns: ['id', 'text'] }), (writer) => [1, 2].map((id) => writer.add(id, 'a\n7,b')));
  expect((await read(bytes, csv(), { view: (row) => row.get('text') })).records).toEqual(['a\n7,b', 'a\n7,b']);
});
