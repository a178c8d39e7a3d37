import type { BigIntStats } from 'node:fs';
import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  copyFileSync,
  createReadStream,
  createWriteStream,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { systemCode, unreadableInput } from '../errors/maptally-error.js';
import { phrase, plain } from '../text/phrase.js';
import type { FileEntry, FileSystem } from './file-system.js';
import { readAccessLists, writeAccessList } from './local-access-lists.js';
import { LocalFiles, reading, writeFailure } from './local-files.js';
import { removeFolder } from './owned-folder.js';
import { renamePatiently } from './rename-patiently.js';

const ABSENT = ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'];
/** These name a descriptor of the process that opens them, so a worker would find another file there. */
const OWN_DESCRIPTOR = /^\/(dev\/(stdin$|fd\/)|proc\/self\/)/;

const INHERITS_GROUP = 0o2000;
const SAME_OWNER = -1;

/** A pipe, or a file that has been removed, has no path but its descriptor's. */
function isStored(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.nlink > 0;
}

/** A path that leads every process where `path` leads this one. To the system, `link/..` is not the link's folder. */
function absolutePath(path: string): string {
  if (OWN_DESCRIPTOR.test(path) && isStored(path)) return realpathSync.native(path);
  const [, upwards, rest] = /^((?:.*\/)?\.\.)(?:\/+|$)(.*)$/s.exec(path) ?? [];
  return upwards && existsSync(upwards) ? resolve(realpathSync.native(upwards), rest!) : resolve(path);
}

function followLink(path: string): BigIntStats {
  const stats = reading(path, () => statSync(path, { bigint: true, throwIfNoEntry: false }));
  if (stats) return stats;
  throw unreadableInput(
    phrase`Cannot read ${plain(path)}: it is a link to ${plain(readlinkSync(path))}, which does not exist.`,
    phrase`Mend the link, or remove it.`,
  );
}

/** Identity is the real path and not the inode: hard links are files of their own, and some systems repeat inodes. */
function entryAt(path: string, identityUnlessLink?: string): FileEntry {
  // Node.js lists such a name with U+FFFD in place of its bytes, and no file has that name.
  if (path.includes('\ufffd') && !reading(path, () => lstatSync(path, { throwIfNoEntry: false }))) {
    throw unreadableInput(
      phrase`Cannot read ${plain(path)}: its name is not valid UTF-8.`,
      phrase`Rename it, as convmv does.`,
    );
  }
  const own = reading(path, () => lstatSync(path, { bigint: true }));
  const stats = own.isSymbolicLink() ? followLink(path) : own;
  const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'special';
  const known = kind === 'special' ? path : stats === own && identityUnlessLink;
  const identity = known || reading(path, () => realpathSync.native(path));
  return {
    path,
    identity,
    kind,
    bytes: Number(stats.size),
    modifiedAt: Number(stats.mtimeMs),
    version: `${stats.dev}:${stats.ino}:${stats.size}:${stats.mtimeNs}`,
    access: { mode: Number(stats.mode) & 0o7777, owner: String(stats.uid), group: String(stats.gid) },
  };
}

async function writing(path: string, action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    throw writeFailure(error, path, 'output');
  }
}

async function syncToDisk(path: string): Promise<void> {
  const file = await open(path, 'r+').catch(() => open(path, 'r'));
  try {
    await file.sync();
  } catch (error) {
    // Some systems cannot sync a folder.
    if (!['EINVAL', 'EPERM', 'ENOTSUP'].includes(systemCode(error) ?? '')) throw error;
  } finally {
    await file.close();
  }
}

/** For a file that nothing will write to again. It gets the group that a new file would get there. */
export function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
    const { gid, mode } = statSync(dirname(to));
    if (mode & INHERITS_GROUP) chownSync(to, SAME_OWNER, gid);
  } catch {
    rmSync(to, { force: true });
    copyFileSync(from, to);
  }
}

/** For what nothing will write to. Windows lets few users make a symbolic link, but anyone a junction or a hard link. */
export function pointTo(target: string, path: string): void {
  const isFolder = statSync(target).isDirectory();
  try {
    symlinkSync(target, path, isFolder ? 'junction' : 'file');
  } catch (error) {
    if (isFolder || systemCode(error) !== 'EPERM') throw error;
    linkOrCopy(target, path);
  }
}

export const LOCAL_DISK = {
  qualify: async (path) => absolutePath(path),
  async stat(path) {
    try {
      lstatSync(path);
    } catch (error) {
      if (ABSENT.includes(systemCode(error) ?? '')) return undefined;
    }
    return entryAt(path);
  },
  async list(folder) {
    const [names, identity] = reading(folder, () => [readdirSync(folder), realpathSync.native(folder)] as const);
    return names.map((name) => ({ name, entry: () => entryAt(join(folder, name), join(identity, name)) }));
  },
  open: (path) => new LocalFiles().open(path),
  // A copy would take the mode of its source, and not the one that new files get there.
  upload: (from, to) => writing(to, () => pipeline(createReadStream(from), createWriteStream(to))),
  download: (from, to) => writing(to, () => copyFileSync(from, to)),
  makeFolder: (path, access) => writing(path, () => mkdirSync(path, { recursive: true, mode: access ? 0o700 : 0o777 })),
  setOwner: (path, owner, group) => writing(path, () => chownSync(path, Number(owner ?? SAME_OWNER), Number(group))),
  setMode: (path, mode) => writing(path, () => chmodSync(path, mode)),
  accessListsOf: async (entries) => readAccessLists(entries),
  setAccessList: async (entries, list) => writeAccessList(entries, list),
  renamesAtOnce: () => true,
  rename: (from, to) => writing(to, () => renamePatiently(from, to)),
  remove: (path) => writing(path, () => removeFolder(path)),
  sync: (path) => writing(path, () => syncToDisk(path)),
  assertWritable: (folder) => accessSync(folder, constants.W_OK),
} satisfies FileSystem;
