import { expect, test, vi } from 'vitest';
import { listInputs } from '../../src/run/files/listing/list-inputs.js';
import { ManifestCommitter } from '../../src/run/files/publishing/manifest/manifest-committer.js';
import { uploadParts } from '../../src/run/files/publishing/manifest/staging.js';
import { S3Store } from '../../src/run/files/s3/s3-store.js';
import { jobFile, NO_UBER, splitSize } from '../support/project.js';
import { bucketProject, holdBack, killAt } from './bucket.js';

const JOB = {
  'job.ts': jobFile(`
    outputs: { days: jsonl({ partitionBy: ['day'] }), none: lines() },
    map(line, ctx) {
      if (line === 'bad') throw new Error('bad');
      ctx.write('days', { day: line, n: 1 });
    }`),
};
const part = (day) => `days/day=${day}/part-m-00000`;
const ROW = '{"n":1}\n';
const NEW = { _SUCCESS: '', [part('a')]: ROW, [part('b')]: ROW, 'none/': '' };
const OLD = { _SUCCESS: '', [part('a')]: 'old', [part('z')]: 'old', 'gone/': '' };
const inOut = (parts) => Object.fromEntries(Object.entries(parts).map(([name, text]) => [`out/${name}`, text]));
const visible = (objects) => Object.keys(objects).filter((name) => !name.startsWith('_maptally/'));
const at =
  (wanted, end = '') =>
  ({ operation, key }) =>
    operation === wanted && key.endsWith(end);

test('an output appears only at the end, with _SUCCESS last, and --overwrite removes the old parts after that is whole', async () => {
  const { start, run, proxy, below, pending } = await bucketProject({ in: 'a\nb\n', ...inOut(OLD) }, JOB);
  expect((await run()).report.error.message).toContain('already exists');
  expect(proxy.requests.filter(({ operation }) => operation !== 'list')).toEqual([]);

  const held = holdBack(proxy, at('put', '/manifest'));
  const { ended } = start(['--overwrite']);
  const { release } = await held;
  const meanwhile = await below();
  expect([meanwhile, visible(meanwhile).sort()]).toMatchObject([OLD, Object.keys(OLD).sort()]);
  expect((await pending()).sort()).toEqual([`out/${part('a')}`, `out/${part('b')}`]);
  proxy.requests.length = 0;
  release();
  expect([(await ended).status, await below(), await pending()]).toEqual([0, NEW, []]);
  const changes = proxy.requests.filter(
    ({ operation, key }) => /put|delete|complete/.test(operation) && !key.includes('/_maptally/'),
  );
  expect(changes.map(({ operation, key }) => (key.endsWith('_SUCCESS') ? `${operation} _SUCCESS` : operation))).toEqual(
    [...['delete _SUCCESS', 'complete', 'complete', 'delete', 'delete', 'put', 'put _SUCCESS']],
  );
});

test('a job that fails, fails a check or is interrupted leaves no part and no upload', async () => {
  const { start, run, proxy, below, pending, put } = await bucketProject({ in: 'a\nb\nbad\n', ...inOut(OLD) }, JOB);
  const flags = ['--overwrite', ...splitSize(2), ...NO_UBER, '--workers', '1', '-D', 'mapreduce.map.maxattempts=1'];
  async function expectUntouched({ report }, code) {
    expect([report.error.code, await below(), await pending()]).toEqual([code, OLD, []]);
    expect(proxy.requests.splice(0).some(at('upload'))).toBe(true);
  }
  await expectUntouched(await run(flags), 'JOB_THREW');
  await put('in', 'a\nb\n');
  await expectUntouched(await run([...flags, '--check', 'Outputs.days > 5']), 'CHECK_FAILED');
  const held = holdBack(proxy, at('upload'));
  const { child, ended } = start(flags);
  await held;
  child.kill('SIGINT');
  await expectUntouched(await ended, 'KILLED');
});

test('of two runs that race, one wins', async () => {
  const { start, url, below, pending, proxy } = await bucketProject({ in: 'a\nb\n', other: 'c\n' }, JOB);
  // Both have seen that there is no claim before either writes one.
  const waiting = [];
  proxy.meddle = (request) =>
    at('put', '/claim')(request) &&
    waiting.length < 2 &&
    new Promise((go) => waiting.push(go) === 2 && waiting.map((one) => one()));
  const ends = await Promise.all(['in', 'other'].map((input) => start(['--overwrite'], { input: [url(input)] }).ended));
  const winner = ends.findIndex(({ status }) => status === 0);
  expect(ends[1 - winner].report.error.message).toBe(`Another run is writing to ${url('out')}.`);
  expect([await below(), await pending()]).toEqual([
    winner === 0 ? NEW : { _SUCCESS: '', [part('c')]: ROW, 'none/': '' },
    [],
  ]);
});

