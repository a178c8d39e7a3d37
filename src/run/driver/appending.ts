import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf, unreadableInput, usageError } from '../../base/errors/maptally-error.js';
import { fewAtATime } from '../../base/files/few-at-a-time.js';
import { childOf, isUrl, originOf } from '../../base/files/paths.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { assertUnchanged } from '../files/listing/changed-files.js';
import { keyOf, type ListedFile, type Listing } from '../files/listing/list-inputs.js';
import { adopt } from '../files/publishing/adopt.js';
import { LIST_FILE } from '../files/publishing/batches.js';
import { BATCHES_FOLDER, type Committer, type OutputFile } from '../files/publishing/output.js';
import type { Workspace } from './workspace.js';

// Stored outputs depend on these: see docs/storage.md.

interface TakenFile {
  path: string;
  /** The way from the output to a local file, which stays the same when a whole project is moved. */
  relative?: string | undefined;
  bytes: number;
  modifiedAt: number;
  /** These three are of a local file. `born` stays the same for as long as it stays on its disk, under any name. */
  sha256?: string | undefined;
  born?: string | undefined;
  changedAt?: number | undefined;
  serial?: number | undefined;
  version: string;
}

interface BatchList {
  version: 1;
  run: string;
  /** No part of this batch or an earlier one has this number, or a higher one. */
  nextPart: number;
  files: TakenFile[];
}

const PART_NUMBER = /(?<=(?:^|\/)part-[mr]-)\d+(?=[^/]*$)/;
const digits = (number: number): string => String(number).padStart(5, '0');

async function digestOf(path: string): Promise<string | undefined> {
  if (isUrl(path)) return undefined;
  const hash = createHash('sha256');
  await pipeline(createReadStream(path, { highWaterMark: 2 ** 20 }), hash);
  return hash.digest('hex');
}

function marksOf(path: string): Pick<TakenFile, 'born' | 'changedAt'> {
  if (isUrl(path)) return {};
  const { ino, birthtimeMs, ctimeMs } = statSync(path);
  // The number of a file that was removed is soon given to another.
  return { born: birthtimeMs > 0 ? `${ino} ${birthtimeMs}` : undefined, changedAt: ctimeMs };
}

/** What a remote file is still known by under another name: its number at one server, or that with its size and time. */
const aliasesOf = ({ path, serial, version }: Pick<TakenFile, 'path' | 'serial' | 'version'>): string[] =>
  serial === undefined ? [] : [`${originOf(path)} ${serial}`, keyOf({ identity: path, serial, version })];

/** A file that was only touched, or checked out again, is still the same. */
async function isSame(file: ListedFile, taken: TakenFile): Promise<boolean> {
  if (file.bytes !== taken.bytes) return false;
  if (isUrl(file.path)) return file.version === taken.version;
  return marksOf(file.path).changedAt === taken.changedAt || (await digestOf(file.path)) === taken.sha256;
}

async function readLists(target: string, { systems, scratch }: Workspace): Promise<BatchList[]> {
  const files = await systems.of(target);
  const folder = childOf(target, BATCHES_FOLDER);
  const count = (await files.stat(folder))
    ? (await files.list(folder)).filter(({ name }) => /^\d+$/.test(name)).length
    : 0;
  return fewAtATime(Array(count).keys(), async (batch) => {
    const [path, copy] = [childOf(folder, `${digits(batch)}/${LIST_FILE}`), join(scratch, `batch-${batch}`)];
    try {
      await files.download(path, copy);
      const list: BatchList = JSON.parse(readFileSync(copy, 'utf8'));
      if (list.version === 1) return list;
    } catch (cause) {
      throw unreadableInput(`${path}, which says what the output has taken in, cannot be read: ${messageOf(cause)}`);
    }
    throw unreadableInput(`${path} is damaged, or a newer maptally wrote it.`);
  });
}

/** What `--append` knows of an output: which files it has taken in, and which numbers its parts have. */
export class Appending {
  /** The named inputs that have only files which were taken in before. */
  readonly exhausted: string[] = [];
  readonly firstPart: number;
  readonly #byPath = new Map<string, TakenFile>();
  readonly #byBirth = new Map<string | undefined, TakenFile>();
  readonly #bySizeAndTime = new Map<string, TakenFile[]>();
  readonly #fresh = new Map<string, ListedFile>();

