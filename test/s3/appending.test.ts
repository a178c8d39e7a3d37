import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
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
