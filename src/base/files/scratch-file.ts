import { MaptallyError } from '../errors/maptally-error.js';
import { phrase, plain } from '../text/phrase.js';
import type { LocalFiles, LocalSource } from './local-files.js';
import type { ByteSink } from './ports.js';

/** Where a block lies in its file. */
export type Block = readonly [start: number, end: number];

/** Fills `bytes` from a temporary file that is known to hold them. */
export function readWhole(
  { path, source }: { path: string; source: LocalSource },
  bytes: Buffer,
  start: number,
): Buffer {
  for (let filled = 0, got = 1; filled < bytes.length; filled += got) {
    got = source.read(bytes.subarray(filled), start + filled);
    if (got === 0) throw new MaptallyError('IO_FAILED', phrase`Something has cut ${plain(path)} short.`);
  }
  return bytes;
}

/** A temporary file of blocks, which can be read back in any order while more are added. */
export class ScratchFile {
  readonly #sink: ByteSink;
  readonly #source: LocalSource;

  constructor(
    private readonly files: LocalFiles,
    private readonly path: string,
  ) {
    this.#sink = files.create(path, 'scratch');
    this.#source = files.open(path);
  }

  get size(): number {
    return this.#sink.size;
  }

  append(bytes: Uint8Array): Block {
    const start = this.#sink.size;
    this.#sink.write(bytes);
    return [start, this.#sink.size];
  }

  read([start, end]: Block): Buffer {
    return readWhole({ path: this.path, source: this.#source }, Buffer.allocUnsafe(end - start), start);
  }

  remove(): void {
    this.#sink.close();
    this.#source.close();
    this.files.remove(this.path);
  }
}

export interface ScratchSpace {
  createScratch(): ScratchFile;
}
