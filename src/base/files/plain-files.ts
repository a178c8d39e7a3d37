import { MaptallyError } from '../errors/maptally-error.js';
import { fewAtATime } from './few-at-a-time.js';
import type { FileSystem } from './file-system.js';
import { linkOrCopy } from './local-file-system.js';
import { isObjectStore, type ObjectStore } from './object-store.js';
import { childOf, isUrl, parentOf } from './paths.js';

// Files of our own that need no commit, on any file system.

/** Ends the name of a list of the uploads that are under way, so that those of a run that has died can be found. */
const UPLOADS = '.uploads';

/** Uploads local files, and completes each upload at once. */
export async function uploadWhole(
  store: ObjectStore,
  files: Parameters<ObjectStore['uploadPending']>[0],
): Promise<void> {
  const uploads = await store.uploadPending(files);
  await fewAtATime(files.entries(), async ([index, { url }]) => {
    if (!(await store.complete(url, uploads[index]!)))
      throw new MaptallyError('IO_FAILED', `Cannot write ${url}: its upload was aborted.`);
  });
}

/** Stores local files that nothing will write to again, in a folder that is private if the system has such. */
export async function putFiles(
  system: FileSystem | ObjectStore,
  folder: string,
  files: readonly { name: string; path: string }[],
): Promise<void> {
  if (isObjectStore(system)) {
    if (files.length === 0) return;
    const list = childOf(folder, files.at(-1)!.name + UPLOADS);
    await system.save(list, JSON.stringify(files.map(({ name }) => name)));
    const pending = files.map(({ name, path }) => ({ localPath: path, url: childOf(folder, name), mark: name }));
    await uploadWhole(system, pending);
    return system.delete(list);
  }
  await system.makeFolder(folder, 'private');
  await fewAtATime(files, async ({ name, path }) => {
    const to = childOf(folder, name);
    await (isUrl(to) ? system.upload(path, to, 'private') : linkOrCopy(path, to));
    await system.sync?.(to);
  });
  await system.sync?.(folder);
}

/** It need not exist. A list that `putFiles` has left takes its uploads with it. */
export async function removeFile(system: FileSystem | ObjectStore, path: string): Promise<void> {
  if (!isObjectStore(system)) return system.remove(path);
  const list = path.endsWith(UPLOADS) ? await system.load(path) : undefined;
  if (list) await system.abortUploads(parentOf(path), new Set(JSON.parse(list.text)), async () => {});
  await system.delete(path);
}
