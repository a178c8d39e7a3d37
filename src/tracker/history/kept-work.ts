import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { systemCode } from '../../base/errors/maptally-error.js';
import { LOCAL_DISK } from '../../base/files/local-file-system.js';
import { abandonedFolders, createOwnedFolder, ownedName, removeFolder } from '../../base/files/owned-folder.js';
import { hasDied, type Owner } from '../../base/files/owner.js';
import { isUrl } from '../../base/files/paths.js';
import { renamePatiently } from '../../base/files/rename-patiently.js';
import { LIMITS } from '../../base/settings/limits.js';

// What a run has finished, so that `resume` need not do it again. A run and all that resume it share one folder:
//   request.json   what was asked for, and where else the work has folders
//   RUN.journal    frames of  length (uint32) | V8's serialisation:  the driver's process, then an entry for each piece
//   RUN.ended      present once the files of that run's entries have been moved out of its temporary folders
//   f-HASH         such a file
// While a run goes well, its entries only point to files that it has anyway, so that keeping costs it nothing.

const REQUEST = 'request.json';
/** What a folder's name starts with while it is being made or removed. */
const IN_TRANSIT = '.transit';

export interface KeptRequest {
  name: string;
  /** The output as the committer spells it. */
  target: string;
  /** Folders that go with this one. */
  folders: string[];
  /** The names of the `-D` values that are not stored, and must be given again. */
  hiddenParams: string[];
}

export interface KeptFile {
  path: string;
  bytes: number;
  /** Where to move it if its disk is not that of the history. Without this it stays where it is. */
  nearby?: string | undefined;
  /** Whether a reader would notice damage to it. */
  isChecked?: boolean;
}

export interface KeptEntry<Value = unknown> {
  key: string;
  value: Value;
  files: KeptFile[];
}

export const keptHome = (home: string): string => join(home, 'kept');

const keptName = (path: string): string => `f-${createHash('sha256').update(path).digest('hex').slice(0, 24)}`;

/** A frame that the death of its writer has cut short is left out. */
function framesIn(path: string): unknown[] {
  const bytes = readFileSync(path);
  const frames: unknown[] = [];
  try {
    for (let at = 0; at < bytes.length; at += 4 + bytes.readUInt32LE(at))
      frames.push(deserialize(bytes.subarray(at + 4, at + 4 + bytes.readUInt32LE(at))));
  } catch {
    // Only the last can be damaged.
  }
  return frames;
}

function bytesBelow(path: string): number {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return readdirSync(path).reduce((all, name) => all + bytesBelow(join(path, name)), 0);
}

export class KeptWork<Request extends KeptRequest = KeptRequest> {
  constructor(
    readonly folder: string,
    readonly request: Request,
  ) {}

  static open<Request extends KeptRequest>(folder: string): KeptWork<Request> | undefined {
    try {
      return new KeptWork<Request>(folder, JSON.parse(readFileSync(join(folder, REQUEST), 'utf8')));
    } catch {
      // It has been removed, or is only just being made.
      return undefined;
    }
  }

  /** The newest first. */
  static all(home: string): KeptWork[] {
    const names = existsSync(keptHome(home))
      ? readdirSync(keptHome(home)).filter((name) => !name.startsWith(IN_TRANSIT))
      : [];
    return names
      .sort()
      .reverse()
      .flatMap((name) => KeptWork.open(join(keptHome(home), name)) ?? []);
  }

  /** Adds a run. A new folder appears whole, so that it never looks abandoned and is never left half made. */
  begin(run: string, owner: Owner): void {
    const parent = dirname(this.folder);
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    const draft = existsSync(this.folder) ? this : new KeptWork(createOwnedFolder(parent, IN_TRANSIT), this.request);
    draft.append(run, owner);
    writeFileSync(join(draft.folder, `${run}.json`), JSON.stringify(this.request), { mode: 0o600 });
    renamePatiently(join(draft.folder, `${run}.json`), join(draft.folder, REQUEST));
    if (draft !== this) renamePatiently(draft.folder, this.folder);
  }

  append(run: string, frame: KeptEntry | Owner): void {
    const content = serialize(frame);
    const head = Buffer.alloc(4);
    head.writeUInt32LE(content.length);
    appendFileSync(join(this.folder, `${run}.journal`), Buffer.concat([head, content]), { mode: 0o600 });
  }

  /** Of all runs that have ended. Of two with one key, the later counts. */
  entries(): Map<string, KeptEntry> {
    const all = this.#runs().flatMap((run) => (this.#hasEnded(run) ? this.#entriesOf(run) : []));
    return new Map(all.map((entry) => [entry.key, entry]));
  }

