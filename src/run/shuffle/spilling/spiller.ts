import type { Settings } from '../../../base/settings/settings.js';
import type { Bytes } from '../encoding/bytes.js';
import { Groups } from '../sorting/groups.js';
import { Merge, narrowTo } from '../sorting/merge.js';
import { emptySortBuffer, type SortBuffer } from '../sorting/sort-buffer.js';
import type { SortedPairs } from '../sorting/sorted-pairs.js';
import {
  SegmentReader,
  type SortedFile,
  type SortedFileStore,
  type SortedFileWriter,
  segmentOf,
} from './sorted-file.js';

/** Joins the states of the current group, which come from tables, and writes them to `out` as one pair. */
export type Combiner = (group: Groups, out: Bytes) => void;

export interface SpillerOptions {
  store: SortedFileStore;
  settings: Settings;
  partitions: number;
  bufferBytes: number;
  combiner: Combiner | undefined;
}

/** Takes a map's pairs from its sort buffer, through spills and merges, to one sorted file. */
export class Spiller {
  readonly buffer: SortBuffer;
  combineInputs = 0;
  combineOutputs = 0;
  protected readonly spillAt: number;
  protected readonly spills: SortedFile[] = [];

  constructor(protected readonly options: SpillerOptions) {
    this.buffer = emptySortBuffer(Math.ceil(options.bufferBytes), this.combines);
    this.spillAt = options.bufferBytes * options.settings.spillShare;
  }

  get combines(): boolean {
    return this.options.combiner !== undefined;
  }

  spillIfFull(): void {
    if (this.buffer.usedBytes >= this.spillAt) this.spill();
  }

  /** Pairs that are `combined` already, as those from a table are, only count as if the combiner had run. */
  spill({ combined = false } = {}): void {
    const { partitions, store } = this.options;
    const combiner = combined ? undefined : this.options.combiner;
    if (combined) {
      this.combineInputs += this.buffer.count;
      this.combineOutputs += this.buffer.count;
    }
    const pairsOf = this.buffer.sort(partitions, store.pulse);
    this.spills.push(this.writeFile(pairsOf, combiner));
    this.buffer.cutBack(0, 0);
  }

  finish(): SortedFile {
    if (this.buffer.count > 0 || this.spills.length === 0) this.spill();
    const { spills, options } = this;
    if (spills.length === 1) return spills[0]!;
    const last = narrowTo(options.settings.mergeWidth, spills, (files) => this.mergeFiles(files, undefined));
    return this.mergeFiles(last, spills.length >= options.settings.combineMinSpills ? options.combiner : undefined);
  }

  protected mergeFiles(files: SortedFile[], combiner: Combiner | undefined): SortedFile {
    const merged = this.writeFile((partition) => this.mergedPartition(files, partition), combiner);
    for (const { path } of files) this.options.store.files.remove(path);
    return merged;
  }

  protected mergedPartition(files: SortedFile[], partition: number): SortedPairs {
    const { store } = this.options;
    const readers = files.map((file) => new SegmentReader(store, segmentOf(file, partition)));
    return new Merge(store, readers);
  }

  private writeFile(pairsOf: (partition: number) => SortedPairs, combiner: Combiner | undefined): SortedFile {
    const writer = this.options.store.create();
    for (let partition = 0; partition < this.options.partitions; partition++) {
      if (combiner) this.writeCombined(writer, new Groups(pairsOf(partition)), combiner);
      else writer.copyAll(pairsOf(partition));
      writer.endSegment();
    }
    return writer.close();
  }

  private writeCombined(writer: SortedFileWriter, groups: Groups, combiner: Combiner): void {
    while (groups.next()) {
      const { source, start, end } = groups.pair;
      if (groups.isAtLast) writer.frame.copyFrom(source, start, end);
      else combiner(groups, writer.frame);
      groups.passRest();
      writer.written(1);
      this.combineInputs += groups.size;
      this.combineOutputs++;
    }
  }
}
