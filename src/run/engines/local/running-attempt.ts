import type { MaptallyError } from '../../../base/errors/maptally-error.js';
import { isUrl } from '../../../base/files/paths.js';
import { secretRemover } from '../../../base/settings/secrets.js';
import { FailureError, toFailure } from '../../../tracker/report/failure.js';
import type { AttemptSpec, Outcome, Progress, Trace } from '../../attempt/spec.js';
import { traceFileOf } from '../../attempt/spec.js';
import { readTrace } from '../../attempt/trace-file.js';
import { staysOffline } from '../../modules/program.js';
import { piecesReadBy } from '../plan-tasks.js';
import { timedOut } from '../process-failures.js';
import type { Message } from '../workers/protocol.js';
import type { WorkerPool } from '../workers/worker-pool.js';
import type { WorkerProcess } from '../workers/worker-process.js';

export interface AttemptObserver {
  progressed(progress: Progress): void;
  logged(text: string): void;
  /** Called once, unless the attempt is killed. `trace` is what a traced attempt was working on when it crashed. */
  ended(outcome: Outcome, trace?: Trace): void;
}

export interface AttemptOptions {
  pool: WorkerPool;
  heapMegabytes: number | undefined;
}

function isOffline({ program, places, sideFiles, sources, task }: AttemptSpec): boolean {
  const read = [...sources, ...piecesReadBy(task)].map(({ file }) => file);
  return staysOffline(program) && ![...Object.values(places), ...Object.values(sideFiles), ...read].some(isUrl);
}

/** What a scheduler needs of an attempt. */
export type LaunchedAttempt = Readonly<Omit<RunningAttempt, 'tellRangesEnded'>>;

/** An attempt in a worker, from the driver's side. A worker that it fails in is never used again. */
export class RunningAttempt {
  readonly startedAt = Date.now();
  finishedAt: number | undefined;
  progress = 0;
  writing: readonly string[] = [];
  /** How long it has been quiet, counted only while the driver was awake to hear it. */
  silentMs = 0;
  #began = false;
  readonly #worker: WorkerProcess;

  constructor(
    readonly spec: AttemptSpec,
    private readonly options: AttemptOptions,
    private readonly observer: AttemptObserver,
  ) {
    this.#worker = options.pool.take(
      { heapMegabytes: options.heapMegabytes, isOffline: isOffline(spec) },
      {
        message: (message) => this.#receive(message),
        died: (error) => this.#crash(error),
      },
    );
    this.#worker.send({ type: 'attempt', spec });
    // The driver keeps a winner to the end, and each reducer has a segment of every map.
    spec.segments = [];
  }

  /** Fails the attempt if it has been quiet for `timeoutMs`; 0 means never. */
  waited(milliseconds: number, timeoutMs: number): void {
    if (this.#began) this.silentMs += milliseconds;
    if (timeoutMs > 0 && this.silentMs > timeoutMs) this.#crash(timedOut(timeoutMs, this.spec.program));
  }

  /** Lets the first range of a reducer's keys write what the others have made. */
  tellRangesEnded(): void {
    this.#worker.send({ type: 'ranges-ended' });
  }

  kill(): void {
    this.finishedAt ??= Date.now();
    this.#worker.kill();
  }

  #receive(message: Message): void {
    if (message.type === 'began') this.#began = true;
    else if (message.type === 'progress') {
      this.silentMs = 0;
      this.progress = message.progress.progress;
      this.writing = message.progress.writing ?? this.writing;
      this.observer.progressed(message.progress);
    } else if (message.type === 'log') this.observer.logged(message.text);
    else if (message.type === 'fault') this.options.pool.fail(new FailureError(message.failure));
    else if (message.type === 'ended') this.#end(message.outcome, message);
  }

  #crash(error: MaptallyError): void {
    const { tracing, id } = this.spec;
    this.kill();
    const trace = tracing ? readTrace(traceFileOf(this.spec)) : undefined;
    this.#end({ error: { ...toFailure(error), stack: undefined, place: trace?.place, attempt: id } }, { trace });
  }

  #end(outcome: Outcome, { spent, trace }: { spent?: boolean; trace?: Trace | undefined }): void {
    this.finishedAt ??= Date.now();
    const text = this.#worker.takeOutput();
    if (text) this.observer.logged(secretRemover(this.spec.params, this.spec.declaredParams)(text));
    if (outcome.error) this.#worker.kill();
    else if (spent) this.options.pool.replace(this.#worker);
    else this.options.pool.release(this.#worker);
    this.observer.ended(outcome, trace);
  }

  /** Resolves once nothing can write to the files of a killed attempt any more. */
  get gone(): Promise<void> {
    return this.#worker.alive ? Promise.resolve() : this.#worker.exited;
  }
}
