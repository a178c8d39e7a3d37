import { isUserGroup } from '../../../../base/counters/built-in.js';
import { entriesOf, getAt } from '../../../../base/counters/by-counter.js';
import type { CounterValues } from '../../../../base/counters/counter-table.js';
import { childOf } from '../../../../base/files/paths.js';
import { secretRemover } from '../../../../base/settings/secrets.js';
import { keptLog } from '../../../../tracker/report/kept-log.js';
import type { Progress } from '../../../attempt/spec.js';
import { isMirrored } from '../attempt-counters.js';
import { fileNameOf, type LiveNote } from '../shipment.js';
import type { ContainerSpec } from './container-spec.js';
import { receive, send } from './shim-channel.js';

/** Each live note is a file for the NameNode to make, so they get rarer as an attempt gets older. */
const LIVE_NOTE_MS = { least: 2000, most: 30_000 };
const LIVE_NOTE_SHARE_OF_AGE = 1 / 10;

/** Tells Hadoop how an attempt is getting on, and the driver what Hadoop would not pass on. */
export class ProgressReporter {
  status: string | undefined;
  #nextLiveNote: number;
  #notedStatus: string | undefined;
  #progress = 0;
  #log = '';
  #withoutSecrets: ((text: string) => string) | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly container: ContainerSpec) {
    this.#nextLiveNote = performance.now() + LIVE_NOTE_MS.least;
  }

  report({ progress, status, counters, spanStart }: Progress): void {
    if (spanStart !== undefined) return send(['span', spanStart]);
    this.status = status;
    // More people can read Hadoop's own pages than the run's folder.
    send(['progress', progress, this.container.shipment.distrust.hidesTexts ? undefined : status]);
    if (counters) this.mirror(counters);
    this.#progress = progress;
    const isFirstStatus = status !== undefined && this.#notedStatus === undefined;
    if (isFirstStatus) this.#note();
    else if (status !== this.#notedStatus || this.container.key.phase === 'reduce') this.#noteSoon();
  }

  log(text: string): void {
    // The first is for the run's own note, and the second for the container's log, which YARN shows.
    send(['log', text, this.container.shipment.distrust.hidesTexts ? '' : text]);
    this.#log = keptLog(this.#log, text);
    this.#noteSoon();
  }

  /** Hadoop's places go to those that come first: the ledger, the declared counters, and then the others. */
  mirror(counters: CounterValues): void {
    const all = [...entriesOf(counters)].filter(([counter]) => isMirrored(counter));
    const { declared, distrust, job } = this.container.shipment;
    this.#withoutSecrets ??= secretRemover(job.params, job.declaredParams);
    // Only the driver can tell whether a mask lets a computed name through.
    const isShown = (name: string): boolean => !distrust.hidesValues && this.#withoutSecrets!(name) === name;
    const ordered = [
      ...all.filter(([{ group }]) => !isUserGroup(group)),
      ...declared.map((counter) => [counter, getAt(counters, counter) ?? 0] as const),
      ...all.filter(([{ group, name }]) => isUserGroup(group) && isShown(group) && isShown(name)),
    ];
    send(['counters', ...ordered.flatMap(([{ group, name }, value]) => [group, name, value])]);
  }

  /** The timer is for a task that waits from now on, and so reports nothing more. */
  #noteSoon(): void {
    const wait = this.#nextLiveNote - performance.now();
    if (wait <= 0) this.#note();
    else this.#timer ??= setTimeout(() => this.#note(), wait).unref();
  }

  #note(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const live: LiveNote = { progress: this.#progress, status: this.status, log: this.#log };
    const { shipment, key } = this.container;
    send(['save', childOf(shipment.folders.live, fileNameOf(key)), JSON.stringify(live)]);
    // A note that could not be written is no reason to fail the attempt.
    receive();
    const now = performance.now();
    this.#notedStatus = live.status;
    this.#nextLiveNote = now + Math.min(Math.max(now * LIVE_NOTE_SHARE_OF_AGE, LIVE_NOTE_MS.least), LIVE_NOTE_MS.most);
  }
}
