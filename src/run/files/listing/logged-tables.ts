import { type MaptallyError, messageOf, systemCode, usageError } from '../../../base/errors/maptally-error.js';
import { fewAtATime, SMALL_REQUESTS } from '../../../base/files/few-at-a-time.js';
import type { FileEntry, FileSource } from '../../../base/files/file-system.js';
import { childOf, liesInside, parentOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';

/** A table whose log says which of its files count. The others are old, deleted or not yet committed. */
interface Kind {
  called: string;
  /** The log's folder, at the top of the table. */
  log: string;
  /** For a log whose name is a common one: a file that only such a log has. */
  proof?: RegExp;
}

const KINDS: readonly Kind[] = [
  { called: 'a Delta table', log: '_delta_log' },
  {
    called: 'an Iceberg table',
    log: 'metadata',
    proof: /^(v\d+|(\d+-)?[\da-f-]{36}|\d{5}-[\w-]+)(\.gz)?\.metadata\.json(\.gz)?$/,
  },
  { called: 'a Hudi table', log: '.hoodie' },
  { called: "the sink of a stream of Spark's", log: '_spark_metadata' },
];

const readAsLooseFiles = (table: string, { called, log }: Kind): MaptallyError =>
  usageError(
    phrase`${plain(table)} is ${plain(called)}, and only its log in ${plain(log)} says which of its files and rows count.`,
    phrase`maptally does not read that log. Export the table to plain files with the tool that wrote it, and read those.`,
  );

const holds = (folder: string, { path, identity }: FileEntry): boolean =>
  liesInside(path, folder) || liesInside(identity, folder);

/** The folders above an input are often other people's. */
export function unlessDenied(error: unknown): undefined {
  if (systemCode(error) === 'NO_ACCESS' || /permission denied|not permitted/i.test(messageOf(error))) return undefined;
  throw error;
}

export function foldersAbove(paths: readonly string[]): Set<string> {
  const above = new Set<string>();
  for (const path of paths)
    for (let folder = parentOf(path); !above.has(folder); folder = parentOf(folder)) above.add(folder);
  return above;
}

/** Keeps the files of such tables out of an input, however they are reached. It looks at each folder once. */
export class LoggedTables {
  readonly #kinds = new Map<string, Kind[]>();

  /** `given` is the qualified path or pattern that led to the files, and `listed` has the names in known folders. */
  async refuseAmong(
    files: readonly FileEntry[],
    { system, given, listed }: { system: FileSource; given: string; listed: ReadonlyMap<string, readonly string[]> },
  ): Promise<void> {
    const above = foldersAbove(files.flatMap(({ path, identity }) => [path, identity]));
    const judge = async (folder: string): Promise<void> => {
      if (!this.#kinds.has(folder)) this.#kinds.set(folder, await kindsAt(system, folder, listed.get(folder)));
      for (const kind of this.#kinds.get(folder)!) {
        // The log's own files are what they seem, to whoever spells out its name.
        const asksForLog = given.split(/[/\\]/).includes(kind.log);
        const isData = (file: FileEntry): boolean => holds(folder, file) && !holds(childOf(folder, kind.log), file);
        if (!asksForLog || files.some(isData)) throw readAsLooseFiles(folder, kind);
      }
    };
    await fewAtATime(above, judge, SMALL_REQUESTS);
  }
}

/** The table's log would not know the parts, and its own tools delete such files. */
export async function refuseOutputInTable(system: FileSource, output: string): Promise<void> {
  const judge = async (folder: string): Promise<void> => {
    const [kind] = await kindsAt(system, folder, undefined);
    if (!kind) return;
    throw usageError(
      phrase`The output ${plain(output)} lies in ${plain(folder)}, which is ${plain(kind.called)}. Its log would not know the parts.`,
      phrase`Write to a folder outside the table, and load the parts with the tool that wrote it.`,
    );
  };
  await fewAtATime(foldersAbove([output]), judge, SMALL_REQUESTS);
}

async function kindsAt(system: FileSource, folder: string, known: readonly string[] | undefined): Promise<Kind[]> {
  const names = known ?? (await system.fewNamesIn?.(folder).catch(unlessDenied));
  const isThere = async ({ log, proof }: Kind): Promise<boolean> => {
    const path = childOf(folder, log);
    if (names?.includes(log) === false || (await system.stat(path))?.kind !== 'folder') return false;
    return !proof || (await system.list(path)).some(({ name }) => proof.test(name));
  };
  const found = await Promise.all(KINDS.map((kind) => isThere(kind).catch(unlessDenied)));
  return KINDS.filter((_, index) => found[index]);
}
