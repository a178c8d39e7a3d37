import { expect, test } from 'vitest';
import { compareProfiles } from './compare-profiles.js';

const column = (name, more = {}) => ({ name, type: 'integer', empty: 0, top: [], oddities: [], odd: [], ...more });
const run = (records, columns, more = {}, counters = {}) => ({
  counters,
  profile: { records, columns, format: 'csv', delimiter: ',', oddities: [], ...more },
});
const said = (before, after) =>
  compareProfiles(before, after).map(({ what, column, before, after }) =>
    [what, column, before, after].filter(Boolean).join(' | '),
  );
const values = (...texts) => ({ type: 'text', distinct: texts.length, top: texts.map((value) => ({ value })) });

test('columns, types and empties come first, and then what only describes the data', () => {
  const odd = { oddities: [{ what: '9 cells of the type text', counter: { group: 'Text', name: 'n' } }] };
  const before = [column('n', { min: 1, max: 5, mean: 2 }), column('fax'), column('zip'), column('city', values('a'))];
  const after = [
    column('n', { min: 1, max: 5000, mean: 30, empty: 40, ...odd }),
    column('city', values('a', 'b')),
    column('zip', { type: 'text' }),
    column('coupon', { empty: 150 }),
  ];
  expect(said(run(100, before), run(200, after, { delimiter: ';' }, { Text: { n: { total: 9 } } }))).toEqual([
    'New column | coupon | integer, 75% empty',
    'Lost column | fax | integer',
    'Changed type | zip | integer | text',
    'More empties | n | 0 | 20% (40)',
    'More odd cells | n | 9 cells of the type text',
    'Other delimiter | "," | ";"',
    'Other order | city | column 4 | column 2',
    'Records | 100 | 200',
    'New values | city | "b"',
    'Mean | n | 2 | 30',
    'Range | n | 1 to 5 | 1 to 5,000',
  ]);
});

test.each([
  ['twice the rows with twice the empties and ids', { empty: 10, distinct: 90 }, { empty: 21, distinct: 179 }, []],
  ['a column that has become masked', { min: 1, max: 2, mean: 1 }, { masked: true }, []],
  ['a column that has lost its cells', {}, { type: 'empty', empty: 200 }, ['More empties | n | 0 | 100% (200)']],
  [
    'another form of dates',
    { type: 'date', form: 'YYYY-MM-DD' },
    { type: 'date', form: 'DD.MM.YYYY' },
    ['Changed type | n | date, YYYY-MM-DD | date, DD.MM.YYYY'],
  ],
  ['ids that have begun to repeat', { distinct: 100 }, { distinct: 20 }, ['Distinct | n | ~100 | ~20']],
])('%s', (_, before, after, expected) => {
  const changes = said(run(100, [column('n', before)]), run(200, [column('n', after)]));
  expect(changes.filter((text) => !text.startsWith('Records'))).toEqual(expected);
});

test('a profile without records can be compared, and a run that is no profile cannot', () => {
  expect(said(run(100, [column('n', { empty: 5 })]), run(0, [column('n', { type: 'empty' })]))).toEqual([
    'Records | 100 | 0',
  ]);
  expect(compareProfiles(run(1, []), { counters: {} })).toBeUndefined();
});
