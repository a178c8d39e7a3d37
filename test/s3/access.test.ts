import dns from 'node:dns';
import { expect, onTestFinished, test, vi } from 'vitest';
import { S3Store } from '../../src/run/files/s3/s3-store.js';
import { jobFile, NO_UBER } from '../support/project.js';
import { bucketProject } from './bucket.js';

const COPY = { 'job.ts': jobFile('map: (line, ctx) => ctx.emit(line)') };
const COPIED = { _SUCCESS: '', 'part-m-00000': 'x\n' };
const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

function makePublic({ sdk, name }, Action: string[]) {
  const Resource = [`arn:aws:s3:::${name}`, `arn:aws:s3:::${name}/*`];
  const Statement = [{ Effect: 'Allow', Principal: { AWS: ['*'] }, Action, Resource }];
  return sdk.putBucketPolicy({ Bucket: name, Policy: JSON.stringify({ Version: '2012-10-17', Statement }) });
}

test.each(['head', 'list', 'read', 'upload', 'complete'])(
  'a token that expires at the first %s gives way to the one in the renewed file',
  async (moment) => {
    const { run, folder, proxy, below, credentialsFor } = await bucketProject({ in: 'x\n' }, COPY);
    const all = [{ Effect: 'Allow', Action: 's3:*', Resource: 'arn:aws:s3:::*' }];
    const [first, second] = [await credentialsFor(all), await credentialsFor(all)];
    const save = (variables) => {
      const lines = Object.entries(variables).map(([name, value]) => `${name.toLowerCase()} = ${value}\n`);
      folder.write('credentials', `[default]\n${lines.join('')}`);
    };
    save(first);
    let hasExpired = false;
    proxy.meddle = ({ operation, headers }) => {
      if (!hasExpired && operation === moment) save(second);
      hasExpired ||= operation === moment;
      const isOld = headers.authorization.includes(first.AWS_ACCESS_KEY_ID);
      return hasExpired && isOld && { status: 400, code: 'ExpiredToken' };
    };
    const { report } = await run(NO_UBER, {
      env: { ...NO_KEYS, AWS_SHARED_CREDENTIALS_FILE: folder.path('credentials') },
    });
    expect({ hasExpired, error: report.error, output: await below() }).toEqual({ hasExpired: true, output: COPIED });
  },
);

test('a token that nothing renews is tried once', async () => {
  const { url, proxy } = await bucketProject();
  proxy.meddle = () => ({ status: 400, code: 'ExpiredToken' });
  await expect(new S3Store().load(url('a'))).rejects.toThrow('does not accept the credentials (ExpiredToken)');
  expect(proxy.requests).toHaveLength(1);
});

test('without credentials a public bucket is read, and never written to', async () => {
  const bucket = await bucketProject({ 'in/a': 'x\n' }, COPY);
  const { run, folder, url, below } = bucket;
  await makePublic(bucket, ['s3:GetObject']);
  await run([], { env: NO_KEYS, input: [url('in/a')], output: 'one' });
  await makePublic(bucket, ['s3:*']);
  await run([], { env: NO_KEYS, input: [url('in/*')], output: 'all' });
  expect({ one: folder.parts('one'), all: folder.parts('all') }).toEqual({ one: ['x\n'], all: ['x\n'] });
  expect((await run([], { env: NO_KEYS })).report.error.message).toContain('no AWS credentials were found');
  expect(await below()).toEqual({});
});

test('a half-published output is refused to a reader who may not list it', async () => {
  const bucket = await bucketProject({ 'table/_maptally/claim': '{}', 'table/a=1/part-m-00000': 'x\n' }, COPY);
  await makePublic(bucket, ['s3:GetObject']);
  const input = [bucket.url('table/a=1/part-m-00000')];
  expect((await bucket.run([], { env: NO_KEYS, input, output: 'local' })).report.error?.message).toContain(
    'not wholly published',
  );
});

