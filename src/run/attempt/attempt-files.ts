import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { GROUP } from '../../base/counters/built-in.js';
import { MaptallyError, messageOf } from '../../base/errors/maptally-error.js';
import { checksumOf } from '../../base/files/checksum.js';
import type { FileTransfer } from '../../base/files/file-system.js';
import { linkOrCopy } from '../../base/files/local-file-system.js';
import type { Purpose } from '../../base/files/local-files.js';
import { LocalFiles } from '../../base/files/local-files.js';
import type { ObjectStore } from '../../base/files/object-store.js';
import { isObjectStore } from '../../base/files/object-store.js';
import { childOf, isUrl, schemeOf } from '../../base/files/paths.js';
import type { ByteSink, ByteSource, IoCounts } from '../../base/files/ports.js';
import { ScratchFile } from '../../base/files/scratch-file.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { RejectsWriter } from '../../tracker/quarantine/rejects-file.js';
import type { Evidence } from '../../tracker/report/evidence.js';
import { rejectsFileName } from '../../tracker/report/evidence.js';
import { bypassesHadoop, FileSystems, sourceToCome } from '../files/file-systems.js';
import type { OutputFile } from '../files/publishing/output.js';
import type { SortedFile } from '../shuffle/spilling/sorted-file.js';
import type { AttemptCounters } from './attempt-counters.js';
import { type AttemptSpec, fileStemOf } from './spec.js';

/** The files that one attempt reads and writes. One that belongs on another file system is written here first. */
export class AttemptFiles {
  readonly local = new LocalFiles();
  outputs: OutputFile[] = [];
  readonly #systems = new FileSystems();
  readonly #counted = new Set<IoCounts>();
  readonly #uploads: { from: string; to: string; purpose: Purpose }[] = [];
  readonly #parts: ByteSink[] = [];
  #scratchFiles = 0;
  #rejects: RejectsWriter | undefined;

  /** `urls` serves the URLs that Hadoop knows, on a cluster. */
  constructor(
    private readonly spec: AttemptSpec,
    private readonly counters: AttemptCounters,
    private readonly urls: FileTransfer | undefined,
  ) {
    this.#count('file', this.local.counts);
  }

  /** The latest local outputs. */
  get writing(): string[] {
    return this.outputs.slice(-8).flatMap(({ path }) => (isUrl(path) ? [] : [path]));
  }

  createScratch(): ScratchFile {
    return new ScratchFile(this.local, join(this.spec.places.scratch, `scratch-${this.#scratchFiles++}`));
  }

  openInput(file: string, version?: string): ByteSource {
    const path = this.spec.copies[file] ?? file;
    return isUrl(path)
      ? sourceToCome(this.#systemOf(path).then((files) => files.open(path, version)))
      : this.local.open(path);
  }

  createOutput(name: string): ByteSink {
    const path = childOf(this.spec.places.staging, `${fileStemOf(this.spec)}.${this.outputs.length}`);
    const written = (): number => this.#parts.reduce((bytes, { size }) => bytes + size, 0);
    if (this.#parts.push(this.#create(path, 'output')) === 1)
      this.counters.track(GROUP.fileOutput, () => ({ BYTES_WRITTEN: written() }));
    this.outputs.push({ path, name });
    return this.#parts.at(-1)!;
  }

  /** For a run that keeps its results: adds a map's pairs to its outputs, and gives each of those its checksum. */
  keepResults(sorted: SortedFile | undefined, pulse: () => void): void {
    const { places, task } = this.spec;
    const pairs = childOf(places.staging, `${fileStemOf(this.spec)}.pairs`);
    if (sorted) {
      linkOrCopy(sorted.path, this.#localPathFor(pairs, 'output'));
      this.outputs.push({ path: pairs, name: '' });
    }
    const local = new Map(this.#uploads.map(({ from, to }) => [to, from]));
    for (const file of this.outputs) {
      const checksum = checksumOf(local.get(file.path) ?? file.path, pulse);
      file.made = { ...checksum, task: task.id, ...(file.path === pairs && { ends: sorted!.ends }) };
    }
  }

  /** The quarantine. Its file is made for the first record, so a job without rejects needs no folder for them. */
  get rejects(): RejectsWriter {
    if (this.#rejects) return this.#rejects;
    const folder = this.spec.places.rejects;
    try {
      if (!isUrl(folder)) mkdirSync(folder, { recursive: true, mode: 0o700 });
    } catch (error) {
      const problem = plain(`Cannot keep rejected records in ${folder}: ${messageOf(error)}.`);
      const advice = phrase`Set MAPTALLY_HOME, or give --rejects, a folder that can be written.`;
      throw new MaptallyError('HISTORY_UNAVAILABLE', problem, { advice });
    }
    this.#rejects = new RejectsWriter(this.#create(childOf(folder, rejectsFileName(fileStemOf(this.spec))), 'rejects'));
    return this.#rejects;
  }

  /** Finishes the quarantine, and returns what it holds. */
  async closeRejects(): Promise<Evidence['rejects']> {
    const writer = this.#rejects;
    writer?.close();
    await this.deliver('rejects');
    return writer && { records: writer.records, byCounter: writer.byCounter() };
  }

  /** Sends on the finished files that belong elsewhere. */
  async deliver(purpose: Purpose): Promise<void> {
    const uploads = this.#uploads.filter((upload) => upload.purpose === purpose);
    if (uploads.length === 0) return;
    const files = await this.#systemOf(uploads[0]!.to);
    if (isObjectStore(files)) {
      const { uploadParts } = await import('../files/publishing/manifest/staging.js');
      const parts = this.outputs.map((part, index) => ({ ...part, localPath: uploads[index]!.from }));
      this.outputs = await uploadParts(files, { staging: this.spec.places.staging, attempt: this.spec.id }, parts);
    } else
      for (const { from, to } of uploads) await files.upload(from, to, purpose === 'rejects' ? 'private' : undefined);
    for (const { from } of uploads) this.local.remove(from);
  }

  #create(path: string, purpose: Purpose): ByteSink {
    return this.local.create(this.#localPathFor(path, purpose), isUrl(path) ? 'scratch' : purpose);
  }

  #localPathFor(path: string, purpose: Purpose): string {
    if (!isUrl(path)) return path;
    const from = join(this.spec.places.scratch, `upload-${this.#uploads.length}`);
    this.#uploads.push({ from, to: path, purpose });
    return from;
  }

  async #systemOf(url: string): Promise<FileTransfer | ObjectStore> {
    const files = this.urls && !bypassesHadoop(url) ? this.urls : await this.#systems.of(url);
    if (files.counts && !this.#counted.has(files.counts)) this.#count(schemeOf(url)!, files.counts);
    return files;
  }

  #count(scheme: string, counts: IoCounts): void {
    this.#counted.add(counts);
    this.counters.track(GROUP.fileSystem, () =>
      Object.fromEntries(Object.entries(counts).map(([name, count]) => [`${scheme.toUpperCase()}_${name}`, count])),
    );
  }
}
