import { Counters } from '../base/counters/counters.js';
import { MaptallyError, usageError } from '../base/errors/maptally-error.js';
import { Run } from '../run/driver/run.js';
import type { RunOptions } from '../run/driver/run-options.js';
import { jobSource } from '../run/modules/bundler/job-source.js';
import { failureText } from '../tracker/console/failure-text.js';
import { RunConsole } from '../tracker/console/run-console.js';
import type { Report, RunStatus } from '../tracker/report/report.js';

export interface JobOptions extends RunOptions {
  /** True prints progress and the counter block on standard error, as the command does. The default is silence. */
  progress?: boolean | undefined;
}

/** A job that was refused, failed, failed a check or was killed. */
export class JobFailedError extends MaptallyError {
  override name = 'JobFailedError';

  constructor(readonly job: JobHandle) {
    const failure = job.report.error!;
    super(failure.code, failure.message, { advice: failure.advice });
    this.message = failureText(failure);
  }
}

/** A job that is running, or has ended. */
export class JobHandle {
  readonly #run: Run;
  readonly #ended: Promise<unknown>;

  /** @internal */
  constructor(file: string | URL, { progress, ...options }: JobOptions) {
    const console = progress ? new RunConsole({}) : undefined;
    this.#run = new Run(jobSource(file), options, console);
    this.#ended = this.#run.ended.then((report) => console?.ended(report));
  }

  get id(): string {
    return this.#run.id;
  }

  /** What `--json` prints, as of now. */
  get report(): Report {
    return this.#run.report;
  }

  get state(): RunStatus {
    return this.report.state;
  }

  /** The counters as of now. They are provisional until the job has succeeded. */
  get counters(): Counters {
    const { counters, final } = this.#run.measured;
    return new Counters(counters, final);
  }

  /** Of a pipeline: the counters of the last run of each step, by its name. */
  get steps(): Record<string, Counters> {
    const { steps = [] } = this.#run.measured;
    return Object.fromEntries(
      steps.map(({ name, counters, state }) => [name, new Counters(counters, state === 'SUCCEEDED')]),
    );
  }

  /** Resolves once the job has succeeded, and otherwise rejects with a JobFailedError. */
  async wait(): Promise<JobHandle> {
    await this.#ended;
    if (this.state !== 'SUCCEEDED') throw new JobFailedError(this);
    return this;
  }

  /** Resolves once the workers are gone and nothing is left of the run. It has no effect on a job that has ended. */
  async kill(): Promise<void> {
    this.#run.kill();
    await this.#ended;
  }
}

/** Starts the job that `file` exports, and returns at once. */
export function submitJob(file: string | URL, options: JobOptions): JobHandle {
  if (typeof file !== 'string' && !(file instanceof URL)) {
    throw usageError(
      "runJob and submitJob take the path of a job's file, not its definition, since each worker loads that file.",
      "Write runJob('./job.ts', …). To run a definition in this process, use testJob from maptally/testing.",
    );
  }
  return new JobHandle(file, options);
}

/** Runs the job that `file` exports to its end. Rejects with a JobFailedError unless it succeeds. */
export async function runJob(file: string | URL, options: JobOptions): Promise<JobHandle> {
  return submitJob(file, options).wait();
}
