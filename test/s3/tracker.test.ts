import { expect, test } from 'vitest';
import { useBrowser } from '../browser/browser.js';
import { WATCHED_FILES, WATCHED_OUTPUT, watchKillAndResume } from '../browser/watched-pipeline.js';
import { bucketProject } from './bucket.js';

const open = useBrowser();

test('a pipeline that publishes to S3 is watched, killed and resumed in a browser', async () => {
  const { folder, url, below, pending } = await bucketProject({}, WATCHED_FILES);
  await watchKillAndResume(open, folder, {
    flags: ['-o', url('out')],
    isPublished: async () => '_SUCCESS' in (await below()),
  });
  expect({ part: (await below())['part-r-00000'], pending: await pending(), left: folder.leftovers() }).toEqual({
    part: WATCHED_OUTPUT,
    pending: [],
    left: [],
  });
});
