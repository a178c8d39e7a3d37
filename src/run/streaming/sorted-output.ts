import type { Attempt } from '../attempt/attempt.js';
import { compareKeys, Pair } from '../shuffle/encoding/pair.js';
import { narrowTo } from '../shuffle/sorting/merge.js';
import { PairCursor, type SortedPairs } from '../shuffle/sorting/sorted-pairs.js';
import type { SortedFile, SortedFileWriter } from '../shuffle/spilling/sorted-file.js';
import { Spiller } from '../shuffle/spilling/spiller.js';
import { combineAggregates } from './aggregate/aggregate-pairs.js';
import type { Commands } from './commands.js';
import type { ByteText } from './options/byte-text.js';
import { partitionerFor } from './options/partitioner.js';
import type { StreamingJob } from './options/streaming-job.js';
import { GroupedPairs, KeptKey, PairCodec, type Value } from './pair-codec.js';
import { addLines, blocksOf, type PairSink } from './pipe-lines.js';

/** The size of a `LongWritable`. */
const OFFSET_BYTES = 8;

/** The size of a serialized `Text`: its length as a vint, and its bytes. */
function textBytes({ length }: ByteText): number {
  return length + (length < 128 ? 1 : 5 - (Math.clz32(length) >> 3));
}

/** A map's pairs on their way to one sorted file. Spills wait for `drain`, since a combiner is a process to be awaited. */
export class SortedOutput extends Spiller implements PairSink {
  records = 0;
  bytes = 0;
  /** Whether the file at hand has a combiner's key out of order, or in the partition of other keys. */
  private isDisordered = false;
  private readonly codec: PairCodec;
  private readonly partitionOf: (key: ByteText) => number;

  constructor(
    { sortedFiles: store, settings, spec }: Attempt,
    private readonly job: StreamingJob,
    private readonly commands: Commands,
  ) {
    const bufferBytes = settings.sortMegabytes * 2 ** 20;
    super({ store, settings, partitions: spec.reducers, bufferBytes, combiner: undefined });
    this.codec = new PairCodec(job);
    this.partitionOf = partitionerFor(job, spec.reducers);
  }

  add(key: ByteText, value: Value): void {
    this.buffer.enter(this.codec.write(this.buffer.data, key, value), this.partitionOf(key));
    this.records++;
    this.bytes +=
      (this.job.shufflesOffsets ? OFFSET_BYTES : textBytes(key)) + (value === undefined ? 0 : textBytes(value));
    if (!this.job.combines) this.spillIfFull();
  }

  /** Call it between batches of pairs. */
  async drain(): Promise<void> {
    if (this.buffer.usedBytes >= this.spillAt) await this.spillCombined();
  }

  async close(): Promise<SortedFile> {
    if (!this.job.combines) return this.finish();
    const { spills, options } = this;
    if (this.buffer.count > 0) await this.spillCombined();
    if (spills.length < Math.max(options.settings.combineMinSpills, 2)) return this.finish();
    const { store } = options;
    const last = narrowTo(options.settings.mergeWidth, spills, (runs) => this.mergeFiles(runs, undefined));
    const merged = await this.writeCombinedRun((partition) => this.mergedPartition(last, partition));
    for (const { path } of last) store.files.remove(path);
    return merged;
  }

  private async spillCombined(): Promise<void> {
    const { partitions, store } = this.options;
    this.spills.push(await this.writeCombinedRun(this.buffer.sort(partitions, store.pulse)));
  }

  /** As on Hadoop, each partition that has pairs gets a combiner of its own. The sort buffer is left empty. */
  private async writeCombinedRun(pairsOf: (partition: number) => SortedPairs): Promise<SortedFile> {
    const writer = this.options.store.create();
    for (let partition = 0; partition < this.options.partitions; partition++) {
      const pairs = new GroupedPairs(pairsOf(partition), this.codec);
      if (pairs.hasMore) await this.combine(pairs, this.combinedSink(writer, partition));
      this.combineInputs += pairs.records;
      writer.endSegment();
    }
    this.buffer.cutBack(0, 0);
    const file = writer.close();
    return this.isDisordered ? this.sortedAgain(file) : file;
  }

  /** Hadoop trusts a combiner's order, so there a reducer can meet a key twice, and two reducers the same key. */
  private sortedAgain(file: SortedFile): SortedFile {
    const { partitions, store } = this.options;
    const spiller = new Spiller(this.options);
    const { buffer } = spiller;
    for (let partition = 0; partition < partitions; partition++) {
      const cursor = new PairCursor(this.mergedPartition([file], partition));
      for (let pair = cursor.next(); pair; pair = cursor.next()) {
        const key = this.codec.key(pair);
        buffer.enter(this.codec.write(buffer.data, key, this.codec.value(pair)), this.partitionOf(key));
        spiller.spillIfFull();
      }
    }
    store.files.remove(file.path);
    this.isDisordered = false;
    return spiller.finish();
  }

  private async combine(pairs: GroupedPairs, sink: PairSink): Promise<void> {
    if (this.job.aggregates.combiner) return combineAggregates(pairs, sink);
    const { mapOutput, reduceOutput } = this.job;
    // Hadoop would cut the mapper's key down to as many fields as the reducer's has, and then merge by those alone.
    const framing = reduceOutput.separator === mapOutput.separator ? mapOutput : reduceOutput;
    await this.commands.run('combiner', {
      input: blocksOf(pairs, this.job.reduceInput),
      output: (lines) => addLines(sink, lines, framing),
    });
  }

  private combinedSink(writer: SortedFileWriter, partition: number): PairSink {
    const [written, previous] = [new Pair(writer.frame), new KeptKey()];
    return {
      add: (key, value) => {
        written.moveTo(this.codec.write(writer.frame, key, value));
        const order = previous.isSet ? compareKeys(previous, written) : -1;
        this.isDisordered ||= order > 0 || (order < 0 && this.partitionOf(key) !== partition);
        previous.keep(written);
        writer.written(1);
        this.combineOutputs++;
      },
    };
  }
}
