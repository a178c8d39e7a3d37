import { Latch } from '../../../base/errors/latch.js';
import { STACK_FRAMES } from '../../../base/errors/maptally-error.js';
import type { Params } from '../../../base/settings/settings.js';
import type { Failure } from '../../../tracker/report/report.js';
import type { AttemptHost } from '../../attempt/attempt.js';
import { AttemptLog, captureConsole } from '../../attempt/attempt-log.js';
import { describeFailure } from '../../attempt/describe-failure.js';
import { jobError, strayError } from '../../attempt/job-error.js';
import { loadProgram } from '../../attempt/load-program.js';
import { Masker } from '../../attempt/masker.js';
import type { ReadWatcher } from '../../attempt/read-watcher.js';
import type { AttemptSpec, JobDescription, JobSpec, Outcome } from '../../attempt/spec.js';
import { startTicker } from '../../attempt/ticker.js';
import { loadAhead } from '../../files/file-systems.js';
import type { Pipeline } from '../../job/pipeline.js';
import type { JobProgram, Program } from '../../modules/program.js';
import { leavesNothing } from '../../modules/program.js';
import { makeExitAbrupt } from '../abrupt-exit.js';
import { describeProgram, runAttempt } from '../run-attempt.js';
import { optimiseOnlyHotCode } from './compiler-patience.js';
import { JobLoad } from './job-load.js';

/** How a process that runs attempts reaches its engine. */
export interface EngineLink extends Pick<AttemptHost, 'progress' | 'urls'> {
  log(text: string): void;
  /** Given if all that is logged is held in memory at the other end. */
  mostLogCharacters?: number;
  /** The job's code went wrong outside any attempt that could fail for it. */
  fault(failure: Failure): void;
}

/** A job that is proven to read nothing by itself pays nothing for this. */
async function watchReads({ program, places, sideFiles }: AttemptSpec): Promise<ReadWatcher | undefined> {
  if (program.kind !== 'job' || !program.readsOutside) return undefined;
  const { ReadWatcher } = await import('../../attempt/read-watcher.js');
  return ReadWatcher.start([places.scratch, ...Object.values(sideFiles)]);
}

/** Takes over a worker's or a container's process for a job: its console, its exit, and the errors that nothing caught. */
export class AttemptProcess {
  /** False while all code that has run here is proven to leave nothing for later. */
  mayHaveLeftWork = false;
  /** Of the job that was loaded last. */
  #last: { program: Program; masker: Masker } | undefined;
  #logs = 0;
  #running: { log: AttemptLog; stray: Latch } | undefined;

  /** If the process `parent` dies, so does this one. */
  constructor(
    parent: number,
    private readonly link: EngineLink,
  ) {
    Error.stackTraceLimit = STACK_FRAMES;
    makeExitAbrupt();
    startTicker(parent);
    captureConsole((text) => {
      this.#logs++;
      this.#running?.log.write(this.#last!.masker.log(text));
    });
    const onStrayError = (thrown: unknown): void => (this.#running?.stray.fail ?? this.#fault)(strayError(thrown));
    process.on('uncaughtException', onStrayError).on('unhandledRejection', onStrayError);
    process.on('exit', () => this.#running?.log.flush());
  }

  /** Undefined if it has told of a fault. The process is `spent` if another attempt would not start fresh in it. */
  async describe(
    program: Program,
    params: Params,
  ): Promise<{ description: JobDescription; spent: boolean } | undefined> {
    this.#turnTo({ program, params, declaredParams: {} });
    const job = new JobLoad(() => this.#logs);
    const description = await describeProgram(program, params, job.load).catch(this.#fault);
    // A built-in that the job has replaced, as by a seeded generator, may keep state.
    for (const own of description ? [description, ...Object.values(description.steps ?? {})] : [])
      if (own.divisible?.functions.length && job.hasChangedBuiltIns) own.divisible = undefined;
    return description && { description, spent: job.isSpent };
  }

  async run(spec: AttemptSpec, rangesEnded?: Promise<void>): Promise<{ outcome: Outcome; spent: boolean }> {
    const { progress, urls, log: sendLog, mostLogCharacters } = this.link;
    // What that changes in the process would pass for the job's doing, and cost a new worker for each attempt.
    await loadAhead([spec.places.staging, ...(spec.task.split ?? []).map(({ file }) => file)]);
    const watcher = await watchReads(spec);
    const [job, log, stray] = [new JobLoad(() => this.#logs), new AttemptLog(sendLog, mostLogCharacters), new Latch()];
    this.#turnTo(spec);
    this.#running = { log, stray };
    const host = {
      progress,
      urls,
      rangesEnded,
      load: job.load,
      expectManyRecords: optimiseOnlyHotCode,
      usedLate: this.#fault,
      strayError: stray.promise,
    };
    const outcome = await runAttempt(spec, host);
    const reads = watcher?.finish();
    if (reads && outcome.evidence) outcome.evidence.reads = reads;
    this.#running = undefined;
    log.flush();
    // One may have come while the attempt was delivering its files.
    if (!outcome.error) stray.promise.catch(this.#fault);
    job.endPhase(spec);
    return { outcome, spent: job.isSpent };
  }

  /** Gives `use` the pipeline, and calls what that returns once the log is sent. The process serves nothing afterwards. */
  async withPipeline(
    spec: Pick<JobSpec, 'params' | 'declaredParams'> & { program: JobProgram },
    use: (pipeline: Pipeline) => Promise<() => void>,
  ): Promise<void> {
    const [log, stray] = [new AttemptLog(this.link.log), new Latch()];
    this.#turnTo(spec);
    this.#running = { log, stray };
    const using = loadProgram<Pipeline>(spec.program).then(use);
    await Promise.race([using, stray.promise])
      .finally(() => log.flush())
      .then(
        (tell) => tell(),
        (error: unknown) => this.#fault(jobError(error, "The pipeline's run")),
      );
  }

  #turnTo(spec: Pick<JobSpec, 'program' | 'params' | 'declaredParams'>): void {
    const { program } = spec;
    this.#last = { program, masker: new Masker(spec) };
    this.mayHaveLeftWork ||= !leavesNothing(program);
  }

  readonly #fault = (error: unknown): undefined => void this.link.fault(describeFailure(error, this.#last!));
}
