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
import { finishBatch, insideBatch, isOfBatch, lastBatchOf, markSuccess, PARTS_FOLDER } from './batches.js';
import type { Committer, OutputFile } from './output.js';
import {
  assertIsOutput,
  BATCHES_FOLDER,
  type CommitOptions,
  foldersOf,
  notAppendable,
  outputExists,
  outputTaken,
} from './output.js';

// A run stages its output in a hidden, private folder beside OUT, since a rename cannot cross file systems:
//   attempts/  the files of all attempts
//   new/NAME   the files of the winners; this folder becomes OUT
//   old/NAME   the output that --overwrite replaces, from the first of its two renames on
// An output keeps its name whenever it moves, since HttpFS can refuse only such a move onto a folder that exists.

const STAGING_PREFIX = '.maptally';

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
  replaces = false;
  readonly #root: string;
  /** Whether the output has batches, to which this run adds one. */
  #adds = false;

  constructor(
    private readonly systems: FileSystems,
    private readonly files: FileSystem,
    readonly target: string,
    private readonly options: CommitOptions,
  ) {
    this.#root = childOf(parentOf(target), ownedName(STAGING_PREFIX));
    this.staging = childOf(this.#root, 'attempts');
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
    this.#adds = this.options.append === true && (await files.stat(this.target)) !== undefined;
    if (!this.#adds) await this.#outputToReplace();
    else if (await files.stat(childOf(this.target, BATCHES_FOLDER)))
      await finishBatch(files, this.target, this.options.scratch);
    else throw notAppendable(this.target);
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

  async publish(winners: readonly OutputFile[], named: readonly string[]): Promise<void> {
    if (this.#adds) return this.#addBatch(winners, named);
    const { files, target } = this;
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

  async #addBatch(winners: readonly OutputFile[], named: readonly string[]): Promise<void> {
    const { files, target } = this;
    const batch = parentOf(childOf(target, winners.find(({ name }) => isOfBatch(name))!.name));
    const fresh = childOf(childOf(this.#root, 'new'), nameOf(batch));
    await assertNoOtherSpelling(files, target, foldersOf(winners, named));
    await this.#gather(
      fresh,
      winners.map(({ path, name }) => ({ path, name: insideBatch(name) })),
      ['', ...named].map(insideBatch),
    );
    await markSuccess(files, childOf(fresh, PARTS_FOLDER), this.options.scratch);
    const commit = async (): Promise<void> => {
      const [parts, old] = [await files.stat(childOf(fresh, PARTS_FOLDER)), await files.stat(target)];
      if (old) await inheritPartAccess(files, { fresh: parts!, old });
      const last = await files.stat(await lastBatchOf(files, target));
      await inheritListAccess(files, { fresh: (await files.stat(fresh))!, old: last! });
      await files.rename(fresh, batch);
    };
    await commit().catch(async (error: unknown) => {
      throw (await files.stat(batch)) || !(await files.stat(parentOf(batch))) ? outputTaken(target) : error;
    });
    await files.sync?.(parentOf(batch));
    await finishBatch(files, target, this.options.scratch);
  }

  /** Throws if something is there that may not be replaced. */
  async #outputToReplace(): Promise<boolean> {
    const existing = await this.files.stat(this.target);
    if (existing && !this.options.overwrite) throw outputExists(this.target);
    if (existing) this.replaces = await assertIsOutput(this.files, existing);
    return existing !== undefined;
  }
}
