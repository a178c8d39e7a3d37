import { judgeCheck, needingBaseline } from '../../tracker/analysis/checks/index.js';
import type { RunWatcher } from '../../tracker/report/events.js';
import type { CheckResult, Failure, Report } from '../../tracker/report/report.js';
import { Timeline } from '../../tracker/report/timeline.js';
import { failedChecks } from './judge-totals.js';
import type { PreparedRun } from './prepare-run.js';
import { cleanupWarning } from './step.js';

const UPDATE_MS = 250;
/** With very many counters or tasks, updates get rarer, so that they take at most this share of a core. */
const UPDATE_SHARE = 1 / 25;

/** A prepared run, from its first task to its verdict. */
export class Execution {
  /** Whether its input has been refused, which was found out beside the tasks. */
  isRefused = false;
  readonly #timeline = new Timeline();
  #checks: CheckResult[] = [];
  /** Whether the run would change an output whose earlier runs the history lacks. */
  #lacksHistory = false;
  #nextUpdate = 0;

  constructor(
    private readonly run: PreparedRun,
    private readonly watcher: RunWatcher,
    private readonly control: { signal: AbortSignal; kill(): void; abort(reason: unknown): void },
  ) {}

  /** The report as it stands while tasks run, and as it may be shown. */
  snapshot(): Report {
    return this.run.recorder.shown(this.#report(false));
  }

  #report(ended: boolean): Report {
    const { report, work, change } = this.run;
    const { warnings, checks = [], ...facts } = work.facts(ended);
    return {
      ...{ ...report, ...facts, ...change?.facts, timeline: this.#timeline.points },
      checks: [...checks, ...this.#checks].map((result) => (this.#lacksHistory ? needingBaseline(result) : result)),
      warnings: [...report.warnings, ...warnings],
    };
  }

  /** Never rejects: the report says how the run ended. */
  async toEnd(): Promise<Report> {
    const { work, recorder, journal, checks, report } = this.run;
    const { watcher } = this;
    report.kept = journal?.begin();
    recorder.start(
      this.snapshot(),
      checks.some(({ usesDrift }) => usesDrift),
    );
    const timer = setInterval(() => this.#update(), UPDATE_MS);
    let failure: Failure | undefined;
    const compared = this.#compareInput();
    try {
      await work.run({
        started: () => watcher.started?.(this.snapshot()),
        submitted: (job) => watcher.submitted?.(job),
        attemptFailed: (attempt) => watcher.attemptFailed?.(attempt),
        stepEnded: (step) => watcher.stepEnded?.(step),
      });
      await compared;
      this.control.signal.throwIfAborted();
      this.#judge();
      await this.#publish();
    } catch (error) {
      failure = await work.explain(this.control.signal.reason ?? error);
      // A file that may not be taken in is the first thing to mend.
      await compared;
      if (this.isRefused) failure = recorder.failureOf(this.control.signal.reason);
    }
    clearInterval(timer);
    const keepsWork = failure !== undefined && !this.isRefused;
    report.kept = keepsWork ? await journal?.keep() : undefined;
    const last = this.#finish(failure);
    // Until the history has the run as a success, a driver that dies must leave the proof that it has published.
    await journal?.end(!keepsWork).catch((error: unknown) => last.warnings.push(cleanupWarning(error)));
    return last;
  }

  async #compareInput(): Promise<void> {
    try {
      await this.run.change?.compare?.();
    } catch (error) {
      this.isRefused = !this.control.signal.aborted;
      this.control.abort(error);
    }
  }

  #update(): void {
    if (this.run.recorder.killRequested) this.control.kill();
    const began = performance.now();
    if (began < this.#nextUpdate) return this.run.recorder.keepAwake();
    const report = this.#record();
    this.watcher.updated?.(report);
    this.#nextUpdate = began + (performance.now() - began) / UPDATE_SHARE;
  }

  #record(): Report {
    const { recorder, work } = this.run;
    const report = this.snapshot();
    this.#timeline.record(Date.now(), report.counters);
    recorder.update({ ...report, timeline: this.#timeline.points }, work.committed?.());
    return report;
  }

  #judge(): void {
    const { work, checks, recorder, report, output, change } = this.run;
    if (output.replaces) work.assertHasRecords(output.target);
    if (checks.length === 0 && !this.run.isPipeline) return;
    const baseline = checks.some(({ usesDrift }) => usesDrift) ? recorder.baseline(report) : [];
    if (!baseline) throw recorder.problem;
    const facts = work.facts(true);
    this.#checks = checks.map((check) => judgeCheck(check, { ...facts, state: 'SUCCEEDED' }, baseline));
    // Steps have passed their own checks, but only their pipeline knows what it is about to change.
    const results = [...(facts.checks ?? []), ...this.#checks];
    const earlierRuns = change?.runs ?? [];
    this.#lacksHistory =
      (output.replaces || earlierRuns.length > 0) &&
      results.some((result) => needingBaseline(result) !== result) &&
      !recorder.knowsOutput(report, earlierRuns);
    const failure = this.#lacksHistory
      ? failedChecks(results.map(needingBaseline), `If these counts are right: maptally accept ${report.id}`)
      : failedChecks(results);
    if (failure) throw failure;
  }

  async #publish(): Promise<void> {
    const { work, journal, output, change } = this.run;
    const { files: parts, folders } = await work.staged();
    const { files, obsolete } = (await change?.stage(parts)) ?? { files: parts };
    this.control.signal.throwIfAborted();
    // If the driver dies from here on, the history must not say that nothing was published.
    const report = this.#record();
    await journal?.notePublishing(report, files);
    await output.publish(files, folders, obsolete);
    // The output is there, so the run has not failed. The next one tries again, and stops if it cannot.
    await change?.afterPublishing?.().catch((error: unknown) => this.run.report.warnings.push(cleanupWarning(error)));
  }

  #finish(error: Failure | undefined): Report {
    const { recorder, work, checks } = this.run;
    const state = error ? (error.code === 'KILLED' ? 'KILLED' : 'FAILED') : 'SUCCEEDED';
    const report: Report = { ...this.#report(true), state, final: !error, finishedAt: Date.now(), error };
    if (error) report.published &&= [];
    if (this.#checks.length === 0 && !error?.step)
      report.checks.push(...checks.map((check) => judgeCheck(check, report, [])));
    this.#timeline.record(report.finishedAt!, report.counters, true);
    report.timeline = this.#timeline.points;
    try {
      work.clearQuarantine(report);
    } catch (cause) {
      report.warnings.push(cleanupWarning(cause));
    }
    // A finding may quote the largest key.
    return recorder.finish(report, (shown) => ({
      ...shown,
      ...this.run.summarize?.(shown),
      findings: work.findings(shown, recorder.baseline(shown) ?? []),
    }));
  }
}