  private constructor(
    private readonly lists: readonly BatchList[],
    private readonly output: Committer,
    private readonly workspace: Workspace,
  ) {
    this.firstPart = lists.at(-1)?.nextPart ?? 0;
    for (const taken of lists.flatMap(({ files }) => files)) {
      if (taken.relative && !isUrl(output.target)) this.#byPath.set(resolve(output.target, taken.relative), taken);
      for (const mark of taken.born ? [taken.born] : aliasesOf(taken)) this.#byBirth.set(mark, taken);
      const mark = `${taken.bytes} ${taken.modifiedAt}`;
      if (taken.sha256 && !this.#bySizeAndTime.get(mark)?.push(taken)) this.#bySizeAndTime.set(mark, [taken]);
    }
    for (const taken of lists.flatMap(({ files }) => files)) this.#byPath.set(taken.path, taken);
  }

  static async open(output: Committer, workspace: Workspace): Promise<Appending> {
    return new Appending(await readLists(output.target, workspace), output, workspace);
  }

  get extendsOutput(): boolean {
    return this.lists.length > 0;
  }

  /** Leaves in the listings only the files that are new. */
  async narrow(listings: Map<string, Listing>): Promise<void> {
    for (const [name, listing] of listings) {
      const isNew = await fewAtATime(listing.files, (file) => this.#isNew(file));
      listing.files = listing.files.filter((_, at) => isNew[at]);
      for (const file of listing.files) this.#fresh.set(file.identity, file);
      if (isNew.length > 0 && listing.files.length === 0) this.exhausted.push(name);
    }
  }

  /** For parts that were written without regard to this output. */
  renumbered = (file: OutputFile): OutputFile => ({
    ...file,
    name: file.name.replace(PART_NUMBER, (number) => digits(this.firstPart + Number(number))),
  });

  /** The list that must be published with these parts. */
  async stageList(parts: readonly OutputFile[]): Promise<OutputFile[]> {
    const { output, workspace } = this;
    const fresh = [...this.#fresh.values()];
    const files = await fewAtATime(
      fresh,
      async ({ identity: path, serial, bytes, modifiedAt, version }): Promise<TakenFile> => {
        const isNear = !isUrl(path) && !isUrl(output.target);
        return {
          path,
          relative: isNear ? relative(output.target, path) : undefined,
          bytes,
          modifiedAt,
          serial,
          version,
          ...marksOf(path),
          sha256: await digestOf(path),
        };
      },
    );
    await assertUnchanged(fresh, workspace.systems);
    const nextPart = parts.reduce(
      (next, { name }) => Math.max(next, Number(PART_NUMBER.exec(name)![0]) + 1),
      this.firstPart,
    );
    const path = join(workspace.scratch, LIST_FILE);
    writeFileSync(
      path,
      JSON.stringify({ version: 1, run: workspace.id, nextPart, files } satisfies BatchList, null, 1),
    );
    return adopt([{ path, name: `${BATCHES_FOLDER}/${digits(this.lists.length)}/${LIST_FILE}` }], output, workspace);
  }

  async #isNew(file: ListedFile): Promise<boolean> {
    const taken = this.#byPath.get(file.identity) ?? this.#underOtherName(file);
    if (!taken) return !(await this.#wasMoved(file));
    if (await isSame(file, taken)) return false;
    throw usageError(
      phrase`${plain(file.path)} has changed since ${plain(this.output.target)} took it in.`,
      phrase`Put what is new in a file of its own and restore this one, leave it out of the input, or build a new output.`,
    );
  }

  #underOtherName(file: ListedFile): TakenFile | undefined {
    return [marksOf(file.path).born, ...aliasesOf(file)].map((mark) => this.#byBirth.get(mark)).find(Boolean);
  }

  /** Moving to another disk keeps a file's time. Two files can also be equal by chance, but then both are still there. */
  async #wasMoved({ path, bytes, modifiedAt }: ListedFile): Promise<boolean> {
    const alike = this.#bySizeAndTime.get(`${bytes} ${modifiedAt}`) ?? [];
    const digest = alike.length > 0 && (await digestOf(path));
    const at = alike.findIndex((taken) => taken.sha256 === digest && !existsSync(taken.path));
    // One file can have moved to only one place.
    return at >= 0 && alike.splice(at, 1).length > 0;
  }
}
