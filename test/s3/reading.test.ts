import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { listInputs } from '../../src/run/files/listing/list-inputs.js';
import { S3Store } from '../../src/run/files/s3/s3-store.js';
import { jobFile, NO_UBER, splitSize, total } from '../support/project.js';
import { bucketProject, holdBack } from './bucket.js';
import { PASSING_FAULTS } from './proxy.js';
import { REGION } from './server.js';

const COPY = { 'job.ts': jobFile('map: (line, ctx) => ctx.emit(line)') };
const numbers = (count) => Array.from({ length: count }, (_, number) => `${number}\n`).join('');
const textOf = (parts) => Object.values(parts).join('');

test('folders and patterns follow the rules of the local disk', async () => {
  const names = ['in/a.txt', 'in/a/1', 'in/b c+d%20é&<.txt', 'in/deep/er/x.txt', 'in/_hidden/x', 'in/.x', 'inner/x'];
  const files = Object.fromEntries(names.map((name) => [name, name]));
  const { url, folder } = await bucketProject({ ...files, 'in/empty/': '' }, files);
  const listed = async (path, root) => (await listInputs([path])).files.map(({ path }) => path.slice(root.length));
  for (const input of [
    'in',
    'in/',
    'in/*',
    'in/**/*.txt',
    'in/{a,deep/er}/*',
    'in*/x',
    'in/*/',
    names[2],
    'in/a/../a',
  ]) {
    const local = await listed(`${folder.path()}/${input}`, `${folder.path()}/`);
    expect([input, await listed(url(input), url())]).toEqual([input, local]);
    expect(local).not.toEqual([]);
  }
  expect(await listed(url(`in/{${'a.txt,'.repeat(200)}a}`), url())).toEqual(['in/a/1', 'in/a.txt']);
  expect(await listed(url('in/a\\.t?t'), url())).toEqual(['in/a.txt']);
  expect(await listed(url('in/empty'), url())).toEqual([]);
  await expect(listInputs([url('i')])).rejects.toThrow('does not exist');
  await expect(listInputs([url('in/*.csv')])).rejects.toThrow('matches no file');
});

test('a listing is paged, and takes no request for each folder', async () => {
  const keys = Array.from({ length: 1010 }, (_, number) => `in/${String(number).padStart(4, '0')}/data`);
  const { url, proxy } = await bucketProject(Object.fromEntries(keys.map((key) => [key, 'x'])));
  expect((await listInputs([url('in')])).files.map(({ path }) => path)).toEqual(keys.map(url));
  expect(proxy.requests.length).toBeLessThan(6);
  const store = new S3Store();
  expect(await store.list(url('in'))).toHaveLength(1010);
  expect({ ...store.counts }).toMatchObject({ READ_OPS: 2, LARGE_READ_OPS: 1 });
});

test.each(PASSING_FAULTS)('each kind of request gets past a %s', async (fault) => {
  const content = randomBytes(9 * 2 ** 20);
  const { url, proxy, folder, pending } = await bucketProject({}, { content });
  const store = new S3Store();
  const struck = new Set();
  proxy.meddle = ({ operation }) => !struck.has(operation) && struck.add(operation) && fault;
  await store.tryUploading(url('out'), 'big');
  const [upload] = await store.uploadPending([{ localPath: folder.path('content'), url: url('out/big'), mark: 'a' }]);
  expect([upload.tags.length, await store.isPending(url('out/big'), upload)]).toEqual([2, true]);
  expect(await store.stat(url('out/big'))).toBeUndefined();
  expect(await store.complete(url('out/big'), upload)).toBe(true);
  await store.download(url('out/big'), folder.path('copy'));
  expect(readFileSync(folder.path('copy')).equals(content)).toBe(true);
  await store.save(url('out/note'), 'some text');
  expect((await store.load(url('out/note'))).text).toBe('some text');
  await store.delete(url('out/note'));
  expect(await store.namesBelow(url('out'))).toEqual(['big']);
  await store.abortUploads(url('out'), new Set(['big']), async () => {});
  expect([struck.size, await pending()]).toEqual([12, []]);
  expect({ ...store.counts }).toMatchObject({ BYTES_READ: content.length, BYTES_WRITTEN: content.length });
});

