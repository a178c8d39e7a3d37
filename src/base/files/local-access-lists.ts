import { spawnSync } from 'node:child_process';
import { MaptallyError, systemCode } from '../errors/maptally-error.js';
import { phrase, plain } from '../text/phrase.js';
import type { AccessList, FileEntry } from './file-system.js';

// Node.js has no call for access lists, so these ask the system's commands. The paths are absolute.

const PATHS_PER_COMMAND = 200;
const MARK_COLUMN = 10;
/** For a list of another kind than POSIX's, as on NFS 4. */
const FOREIGN: AccessList = ['foreign'];

const run = (command: string, words: readonly string[], PATH = process.env.PATH) =>
  spawnSync(command, words, { encoding: 'latin1', env: { PATH }, maxBuffer: 2 ** 26 });

function* batchesOf(entries: readonly FileEntry[]): Generator<string[]> {
  for (let at = 0; at < entries.length; at += PATHS_PER_COMMAND)
    yield entries.slice(at, at + PATHS_PER_COMMAND).map(({ path }) => path);
}

/** Without a mask, the group's entry is in the mode too. */
function beyondMode(printed: string): AccessList {
  const inMode = /^mask:/m.test(printed) ? /^(user|mask|other)::/ : /^(user|group|other)::/;
  return printed.split('\n').filter((line) => line && !inMode.test(line));
}

function listsOf(paths: readonly string[]): AccessList[] {
  // Most machines lack getfacl, but GNU's ls marks the files that have a list. Other kinds refuse the long option.
  const ls = run('ls', ['-ldnU', '--hide-control-chars', ...paths], `${process.env.PATH ?? '/bin'}:/usr/bin:/bin`);
  const marked = ls.status === 0 ? ls.stdout.split('\n').map((line) => line[MARK_COLUMN] === '+') : undefined;
  const none = paths.map(() => []);
  if (marked && !marked.includes(true)) return none;
  const { status, stdout, error } = run('getfacl', ['-cnpE', ...paths]);
  if (status === 0) {
    const lists = stdout.trimEnd().split('\n\n').map(beyondMode);
    return lists.map((list, index) => (list.length === 0 && marked?.[index] ? FOREIGN : list));
  }
  const isMissing = systemCode(error) === 'ENOENT';
  if (isMissing && !marked) {
    if (process.env.MAPTALLY_NO_ACLS === '1') return none;
    throw new MaptallyError(
      'IO_FAILED',
      phrase`The output may have access control lists, which cannot be seen without getfacl or GNU's ls.`,
      { advice: phrase`Install the package acl. If you use no such lists, set MAPTALLY_NO_ACLS=1.` },
    );
  }
  throw new MaptallyError(
    'IO_FAILED',
    phrase`The output has access control lists, which cannot be kept, since getfacl ${plain(isMissing ? 'is not installed' : 'has failed')}.`,
    { advice: phrase`Install the package acl, or write to a new folder.` },
  );
}

/** The entries as the system prints them, without the path and without saying whether they are inherited. */
function foreignListOf(path: string): string {
  const [command, ...flags] = { darwin: ['ls', '-ledq'], win32: ['icacls'] }[process.platform as string] ?? [
    'nfs4_getfacl',
  ];
  const { status, stdout } = spawnSync(command!, [...flags, path], { encoding: 'utf8' });
  if (status !== 0) {
    throw new MaptallyError(
      'IO_FAILED',
      phrase`The output's access control lists cannot be read with ${plain(command!)}.`,
      {
        advice: phrase`Install that command, or write to a new folder.`,
      },
    );
  }
  const lines = stdout.replace(path, '').split(/\r?\n/);
  const entries = lines.filter((line) => /^ *\d+: |:\(|^[ADUL]:/.test(line));
  return entries.map((entry) => entry.replace(/ inherited|\(I\)/g, '').trim()).join();
}

/** Only POSIX's lists can be set, so those of any other kind must all be the same already. */
export function readAccessLists(entries: readonly FileEntry[]): AccessList[] {
  const isForeign = process.platform === 'darwin' || process.platform === 'win32';
  const lists = process.platform === 'linux' ? [...batchesOf(entries)].flatMap(listsOf) : entries.map(() => []);
  if (!isForeign && !lists.includes(FOREIGN)) return lists;
  if (new Set(entries.map(({ path }) => foreignListOf(path))).size === 1) return entries.map(() => []);
  throw new MaptallyError('IO_FAILED', phrase`The output has access control lists that new parts would not get.`, {
    advice: phrase`Set the list on the folder that holds the output, so that all parts inherit it, or write to a new folder.`,
  });
}

export function writeAccessList(entries: readonly FileEntry[], list: AccessList): void {
  for (const paths of batchesOf(entries)) {
    const { status, stderr, error } = run('setfacl', ['-b', ...(list.length > 0 ? ['-m', list.join()] : []), ...paths]);
    if (status !== 0) throw error ?? new Error(stderr.trim());
  }
}
