import { isAbsolute, join, relative, resolve } from 'node:path';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import {
  isFileRead,
  MISSING,
  OF_SURROUNDINGS,
  type OutsideRead,
  stateOfFile,
} from '../../../base/files/outside-reads.js';
import { liesInside } from '../../../base/files/paths.js';
import { type Phrase, phrase, plain } from '../../../base/text/phrase.js';

// What a job's code has read on a node, beside what it would have read on the machine that started it.

const OF_EACH_MACHINE = ['TMPDIR', 'TMP', 'TEMP', 'USERPROFILE'];
/** In a container: names each file as the driver knows it. One in the working folder gets a relative path. */
export function forDriver(reads: readonly OutsideRead[], root: string): OutsideRead[] {
  return reads.flatMap((read): OutsideRead | OutsideRead[] => {
    if (!isFileRead(read)) return read;
    if (liesInside(read.name, root)) return { ...read, name: resolve('/', relative(root, read.name)) };
    if (liesInside(join(read.name, '_'), process.cwd())) return { ...read, name: relative('', read.name) || '.' };
    const unseen: OutsideRead = { kind: 'unseen', name: 'a file of the node', state: '' };
    // The driver's machine may have what the node lacks. A file that has come since then is one that the job waited for or made.
    const lacks = read.state === MISSING && stateOfFile(read.kind, read.name) === MISSING;
    return lacks && !read.byPackage ? [unseen, read] : unseen;
  });
}

/** In the driver: gives the reads as if they had been made here, where the files were packed after `since`. */
export function asReadHere(reads: readonly OutsideRead[], since: number): OutsideRead[] {
  return reads.map((read) =>
    isFileRead(read) ? { ...read, name: resolve(read.name), state: stateOfFile(read.kind, read.name, since) } : read,
  );
}

function missedVariable({ name }: OutsideRead): MaptallyError {
  const setting = (phase: string): Phrase => phrase`-D mapreduce.${plain(phase)}.env=${plain(name)}=VALUE`;
  return new MaptallyError(
    'MISUSE',
    phrase`The job or one of its packages reads the environment variable ${plain(name)}, which is set here but not on the cluster.`,
    {
      advice: phrase`Give it with ${setting('map')} and ${setting('reduce')}, use a -D parameter in its place, or unset it.`,
    },
  );
}

function missedFile({ name }: OutsideRead): MaptallyError {
  return new MaptallyError(
    'MISUSE',
    phrase`The job looks at ${resolve(name)}, and does not find on the cluster what is here.`,
    {
      advice: phrase`Files that the code names by an absolute path, the working folder, hidden files, empty folders and node_modules do not travel with a job. Ship what it needs with --file NAME=PATH, and read ctx.file(NAME).`,
    },
  );
}

/** In the driver: a task that has missed something that is here would give another result than on this machine. */
export function assertNothingMissed(reads: readonly OutsideRead[]): void {
  for (const read of reads) {
    const { kind, name, state, byPackage } = read;
    const isOwnToNode = OF_EACH_MACHINE.includes(name) || (byPackage && OF_SURROUNDINGS.test(name));
    if (kind === 'variable' && state === MISSING && name in process.env && !isOwnToNode) throw missedVariable(read);
    // Packages look for many files that they do not need, but one that opens a file of the working folder was told to.
    if (byPackage && (kind !== 'content' || isAbsolute(name))) continue;
    const isComparable = kind === 'entries' || kind === 'tree' || state === MISSING;
    if (isFileRead(read) && isComparable && state !== stateOfFile(read.kind, name)) throw missedFile(read);
  }
}
