import { MaptallyError, messageOf, usageError } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { ObjectStore } from '../../../base/files/object-store.js';
import { childOf, liesInside } from '../../../base/files/paths.js';
import { parseExactJson, stringifyExactJson } from '../../../base/text/exact-json.js';
import { HIDDEN } from '../../../base/text/phrase.js';
import type { Report } from '../../report/report.js';
import { digesterIn } from '../digest.js';
import type { Asker, SharedHome } from '../home.js';
import { BucketRejects } from './bucket-rejects.js';
import { acceptanceKey, driftKey, type Entry, entryOf, keyOf, Listing } from './entries.js';
import { installKey, keyOfHome } from './home-key.js';
import { Mirror, type StoredRun, type UnsentRun } from './mirror.js';

/** A bucket has no modes, so only its user can say that it is private. */
const mayHold = ({ privateFolder }: Report): boolean =>
  privateFolder === undefined || process.env.MAPTALLY_HOME_IS_PRIVATE === 'true';

/** A history in a bucket. No object is ever changed, so any number of machines can write at once. */
export class BucketHome implements SharedHome {
  readonly #rejects: BucketRejects;
  readonly #digest: (text?: string) => string;

  private constructor(
    private readonly store: ObjectStore,
    private readonly url: string,
    private readonly folder: string,
  ) {
    this.#rejects = new BucketRejects(store, childOf(url, 'rejects'), folder);
    const digest = digesterIn(folder);
    this.#digest = (text = '') => digest(text).slice(HIDDEN.length);
  }

  /** `folder` is the local home, which becomes its mirror. */
  static async open(store: ObjectStore, url: string, folder: string, mustWrite: boolean): Promise<BucketHome> {
    installKey(folder, await keyOfHome(store, url, mustWrite));
    return new BucketHome(store, url, folder);
  }

  admit(shown: Report, output: string): void {
    if (!mayHold(shown)) {
      throw usageError(
        'This job has a mask or a secret, and whoever can read MAPTALLY_HOME on S3 could see what is hidden.',
        'If that path is as private as the input, set MAPTALLY_HOME_IS_PRIVATE=true. Otherwise use one that is.',
      );
    }
    if (liesInside(childOf(this.url, 'rejects'), output))
      throw usageError('MAPTALLY_HOME lies inside the output, so rejects would leak with it.', 'Move one of them.');
  }

