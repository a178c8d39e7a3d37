import { createHash } from 'node:crypto';
import type { Checksum } from '../../../base/files/checksum.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf } from '../../../base/files/paths.js';
import { bytesOf, type Reading } from '../../files/identity/file-bytes.js';
import { type Part, partsIn } from '../../files/publishing/listed-parts.js';
import { type OutputFile, SUCCESS_FILE } from '../../files/publishing/output.js';
import { numberOfPart, renumberedPart } from '../../files/publishing/part-numbers.js';

type Known = Checksum & { name: string };

export const isOfMap = (name: string): boolean => /(^|\/)part-m-[^/]*$/.test(name);

/** A file that comes late shifts the numbers of the maps behind it, so a map's part is known apart from its number. */
const likenessOf = ({ name, sha256 }: Known): string => `${isOfMap(name) ? renumberedPart(name, 0) : name} ${sha256}`;

/** Decides which of an output's parts stay as they are, and what the others are called. */
export class OutputParts {
  /** All that the output is to have. */
  readonly wanted: Record<string, Checksum> = {};
  /** The names of those that are intact and not yet wanted, by their likeness. */
  readonly #spare = new Map<string, string[]>();

  constructor(
    listed: Readonly<Record<string, Checksum>>,
    private readonly present: readonly Part[],
  ) {
    const sizes = new Map(present.map(({ name, bytes }) => [name.normalize(), bytes]));
    for (const [name, checksum] of Object.entries(listed)) {
      const likeness = likenessOf({ ...checksum, name });
      if (sizes.get(name.normalize()) !== checksum.bytes) continue;
      if (!this.#spare.get(likeness)?.push(name)) this.#spare.set(likeness, [name]);
    }
  }

  /** A part that was written to after the output was finished is held to its checksum. */
  static async of(target: string, listed: Record<string, Checksum>, reading: Reading): Promise<OutputParts> {
    const files = await reading.systems.of(target);
    const present = await partsIn(files, target);
    const finishedAt = (await files.stat(childOf(target, SUCCESS_FILE)))?.modifiedAt ?? 0;
    const intact = { ...listed };
    const touched = present.filter(({ name, entry }) => Object.hasOwn(listed, name) && entry.modifiedAt > finishedAt);
    await fewAtATime(touched, async ({ name, entry }) => {
      const hash = createHash('sha256');
      for await (const chunk of bytesOf(entry, 'stored', reading)) hash.update(chunk);
      if (hash.digest('hex') !== listed[name]!.sha256) delete intact[name];
    });
    return new OutputParts(intact, present);
  }

  /** Leaves these parts in the output, if it has them all. */
  keepAll(parts: readonly Known[]): boolean {
    const needed = new Map<string, number>();
    for (const likeness of parts.map(likenessOf)) needed.set(likeness, (needed.get(likeness) ?? 0) + 1);
    if ([...needed].some(([likeness, count]) => (this.#spare.get(likeness)?.length ?? 0) < count)) return false;
    for (const { bytes, sha256, ...part } of parts)
      this.wanted[this.#spare.get(likenessOf({ ...part, bytes, sha256 }))!.shift()!] = { bytes, sha256 };
    return true;
  }

  /** Of the parts that this run has made, gives those that the output lacks, and the names of those that must go. */
  changesBy(made: readonly OutputFile[]): { written: OutputFile[]; obsolete: string[] } {
    const lacking = made.filter(({ name, made }) => !this.keepAll([{ ...made!, name }]));
    const staying = new Set(Object.keys(this.wanted).map((name) => name.normalize()));
    const names = [...Object.keys(this.wanted), ...lacking.map(({ name }) => name)];
    let unused = names.reduce((most, name) => Math.max(most, numberOfPart(name)), 0);
    const written = lacking.map((file) => {
      const name = file.name in this.wanted ? renumberedPart(file.name, ++unused) : file.name;
      this.wanted[name] = { bytes: file.made!.bytes, sha256: file.made!.sha256 };
      return { ...file, name };
    });
    return { written, obsolete: this.present.flatMap(({ name }) => (staying.has(name.normalize()) ? [] : name)) };
  }
}
