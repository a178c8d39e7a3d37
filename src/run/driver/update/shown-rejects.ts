import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import loadXxhash from 'xxhash-wasm';
import { type ByCounter, emptyByCounter, entriesOf, getAt, setAt } from '../../../base/counters/by-counter.js';
import { LocalFiles } from '../../../base/files/local-files.js';
import { childOf, isUrl } from '../../../base/files/paths.js';
import { RejectsWriter, readRejectsFile } from '../../../tracker/quarantine/rejects-file.js';
import type { Quarantine, RejectsFile } from '../../../tracker/report/report.js';
import type { Workspace } from '../workspace.js';

// Reducers run again each night, and reject the same values again. An earlier run's quarantine has those already.

/** Hashes in order, each of which can be used up once, since equal values are still several. */
class Shown {
  readonly #isUsed: Uint8Array;

  constructor(private readonly hashes: BigUint64Array) {
    this.#isUsed = new Uint8Array(hashes.length);
  }

  take(hash: bigint): boolean {
    const { hashes } = this;
    let [low, high] = [0, hashes.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (hashes[middle]! < hash || (hashes[middle] === hash && this.#isUsed[middle])) low = middle + 1;
      else high = middle;
    }
    if (hashes[low] !== hash) return false;
    this.#isUsed[low] = 1;
    return true;
  }
}

function without(all: ByCounter<number>, taken: ByCounter<number>): ByCounter<number> {
  const left = emptyByCounter<number>();
  for (const [counter, count] of entriesOf(all))
    if (count > (getAt(taken, counter) ?? 0)) setAt(left, counter, count - (getAt(taken, counter) ?? 0));
  return left;
}

export interface Sifted {
  quarantine: Quarantine | undefined;
  /** How many records were taken out. */
  shownBefore: number;
  /** Of all that the chosen files had, for the next run. */
  hashes: Uint8Array;
}

/** Takes out of the chosen files the records whose hashes the local file `earlier` has, unless they come from one of the new files. */
export async function sift(
  quarantine: Quarantine,
  {
    isChosen,
    earlier,
    newFiles,
  }: { isChosen(file: RejectsFile): boolean; earlier: string | undefined; newFiles: ReadonlySet<string | undefined> },
  { systems, scratch }: Pick<Workspace, 'systems' | 'scratch'>,
): Promise<Sifted> {
  const { h64Raw } = await loadXxhash();
  const shown = new Shown(
    new BigUint64Array(earlier ? new Uint8Array(readFileSync(earlier)).buffer : new ArrayBuffer(0)),
  );
  const system = await systems.fileSystemOf(quarantine.folder);
  const [all, repeated, files] = [[] as BigUint64Array[], emptyByCounter<number>(), [] as RejectsFile[]];
  for (const file of quarantine.files) {
    if (!isChosen(file)) {
      files.push(file);
      continue;
    }
    const path = childOf(quarantine.folder, file.name);
    const local = isUrl(path) ? join(scratch, 'unsifted') : path;
    if (isUrl(path)) await system.download(path, local);
    const hashes = new BigUint64Array(file.records);
    const writer = new RejectsWriter(new LocalFiles().create(`${local}.new`, 'rejects'));
    let at = 0;
    for (const reject of readRejectsFile(local)) {
      const counters = new Map(reject.causes.map(({ counter }) => [JSON.stringify(counter), counter]));
      const hash = h64Raw(Buffer.concat([Buffer.from([...counters.keys()].join()), reject.raw]));
      hashes[at++] = hash;
      if (newFiles.has(reject.origin.emittedFrom) || !shown.take(hash)) writer.add(reject);
      else for (const counter of counters.values()) setAt(repeated, counter, (getAt(repeated, counter) ?? 0) + 1);
    }
    writer.close();
    renameSync(`${local}.new`, local);
    if (isUrl(path)) await (writer.records > 0 ? system.upload(local, path, 'private') : system.remove(path));
    all.push(hashes);
    if (writer.records > 0)
      files.push({ ...file, records: writer.records, byCounter: file.byCounter && writer.byCounter() });
  }
  const records = files.reduce((sum, file) => sum + file.records, 0);
  const joined = new Uint8Array(Buffer.concat(all.map(({ buffer }) => new Uint8Array(buffer))));
  new BigUint64Array(joined.buffer).sort();
  return {
    quarantine:
      records > 0 ? { ...quarantine, files, records, byCounter: without(quarantine.byCounter, repeated) } : undefined,
    shownBefore: quarantine.records - records,
    hashes: joined,
  };
}
