import type { Key } from '../../../base/data/values.js';
import { countOf } from '../../blocks/hash-table.js';
import type { Collector } from '../collector.js';
import { Bytes } from '../encoding/bytes.js';
import { readKey } from '../encoding/key-codec.js';
import { applyHint, finishPair, startPair } from '../encoding/pair.js';
import { writeValue } from '../encoding/value-codec.js';
import type { Partitioner } from '../partitioner.js';
import type { SortedFile } from '../spilling/sorted-file.js';
import type { Spiller } from '../spilling/spiller.js';
import type { Accumulator, TableSite } from './accumulator.js';
import { KeyBatch } from './table/key-batch.js';
import { KeyTable, type Piece, type TableUser } from './table/key-table.js';
import { ownText } from './value-copier.js';

/** Large values do not wait for their batch to fill. */
const MOST_STAGED_BYTES = 256 * 1024;
/** An entry counts its values in 32 bits. */
const MOST_VALUES = 2 ** 30;
/** A table of this many keys is given up if nearly all its values had new keys. */
const TRIAL_ENTRIES = 32 * 1024;
const IDLE_SHARE = 0.98;
/** From then on, entries leave while they are young and in the processor's cache, and spills do the joining. */
const PASSING_ENTRIES = 2048;

/** How a job joins the values of a key on the map side. */
export interface Folding {
  createAccumulator(site: TableSite): Accumulator;
  /** Ends the attempt for what the job's function threw on a key. Returns the error. */
  blame(thrown: unknown, key: Key): unknown;
}

export interface HashCollectorOptions {
  spiller: Spiller;
  partitioner: Partitioner;
  folding: Folding;
  budgetBytes: number;
  groupPrefix: number | undefined;
}

/**
 * Folds values by key, so that only states are encoded and sorted. An emit waits in a batch, from which it can be taken
 * back, and then joins its key's entry in a table. A full table spills, so a key's states keep the order of its values.
 */
export class HashCollector implements Collector, TableUser {
  /** A key counts when it leaves the table. */
  bytes = 0;
  private readonly batch: KeyBatch;
  private readonly accumulator: Accumulator;
  private readonly table: KeyTable;
  private readonly keyBytes = new Bytes(64);
  private stagedBytes = 0;
  private drained = 0;
  /** The values in the table, and those that went into another's pair before. */
  private values = 0;
  private absorbed = 0;
  /** Whether the table only passes entries on, since keys hardly repeat. */
  private passing = false;
  private holding = false;
  private readonly marked = { stagedBytes: 0, count: 0, length: 0 };

  constructor(private readonly options: HashCollectorOptions) {
    const { partitioner, folding, budgetBytes, groupPrefix } = options;
    this.batch = new KeyBatch(partitioner.needsEmittedKey ? partitioner : undefined, groupPrefix);
    this.table = new KeyTable(budgetBytes);
    this.accumulator = folding.createAccumulator({
      table: this.table,
      keyOf: (entry) => this.keyOf(entry),
      blame: (thrown, entry) => this.blame(thrown, entry),
    });
  }

  get takesCodedKey(): boolean {
    return this.batch.canTakeCodes;
  }

  get records(): number {
    return this.drained + this.batch.count;
  }

  /** The table and the spill behind it count as one pass of the combiner. */
  get combineInputs(): number {
    return this.options.spiller.combineInputs + this.absorbed;
  }

  get combineOutputs(): number {
    return this.options.spiller.combineOutputs;
  }

  add(key: unknown, value: unknown): void {
    const { batch } = this;
    const bytes = this.stagedBytes + this.accumulator.stage(value, batch.count);
    batch.add(key);
    this.stagedBytes = bytes;
    if (batch.count >= batch.fullAt || bytes >= MOST_STAGED_BYTES) this.makeRoom();
  }

  mark(): void {
    if (this.isBatchFull()) this.drain();
    const { marked, batch } = this;
    marked.stagedBytes = this.stagedBytes;
    marked.count = batch.count;
    marked.length = batch.drafts.length;
    this.holding = true;
  }

