import type { Key } from '../../../base/data/values.js';
import { countOf, serialOf } from '../../blocks/hash-table.js';
import { HEAD_BYTES } from '../encoding/value-codec.js';
import { OnePass, type ValueSource, type ValuesWatcher } from '../sorting/groups.js';
import { type Accumulator, type AccumulatorSite, returned } from './accumulator.js';
import { entryAt, type KeyTable, type Piece } from './table/key-table.js';
import { heapBytesOf, ValueCopier } from './value-copier.js';

export type Combine = (key: Key, values: Iterable<unknown>) => unknown;

/** What the lists below take for each waiting value and for each key, with their spare room. */
const WAITING_BYTES = 32;
const KEY_BYTES = 56;
/** With few keys, values are combined while they are young and in the processor's cache. */
const LEAST_ROUND_BYTES = 256 * 1024;
/** Each round goes over all that is kept, so it waits for several times as much. */
const WAITING_PER_KEPT = 8;
const LOG_GROWTH = 16;
/** The frequent keys come early. The others would only outlive their task as garbage. */
const MOST_KEPT_KEYS = 64 * 1024;
/** One call of combine gets at most so many ones. */
const ONES: unknown[] = new Array(4096).fill(1);

function withRoom(list: Int32Array, length: number): Int32Array {
  if (length <= list.length) return list;
  const longer = new Int32Array(2 * length);
  longer.set(list);
  return longer;
}

/** The value that is kept for a key, if any, and then a stretch of a list. */
class Stretch implements ValueSource {
  serial = 0;
  kept: unknown = undefined;
  values: unknown[] = [];
  at = 0;
  end = 0;

  get hasValue(): boolean {
    return this.at < this.end;
  }

  takeValue(): unknown {
    const { kept } = this;
    if (kept === undefined) return this.values[this.at++];
    this.kept = undefined;
    return kept;
  }
}

/**
 * The waiting values in input order, the serial of each one's entry, and room to group them. A process runs one attempt at
 * a time, and lists that each made anew would pile up on the heap.
 */
const log: { values: unknown[]; serials: Int32Array; grouped: unknown[] } = {
  values: [],
  serials: new Int32Array(0),
  grouped: [],
};

/** It grows in few steps, since each leaves its lists behind as garbage, and not past the `usualMost` without need. */
function growLog(length: number, usualMost: number): void {
  const { values, serials } = log;
  log.serials = new Int32Array(
    length < usualMost ? Math.min(LOG_GROWTH * length, usualMost) : Math.ceil(1.25 * length),
  );
  log.serials.set(serials);
  log.values = new Array(log.serials.length).fill(0);
  log.grouped = log.values.slice();
  for (let at = 0; at < values.length; at++) log.values[at] = values[at];
}

/** Lets values wait, and combines them in rounds, which group them by counting. One value is kept for each key. */
export class CombineAccumulator implements Accumulator {
  private readonly table: KeyTable;
  private readonly copier = new ValueCopier();
  private readonly staged: unknown[] = [];
  private readonly stagedBytes: number[] = [];
  private waiting = 0;
  private waitingBytes = 0;
  /** By serial. */
  private kept: unknown[] = [];
  /** Keys that combine cannot change, which spares decoding them in each round. */
  private keys: (Key | undefined)[] = [];
  private keptSizes: Int32Array = new Int32Array(0);
  private keptBytes = 0;
  private readonly stretch = new Stretch();
  /** Many jobs count by emitting 1. Until another value comes, an entry's own count tells all, and nothing is logged. */
  private stagedOnlyOnes = true;
  private foldedOnlyOnes = true;

  constructor(
    private readonly combine: Combine,
    private readonly watcher: ValuesWatcher,
    private readonly site: AccumulatorSite,
  ) {
    this.table = site.table;
  }

  stage(value: unknown, place: number): number {
    return this.stagedOnlyOnes && value === 1 ? HEAD_BYTES : this.stageCopy(value, place);
  }

  startBatch(_: number, flush: () => void): void {
    if (this.foldedOnlyOnes === this.stagedOnlyOnes) return;
    flush();
    this.foldedOnlyOnes = false;
  }