  /** Where a file of an entry is now, if it is still whole. */
  locate({ path, bytes, nearby }: KeptFile): string | undefined {
    const places = nearby ? [this.folder, nearby].map((folder) => join(folder, keptName(path))) : [path];
    return places.find((place) => statSync(place, { throwIfNoEntry: false })?.size === bytes);
  }

  /** The id of the run that is working on it, if any is. */
  get runningAs(): string | undefined {
    return this.#runs().find((run) => !this.#hasEnded(run) && !this.#hasDied(run));
  }

  get ageMs(): number {
    return Math.max(Date.now() - (statSync(join(this.folder, REQUEST), { throwIfNoEntry: false })?.mtimeMs ?? 0), 0);
  }

  get hasExpired(): boolean {
    return this.ageMs > LIMITS.keptDays * 86_400_000;
  }

  /** What a report says of it. */
  get summary(): { folder: string; hiddenParams?: string[] } {
    const { hiddenParams } = this.request;
    return { folder: this.folder, ...(hiddenParams.length > 0 && { hiddenParams }) };
  }

  get bytes(): number {
    return [this.folder, ...this.#foldersElsewhere()].reduce((all, folder) => all + bytesBelow(folder), 0);
  }

  /** Moves a run's files to where they outlast it. Several processes may do that at once. */
  async keepFiles(run: string): Promise<void> {
    const journal = join(this.folder, `${run}.journal`);
    // What had not reached the disk when the machine went down may now be zeros of the right size.
    const survived = statSync(journal).mtimeMs > Date.now() - 1000 * uptime();
    for (const file of this.#entriesOf(run).flatMap(({ files }) => files)) {
      if (!file.nearby || !existsSync(file.path) || !(survived || file.isChecked)) continue;
      await this.#keep(file).catch(() => {});
    }
  }

  async end(run: string): Promise<void> {
    await this.keepFiles(run);
    writeFileSync(join(this.folder, `${run}.ended`), '');
  }

  /** Folders on a cluster are left to the caller. */
  discard(): void {
    for (const folder of this.#foldersElsewhere()) removeFolder(folder);
    if (!existsSync(this.folder)) return;
    const doomed = join(dirname(this.folder), ownedName(IN_TRANSIT));
    renamePatiently(this.folder, doomed);
    removeFolder(doomed);
  }

  /** Ends the runs whose drivers have died, and discards what is past the bounds or is `outdated`. */
  static async tend(home: string, outdated: (work: KeptWork) => boolean = () => false): Promise<void> {
    if (!existsSync(keptHome(home))) return;
    for (const left of abandonedFolders(keptHome(home), IN_TRANSIT)) removeFolder(left);
    let rank = 0;
    for (const work of KeptWork.all(home)) {
      try {
        if (work.runningAs) continue;
        if (outdated(work) || work.hasExpired || ++rank > LIMITS.keptRuns) work.#discardLocally();
        else for (const run of work.#runs()) if (!work.#hasEnded(run)) await work.end(run);
      } catch {
        // Another run is tending it too.
      }
    }
  }

  /** Only `prune` reaches a cluster, so the request stays for it to find the folders there. */
  #discardLocally(): void {
    const remote = this.request.folders.filter(isUrl);
    if (remote.length === 0) return this.discard();
    for (const folder of this.#foldersElsewhere()) removeFolder(folder);
    for (const name of readdirSync(this.folder)) if (name !== REQUEST) removeFolder(join(this.folder, name));
  }

  async #keep({ path, nearby, isChecked }: KeptFile): Promise<void> {
    let kept = join(this.folder, keptName(path));
    try {
      renamePatiently(path, kept);
    } catch (error) {
      if (systemCode(error) !== 'EXDEV') throw error;
      mkdirSync(nearby!, { recursive: true, mode: 0o700 });
      kept = join(nearby!, keptName(path));
      renamePatiently(path, kept);
    }
    if (!isChecked) await LOCAL_DISK.sync(kept);
  }

  #foldersElsewhere(): string[] {
    return this.request.folders.filter((folder) => !isUrl(folder));
  }

  #runs(): string[] {
    return readdirSync(this.folder)
      .sort()
      .flatMap((name) => /^(.*)\.journal$/.exec(name)?.[1] ?? []);
  }

  #entriesOf(run: string): KeptEntry[] {
    return framesIn(join(this.folder, `${run}.journal`)).slice(1) as KeptEntry[];
  }

  #hasEnded(run: string): boolean {
    return existsSync(join(this.folder, `${run}.ended`));
  }

  #hasDied(run: string): boolean {
    const [owner] = framesIn(join(this.folder, `${run}.journal`)) as Owner[];
    return owner !== undefined && hasDied(owner);
  }
}
