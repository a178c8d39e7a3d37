import { builtInGroupNamed } from '../../base/counters/built-in.js';
import { getAt } from '../../base/counters/by-counter.js';
import { type CounterName, counterLabel } from '../../base/counters/counter-name.js';
import { asSafeNumber, type Integer } from '../../base/counters/integer.js';
import { resolveCounter } from '../../base/counters/resolve-counter.js';
import { MaptallyError, misuse } from '../../base/errors/maptally-error.js';
import { phrase } from '../../base/text/phrase.js';
import { describeValue } from '../../base/text/printable.js';
import type { Attempt } from '../attempt/attempt.js';
import type { CounterCells } from '../attempt/counter-cells.js';
import type { Format } from '../formats/format.js';
import { lines } from '../formats/lines/lines.js';
import type { Counter, TaskContext } from '../job/context.js';
import type { Actions } from './actions.js';
import { sideFilePath, sideFileRecords } from './side-files.js';

/** A task can read its built-in counters, but only the code that does the work may raise them. */
function builtInCounter(attempt: Attempt, asked: CounterName): Counter {
  const counter = resolveCounter({}, asked);
  const value = (): Integer => getAt(attempt.counters.ofWork(), counter) ?? getAt(attempt.counters.all(), counter) ?? 0;
  return {
    increment() {
      const problem = `${counterLabel(counter)} is a built-in counter, which a job cannot increment.`;
      throw attempt.escalate(
        new MaptallyError('MISUSE', problem, { advice: 'Declare one of your own with defineCounters.' }),
      );
    },
    get taskValue() {
      return asSafeNumber(value(), counterLabel(counter), 'exactTaskValue');
    },
    get exactTaskValue() {
      return BigInt(value());
    },
  };
}

const noCounter = (given: unknown): Error =>
  misuse(
    phrase`The job gave ${describeValue(given)} in place of a counter.`,
    phrase`Pass a counter from defineCounters, and check its spelling; or use ctx.counter(group, name).`,
  );

/** For a counter that `cells.find` does not have. `given` is the number of arguments that the job has passed. */
export function newCounter(
  attempt: Attempt,
  cells: CounterCells,
  [counter, name, given]: [unknown, unknown, number],
): Counter {
  const isObject = typeof counter === 'object' && counter !== null;
  const asked = (isObject ? counter : { group: counter, name }) as CounterName;
  try {
    if (!isObject && given < 2) throw noCounter(counter);
    return builtInGroupNamed(asked.group) ? builtInCounter(attempt, asked) : cells.create(asked);
  } catch (error) {
    throw attempt.escalate(error);
  }
}

export type CommonContext = Omit<TaskContext, keyof Actions>;

/** Its functions are closures, so that a job can destructure it. */
export function taskContext(attempt: Attempt): CommonContext {
  const { task, attempt: number, params } = attempt.spec;
  return {
    task: Object.freeze({ id: task.id, index: task.index, attempt: number }),
    params: Object.freeze(Object.assign(Object.create(null), params)),
    file: (name) => sideFilePath(attempt, name),
    read: ((name: string, format: Format = lines()) => sideFileRecords(attempt, name, format)) as TaskContext['read'],
    status: (text) => attempt.heartbeat.setStatus(String(text)),
  };
}
