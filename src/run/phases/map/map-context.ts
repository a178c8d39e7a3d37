import type { MapContext, TaskContext } from '../../job/context.js';
import type { Actions } from '../actions.js';
import type { CommonContext } from '../task-context.js';

export type Source = MapContext['source'];

/** A getter in an object literal would give each context a shape of its own, and slow every call on it. */
export class RecordContext implements MapContext<unknown, unknown> {
  readonly counter: TaskContext['counter'];
  readonly distribution: TaskContext['distribution'];
  readonly distinct: TaskContext['distinct'];
  readonly task: TaskContext['task'];
  readonly params: TaskContext['params'];
  readonly file: TaskContext['file'];
  readonly read: TaskContext['read'];
  readonly status: TaskContext['status'];
  readonly emit: Actions['emit'];
  readonly write: Actions['write'];
  readonly reject: Actions['reject'];
  readonly #source: () => Source;

  /** It is made for each record of an async job, where `Object.assign` would take a tenth of the time. */
  constructor(
    common: CommonContext,
    { emit, write, reject, counter, distribution, distinct }: Actions,
    source: () => Source,
  ) {
    this.counter = counter;
    this.distribution = distribution;
    this.distinct = distinct;
    this.task = common.task;
    this.params = common.params;
    this.file = common.file;
    this.read = common.read;
    this.status = common.status;
    this.emit = emit;
    this.write = write;
    this.reject = reject;
    this.#source = source;
  }

  get source(): Source {
    return this.#source();
  }
}