  pull(asker?: Asker): Promise<void> {
    return this.#withMirror(async (mirror) => {
      // A run that goes between the listing and its download may have been stored anew.
      for (let tries = 0; tries < 5; tries++) if (await this.#pullOnce(mirror, asker)) return;
      throw new MaptallyError('HISTORY_UNAVAILABLE', `${this.url} lists runs that it does not hold.`);
    });
  }

  async #pullOnce(mirror: Mirror, asker: Asker | undefined): Promise<boolean> {
    const { history } = mirror;
    // Before the listing, so that a run which another process sends meanwhile does not pass for pruned.
    const known = mirror.keys();
    const listing = await this.#list();
    const gone = [...known].filter(([id, key]) => !listing.current.has(id) && !listing.keys.has(key));
    if (gone.length > 0) history.remove(gone.map(([id]) => id));
    const needed = asker && new Set(listing.neededFor(this.#question(asker)));
    const wanted = [...listing.current.values()].filter((entry) =>
      known.has(entry.id) ? known.get(entry.id) !== entry.key : (needed?.has(entry) ?? true),
    );
    const found = await fewAtATime(wanted, async (entry) => {
      const run = await this.#load(entry);
      if (run) mirror.take(run, entry.key, known.get(entry.id));
      return run !== undefined;
    });
    const [accepted, drifting] = [new Set(mirror.acceptedIds()), new Set(history.namesWithDrift())];
    for (const id of mirror.keys().keys())
      if (listing.keys.has(acceptanceKey(id)) && !accepted.has(id)) mirror.noteAccepted(id);
    for (const name of history.names())
      if (!drifting.has(name) && listing.keys.has(driftKey(this.#digest(name)))) history.noteDrift(name);
    return found.every(Boolean);
  }

  push(id?: string): Promise<void> {
    return this.#withMirror(async (mirror) => {
      for (const each of mirror.unsentIds()) {
        const run = mirror.unsent(each);
        if (run?.reports.every(mayHold)) await this.#send(mirror, run);
      }
      const sent = mirror.keys();
      if (id !== undefined && !sent.has(id))
        throw new MaptallyError('HISTORY_UNAVAILABLE', 'It has a mask or a secret, or the local copy is locked.');
      const marks = [
        ...mirror.acceptedIds().flatMap((each) => (sent.has(each) ? acceptanceKey(each) : [])),
        ...mirror.history.namesWithDrift().map((name) => driftKey(this.#digest(name))),
      ];
      await fewAtATime(marks, async (key) => {
        if (!(await this.store.load(this.#urlOf(key)))) await this.store.save(this.#urlOf(key), '');
      });
    });
  }

  /** The report goes last, so that no reader finds a run without its rejects. */
  async #send(mirror: Mirror, run: UnsentRun): Promise<void> {
    const { enteredAt, at, reports, isClean, judgedSteps } = run;
    const { id, name, output, job } = reports[0]!;
    const text = stringifyExactJson({ enteredAt, at, reports } satisfies StoredRun);
    const digest = this.#digest;
    const key = keyOf({
      ...{ id, at, isClean, name: digest(name), steps: digest(JSON.stringify(judgedSteps)), output: digest(output) },
      ...{ file: digest(job?.file), revision: run.key ? entryOf(run.key)!.revision + 1 : 0, content: digest(text) },
    });
    await this.#rejects.send(id);
    await this.store.save(this.#urlOf(key), text);
    mirror.noteSent(run, key);
    if (run.key) await this.store.delete(this.#urlOf(run.key));
  }

  fetch(report: Report, what: 'rejects' | 'private report'): Promise<void> {
    return this.#rejects.fetch(report, what);
  }

  async remove(ids: readonly string[]): Promise<void> {
    const [listing, chosen] = [await this.#list(), new Set(ids)];
    await this.#rejects.remove(chosen, (id) => listing.current.has(id));
    const [going, staying] = [true, false].map((goes) => listing.all.filter(({ id }) => chosen.has(id) === goes));
    const names = new Set(staying!.map(({ name }) => name));
    const marks = going!.flatMap(({ id, name }) => [acceptanceKey(id), ...(names.has(name) ? [] : [driftKey(name)])]);
    for (const keys of [going!.map(({ key }) => key), new Set(marks.filter((key) => listing.keys.has(key)))])
      await fewAtATime(keys, (key) => this.store.delete(this.#urlOf(key)));
  }

  async #load({ key, content }: Entry): Promise<StoredRun | undefined> {
    const found = await this.store.load(this.#urlOf(key));
    if (!found || this.#digest(found.text) === content) return found && (parseExactJson(found.text) as StoredRun);
    throw new MaptallyError('HISTORY_UNAVAILABLE', `${this.#urlOf(key)} is damaged, or belongs to another home.json.`, {
      advice: 'Put back what was changed, or remove that object.',
    });
  }

  #question({ at, name, file, outputs, ids }: Asker): Asker {
    const digest = this.#digest;
    return { at, ids, name: digest(name), file: digest(file), outputs: outputs.map((output) => digest(output)) };
  }

  async #list(): Promise<Listing> {
    return new Listing(await this.store.namesBelow(childOf(this.url, 'history')));
  }

  #urlOf(key: string): string {
    return childOf(this.url, `history/${key}`);
  }

  /** With a connection of its own, since a reader notices only the writes of others. */
  async #withMirror(use: (mirror: Mirror) => Promise<void>): Promise<void> {
    const mirror = new Mirror(this.folder);
    try {
      await use(mirror);
    } catch (error) {
      throw asUnavailable(error);
    } finally {
      mirror.history.close();
    }
  }
}

export function asUnavailable(error: unknown): MaptallyError {
  const known = error instanceof MaptallyError ? error : undefined;
  if (known?.code === 'HISTORY_UNAVAILABLE' || known?.code === 'USAGE') return known;
  const problem = `MAPTALLY_HOME cannot be used. ${known?.problem ?? messageOf(error)}`;
  return new MaptallyError('HISTORY_UNAVAILABLE', problem, { advice: known?.advice, cause: error });
}
