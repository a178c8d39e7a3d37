import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sourceOf } from '../../../test/support/read.js';
import { csv } from './csv/csv.js';
import { openReader } from './find-format.js';
import { jsonWithout } from './jsonl/hide-fields.js';
import { jsonl } from './jsonl/jsonl.js';
import { RecordCursor } from './record-cursor.js';

/** The first record, readable or not, without the fields. */
async function firstWithout(content, format, fields = ['email', 'card']) {
  const reader = await openReader({ file: 'in', format, open: () => sourceOf(Buffer.from(content, 'latin1')) });
  await reader.refill();
  try {
    new RecordCursor(reader).next();
  } catch {}
  return reader.textWithout(fields);
}

test.each([
  ['{"key":"a@x.org","value":2}', '{"key":"***","value":"***"}'],
  ['{"key":["a@x.org",1],"value":{"email":"a","n":1}}', '{"key":"***","value":{"email":"***","n":1}}'],
  ['{"value":"a@x.org"}', '{"value":"***"}'],
  ['{"email":"a","value":2}', '{"email":"***","value":2}'],
])('a line that may be an emitted pair, %s, is shown as %s', async (line, shown) => {
  expect(await firstWithout(line, jsonl())).toBe(shown);
});

test.each([
  ['n, EMAIL ,card,email\n1,"a,\nb",4,c\n', {}, '1,***,***,***'],
  ['email;card;n;\na;4;"x";\n', {}, '***;***;"x";'],
  ['a\\,b,4,1\n', { header: false, columns: ['email', 'card', 'n'], escape: '\\' }, '***,***,1'],
  ['email,n\na,1\n', {}, undefined],
  ['a,4\n', { header: false }, undefined],
  ['n,email,card\n1,x,a,4\n', {}, undefined],
  ['n,email,card\na,4\n', { ragged: true }, undefined],
  ['n,email,card\n"1,a,4\n', {}, undefined],
  ['n,email,card\nMain St,Apt 4",x\n', {}, undefined],
  ['n,email,card\nMain St,a,4\n1,b,5\n2,c,6\n', {}, undefined],
  ['n,email,card\nMain St, Apt 4,x\nu,b,y\n', {}, undefined],
  ['card,email,note\nSmith,Cy,c@x.org\n', { ragged: true }, undefined],
  ['card,email,note\nSmith,Cy,c@x.org\nA,a@x.org,hi\nB,b@x.org,ho\n', {}, undefined],
  ['n,email,card\n\xff,a,4\n', {}, undefined],
  ['n,email,card\n"x,a,4\ny",b,5\n', {}, undefined],
  ['n,email,card\n"x,a,4\ny",b,5\n', { quotes: true }, undefined],
])('the row of %j is shown as %o %j', async (text, options, shown) => {
  expect(await firstWithout(text, csv(options))).toBe(shown);
});

test.each([
  [
    '{"Email":"a","n":12345678901234567890,"card":4}',
    undefined,
    '{"Email":"***","n":12345678901234567890,"card":"***"}',
  ],
  [
    '{"a":[{"email": {"x":[1,"}"]}}],"email":1,"email":2}',
    ['email'],
    '{"a":[{"email": "***"}],"email":"***","email":"***"}',
  ],
  ['{"\\u0065mail":"a\\"","s":"email:"}', ['email'], '{"\\u0065mail":"***","s":"email:"}'],
  [
    '{"user":[{"email":1}],"email":2,"user.email":3}',
    ['user.email'],
    '{"user":[{"email":"***"}],"email":2,"user.email":"***"}',
  ],
  ['{"e-mail":"a","card_no":4,"n":1}', undefined, '{"e-mail":"***","card_no":"***","n":1}'],
  ['{"usr":{"email":1}}', ['user.email'], '{"usr":{"email":"***"}}'],
  ['{"user":{"a":1},"user.b":2,"n":3}', ['user.*'], '{"user":"***","user.b":"***","n":3}'],
  ['{"u":[{"m":1},{"a.b":{"m":2,"n":3}}],"m":4}', ['u.*.m'], '{"u":[{"m":"***"},{"a.b":{"m":"***","n":3}}],"m":4}'],
  ['{"home_tel":1,"a":{"tel2":2},"n":3}', ['*tel*'], '{"home_tel":"***","a":{"tel2":"***"},"n":3}'],
  ['{"a":1,"b":[2]}', ['*'], '{"a":"***","b":"***"}'],
  ['{"email":"a"', undefined, undefined],
  ['["a"]', undefined, undefined],
  ['{"n":"\xff"}', undefined, undefined],
])('the line %s without %j', async (line, fields, shown) => {
  expect(await firstWithout(line, jsonl(), fields)).toBe(shown);
});

test('hides a field wherever it lies, and nothing else', () => {
  const name = fc.constantFrom('secret', 'SECRET', 'a', ':{"');
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(name, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(1, null, '",]}\\'),
      tie('object'),
      fc.array(tie('value'), { maxLength: 2 }),
    ),
  }));
  const property = fc.property(object, (record) => {
    const expected = JSON.stringify(record, (key, value) => (key.toLowerCase() === 'secret' ? '***' : value));
    expect(jsonWithout(JSON.stringify(record), ['secret'])).toBe(expected);
  });
  fc.assert(property, { seed: 23, numRuns: 300 });
});

test('takes a line of any depth', () => {
  const line = `${'{"a":'.repeat(50_000)}{"email":1}${'}'.repeat(50_000)}`;
  expect(jsonWithout(line, ['a.email']) ?? '').not.toContain('1');
});
