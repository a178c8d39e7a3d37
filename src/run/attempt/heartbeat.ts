import { clearTimeout, setTimeout } from 'node:timers';
import type { CounterValues } from '../../base/counters/counter-table.js';
import { shorten } from '../../base/text/printable.js';
import type { AttemptCounters } from './attempt-counters.js';
import type { AttemptFiles } from './attempt-files.js';
import type { Masker } from './masker.js';
import type { Progress } from './spec.js';

export const COUNTER_REPORT_MS = 300;
/** With very many counters, reports get rarer, so that they take at most this share of the time. */
const COUNTER_REPORT_SHARE = 1 / 50;
const STATUS_CHARACTERS = 1000;
/** So many new statuses go out at once between two beats, so that even a task that then blocks its thread has said its last. */
const STATUSES_PER_BEAT = 32;
/** Only its end makes an attempt whole. */
const MOST_PROGRESS = 0.99;

/** Another thread sets its one element when a heartbeat is due, since a busy task lets no timer run. */
export const BEAT_DUE = new Int32Array(new SharedArrayBuffer(4));

export interface HeartbeatListener {
  progress(progress: Progress): void;
}

/**
 * Hot code has one slow branch, which it takes when a beat is due and also at every so many turns. V8 throws away optimised
 * code that reaches a branch which it has never seen. It is a power of two.
 */
export const QUICK_TURNS = 256;

/** Tells the host how an attempt is getting on. */
export class Heartbeat {
  #progress = (): number => 0;
  #status: string | undefined;
  #nextCounterReport = performance.now() + COUNTER_REPORT_MS;
  #stopped = false;
  #statusesLeft = STATUSES_PER_BEAT;
  /** V8 stores -0 as a fraction, and so need not change the layout of this class later. */
  #furthest = -0;
  #lastWord = this.#awaitSilence(COUNTER_REPORT_MS);

  constructor(
    private readonly host: HeartbeatListener,
    private readonly parts: { counters: AttemptCounters; files: AttemptFiles; masker: Masker },
  ) {}

  /** `progress` runs from 0 to 1. */
  follow(progress: () => number): void {
    this.#progress = progress;
  }

  setStatus(text: string): void {
    const isNew = text !== this.#status;
    this.#status = text;
    if (BEAT_DUE[0] !== 0) this.beat();
    else if (isNew && !this.#stopped && this.#statusesLeft-- > 0) this.#send(undefined);
  }

  announceSpan(spanStart: number): void {
    this.host.progress({ progress: 0, spanStart });
  }

  /** Does nothing unless one is due. */
  beat(): void {
    if (this.#stopped || BEAT_DUE[0] === 0) return;
    BEAT_DUE[0] = 0;
    this.#statusesLeft = STATUSES_PER_BEAT;
    if (performance.now() >= this.#nextCounterReport) this.#sendCounters();
    else this.#send(undefined);
    clearTimeout(this.#lastWord);
    this.#lastWord = this.#awaitSilence(this.#nextCounterReport - performance.now());
  }

  /**
   * A task that waits causes no beats, so what it did since the last one is sent once the beats have ceased. That
   * happens only once, or a task that hangs would never time out.
   */
  #awaitSilence(milliseconds: number): NodeJS.Timeout {
    const tell = (): void => {
      this.#sendCounters();
      BEAT_DUE[0] = 1;
    };
    return setTimeout(tell, Math.max(milliseconds, 1)).unref();
  }

  #sendCounters(): void {
    const began = performance.now();
    this.#send(this.parts.counters.all());
    this.#nextCounterReport = began + Math.max(COUNTER_REPORT_MS, (performance.now() - began) / COUNTER_REPORT_SHARE);
  }

  stop(): void {
    clearTimeout(this.#lastWord);
    this.#stopped = true;
    this.#send(undefined);
  }

  #send(counters: CounterValues | undefined): void {
    const status = this.#status && shorten(this.parts.masker.log(this.#status), STATUS_CHARACTERS);
    this.#furthest = Math.max(this.#furthest, Math.min(this.#progress() || 0, MOST_PROGRESS));
    this.host.progress({
      progress: this.#furthest,
      status,
      counters,
      writing: this.parts.files.writing,
    });
  }
}
