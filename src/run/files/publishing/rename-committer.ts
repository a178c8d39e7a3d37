import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { systemCode } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { FileSystem } from '../../../base/files/file-system.js';
import { linkOrCopy } from '../../../base/files/local-file-system.js';
import { isAbandoned, ownedName } from '../../../base/files/owned-folder.js';
import { childOf, isUrl, liesInside, nameOf, originOf, parentOf } from '../../../base/files/paths.js';
import type { FileSystems } from '../file-systems.js';
import { assertKeptApart, assertNoOtherSpelling } from '../folded-names.js';
import { inheritAccess, inheritListAccess, inheritPartAccess } from './access.js';
import { type Adopted, adoptInBatches } from './adopt.js';
import { finishChange, markSuccess, noteObsolete, numbersIn, PARTS_FOLDER } from './changes.js';
import { inPartitionsOf, withFoldersLeftEmpty } from './obsolete.js';
import type { Committer, OutputFile } from './output.js';
import {
  assertChangeable,
  assertIsOutput,
  CHANGES,
  type CommitOptions,
  descendants,
  foldersOf,
  KEPT_FOLDER,
  outputExists,
  outputTaken,
} from './output.js';
import { digits } from './part-numbers.js';

// A run stages its output in a hidden, private folder beside OUT, since a rename cannot cross file systems:
//   attempts/  the files of all attempts
//   new/NAME   the files of the winners; this folder becomes OUT
//   old/NAME   the output that --overwrite replaces, from the first of its two renames on
// An output keeps its name whenever it moves, since HttpFS can refuse only such a move onto a folder that exists.

const STAGING_PREFIX = '.maptally';
/** Keeps the folder of a change that has no lists from being empty, since a rename would replace an empty one. */
const MARK_FOLDER = 'done';

/** Removes a staging folder, first putting back an old output that nothing has replaced. */
async function clearStaging(files: FileSystem, root: string): Promise<void> {
  const [fresh, old] = [childOf(root, 'new'), childOf(root, 'old')];
  const putBack = async (folder: string, name: string): Promise<void> => {
    const target = childOf(parentOf(root), name);
    if (!(await files.stat(target))) await files.rename(folder, target);
  };
  if ((await files.stat(old)) && (await files.stat(fresh)) && (await files.list(fresh)).length > 0) {
    // On the local disk, 0.1.0 made `old` the output itself, and kept its name in a file.
    const named = childOf(root, 'target');
    if (await files.stat(named)) await putBack(old, basename(readFileSync(named, 'utf8')));
    else for (const { name } of await files.list(old)) await putBack(childOf(old, name), name);
  }
  // `old` goes first: without `new` beside it, it would look replaced.
  await files.remove(old);
  await files.remove(root);
}

/** Publishes by renaming a folder, on any file system that can do that in one step. */
export class RenameCommitter implements Committer {
  readonly staging: string;
  readonly drafts: string;
  replaces = false;
  readonly #root: string;
  /** Whether the output is there, and is to be changed in place. */
  #changes = false;

