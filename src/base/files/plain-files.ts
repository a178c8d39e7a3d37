import { fewAtATime } from './few-at-a-time.js';
import type { FileSystem } from './file-system.js';
import { linkOrCopy } from './local-file-system.js';
import { isObjectStore, type ObjectStore } from './object-store.js';
import { childOf, isUrl } from './paths.js';

// Files of our own that need no commit, on any file system.

/** Stores local files that nothing will write to again, in a folder that is private if the system has such. */
export async function putFiles(
  system: FileSystem | ObjectStore,
  folder: string,
  files: readonly { name: string; path: string }[],
): Promise<void> {
  if (isObjectStore(system)) {
    const pending = files.map(({ name, path }) => ({ localPath: path, url: childOf(folder, name), mark: name }));
    await fewAtATime((await system.uploadPending(pending)).entries(), async ([at, upload]) => {
      if (!(await system.complete(pending[at]!.url, upload)))
        throw new Error(`The upload to ${pending[at]!.url} is gone.`);
    });
    return;
  }
  await system.makeFolder(folder, 'private');
  await fewAtATime(files, async ({ name, path }) => {
    const to = childOf(folder, name);
    await (isUrl(to) ? system.upload(path, to, 'private') : linkOrCopy(path, to));
    await system.sync?.(to);
  });
  await system.sync?.(folder);
}

/** It need not exist. */
export const removeFile = (system: FileSystem | ObjectStore, path: string): Promise<void> =>
  isObjectStore(system) ? system.delete(path) : system.remove(path);
