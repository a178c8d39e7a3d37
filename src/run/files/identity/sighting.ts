import { statSync } from 'node:fs';
import { extname, relative, resolve } from 'node:path';
import { isUrl, originOf, schemeOf } from '../../../base/files/paths.js';
import { codecOf } from '../archives/codecs.js';
import { keyOf, type ListedFile } from '../listing/list-inputs.js';
import type { Content } from './content.js';

// Stored outputs depend on this: see docs/storage.md.

/** A file as it was once seen: where it lay, the marks that show it unchanged without reading it, and what it held. */
export interface Sighting {
  path: string;
  /** The way from the output to a local file, which stays the same when a whole project is moved. */
  relative?: string | undefined;
  /** The path for messages, if it had a hidden -D value. A later run may not know that value. */
  shown?: string | undefined;
  /** Which of the named inputs it was of. */
  input?: string | undefined;
  bytes: number;
  modifiedAt: number;
  version: string;
  /** These two are of a local file. `born` stays the same for as long as it stays on its disk, under any name. */
  born?: string | undefined;
  changedAt?: number | undefined;
  serial?: number | undefined;
  /** A list of version 1 lacks it, and has the `sha256` of a local file's stored bytes. */
  content?: Content | undefined;
  sha256?: string | undefined;
}

/** The path that a file had before it was compressed. */
export const unpackedPath = (path: string): string =>
  codecOf(path, Buffer.alloc(0)) ? path.slice(0, -extname(path).length) : path;

export function sightingOf(file: ListedFile, input: string, output: string): Sighting {
  const { identity: path, serial, bytes, modifiedAt, version } = file;
  const sighting = { path, input: input || undefined, bytes, modifiedAt, version, serial };
  if (isUrl(path)) return sighting;
  const { ino, birthtimeMs, ctimeMs } = statSync(path);
  return {
    ...sighting,
    relative: isUrl(output) ? undefined : relative(output, path),
    // The number of a file that was removed is soon given to another.
    born: birthtimeMs > 0 ? `${ino} ${birthtimeMs}` : undefined,
    changedAt: ctimeMs,
  };
}

/** What a file is still known by under another name. On HDFS: its number at one server, or that with its size and time. */
function inodesOf({ path, born, serial, version }: Sighting): string[] {
  if (born) return [born];
  return serial === undefined ? [] : [`${originOf(path)} ${serial}`, keyOf({ identity: path, serial, version })];
}

/** Equal tags mean equal bytes, though equal bytes can have other tags. */
const tagOf = ({ path, version }: Sighting): string | undefined => (schemeOf(path) === 's3' ? version : undefined);

/** Finds the earlier sightings of a file without reading it. */
export class Sightings {
  readonly #byPath = new Map<string, Sighting>();
  readonly #byUnpackedPath = new Map<string, Sighting>();
  readonly #byInode = new Map<string, Sighting>();
  readonly #byTag = new Map<string | undefined, Sighting>();

  /** The oldest first. */
  constructor(
    readonly all: readonly Sighting[],
    private readonly output: string,
  ) {
    for (const each of all) for (const path of this.placesOf(each)) this.#byPath.set(path, each);
    for (const each of all) {
      this.#byPath.set(each.path, each);
      for (const path of this.placesOf(each)) this.#byUnpackedPath.set(unpackedPath(path), each);
      for (const inode of inodesOf(each)) this.#byInode.set(inode, each);
      if (tagOf(each)) this.#byTag.set(tagOf(each), each);
    }
  }

  placesOf({ path, relative }: Sighting): string[] {
    return relative && !isUrl(this.output) ? [path, resolve(this.output, relative)] : [path];
  }

  atPath(path: string): Sighting | undefined {
    return this.#byPath.get(path);
  }

  /** The last one at this path, compressed or not. */
  atPathInAnyForm(path: string): Sighting | undefined {
    return this.#byUnpackedPath.get(unpackedPath(path));
  }

  ofInode(now: Sighting): Sighting | undefined {
    return inodesOf(now)
      .map((inode) => this.#byInode.get(inode))
      .find(Boolean);
  }

  /** One whose marks prove that it had the bytes that this file has now. */
  withSameBytes(now: Sighting): Sighting | undefined {
    const [here, renamed] = [this.atPath(now.path), this.ofInode(now)];
    if (isUrl(now.path))
      return [here, renamed].find((then) => then?.version === now.version) ?? this.#byTag.get(tagOf(now));
    const isAlike = (then: Sighting | undefined): then is Sighting =>
      then?.bytes === now.bytes && then.modifiedAt === now.modifiedAt && then.born === now.born;
    if (isAlike(here)) return here.changedAt === now.changedAt ? here : undefined;
    // A rename sets the time of the last change, so that says nothing here.
    return isAlike(renamed) ? renamed : undefined;
  }
}
