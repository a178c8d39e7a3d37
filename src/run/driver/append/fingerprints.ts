import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { unreadableInput } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf } from '../../../base/files/paths.js';
import { readFully, streamFrom } from '../../../base/files/ports.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { Opening } from '../../files/identity/content.js';
import { nameInBatch } from '../../files/publishing/listed-parts.js';
import type { OutputFile } from '../../files/publishing/output.js';
import type { Workspace } from '../workspace.js';
import { fingerprintsName, type Past } from './batch-lists.js';
import { SEAL_BYTES, seal, unseal } from './list-key.js';
import { IN_BANNER } from './winnower.js';

// Each batch has a file of fingerprints, which is read a block at a time. Stored outputs depend on this: see docs/storage.md.

const PRINT_BYTES = 8;
const BLOCK_PRINTS = 2 ** 17;
/** So many are looked for in one pass over all others. They stand for 65 million records, and take 56 MB. */
const MOST_SOUGHT = 2 ** 21;

/** A file's fingerprints, and whatever stands for it. */
export interface Printed<Owner> {
  prints: NonNullable<Opening['prints']>;
  owner: Owner;
}

/** A hash table of fingerprints in flat arrays, each with the number of its owner. */
class PrintTable {
  count = 0;
  /** Spares most searches a miss of the processor's cache. */
  readonly #filter: Int32Array;
  /** An entry is two words, its owner and the next entry. Entries count from 1, and 0 ends a chain. */
  readonly #entries: Int32Array;
  readonly #heads: Int32Array;

  constructor(room: number) {
    const slots = 2 ** Math.ceil(Math.log2(room + 1));
    this.#filter = new Int32Array(Math.max(slots / 2, 1));
    this.#entries = new Int32Array(4 * (room + 1));
    this.#heads = new Int32Array(slots);
  }

