import { createHash } from 'node:crypto';
import { type Content, plainBytes } from '../../files/identity/content.js';
import { bytesOf, firstBytes, type Reading } from '../../files/identity/file-bytes.js';
import type { Recognised } from '../../files/identity/recognise.js';
import type { ListedFile } from '../../files/listing/list-inputs.js';
import { inputOf } from '../../formats/find-format.js';
import type { Format } from '../../formats/format.js';
import { digestRecords, firstRecords, inMemory, type Source } from './first-records.js';

/** Titles, a header or a footer are never longer than this. */
const MOST_BYTES_WITHOUT_RECORDS = 2 ** 20;

const OPENING_ROWS = 1000;

/** A remark, or a directive such as `#Fields: date time`. Every log of one server opens with the same ones. */
const REMARK = /^(#(\s|$|[\w-]+[:\s])|$)/;

type Answer = 'none' | 'readable' | 'unreadable';

/** What only a format can say of a file, such as whether it has records or only a header. */
export class RecordProbe {
  readonly #answers = new Map<string, Answer>();
  readonly #doubts = new Map<string, { met: Recognised; content: Content; error: Error }[]>();

  /** For a pipeline, `formatsOf` gives those of all its steps. */
  constructor(
    private readonly formatsOf: (input: string | undefined) => Promise<Format[]>,
    private readonly reading: Reading,
  ) {}

  /**
   * The same rows can be stored in many ways, so a binary file's opening is that of its rows and not of its bytes.
   * Returns the openings that the file had, or would have had, with fewer rows.
   */
  async noteOpening(met: Recognised): Promise<string[]> {
    const content = met.now.content!;
    const binary = (await this.formatsOf(met.now.input)).filter((format) => inputOf(format).byRow);
    for (const format of new Set(binary.map(({ format }) => format))) {
      // Without its path, the rows do not get the fields of its folders.
      const request = { ...(await this.#sourceOf(met, content)), file: 'part', format: { format } };
      const rows = await firstRecords(request, OPENING_ROWS);
      if (!rows) continue;
      const hash = createHash('sha256');
      const openings = rows.map((row, at) =>
        hash
          .update(at > 0 ? `\n${row}` : row)
          .copy()
          .digest('hex'),
      );
      content.opening = openings.pop();
      content.marks = undefined;
      return openings;
    }
    return [];
  }

  /**
   * An export that is sent again often has another time in its title or footer, so its bytes do not give it away.
   * Returns what it notes, and what it would have noted had the file only these numbers of records.
   */
  async noteRecords(met: Recognised, counts: ReadonlySet<number>): Promise<string[]> {
    const content = met.now.content!;
    const tables = (await this.formatsOf(met.now.input)).filter(({ format }) => format === 'csv');
    const source = await this.#sourceOf(met, content);
    const readings: string[][] = [];
    for (const format of tables) readings.push(await digestRecords({ ...source, format }, counts));
    const own = new Set(readings.flatMap((digests) => digests.slice(-1)));
    if (own.size > 0) content.records = [...own];
    return readings.flat();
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
    this.#doubts.set(met.now.path, [...(this.#doubts.get(met.now.path) ?? []), { met, content, error }]);
  }

  /** For a step that is about to read these files. */
  async confirm(files: readonly ListedFile[], format: Format): Promise<void> {
    for (const { met, content, error } of files.flatMap(({ identity }) => this.#doubts.get(identity) ?? []))
      if ((await this.#ask(met, content, format)) !== 'none') throw error;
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
      const counts = (text: string): boolean => format.format !== 'lines' || !REMARK.test(text);
      const first = await firstRecords({ ...(await this.#sourceOf(met, content)), format }, 1, counts);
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