test('a fault that does not pass ends in an error', async () => {
  const { url, proxy } = await bucketProject({ in: 'x' });
  vi.stubEnv('AWS_MAX_ATTEMPTS', '3');
  proxy.meddle = () => '503';
  await expect(new S3Store().load(url('in'))).rejects.toThrow(
    `Cannot read ${url('in')}: the server answered 503 SlowDown.`,
  );
  expect(proxy.requests).toHaveLength(3);
});

test('a job reads splits, archives and side files, and counts what it moves', async () => {
  const job = jobFile(
    `async beforeMap(ctx) { for await (const line of ctx.read('side', lines())) tag += line; },
     map: (line, ctx) => ctx.emit(tag + line)`,
    `let tag = '';`,
  );
  const objects = {
    'in/a': numbers(3000),
    'in/b.gz': gzipSync('last\n'),
    'in/c': '',
    'side/1': 'x',
    'side/sub/2': 'y',
  };
  const { run, url, below, proxy } = await bucketProject(objects, { 'job.ts': job });
  const { report, stderr } = await run(['--file', `side=${url('side')}`, ...splitSize(5000)]);
  const output = textOf(await below());
  expect(output).toBe(`${numbers(3000)}last\n`.replace(/^(?=.)/gm, 'xy'));
  expect(total(report, 'S3_BYTES_WRITTEN')).toBe(output.length);
  expect(total(report, 'S3_BYTES_READ')).toBeGreaterThanOrEqual(total(report, 'BYTES_READ'));
  // For each task: its list of names, and the start and the one piece of its upload.
  expect(total(report, 'S3_WRITE_OPS')).toBe(3 * report.tasks.length);
  expect(total(report, 'S3_READ_OPS')).toBeGreaterThan(3);
  expect(proxy.requests.filter(({ operation, headers }) => operation === 'read' && !headers['if-match'])).toEqual([]);
  expect(stderr).not.toContain('Warning');
});

test('a worker that has reached S3 serves further attempts', async () => {
  const { run, below } = await bucketProject(
    { in: numbers(3000) },
    { 'job.ts': jobFile('map() {}, afterMap: (ctx) => ctx.emit(process.pid)') },
  );
  await run([...splitSize(3000), ...NO_UBER, '--workers', '1']);
  const workers = textOf(await below())
    .trim()
    .split('\n');
  expect([workers.length, new Set(workers).size]).toEqual([5, 1]);
});

test('a Streaming job reads and writes S3', async () => {
  const { folder, url, below } = await bucketProject({ in: 'b\na\n', 'code/up': '#!/bin/sh\ntr a-z A-Z\n' });
  await folder.cli(
    'streaming',
    '-input',
    url('in'),
    '-output',
    url('out'),
    '-files',
    url('code/up'),
    '-mapper',
    'up',
    '-reducer',
    'cat',
  );
  expect(await below()).toEqual({ _SUCCESS: '', 'part-00000': 'A\t\nB\t\n' });
});

test('an object that is replaced under a job fails it, and no task reads the new one', async () => {
  const { start, put, proxy, below, url } = await bucketProject({ in: numbers(3000) }, COPY);
  const held = holdBack(proxy, ({ operation }) => operation === 'upload');
  const { ended } = start([...splitSize(5000), ...NO_UBER, '--workers', '1']);
  const { release } = await held;
  await put('in', numbers(3000).replaceAll('1', '2'));
  release();
  const { report } = await ended;
  expect(report.error).toMatchObject({
    code: 'INPUT_CHANGED',
    message: `${url('in')} changed while the job was running.`,
  });
  expect(report.tasks.flatMap(({ attempts }) => attempts.map(({ state }) => state))).toEqual(['SUCCEEDED', 'FAILED']);
  expect(await below()).toEqual({});
});

