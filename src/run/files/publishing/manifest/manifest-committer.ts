import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { MaptallyError, systemCode, usageError } from '../../../../base/errors/maptally-error.js';
import { fewAtATime, SMALL_REQUESTS } from '../../../../base/files/few-at-a-time.js';
import type { ObjectStore, PendingUpload } from '../../../../base/files/object-store.js';
import { unlessDenied } from '../../../../base/files/object-store.js';
import { childOf, nameOf } from '../../../../base/files/paths.js';
import { phrase, plain } from '../../../../base/text/phrase.js';
import { quote } from '../../../../base/text/printable.js';
import type { FileSystems } from '../../file-systems.js';
import { adoptInBatches } from '../adopt.js';
import { inPartitionsOf } from '../obsolete.js';
import type { Committer, OutputFile } from '../output.js';
import {
  assertChangeable,
  type CommitOptions,
  isOutputName,
  notAnOutput,
  outputExists,
  outputTaken,
  PART_PREFIX,
  STAGING_FOLDER,
  SUCCESS_FILE,
} from '../output.js';
import type { ClaimOptions } from './claim.js';
import { Claim } from './claim.js';
import { CLAIM, clearStaging, manifestOf, stagingOf, uploadParts } from './staging.js';

/** All that publishing does, so that any run can finish it. Names are paths inside the output. */
interface Manifest {
  parts: { name: string; upload: PendingUpload }[];
  /** The named outputs without a part. Each gets an empty object, whose name ends in a slash. */
  folders: string[];
  /** What the old output holds and the new one does not. */
  obsolete: string[];
  /** Whether the output held anything. */
  replaces: boolean;
}

const isStaged = (name: string): boolean => name.startsWith(`${STAGING_FOLDER}/`);

const uploadGone = (target: string): MaptallyError =>
  new MaptallyError('IO_FAILED', phrase`Something aborted an upload to ${plain(target)} before it was published.`, {
    advice: phrase`If a lifecycle rule of the bucket did that, give it more days than the job takes.`,
  });

const leftHalfPublished = (target: string): Error =>
  new Error(`${target} is half published. The next run with that output will finish or replace it.`);

/**
 * Publishes on a store that cannot rename:
 *   1. The run claims the output, and its attempts upload their parts without completing them.
 *   2. It saves a manifest, and names that in the claim.
 *   3. It removes _SUCCESS, completes the winners' uploads, removes the other old parts, and writes _SUCCESS.
 *   4. It aborts all other uploads, and releases the claim.
 * So an output with _SUCCESS is whole, and one without it is finished by doing step 3 again.
 */
export class ManifestCommitter implements Committer {
  readonly staging: string;
  readonly drafts: string;
  replaces = false;
  readonly #claim: Claim;
  #hasClaimed = false;
  /** Whether an earlier run has left new parts among old ones, and its other uploads are gone. */
  #isMixed = false;