  add(first: number, second: number, owner: number): void {
    const [entries, slot] = [this.#entries, first & (this.#heads.length - 1)];
    // A stretch that a file repeats must not make a long chain.
    for (let at = 4 * this.#heads[slot]!; at > 0 && entries[at + 2] === owner; at = 4 * entries[at + 3]!)
      if (entries[at] === first && entries[at + 1] === second) return;
    entries.set([first, second, owner, this.#heads[slot]!], 4 * ++this.count);
    this.#heads[slot] = this.count;
    this.#filter[(first >>> 5) & (this.#filter.length - 1)]! |= 1 << first;
  }

  search(block: Int32Array, found: (index: number, owner: number) => void): void {
    const [filter, entries, heads] = [this.#filter, this.#entries, this.#heads];
    for (let word = 0; word < block.length; word += 2) {
      const first = block[word]!;
      if ((filter[(first >>> 5) & (filter.length - 1)]! & (1 << first)) === 0) continue;
      for (let at = 4 * heads[first & (heads.length - 1)]!; at > 0; at = 4 * entries[at + 3]!) {
        const [own, other] = [entries[at + 1]!, block[word + 1]!];
        if (entries[at] === first && (own | IN_BANNER) === (other | IN_BANNER) && !(own & other & IN_BANNER))
          found(word / 2, entries[at + 2]!);
      }
    }
  }
}

/** The one of some files, in their order, that has the fingerprint of this number. */
function holderOf(files: readonly Printed<unknown>[], index: number): number | undefined {
  let [low, high] = [0, files.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (files[middle]!.prints.to <= index) low = middle + 1;
    else high = middle;
  }
  return files[low]!.prints.from <= index && index < files[low]!.prints.to ? low : undefined;
}

/** Those that this run makes, and those of the earlier batches. */
export class Fingerprints {
  readonly batch: number;
  count = 0;
  #waiting: number[] = [];
  readonly #path: string;

  constructor(
    private readonly past: Past,
    private readonly workspace: Workspace,
  ) {
    this.batch = past.batches.length;
    this.#path = join(workspace.scratch, 'stretches');
  }

  add = (first: number, second: number): void => {
    this.count++;
    if (this.#waiting.push(first, second) >= 2 * BLOCK_PRINTS) this.#flush();
  };

  /** Tells of each of this run's files that shares a fingerprint with one of `all`. No two of those may have the same range. */
  async compare<Own, Other>(
    own: readonly Printed<Own>[],
    all: readonly Printed<Other>[],
    share: (own: Own, other: Other) => void,
  ): Promise<void> {
    if (own.length === 0) return;
    const byBatch = new Map<number, Printed<Other>[]>();
    for (const each of all.toSorted((a, b) => a.prints.from - b.prints.from))
      if (!byBatch.get(each.prints.batch)?.push(each)) byBatch.set(each.prints.batch, [each]);
    const lastPartners: unknown[] = own.map(() => undefined);
    const searchAll = (table: PrintTable): Promise<unknown> =>
      fewAtATime(byBatch, async ([batch, files]) => {
        for await (const { block, start } of this.#blocksOf(batch))
          table.search(block, (index, at) => {
            const other = files[holderOf(files, start + index) ?? -1];
            if (other && lastPartners[at] !== other) share(own[at]!.owner, other.owner);
            lastPartners[at] = other;
          });
      });
    let table: PrintTable | undefined;
    for await (const { block, start } of this.#blocksOf(this.batch)) {
      table ??= new PrintTable(Math.min(MOST_SOUGHT - 1, this.count - start));
      for (let word = 0; word < block.length; word += 2) {
        const at = holderOf(own, start + word / 2);
        if (at !== undefined) table.add(block[word]!, block[word + 1]!, at);
      }
      if (table.count + BLOCK_PRINTS < MOST_SOUGHT && start + BLOCK_PRINTS < this.count) continue;
      await searchAll(table);
      table = undefined;
    }
  }

  /** The files to publish: this batch's and, with the first key, those of all earlier ones again. */
  async write(key: string | undefined): Promise<OutputFile[]> {
    const again = key && !this.past.key ? [...this.past.batches.keys()] : [];
    const batches = [...again, this.batch].filter((batch) => this.#countOf(batch) > 0);
    return fewAtATime(batches, async (batch) => {
      const path = join(this.workspace.scratch, fingerprintsName(batch));
      for await (const { bytes } of this.#blocksOf(batch)) appendFileSync(path, key ? seal(bytes, key) : bytes);
      return { path, name: nameInBatch(this.batch, fingerprintsName(batch)) };
    });
  }

  #countOf(batch: number): number {
    return batch === this.batch ? this.count : (this.past.batches[batch]!.fingerprints ?? 0);
  }

  #flush(): void {
    if (this.#waiting.length > 0)
      appendFileSync(this.#path, Buffer.from(Int32Array.from(this.#waiting.splice(0)).buffer));
  }

  async *#blocksOf(batch: number): AsyncGenerator<{ bytes: Buffer; block: Int32Array; start: number }> {
    this.#flush();
    const { target, carried } = this.past;
    const [isOwn, count] = [batch === this.batch, this.#countOf(batch)];
    const key = isOwn ? undefined : this.past.key;
    const path = isOwn ? this.#path : childOf(target, nameInBatch(Math.max(batch, carried), fingerprintsName(batch)));
    const files = await this.workspace.systems.of(path);
    const damaged = (): Error =>
      unreadableInput(
        phrase`${plain(path)} is missing or damaged, so it is not known which records the output has taken in.`,
        phrase`Restore it, or build a new output.`,
      );
    if (!(await files.stat(path))) throw damaged();
    const stream = streamFrom(files.open(path), 0);
    try {
      for (let start = 0; start < count; start += BLOCK_PRINTS) {
        this.workspace.signal.throwIfAborted();
        const stored = Buffer.alloc(PRINT_BYTES * Math.min(BLOCK_PRINTS, count - start) + (key ? SEAL_BYTES : 0));
        const bytes = (await readFully(stream, stored)) === stored.length && (key ? unseal(stored, key) : stored);
        if (!bytes) throw damaged();
        yield { bytes, block: new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4), start };
      }
    } finally {
      stream.close();
    }
  }
}
