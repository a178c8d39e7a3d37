import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { FileSource, FileSystem } from '../../../base/files/file-system.js';
import { childOf } from '../../../base/files/paths.js';
import { BATCHES_FOLDER, SUCCESS_FILE } from './output.js';

// Appending on a file system that can rename. Stored outputs depend on this: see docs/storage.md.
//   1. The new parts and the lists of their inputs and their names are renamed, as one folder, to OUT/_batches/N. That is the commit, and
//      of two runs that race for N only one gets it.
//   2. _SUCCESS is removed, the parts move from there to their places, and a new _SUCCESS follows them.
// Any run on any machine can do step 2, and several can do it at once.

export const PARTS_FOLDER = 'parts';

export const isOfBatch = (name: string): boolean => name.startsWith(`${BATCHES_FOLDER}/`);

/** Where a file of the output lies in the folder of its batch. */
export const insideBatch = (name: string): string =>
  isOfBatch(name) ? name.split('/').at(-1)! : `${PARTS_FOLDER}/${name}`;

export async function markSuccess(files: FileSystem, folder: string, scratch: string): Promise<void> {
  const marker = join(scratch, SUCCESS_FILE);
  writeFileSync(marker, '');
  await files.upload(marker, childOf(folder, SUCCESS_FILE));
}

/** A folder that is new moves whole, so that it never lacks the permissions that it was staged with. */
async function moveParts(files: FileSystem, from: string, to: string): Promise<void> {
  const shared: string[] = [];
  await fewAtATime(await files.list(from), async ({ name, entry }) => {
    if (entry()?.kind === 'folder' && (await files.stat(childOf(to, name)))) shared.push(name);
    else if (name !== SUCCESS_FILE) await files.rename(childOf(from, name), childOf(to, name));
  });
  await fewAtATime(shared, (name) => moveParts(files, childOf(from, name), childOf(to, name)));
  await files.sync?.(to);
}

export async function lastBatchOf(files: FileSource, target: string): Promise<string> {
  const batches = childOf(target, BATCHES_FOLDER);
  const names = (await files.list(batches)).map(({ name }) => name);
  return childOf(batches, names.sort().at(-1)!);
}

/** False while a run is moving parts to their places. */
export const isWhole = async (files: FileSource, target: string): Promise<boolean> =>
  (await files.stat(childOf(target, SUCCESS_FILE))) !== undefined;

/** Does step 2 for the last batch, if anything of it is left. */
export async function finishBatch(files: FileSystem, target: string, scratch: string): Promise<void> {
  const parts = childOf(await lastBatchOf(files, target), PARTS_FOLDER);
  if (await files.stat(parts)) {
    await files.remove(childOf(target, SUCCESS_FILE));
    // Another run may be taking the same files away.
    await moveParts(files, parts, target).catch(
      async () => (await files.stat(parts)) && moveParts(files, parts, target),
    );
    await Promise.allSettled([files.rename(childOf(parts, SUCCESS_FILE), childOf(target, SUCCESS_FILE))]);
    await files.remove(parts);
  }
  if (!(await isWhole(files, target))) await markSuccess(files, target, scratch);
}
