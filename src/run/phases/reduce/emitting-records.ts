import { emptyByCounter, getAt, setAt } from '../../../base/counters/by-counter.js';
import { MaptallyError, unreadableInput } from '../../../base/errors/maptally-error.js';
import type { ByteSource } from '../../../base/files/ports.js';
import { positionOf, type StoredReject } from '../../../tracker/quarantine/rejects-file.js';
import { SAMPLES_PER_COUNTER, SAMPLES_PER_JOB, type Sample } from '../../../tracker/report/evidence.js';
import { EMITTING_RECORDS } from '../../../tracker/report/join-places.js';
import type { EmittingRecord, Place } from '../../../tracker/report/report.js';
import type { Attempt } from '../../attempt/attempt.js';
import { shownAs } from '../../attempt/masker.js';
import { fieldsReadBy } from '../../code/code-facts.js';
import { inputOf, openReader } from '../../formats/find-format.js';
import type { ReadRequest, RecordReader } from '../../formats/format.js';
import { RecordCursor, WINDOW_END } from '../../formats/record-cursor.js';
import { inputsOf, type Job } from '../../job/job.js';
import { factsOf } from '../../modules/program.js';

/** Every reducer may look into every file, so each reads only so much. */
const MOST_BYTES = 64 * 2 ** 20;
const SEEK_BYTES = 16 * 2 ** 10;

/** The first values of a join that a reducer has set aside. The records that emitted them are read again, to be shown. */
export class EmittingRecords {
  readonly #listed: EmittingRecord[] = [];
  readonly #samples = emptyByCounter<(Place & EmittingRecord)[]>();
  #sampled = 0;
  #bytesLeft = MOST_BYTES;

  /** `value` stands in a sample until the record is found. */
  add({ origin, causes, offset, line }: Omit<StoredReject, 'raw'>, value: string): void {
    const at = { source: origin.source!, at: offset };
    if (this.#listed.length < EMITTING_RECORDS) this.#listed.push(at);
    for (const { counter } of causes) {
      const places = getAt(this.#samples, counter) ?? [];
      if (places.length === SAMPLES_PER_COUNTER || this.#sampled++ >= SAMPLES_PER_JOB) continue;
      const place = { file: origin.emittedFrom!, ...positionOf(origin, { line, offset }), key: origin.key! };
      setAt(this.#samples, counter, [...places, { ...place, ...shownAs('record', value.trimEnd()), ...at }]);
    }
  }

  /** Gives them to the attempt's evidence, as the samples of their causes too, which until now have had only keys. */
  async show(attempt: Attempt, job: Job): Promise<void> {
    const { evidence, masker } = attempt;
    if (this.#listed.length === 0 || job.samples === false) return;
    const samples = Object.values(this.#samples).flatMap((named) => Object.values(named).flat());
    const all = [...samples, ...this.#listed];
    for (const source of new Set(all.map((each) => each.source)))
      await this.#find(
        attempt,
        job,
        source,
        all.filter((each) => each.source === source),
      );
    evidence.emittingRecords = this.#listed.filter(({ record }) => record !== undefined);
    evidence.samples = evidence.samples.flatMap((sample): Sample | Sample[] => {
      const { counter } = sample;
      const places = getAt(this.#samples, counter);
      // The first sample of a counter takes them all.
      return (
        places?.splice(0).map(({ at: _, key, ...place }) => ({
          counter,
          place: masker.distrust.hidesValues ? place : { ...place, key },
        })) ?? sample
      );
    });
  }

  async #find(attempt: Attempt, job: Job, source: number, wanted: readonly EmittingRecord[]): Promise<void> {
    const { spec, masker } = attempt;
    const { input, file, version, fileBytes, byRow, seeks, alreadyCounted, isGone } = spec.sources[source]!;
    // An earlier step may have made its records from a secret.
    if (isGone || (alreadyCounted && masker.hasSureSecrets)) return;
    const { format, map } = inputsOf(job)[input]!;
    const request: ReadRequest = {
      ...{ file, format, fileBytes, agreement: spec.agreements?.[input] },
      open: () => this.#metered(attempt, attempt.files.openInput(file, version)),
      // A file of columns shows only those that the job reads.
      fieldsRead: () => fieldsReadBy(factsOf(spec.program), map),
    };
    const offsets = [...new Set(wanted.map(({ at }) => at))].sort((a, b) => a - b);
    const found = new Map<number, Place>();
    const take = (reader: RecordReader): unknown => found.set(reader.offset, shownAs('record', masker.record(reader)));
    // A schema decides which columns are read, and is otherwise only the job's code, which need not run again.
    const open = byRow ? openReader : (range: ReadRequest) => inputOf(format).open(range);
    for (const some of seeks ? offsets.map((at) => [at]) : [offsets]) {
      if (this.#bytesLeft <= 0) break;
      const at = some[0]!;
      const range = seeks && at > 0 && { start: at, firstRecord: at, end: at, blockBytes: SEEK_BYTES };
      await visit(open({ ...request, ...range }), some, take);
    }
    for (const each of wanted)
      if (found.has(each.at)) Object.assign(each, { shortened: undefined }, found.get(each.at));
  }

  #metered(attempt: Attempt, source: ByteSource): ByteSource {
    return {
      read: async (target, position) => {
        if (this.#bytesLeft <= 0) throw unreadableInput('Enough has been read.');
        const length = await source.read(target, position);
        this.#bytesLeft -= length;
        attempt.pulse();
        return length;
      },
      close: () => source.close(),
    };
  }
}

function hasNext(records: RecordCursor): boolean {
  try {
    return records.next() !== WINDOW_END;
  } catch (error) {
    if (error instanceof MaptallyError && error.code === 'UNREADABLE_RECORD') return true;
    throw error;
  }
}

/** Stops at each of these offsets, in order. A record that cannot be reached is only not shown. */
async function visit(
  opened: Promise<RecordReader>,
  offsets: readonly number[],
  take: (reader: RecordReader) => unknown,
): Promise<void> {
  let reader: RecordReader | undefined;
  try {
    reader = await opened;
    const records = new RecordCursor(reader);
    let next = 0;
    while (await reader.refill())
      while (hasNext(records)) {
        if (reader.offset < offsets[next]!) continue;
        take(reader);
        if (++next === offsets.length) return;
      }
  } catch (error) {
    if (!(error instanceof MaptallyError)) throw error;
  } finally {
    reader?.close();
  }
}
