import { createWriteStream, mkdtempSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { usageError } from '../../base/errors/maptally-error.js';
import { fewAtATime } from '../../base/files/few-at-a-time.js';
import type { FileEntry, FileSource } from '../../base/files/file-system.js';
import { writeFailure } from '../../base/files/local-files.js';
import { isObjectStore } from '../../base/files/object-store.js';
import { isUrl } from '../../base/files/paths.js';
import type { ByteSource } from '../../base/files/ports.js';
import { SETTINGS } from '../../base/settings/settings.js';
import { plain } from '../../base/text/phrase.js';
import { quote } from '../../base/text/printable.js';
import { plural } from '../../base/text/units.js';
import type { InputFile } from '../../tracker/report/report.js';
import type { UncountedLines } from '../../tracker/report/run-state.js';
import { copyHere } from '../files/copy-here.js';
import type { FileSystems } from '../files/file-systems.js';
import { assertUnchanged } from '../files/listing/changed-files.js';
import { inputChanged } from '../files/listing/input-changed.js';
import {
  type ListedFile,
  type Listing,
  listInputs,
  refuseUnaskedOutput,
  STDIN,
  type Uploads,
} from '../files/listing/list-inputs.js';
import { inputOf, openReader } from '../formats/find-format.js';
import type { Format } from '../formats/format.js';
import type { Precedent } from './append/precedent.js';
import type { RunRequest } from './run-options.js';
import type { Workspace } from './workspace.js';

/** With more files than this, the rest are checked by their own tasks. */
const PREFLIGHT_FILES = 100;

const withoutVersion = ({ path, bytes, modifiedAt, alreadyCounted }: ListedFile & InputFile): InputFile => ({
  path,
  bytes,
  modifiedAt,
  ...(alreadyCounted && { alreadyCounted }),
});

export async function listByName(
  input: RunRequest['input'],
  systems: FileSystems,
  uploads: Uploads,
): Promise<Map<string, Listing>> {
  const listings = new Map<string, Listing>();
  for (const [name, paths] of Object.entries(input)) {
    const listing = await listInputs(paths, systems, uploads);
    if (listing.unasked) throw refuseUnaskedOutput(listing.unasked);
    listings.set(name, listing);
  }
  return listings;
}

/** Either engine keeps samples in the history, and the embedded one also keeps rejects and sorted files on this machine. */
function refuseEncrypted(files: readonly ListedFile[]): void {
  const file = files.find(({ encrypted }) => encrypted);
  if (!file) return;
  throw usageError(
    plain(`${file.path} lies in an encryption zone, and the run would keep some of its records on this machine.`),
    plain(
      `If this machine may hold them, add -D ${SETTINGS.allowsEncrypted.property}=true. A mask keeps fields out of the history.`,
    ),
  );
}

/** `within` is its path inside a side folder. */
type SideFile = ListedFile & { input: string; within: string };

/** The input of a run, from the driver's side. */
export class Inputs {
  private constructor(
    private readonly listings: Map<string, Listing>,
    readonly side: { given: readonly string[]; listed: SideFile[] },
    private readonly systems: FileSystems,
    /** The local path of each side file. */
    readonly sideFiles: Record<string, string>,
    readonly copies: Record<string, string>,
    /** The version of each file on an object store. */
    readonly pinned: ReadonlyMap<string, string>,
  ) {}

  /** Standard input is spooled, so that tasks can split it and read it again. */
  static async list(
    { files, settings }: RunRequest,
    { scratch, signal, systems }: Workspace,
    listings: Map<string, Listing>,
  ): Promise<Inputs> {
    const given = Object.values(files);
    const sideEntries: [string, FileSource, FileEntry][] = [];
    for (const [name, path] of Object.entries(files)) {
      const system = await systems.of(path);
      const entry = await system.stat(await system.qualify(path));
      if (!entry) throw usageError(plain(`The side file ${quote(path)} does not exist.`));
      sideEntries.push([name, system, entry]);
    }
    // They are listed first, so that a change while they are copied shows at the end.
    const listed = await fewAtATime(sideEntries, async ([input, , { path }]) =>
      (await listInputs([files[input]!], systems)).files.map((file) => ({
        ...file,
        input,
        within: file.path.slice(path.length),
      })),
    );
    const side = { given, listed: listed.flat() };
    if (!settings.allowsEncrypted)
      refuseEncrypted([...[...listings.values()].flatMap(({ files }) => files), ...side.listed]);
    const local: [string, string][] = [];
    for (const [name, system, entry] of sideEntries) {
      const { path } = entry;
      local.push([name, isUrl(path) ? await copyHere(system, entry, mkdtempSync(join(scratch, 'side-'))) : path]);
    }
    const pinned = new Map<string, string>();
    for (const { path, version } of [...listings.values()].flatMap(({ files }) => files).concat(side.listed))
      if (isUrl(path) && isObjectStore(await systems.of(path))) pinned.set(path, version);
    const [stdin, spool] = [
      [...listings.values()].flatMap(({ files }) => files).find(({ path }) => path === STDIN),
      join(scratch, 'stdin'),
    ];
    if (stdin) {
      await pipeline(process.stdin, createWriteStream(spool, { mode: 0o600 }), { signal }).catch((error: unknown) =>
        Promise.reject(signal.reason ?? writeFailure(error, spool, 'scratch')),
      );
      stdin.bytes = statSync(spool).size;
    }
    return new Inputs(listings, side, systems, Object.fromEntries(local), stdin ? { [STDIN]: spool } : {}, pinned);
  }

  listedOf(input: string): ListedFile[] {
    return this.listings.get(input)!.files;
  }

  filesOf(input: string): InputFile[] {
    return this.listedOf(input).map(withoutVersion);
  }

  /** Once it is known which files must be read. */
  keepOnly(read: ReadonlySet<ListedFile>): void {
    for (const listing of this.listings.values()) listing.files = listing.files.filter((file) => read.has(file));
  }

  get files(): InputFile[] {
    return [...this.listings.keys()].flatMap((input) =>
      this.filesOf(input).map((file) => (input ? { ...file, input } : file)),
    );
  }

  get listed(): ListedFile[] {
    return [...this.listings.values()].flatMap(({ files }) => files);
  }

  get listedSideFiles(): InputFile[] {
    return this.side.listed.map((file) => ({ ...withoutVersion(file), input: file.input }));
  }

  /** An update has more files than its input. */
  warningsFor({ updating }: { updating?: unknown }): string[] {
    const empty = [...this.listings].flatMap(([name, { files }]) =>
      files.length > 0 || updating ? [] : `The input ${name && `${name} `}has no files.`,
    );
    const aliases = [...this.listings.values()].flatMap((listing) => listing.aliases);
    const [alias] = aliases;
    if (!alias) return empty;
    const others = new Set(aliases.map(({ first }) => first)).size - 1;
    const more = others > 0 ? ` The same goes for ${plural(others, 'other path')}.` : '';
    return [
      ...empty,
      `${alias.first} and ${alias.second} are one ${alias.kind}${isUrl(alias.first) ? '' : ' through a symbolic link'}, so it is read once.${more}`,
    ];
  }

  get bytes(): number {
    return this.listed.reduce((all, { bytes }) => all + bytes, 0);
  }

  /** With the side files. */
  get stored(): ListedFile[] {
    return [...this.listed.filter(({ path }) => path !== STDIN), ...this.side.listed];
  }

  open(file: string): ByteSource {
    return this.systems.open(this.copies[file] ?? file, this.pinned.get(file));
  }

  async assertUnchanged(): Promise<void> {
    await assertUnchanged(this.stored, this.systems);
    // Each task lists a side folder itself, so a new file there would reach only some of them.
    const known = new Set(this.side.listed.map(({ path }) => path));
    const added = (await listInputs(this.side.given, this.systems)).files.find(({ path }) => !known.has(path));
    if (added) throw inputChanged(added.path, 'was added');
  }

  /** Refuses files that cannot be what the job requires, such as those that lack a column. Returns their agreement. */
  async preflight(
    input: string,
    format: Format,
    code: () => string[],
    precedent?: Pick<Precedent, 'agree'>,
  ): Promise<unknown> {
    const { survey, checksAhead } = inputOf(format);
    const files = this.filesOf(input).map(({ path: file, bytes }) => ({
      file,
      format,
      code,
      fileBytes: bytes,
      open: () => this.open(file),
    }));
    const surveyed = async (earlier?: unknown): Promise<unknown> => survey?.(files, earlier);
    const agreement = await (precedent?.agree(input, this.listings.get(input)!.files, surveyed) ?? surveyed());
    if (checksAhead?.(format)) for (const file of files.slice(0, PREFLIGHT_FILES)) (await openReader(file)).close();
    return agreement;
  }

  async countLines({ file, from, to }: UncountedLines, format: Format): Promise<number> {
    const { countLines } = inputOf(format);
    return countLines && from < to ? countLines({ file, format, open: () => this.open(file) }, from, to) : 0;
  }
}
