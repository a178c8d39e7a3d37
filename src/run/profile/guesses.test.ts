import { expect, test } from 'vitest';
import { typingOf } from '../../tracker/analysis/column-type.js';
import { DateEvidence } from './date-evidence.js';
import { dateIn } from './dates.js';
import { findMarks } from './find-marks.js';
import { starterColumns } from './starter-columns.js';

test.each([
  [['1,881', '912'], ',', { thousands: ',' }],
  [['1,881', '912'], ';', { decimal: ',', thousands: '.' }],
  [['1,881.50', 'n/a'], ';', { thousands: ',' }],
  [['12,5', '3'], ',', { decimal: ',', thousands: '.' }],
  [['1.200.000', '950'], ';', { decimal: ',', thousands: '.' }],
  [['1\u00a0200,50', '3'], ';', { decimal: ',', thousands: ' ' }],
  [["1'200.50"], ';', { thousands: "'" }],
  [['1.200', '0.5'], ',', undefined],
  [['1,2', '3,4,5', '7'], ',', undefined],
  [['192.168.100.200'], ';', undefined],
  [['555 123 456', '555 987 654'], ',', undefined],
])('the cells %j between %j have the marks %j', (cells, delimiter, marks) => {
  expect(
    findMarks(
      cells.map((cell) => ['a', cell]),
      delimiter,
    ),
  ).toEqual(marks);
});

test.each([
  ['7/20/17', 'MM/DD/YY', '2017-07-20T00:00'],
  ['20/7/69 9:30 PM', 'DD/MM/YY hh:mm', '1969-07-20T21:30'],
  ['20.07.68', 'DD.MM.YY', '2068-07-20T00:00'],
  ['3-Aug-00', 'DD Mon YY', '2000-08-03T00:00'],
  ['07-20-2017', 'MM-DD-YYYY', '2017-07-20T00:00'],
])('%s is a date', (text, kind, time) => {
  expect(dateIn(text, undefined)).toEqual({ kind, measure: Date.parse(`${time}Z`) });
});

test.each(['1.2.10', '3-1-10', '13/13/17', '2/30/17'])('%s is no date', (text) => {
  expect(dateIn(text, undefined)).toBeUndefined();
});

test('dates that show neither their order nor their century are in doubt', () => {
  const dates = new DateEvidence();
  dates.note('day', '1/2/17');
  expect(dates.doubts().map(({ assumed }) => assumed)).toEqual(['the month', expect.stringContaining('1969 to 2068')]);
});

test.each([
  [
    { Integer: 920, Code: 80 },
    { type: 'text', odd: [] },
  ],
  [
    { Integer: 5000, Code: 1 },
    { type: 'integer', odd: ['Code'] },
  ],
  [
    { Text: 5, NaN: 9 },
    { type: 'text', odd: [] },
  ],
  [{ NaN: 9 }, { type: 'decimal', odd: ['NaN'] }],
  [
    { Text: 50, Formatted: 1 },
    { type: 'text', odd: [] },
  ],
  [
    { 'MM/DD/YYYY': 9, 'DD/MM/YYYY': 2 },
    { type: 'date', odd: ['DD/MM/YYYY'], mixesOrders: true },
  ],
])('a column of %j is %j', (cells, expected) => {
  const typing = typingOf((kind) => cells[kind] ?? 0, { typed: false, top: [] });
  expect({ ...typing, odd: typing.odd.map(([kind]) => kind) }).toMatchObject(expected);
});

test('whole numbers among many codes with letters are codes too', () => {
  const typeWith = (value) =>
    typingOf((kind) => ({ Integer: 90, Text: 40 })[kind] ?? 0, { typed: false, top: [{ value, count: 9 }] }).type;
  expect({ codes: typeWith('330XX'), dirt: typeWith('error') }).toEqual({ codes: 'text', dirt: 'integer' });
});

test('a starter job averages only what measures something', () => {
  const isAveraged = (max) => (name) =>
    starterColumns([{ name, type: 'decimal', min: 1, max, empty: 0, distinct: 900, top: [] }], 1000).amount;
  const names = ['RespondentID', 'ZIP code', 'year', 'price_id', 'latitude', 'column7', 'unitPrice', 'number of days'];
  expect(names.filter(isAveraged(99))).toEqual(['unitPrice', 'number of days']);
  expect(names.filter(isAveraged(99.5))).toEqual(['unitPrice', 'number of days']);
  const more = ['cost_center', 'sales_rep', 'business unit', 'period', 'num_client', 'cost per day', 'Fees (USD)'];
  expect(more.filter(isAveraged(99.5))).toEqual(['cost per day', 'Fees (USD)']);
});

test.each([
  ['24/01/05 24/02/17', true],
  ['24-01-31', true],
  ['24-Jan-05', true],
  ['07/20/17 12/31/17 01/02/18', false],
  ['31.12.99', false],
  ['24/01/2005', false],
])('whether the year of %s comes first is in doubt: %s', (dates, isInDoubt) => {
  const evidence = new DateEvidence();
  for (const date of dates.split(' ')) evidence.note('day', date);
  expect(evidence.doubts().some(({ problem }) => problem.includes('YY/MM/DD'))).toBe(isInDoubt);
});
