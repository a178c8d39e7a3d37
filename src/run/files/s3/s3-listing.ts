import { unreadableInput } from '../../../base/errors/maptally-error.js';
import type { FileEntry, FolderChild } from '../../../base/files/file-system.js';
import { childOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { S3Connection } from './s3-connection.js';
import { brokenAnswer } from './s3-errors.js';
import { prefixOf } from './s3-url.js';

export interface ListedObject {
  /** Below the listed folder. One that ends in a slash stands for a folder. */
  name: string;
  bytes: number;
  modifiedAt: number;
  tag: string;
}

/** The most that one answer to a listing has. */
export const PAGE_OBJECTS = 1000;

const NO_FILE = { bytes: 0, modifiedAt: 0, tag: '' };

/** It holds all that a read must know, so tasks need not ask again. */
const versionOf = ({ bytes, tag }: Omit<ListedObject, 'name'>): string => `${bytes}:${tag.replaceAll('"', '')}`;

export function parseVersion(version: string): { bytes: number; tag: string } {
  const colon = version.indexOf(':');
  return { bytes: Number(version.slice(0, colon)), tag: `"${version.slice(colon + 1)}"` };
}

/** A name can be both a file's and a folder's. An empty file is then only some tool's sign for that folder. */
export function entryOf(url: string, file: Omit<ListedObject, 'name'> | undefined, isFolder: boolean): FileEntry {
  if (isFolder && file?.bytes)
    throw unreadableInput(
      phrase`${plain(url)} is both an object and a folder of objects.`,
      phrase`Rename one of them.`,
    );
  const own = isFolder ? NO_FILE : file!;
  return {
    ...{ path: url, identity: url, kind: isFolder ? 'folder' : 'file', version: versionOf(own) },
    ...{ bytes: own.bytes, modifiedAt: own.modifiedAt },
    access: { mode: 0, owner: '', group: '' },
    hasAccessList: () => false,
  };
}

/** XML cannot hold every key, so listings are asked to encode them. */
export const decodeKey = (key: string, encoding: string | undefined): string =>
  encoding === 'url' ? decodeURIComponent(key.replaceAll('+', ' ')) : key;

/** With `depth: 'children'`, each folder inside is one name. `'few children'` stops at a full page of those, and `'any'` at the first object. */
export async function listObjects(
  connection: S3Connection,
  folder: string,
  { depth, signal }: { depth: 'children' | 'few children' | 'all' | 'any'; signal?: AbortSignal | undefined },
): Promise<ListedObject[]> {
  const where = prefixOf(folder);
  const extent = depth === 'all' ? {} : depth === 'any' ? { MaxKeys: 1 } : { Delimiter: '/' };
  const enough = depth === 'any' ? 1 : depth === 'few children' ? PAGE_OBJECTS : Number.POSITIVE_INFINITY;
  const objects: ListedObject[] = [];
  for (let token: string | undefined; ; connection.counts.LARGE_READ_OPS++) {
    const page = await connection.send({ purpose: `list ${folder}`, counter: 'READ_OPS', signal }, async (sdk) => {
      const page = await sdk.listObjectsV2({ ...where, ...extent, EncodingType: 'url', ContinuationToken: token });
      const { IsTruncated, NextContinuationToken, KeyCount = 0, Contents = [], CommonPrefixes = [] } = page;
      const hasEnd = IsTruncated === false || NextContinuationToken;
      if (!hasEnd || Contents.length + CommonPrefixes.length < KeyCount) throw brokenAnswer('the listing broke off');
      return page;
    });
    const nameOf = (key: string): string => decodeKey(key, page.EncodingType).slice(where.Prefix.length);
    for (const { Key, Size, LastModified, ETag } of page.Contents ?? [])
      objects.push({ name: nameOf(Key!), bytes: Size!, modifiedAt: Number(LastModified), tag: ETag ?? '' });
    for (const { Prefix } of page.CommonPrefixes ?? []) objects.push({ ...NO_FILE, name: nameOf(Prefix!) });
    token = page.NextContinuationToken;
    if (!page.IsTruncated || objects.length >= enough) return objects;
  }
}

/** A path that holds one of these would lead elsewhere, on a disk too. */
const isUnreachable = (name: string): boolean => /^\.{0,2}$/.test(name);

function unreachable(folder: string, name: string): never {
  throw unreadableInput(
    phrase`Cannot read all of ${plain(folder)}: a key in it has ${plain(name ? `"${name}" for a name` : 'two slashes in a row')}.`,
    phrase`Rename that object.`,
  );
}

/** The folders that the objects' names imply, each with its children. */
export function treeOf(root: string, objects: readonly ListedObject[]): Map<string, FolderChild[]> {
  type Names = Map<string, { file?: ListedObject; isFolder?: boolean }>;
  const folders = new Map<string, Names>([[root, new Map()]]);
  for (const object of objects) {
    const steps = object.name.split('/');
    let folder = root;
    for (const [depth, name] of steps.entries()) {
      const isLast = depth === steps.length - 1;
      if (isLast && name === '') break;
      const names = folders.get(folder)!;
      names.set(name, { ...names.get(name), ...(isLast ? { file: object } : { isFolder: true }) });
      if (isLast || isUnreachable(name)) break;
      folder = childOf(folder, name);
      if (!folders.has(folder)) folders.set(folder, new Map());
    }
  }
  const childrenOf = (folder: string, names: Names): FolderChild[] =>
    Array.from(names, ([name, { file, isFolder = false }]) => ({
      name,
      entry: () => (isUnreachable(name) ? unreachable(folder, name) : entryOf(childOf(folder, name), file, isFolder)),
    }));
  return new Map(Array.from(folders, ([folder, names]) => [folder, childrenOf(folder, names)]));
}
