import { createWriteStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { MaptallyError } from '../errors/maptally-error.js';
import { openReader } from '../formats/open-reader.js';
import { spanOf } from '../formats/span-of.js';
import { type Format, lines } from '../job/formats.js';
import type { InputFile } from '../report/report.js';
import type { UncountedLines } from '../report/run-state.js';
import { assertUnchanged, type ListedFile, listInputs, STDIN } from '../storage/list-inputs.js';
import { LocalFiles, writeFailure } from '../storage/local-files.js';
import type { ByteSource } from '../storage/ports.js';
import { isUrl, openRemote, type RemoteFiles } from '../storage/remote-files.js';
import type { JobDescription } from '../task/spec.js';
import { quote } from '../text/printable.js';
import { plural } from '../text/units.js';
import type { RunRequest } from './run-options.js';

/** With more files than this, the rest are checked by their own tasks. */
const PREFLIGHT_FILES = 100;

interface ListOptions {
  scratch: string;
  signal: AbortSignal;
  /** Needed if an input is a URL. */
  remote?: RemoteFiles | undefined;
}

const withoutVersion = ({ path, bytes, modifiedAt }: ListedFile): InputFile => ({ path, bytes, modifiedAt });

/** The input of a run, from the driver's side. */
export class Inputs {
  private constructor(
    /** In input order. */
    private readonly listed: ListedFile[],
    private readonly listedSideFiles: ListedFile[],
    private readonly remote: RemoteFiles | undefined,
    readonly stdinPath: string | undefined,
  ) {}

  /** Standard input is spooled to `scratch`, so that tasks can split it and read it again. */
  static async list({ input, files }: RunRequest, { scratch, signal, remote }: ListOptions): Promise<Inputs> {
    const spool = input.includes(STDIN) ? join(scratch, 'stdin') : undefined;
    const listed = await listInputs(input, async (given) =>
      given === STDIN
        ? [{ path: STDIN, bytes: 0, modifiedAt: Date.now(), version: '' }]
        : (await import('../storage/list-remote.js')).listRemote(remote!, given),
    );
    const sideFiles = await listInputs(Object.values(files).filter((path) => !isUrl(path) && statSync(path).isFile()));
    if (spool) {
      await pipeline(process.stdin, createWriteStream(spool, { mode: 0o600 }), { signal }).catch((error: unknown) =>
        Promise.reject(signal.reason ?? writeFailure(error, spool, 'scratch')),
      );
      listed.find(({ path }) => path === STDIN)!.bytes = statSync(spool).size;
    }
    return new Inputs(listed, sideFiles, remote, spool);
  }

  get files(): InputFile[] {
    return this.listed.map(withoutVersion);
  }

  get sideFiles(): InputFile[] {
    return this.listedSideFiles.map(withoutVersion);
  }

  get warnings(): string[] {
    if (this.listed.length === 0) return ['The input has no files.'];
    const [first, ...others] = this.listed.filter(({ alias }) => alias !== undefined);
    if (!first) return [];
    const more = others.length > 0 ? ` The same goes for ${plural(others.length, 'other file')}.` : '';
    return [`${first.path} and ${first.alias} are one file through a symbolic link, so it is read once.${more}`];
  }

  get bytes(): number {
    return this.listed.reduce((all, { bytes }) => all + bytes, 0);
  }

  get storedPaths(): string[] {
    return this.listed.map(({ path }) => path).filter((path) => path !== STDIN);
  }

  open(file: string): ByteSource {
    if (isUrl(file)) return openRemote(this.remote!, file);
    return new LocalFiles().open(file === STDIN ? this.stdinPath! : file);
  }

  async assertUnchanged(): Promise<void> {
    assertUnchanged([...this.listed.filter(({ path }) => path !== STDIN && !isUrl(path)), ...this.listedSideFiles]);
    const remote = this.listed.filter(({ path }) => isUrl(path));
    if (remote.length > 0)
      await (await import('../storage/list-remote.js')).assertRemoteUnchanged(this.remote!, remote);
  }

  /** Refuses files that lack a column which the job requires. */
  async preflight({ input: format, masks }: JobDescription): Promise<void> {
    if (format.format !== 'csv' || !format.require) return;
    for (const { path: file } of this.files.slice(0, PREFLIGHT_FILES)) {
      try {
        (await openReader({ file, format, open: () => this.open(file) })).close();
      } catch (error) {
        if (!(masks && error instanceof MaptallyError && error.code === 'UNKNOWN_COLUMN')) throw error;
        // The list of columns could be a row of data, and the job's mask is not at hand here.
        throw new MaptallyError(
          error.code,
          `${file} lacks one of the columns ${format.require.map(quote).join(', ')}.`,
        );
      }
    }
  }

  async countLines({ file, from, to }: UncountedLines, { encoding }: Format): Promise<number> {
    if (from >= to) return 0;
    const range = { start: from, firstRecord: from, end: to - 1 };
    return (await spanOf({ file, format: lines({ encoding }), open: () => this.open(file), ...range })).lines;
  }
}
