import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unreadableInput, usageError } from '../../../base/errors/maptally-error.js';
import { type Checksum, checksumOf } from '../../../base/files/checksum.js';
import { fewAtATime, SMALL_REQUESTS } from '../../../base/files/few-at-a-time.js';
import { linkOrCopy } from '../../../base/files/local-file-system.js';
import { childOf, isUrl, liesInside, nameOf } from '../../../base/files/paths.js';
import { putFiles, removeFile } from '../../../base/files/plain-files.js';
import { parseExactJson, stringifyExactJson } from '../../../base/text/exact-json.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { damagedResult } from '../../files/damaged-result.js';
import { numbersIn } from '../../files/publishing/changes.js';
import { CHANGES, type Committer, KEPT_FOLDER, type OutputFile, outputTaken } from '../../files/publishing/output.js';
import { digits } from '../../files/publishing/part-numbers.js';
import type { Workspace } from '../workspace.js';
import { filesOfState, KEPT_VERSION, type KeptFile, type KeptState } from './kept-state.js';

// Kept files have names that no other run uses, and only the pointer that is committed with the parts makes them count.
// So they can be written before the commit, and be removed after it, on any file system.

const POINTER_FILE = 'update.json';

/** It is as public as the output, so it holds nothing of the data. */
interface Pointer {
  version: number;
  run: string;
  /** The name of the output's folder inside that of --keep, if the results lie there. */
  folder?: string | undefined;
  state: KeptFile;
}

type Place = Pick<Workspace, 'id' | 'systems' | 'scratch'>;

const pointerName = (number: number): string => `${CHANGES.update}/${digits(number)}/${POINTER_FILE}`;

/** Several outputs can share one folder. The underscore hides it from a job that reads the folder above. */
const folderFor = (target: string): string => `_${createHash('sha256').update(target).digest('hex').slice(0, 16)}`;

async function lastPointer(target: string, { systems, scratch }: Place): Promise<[number, Pointer | undefined]> {
  const files = await systems.of(target);
  const number = (await numbersIn(files, childOf(target, CHANGES.update))).at(-1);
  if (number === undefined) return [-1, undefined];
  const [path, copy] = [childOf(target, pointerName(number)), join(scratch, POINTER_FILE)];
  const pointer: Pointer | undefined = await files
    .download(path, copy)
    .then(() => JSON.parse(readFileSync(copy, 'utf8')))
    .catch(async (error: unknown) =>
      error instanceof SyntaxError || !(await files.stat(path)) ? undefined : Promise.reject(error),
    );
  if (pointer?.version === KEPT_VERSION && pointer.state) return [number, pointer];
  throw unreadableInput(phrase`${plain(path)} is missing or damaged, or a newer maptally wrote it.`);
}

/** Where an output's kept results lie: in the output itself, or in the folder of --keep. */
export class KeptStore {
  /** The size of each file that an earlier run has left. */
  readonly #present = new Map<string, number>();
  /** The local copy of each file of this run. */
  readonly #added = new Map<string, string>();
  readonly #local: string;
  #used = new Set<string>();

