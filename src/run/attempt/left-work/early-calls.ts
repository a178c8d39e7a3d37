import { clearTimeout } from 'node:timers';
import { isThenable } from '../job-error.js';
import type { StartedTimer } from './pending-work.js';
import type { Timer } from './work-log.js';

// A timer that is left when a task ends is called early, which shows whether it had anything to emit.

/** A package that sets a shorter timer is at work, and not idle. */
const IDLE_MS = 100;
/** Enough for a package's retries. One that goes on after so many is keeping a schedule. */
const MOST_ROUNDS = 10;

export const isDueBy =
  (deadline: number) =>
  ({ resource }: StartedTimer): boolean =>
    performance.now() + resource._idleTimeout < deadline;

/** A later task of a test may need the interval, so it is not cleared. */
export function pause(interval: Timer): () => void {
  const { _onTimeout: callback } = interval;
  interval._onTimeout = () => {};
  return () => {
    if (!interval._destroyed) interval._onTimeout = callback;
  };
}

/** It comes early, perhaps after a hook has closed what it uses, so its errors are no fault of the job's. */
export function lastCallOf({ resource }: StartedTimer): () => void {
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

/** The timers of packages that could call the job back. Most are idle, as those of a pool are, so few are waited for. */
export class LentTimers {
  private rounds = 0;
  /** By where they were set, the delays of those that were last called early. */
  private delays = new Map<string, number>();
  /** Each place is waited for once, since a schedule may have random delays. */
  private readonly awaited = new Map<string, StartedTimer>();
  private readonly called = new Set<StartedTimer>();

  constructor(private readonly deadline: number) {}

  /** One that is set again for less time goes by the clock, as a debounce does, so that an early call shows nothing. */
  isWorthWaiting(timer: StartedTimer): boolean {
    const [delay, { frame }] = [timer.resource._idleTimeout, timer.birth!.maker];
    const hasShrunk = delay < (this.delays.get(frame) ?? 0);
    if (hasShrunk && !this.awaited.has(frame) && isDueBy(this.deadline)(timer)) this.awaited.set(frame, timer);
    return delay < IDLE_MS || this.awaited.get(frame) === timer;
  }

  /** Returns their early calls. An interval gets one and goes on, since a later task of a test may need it. */
  hurry(all: readonly StartedTimer[]): (() => void)[] {
    const timers = this.rounds++ < MOST_ROUNDS ? all.filter((timer) => !this.called.has(timer)) : [];
    this.delays = new Map(timers.map(({ birth, resource }) => [birth!.maker.frame, resource._idleTimeout]));
    const calls = timers.map(lastCallOf);
    for (const timer of timers) {
      this.called.add(timer);
      if (timer.resource._repeat === null) clearTimeout(timer.resource);
    }
    return calls;
  }
}
