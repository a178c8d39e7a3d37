import { setTimeout } from 'node:timers/promises';
import { MaptallyError } from '../../../../base/errors/maptally-error.js';
import { noConditionalWrites, type ObjectStore } from '../../../../base/files/object-store.js';
import { isAbandoned, ownedName } from '../../../../base/files/owned-folder.js';
import { childOf } from '../../../../base/files/paths.js';
import { phrase, plain } from '../../../../base/text/phrase.js';
import { outputTaken } from '../output.js';
import { CLAIM } from './staging.js';

const RUN_PREFIX = 'run';
/** A claim that is not renewed for this long belongs to a run that has died. */
const LEASE_MS = 60_000;
const RENEWALS_PER_LEASE = 12;
const LOOKS_PER_LEASE = 120;
const TAG_OF_NOTHING = `"${'0'.repeat(32)}"`;

interface ClaimText {
  /** Absent once a run has given up, so that the next need not wait. */
  holder?: string | undefined;
  /** The run whose manifest is being carried out. */
  publishing?: string | undefined;
  /** Makes each renewal differ. */
  writes: number;
}

export interface ClaimOptions {
  signal?: AbortSignal | undefined;
  leaseMs?: number | undefined;
}

const anotherRun = (target: string): MaptallyError =>
  new MaptallyError('OUTPUT_TAKEN', phrase`Another run is writing to ${plain(target)}.`, {
    advice: phrase`Wait for it to end, or give each run a folder of its own.`,
  });

/**
 * One run's sole right to an output, which it must keep renewing. Every change is a conditional write, so of two runs
 * only one gets it, and no two machines' clocks are compared. It ends by `release` or `abandon`.
 */
export class Claim {
  /** It names this process, so the next run on this machine can tell at once if that has died. */
  readonly run = ownedName(RUN_PREFIX);
  #text: ClaimText = { holder: this.run, writes: 0 };
  #renewedAt = 0;
  #renewal: Promise<void> | undefined;
  #writing: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  readonly #url: string;
  readonly #leaseMs: number;

  constructor(
    private readonly store: ObjectStore,
    private readonly target: string,
    private readonly options: ClaimOptions,
  ) {
    this.#url = childOf(target, CLAIM);
    this.#leaseMs = options.leaseMs ?? LEASE_MS;
  }

  get publishing(): string | undefined {
    return this.#text.publishing;
  }

  /** Takes it from a run that has died, and fails if its holder shows a sign of life. */
  async take(): Promise<void> {
    const found = await this.#load();
    if (found?.holder && !isAbandoned(found.holder, RUN_PREFIX)) await this.#outwait(found.tag);
    this.#text.publishing = found?.publishing;
    if (!(await this.#replace(found?.tag))) throw anotherRun(this.target);
    this.#timer = setInterval(() => this.#renew().catch(() => {}), this.#leaseMs / RENEWALS_PER_LEASE).unref();
    // Some servers honour only one of the two conditions.
    for (const tag of [undefined, TAG_OF_NOTHING])
      if (await this.store.saveIf(this.#url, JSON.stringify(this.#text), tag)) throw noConditionalWrites(this.target);
  }

  /** For clearing up. Returns whether this run holds it, or could take it because no other does. */
  async regain(): Promise<boolean> {
    await this.#writing;
    const found = await this.#load();
    if (found) return found.holder === this.run;
    if (!this.#timer) return false;
    this.#text.publishing = undefined;
    return this.#replace(undefined);
  }

  /** Call it before each step that would harm another run. A process that was suspended may have lost the claim. */
  readonly assertHeld = async (): Promise<void> => {
    if (Date.now() - this.#renewedAt > this.#leaseMs / 3) await this.#renew();
  };

  setPublishing(run: string | undefined): Promise<void> {
    this.#text.publishing = run;
    return this.#write();
  }

  async release(): Promise<void> {
    await this.stopRenewing();
    if ((await this.#load())?.holder === this.run) await this.store.delete(this.#url);
  }

  /** Leaves what is being published to the next run. */
  async abandon(): Promise<void> {
    await this.stopRenewing();
    this.#text.holder = undefined;
    await this.#write();
  }

  async stopRenewing(): Promise<void> {
    clearInterval(this.#timer);
    await this.#writing;
  }

  async #outwait(tag: string): Promise<void> {
    const { signal } = this.options;
    for (const end = performance.now() + this.#leaseMs; performance.now() < end; ) {
      await setTimeout(this.#leaseMs / LOOKS_PER_LEASE);
      signal?.throwIfAborted();
      if ((await this.#load())?.tag !== tag) throw anotherRun(this.target);
    }
  }

  #renew(): Promise<void> {
    this.#renewal ??= this.#write().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  /** One at a time, so that a renewal never puts back an older text. */
  #write(): Promise<void> {
    const written = this.#writing.then(async () => {
      const found = await this.#load();
      if (found?.holder !== this.run || !(await this.#replace(found.tag))) throw outputTaken(this.target);
    });
    this.#writing = written.catch(() => {});
    return written;
  }

  async #replace(tag: string | undefined): Promise<boolean> {
    const began = Date.now();
    this.#text.writes++;
    const text = JSON.stringify(this.#text);
    // If an answer was lost, the repeated request fails on what the first one wrote.
    const done = (await this.store.saveIf(this.#url, text, tag)) || (await this.store.load(this.#url))?.text === text;
    if (done) this.#renewedAt = began;
    return done;
  }

  async #load(): Promise<(ClaimText & { tag: string }) | undefined> {
    const stored = await this.store.load(this.#url);
    return stored && { ...(JSON.parse(stored.text) as ClaimText), tag: stored.tag };
  }
}
