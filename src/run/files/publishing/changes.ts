import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { FileSource, FileSystem } from '../../../base/files/file-system.js';
import { childOf } from '../../../base/files/paths.js';
import { SUCCESS_FILE } from './output.js';

// Changing an output in place, on a file system that can rename. Stored outputs depend on this: see docs/storage.md.
//   1. The new parts, the change's own lists and the names of what must go are renamed, as one folder, to OUT/_batches/N or
//      its like. That is the commit, and of two runs that race for N only one gets it.
//   2. _SUCCESS is removed, what must go moves into that folder, the parts move out to their places, and a new _SUCCESS follows.
// Any run on any machine can do step 2, and several can do it at once.

export const PARTS_FOLDER = 'parts';
export const OBSOLETE_FOLDER = 'obsolete';
const OBSOLETE_LIST = 'names.json';
const REMOVED_FOLDER = 'removed';

export async function markSuccess(files: FileSystem, folder: string, scratch: string): Promise<void> {
  const marker = join(scratch, SUCCESS_FILE);
  writeFileSync(marker, '');
  await files.upload(marker, childOf(folder, SUCCESS_FILE));
}

/** Puts into the staged folder of a change the paths inside the output that must go. */
export async function noteObsolete(
  files: FileSystem,
  change: string,
  { names, scratch }: { names: readonly string[]; scratch: string },
): Promise<void> {
  const [folder, draft] = [childOf(change, OBSOLETE_FOLDER), join(scratch, OBSOLETE_LIST)];
  writeFileSync(draft, JSON.stringify(names));
  await files.makeFolder(folder);
  await files.upload(draft, childOf(folder, OBSOLETE_LIST));
  for (const path of [childOf(folder, OBSOLETE_LIST), folder, change]) await files.sync?.(path);
}

/** Nothing can move into a folder that has gone, so a run that lags behind another never takes a new part for an old one. */
async function removeObsolete(files: FileSystem, target: string, change: string, scratch: string): Promise<void> {
  const [folder, copy] = [childOf(change, OBSOLETE_FOLDER), join(scratch, OBSOLETE_LIST)];
  const unlessGone = (path: string) => async (error: unknown) => {
    if ((await files.stat(path)) && (await files.stat(folder))) throw error;
  };
  const moveAll = async (): Promise<void> => {
    await files.download(childOf(folder, OBSOLETE_LIST), copy);
    const paths = (JSON.parse(readFileSync(copy, 'utf8')) as string[]).map((name) => childOf(target, name));
    await fewAtATime(paths.entries(), ([at, path]) =>
      files.rename(path, childOf(folder, String(at))).catch(unlessGone(path)),
    );
    await files.rename(folder, childOf(change, REMOVED_FOLDER));
    await files.sync?.(change);
  };
  if (await files.stat(folder)) await moveAll().catch(unlessGone(folder));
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

/** The numbers of the changes in a folder such as OUT/_batches, in order. */
export async function numbersIn(files: FileSource, changes: string): Promise<number[]> {
  const children = (await files.stat(changes))?.kind === 'folder' ? await files.list(changes) : [];
  return children.flatMap(({ name }) => (/^\d+$/.test(name) ? Number(name) : [])).sort((a, b) => a - b);
}

/** False while a run is moving parts to their places. */
export const isWhole = async (files: FileSource, target: string): Promise<boolean> =>
  (await files.stat(childOf(target, SUCCESS_FILE))) !== undefined;

/** Does step 2 for the last change, whose folder is given, if anything of it is left. */
export async function finishChange(files: FileSystem, target: string, change: string, scratch: string): Promise<void> {
  const parts = childOf(change, PARTS_FOLDER);
  if (await files.stat(parts)) {
    await files.remove(childOf(target, SUCCESS_FILE));
    await removeObsolete(files, target, change, scratch);
    // Another run may be taking the same files away.
    await moveParts(files, parts, target).catch(
      async () => (await files.stat(parts)) && moveParts(files, parts, target),
    );
    await Promise.allSettled([files.rename(childOf(parts, SUCCESS_FILE), childOf(target, SUCCESS_FILE))]);
    await files.remove(parts);
  }
  if (!(await isWhole(files, target))) await markSuccess(files, target, scratch);
  await files.remove(childOf(change, REMOVED_FOLDER));
}
