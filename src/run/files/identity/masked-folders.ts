import { createHash } from 'node:crypto';
import { unescape as decodePercents } from 'node:querystring';
import type { FileSource } from '../../../base/files/file-system.js';
import { HIDDEN } from '../../../base/text/phrase.js';
import type { Sighting } from './sighting.js';

// Whoever can read an output can read its lists of batches, so those have a digest for the value of a masked folder.
// It has no key, since any machine must know the file again. Stored outputs depend on this: see docs/storage.md.

const FOLDER = /(?<=^|[/\\])([^/\\=]+)=([^/\\]+)(?=[/\\])/g;
const DIGEST = /^\*{3}[\da-f]{32}$/;

function digestOf(value: string): string {
  return (
    HIDDEN +
    createHash('sha256')
      .update(`folder ${decodePercents(value)}`)
      .digest('hex')
      .slice(0, 32)
  );
}

function changedPaths(
  { path, relative }: Sighting,
  change: (value: string, name: string) => string,
): Pick<Sighting, 'path' | 'relative'> {
  const changed = (own: string): string => own.replace(FOLDER, (_, name, value) => `${name}=${change(value, name)}`);
  return { path: changed(path), relative: relative && changed(relative) };
}

export const withFoldersMasked = <S extends Sighting>(sighting: S, hidesField: (name: string) => boolean): S => ({
  ...sighting,
  ...changedPaths(sighting, (value, name) => (hidesField(decodePercents(name)) ? digestOf(value) : value)),
});

/** Puts back the values that these paths have. Any other differs from all of theirs, as its digest does. */
export function unmaskFolders(sightings: readonly Sighting[], paths: readonly string[]): void {
  const masked = sightings.filter(({ path }) => path.includes(HIDDEN));
  if (masked.length === 0) return;
  const values = new Set(paths.flatMap((path) => Array.from(path.matchAll(FOLDER), (found) => found[2]!)));
  const real = new Map(Array.from(values, (value) => [digestOf(value), value]));
  for (const each of masked)
    Object.assign(
      each,
      changedPaths(each, (value) => real.get(value) ?? value),
    );
}

/** Finds the folders for which a path still has digests. One that is gone keeps its digest. */
export async function foundOn(files: FileSource, path: string): Promise<string> {
  const found = [...path.matchAll(FOLDER)].find(([, , value]) => DIGEST.test(value!));
  const parent = path.slice(0, found?.index);
  if (!found || !(await files.stat(parent))) return path;
  const start = `${found[1]}=`;
  const folder = (await files.list(parent)).find(
    ({ name }) => name.startsWith(start) && digestOf(name.slice(start.length)) === found[2],
  );
  return folder ? foundOn(files, parent + folder.name + path.slice(found.index + found[0].length)) : path;
}
