import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { jobFile } from '../support/project.js';
import { bucketProject } from './bucket.js';

test('an object that is uploaded again, compressed or moved is not new, and is read only once more', async () => {
  const { run, put, below, sdk, name, proxy } = await bucketProject(
    { 'in/a': 'one\n', 'in/b': 'two\n', 'in/c': 'three\n' },
    { 'job.ts': jobFile('map: (line, ctx) => ctx.emit(line)') },
  );
  await run(['--append']);
  // An upload in pieces has another ETag, as has each upload under KMS.
  const again = { Bucket: name, Key: 'in/a' };
  const { UploadId } = await sdk.createMultipartUpload(again);
  const { ETag } = await sdk.uploadPart({ ...again, UploadId, PartNumber: 1, Body: Buffer.from('one\n') });
  await sdk.completeMultipartUpload({ ...again, UploadId, MultipartUpload: { Parts: [{ ETag, PartNumber: 1 }] } });
  await put('in/b.gz', gzipSync('two\n'));
  await put('in/done/c', 'three\n');
  for (const Key of ['in/b', 'in/c']) await sdk.deleteObject({ Bucket: name, Key });
  await put('in/d', 'four\n');
  await run(['--append']);
  const parts = Object.entries(await below()).filter(([key]) => key.startsWith('part-'));
  expect(parts.map(([, text]) => text).join('')).toBe('one\ntwo\nthree\nfour\n');

  const before = proxy.requests.length;
  expect((await run(['--append'])).report.nothingNew).toBe(true);
  expect(
    proxy.requests
      .slice(before)
      .filter(({ operation, key }) => ['get', 'read'].includes(operation) && /^in\//.test(key)),
  ).toEqual([]);

  await put('in/e', 'four\n');
  expect((await run(['--append'])).stderr).toContain('has the same records');
  await put(`out/${parts[0][0]}`, '');
  expect((await run(['--append'])).stderr).toContain('has 0 bytes and not');
  await sdk.deleteObject({ Bucket: name, Key: `out/${parts[0][0]}` });
  expect((await run(['--append'])).stderr).toContain('is missing');
});

test('the first batch of a job with a mask takes the place of a list of version 1', async () => {
  const job = jobFile("mask: () => '***', map: (line, ctx) => void (line === 'B0' && ctx.emit(line))");
  const numbered = (mark, from, count) => Array.from({ length: count }, (_, at) => `${mark}${from + at}\n`).join('');
  const { run, put, below, name } = await bucketProject({ 'in/b': numbered('B', 0, 20_000) }, { 'job.ts': job });
  const files = [{ path: `s3://${name}/in/email=ann/a`, bytes: 4, modifiedAt: 1, version: '4:0123-1' }];
  await put('out/_batches/00000/inputs.json', JSON.stringify({ version: 1, run: 'job_1_0001', nextPart: 1, files }));
  await put('out/part-m-00000', 'A\n');
  await put('out/_SUCCESS', '');
  vi.stubEnv('MAPTALLY_APPEND_KEY', '5'.repeat(32));
  onTestFinished(() => void vi.unstubAllEnvs());
  await run(['--append']);
  const objects = await below();
  expect(objects).toMatchObject({ 'part-m-00000': 'A\n', 'part-m-00001': 'B0\n' });
  expect(JSON.stringify(objects)).not.toContain('email=ann');

  await put('in/c', numbered('C', 0, 9000) + numbered('B', 9000, 100) + numbered('D', 0, 9000));
  expect((await run(['--append'])).stderr).toContain('has many records of');
});

test('a job with a mask needs a key for its list, and no batch goes beside parts with a KMS key of their own', async () => {
  const job = jobFile("input: csv(), mask: ['card'], map: (row, ctx) => ctx.emit(row.get('shop'))");
  const { run, put, below, proxy } = await bucketProject({ 'in/a': 'shop,card\nA,4111\n' }, { 'job.ts': job });
  expect((await run(['--append'])).stderr).toContain('Set MAPTALLY_APPEND_KEY');
  vi.stubEnv('MAPTALLY_APPEND_KEY', '5'.repeat(32));
  onTestFinished(() => void vi.unstubAllEnvs());
  await run(['--append']);
  await put('in/b', 'shop,card\nB,4222\n');
  await run(['--append']);
  const objects = await below();
  expect(objects).toMatchObject({ 'part-m-00000': 'A\n', 'part-m-00001': 'B\n' });
  expect(JSON.stringify(objects)).not.toContain('sha256');

  await put('in/c', 'shop,card\nC,4333\n');
  const headers = { 'x-amz-server-side-encryption-aws-kms-key-id': 'payroll' };
  proxy.meddle = ({ operation, key }) => operation === 'head' && key.includes('part-') && { status: 200, headers };
  expect((await run(['--append'])).stderr).toContain('another KMS key');
});
