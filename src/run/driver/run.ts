import { emptyByCounter } from '../../base/counters/by-counter.js';
import { MaptallyError } from '../../base/errors/maptally-error.js';
import { homeUrl } from '../../tracker/history/home.js';
import type { RunWatcher } from '../../tracker/report/events.js';
import { FailureError } from '../../tracker/report/failure.js';
import { withNames } from '../../tracker/report/hiding/stand-ins.js';
import { newJobId } from '../../tracker/report/ids.js';
import type { Failure, Report } from '../../tracker/report/report.js';
import type { ProgramSource } from '../modules/program.js';
import { Execution } from './execution.js';
import { type PreparedRun, prepareRun } from './prepare-run.js';
import type { Relations } from './run-context.js';
import { checkOptions, type RunOptions } from './run-options.js';
import { RunRecorder } from './run-recorder.js';
import { cleanupWarning } from './step.js';

const KILL_POLL_MS = 250;

/** One run of a program, from its options to its last report. */
export class Run {
  readonly id: string;
  /** The last report, once everything is cleaned up. */
  readonly ended: Promise<Report>;
  /** Whether it failed before any task started, or has had to refuse its input. */
  refused = false;
  /** Whether its report and rejects have failed to reach a home on S3, and may go with the machine. */
  isUnsent = false;
  readonly #abort = new AbortController();
  readonly #recorder: RunRecorder;
  /** What is known of the run before its first task. Preparing adds to it. */
  readonly #first: Report;
  readonly #undos: (() => unknown)[] = [() => this.#recorder.close()];
  #report = (): Report => this.#recorder.shown(this.#first);

  constructor(
    private readonly source: ProgramSource,
    options: RunOptions,
    watcher: RunWatcher = {},
    private readonly relations: Relations = {},
  ) {
    this.id = relations.nesting?.id ?? newJobId();
    this.#recorder = new RunRecorder(this.id);
    this.#first = {
      id: this.id,
      name: options.name ?? source.file,
      state: 'RUNNING',
      final: false,
      source: options.engine === 'hadoop' ? 'hadoop' : 'local',
      startedAt: Date.now(),
      counters: emptyByCounter(),
      samples: emptyByCounter(),
      checks: [],
      findings: [],
      warnings: [],
    };
    this.ended = this.#run(options, watcher);
  }

  get report(): Report {
    return this.#report();
  }

  /** The report with the real names of its counters, for the program that runs the job. */
  get measured(): Report {
    return withNames(this.report, this.#recorder.filter.standIns.names);
  }

  kill(): void {
    this.#abort.abort(new MaptallyError('KILLED', 'The job was killed.'));
  }

  /** Kills a step, for a reason that its pipeline gives. */
  stop(why: Failure): void {
    this.#abort.abort(new FailureError(why));
  }

  async #run(options: RunOptions, watcher: RunWatcher): Promise<Report> {
    const warnings: string[] = [];
    let last: Report;
    try {
      last = await this.#prepare(options).then(
        (prepared) => ('work' in prepared ? this.#execute(prepared, watcher) : prepared),
        (error: unknown) => this.#refuse(error),
      );
      this.#report = () => last;
    } finally {
      for (const undo of this.#undos.reverse()) {
        try {
          await undo();
        } catch (error) {
          warnings.push(cleanupWarning(error));
        }
      }
    }
    // Those of the clearing up came after the report was filtered, and they name paths.
    last.warnings = this.#recorder.shown({ ...this.#first, warnings: [...last.warnings, ...warnings] }).warnings;
    const unsent = await this.#recorder.send(last.id);
    this.isUnsent = unsent.length > 0;
    last.warnings.push(...unsent);
    return last;
  }

  async #prepare(options: RunOptions): Promise<PreparedRun | Report> {
    // A step goes to a home on S3 with its pipeline.
    if (homeUrl() && !this.relations.nesting) await this.#recorder.connect();
    const request = checkOptions(options);
    const listening = setInterval(() => this.#recorder.killRequested && this.kill(), KILL_POLL_MS);
    return prepareRun(this.source, request, {
      id: this.id,
      signal: this.#abort.signal,
      onEnd: (undo) => this.#undos.push(undo),
      recorder: this.#recorder,
      report: this.#first,
      ...this.relations,
      startStep: (step, nesting, watcher) =>
        new Run(this.source, step, watcher, { nesting, trial: this.relations.trial }),
    }).finally(() => clearInterval(listening));
  }

  async #execute(prepared: PreparedRun, watcher: RunWatcher): Promise<Report> {
    const execution = new Execution(prepared, watcher, {
      signal: this.#abort.signal,
      kill: () => this.kill(),
      abort: (reason) => this.#abort.abort(reason),
    });
    this.#report = () => execution.snapshot();
    const last = await execution.toEnd();
    this.refused = execution.isRefused;
    return last;
  }

  /** A night on which the job could not start must show in its history. */
  async #refuse(error: unknown): Promise<Report> {
    const { aborted, reason } = this.#abort.signal;
    const { file } = this.source;
    const { name, job } = this.#first;
    this.refused = !aborted;
    this.#recorder.open();
    // Only the job's name depends on it.
    if (!job) await this.#recorder.recall(this.#first, file).catch(() => {});
    return this.#recorder.finish({
      ...this.#first,
      // A job that does not compile cannot say its name.
      name: (!job && name === file && this.#recorder.nameOfJob(file)) || name,
      state: aborted ? 'KILLED' : 'FAILED',
      finishedAt: Date.now(),
      error: this.#recorder.failureOf(reason ?? error),
    });
  }
}
