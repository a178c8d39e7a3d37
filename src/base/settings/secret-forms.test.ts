import { inspect } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { removerOf } from './secret-forms.js';

const sure = (text) => removerOf([{ text, isSure: true }]);
const base64 = (text) => Buffer.from(text).toString('base64');

const ENCODINGS = {
  json: (text) => JSON.stringify(text).slice(1, -1),
  url: encodeURIComponent,
  base64,
  base64url: (text) => Buffer.from(text).toString('base64url'),
  'base64 in a URL': (text) => encodeURIComponent(base64(text)),
  hex: (text) => Buffer.from(text).toString('hex'),
  buffer: (text) => inspect(Buffer.from(text)).slice('<Buffer '.length, -1),
  upper: (text) => text.toUpperCase(),
};

test.each(Object.keys(ENCODINGS))('a secret is found as %s', (name) => {
  const secrets = fc.string({ minLength: 4, maxLength: 40 });
  fc.assert(
    fc.property(secrets, (secret) => {
      expect(sure(secret)(`«${ENCODINGS[name](secret)}»`)).toMatch(/^«(\*{3})+»$/);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each(['a:', 'ab:', 'abc:'])('a secret is found inside basic authentication, behind %s', (user) => {
  expect(sure('hunter2-hunter3')(base64(`${user}hunter2-hunter3`))).toMatch(/^.{3,6}\*{3}.{0,3}$/);
});

test('every long piece of a sure secret is hidden', () => {
  const secret = 'Zq81-kfOw93mXba7Lp20_tYv5';
  for (let start = 0; start + 12 <= secret.length; start++)
    expect(sure(secret)(`(${secret.slice(start, start + 12)}…)`)).toBe('(***…)');
});

test('pieces of a path, or of a value that is merely undeclared, are left', () => {
  const remove = removerOf([
    { text: '/home/ann/project/password.txt', isSure: true },
    { text: 'quarterly sales report', isSure: false },
  ]);
  expect(remove('/home/ann/project/in, quarterly sales')).toBe('/home/ann/project/in, quarterly sales');
});

test('a short value that is merely undeclared is hidden only as a whole word', () => {
  const remove = removerOf([{ text: 'north', isSure: false, isPlain: true }]);
  expect(remove('north,northeast,unorthodox,a%20north,"a\\nnorth"')).toBe('***,northeast,unorthodox,a%20***,"a\\n***"');
});

test('secrets that overlap leave nothing of either', () => {
  const remove = removerOf(['abcdef', 'defghi'].map((text) => ({ text, isSure: false })));
  expect(remove('xabcdefghix')).toBe('x***x');
});