  fold({ first, count }: Piece): void {
    if (this.foldedOnlyOnes) return;
    const { staged, stagedBytes, waiting } = this;
    if (waiting + count > log.serials.length)
      growLog(waiting + count, Math.ceil(this.site.budgetBytes / WAITING_BYTES));
    const { serials, values } = log;
    let bytes = this.waitingBytes;
    for (let item = 0; item < count; item++) {
      serials[waiting + item] = serialOf(entryAt(item));
      values[waiting + item] = staged[first + item];
      bytes += WAITING_BYTES + heapBytesOf(stagedBytes[first + item]!);
    }
    this.waiting += count;
    this.waitingBytes = bytes;
  }

  endBatch(): boolean {
    if (this.foldedOnlyOnes) return false;
    const { budgetBytes } = this.site;
    const keptBytes = Math.max(this.keptBytes, KEY_BYTES * this.table.size);
    const enough = Math.max(LEAST_ROUND_BYTES, WAITING_PER_KEPT * keptBytes);
    if (this.waitingBytes >= Math.min(enough, budgetBytes - keptBytes)) this.combineWaiting();
    return this.keptBytes > 0.6 * budgetBytes;
  }

  flush(write: (entry: number, state: unknown) => void): void {
    const { table } = this;
    if (this.foldedOnlyOnes) return table.eachEntry((entry) => write(entry, this.combineOnes(entry)));
    this.combineWaiting();
    table.eachEntry((entry) => write(entry, this.kept[serialOf(entry)]));
    this.kept = [];
    this.keys = [];
    this.keptSizes.fill(0);
    this.keptBytes = 0;
  }

  private stageCopy(value: unknown, place: number): number {
    const { copier, staged, stagedBytes } = this;
    if (this.stagedOnlyOnes) {
      this.stagedOnlyOnes = false;
      for (let at = 0; at < place; at++) this.stageCopy(1, at);
    }
    staged[place] = copier.copy(value);
    stagedBytes[place] = copier.bytes;
    return copier.bytes;
  }

  private combineOnes(entry: number): unknown {
    const { stretch, site } = this;
    let kept: unknown;
    stretch.values = ONES;
    for (let left = countOf(entry); left > 0; left -= ONES.length) {
      stretch.at = 0;
      stretch.end = Math.min(left, ONES.length);
      kept = this.call(entry, site.keyOf(entry), kept);
    }
    return kept;
  }

  /** Gives combine the `kept` value, if any, and then those of the stretch. Returns a copy of its result. */
  private call(entry: number, key: Key, kept: unknown): unknown {
    const { combine, stretch } = this;
    stretch.kept = kept;
    try {
      const result = this.copier.copy(returned(combine(key, new OnePass(stretch, this.watcher)), 'combine'));
      stretch.serial++;
      return result;
    } catch (thrown) {
      throw this.site.blame(thrown, entry);
    }
  }

  /** Groups the waiting values in order of their serials, and returns where those of each serial end. */
  private groupWaiting(): Int32Array {
    const { waiting } = this;
    const { serials, values, grouped } = log;
    const places = new Int32Array(this.table.size + 1);
    for (let at = 0; at < waiting; at++) places[serials[at]! + 1]!++;
    for (let serial = 1; serial < places.length; serial++) places[serial]! += places[serial - 1]!;
    for (let at = 0; at < waiting; at++) grouped[places[serials[at]!]!++] = values[at];
    return places;
  }

  private combineWaiting(): void {
    const { table, stretch } = this;
    const ends = this.groupWaiting();
    this.keptSizes = withRoom(this.keptSizes, table.size);
    let serial = 0;
    stretch.values = log.grouped;
    stretch.end = 0;
    table.eachEntry((entry) => {
      stretch.at = stretch.end;
      stretch.end = ends[serial]!;
      if (stretch.hasValue) this.combineStretch(entry, serial);
      serial++;
    });
    for (const list of [log.values, log.grouped]) list.fill(0, 0, this.waiting);
    this.waiting = 0;
    this.waitingBytes = 0;
  }

  private combineStretch(entry: number, serial: number): void {
    const { copier, kept, keys, keptSizes, site } = this;
    const isNew = serial === kept.length;
    const key = (serial < keys.length ? keys[serial] : undefined) ?? site.keyOf(entry);
    if (isNew && serial < MOST_KEPT_KEYS) keys.push(Array.isArray(key) ? undefined : key);
    kept[serial] = this.call(entry, key, isNew ? undefined : kept[serial]);
    const size = KEY_BYTES + heapBytesOf(copier.bytes) + (typeof key === 'string' ? key.length : 0);
    this.keptBytes += size - keptSizes[serial]!;
    keptSizes[serial] = size;
  }
}
