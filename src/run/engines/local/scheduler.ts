import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Phase } from '../../../base/counters/counter-table.js';
import { isUrl } from '../../../base/files/paths.js';
import type { PlannedTask, RunEvent } from '../../../tracker/report/events.js';
import { rejectsFileName } from '../../../tracker/report/evidence.js';
import { FailureError } from '../../../tracker/report/failure.js';
import { bytesOf } from '../../../tracker/report/report.js';
import type { Outcome } from '../../attempt/spec.js';
import type { OutputFile } from '../../files/publishing/output.js';
import type { Ruling } from '../board/task-board.js';
import type { Inspection, StepPlan, TaskMemory } from '../engine.js';
import { LocalAttempts } from '../local-attempts.js';
import { piecesReadBy } from '../plan-tasks.js';
import type { WorkerPool } from '../workers/worker-pool.js';
import { DiskWork } from './disk-work.js';
import { DividedAttempt } from './divided-attempt.js';
import { JobCounters } from './job-counters.js';
import { planRanges, workersPerReducer } from './plan-ranges.js';
import { type AttemptObserver, type LaunchedAttempt, RunningAttempt } from './running-attempt.js';
import { findStraggler } from './stragglers.js';

const TICK_MS = 50;
/** After so long without progress, the report says that an attempt is silent. */
const SILENCE_MS = 5000;
/** A job that is over in less than this would only wait for a worker that was started for it. */
const WORKER_START_MS = 150;
/** Opening a file takes about a millisecond, however small it is. */
const MOST_UBER_FILES = 500;

function isUber({ settings, tasks, job }: StepPlan): boolean {
  if (!settings.uber || settings.speculateMaps || settings.speculateReduces) return false;
  const pieces = tasks.flatMap(piecesReadBy);
  const readsLittle = pieces.length <= MOST_UBER_FILES && bytesOf(pieces) <= settings.uberMaxBytes;
  const small = readsLittle && tasks.length - job.reducers <= settings.uberMaxMaps;
  return small && job.reducers <= settings.uberMaxReduces;
}

export interface SchedulerOptions {
  plan: StepPlan;
  pool: WorkerPool;
  workers: number;
  tell(event: RunEvent): void;
  memory?: TaskMemory | undefined;
}

/** Gives a step's tasks to a pool of workers, and carries out the rulings of its board. */
export class Scheduler {
  readonly disk: DiskWork;
  inspection: Inspection | undefined;
  readonly #attempts: LocalAttempts;
  readonly #uber: boolean;
  readonly #slots: number;
  readonly #counters: JobCounters;
  /** All that have not lost, by id. */
  readonly #launched = new Map<
    string,
    Pick<LaunchedAttempt, 'spec' | 'startedAt' | 'finishedAt' | 'writing' | 'gone'> & { isReused?: true }
  >();
  readonly #running = new Set<LaunchedAttempt>();
  readonly #winnersMs: Record<Phase, number[]> = { map: [], reduce: [] };
  readonly #startedAt = Date.now();
  #timer: NodeJS.Timeout | undefined;
  #halted = false;
  #phase: Phase | undefined;
  #workersPerReducer = 1;
  #allWon = (): void => {};

  constructor(private readonly options: SchedulerOptions) {
    const { plan, pool, workers } = options;
    this.#attempts = new LocalAttempts(plan, { map: plan.settings.mapAttempts, reduce: plan.settings.reduceAttempts });
    this.#uber = isUber(plan);
    this.#slots = this.#uber ? 1 : workers;
    this.#counters = new JobCounters(this.#uber);
    this.disk = new DiskWork(pool.fail);
  }

  async run(): Promise<OutputFile[]> {
    const { plan, tell } = this.options;
    this.#workersPerReducer = workersPerReducer(plan, this.#slots);
    tell({ type: 'planned', tasks: plan.tasks, uber: this.#uber, workers: this.#slots });
    // Ticks are counted, not clock time, so that a driver that was suspended does not time its tasks out.
    this.#timer = setInterval(() => {
      for (const attempt of [...this.#running]) {
        const { spec, silentMs } = attempt;
        if (silentMs >= SILENCE_MS) tell({ type: 'attempt-silent', attempt: spec.id, since: Date.now() - silentMs });
        if (this.#running.has(attempt)) attempt.waited(TICK_MS, plan.settings.timeoutMs);
      }
      this.#step(() => []);
    }, TICK_MS);
    await new Promise<void>((resolve) => {
      this.#allWon = resolve;
      this.#step(() => this.#recall());
    });
    const sorted = this.#attempts.made('sorted');
    // A run that resumes this one must inspect the maps' output again. Otherwise that goes while the last parts are written.
    if (this.inspection) await this.inspection(sorted);
    else this.disk.remove(sorted.map(({ path }) => path));
    return this.#attempts.made('files').flat();
  }

  halt(): void {
    this.#halted = true;
    clearInterval(this.#timer);
    this.#carryOut(this.#attempts.board.stop());
  }

  /** Every change of state goes through here: it is followed by handing out work, and its errors end the job. */
  #step(change: () => Ruling<Outcome>[]): void {
    if (this.#halted) return;
    try {
      this.#carryOut(change());
      const { failure } = this.#attempts.board;
      if (failure) throw new FailureError(failure);
      this.#dispatch();
    } catch (error) {
      this.options.pool.fail(error);
      this.halt();
    }
  }

  /** The board judges what an earlier run has done as it would judge new attempts. */
  #recall(): Ruling<Outcome>[] {
    for (const { task, doneBy, restore } of this.options.memory?.recall() ?? []) {
      const spec = this.#attempts.start(task);
      const [outcome, at] = [restore(spec), Date.now()];
      this.#launched.set(spec.id, {
        spec,
        startedAt: at,
        finishedAt: at,
        writing: [],
        gone: Promise.resolve(),
        isReused: true,
      });
      this.#counters.launched(task.phase, 'DATA');
      this.#tell({ type: 'attempt-started', task: task.id, attempt: spec.id, at, doneBy });
      const spanStart = task.guessesStart ? outcome.evidence?.span?.start : undefined;
      if (spanStart !== undefined) this.#carryOut(this.#attempts.board.announced(spec.id, spanStart));
      this.#carryOut(this.#attempts.ended(spec.id, outcome));
    }
    return [];
  }

