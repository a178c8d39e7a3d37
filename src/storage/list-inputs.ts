import { type BigIntStats, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { MaptallyError, messageOf, usageError } from '../errors/maptally-error.js';
import type { InputFile } from '../report/report.js';
import { quote } from '../text/printable.js';
import { isUrl } from './remote-files.js';

/** The input that stands for standard input. */
export const STDIN = '-';

export interface ListedFile extends InputFile {
  /** Differs once the file has been written to or replaced. */
  version: string;
  /** Another path that led to it through a symbolic link, and was passed over. */
  alias?: string;
}

/** Hadoop's rule, which lets one job's output be the next one's input. */
export const isHidden = (name: string): boolean => name.startsWith('_') || name.startsWith('.');

const versionOf = ({ dev, ino, size, mtimeNs }: BigIntStats): string => `${dev}:${ino}:${size}:${mtimeNs}`;

export const byUtf8 = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

function statIfPresent(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

/** As much of a name as exists is taken as it is, so brackets and stars in that part need no escaping. */
async function expand(given: string): Promise<string[]> {
  if (statIfPresent(given)) return [resolve(given)];
  const { glob, isDynamicPattern } = await import('tinyglobby');
  let cwd = dirname(resolve(given));
  while (!statIfPresent(cwd)) cwd = dirname(cwd);
  const pattern = relative(cwd, resolve(given)).replaceAll(sep, '/');
  if (!isDynamicPattern(pattern)) throw usageError(`The input ${quote(given)} does not exist.`);
  // A pattern that ends in ** finds every file itself; folders among its matches would only change their order.
  const options = { cwd, onlyFiles: given.endsWith('**'), expandDirectories: false };
  const spelledOut = new Set(pattern.split('/'));
  const matches = (await glob(pattern, options))
    .filter((match) => match.split('/').every((name) => !isHidden(name) || spelledOut.has(name)))
    .map((match) => resolve(cwd, match));
  if (matches.length === 0) throw usageError(`The pattern ${quote(given)} matches no file.`);
  return matches.sort(byUtf8);
}

/** The files that paths, folders, patterns and URLs name, in input order, each once however it is reached. */
export async function listInputs(
  inputs: readonly string[],
  /** Lists a URL, or standard input. */
  listOther?: (given: string) => Promise<ListedFile[]>,
): Promise<ListedFile[]> {
  // By real path and not by inode: hard links are files of their own, and some file systems repeat inode numbers.
  const files = new Map<string, ListedFile>();
  const folders = new Set<string>();
  const add = (file: ListedFile, identity: string): void => {
    const first = files.get(identity);
    if (!first) files.set(identity, file);
    else if (first.path !== file.path) first.alias ??= file.path;
  };
  const visit = (path: string): void => {
    const stats = statSync(path, { bigint: true });
    if (!stats.isFile() && !stats.isDirectory()) {
      throw usageError(
        `The input ${quote(path)} is not a file or a folder.`,
        'To read a pipe, send it to the input -.',
      );
    }
    const realPath = realpathSync.native(path);
    if (stats.isFile()) {
      add({ path, bytes: Number(stats.size), modifiedAt: Number(stats.mtimeMs), version: versionOf(stats) }, realPath);
    } else if (!folders.has(realPath)) {
      folders.add(realPath);
      for (const name of readdirSync(path).sort(byUtf8)) if (!isHidden(name)) visit(join(path, name));
    }
  };
  for (const given of inputs) {
    try {
      if (listOther && (given === STDIN || isUrl(given)))
        for (const file of await listOther(given)) add(file, file.path);
      else for (const path of await expand(given)) visit(path);
    } catch (error) {
      throw error instanceof MaptallyError
        ? usageError(error.problem, error.advice)
        : usageError(`Cannot read the input: ${messageOf(error)}.`);
    }
  }
  return [...files.values()];
}

export function inputChanged(path: string, exists: boolean): MaptallyError {
  return new MaptallyError(
    'INPUT_CHANGED',
    `${path} ${exists ? 'changed' : 'was removed'} while the job was running.`,
    {
      advice: 'Run the job again once nothing writes to it, or run it on a copy.',
    },
  );
}

export function assertUnchanged(files: readonly ListedFile[]): void {
  for (const { path, version } of files) {
    const stats = statIfPresent(path);
    if (!stats || versionOf(stats) !== version) throw inputChanged(path, stats !== undefined);
  }
}
