import { GROUP } from '../../../base/counters/built-in.js';
import type { ByteSource } from '../../../base/files/ports.js';
import { addPassedOver, nothingPassedOver } from '../../../tracker/report/passed-over.js';
import type { SplitPiece } from '../../../tracker/report/report.js';
import type { Attempt } from '../../attempt/attempt.js';
import { type CodeFacts, factsOfFunction, fieldsReadBy } from '../../code/code-facts.js';
import { openReader } from '../../formats/find-format.js';
import type { Format, ReadRequest, RecordReader } from '../../formats/format.js';
import type { MappedInput } from '../../job/job.js';
import { UNNAMED } from '../../job/job.js';
import { factsOf } from '../../modules/program.js';
import { PairSource } from '../reduce/pair-source.js';
import { LimitedReader } from './limited-reader.js';

const LARGE_SPLIT_BYTES = 8 * 2 ** 20;

/** The pieces of a map's split, read one after another, with their counters and their progress. */
export class MapInput {
  readonly pieces: SplitPiece[];
  /** What a join's pairs are marked with. */
  readonly source: PairSource;
  private readonly splitBytes: number;
  private bytesRead = 0;
  /** Where the last read of a file ended. */
  private fetchedTo = 0;
  private reading: { reader: RecordReader; piece: SplitPiece; bytesBefore: number } | undefined = undefined;

  constructor(private readonly attempt: Attempt) {
    this.pieces = attempt.spec.task.split!;
    this.source = new PairSource(attempt.spec.task.firstSource ?? 0);
    this.splitBytes = this.pieces.reduce((bytes, { start, end }) => bytes + end - start, 0);
    attempt.heartbeat.follow(() => this.bytesDone / (this.splitBytes || 1));
    attempt.counters.track(GROUP.fileInput, () => ({ BYTES_READ: this.bytesRead }));
    attempt.counters.track(GROUP.task, () => ({ SPLIT_RAW_BYTES: Buffer.byteLength(JSON.stringify(this.pieces)) }));
  }

  /** Given `prove`, records are used side by side, and it gets the check that must follow once the job has had all of a reader's. */
  async *readers(
    { format, map, profiler }: MappedInput,
    prove?: (check: () => void) => void,
  ): AsyncGenerator<RecordReader> {
    const { attempt } = this;
    const passedOver = nothingPassedOver();
    attempt.evidence.passedOver = passedOver;
    const limit = attempt.spec.recordLimits?.[attempt.spec.task.input ?? UNNAMED];
    const allowance = limit === undefined ? undefined : { records: limit };
    const facts = (): CodeFacts => factsOf(attempt.spec.program);
    const proven = prove || profiler ? {} : factsOfFunction(facts(), Function.prototype.toString.call(map));
    let bytesBefore = 0;
    for (const piece of this.pieces) {
      if (allowance?.records === 0) return;
      const opened = await openReader({
        ...this.requestFor(piece, format),
        onlyReadsRows: proven.onlyReadsRow === true && !format.schema,
        keepsNoTexts: proven.keepsNothing === true && !format.schema,
        fieldsRead: () => fieldsReadBy(facts(), map),
        code: () => [...facts().names, ...facts().texts],
        // A trial reads too little to show what a file lacks.
        noteFields: allowance ? undefined : (found) => (attempt.evidence.schemaFields = { file: piece.file, found }),
      });
      const limited = allowance ? new LimitedReader(opened, allowance) : opened;
      const reader = profiler?.readThrough(limited) ?? limited;
      this.reading = { reader, piece, bytesBefore };
      bytesBefore += piece.end - piece.start;
      if (piece.start > 0) attempt.heartbeat.announceSpan(reader.span.start);
      if (this.splitBytes >= LARGE_SPLIT_BYTES) attempt.host.expectManyRecords?.();
      try {
        yield reader;
        if (prove) prove(() => reader.assertProven());
        else reader.assertProven();
        attempt.evidence.span = reader.span;
      } finally {
        this.reading = undefined;
        addPassedOver(passedOver, reader.passedOver);
        reader.close();
      }
    }
  }

  requestFor({ file, start, end, last, version, fileBytes = end }: SplitPiece, format: Format): ReadRequest {
    const { firstRecord, agreements, task } = this.attempt.spec;
    return {
      file,
      format,
      fileBytes,
      open: () => this.open(file, version),
      start,
      end: last ? undefined : end,
      firstRecord,
      agreement: agreements?.[task.input ?? UNNAMED],
    };
  }

  private get bytesDone(): number {
    // A Streaming command does not say how far it has come.
    if (!this.reading) return this.attempt.spec.program.kind === 'job' ? 0 : this.bytesRead;
    const { reader, piece, bytesBefore } = this.reading;
    return bytesBefore + reader.progress(piece, this.fetchedTo) * (piece.end - piece.start);
  }

  private open(file: string, version: string | undefined): ByteSource {
    const source = this.attempt.files.openInput(file, version);
    return {
      read: async (target, position) => {
        const length = await source.read(target, position);
        this.bytesRead += length;
        this.fetchedTo = position + length;
        this.attempt.pulse();
        return length;
      },
      close: () => source.close(),
    };
  }
}
