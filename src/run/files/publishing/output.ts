import { MaptallyError, usageError } from '../../../base/errors/maptally-error.js';
import type { Checksum } from '../../../base/files/checksum.js';
import type { FileEntry, FileSystem } from '../../../base/files/file-system.js';
import type { PendingUpload } from '../../../base/files/object-store.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { quote } from '../../../base/text/printable.js';
import type { FileSystems } from '../file-systems.js';

// What holds for an output folder on any file system.

export const SUCCESS_FILE = '_SUCCESS';
export const PART_PREFIX = 'part-';
/** Lies inside an output on an object store for as long as a run has a claim on it. */
export const STAGING_FOLDER = '_maptally';
/** The options that change an output in place, each with the folder in which it numbers its changes. */
export const CHANGES = { append: '_batches', update: '_updates', 'overwrite-partitions': '_overwrites' } as const;
export type Change = keyof typeof CHANGES;
/** Lies inside an output that was made with --update, and only its owner can look into it. */
export const KEPT_FOLDER = '_kept';
/** They hold no parts. */
export const OWN_FOLDERS: readonly string[] = [...Object.values(CHANGES), KEPT_FOLDER];
const OUTPUT_FILE = /^\.?(_SUCCESS|part-([mr]-)?\d{5,}(-empty\d+)*(\.\w+)?)(\.crc)?$|^\.DS_Store$/;

/** A file that an attempt has written into the staging folder, or has uploaded without completing it. */
export interface OutputFile {
  path: string;
  /** Its path inside the output, with slashes. */
  name: string;
  upload?: PendingUpload;
  /** Given with an upload, whose size cannot be asked for. */
  bytes?: number | undefined;
  /** Given in a run that keeps its maps' results. With `ends`, it is no part but a map's sorted pairs. */
  made?: (Checksum & { task: string; ends?: number[] }) | undefined;
}

const withAncestors = (folder: string): string[] =>
  folder
    .split('/')
    .filter(Boolean)
    .map((_, depth, names) => names.slice(0, depth + 1).join('/'));

export const folderOfName = (name: string): string => name.replace(/\/?[^/]*$/, '');

/** All folders of an output that has these files and named outputs. */
export const foldersOf = (winners: readonly Pick<OutputFile, 'name'>[], named: readonly string[]): Set<string> =>
  new Set([...named, ...winners.map(({ name }) => folderOfName(name))].flatMap(withAncestors));

export interface CommitOptions {
  overwrite: boolean;
  /** For `append` and `update`, the files to publish must include one in a new numbered folder of that change. */
  change?: Change | undefined;
  scratch: string;
  signal?: AbortSignal;
}

/** Makes an output appear whole or not at all. It ends by `discard`, whether it has published or not. */
export interface Committer {
  readonly target: string;
  /** The folder in which attempts put their files. */
  readonly staging: string;
  /** In place of that, for files that are still to be named or dropped before they are adopted. */
  readonly drafts: string;
  /** Whether an earlier output would be replaced. */
  readonly replaces: boolean;
  /** Stages files that were written elsewhere, as attempts stage their own. */
  adopt(files: readonly OutputFile[], systems: FileSystems): Promise<OutputFile[]>;
  /** Given if its files have owners. Returns whether only that of a staged file can read it now. */
  makePrivate?(file: OutputFile): Promise<boolean>;
  /** The `folders` are made even if no file lies in them. An update names the files that go, or are replaced. */
  publish(files: readonly OutputFile[], folders: readonly string[], obsolete?: readonly string[]): Promise<void>;
  discard(): Promise<void>;
}

export interface Descendant {
  /** Its path inside the output, with slashes. */
  name: string;
  entry: FileEntry;
}

/** All that lies in a folder and below it. A folder comes before its content. */
export async function* descendants(files: FileSystem, folder: string, above = ''): AsyncGenerator<Descendant> {
  for (const child of await files.list(folder)) {
    const [name, entry] = [above + child.name, child.entry()];
    yield { name, entry };
    if (entry.kind === 'folder') yield* descendants(files, entry.path, `${name}/`);
  }
}

/** Whether a job could have made this path inside its output. A folder's ends in a slash. */
export function isOutputName(name: string): boolean {
  if (OWN_FOLDERS.some((folder) => name.startsWith(`${folder}/`))) return true;
  const folders = name.split('/');
  const file = folders.pop()!;
  const isOurFile = file === SUCCESS_FILE ? folders.length === 0 : file === '' || OUTPUT_FILE.test(file);
  return isOurFile && folders.every((folder) => /^[^_.]/.test(folder));
}

export const notAnOutput = (target: string, reason: string): MaptallyError =>
  usageError(
    phrase`Only a job's output can be replaced, and ${plain(target)} ${plain(reason)}.`,
    phrase`Choose another output folder.`,
  );

/** Refuses to replace what is not a job's output. Returns whether the folder holds anything. */
export async function assertIsOutput(files: FileSystem, { path: target, kind }: FileEntry): Promise<boolean> {
  if (kind !== 'folder') throw notAnOutput(target, 'is not a folder');
  const children = await files.list(target);
  const isOurs = ({ name, entry }: Descendant): boolean =>
    entry.identity === entry.path &&
    entry.kind !== 'special' &&
    isOutputName(entry.kind === 'folder' ? `${name}/` : name);
  for await (const inside of descendants(files, target))
    if (!isOurs(inside)) throw notAnOutput(target, `holds ${quote(inside.name)}`);
  if (children.length > 0 && !children.some(({ name }) => name === SUCCESS_FILE))
    throw notAnOutput(target, 'has no _SUCCESS file');
  files.assertWritable?.(target);
  return children.length > 0;
}

/** Refuses an output that another option has made. `holds` tells whether it has a folder of that name. */
export function assertChangeable(target: string, change: Change, holds: (folder: string) => boolean): void {
  const madeWith = (['append', 'update'] as const).find((each) => holds(CHANGES[each]));
  if (madeWith === (change === 'overwrite-partitions' ? undefined : change)) return;
  if (madeWith)
    throw usageError(
      phrase`${plain(target)} was made with --${plain(madeWith)}, and --${plain(change)} would make its list of files untrue.`,
      phrase`Go on with --${plain(madeWith)}, or choose a new folder.`,
    );
  throw usageError(
    phrase`${plain(target)} was not made with --${plain(change)}, so it does not say which files it has taken in.`,
    phrase`Choose a new folder, and give --${plain(change)} from its first run on.`,
  );
}

export const outputExists = (target: string): MaptallyError =>
  usageError(phrase`The output ${plain(target)} already exists.`, phrase`Choose another folder, or add --overwrite.`);

export const outputHoldsInput = (target: string, input: string): MaptallyError =>
  usageError(
    phrase`The output ${plain(target)} holds the input ${plain(input)}.`,
    phrase`Choose another output folder.`,
  );

export const outputTaken = (target: string): MaptallyError =>
  new MaptallyError('OUTPUT_TAKEN', phrase`Something else wrote to ${plain(target)} while the job was running.`, {
    advice: phrase`That output was left as it is. Give each run a folder of its own.`,
  });
