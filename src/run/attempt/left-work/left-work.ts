import { clearTimeout } from 'node:timers';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { Conductor, PipelineArguments, Publication } from '../../job/conductor.js';
import { isThenable } from '../job-error.js';
import { floatingPromises, mayCallBack, type OwnTimer, ownTimers, type Pending, pendingWork } from './pending-work.js';
import { type Origin, type StartedPromise, type Timer, WorkLog } from './work-log.js';

const START_MS = 2000;
const END_MS = 10_000;
const POLL_MS = 5;

interface Waiter {
  readonly fatal: unknown;
  pulse(): void;
  close(): void;
}

function notAwaited(what: string, { birth }: Pending): MaptallyError {
  // The frame gives the failure its line of the job's code.
  const cause = Object.assign(new Error(), { stack: `Error\n${birth?.maker.frame ?? ''}` });
  return new MaptallyError('MISUSE', phrase`Work that the job did not await ${plain(what)}.`, {
    advice: phrase`Await every promise that the job starts: use for…of or Promise.all in place of forEach. Work that outlasts a call can be awaited in afterMap or afterReduce.`,
    cause,
  });
}

/** Sees to it that no task succeeds without the results of work that its job started and did not await. */
export class LeftWork {
  private readonly log: WorkLog;
  /** What the file or the first hook started, and what was still going on when the first item came. */
  private late: StartedPromise[] = [];
  /** Where the timers were set that have had their last call. */
  private readonly called = new Set<string>();
  /** Each lets an interval go on. */
  private readonly paused: (() => void)[] = [];
  private hasSummedUp = false;
  /** Whether the other phase has a hook that may end what the job's file has started. */
  private sparesFile = false;

  constructor(bundle: string) {
    this.log = new WorkLog(bundle);
  }

  /** Without an origin, the work is none of the job's. */
  during<T>(origin: Origin | undefined, work: () => T): T {
    return this.log.during(origin, work);
  }

  /** For a pipeline's `run`. Work that it leaves behind can still make the mistake of asking for a step or publishing. */
  async conduct(conductor: Conductor, given: PipelineArguments): Promise<Publication[]> {
    try {
      const publications = await this.during('items', () => conductor.run(given));
      await this.end({
        pulse() {},
        close() {},
        get fatal() {
          return conductor.mistake;
        },
      });
      if (conductor.mistake) throw conductor.mistake;
      return publications;
    } finally {
      this.close();
    }
  }

  /** Before the first item: a table that is still being loaded gets a moment. */
  async start(waiter: Waiter, sparesFile: boolean): Promise<void> {
    this.sparesFile = sparesFile;
    const floating = (): StartedPromise[] => (pendingWork(this.log).length > 0 ? floatingPromises(this.log) : []);
    await this.waitWhile(waiter, () => floating().length > 0, performance.now() + START_MS);
    this.late = floating();
  }

  /** The last hook has emitted or counted, perhaps from variables that the work on the items was to fill. */
  summedUp(): void {
    this.hasSummedUp = true;
  }

  /** After the task's work. Whatever emits or counts from now on fails the attempt. */
  async end(waiter: Waiter): Promise<void> {
    const deadline = performance.now() + END_MS;
    this.assertNothingMissed();
    // A request is made only in the next tick.
    await setImmediate();
    this.assertNothingMissed();
    waiter.close();
    const isBusy = (): boolean => this.pending().length > 0 || mayCallBack(this.log);
    for (;;) {
      // Intervals would keep starting new work.
      const intervals = this.stop(({ resource }) => resource._repeat !== null);
      await this.waitWhile(waiter, isBusy, deadline);
      if (waiter.fatal) return;
      const [left] = this.pending();
      if (left) throw notAwaited(`was still running ${END_MS / 1000} s after its task had ended`, left);
      const calls = [...intervals, ...this.stop(() => true)];
      if (calls.length === 0) break;
      for (const call of calls) this.during('after', call);
      await setImmediate();
    }
    const missed = this.late.find(({ id, isHeard }) => !isHeard && !this.log.promises.has(id));
    if (missed) throw notAwaited('ended only after the task had begun without it', missed);
  }

  close(): void {
    this.log.close();
    for (const resume of this.paused) resume();
  }

  private pending(): Pending[] {
    return pendingWork(this.log).filter(({ origin }) => origin !== 'file' || !this.sparesFile);
  }

  private assertNothingMissed(): void {
    if (!this.hasSummedUp) return;
    // A deadline has no results: it aborts a call or, if some promise is still waited for, it may end a race.
    const isWaiting = this.log.unknown.size > 0 || [...this.log.promises.values()].some(({ parent }) => parent);
    const isDeadline = ({ resource: { _onTimeout: callback }, birth }: OwnTimer): boolean =>
      (isWaiting && birth!.maker.isInPromise) || `${callback.name} ${callback}`.includes('abort');
    const timeouts = ownTimers(this.log).filter((timer) => timer.resource._repeat === null && !isDeadline(timer));
    const missed = [...this.pending(), ...timeouts].find(({ origin }) => origin === 'items');
    if (missed) throw notAwaited('was still running when the last hook gave its results', missed);
  }

  /**
   * Stops timers, and returns their last calls, which show whether they had anything left to emit. A timer that sets
   * itself again is called only once.
   */
  private stop(isChosen: (timer: OwnTimer) => boolean): (() => void)[] {
    const isSpared = ({ origin, resource }: OwnTimer): boolean =>
      origin === 'file' && this.sparesFile && resource._repeat === null;
    const timers = ownTimers(this.log).filter((timer) => isChosen(timer) && !isSpared(timer));
    const calls = timers.filter(({ birth }) => !this.called.has(birth!.maker.frame)).map(lastCallOf);
    for (const { id, resource, birth } of timers) {
      this.called.add(birth!.maker.frame);
      this.log.resources.delete(id);
      if (resource._repeat === null) clearTimeout(resource);
      else this.paused.push(pause(resource));
    }
    return calls;
  }

  private async waitWhile(waiter: Waiter, isBusy: () => boolean, deadline: number): Promise<void> {
    for (let delay = POLL_MS; !waiter.fatal && isBusy() && performance.now() < deadline; delay *= 1.2) {
      await sleep(delay);
      waiter.pulse();
    }
  }
}

/** A later task of a test may need the interval, so it is not cleared. */
function pause(interval: Timer): () => void {
  const { _onTimeout: callback } = interval;
  interval._onTimeout = () => {};
  return () => {
    if (!interval._destroyed) interval._onTimeout = callback;
  };
}

/** It comes early, perhaps after a hook has closed what it uses, so its errors are no fault of the job's. */
function lastCallOf({ resource }: OwnTimer): () => void {
  const { _onTimeout: callback, _timerArgs: given = [] } = resource;
  return () => {
    try {
      const result: unknown = callback.apply(resource, given);
      if (isThenable(result)) result.then(undefined, () => {});
    } catch {
      // A late emit has already failed the attempt.
    }
  };
}