  private constructor(
    private readonly output: Committer,
    private readonly place: Place,
    private readonly last: { number: number; pointer: Pointer | undefined; folder: string },
    /** Undefined for the output's own. */
    private readonly outside: string | undefined,
  ) {
    this.#local = join(place.scratch, 'kept');
    mkdirSync(this.#local);
  }

  static async open(output: Committer, keep: string | undefined, place: Place): Promise<KeptStore> {
    const { target } = output;
    const home = keep && (await (await place.systems.of(keep)).qualify(keep));
    if (home && liesInside(childOf(home, '_'), target))
      throw usageError(
        phrase`The folder of --keep lies inside the output.`,
        phrase`Give another, or leave --keep out.`,
      );
    const [number, pointer] = await lastPointer(target, place);
    if (pointer?.folder && !home)
      throw usageError(
        phrase`The results that ${plain(target)} was made from are kept elsewhere.`,
        phrase`Give --keep as it was given to the last run.`,
      );
    const folder = pointer?.folder ? childOf(home!, pointer.folder) : childOf(target, KEPT_FOLDER);
    const store = new KeptStore(output, place, { number, pointer, folder }, home && childOf(home, folderFor(target)));
    const files = await place.systems.of(folder);
    if (pointer && (await files.stat(folder)))
      for (const { name, entry } of await files.list(folder)) store.#present.set(name, entry().bytes);
    return store;
  }

  /** The run that has made the output what it is. */
  get lastRun(): string | undefined {
    return this.last.pointer?.run;
  }

  async readState(): Promise<KeptState> {
    const file = this.last.pointer?.state;
    if (!file)
      return { salt: randomBytes(32).toString('hex'), nextId: 0, files: [], forgotten: [], steps: {}, parts: {} };
    const copy = this.has(file) && (await this.#copyOf(file));
    if (copy && checksumOf(copy).sha256 === file.sha256) return parseExactJson(readFileSync(copy, 'utf8')) as KeptState;
    await this.#assertLatest();
    throw unreadableInput(
      phrase`${plain(this.pathOf(file))}, which lists what ${plain(this.output.target)} has taken in, is missing or damaged.`,
      phrase`Restore it, give --keep the folder that has it, or build a new output.`,
    );
  }

  /** Whether others than its owner could read what is kept. */
  async isExposed(): Promise<boolean> {
    const { output, place } = this;
    if (this.outside || !output.makePrivate) return !this.outside;
    const path = join(this.#local, 'probe');
    writeFileSync(path, '');
    const [staged] = await output.adopt([{ path, name: '' }], place.systems);
    return !(await output.makePrivate(staged!));
  }

  has({ name, bytes }: KeptFile): boolean {
    return this.#present.get(name) === bytes;
  }

  /** Of a file that an earlier run has left. */
  pathOf({ name }: KeptFile): string {
    return childOf(this.last.folder, name);
  }

  /** Returns the path of a local copy that is whole. */
  async fetch(file: KeptFile): Promise<string> {
    const copy = await this.#copyOf(file);
    if (checksumOf(copy).sha256 !== file.sha256) throw damagedResult(this.pathOf(file));
    return copy;
  }

  /** Takes a copy of a file that nothing will write to again. */
  async add(path: string, { bytes, sha256 }: Checksum = checksumOf(path)): Promise<KeptFile> {
    const name = `${digits(this.last.number + 1)}-${this.place.id}-${this.#added.size}`;
    this.#added.set(name, join(this.#local, name));
    await this.#copy(path, join(this.#local, name));
    return { name, bytes, sha256 };
  }

  addBytes(bytes: string | Uint8Array): Promise<KeptFile> {
    const path = join(this.#local, `draft-${this.#added.size}`);
    writeFileSync(path, bytes, { mode: 0o600 });
    return this.add(path);
  }

  /** Gives what must be published with the parts, what must go from the output, and the size of all that is kept. */
  async stage(state: KeptState): Promise<{ files: OutputFile[]; obsolete: string[]; bytes: number }> {
    const { output, place, last, outside } = this;
    await this.#assertLatest();
    const list = await this.addBytes(stringifyExactJson(state));
    const used = [...filesOfState(state), list];
    this.#used = new Set(used.map(({ name }) => name));
    const moves = last.folder !== (outside ?? childOf(output.target, KEPT_FOLDER));
    const written = await fewAtATime(
      used.filter(({ name }) => moves || this.#added.has(name)),
      async (file) => ({ name: file.name, path: this.#added.get(file.name) ?? (await this.fetch(file)) }),
    );
    if (outside) await putFiles(await place.systems.of(outside), outside, written);
    const pointer: Pointer = { version: KEPT_VERSION, run: place.id, folder: outside && nameOf(outside), state: list };
    const path = join(place.scratch, `next-${POINTER_FILE}`);
    writeFileSync(path, `${JSON.stringify(pointer, null, 1)}\n`);
    const inside = outside ? [] : written.map((file) => ({ ...file, name: `${KEPT_FOLDER}/${file.name}` }));
    const unused = last.pointer?.folder
      ? []
      : [...this.#present.keys()].filter((name) => outside || !this.#used.has(name));
    return {
      files: await output.adopt([...inside, { path, name: pointerName(last.number + 1) }], place.systems),
      obsolete: [
        ...unused.map((name) => `${KEPT_FOLDER}/${name}`),
        ...(last.pointer ? [pointerName(last.number)] : []),
      ],
      bytes: used.reduce((all, { bytes }) => all + bytes, 0),
    };
  }

  /** Once it has published: removes what is of no more use outside the output, but not what the next run may have written. */
  async clearUp(): Promise<void> {
    const { outside, last } = this;
    if (!outside) return;
    const files = await this.place.systems.of(outside);
    const isOld = (name: string): boolean => !this.#used.has(name) && Number.parseInt(name, 10) !== last.number + 2;
    const old = (await files.list(outside)).filter(({ name }) => isOld(name));
    await fewAtATime(old, ({ name }) => removeFile(files, childOf(outside, name)), SMALL_REQUESTS);
  }

  async #assertLatest(): Promise<void> {
    const [, pointer] = await lastPointer(this.output.target, this.place);
    if (pointer?.run !== this.lastRun) throw outputTaken(this.output.target);
  }

  async #copyOf(file: KeptFile): Promise<string> {
    const path = this.pathOf(file);
    if (!isUrl(path)) return path;
    await this.#copy(path, join(this.#local, file.name));
    return join(this.#local, file.name);
  }

  async #copy(from: string, to: string): Promise<void> {
    await (isUrl(from) ? (await this.place.systems.of(from)).download(from, to) : linkOrCopy(from, to));
  }
}
