import { statSync } from 'node:fs';
import { fewAtATime, SMALL_REQUESTS } from '../../../../base/files/few-at-a-time.js';
import type { ObjectStore } from '../../../../base/files/object-store.js';
import { childOf, parentOf } from '../../../../base/files/paths.js';
import type { OutputFile } from '../output.js';
import { STAGING_FOLDER } from '../output.js';

// While a run is under way, OUT/_maptally/ holds:
//   claim                 which run may write to OUT, and whether it has begun to publish
//   RUN/ATTEMPT.names     the parts that an attempt is about to upload
//   RUN/manifest          the winners' uploads, and the old parts that must go
// The parts themselves are pending uploads to their final names.

export const CLAIM = `${STAGING_FOLDER}/claim`;
const NAMES = '.names';

export const stagingOf = (target: string, run: string): string => childOf(target, `${STAGING_FOLDER}/${run}`);
export const manifestOf = (target: string, run: string): string => childOf(stagingOf(target, run), 'manifest');

/** Uploads an attempt's local files. Their names are noted first, so that none is left behind if it dies. */
export async function uploadParts(
  store: ObjectStore,
  { staging, attempt }: Record<'staging' | 'attempt', string>,
  parts: readonly (OutputFile & { localPath: string })[],
): Promise<OutputFile[]> {
  const target = parentOf(parentOf(staging));
  await store.save(childOf(staging, attempt + NAMES), JSON.stringify(parts.map(({ name }) => name)));
  const files = parts.map(({ localPath, name }) => ({ localPath, url: childOf(target, name), mark: attempt }));
  const uploads = await store.uploadPending(files);
  return parts.map(({ name, localPath }, index) => ({
    path: files[index]!.url,
    name,
    upload: uploads[index]!,
    bytes: statSync(localPath).size,
  }));
}

/** Aborts all that any run has left pending, and removes all but the claim, which the caller must hold. */
export async function clearStaging(store: ObjectStore, target: string, assertHeld: () => Promise<void>): Promise<void> {
  const folder = childOf(target, STAGING_FOLDER);
  const staged = (await store.namesBelow(folder))
    .map((name) => childOf(folder, name))
    .filter((url) => url !== childOf(target, CLAIM));
  const names = new Set([CLAIM]);
  const addNames = async (url: string): Promise<void> => {
    for (const name of JSON.parse((await store.load(url))?.text ?? '[]') as string[]) names.add(name);
  };
  await fewAtATime(
    staged.filter((url) => url.endsWith(NAMES)),
    addNames,
    SMALL_REQUESTS,
  );
  await store.abortUploads(target, names, assertHeld);
  await fewAtATime(staged, (url) => store.delete(url), SMALL_REQUESTS);
}