test('the endpoint, the region and the credentials can come from a profile', async () => {
  const { run, folder, below, proxy } = await bucketProject({ in: 'x\n' }, COPY);
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret } = process.env;
  folder.write('config', `[profile p]\nregion = ${REGION}\nendpoint_url = ${proxy.endpoint}\n`);
  folder.write('credentials', `[p]\naws_access_key_id = ${id}\naws_secret_access_key = ${secret}\n`);
  for (const name of ['ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'REGION', 'ENDPOINT_URL'])
    vi.stubEnv(`AWS_${name}`, undefined);
  vi.stubEnv('AWS_PROFILE', 'p');
  vi.stubEnv('AWS_CONFIG_FILE', folder.path('config'));
  vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', folder.path('credentials'));
  // This sends nothing, so a wrong endpoint ends the test before a request can leave the machine.
  expect(await new S3Store().location()).toEqual({ AWS_REGION: REGION, AWS_ENDPOINT_URL_S3: proxy.endpoint });
  await run();
  expect(textOf(await below())).toBe('x\n');
});

test('what keeps a run from S3 is named, and no credential is shown or stored', async () => {
  const { run, url, name, folder, proxy, credentialsFor, below } = await bucketProject({ 'in/a': 'x\n' }, COPY);
  const allow = (Action, resource, Condition?) => ({
    Effect: 'Allow',
    Action,
    Resource: `arn:aws:s3:::${resource}`,
    Condition,
  });
  const elsewhere = await credentialsFor([allow('s3:*', 'other/*')]);
  const readOnly = await credentialsFor([allow('s3:GetObject', `${name}/*`), allow('s3:ListBucket', name)]);
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret } = process.env;
  const cases = [
    ['no AWS credentials were found', { env: { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined } }],
    ['does not accept the credentials (SignatureDoesNotMatch)', { env: { AWS_SECRET_ACCESS_KEY: `${secret}x` } }],
    [`is in the region ${REGION}, not in us-west-2. Set AWS_REGION=${REGION}.`, { env: { AWS_REGION: 'us-west-2' } }],
    [`Cannot list ${url('out')}: access is denied`, { env: elsewhere }],
    [`Cannot write ${url('out/_maptally/claim')}: access is denied`, { env: readOnly }],
    ['the bucket does not exist', { input: ['s3://no-such-bucket/in'] }],
    ['must start with the name of a bucket', { input: [`s3://${id}:${secret}@${name}/in`] }],
    ['without a user or a password', { env: { AWS_ENDPOINT_URL: proxy.endpoint.replace('//', `//${id}:${secret}@`) } }],
  ];
  let shown = '';
  for (const [problem, options] of cases) {
    const { status, report, stdout, stderr } = await run([], options);
    expect([status, `${report.error.message} ${report.error.advice}`]).toEqual([2, expect.stringContaining(problem)]);
    shown += stdout + stderr;
  }

  // These are the rights that the manual lists.
  const narrow = await credentialsFor([
    allow('s3:ListBucket', name, { StringLike: { 's3:prefix': ['in/*', 'out/*'] } }),
    allow('s3:ListBucketMultipartUploads', name),
    allow('s3:GetObject', `${name}/in/*`),
    allow(
      ['GetObject', 'PutObject', 'DeleteObject', 'AbortMultipartUpload', 'ListMultipartUploadParts'].map(
        (verb) => `s3:${verb}`,
      ),
      `${name}/out/*`,
    ),
  ]);
  for (const flags of [[], ['--overwrite']]) {
    const { report, stdout, stderr } = await run(flags, { env: narrow });
    expect([report.error, report.warnings]).toEqual([undefined, []]);
    shown += stdout + stderr;
  }
  const again = await run([], { env: narrow, input: [url('out/part-*')], output: 'local' });
  expect([again.report.error, folder.parts('local'), textOf(await below())]).toEqual([undefined, ['x\n'], 'x\n']);

  const stored = readdirSync(folder.path('.home'), { recursive: true, withFileTypes: true }).filter((one) =>
    one.isFile(),
  );
  expect(stored).not.toEqual([]);
  for (const file of stored) shown += readFileSync(`${file.parentPath}/${file.name}`, 'latin1');
  const secrets = [id, secret, ...[elsewhere, readOnly, narrow].flatMap(Object.values)];
  expect(secrets.filter((one) => shown.includes(one))).toEqual([]);
});