  constructor(
    private readonly systems: FileSystems,
    private readonly files: FileSystem,
    readonly target: string,
    private readonly options: CommitOptions,
  ) {
    this.#root = childOf(parentOf(target), ownedName(STAGING_PREFIX));
    this.staging = childOf(this.#root, 'attempts');
    this.drafts = this.staging;
  }

  /** Also clears what this user's dead runs left beside the target. */
  async prepare(): Promise<void> {
    const { files } = this;
    await files.makeFolder(parentOf(this.target));
    await files.makeFolder(this.#root, 'private');
    const { owner } = (await files.stat(this.#root))!.access;
    for (const { name, entry } of await files.list(parentOf(this.target))) {
      const left = isAbandoned(name, STAGING_PREFIX) && entry();
      if (left && left.kind === 'folder' && nameOf(left.identity) === name && left.access.owner === owner)
        await Promise.allSettled([clearStaging(files, left.path)]);
    }
    await this.#lookAtOutput();
    // Lists that cannot be read would otherwise stop the run only after all its work.
    const old = await files.stat(this.target);
    if (old) await files.accessListsOf([old]);
    await files.makeFolder(this.staging);
  }

  adopt(files: readonly OutputFile[], systems: FileSystems): Promise<OutputFile[]> {
    const stage = async ({ path, id, localPath, fetch }: Adopted): Promise<void> => {
      const to = childOf(this.staging, id);
      if (!isUrl(to)) isUrl(path) ? await (await systems.of(path)).download(path, to) : linkOrCopy(path, to);
      else if (isUrl(path) && originOf(path) === originOf(to)) await this.files.rename(path, to);
      else await fetch().then(() => this.files.upload(localPath, to));
    };
    return adoptInBatches(files, { systems, scratch: this.options.scratch }, async (batch) => {
      await fewAtATime(batch, stage);
      return batch.map(({ name, id }) => ({ name, path: childOf(this.staging, id) }));
    });
  }

  async makePrivate({ path }: OutputFile): Promise<boolean> {
    // Some disks take no notice of modes.
    await Promise.allSettled([this.files.setMode(path, 0o600)]);
    return ((await this.files.stat(path))!.access.mode & 0o77) === 0;
  }

  async publish(winners: readonly OutputFile[], named: readonly string[], obsolete?: readonly string[]): Promise<void> {
    const { files, target } = this;
    if (this.options.change === 'overwrite-partitions') {
      inPartitionsOf(winners, []);
      // Another day's run may have made the table meanwhile.
      if (!this.#changes) await this.#lookAtOutput();
    }
    if (this.#changes) return this.#change(winners, named, obsolete);
    const [fresh, old] = [childOf(childOf(this.#root, 'new'), nameOf(target)), childOf(this.#root, 'old')];
    await this.#gather(fresh, winners, named);
    await markSuccess(files, fresh, this.options.scratch);
    await files.sync?.(fresh);
    let expected = await files.stat(target);
    try {
      if (await this.#outputToReplace()) {
        await inheritAccess(files, { fresh: (await files.stat(fresh))!, old: expected! });
        await files.makeFolder(old);
        await files.rename(target, childOf(old, nameOf(target)));
      }
      expected = undefined;
      // A rename fails on a folder that has files, so of two racing runs only one gets past this.
      await files.rename(fresh, target);
    } catch (error) {
      const raced = systemCode(error) === 'USAGE' || (await files.stat(target))?.version !== expected?.version;
      throw raced ? outputTaken(target) : error;
    }
    await files.sync?.(parentOf(target));
  }

  /** What cannot be cleared now, as when a cluster has gone, is cleared by the next run. */
  discard(): Promise<void> {
    return clearStaging(this.files, this.#root);
  }

  async #gather(fresh: string, winners: readonly OutputFile[], named: readonly string[]): Promise<void> {
    const { files } = this;
    const inside = foldersOf(winners, named);
    const folders = [fresh, ...Array.from(inside, (name) => childOf(fresh, name))];
    for (const name of [KEPT_FOLDER, `${PARTS_FOLDER}/${KEPT_FOLDER}`].filter((each) => inside.has(each))) {
      await files.makeFolder(parentOf(childOf(fresh, name)));
      await files.makeFolder(childOf(fresh, name), 'private');
    }
    await fewAtATime(folders, (folder) => files.makeFolder(folder));
    await assertKeptApart(files, fresh, inside);
    await fewAtATime(winners, async ({ path, name }) => {
      const part = childOf(fresh, name);
      // The nodes of a cluster cannot write to this machine's disk.
      await (liesInside(path, this.staging)
        ? files.rename(path, part)
        : (await this.systems.of(path)).download(path, part));
      await files.sync?.(part);
    });
    await fewAtATime(folders, async (folder) => await files.sync?.(folder));
  }

  /** Refuses an output that may not be written to, and finishes the change that a dead run has committed. */
  async #lookAtOutput(): Promise<void> {
    const { files, target } = this;
    const { change } = this.options;
    const old = await files.stat(target);
    const names = old?.kind === 'folder' ? (await files.list(target)).map(({ name }) => name) : undefined;
    for (const folder of Object.values(CHANGES)) if (names?.includes(folder)) await this.#finishLast(folder);
    this.#changes = change !== undefined && old !== undefined && names?.length !== 0;
    if (!this.#changes) return void (await this.#outputToReplace());
    assertChangeable(target, change!, (folder) => names?.includes(folder) === true);
    if (change === 'overwrite-partitions' && !names?.includes(CHANGES[change])) await assertIsOutput(files, old!);
  }

  /** Returns the number of the last change, or -1. */
  async #finishLast(folder: string): Promise<number> {
    const changes = childOf(this.target, folder);
    const last = (await numbersIn(this.files, changes)).at(-1) ?? -1;
    if (last >= 0) await finishChange(this.files, this.target, childOf(changes, digits(last)), this.options.scratch);
    return last;
  }

  async #change(winners: readonly OutputFile[], named: readonly string[], obsolete?: readonly string[]): Promise<void> {
    const { files, target } = this;
    const folder = CHANGES[this.options.change!];
    const isList = (name: string): boolean => name.startsWith(`${folder}/`);
    const list = winners.find(({ name }) => isList(name));
    const fresh = childOf(childOf(this.#root, 'new'), 'change');
    const needed = foldersOf(winners, named);
    await assertNoOtherSpelling(files, target, needed);
    await this.#gather(
      fresh,
      winners.map(({ path, name }) => ({ path, name: isList(name) ? nameOf(name) : `${PARTS_FOLDER}/${name}` })),
      [...['', ...named].map((name) => `${PARTS_FOLDER}/${name}`), ...(list ? [] : [MARK_FOLDER])],
    );
    await markSuccess(files, childOf(fresh, PARTS_FOLDER), this.options.scratch);
    const commitAs = (number: number, going?: (old: string[]) => readonly string[]): Promise<boolean> =>
      this.#commit(fresh, childOf(target, folder), { number, needed, going });
    if (list) {
      if (!(await commitAs(Number(list.name.split('/')[1]), obsolete && (() => obsolete)))) throw outputTaken(target);
    } else {
      // What replaces partitions rests on no earlier state, so it can follow any run that has come between.
      await files.makeFolder(childOf(target, folder));
      while (!(await commitAs((await this.#finishLast(folder)) + 1, (old) => inPartitionsOf(winners, old))));
    }
    await this.#finishLast(folder);
  }

  /** Returns false if another run has taken the number. A change that removes anything also removes the one before it. */
  async #commit(
    fresh: string,
    changes: string,
    {
      number,
      needed,
      going,
    }: { number: number; needed: Set<string>; going: ((old: string[]) => readonly string[]) | undefined },
  ): Promise<boolean> {
    const { files, target } = this;
    const [change, last] = [childOf(changes, digits(number)), await files.stat(childOf(changes, digits(number - 1)))];
    const isOvertaken = async (): Promise<boolean> => ((await numbersIn(files, changes)).at(-1) ?? -1) !== number - 1;
    try {
      const [parts, old] = [await files.stat(childOf(fresh, PARTS_FOLDER)), await files.stat(target)];
      if (old) await inheritPartAccess(files, { fresh: parts!, old });
      if (last) await inheritListAccess(files, { fresh: (await files.stat(fresh))!, old: last });
      if (going) {
        const all: string[] = [];
        for await (const { name, entry } of descendants(files, target)) if (entry.kind === 'file') all.push(name);
        const names = withFoldersLeftEmpty(going(all), { old: all, needed });
        if (last) names.push(`${nameOf(changes)}/${nameOf(last.path)}`);
        await noteObsolete(files, fresh, { names, scratch: this.options.scratch });
      }
      if (await isOvertaken()) return false;
      await files.rename(fresh, change);
    } catch (error) {
      if (!(await files.stat(changes))) throw outputTaken(target);
      if (await isOvertaken()) return false;
      throw error;
    }
    await files.sync?.(changes);
    return true;
  }

  /** Throws if something is there that may not be replaced. */
  async #outputToReplace(): Promise<boolean> {
    const existing = await this.files.stat(this.target);
    // A change can begin in an empty folder.
    const isFree =
      existing?.kind === 'folder' && this.options.change && (await this.files.list(this.target)).length === 0;
    if (existing && !isFree && !this.options.overwrite) throw outputExists(this.target);
    if (existing) this.replaces = await assertIsOutput(this.files, existing);
    return existing !== undefined;
  }
}
