import type { JobDescription } from '../../attempt/spec.js';
import { type Content, plainBytes } from '../../files/identity/content.js';
import { bytesOf, firstBytes, type Reading } from '../../files/identity/file-bytes.js';
import type { Recognised } from '../../files/identity/recognise.js';
import type { ListedFile } from '../../files/listing/list-inputs.js';
import { inputOf } from '../../formats/find-format.js';
import type { Format } from '../../formats/format.js';
import { UNNAMED } from '../../job/job.js';
import type { Fingerprints } from './fingerprints.js';
import { type Trace, traceOf } from './openings.js';
import { firstRecords, inMemory, type Source, sampleRecords } from './read-records.js';
import { RecordSampler } from './record-sample.js';
import { Winnower } from './winnower.js';

/** Titles, a header or a footer are never longer than this. */
const MOST_BYTES_WITHOUT_RECORDS = 2 ** 20;

/** A remark, or a directive such as `#Fields: date time`. Every log of one server opens with the same ones. */
const REMARK = /^(#(\s|$|[\w-]+[:\s])|$)/;
/** Of Java, .NET, Node.js or Python. One fault leaves the same stack in each day's log. */
const STACK_START = /^(\s+at (\S+\(|.*[a-z]:\d+:\d+\)?$)|Traceback \(most recent call last\))/;

/** For the records of one file, in their order. */
function countsIn({ format }: Format): (text: string) => boolean {
  if (format !== 'lines') return () => true;
  let isInStack = false;
  return (text) => {
    isInStack = (isInStack && /^\s/.test(text)) || STACK_START.test(text);
    return !isInStack && !REMARK.test(text);
  };
}

/** An error that holds only if a step reads the file with a format for which `holds` says so. */
interface Doubt {
  error: Error;
  holds(format: Format): boolean | Promise<boolean>;
}

export type FormatTrace = Trace & { format: Format; hasSwappableDates: boolean; swapsDays: boolean };

/** What a file is compared with: the lengths of other openings, and the records in other samples. */
const NO_OTHERS = { counts: new Set<number>(), isSampled: (_key: number): boolean => false };

type Answer = 'none' | 'readable' | 'unreadable';

/** The formats with which a run's input may be read. For a pipeline, those are the formats of all its steps. */
export const formatsOf = ({ inputs, steps = {} }: JobDescription, input = UNNAMED): Format[] =>
  Object.hasOwn(inputs, input) ? [inputs[input]!] : Object.values(steps).flatMap((step) => Object.values(step.inputs));

/** What only a format can say of a file, such as whether it has records or only a header. */
export class RecordProbe {
  readonly #answers = new Map<string, Answer>();
  readonly #doubts = new Map<string, Doubt[]>();

  constructor(
    private readonly formatsOf: (input: string | undefined) => Promise<Format[]>,
    private readonly reading: Reading,
    /** Needed to compare the records of files. */
    readonly prints?: Fingerprints,
  ) {}

  /** The same records can be stored in many ways, and under many titles, so a file's bytes do not give it away. */
  async noteOpenings(met: Recognised, others = NO_OTHERS): Promise<FormatTrace[]> {
    const traces = await this.tracesOf(met, others);
    met.now.content!.openings = [...new Map(traces.map(({ opening }) => [opening.digest, opening])).values()];
    return traces;
  }

  async tracesOf(met: Recognised, others = NO_OTHERS, { swapsDays = false } = {}): Promise<FormatTrace[]> {
    const content = met.now.content!;
    const source = await this.#sourceOf(met, content);
    const formats = new Map((await this.formatsOf(met.now.input)).map((format) => [JSON.stringify(format), format]));
    const traces: FormatTrace[] = [];
    const prints = this.prints!;
    for (const format of formats.values()) {
      // Without its path and the job's options, the rows have all their own fields and none of its folders'.
      const bare = inputOf(format).byRow && { file: 'part', format: { format: format.format } };
      const sampler = new RecordSampler(others.isSampled);
      const how = { counts: countsIn(format), signal: this.reading.signal, swapsDays };
      const [winnower, from] = [new Winnower(prints.add, format.format === 'lines'), prints.count];
      const take = (key: number): void => {
        sampler.add(key);
        winnower.add(key);
      };
      const { texts, dates } = await sampleRecords({ ...source, format, ...bare }, take, how);
      const trace = traceOf(texts, others.counts, sampler);
      if (!trace) continue;
      if (dates.areSlashed) trace.opening.slashed = true;
      if (prints.count > from) trace.opening.prints = { batch: prints.batch, from, to: prints.count };
      traces.push({
        ...trace,
        format,
        hasSwappableDates: dates.areSwappable,
        swapsDays,
        ...(bare && { tipIfCut: undefined }),
      });
    }
    return traces;
  }

  /** Whether all the files are in order and have no record. It throws for a text that only passes for a header. */
  async findNoRecords(files: readonly Recognised[]): Promise<boolean> {
    for (const met of files) {
      const source = await this.#sourceOf(met, met.now.content!);
      if (met.now.content!.bytes > MOST_BYTES_WITHOUT_RECORDS) return false;
      const requests = (await this.formatsOf(met.now.input)).map((format) => ({ ...source, format }));
      const counts = await Promise.all(requests.map(async (request) => (await firstRecords(request, 1))?.length));
      if (counts.includes(1) || !counts.includes(0)) return false;
      const request = requests[counts.indexOf(0)]!;
      await inputOf(request.format).survey?.([request]);
    }
    return true;
  }

  async mayHaveRecords(met: Recognised): Promise<boolean> {
    const answers = await this.#askAll(met, met.now.content!);
    return answers.includes('readable') || !answers.includes('none');
  }

  /** For the file's own content, or one that it starts with. */
  async hasOneRecord(met: Recognised, content: Content): Promise<boolean> {
    if (content.bytes > MOST_BYTES_WITHOUT_RECORDS) return false;
    const source = await this.#sourceOf(met, content);
    for (const format of await this.formatsOf(met.now.input))
      if ((await firstRecords({ ...source, format }, 2))?.length !== 1) return false;
    return true;
  }

  /** `content` is the file's own, or one that it starts with. If some format finds no record in it, `confirm` decides. */
  async refuseRecords(met: Recognised, content: Content, error: Error): Promise<void> {
    if (!(await this.#askAll(met, content)).includes('none')) throw error;
    this.#doubt(met, { error, holds: async (format) => (await this.#ask(met, content, format)) !== 'none' });
  }

  /** For what only one kind of format has found. If there are others, `confirm` decides. */
  async refuseIn(met: Recognised, found: Format, error: Error): Promise<void> {
    const holds = ({ format }: Format): boolean => format === found.format;
    if ((await this.formatsOf(met.now.input)).every(holds)) throw error;
    this.#doubt(met, { error, holds });
  }

  /** For a step that is about to read these files. */
  async confirm(files: readonly ListedFile[], format: Format): Promise<void> {
    for (const { error, holds } of files.flatMap(({ identity }) => this.#doubts.get(identity) ?? []))
      if (await holds(format)) throw error;
  }

  #doubt({ now }: Recognised, doubt: Doubt): void {
    this.#doubts.set(now.path, [...(this.#doubts.get(now.path) ?? []), doubt]);
  }

  async #askAll(met: Recognised, content: Content): Promise<Answer[]> {
    const answers: Answer[] = [];
    for (const format of await this.formatsOf(met.now.input)) answers.push(await this.#ask(met, content, format));
    return answers;
  }

  async #ask(met: Recognised, content: Content, format: Format): Promise<Answer> {
    if (content.bytes === 0) return 'none';
    if (content.bytes > MOST_BYTES_WITHOUT_RECORDS) return 'readable';
    const key = `${content.sha256} ${JSON.stringify(format)}`;
    if (!this.#answers.has(key)) {
      const first = await firstRecords({ ...(await this.#sourceOf(met, content)), format }, 1, countsIn(format));
      this.#answers.set(key, first ? (first.length > 0 ? 'readable' : 'none') : 'unreadable');
    }
    return this.#answers.get(key)!;
  }

  async #sourceOf({ file, now }: Recognised, { bytes }: Content): Promise<Source> {
    const { reading } = this;
    if (bytes === now.content!.bytes)
      return { file: file.path, fileBytes: file.bytes, open: () => reading.systems.open(file.path) };
    const chunks: Buffer[] = [];
    for await (const chunk of firstBytes(plainBytes(bytesOf(file, 'unpacked', reading)), bytes))
      chunks.push(Buffer.from(chunk));
    return inMemory(Buffer.concat([...chunks, Buffer.from('\n')]));
  }
}