test.each([
  ['an attempt uploads', at('upload'), OLD],
  ['it removes _SUCCESS', at('delete', '_SUCCESS'), OLD],
  ['it completes the uploads', at('complete', part('b')), NEW, 'half'],
  ['it writes _SUCCESS', at('put', '_SUCCESS'), NEW, 'half'],
  ['it clears up', at('delete', 'claim'), NEW],
])('if the driver dies as %s, the next run leaves a whole output', async (_when, point, expected, half?) => {
  const { start, run, proxy, below, pending, url } = await bucketProject({ in: 'a\nb\n', ...inOut(OLD) }, JOB);
  expect(await killAt(proxy, start(['--overwrite']), point)).toBe(true);
  for (const input of ['out', 'out/days', `out/${part('a')}`, 'o*/days/*/part-*', '**/part-*']) {
    const outcome = await listInputs([url(input)]).then(
      () => 'read',
      ({ problem }) => problem,
    );
    expect([input, outcome]).toEqual([
      input,
      half ? `${url('out')} is an output that is not wholly published.` : 'read',
    ]);
  }
  expect((await run()).report.error.message).toContain('already exists');
  expect([await below(), await pending()]).toEqual([expected, []]);
});

/** A run without its processes. Its one attempt has uploaded the parts of NEW. */
async function staged({ url, folder }, options = {}) {
  const store = new S3Store();
  const committer = new ManifestCommitter(store, url('out'), { scratch: folder.path(), overwrite: true, ...options });
  await committer.prepare().catch((error) =>
    committer
      .discard()
      .catch(() => {})
      .then(() => Promise.reject(error)),
  );
  folder.write('part', ROW);
  const parts = ['a', 'b'].map((day) => ({ path: '', name: part(day), localPath: folder.path('part') }));
  const files = await uploadParts(store, { staging: committer.staging, attempt: crypto.randomUUID() }, parts);
  return { publish: () => committer.publish(files, ['days', 'none']), discard: () => committer.discard() };
}

const DENIED = { status: 403, code: 'AccessDenied' };

test('--overwrite replaces nothing but an output', async () => {
  for (const [objects, problem] of [
    [inOut({ ...OLD, 'days/notes.txt': 'x' }), 'holds "days/notes.txt"'],
    [inOut({ [part('a')]: 'x' }), 'has no _SUCCESS file'],
    [{ out: 'x' }, 'is not a folder'],
  ])
    await expect(staged(await bucketProject(objects))).rejects.toThrow(problem);

  const bucket = await bucketProject();
  const run = await staged(bucket);
  await expect(listInputs([bucket.url('out')])).rejects.toThrow('not wholly published');
  await bucket.put('out/notes.txt', 'x');
  await expect(run.publish()).rejects.toMatchObject({ code: 'OUTPUT_TAKEN' });
  await run.discard();
  expect([await bucket.below(), await bucket.pending()]).toEqual([{ 'notes.txt': 'x' }, []]);
});

test('an output may not hold the input, but may have its path in another bucket', async () => {
  const other = await bucketProject({ 'out/in': 'a\nb\n' });
  const { run, url, below } = await bucketProject(inOut(OLD), JOB);
  expect((await run(['--overwrite'], { input: [url('out/days')] })).report.error.message).toContain('holds the input');
  await run(['--overwrite'], { input: [other.url('out')] });
  expect(await below()).toEqual(NEW);
});

test('an upload that is gone costs no old part, and leaves no new one', async () => {
  for (const old of [OLD, {}]) {
    const bucket = await bucketProject(inOut(old));
    const run = await staged(bucket);
    const [upload] = await bucket.uploads();
    await bucket.sdk.abortMultipartUpload({ Bucket: bucket.name, ...upload });
    await expect(run.publish()).rejects.toThrow('Something aborted an upload');
    await run.discard();
    expect([await bucket.below(), await bucket.pending()]).toEqual([old, []]);
  }
});

test('what a run cannot finish is finished by the next, or replaced if its uploads are gone', async () => {
  for (const areGone of [false, true]) {
    const bucket = await bucketProject(inOut(OLD));
    const first = await staged(bucket);
    bucket.proxy.meddle = (request) => at('complete', part('b'))(request) && DENIED;
    await expect(first.publish()).rejects.toThrow('day=…/part-m-00000: access is denied');
    await expect(first.discard()).rejects.toThrow('is half published');
    bucket.proxy.meddle = undefined;
    if (areGone) await bucket.abortPending();
    await expect(staged(bucket, { overwrite: false })).rejects.toThrow(areGone ? 'Add --overwrite' : 'already exists');
    if (areGone) {
      await expect(listInputs([bucket.url('out')])).rejects.toThrow('not wholly published');
      await expect((await staged(bucket)).discard()).rejects.toThrow('is half published');
      expect(await bucket.pending()).toEqual([]);
      const last = await staged(bucket);
      await last.publish().finally(last.discard);
    }
    expect([await bucket.below(), await bucket.pending()]).toEqual([NEW, []]);
  }
});

test('a claim is respected while it is renewed, and taken once it is not', async () => {
  const bucket = await bucketProject();
  const first = await staged(bucket, { leaseMs: 600 });
  await expect(staged(bucket)).rejects.toThrow('Another run is writing');
  await first.discard();

  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const suspended = await staged(bucket, { leaseMs: 300 }).finally(() => vi.useRealTimers());
  const next = await staged(bucket, { leaseMs: 300 });
  await expect(suspended.publish()).rejects.toMatchObject({ code: 'OUTPUT_TAKEN' });
  await suspended.discard();
  await next.publish().finally(next.discard);
  expect([await bucket.below(), await bucket.pending()]).toEqual([NEW, []]);
});

