import { existsSync } from 'node:fs';
import type { CounterTable } from '../../base/counters/counter-table.js';
import { MaptallyError, messageOf } from '../../base/errors/maptally-error.js';
import { thisProcess } from '../../base/files/owner.js';
import { isUrl } from '../../base/files/paths.js';
import { type DeclaredParams, storableParams } from '../../base/settings/secrets.js';
import type { Params } from '../../base/settings/settings.js';
import { digestIn } from '../../tracker/history/digest.js';
import { History } from '../../tracker/history/history.js';
import { homeFolder, ownRejectsFolder } from '../../tracker/history/home.js';
import { LiveRun } from '../../tracker/history/live-run.js';
import { keepIndexBeside, keepPrivateReport } from '../../tracker/quarantine/quarantine.js';
import { toFailure } from '../../tracker/report/failure.js';
import type { Failure, Measures, Report } from '../../tracker/report/report.js';
import { DataHider, withData } from '../../tracker/report/without-data.js';
import type { CodeTexts } from '../modules/code-texts.js';

/** One run's side of the history, and the one gate for what it shows. A history that cannot be written stops no job. */
export class RunRecorder {
  /** Why the run is not being recorded. */
  problem: MaptallyError | undefined;
  readonly #home = homeFolder();
  readonly #live: LiveRun;
  #history: History | undefined;
  #hiding: { hider: DataHider; privateFolder: string } | undefined;

  constructor(private readonly id: string) {
    this.#live = new LiveRun(this.#home, id);
  }

  get killRequested(): boolean {
    return this.#live.killRequested;
  }

  open(): void {
    this.#history ??= this.#try(() => new History(this.#home));
  }

  /** For a job with a mask. From now on, what may hold data goes only to its quarantine. */
  hideData(isInCode: CodeTexts, rejectsFolder: string): void {
    const privateFolder = isUrl(rejectsFolder) ? ownRejectsFolder(this.#home, this.id) : rejectsFolder;
    this.#hiding = { hider: new DataHider(isInCode), privateFolder };
  }

  /** The report as it may be shown and stored. */
  shown(report: Report): Report {
    const hiding = this.#hiding;
    return hiding ? { ...hiding.hider.report(report), privateFolder: hiding.privateFolder } : withData(report);
  }

  failureOf(error: unknown): Failure {
    return toFailure(error, this.#hiding?.hider.isInCode);
  }

  storable(params: Params, declared?: DeclaredParams): Params {
    return storableParams(params, { declared, digest: (secret) => digestIn(this.#home, secret) });
  }

  nameOfJob(file: string): string | undefined {
    return this.#try(() => this.#history?.nameOfJob(file));
  }

  start(shown: Report, usesDrift: boolean): void {
    this.#try(() => {
      this.#history?.save(shown, thisProcess());
      if (usesDrift) this.#history?.noteDrift(shown.name);
    });
  }

  update(shown: Report, committed: CounterTable): void {
    try {
      if (!this.problem) this.#live.write(shown, committed);
    } catch {
      // Watchers see an older state until a later update gets through.
    }
  }

  /** Undefined if the history cannot be read. */
  baseline(report: Report): Measures[] | undefined {
    return this.#try(() => this.#history?.baseline(report));
  }

  /** Whether the history has a run that published this run's output, or that was accepted for it. */
  knowsOutput(report: Report): boolean {
    return this.#try(() => this.#history?.knowsOutput(this.shown(report).output!)) === true;
  }

  /** Stores the last report, and returns it as it may be shown. `completed` sees only that form, and can add to it. */
  finish(whole: Report, completed: (shown: Report) => Report = (shown) => shown): Report {
    const shown = completed(this.shown(whole));
    const { findings, privateFolder, rejects, warnings } = shown;
    const tryTo = (what: string, action: () => void): void => {
      try {
        action();
      } catch (error) {
        warnings.push(`${what} ${messageOf(error)}`);
      }
    };
    if (privateFolder)
      tryTo('What the mask hides was not kept.', () =>
        keepPrivateReport({ ...withData(whole), findings, privateFolder }),
      );
    this.#try(() => {
      this.#history?.save(shown);
      if (this.#history) this.#live.clear();
      this.problem = this.#history ? undefined : this.problem;
    });
    if (!this.problem) return shown;
    warnings.push(`This run is not in the history. ${this.problem.message}`);
    if (rejects && existsSync(rejects.folder)) {
      tryTo('Its rejects cannot be listed.', () => {
        keepIndexBeside(shown, rejects.folder);
        warnings.push(`To list its rejects, give their folder: maptally rejects ${rejects.folder}`);
      });
    }
    return shown;
  }

  /** Stores another run's report, which is already in the form that may be shown. */
  store(shown: Report): void {
    this.#try(() => this.#history?.save(shown));
  }

  close(): void {
    this.#history?.close();
  }

  #try<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof MaptallyError)) throw error;
      this.problem = error;
      return undefined;
    }
  }
}