test("Amazon's redirect to another region names that region", async () => {
  const { url, proxy } = await bucketProject();
  proxy.meddle = () => ({ status: 301, code: 'PermanentRedirect', headers: { 'x-amz-bucket-region': 'ap-south-1' } });
  await expect(listInputs([url('in')])).rejects.toThrow('Set AWS_REGION=ap-south-1.');
});

test('a key that is denied counts as absent only if a listing shows that it is', async () => {
  const { url, proxy } = await bucketProject({ there: 'x', 'missing-not': 'x' });
  proxy.meddle = ({ operation }) => operation !== 'list' && { status: 403, code: 'AccessDenied' };
  const store = new S3Store();
  expect([await store.stat(url('missing')), await store.load(url('missing'))]).toEqual([undefined, undefined]);
  await expect(store.stat(url('there'))).rejects.toThrow('access is denied');
  await expect(store.load(url('there'))).rejects.toThrow('access is denied');
});

test('a run that names no s3:// path does not load the SDK', async () => {
  const spy = `process.on('exit', () => Object.keys(require.cache).some((path) => path.includes('@aws-sdk')) && require('fs').appendFileSync('loaded', 'x'));`;
  const { run, folder } = await bucketProject({ in: 'x\n' }, { ...COPY, in: 'x\n', 'spy.cjs': spy });
  const env = { NODE_OPTIONS: '--require ./spy.cjs' };
  expect([(await run([], { env, input: ['in'], output: 'a' })).status, folder.exists('loaded')]).toEqual([0, false]);
  expect([(await run([], { env, output: 'b' })).status, folder.exists('loaded')]).toEqual([0, true]);
});

test('profile and try read a bucket', async () => {
  const { url, folder } = await bucketProject({
    'in/a.csv.gz': gzipSync('shop,n\na,1\na,2\n'),
    'in/b.csv': 'shop,n\nb,\n',
  });
  const { stdout, stderr } = await folder.cli('profile', url('in'), '--json', '--job', 'job.ts');
  expect(JSON.parse(stdout).profile?.columns[1], stderr).toMatchObject({ name: 'n', empty: 1, min: 1, max: 2 });
  expect((await folder.cli('try', 'job.ts', url('in'), '--limit', '1')).stdout).toContain('{"records":1,"least":1');
});

test("a table with a log is refused by any way in, and EMR's marks are passed over", async () => {
  const tables = {
    't/_delta_log/0.json': '{}',
    't/day=1/a': 'a',
    'i/metadata/v1.metadata.json': '{}',
    'i/data/a': 'a',
  };
  const { url } = await bucketProject({ ...tables, 'emr/day=1_$folder$': '', 'emr/day=1/a': 'a' }, {});
  for (const input of ['t', 't/day=1', 't/*/a', 't/day=1/a', 'i', 'i/data/a'])
    await expect(listInputs([url(input)]), input).rejects.toThrow(/is (a Delta|an Iceberg) table/);
  expect((await listInputs([url('emr')])).files).toMatchObject([{ path: url('emr/day=1/a') }]);
});

test('the copy of a side file keeps the partition that it lies in', async () => {
  const map = `async map(_, ctx) { for await (const row of ctx.read('side', jsonl())) ctx.emit(row); }`;
  const { url, folder } = await bucketProject(
    { 't/day=1/shop=a/part': '{"n":1}\n' },
    { 'job.ts': jobFile(map), in: 'x\n' },
  );
  const { output } = await folder.run(['--file', `side=${url('t/day=1/shop=a/part')}`]);
  expect(JSON.parse(output)).toEqual({ n: 1, day: '1', shop: 'a' });
});