test('credentials that appear after a search has found none are used', async () => {
  const { url, folder } = await bucketProject({ a: 'x' });
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret } = process.env;
  for (const name of Object.keys(NO_KEYS)) vi.stubEnv(name, undefined);
  vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', folder.path('credentials'));
  await expect(new S3Store().load(url('a'))).rejects.toThrow('no AWS credentials were found');
  folder.write('credentials', `[default]\naws_access_key_id = ${id}\naws_secret_access_key = ${secret}\n`);
  expect(await new S3Store().load(url('a'))).toMatchObject({ text: 'x' });
});

test("the action that a KMS key denies is named, without the server's other words", async () => {
  const { run, proxy } = await bucketProject({ in: 'x\n' }, COPY);
  const words = 'User: arn:aws:iam::1:user/ada is not authorized to perform: kms:GenerateDataKey on resource: key/7';
  const body = `<Error><Code>AccessDenied</Code><Message>${words}</Message></Error>`;
  proxy.meddle = ({ operation }) => operation === 'upload' && { status: 403, body };
  const { report, stdout } = await run();
  expect(report.error).toMatchObject({
    message: expect.stringContaining('access is denied to the action kms:GenerateDataKey'),
    advice: expect.stringContaining('kms:Decrypt'),
  });
  expect(stdout).not.toContain('user/ada');
});

test('a lookup that fails once is repeated', async () => {
  const { url, proxy } = await bucketProject({ a: 'x' });
  vi.stubEnv('AWS_ENDPOINT_URL', proxy.endpoint.replace('127.0.0.1', 'localhost'));
  const lookup = vi
    .spyOn(dns, 'lookup')
    .mockImplementation((_host, _options, done) => setImmediate(done, null, [{ address: '127.0.0.1', family: 4 }]))
    .mockImplementationOnce((_host, _options, done) =>
      setImmediate(done, Object.assign(new Error('getaddrinfo ENOTFOUND'), { code: 'ENOTFOUND' })),
    );
  onTestFinished(() => lookup.mockRestore());
  expect(await new S3Store().load(url('a'))).toMatchObject({ text: 'x' });
  expect(lookup).toHaveBeenCalledTimes(2);
});

test.each(['out', ''])('a directory bucket takes an output at "%s"', async (key) => {
  const bucket = await bucketProject({}, { ...COPY, in: 'x\n' });
  const [name, { sdk, proxy, folder }] = [`${bucket.name}--euw1-az1--x-s3`, bucket];
  // MinIO knows no sessions, so the proxy stands in for Amazon and passes the requests on without their signature.
  await makePublic(bucket, ['s3:*']);
  const session = `<CreateSessionResult><Credentials><SessionToken>t</SessionToken><SecretAccessKey>s</SecretAccessKey>
    <AccessKeyId>a</AccessKeyId><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></CreateSessionResult>`;
  proxy.meddle = (request) => {
    const { headers, query } = request;
    if (query.has('session')) return { status: 200, body: session };
    if (headers['content-md5']) return { status: 501, code: 'NotImplemented' };
    if (/[^/]$/.test(query.get('prefix') ?? '')) return { status: 400, code: 'InvalidRequest' };
    if (request.operation === 'upload' && !/^\w{64}$/.test(headers['x-amz-content-sha256'])) return { status: 400 };
    for (const header of ['authorization', 'x-amz-s3session-token']) delete headers[header];
    // At an IP address the SDK puts two slashes behind the name of such a bucket.
    request.path = request.path.replace(`${name}/`, bucket.name);
  };
  const { report } = await bucket.run([], { input: ['in'], output: `s3://${name}/${key}` });
  expect({ error: report.error, warnings: report.warnings }).toEqual({ warnings: [] });
  const { Contents } = await sdk.listObjectsV2({ Bucket: bucket.name });
  expect(Contents.map(({ Key }) => Key.split('/').at(-1))).toEqual(Object.keys(COPIED));
  await bucket.run([], { input: [`s3://${name}/${key}`], output: 'back' });
  expect(folder.parts('back')).toEqual(['x\n']);
});