test('where uploads are listed by prefix, as Amazon does, it pages through them and aborts only its own', async () => {
  const bucket = await bucketProject();
  const { sdk, name: Bucket, proxy } = bucket;
  await sdk.createMultipartUpload({ Bucket, Key: 'out/another-tool' });
  const prefixes = new Set();
  proxy.meddle = async ({ operation, query }) => {
    if (operation !== 'list uploads') return undefined;
    prefixes.add(query.get('prefix'));
    const [next, ...more] = (await bucket.uploads())
      .filter(({ Key }) => Key.startsWith(query.get('prefix')) && Key > (query.get('key-marker') ?? ''))
      .sort((a, b) => (a.Key < b.Key ? -1 : 1));
    const [key, id] = [encodeURIComponent(next.Key), next.UploadId];
    const body = `<ListMultipartUploadsResult><EncodingType>url</EncodingType><IsTruncated>${more.length > 0}</IsTruncated>
      <NextKeyMarker>${key}</NextKeyMarker><NextUploadIdMarker>${id}</NextUploadIdMarker>
      <Upload><Key>${key}</Key><UploadId>${id}</UploadId></Upload></ListMultipartUploadsResult>`;
    return { status: 200, body };
  };
  await (await staged(bucket)).discard();
  expect([[...prefixes], await bucket.pending()]).toEqual([['out/'], ['out/another-tool']]);
});

test.each([
  { header: 'if-none-match', status: undefined },
  { header: 'if-match', status: undefined },
  { header: 'if-none-match', status: 501 },
])('a server that ignores or refuses a condition is refused: %o', async ({ header, status }) => {
  const bucket = await bucketProject({ in: 'a\n' }, JOB);
  bucket.proxy.meddle = ({ operation, headers }) => {
    if (operation !== 'put' || !headers[header]) return undefined;
    // The first claim is really written.
    const isFirst = bucket.proxy.requests.filter((request) => request.operation === 'put').length === 1;
    return status ? { status, code: 'NotImplemented' } : !isFirst && { status: 200 };
  };
  expect((await bucket.run()).report.error.message).toContain('does not honour conditional writes');
  expect(await bucket.below()).toEqual({});
});

test("--overwrite does not put parts that had a KMS key of their own under the bucket's", async () => {
  const { run, proxy, below } = await bucketProject({ in: 'a\nb\n', ...inOut(OLD) }, JOB);
  const withKeys =
    (usual) =>
    ({ operation, key }) =>
      operation === 'head' &&
      key.startsWith('out/') && {
        status: 200,
        headers: { 'x-amz-server-side-encryption-aws-kms-key-id': key.includes('part-') ? 'payroll' : usual },
      };
  proxy.meddle = withKeys('everyone');
  expect((await run(['--overwrite'])).report.error.message).toContain('another KMS key');
  expect(await below()).toEqual(OLD);
  proxy.meddle = withKeys('payroll');
  await run(['--overwrite']);
  expect(await below()).toEqual(NEW);
});

test('an output that is replaced while it is listed is not read as a mix', async () => {
  const bucket = await bucketProject(inOut(OLD));
  const run = await staged(bucket);
  // The pattern's walk has seen the old partitions, and has yet to look into them.
  let lists = 0;
  const held = holdBack(bucket.proxy, ({ operation }) => operation === 'list' && ++lists === 5);
  const listing = listInputs([bucket.url('out/days/*/part-*')]);
  const { release } = await held;
  await run.publish().finally(run.discard);
  release();
  expect((await listing).files.map(({ path }) => path)).toEqual(
    ['a', 'b'].map((day) => bucket.url(`out/${part(day)}`)),
  );
});

test('a reducer that workers share uploads the parts of one worker', async () => {
  const fields = `map: (line, ctx) => ctx.emit(line, 1), reduce: (line, _, ctx) => ctx.emit({ line, day: line.at(-1) }),
    output: jsonl({ partitionBy: ['day'] })`;
  const lines = Array.from({ length: 30_000 }, (_, n) => `${n}\n`).join('');
  const { run, below, pending } = await bucketProject({ in: lines }, { 'job.ts': jobFile(fields) });
  const runOn = async (workers) => {
    const flags = ['--overwrite', ...NO_UBER, '-D', 'maptally.reduce.range.minbytes=1', '--workers', workers];
    const opened = (await run(flags)).report.counters['org.apache.hadoop.mapreduce.FileSystemCounter'].FILE_READ_OPS;
    return { opened: opened.reduce, left: { objects: await below(), pending: await pending() } };
  };
  const [one, three] = [await runOn('1'), await runOn('3')];
  expect(three.left).toEqual({ objects: one.left.objects, pending: [] });
  expect(three.opened).toBeGreaterThan(one.opened);
});