  rollBack(): void {
    const { stagedBytes, count, length } = this.marked;
    this.stagedBytes = stagedBytes;
    this.batch.cutBack(count, length);
  }

  release(): void {
    this.holding = false;
    if (this.isBatchFull()) this.drain();
  }

  finish(): SortedFile {
    this.drain();
    this.flush();
    this.accumulator.finish?.();
    return this.options.spiller.finish();
  }

  fold(piece: Piece): void {
    this.values += piece.count;
    this.accumulator.fold(piece);
  }

  flush(): void {
    if (this.values === 0) return;
    const { spiller } = this.options;
    const pairsBefore = spiller.buffer.count;
    let last = 0;
    this.table.settleCounts();
    this.accumulator.flush((entry, state) => {
      this.writePair(entry, state, entry === last ? 0 : countOf(entry));
      last = entry;
    });
    this.table.clear();
    this.absorbed += this.values - (spiller.buffer.count - pairsBefore);
    this.values = 0;
    if (!this.passing) return spiller.spill({ combined: pairsBefore === 0 && this.batch.longKeys.length === 0 });
    const joinedBefore = spiller.combineInputs - spiller.combineOutputs;
    const pairs = spiller.buffer.count;
    spiller.spillIfFull();
    this.passing = spiller.combineInputs - spiller.combineOutputs - joinedBefore < pairs / 2;
  }

  private isBatchFull(): boolean {
    return this.batch.count >= this.batch.fullAt || this.stagedBytes >= MOST_STAGED_BYTES;
  }

  private makeRoom(): void {
    if (!this.holding) return this.drain();
    if (this.batch.count < this.batch.keys.length) return;
    this.batch.grow();
    this.accumulator.grow?.();
  }

  private drain(): void {
    const { batch } = this;
    this.accumulator.startBatch?.(batch.count, () => this.flush());
    this.table.drain(batch, this);
    this.drained += batch.count;
    batch.cutBack(0, 0);
    this.bytes += this.stagedBytes;
    this.stagedBytes = 0;
    if (!this.isFull()) return;
    this.flush();
    batch.longKeys.length = 0;
  }

  private isFull(): boolean {
    const { size } = this.table;
    const { budgetBytes, spiller } = this.options;
    this.passing ||= size >= TRIAL_ENTRIES && size > IDLE_SHARE * this.values && spiller.combines;
    if (this.passing && size >= PASSING_ENTRIES) return true;
    return this.accumulator.endBatch() || this.values >= MOST_VALUES || 2 * this.batch.longKeys.length >= budgetBytes;
  }

  /** `emits` says how often the key is to count in `bytes`. */
  private writePair(entry: number, state: unknown, emits: number): void {
    const { spiller, partitioner } = this.options;
    const { data } = spiller.buffer;
    const start = startPair(data);
    const keyStart = data.length;
    const keyEnd = this.batch.writeKeyOf(data, entry);
    this.bytes += emits * (data.length - keyStart);
    try {
      writeValue(data, state);
    } catch (thrown) {
      throw this.blame(thrown, entry);
    }
    finishPair(data, start, keyEnd);
    const known = partitioner.needsEmittedKey;
    spiller.buffer.enter(start, known ? this.batch.partitionOf(entry) : partitioner.partitionOf(data, keyStart));
  }

  private keyOf(entry: number): Key {
    const { keyBytes } = this;
    keyBytes.length = 0;
    keyBytes.forgetText();
    const keyEnd = this.batch.writeKeyOf(keyBytes, entry);
    const key = readKey(keyBytes, 0, keyEnd);
    if (typeof key === 'string') return ownText(key);
    return keyEnd < keyBytes.length ? applyHint(key, keyBytes, keyEnd) : key;
  }

  private blame(thrown: unknown, entry: number): unknown {
    return this.options.folding.blame(thrown, this.keyOf(entry));
  }
}