  constructor(
    private readonly store: ObjectStore,
    readonly target: string,
    private readonly options: ClaimOptions & CommitOptions,
  ) {
    this.#claim = new Claim(store, target, options);
    this.staging = stagingOf(target, this.#claim.run);
    // An upload is bound to its name.
    this.drafts = join(options.scratch, 'drafts');
  }

  /** Also finishes or undoes what a dead run was publishing. */
  async prepare(): Promise<void> {
    const { store, target } = this;
    if (this.options.change === 'update') mkdirSync(this.drafts);
    const top = (await store.list(target)).map(({ name, entry }) => (entry().kind === 'folder' ? `${name}/` : name));
    // A folder that is plainly no output is neither written to nor listed to its depth.
    if (!top.some(isStaged)) this.#assertReplaceable(top);
    if (top.length === 0) await this.#assertNoObject();
    this.#hasClaimed = true;
    await this.#claim.take();
    await store.tryUploading(target, CLAIM);
    await this.#recover();
    const old = await this.#oldObjects();
    await this.#assertSameKey(old);
  }

  adopt(files: readonly OutputFile[], systems: FileSystems): Promise<OutputFile[]> {
    return adoptInBatches(files, { systems, scratch: this.options.scratch }, async (batch) => {
      await fewAtATime(batch, ({ fetch }) => fetch());
      return uploadParts(this.store, { staging: this.staging, attempt: batch[0]!.id }, batch);
    });
  }

  async publish(
    winners: readonly OutputFile[],
    named: readonly string[],
    given: readonly string[] = [],
  ): Promise<void> {
    const { store, target } = this;
    await this.#claim.assertHeld();
    const old = await this.#oldObjects().catch((error: unknown) => {
      throw systemCode(error) === 'USAGE' ? outputTaken(target) : error;
    });
    const parts = winners.map(({ name, upload }) => ({ name, upload: upload! }));
    const going = new Set(this.replaces ? old : given);
    if (this.options.change === 'overwrite-partitions')
      for (const name of inPartitionsOf(winners, old)) going.add(name);
    const staying = old.filter((name) => !going.has(name) && !name.endsWith('/'));
    const filled = new Set([...parts.map(({ name }) => name), ...staying].map((name) => name.split('/', 1)[0]));
    const folders = named.filter((name) => !filled.has(name)).map((name) => `${name}/`);
    const kept = new Set([...parts.map(({ name }) => name), ...folders, SUCCESS_FILE]);
    const obsolete = [...going].filter((name) => !kept.has(name));
    const manifest = { parts, folders, obsolete, replaces: old.length > 0 };
    // An old part cannot be brought back, so none is touched unless all the new ones are there.
    if (manifest.replaces) {
      const pending = await this.#each(parts, ({ name, upload }) => store.isPending(childOf(target, name), upload));
      if (pending.includes(false)) throw uploadGone(target);
    }
    await store.save(manifestOf(target, this.#claim.run), JSON.stringify(manifest));
    await this.#claim.setPublishing(this.#claim.run);
    if (!(await this.#carryOut(manifest))) throw uploadGone(target);
  }

  async discard(): Promise<void> {
    const claim = this.#claim;
    try {
      // A run that has taken the claim from this one also clears up after it.
      if (!this.#hasClaimed || !(await claim.regain())) return;
      if (await this.#isHalfPublished()) {
        const isOwn = claim.publishing === claim.run;
        const manifest = isOwn ? await this.#loadManifest() : undefined;
        // No upload is of use to a mix that cannot be finished, and the claim alone keeps readers from it.
        if (this.#isMixed && !isOwn) await clearStaging(this.store, this.target, claim.assertHeld);
        if (manifest?.replaces !== false) throw leftHalfPublished(this.target);
        await this.#undo(manifest);
      }
      await clearStaging(this.store, this.target, claim.assertHeld);
      await claim.release();
    } catch (error) {
      await Promise.allSettled([claim.abandon()]);
      throw error;
    } finally {
      await claim.stopRenewing();
    }
  }

  async #recover(): Promise<void> {
    if (!this.#claim.publishing) return;
    if (await this.#isHalfPublished()) {
      const manifest = await this.#loadManifest();
      const finished = manifest && (await this.#carryOut(manifest));
      if (!finished && manifest?.replaces === false) return this.#undo(manifest);
      this.#isMixed = !finished;
    }
    if (!this.#isMixed) await this.#claim.setPublishing(undefined);
  }

  /** Returns false if an upload is gone. */
  async #carryOut({ parts, folders, obsolete, replaces }: Manifest): Promise<boolean> {
    const { store, target } = this;
    if (replaces) await this.#remove([SUCCESS_FILE]);
    const completed = await this.#each(parts, ({ name, upload }) => store.complete(childOf(target, name), upload));
    if (completed.includes(false)) return false;
    await this.#remove(obsolete);
    for (const names of [folders, [SUCCESS_FILE]])
      await this.#each(names, (name) => store.save(childOf(target, name), ''));
    return true;
  }

  /** Only for a first output. The uploads go first, so that none is completed late. */
  async #undo({ parts, folders }: Manifest): Promise<void> {
    const names = parts.map(({ name }) => name);
    await this.store.abortUploads(this.target, new Set(names), this.#claim.assertHeld);
    await this.#remove([...names, ...folders]);
    await this.#claim.setPublishing(undefined);
  }

  async #isHalfPublished(): Promise<boolean> {
    return this.#claim.publishing !== undefined && !(await this.store.load(childOf(this.target, SUCCESS_FILE)));
  }

  async #loadManifest(): Promise<Manifest | undefined> {
    const stored = await this.store.load(manifestOf(this.target, this.#claim.publishing!));
    return stored && (JSON.parse(stored.text) as Manifest);
  }

  async #remove(names: readonly string[]): Promise<void> {
    await this.#each(names, (name) => this.store.delete(childOf(this.target, name)));
  }

  #each<Item, Result>(items: readonly Item[], action: (item: Item) => Promise<Result>): Promise<Result[]> {
    return fewAtATime(items, (item) => this.#claim.assertHeld().then(() => action(item)), SMALL_REQUESTS);
  }

  /** Throws if something is there that may not be replaced. */
  async #oldObjects(): Promise<string[]> {
    // The empty name is the object that a console makes for a new folder.
    const old = (await this.store.namesBelow(this.target)).filter((name) => name !== '' && !isStaged(name));
    this.#assertReplaceable(old);
    this.replaces = old.length > 0 && !this.options.change;
    return old;
  }

  #assertReplaceable(names: readonly string[]): void {
    const { target } = this;
    if (names.length === 0) return;
    if (this.#isMixed && !this.options.overwrite) {
      throw usageError(
        phrase`The output ${plain(target)} was left half published, and the uploads that would finish it are gone.`,
        phrase`Add --overwrite to replace it.`,
      );
    }
    const { change, overwrite } = this.options;
    if (change) assertChangeable(target, change, (folder) => names.some((name) => name.startsWith(`${folder}/`)));
    if (change && change !== 'overwrite-partitions') return;
    if (!change && !overwrite) throw outputExists(target);
    const foreign = names.find((name) => !isOutputName(name));
    if (foreign !== undefined) throw notAnOutput(target, `holds ${quote(foreign)}`);
    if (!this.#isMixed && !names.includes(SUCCESS_FILE)) throw notAnOutput(target, 'has no _SUCCESS file');
  }

  /** New parts get the bucket's default key, as the claim has. Under another key, other people could read them. */
  async #assertSameKey(old: readonly string[]): Promise<void> {
    const { store, target } = this;
    // One part stands for each named output.
    const parts = old.filter((name) => nameOf(name).startsWith(PART_PREFIX));
    if (parts.length === 0) return;
    const samples = new Map(parts.map((name) => [/^[^=/]*\//.exec(name)?.[0], name]));
    const keyOf = (name: string): Promise<string | undefined> => store.encryptionKeyOf(childOf(target, name));
    const [usual, ...keys] = await this.#each([CLAIM, ...samples.values()], keyOf);
    if (keys.every((key) => key === undefined || key === usual)) return;
    throw usageError(
      phrase`The parts of ${plain(target)} are encrypted with another KMS key than the bucket's default, which new parts would get.`,
      phrase`If the default key is right for this data, remove the old output, or encrypt its parts anew. Otherwise write to a bucket that has their key for its default.`,
    );
  }

  /** S3 would let a folder have the name of an object, but no reader could tell the two apart. */
  async #assertNoObject(): Promise<void> {
    const entry = await this.store.stat(this.target).catch(unlessDenied);
    if (entry?.kind !== 'file') return;
    throw this.options.overwrite ? notAnOutput(this.target, 'is not a folder') : outputExists(this.target);
  }
}
