import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fewAtATime } from '../../base/files/few-at-a-time.js';
import type { FileEntry, FileSource } from '../../base/files/file-system.js';
import { LOCAL_DISK } from '../../base/files/local-file-system.js';
import { nameOf, parentOf } from '../../base/files/paths.js';
import { assertKeptApart } from './folded-names.js';
import { STAGING_FOLDER } from './publishing/output.js';

/** What a copy must keep of a path: its name, which may tell its codec, and the partitions above it, which hold fields. */
export function tellingEndOf(path: string): string {
  const names = [nameOf(path)];
  for (let folder = parentOf(path); folder.includes('=') && parentOf(folder) !== folder; folder = parentOf(folder))
    names.unshift(nameOf(folder));
  return names.join('/');
}

async function copy(system: FileSource, { path, kind }: FileEntry, local: string): Promise<void> {
  if (kind !== 'folder') return system.download(path, local);
  mkdirSync(local, { recursive: true });
  const children = (await system.list(path)).filter(({ name }) => name !== STAGING_FOLDER);
  await fewAtATime(children, ({ name, entry }) => copy(system, entry(), join(local, name)));
  const names = children.map(({ name }) => name);
  await assertKeptApart(LOCAL_DISK, local, names);
}

/** Copies a file or a folder to somewhere below a local folder. */
export async function copyHere(system: FileSource, entry: FileEntry, parent: string): Promise<string> {
  const local = join(parent, tellingEndOf(entry.path));
  mkdirSync(dirname(local), { recursive: true });
  await copy(system, entry, local);
  return local;
}
