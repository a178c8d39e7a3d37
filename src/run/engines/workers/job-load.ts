import { getHeapStatistics } from 'node:v8';
import { loadProgram } from '../../attempt/load-program.js';
import type { AttemptSpec } from '../../attempt/spec.js';
import type { Job } from '../../job/job.js';
import { watchLastLoad } from '../../modules/loader/load-job.js';
import { ModuleWork } from '../../modules/loader/module-work.js';
import type { JobProgram } from '../../modules/program.js';

const BUILT_INS = [Object, Function, Array, String, Number, BigInt, Date, RegExp, Map, Set, Promise, Error];

const HOLDERS = [globalThis, process, Math, JSON, ...BUILT_INS.flatMap((type) => [type, type.prototype])];

/** Returns a test of whether the functions that all modules of a process share are still those of now. */
function watchFunctions(): () => boolean {
  const valueIn = (holder: object, name: PropertyKey): unknown => Object.getOwnPropertyDescriptor(holder, name)?.value;
  const functions = [...HOLDERS, console, Buffer, Intl].flatMap((holder) =>
    Reflect.ownKeys(holder)
      .map((name) => ({ holder, name, value: valueIn(holder, name) }))
      .filter(({ value }) => typeof value === 'function'),
  );
  return () => functions.every(({ holder, name, value }) => valueIn(holder, name) === value);
}

/** Changes when a job adds to what all modules of a process share. */
function sharedState(): string {
  const listeners = process.eventNames().map((name) => process.listenerCount(name));
  return JSON.stringify([
    HOLDERS.map((holder) => Object.getOwnPropertyNames(holder).length),
    listeners,
    process.env,
    process.cwd(),
  ]);
}

const MOST_HELD_BYTES = 100e6;

/** Node.js never frees an ES module that it has loaded, nor what its variables hold. */
function holdsMuch(): boolean {
  const { used_heap_size, heap_size_limit } = getHeapStatistics();
  const { arrayBuffers } = process.memoryUsage();
  return used_heap_size > Math.min(MOST_HELD_BYTES, heap_size_limit / 8) || arrayBuffers > MOST_HELD_BYTES;
}

/** The job that this process loaded last. Its functions stay optimised for as long as it is kept. */
let kept: { program: JobProgram; job: Job; isFresh(): boolean } | undefined;

/** One load of a job into a process that belongs to the job, and what that load leaves there. */
export class JobLoad {
  readonly #before = sharedState();
  readonly #hasSameFunctions = watchFunctions();
  readonly #work = new ModuleWork();
  #program: JobProgram | undefined;
  #job: Job | undefined;

  /** `logs` counts the calls of the console in this process. */
  constructor(private readonly logs: () => number) {}

  /** It gives the last load's job again if the job cannot tell. */
  readonly load = async (program: JobProgram): Promise<Job> => {
    this.#program = program;
    if (kept?.program.bundle !== program.bundle || kept.program.step !== program.step || !kept.isFresh()) {
      const logs = this.logs();
      const job = await (program.opensHandles ? this.#work.during(() => loadProgram(program)) : loadProgram(program));
      kept = { program, job, isFresh: this.logs() === logs ? watchLastLoad() : () => false };
    }
    this.#job = kept.job;
    return this.#job;
  };

  /** Whether another attempt would not start fresh here. */
  get isSpent(): boolean {
    if (!this.#program) return false;
    if (this.#program.keepsState || this.#work.isOpen) return true;
    return (this.#program.entry !== undefined && holdsMuch()) || this.hasChangedBuiltIns;
  }

  get hasChangedBuiltIns(): boolean {
    return sharedState() !== this.#before || !this.#hasSameFunctions();
  }

  /** What the job's files opened is no work left behind by this phase, if the other phase has a hook to close it. */
  endPhase({ task: { phase }, reducers }: AttemptSpec): void {
    if (phase === 'map' ? reducers > 0 && this.#job?.afterReduce : this.#job?.afterMap) this.#work.excuse();
  }
}
