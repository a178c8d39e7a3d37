import { join } from 'node:path';
import type { CounterValues } from '../../base/counters/counter-table.js';
import { isSkippable, MaptallyError, misuse } from '../../base/errors/maptally-error.js';
import type { FileTransfer } from '../../base/files/file-system.js';
import type { Settings } from '../../base/settings/settings.js';
import { readSettings } from '../../base/settings/settings.js';
import type { Wording } from '../../base/text/phrase.js';
import { phrase, plain } from '../../base/text/phrase.js';
import type { Evidence } from '../../tracker/report/evidence.js';
import type { Place } from '../../tracker/report/report.js';
import { type SortedFile, SortedFileStore } from '../shuffle/spilling/sorted-file.js';
import { AttemptCounters } from './attempt-counters.js';
import { AttemptFiles } from './attempt-files.js';
import type { CellOwner } from './counter-cells.js';
import { EffectLog } from './effect-log.js';
import type { HeartbeatListener } from './heartbeat.js';
import { BEAT_DUE, COUNTER_REPORT_MS, Heartbeat, QUICK_TURNS } from './heartbeat.js';
import type { LeftWork } from './left-work/left-work.js';
import type { Origin } from './left-work/work-log.js';
import type { Masker } from './masker.js';
import { OutputRelay } from './output-relay.js';
import type { AttemptSpec } from './spec.js';

/** What an attempt needs of the process that runs it. */
export interface AttemptHost extends HeartbeatListener {
  /** Given if the host reaches URLs itself, as on a cluster. */
  readonly urls?: FileTransfer | undefined;
  /** Hears that a map is about to go through many records. */
  expectManyRecords?(): void;
  /** For the first range of a reducer's keys. Resolves once all the others have succeeded. */
  readonly rangesEnded?: Promise<void> | undefined;
  /** Called when the job emits or counts after its attempt has ended. */
  usedLate(error: MaptallyError): void;
}

/** One try at a task. It owns the files, counters and rejects that the try makes, whichever program runs in it. */
export class Attempt implements CellOwner {
  readonly settings: Settings;
  readonly counters: AttemptCounters;
  readonly files: AttemptFiles;
  readonly effects: EffectLog;
  readonly sortedFiles: SortedFileStore;
  readonly heartbeat: Heartbeat;
  /** Given if it reduces one range of its task's keys. */
  readonly relay: OutputRelay | undefined;
  readonly evidence: Evidence = { samples: [] };
  /** The error that must end the attempt, and the record or the key that it was working on then. */
  fatal: { error: unknown; place: Place | undefined } | undefined = undefined;
  /** Gives its distributions and distinct counts, once its work is done. */
  lastStatistics: (() => Evidence['statistics']) | undefined = undefined;
  /** Given if the job's code can start timers or requests. */
  leftWork: LeftWork | undefined = undefined;
  private placeSource: () => Place | undefined = () => undefined;
  private ended = false;
  private pulses = 0;

  constructor(
    readonly spec: AttemptSpec,
    readonly host: AttemptHost,
    readonly masker: Masker,
  ) {
    this.settings = readSettings(spec.params);
    this.counters = new AttemptCounters(spec.task.phase);
    this.files = new AttemptFiles(spec, this.counters, host.urls);
    this.effects = new EffectLog(this.files);
    this.heartbeat = new Heartbeat(host, this);
    this.sortedFiles = new SortedFileStore(this.files.local, join(spec.places.scratch, 'sorted-'), () => this.pulse());
    this.relay = spec.range && new OutputRelay(spec.range, this.files.local, () => this.pulse());
  }

  /** Shows that the task is getting on. Cheap enough for every record. */
  pulse(): void {
    this.pulses = (this.pulses + 1) & (QUICK_TURNS - 1);
    if (this.pulses === 0 || BEAT_DUE[0] !== 0) this.heartbeat.beat();
  }

  /** Runs some of the job's code, and answers for the work that it starts. */
  during<T>(origin: Origin, code: () => T): T {
    return this.leftWork ? this.leftWork.during(origin, code) : code();
  }

  /** The job shows one warning for each cause, and that is the first. */
  warn(cause: string, text: Wording): void {
    this.evidence.warnings ??= {};
    this.evidence.warnings[cause] ??= this.masker.shown(text);
  }

  /** `source` gives the record or the key at hand: shortened, and masked if it is a record. */
  followPlace(source: () => Place | undefined): void {
    this.placeSource = source;
  }

  currentPlace(): Place | undefined {
    return this.placeSource();
  }

  assertOpen(action: string): void {
    if (!this.ended) return;
    const error = misuse(
      phrase`The job called ${plain(action)} after its attempt had ended.`,
      phrase`Make the function async, and await all the work that it starts.`,
    );
    // An attempt that has not yet won must not be kept for resuming.
    this.fail(error);
    this.host.usedLate(error);
    throw error;
  }

  escalate(error: unknown): unknown {
    if (error instanceof MaptallyError && !isSkippable(error.code)) this.fail(error);
    return error;
  }

  /** The first error wins. Returns that one. */
  fail(error: unknown, place?: Place): unknown {
    this.fatal ??= { error, place: place ?? this.currentPlace() };
    return this.fatal.error;
  }

  /** From now on the job can neither emit nor count. */
  close(): void {
    this.ended = true;
  }

  /** Delivers the attempt's files, and returns its last counters. A failed attempt keeps what rejects it can. */
  async end(sorted?: SortedFile): Promise<CounterValues> {
    // A transfer that stalls ends by its own timeout.
    const beating = setInterval(() => this.pulse(), COUNTER_REPORT_MS);
    this.close();
    try {
      this.evidence.statistics = this.lastStatistics?.();
      this.evidence.rejects = await this.files.closeRejects();
      if (!this.fatal && this.spec.range?.index === 0) {
        await this.host.rangesEnded;
        await this.relay!.finish();
      }
      if (!this.fatal && this.spec.keepsResults && !this.spec.task.kept)
        this.files.keepResults(sorted, () => this.pulse());
      if (!this.fatal) await this.files.deliver('output');
    } catch (error) {
      this.fail(error);
    }
    clearInterval(beating);
    this.heartbeat.stop();
    const counters = this.counters.all();
    this.counters.close();
    this.files.local.closeAll();
    return counters;
  }
}
