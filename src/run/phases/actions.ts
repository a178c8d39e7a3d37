import type { CounterName } from '../../base/counters/counter-name.js';
import type { StatisticKind } from '../../tracker/report/evidence.js';
import type { Counter, MapContext, StatisticOptions } from '../job/context.js';

/** The part of a context through which a job has effects. They are closures, so that a job can destructure it. */
export type Actions = Pick<
  MapContext<unknown, unknown>,
  'emit' | 'write' | 'reject' | 'counter' | 'distribution' | 'distinct'
>;

/** The task that carries them out. `given` is the number of arguments that the job has passed. */
export interface Actor {
  emit(key: unknown, value: unknown, given: number): void;
  write(...written: unknown[]): void;
  reject(counter: CounterName | Counter, reason: unknown): void;
  counter(counter: unknown, name: unknown, given: number): Counter;
  statistic(
    kind: StatisticKind,
    group: string,
    name: string,
    options?: StatisticOptions,
  ): { add(value: unknown): void };
}

/** Actions, and the task for which they stand at present. */
export class Seat {
  actor: Actor | undefined = undefined;
  readonly actions: Actions = actionsOf(this);
}

// biome-ignore-start lint/complexity/noArguments: a rest parameter would double the code that V8 must inline
function actionsOf(seat: Seat): Actions {
  return {
    emit(key: unknown, value?: unknown) {
      seat.actor!.emit(key, value, arguments.length);
    },
    counter(counter: unknown, name?: unknown) {
      return seat.actor!.counter(counter, name, arguments.length);
    },
    write: (...written) => seat.actor!.write(...written),
    reject: (counter, reason) => seat.actor!.reject(counter, reason),
    distribution: (group, name, options) => seat.actor!.statistic('distribution', group, name, options),
    distinct: (group, name, options) => seat.actor!.statistic('distinct', group, name, options),
  };
}
// biome-ignore-end lint/complexity/noArguments: see above

const shared = new Seat();

/**
 * V8 compiles the very closures that a job calls into its code, so new ones for each task would undo that work. Tasks take
 * turns in one seat if their job is proven to leave nothing for later. Any other keeps its own, where a late call finds it.
 */
export function takeSeat(actor: Actor, isSynchronous: boolean): Seat {
  const seat = isSynchronous && shared.actor === undefined ? shared : new Seat();
  seat.actor = actor;
  return seat;
}

export function leaveSeat(seat: Seat): void {
  if (seat === shared) seat.actor = undefined;
}