  #dispatch(): void {
    const { board } = this.#attempts;
    const { phase } = board;
    if (!phase) {
      this.halt();
      return this.#allWon();
    }
    if (phase === 'reduce' && this.#phase !== phase)
      this.#tell({ type: 'shuffled', bytes: this.#attempts.reducerBytes });
    this.#phase = phase;
    for (let task = board.nextTask(); task && this.#hasRoom(); task = board.nextTask()) this.#launch(task);
    const { speculateMaps, speculateReduces } = this.options.plan.settings;
    if (!this.#hasRoom() || !(phase === 'map' ? speculateMaps : speculateReduces)) return;
    const straggler = findStraggler([...this.#running], this.#winnersMs[phase]);
    if (straggler) this.#launch(straggler, true);
  }

  #hasRoom(): boolean {
    const { pool, workers } = this.options;
    if (this.#running.size >= Math.min(this.#slots, workers - pool.takenByOthers)) return false;
    return this.#running.size === 0 || pool.hasIdle || Date.now() - this.#startedAt >= WORKER_START_MS;
  }

  #launch(task: PlannedTask, speculative?: true): void {
    const { plan, pool, tell } = this.options;
    const spec = this.#attempts.start(task);
    const heapMegabytes = task.phase === 'map' ? plan.settings.mapHeapMegabytes : plan.settings.reduceHeapMegabytes;
    const observer: AttemptObserver = {
      logged: (text) => tell({ type: 'attempt-log', attempt: spec.id, text }),
      progressed: ({ writing = [], ...progress }) => {
        tell({ type: 'attempt-progress', attempt: spec.id, ...progress });
        for (const path of writing) this.disk.startWriteback(path);
        const { spanStart } = progress;
        if (spanStart !== undefined) this.#step(() => this.#attempts.board.announced(spec.id, spanStart));
      },
      ended: (outcome, trace) => {
        this.#stopped(attempt);
        this.#step(() => this.#attempts.ended(spec.id, outcome, trace));
      },
    };
    const ranges = planRanges(spec, plan, this.#workersPerReducer - pool.takenByOthers);
    const attempt =
      ranges.length > 1
        ? new DividedAttempt(spec, ranges, { pool, heapMegabytes, disk: this.disk }, observer)
        : new RunningAttempt(spec, { pool, heapMegabytes }, observer);
    this.#launched.set(spec.id, attempt);
    this.#running.add(attempt);
    this.#counters.launched(task.phase, 'DATA');
    const host = hostname();
    this.#tell({ type: 'attempt-started', task: task.id, attempt: spec.id, at: attempt.startedAt, host, speculative });
  }

  #stopped(attempt: LaunchedAttempt): void {
    this.#running.delete(attempt);
    this.#counters.ran(attempt.spec.task.phase, attempt.finishedAt! - attempt.startedAt);
  }

  #carryOut(rulings: readonly Ruling<Outcome>[]): void {
    for (const { task, ending, ...ruling } of rulings) {
      const attempt = this.#launched.get(ruling.attempt)!;
      const { id, places } = attempt.spec;
      const rejects = join(places.rejects, rejectsFileName(id));
      const running = [...this.#running].find((each) => each === attempt);
      running?.kill();
      if (running) this.#stopped(running);
      const { state } = ruling;
      const hasLost = state === 'FAILED' || state === 'KILLED';
      // A waiting attempt too, since the run that takes it up judges it anew.
      if (!hasLost && !ending!.error) this.options.memory?.remember(attempt.spec, ending!);
      // An attempt that is reused, or only carries kept pairs, took no time, and would make every other look like a straggler.
      if (state === 'SUCCEEDED' && !attempt.isReused && !task.kept)
        this.#winnersMs[task.phase].push(attempt.finishedAt! - attempt.startedAt);
      if (hasLost) this.#counters.lost(task.phase, state);
      if (ruling.evidence?.rejects) this.disk.startWriteback(rejects);
      if (hasLost && !ruling.evidence)
        this.disk.remove(
          [
            ...attempt.writing,
            ...(ending?.files ?? []).map(({ path }) => path).filter((path) => !isUrl(path)),
            rejects,
            places.scratch,
          ],
          attempt.gone,
        );
      if (hasLost) this.#launched.delete(id);
      this.#tell({
        type: 'attempt-ended',
        at: attempt.finishedAt!,
        counters: ending?.counters,
        hotKey: ending?.evidence?.hotKey,
        ...ruling,
      });
    }
  }

  /** A listener's error ends the job, but must not keep the other rulings from being carried out. */
  #tell(event: RunEvent): void {
    try {
      this.options.tell({ type: 'job-counters', values: this.#counters.values });
      this.options.tell(event);
    } catch (error) {
      this.options.pool.fail(error);
    }
  }
}
