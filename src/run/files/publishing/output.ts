import { MaptallyError, usageError } from '../../../base/errors/maptally-error.js';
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
/** Lies inside an output that was made with --append, and has a folder for each run that has added to it. */
export const BATCHES_FOLDER = '_batches';
const OUTPUT_FILE = /^\.?(_SUCCESS|part-([mr]-)?\d{5,}(-empty\d+)*(\.\w+)?)(\.crc)?$|^\.DS_Store$/;

/** A file that an attempt has written into the staging folder, or has uploaded without completing it. */
export interface OutputFile {
  path: string;
  /** Its path inside the output, with slashes. */
  name: string;
  upload?: PendingUpload;
  /** Given with an upload, whose size cannot be asked for. */
  bytes?: number | undefined;
}

const withAncestors = (folder: string): string[] =>
  folder
    .split('/')
    .filter(Boolean)
    .map((_, depth, names) => names.slice(0, depth + 1).join('/'));

/** All folders of an output that has these files and named outputs. */
export const foldersOf = (winners: readonly OutputFile[], named: readonly string[]): Set<string> =>
  new Set([...named, ...winners.map(({ name }) => name.replace(/\/?[^/]*$/, ''))].flatMap(withAncestors));

export interface CommitOptions {
  overwrite: boolean;
  /** Adds a batch to the output. The files to publish must include its list of inputs. */
  append?: boolean | undefined;
  scratch: string;
  signal?: AbortSignal;
}

/** Makes an output appear whole or not at all. It ends by `discard`, whether it has published or not. */
export interface Committer {
  readonly target: string;
  /** The folder in which attempts put their files. */
  readonly staging: string;
  /** Whether an earlier output would be replaced. */
  readonly replaces: boolean;
  /** Stages files that were written elsewhere, as attempts stage their own. */
  adopt(files: readonly OutputFile[], systems: FileSystems): Promise<OutputFile[]>;
  /** Given if its files have owners. Returns whether only that of a staged file can read it now. */
  makePrivate?(file: OutputFile): Promise<boolean>;
  /** The `folders` are made even if no file lies in them. */
  publish(files: readonly OutputFile[], folders: readonly string[]): Promise<void>;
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
  if (name.startsWith(`${BATCHES_FOLDER}/`)) return true;
  const folders = name.split('/');
  const file = folders.pop()!;
  const isOurFile = file === SUCCESS_FILE ? folders.length === 0 : file === '' || OUTPUT_FILE.test(file);
  return isOurFile && folders.every((folder) => /^[^_.]/.test(folder));
}

export const notAnOutput = (target: string, reason: string): MaptallyError =>
  usageError(
    phrase`--overwrite replaces only a job's output, and ${plain(target)} ${plain(reason)}.`,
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

export const notAppendable = (target: string): MaptallyError =>
  usageError(
    phrase`${plain(target)} was not made with --append, so it does not say which files it has taken in.`,
    phrase`Choose a new folder, and give --append from its first run on.`,
  );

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
