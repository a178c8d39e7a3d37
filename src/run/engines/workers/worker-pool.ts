import { Latch } from '../../../base/errors/latch.js';
import { FailureError } from '../../../tracker/report/failure.js';
import { type WorkerKind, type WorkerListener, WorkerProcess } from './worker-process.js';

const RETIRE_MS = 2000;

/** What all steps of a run share. */
class Stock {
  readonly all = new Set<WorkerProcess>();
  idle: WorkerProcess[] = [];
  readonly takenBy = new Map<WorkerProcess, WorkerPool>();
  /** For each worker that was told to retire, whether it did so in time. */
  readonly retirements: Promise<boolean>[] = [];
  /** Whether a worker serves only once, so that the next one should start while it works. */
  startsSpares = false;
  /** Whether workers are started offline. That ends with the first work that may need a connection. */
  isOffline = false;
}

/** The worker processes of one run, or a step's share of them, which can fail and stop by itself. */
export class WorkerPool {
  readonly #stock: Stock;
  readonly #failure = new Latch();

  /** Fails all that waits in `unlessFailed`. The pool calls it for what a job does wrong between its attempts. */
  readonly fail = this.#failure.fail;

  constructor(private readonly whole?: WorkerPool) {
    this.#stock = whole ? whole.#stock : new Stock();
  }

  /** How many workers the run's other steps are using. */
  get takenByOthers(): number {
    return [...this.#stock.takenBy].filter(([{ alive }, taker]) => alive && taker !== this && taker.whole).length;
  }

  startSpares(): void {
    this.#stock.startsSpares = true;
  }

  unlessFailed<T>(work: Promise<T>): Promise<T> {
    return Promise.race([this.#failure.promise, work]);
  }

  get hasIdle(): boolean {
    return this.#stock.idle.length > 0;
  }

  adopt(worker: WorkerProcess): void {
    this.#stock.isOffline = worker.kind.isOffline ?? false;
    this.release(this.#keep(worker));
  }

  /** Starts workers ahead of need, until there are `count`. */
  warm(count: number, heapMegabytes: number | undefined): void {
    while (this.#stock.all.size < count) this.release(this.#start(heapMegabytes));
  }

  take({ heapMegabytes, isOffline = false }: WorkerKind, listener: WorkerListener): WorkerProcess {
    this.#stock.isOffline &&= isOffline;
    this.#stock.idle = this.#stock.idle.filter(({ alive }) => alive);
    const suited = this.#stock.idle.findIndex(
      ({ kind }) => kind.heapMegabytes === heapMegabytes && (isOffline || !kind.isOffline),
    );
    if (suited < 0 && this.hasIdle) this.#retire(this.#stock.idle.shift()!);
    const worker = suited < 0 ? this.#start(heapMegabytes) : this.#stock.idle.splice(suited, 1)[0]!;
    worker.listener = listener;
    this.#stock.takenBy.set(worker, this);
    if (this.#stock.startsSpares) this.release(this.#start(heapMegabytes));
    return worker;
  }

  release(worker: WorkerProcess): void {
    this.#takeBack(worker);
    this.#stock.idle.push(worker);
  }

  /** Retires a worker that is spent, and sees that another is on its way. */
  replace(worker: WorkerProcess): void {
    this.#takeBack(worker);
    this.#retire(worker);
    if (!this.#stock.startsSpares) this.release(this.#start(worker.kind.heapMegabytes));
    this.#stock.startsSpares = true;
  }

  /** Gives work that the job left behind the chance to show itself. Returns whether all of it came to an end. */
  async retire(): Promise<boolean> {
    if (this.whole) return true;
    for (const worker of this.#stock.idle.splice(0)) this.#retire(worker);
    const inTime = await Promise.all(this.#stock.retirements);
    // Those that have retired go while the output is published.
    await this.#killAll((worker) => !worker.hasRetired);
    return inTime.every(Boolean);
  }

  stop(reason: Error): Promise<void> {
    this.fail(reason);
    return this.#killAll();
  }

  async #killAll(
    isMeant = (worker: WorkerProcess) => !this.whole || this.#stock.takenBy.get(worker) === this,
  ): Promise<void> {
    const own = [...this.#stock.all].filter(isMeant);
    for (const worker of own) if (!worker.hasRetired) worker.kill();
    await Promise.all(own.map(({ exited }) => exited));
  }

  #takeBack(worker: WorkerProcess): void {
    this.#stock.takenBy.delete(worker);
    worker.listener = {
      message: (message) => message.type === 'fault' && (this.whole ?? this).fail(new FailureError(message.failure)),
      died: () => {},
    };
  }

  #retire(worker: WorkerProcess): void {
    if (!worker.used) return worker.kill();
    worker.send({ type: 'retire' });
    let inTime = true;
    const timer = setTimeout(() => {
      inTime = false;
      worker.kill();
    }, RETIRE_MS);
    void worker.exited.then(() => clearTimeout(timer));
    this.#stock.retirements.push(worker.done.then(() => inTime));
  }

  #start(heapMegabytes: number | undefined): WorkerProcess {
    return this.#keep(new WorkerProcess({ heapMegabytes, isOffline: this.#stock.isOffline }));
  }

  #keep(worker: WorkerProcess): WorkerProcess {
    this.#stock.all.add(worker);
    void worker.exited.then(() => this.#stock.all.delete(worker) && this.#stock.takenBy.delete(worker));
    return worker;
  }
}
