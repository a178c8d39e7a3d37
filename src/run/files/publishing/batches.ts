import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { FileSource, FileSystem } from '../../../base/files/file-system.js';
import { childOf } from '../../../base/files/paths.js';
import { BATCHES_FOLDER, type Descendant, descendants, SUCCESS_FILE } from './output.js';

// Appending on a file system that can rename. Stored outputs depend on this: see docs/storage.md.
//   1. The new parts and the lists of their inputs and their names are renamed, as one folder, to OUT/_batches/N. That is the commit, and
//      of two runs that race for N only one gets it.
//   2. _SUCCESS is removed, the parts move from there to their places, and _SUCCESS is written again.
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

async function moveParts(files: FileSystem, parts: string, target: string): Promise<void> {
  const waiting: Descendant[] = [];
  for await (const inside of descendants(files, parts)) waiting.push(inside);
  const folders = waiting.flatMap(({ name, entry }) => (entry.kind === 'folder' ? childOf(target, name) : []));
  for (const folder of folders) await files.makeFolder(folder);
  await fewAtATime(
    waiting.filter(({ entry }) => entry.kind === 'file'),
    ({ name, entry }) => files.rename(entry.path, childOf(target, name)),
  );
  await fewAtATime([target, ...folders], async (folder) => await files.sync?.(folder));
}

/** False while a run is moving parts to their places. */
export const isWhole = async (files: FileSource, target: string): Promise<boolean> =>
  (await files.stat(childOf(target, SUCCESS_FILE))) !== undefined;

/** Does step 2 for the last batch, if anything of it is left. */
export async function finishBatch(files: FileSystem, target: string, scratch: string): Promise<void> {
  const batches = childOf(target, BATCHES_FOLDER);
  const last = (await files.list(batches))
    .map(({ name }) => name)
    .sort()
    .at(-1)!;
  const parts = childOf(childOf(batches, last), PARTS_FOLDER);
  if (await files.stat(parts)) {
    await files.remove(childOf(target, SUCCESS_FILE));
    // Another run may be taking the same files away.
    await moveParts(files, parts, target).catch(
      async () => (await files.stat(parts)) && moveParts(files, parts, target),
    );
    await files.remove(parts);
  }
  if (!(await isWhole(files, target))) await markSuccess(files, target, scratch);
}
