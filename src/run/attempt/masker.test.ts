import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { factsIn } from '../../../test/support/code-facts.js';
import { distrustOf, secretsIn, storableParams } from '../../base/settings/secrets.js';
import { phrase, plain, quoted, withoutData } from '../../base/text/phrase.js';
import { textsInCode } from '../code/code-facts.js';
import { describeFailure } from './describe-failure.js';
import { Masker } from './masker.js';

const program = { kind: 'streaming' };
const masked = (mask) => new Masker({ params: {}, program }, { mask });

test('only a whole string of the code counts as code', () => {
  const isInCode = textsInCode(
    factsIn(
      `// it's 'noted'\nreject('no "card"', "it's late\\n", \`plain\`, \`for \${user}\`); /* "x" */ /'/.test("y");`,
    ),
  );
  expect(['no "card"', "it's late\n", 'plain', 'y', 'card', 'noted', 'x', 'for ', 'reject'].map(isInCode)).toEqual([
    ...[true, true, true, true],
    ...[false, false, false, false, false],
  ]);
});

test('a phrase keeps its own words, and loses what nothing vouches for', () => {
  const sentence = phrase`${plain('a.csv')}: ${quoted('cents')} holds ${quoted('n/a')} and ${4111}, ${phrase`so ${'x'}`}.`;
  expect(String(sentence)).toBe('a.csv: "cents" holds "n/a" and 4111, so x.');
  expect(withoutData(sentence, (text) => text === 'cents')).toBe('a.csv: "cents" holds *** and ***, so ***.');
  expect(withoutData('a plain string', () => false)).toBe('***');
});

test.each([
  ['throws', () => JSON.parse('{')],
  ['gives no text', () => undefined],
  ['cannot find its fields', ['email']],
])('a mask that %s hides the whole record', (_, mask) => {
  expect(masked(mask).record({ text: 'secret', textWithout: () => undefined })).toBe('***');
});

test('a stack holds none of the message', () => {
  const failure = describeFailure(new Error('failed\n    at user ann@a.org (x:1:2)'), {
    program,
    masker: masked(['a']),
  });
  expect(failure.stack).toContain('masker.test.ts');
  expect(JSON.stringify([failure.stack, failure.withoutData])).not.toContain('ann@');
});

test.each([
  ['OPENAI_KEY', 'abc', '#'],
  ['anything', 'any text', '#'],
  ['where', 'app:pw@tcp(db:3306)/x', '#'],
  ['dbpass', '1234', '#'],
  ['cardPin', '1234', '#'],
  ['dbPw', '1234', '#'],
  ['card', '4000123412341234', '#'],
  ['api.key', '12345678', '#'],
  ['fs.s3a.secret.key', 'abc', '#'],
  ['mapreduce.map.env', 'A=b', '#'],
  ['stream.addenvironment.A', 'b', '#'],
  ['password', 'declared', '#'],
  ['apiToken', 'declared without a default', '#'],
  ['url', 'postgres://u:pa/ss99@h/db', 'postgres://u:#'],
  ['url', 'redis://:pw@h:6379/0', 'redis://:#'],
  ['url', 'https://tok3n@h/r.git', 'https://#'],
  ['url', 'db://u:correct horse@h', 'db://u:#'],
  ['url', 'Uid=u;Password="ab;cd";Port=1', 'Uid=u;Password=#'],
  ['url', "host=h password = 'correct horse'", 'host=h password = #'],
  ['url', 'Driver=x;PWD={ab;cd}', 'Driver=x;PWD=#'],
  ['url', 'https://h/x?user=u&pass=a&b', 'https://h/x?user=u&pass=#'],
  ['url', '--user u --password a b', '--user u --password #'],
  ['url', '{"user":"u","password":"a b"}', '{"user":"u","password":#'],
  ['url', 'curl -H "X-Api-Key: a" h', 'curl -H "X-Api-Key: #'],
  ['url', 'curl -u ann:a h', 'curl -u ann:#'],
  ['url', 'mysql -u ann -pa db', 'mysql -u ann -p#'],
  ['url', 'hdfs://auth:8020/day=1', 'hdfs://auth:8020/day=1'],
  ['url', 'sort --key=2 --passes 3 --password-file f', 'sort --key=2 --passes 3 --password-file f'],
  ['apiKey', 'declared', '#'],
  ['country', 'FR', 'FR'],
  ['sortKey', 'id', 'id'],
  ['min.token.length', '987654', '987654'],
  ['shipping', '-1.5', '-1.5'],
  ['day', '2026-01-31', '2026-01-31'],
  ['dry', 'TRUE', 'TRUE'],
  ['mapreduce.job.queuename', 'etl', 'etl'],
  ['stream.map.streamprocessor', 'load.sh token=abcd', 'load.sh token=#'],
])('-D %s=%s is stored as %s', (name, value, stored) => {
  const declared = { country: 'DE', sortKey: 'day', password: '', url: '', apiKey: '', apiToken: undefined };
  expect(storableParams({ [name]: value }, { declared, digest: () => '#' })).toEqual({ [name]: stored });
});

