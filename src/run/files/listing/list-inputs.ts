import { sep } from 'node:path';
import { MaptallyError, usageError } from '../../../base/errors/maptally-error.js';
import type { FileEntry, FileSource } from '../../../base/files/file-system.js';
import { isObjectStore } from '../../../base/files/object-store.js';
import { childOf, parentOf } from '../../../base/files/paths.js';
import { type Phrase, phrase, plain } from '../../../base/text/phrase.js';
import { quote } from '../../../base/text/printable.js';
import { FileSystems } from '../file-systems.js';
import { PART_PREFIX } from '../publishing/output.js';
import { refuseLostParts } from './appended-outputs.js';
import { LoggedTables } from './logged-tables.js';
import { type Alias, byNames, type MetOutput, type Reached, TreeWalk } from './tree-walk.js';
import type { Walked } from './whole-outputs.js';
import { walkWholeOutputs } from './whole-outputs.js';

/** The input that stands for standard input. */
export const STDIN = '-';

export type ListedFile = Pick<
  FileEntry,
  'path' | 'identity' | 'serial' | 'bytes' | 'modifiedAt' | 'version' | 'encrypted'
>;

/** An output whose parts are among the files, though no input asks for them. */
export interface UnaskedOutput extends MetOutput {
  /** The input that led to it. */
  given: string;
}

export interface Listing {
  /** In input order, each once however it is reached. */
  files: ListedFile[];
  aliases: Alias[];
  unasked: UnaskedOutput | undefined;
}

/** What `hadoop fs -put` adds to a file's name until the file is whole. */
const UPLOAD_SUFFIX = '._COPYING_';

/** What to do about a file that is still being uploaded. A run that appends can leave it for the next one. */
export type Uploads = 'refuse' | 'leave';

/** HDFS has no one spelling: a host has several names, and several schemes lead to it. */
export const keyOf = ({ identity, serial, version }: Pick<ListedFile, 'identity' | 'serial' | 'version'>): string =>
  serial === undefined ? identity : `${serial} ${version}`;

const halfUploaded = (path: string): MaptallyError =>
  usageError(
    phrase`${plain(path)} is an upload that has not ended.`,
    phrase`Wait for it to end or, if it has died, remove the file.`,
  );

const inQuotes = (path: string): Phrase => plain(quote(path));
const doesNotExist = (path: string): MaptallyError => usageError(phrase`The input ${inQuotes(path)} does not exist.`);

/** What `path` names or matches. As much of it as exists is taken as it is, so that part needs no escaping. */
async function expand(
  walk: TreeWalk,
  system: FileSource,
  { given, path }: Record<'given' | 'path', string>,
): Promise<Reached[]> {
  let base = path;
  let entry = await system.stat(base);
  while (!entry && parentOf(base) !== base) {
    base = parentOf(base);
    entry = await system.stat(base);
  }
  if (!entry) throw doesNotExist(given);
  const start = { entry, isNamed: true };
  if (base === path) return [start];

  const alternatives = (await import('./patterns.js')).parsePattern(path.slice(base.length).replaceAll(sep, '/'));
  const wantsFolders = given.endsWith('/');
  const matches: Reached[] = [];
  for (const steps of alternatives) {
    const before = matches.length;
    for await (const match of walk.matches(start, steps))
      if (!wantsFolders || steps.at(-1)?.text === '**' || match.entry.kind === 'folder') matches.push(match);
    // A name that braces spell out must exist, as it must when the shell expands them.
    if (matches.length === before && steps.every((step) => !step.matches))
      throw doesNotExist(alternatives.length === 1 ? given : steps.reduce((at, { text }) => childOf(at, text), base));
  }
  if (matches.length === 0) throw usageError(phrase`The pattern ${inQuotes(given)} matches no file.`);
  return matches.sort((a, b) => byNames(a.entry.path, b.entry.path));
}

async function filesOf(
  given: string,
  systems: FileSystems,
  { aliases, tables }: { aliases: Alias[]; tables: LoggedTables },
): Promise<Reached[]> {
  if (given === STDIN) {
    const entry = { path: STDIN, identity: STDIN, bytes: 0, modifiedAt: Date.now(), version: '' } as FileEntry;
    return [{ entry, isNamed: true }];
  }
  const system = await systems.of(given);
  const path = await system.qualify(given);
  const walkOnce = async (): Promise<Walked> => {
    const walk = new TreeWalk(system);
    const files: Reached[] = [];
    for (const match of await expand(walk, system, { given, path }))
      for await (const file of walk.files(match)) files.push(file);
    return { walk, files };
  };
  const { walk, files } = await (isObjectStore(system) ? walkWholeOutputs(system, given, walkOnce) : walkOnce());
  await tables.refuseAmong(
    files.map(({ entry }) => entry),
    { system, given: path, listed: walk.listed },
  );
  await refuseLostParts(system, path, { walk, files });
  for (const alias of walk.aliases) aliases.push(alias);
  return files;
}

/** The files that paths, folders, patterns and URLs name. Standard input has no size yet. */
export async function listInputs(
  inputs: readonly string[],
  systems = new FileSystems(),
  uploads: Uploads = 'refuse',
): Promise<Listing> {
  const found = new Map<string, { file: ListedFile; unasked: UnaskedOutput | undefined }>();
  const aliases: Alias[] = [];
  const tables = new LoggedTables();
  try {
    for (const given of inputs) {
      for (const { entry, isNamed, unasked } of await filesOf(given, systems, { aliases, tables })) {
        const { path, identity, serial, bytes, modifiedAt, version, encrypted } = entry;
        if (!isNamed && path.endsWith(UPLOAD_SUFFIX)) {
          if (uploads === 'leave') continue;
          throw halfUploaded(path);
        }
        const first = found.get(keyOf(entry));
        if (!first)
          found.set(keyOf(entry), {
            file: { path, identity, serial, bytes, modifiedAt, version, encrypted },
            unasked: unasked && { ...unasked, given },
          });
        else if (first.file.path !== path) aliases.push({ kind: 'file', first: first.file.path, second: path });
        if (first && !unasked) first.unasked = undefined;
      }
    }
  } catch (error) {
    throw error instanceof MaptallyError ? usageError(error.wording.problem, error.wording.advice) : error;
  }
  const all = [...found.values()];
  return { files: all.map(({ file }) => file), aliases, unasked: all.find(({ unasked }) => unasked)?.unasked };
}

/** What a folder that was met is, and why its parts are not just read. */
export function describeOutput({ folder, isFinished, isInner }: MetOutput): Phrase {
  if (isInner) return phrase`${plain(folder)}, a named output of an earlier job`;
  return isFinished
    ? phrase`${plain(folder)}, the output of an earlier job`
    : phrase`${plain(folder)}, the output of a job that has not finished`;
}

/** Parts that are read beside the data that they came from would count it twice. */
export function refuseUnaskedOutput(output: UnaskedOutput): MaptallyError {
  const { given, folder, isFinished } = output;
  const problem = phrase`The input ${inQuotes(given)} takes in ${describeOutput(output)}.`;
  if (output.isInner)
    return usageError(
      problem,
      plain(`Give the folder of one output, or '${childOf(parentOf(folder), PART_PREFIX)}*' for what the job emitted.`),
    );
  const pattern = `${isFinished ? folder.replace(/[/\\][^/\\]*$/, '') : folder}/**/${PART_PREFIX}*`;
  return usageError(
    problem,
    phrase`To read such parts, ask for them, as in '${plain(pattern)}'. To leave them out, move that folder or give a narrower input.`,
  );
}
