import { pathToFileURL } from 'node:url';
import { GROUP } from '../../base/counters/built-in.js';
import { isUrl } from '../../base/files/paths.js';
import type { SplitPiece } from '../../tracker/report/report.js';
import type { Attempt } from '../attempt/attempt.js';
import type { TaskCounts } from '../attempt/resource-meter.js';
import { STDIN } from '../files/listing/list-inputs.js';
import { lines } from '../formats/lines/lines.js';
import { MapInput } from '../phases/map/map-input.js';
import type { Output } from '../phases/outputs/output.js';
import type { SortedFile } from '../shuffle/spilling/sorted-file.js';
import type { Commands } from './commands.js';
import { asOnHadoop, exactly } from './line-splits.js';
import type { ByteText } from './options/byte-text.js';
import type { StreamingJob } from './options/streaming-job.js';
import type { Value } from './pair-codec.js';
import { addLines, lineOf } from './pipe-lines.js';
import { SortedOutput } from './sorted-output.js';
import { addRecords, type LineBlock, readLineBlocks } from './split-lines.js';
import { openTextPart } from './text-part.js';

function countLines(text: ByteText): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** Pipes a split through the mapper. */
export class StreamingMap {
  private readonly input: MapInput;
  private readonly output: SortedOutput | Output;
  private records = 0;
  private sorted: SortedFile | undefined;

  constructor(
    attempt: Attempt,
    private readonly job: StreamingJob,
    private readonly commands: Commands,
  ) {
    const { spec } = attempt;
    this.input = new MapInput(attempt);
    this.output = spec.reducers > 0 ? new SortedOutput(attempt, job, commands) : openTextPart(attempt, job);
    attempt.counters.track(GROUP.task, () => ({ ...this.counts(), SPILLED_RECORDS: attempt.sortedFiles.pairsWritten }));
    // Nothing tells which of its input lines a command made output from.
    attempt.counters.track(GROUP.ledger, () => ({
      RECORDS_READ: this.records,
      RECORDS_SKIPPED: 0,
      RECORDS_REJECTED: 0,
      RECORDS_QUARANTINED: 0,
      ...(!job.commands.mapper && { RECORDS_USED: this.records, RECORDS_FILTERED: 0 }),
    }));
  }

  /** Returns the sorted file, unless the job is map-only. */
  async run(): Promise<SortedFile | undefined> {
    // Where small files share a task each gets a mapper of its own, so that its environment names the right file.
    for (const piece of this.input.pieces) await (this.job.commands.mapper ? this.pipe(piece) : this.passOn(piece));
    this.sorted = (await this.output.close()) ?? undefined;
    return this.sorted;
  }

  private pipe(piece: SplitPiece): Promise<void> {
    const { file } = piece;
    const { start, end } = this.job.linesPerMap ? asOnHadoop(piece) : piece;
    return this.commands.run('mapper', {
      input: this.mapperInput(piece),
      output: (lines) => {
        addLines(this.output, lines, this.job.mapOutput);
        return this.drain();
      },
      properties: {
        'mapreduce.map.input.file':
          file === STDIN || isUrl(file) ? file : `file:${decodeURIComponent(pathToFileURL(file).pathname)}`,
        'mapreduce.map.input.start': String(start),
        'mapreduce.map.input.length': String(end - start),
      },
    });
  }

  private async passOn(piece: SplitPiece): Promise<void> {
    for await (const block of this.blocks(piece)) {
      addRecords(this.output, block, this.job.keyValueSeparator);
      this.records = this.output.records;
      await this.drain();
    }
  }

  private async *mapperInput(piece: SplitPiece): AsyncGenerator<Buffer> {
    for await (const block of this.blocks(piece)) {
      const text = this.mapperLines(block);
      this.records += countLines(text);
      yield Buffer.from(text, 'latin1');
    }
  }

  private mapperLines(block: LineBlock): ByteText {
    const { ignoreKey, mapInput, keyValueSeparator } = this.job;
    const valuesOnly = ignoreKey && !mapInput.keyOnly;
    if (valuesOnly && keyValueSeparator === undefined) return block.text.replace(/\r\n?/g, '\n');
    const lines: ByteText[] = [];
    const add = (key: ByteText, value: Value): unknown =>
      lines.push(valuesOnly ? `${value}\n` : lineOf(key, value, mapInput));
    addRecords({ add }, block, keyValueSeparator);
    return lines.join('');
  }

  private blocks(piece: SplitPiece): AsyncIterable<LineBlock> {
    const request = this.input.requestFor(piece, lines());
    return readLineBlocks(this.job.linesPerMap ? exactly(request) : request);
  }

  private async drain(): Promise<void> {
    if (this.output instanceof SortedOutput) await this.output.drain();
  }

  private counts(): TaskCounts {
    const { output } = this;
    return {
      MAP_INPUT_RECORDS: this.records,
      MAP_OUTPUT_RECORDS: output.records,
      FAILED_SHUFFLE: 0,
      MERGED_MAP_OUTPUTS: 0,
      ...(output instanceof SortedOutput && {
        MAP_OUTPUT_BYTES: output.bytes,
        MAP_OUTPUT_MATERIALIZED_BYTES: this.sorted?.ends.at(-1) ?? 0,
        COMBINE_INPUT_RECORDS: output.combineInputs,
        COMBINE_OUTPUT_RECORDS: output.combineOutputs,
      }),
    };
  }
}
