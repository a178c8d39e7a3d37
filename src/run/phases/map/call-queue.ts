import { setTimeout as sleep } from 'node:timers/promises';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { plain } from '../../../base/text/phrase.js';
import type { CounterCells } from '../../attempt/counter-cells.js';
import { jobError } from '../../attempt/job-error.js';
import type { InputRecord, RecordReader } from '../../formats/format.js';
import { RecordCursor, WINDOW_END } from '../../formats/record-cursor.js';
import type { Job, MappedInput } from '../../job/job.js';
import type { CallSite } from './call-scope.js';
import { CallScope, callEffects } from './call-scope.js';
import type { MapInput } from './map-input.js';
import { RecordKeeper } from './record-keeper.js';

/** Behind one slow call, this many times the concurrency may finish and wait. Then reading stops. */
const BACKLOG_FACTOR = 16;
const DEFAULT_DELAY_MS = 200;
const LONGEST_DELAY_MS = 60_000;
const BEAT_MS = 100;

/** One record, from its first call of `map` until its effects have landed. */
export interface Call {
  ordinal: number;
  record: InputRecord;
  sourceIndex: number;
  retries: number;
  /** Lands the effects of its last call, or throws what that threw. */
  replay(): void;
}

interface QueueOptions extends Omit<CallSite, 'effects'> {
  job: Job;
  mapped: MappedInput;
  cells: CounterCells;
  fatalRecords: ReadonlyMap<number, string>;
  /** Given if the attempt is traced. Calls then run one at a time, so that a crash has only one suspect. */
  calling: ((call: Call | undefined) => void) | undefined;
  commit(call: Call): void;
}

const throwing = (error: unknown) => (): never => {
  throw error;
};

/** What waits for its turn, in input order. It can be finished once it has `finish`. */
interface Entry {
  finish: (() => void) | undefined;
  next: Entry | undefined;
}

/** Has many calls of `map` under way, repeats those that throw, and commits them in input order. */
export class CallQueue {
  /** A linked list, since taking the first of a long array moves all the others. */
  #first: Entry | undefined;
  #last: Entry | undefined;
  #length = 0;
  readonly #concurrency: number;
  readonly #site: CallSite;
  #running = 0;
  #calls = 0;
  #wake = (): void => {};

  constructor(private readonly options: QueueOptions) {
    this.#site = { ...options, effects: callEffects(options.ctx) };
    this.#concurrency = options.calling ? 1 : (options.job.concurrency ?? 1);
  }

  async run(input: MapInput): Promise<void> {
    const { mapped, cells } = this.options;
    let sourceIndex = input.source.index;
    const hasRoom = (): boolean =>
      this.#running < this.#concurrency && this.#length < BACKLOG_FACTOR * this.#concurrency;
    cells.refusesIncrements = true;
    for await (const reader of input.readers(mapped, (finish) => void this.#append(finish))) {
      const records = new RecordCursor(reader);
      while (await reader.refill()) {
        for (let more = true; more; more = this.#startNext(records, reader, sourceIndex))
          await this.#commitUntil(hasRoom);
      }
      sourceIndex++;
    }
    await this.#commitUntil(() => this.#length === 0);
    cells.refusesIncrements = false;
  }

  #append(finish: Entry['finish']): Entry {
    const entry: Entry = { finish, next: undefined };
    if (this.#length++ === 0) this.#first = entry;
    else this.#last!.next = entry;
    this.#last = entry;
    return entry;
  }

  async #commitUntil(isEnough: () => boolean): Promise<void> {
    const { cells, attempt } = this.options;
    for (;;) {
      if (attempt.fatal) throw attempt.fatal.error;
      cells.refusesIncrements = false;
      for (let first = this.#first; first?.finish; first = this.#first) {
        this.#first = first.next;
        this.#length--;
        // A dead entry in the old generation would keep all later ones alive.
        first.next = undefined;
        first.finish();
      }
      cells.refusesIncrements = true;
      if (isEnough()) return;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  /** Returns false at the end of the reader's window. */
  #startNext(records: RecordCursor, reader: RecordReader, sourceIndex: number): boolean {
    const { fatalRecords, commit, job, attempt } = this.options;
    let [value, replay]: [unknown?, (() => void)?] = [];
    try {
      value = records.next();
      if (value === WINDOW_END) return false;
    } catch (error) {
      if (!(error instanceof MaptallyError)) throw error;
      replay = throwing(error);
    }
    const { origin, line, offset, text, raw } = reader;
    const masked = Array.isArray(job.mask) ? attempt.masker.record(reader) : undefined;
    const record = { origin, line, offset, text, raw: Buffer.from(raw), textWithout: () => masked };
    const cause = fatalRecords.get(this.#calls);
    if (cause !== undefined) replay = throwing(new MaptallyError('JOB_THREW', plain(cause)));
    const call: Call = { ordinal: this.#calls++, record, sourceIndex, retries: 0, replay: replay! };
    const entry = this.#append(undefined);
    this.#running++;
    void (replay ? Promise.resolve() : this.#callUntilDone(call, value)).then(() => {
      entry.finish = () => commit(call);
      this.#running--;
      attempt.pulse();
      this.#wake();
    });
    return true;
  }

  async #callUntilDone(call: Call, value: unknown): Promise<void> {
    const { job, mapped, attempt, calling } = this.options;
    const { times = 0, delayMs = DEFAULT_DELAY_MS } = job.retry ?? {};
    const { origin, offset } = call.record;
    const mayChange = times > 0 && typeof value === 'object';
    const keeper = mayChange ? new RecordKeeper(value, mapped.format.schema !== undefined) : undefined;
    for (; ; call.retries++) {
      const scope = new CallScope(this.#site, { file: origin.file, offset });
      let error: MaptallyError | undefined;
      try {
        calling?.(call);
        const record = keeper && call.retries > 0 ? keeper.again() : value;
        if (await attempt.during('items', () => mapped.map.call(job, record, scope.ctx)))
          attempt.evidence.returned = true;
      } catch (thrown) {
        error = jobError(thrown, 'map');
      }
      scope.end(error ? 'threw' : 'returned');
      calling?.(undefined);
      error = scope.fatal ?? error;
      call.replay = error ? throwing(error) : () => scope.log.commit();
      // Our own errors would come again.
      if (error?.code !== 'JOB_THREW' || call.retries >= times || attempt.fatal) return;
      // Waiting on purpose is no hang.
      const beating = setInterval(() => attempt.pulse(), BEAT_MS);
      await sleep(Math.min(delayMs * 2 ** call.retries, Math.max(delayMs, LONGEST_DELAY_MS)));
      clearInterval(beating);
    }
  }
}
