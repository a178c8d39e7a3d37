import { existsSync } from 'node:fs';
import type { CounterTable } from '../../base/counters/counter-table.js';
import { MaptallyError, messageOf } from '../../base/errors/maptally-error.js';
import { thisProcess } from '../../base/files/owner.js';
import { isUrl } from '../../base/files/paths.js';
import { type DeclaredParams, storableParams } from '../../base/settings/secrets.js';
import type { Params } from '../../base/settings/settings.js';
import { HIDDEN } from '../../base/text/phrase.js';
import { digesterIn } from '../../tracker/history/digest.js';
import { BASELINE_RUNS, History } from '../../tracker/history/history.js';
import { homeFolder, ownRejectsFolder, type SharedHome } from '../../tracker/history/home.js';
import { LiveRun } from '../../tracker/history/live-run.js';
import { keepIndexBeside, keepPrivateReport } from '../../tracker/quarantine/quarantine.js';
import { toFailure } from '../../tracker/report/failure.js';
import { type Privacy, ReportFilter } from '../../tracker/report/hiding/report-filter.js';
import { withNamesAsked } from '../../tracker/report/hiding/stand-ins.js';
import type { Failure, Measures, Report } from '../../tracker/report/report.js';
import { withAdviceForResume } from '../../tracker/report/story.js';

/** One run's side of the history, and the one gate for what it shows. A history that cannot be written stops no job. */
export class RunRecorder {
  /** Why the run is not being recorded. */
  problem: MaptallyError | undefined;
  readonly #home = homeFolder();
  readonly #live: LiveRun;
  #history: History | undefined;
  readonly #digest = digesterIn(this.#home);
  /** Everything that the run shows or stores goes through it. */
  filter = new ReportFilter({ params: {} }, this.#digest);
  #privateFolder: string | undefined;
  #shared: SharedHome | undefined;
  #isCutOff = false;

  constructor(private readonly id: string) {
    this.#live = new LiveRun(this.#home, id);
  }

  get killRequested(): boolean {
    return this.#live.killRequested;
  }

  /** With a home on S3, it must come first, for the digest key. A run that could leave nothing there does not start. */
  async connect(): Promise<void> {
    this.#isCutOff = true;
    const { openSharedHome } = await import('./shared-home.js');
    this.#shared = await openSharedHome({ mustWrite: true });
    this.#isCutOff = false;
  }

  /** Gets from a home on S3 all that this run and its steps can ask for. `runs` are those that its output names. */
  async recall(report: Report, file: string, runs: readonly string[] = []): Promise<void> {
    if (!this.#shared) return;
    const shown = this.shown(report);
    const outputs = [shown, report].flatMap(({ output }) => output ?? []);
    await this.#shared.pull({ at: report.startedAt!, name: this.filter.nameOf(report), file, outputs, ids: runs });
  }

  /** A run that a home on S3 refuses sends it nothing. */
  admit(report: Report, output: string): void {
    const shared = this.#shared;
    this.#shared = undefined;
    shared?.admit(this.shown(report), output);
    this.#shared = shared;
  }

  /** Sends the stored run to a home on S3. Gives a warning if it cannot. */
  async send(id: string): Promise<string[]> {
    try {
      await this.#shared?.push(id);
      return [];
    } catch (error) {
      const remedy = `Its report and rejects are only in ${this.#home}, and the next command on this machine sends them if it can.`;
      return [`This run is not in MAPTALLY_HOME. ${messageOf(error)} ${remedy}`];
    }
  }

  open(): void {
    if (this.#isCutOff) return;
    this.#history ??= this.#try(() => new History(this.#home));
  }

  /** Says what is private, as far as that is known by now. What is hidden by default goes only to the run's quarantine. */
  protect(
    privacy: Privacy,
    { pipeline, rejectsFolder }: { pipeline?: ReportFilter | undefined; rejectsFolder?: string },
  ): void {
    this.filter = new ReportFilter(privacy, this.#digest, pipeline);
    if (this.filter.distrust.hidesTexts && rejectsFolder)
      this.#privateFolder = isUrl(rejectsFolder) ? ownRejectsFolder(this.#home, this.id) : rejectsFolder;
  }

  /** The report as it may be shown and stored. */
  shown(report: Report): Report {
    const privateFolder = this.#privateFolder;
    return { ...this.filter.shown(report), ...(privateFolder && { privateFolder }) };
  }

  failureOf(error: unknown): Failure {
    return toFailure(error, this.#privateFolder ? this.filter.isInCode : undefined);
  }

  storable(params: Params, declared?: DeclaredParams): Params {
    return storableParams(params, { declared, digest: this.#digest });
  }

  /** Keyed, since a small file could be guessed from its plain checksum. */
  storableChecksum(checksum: string): string {
    return this.#digest(checksum).slice(HIDDEN.length);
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

  update(shown: Report, committed: CounterTable | undefined): void {
    this.#tellWatchers(() => this.#live.write(shown, committed));
  }

  /** In place of an update that would cost too much. */
  keepAwake(): void {
    this.#tellWatchers(() => this.#live.touch());
  }

  #tellWatchers(tell: () => void): void {
    try {
      if (!this.problem) tell();
    } catch {
      // Watchers see an older state until a later update gets through.
    }
  }

  /** Undefined if the history cannot be read. */
  baseline(report: Report): Measures[] | undefined {
    return this.#try(() => {
      const stored = this.#history?.baseline({ ...report, name: this.filter.nameOf(report) });
      const asked = [...this.filter.askedNames];
      return stored && asked.length > 0 ? withNamesAsked(stored, asked, this.#digest) : stored;
    });
  }

  /** Whether the history has a run that published this run's output, or that was accepted for it. `runs` are those that the output names. */
  knowsOutput(report: Report, runs: readonly string[]): boolean {
    // A few trials to other outputs are no history of this one, but a whole baseline is. Its own runs may be pruned.
    if (this.baseline(report)?.length === BASELINE_RUNS) return true;
    // An earlier run may have had no reason to hide a part of the path.
    return [this.shown(report), report].some(({ output }) =>
      this.#try(() => this.#history?.knowsOutput(output!, runs)),
    );
  }

  /** Stores the last report, and returns it as it may be shown. `completed` sees only that form, and can add to it. */
  finish(whole: Report, completed: (shown: Report) => Report = (shown) => shown): Report {
    const shown = completed(withAdviceForResume(this.shown(whole)));
    const { findings, privateFolder, rejects, warnings } = shown;
    const tryTo = (what: string, action: () => void): void => {
      try {
        action();
      } catch (error) {
        warnings.push(`${what} ${messageOf(error)}`);
      }
    };
    if (privateFolder)
      tryTo('What the report hides was not kept.', () =>
        keepPrivateReport({ ...this.filter.private(whole), findings, privateFolder }),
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