test('a hidden value leaves a log however it is spelt, and so does the password inside one', () => {
  const params = { a: 'hun\ter"22', dsn: 'app:s3cret@db/x' };
  expect(new Masker({ params }).log(`${JSON.stringify(params.a)} ${encodeURIComponent(params.a)} s3cret`)).toBe(
    '"***" *** ***',
  );
});

test.each([
  ['tokens', 'first1, second2', 'first1 second2', '*** ***'],
  ['basicAuthSecret', 'svc:hunter', 'pw hunter', 'pw ***'],
  ['emails', 'ann@a.org bo@b.org', 'to bo@b.org', 'to ***'],
  ['names', '["anna","bert"]', 'bert', '***'],
  ['db', 'Password="ab;c d";Port=1', 'as ab;c d.', 'as ***.'],
  ['title', 'sales report', 'the report', 'the report'],
  ['years', '2025,2026', 'day=2026-01-31', 'day=2026-01-31'],
])('with -D %s=%s, the log "%s" is shown as "%s"', (name, value, log, shown) => {
  expect(new Masker({ params: { [name]: value } }).log(log)).toBe(shown);
});

test('a hidden value leaves a log line by line, in a query, and once it is decoded', () => {
  const params = { pem: `${'A'.repeat(64)}\n${'B'.repeat(64)}\n`, a: 'k/a+b= c', url: 'db://u:pw%40x@h' };
  const logged = [inspect(params), new URLSearchParams({ k: params.a }), 'pw@x'].join();
  expect(new Masker({ params }).log(logged)).not.toMatch(/AAAA|BBBB|k%2Fa|pw.x/);
});

test.each([
  ['login', 'ann:hunter', { hidesTexts: true, hidesValues: false }],
  ['country', 'FR', { hidesTexts: false, hidesValues: false }],
  ['pin', '123', { hidesTexts: true, hidesValues: true }],
  ['mapreduce.map.env', 'AWS_SHARED_CREDENTIALS_FILE=/etc/aws', { hidesTexts: false, hidesValues: false }],
  ['mapreduce.map.env', 'TZ=UTC,RATE=2', { hidesTexts: false, hidesValues: false }],
  ['mapreduce.map.env', 'TZ=UTC,LOGIN=hunter', { hidesTexts: true, hidesValues: false }],
  ['stream.addenvironment.LOGIN', 'hunter', { hidesTexts: true, hidesValues: false }],
  ['stream.addenvironment.LC_ALL', 'en_US.UTF-8', { hidesTexts: false, hidesValues: false }],
  ['mapreduce.map.env', 'API_TOKEN=hunter', { hidesTexts: true, hidesValues: true }],
])('with -D %s=%s, a run distrusts what its job says: %o', (name, value, distrust) => {
  expect(distrustOf(false, secretsIn({ [name]: value }), () => false)).toEqual(distrust);
});
