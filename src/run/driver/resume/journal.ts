import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { thisProcess } from '../../../base/files/owner.js';
import { childOf, isUrl, parentOf } from '../../../base/files/paths.js';
import type { Params } from '../../../base/settings/settings.js';
import { homeFolder } from '../../../tracker/history/home.js';
import {
  type KeptEntry,
  type KeptFile,
  type KeptRequest,
  KeptWork,
  keptHome,
} from '../../../tracker/history/kept-work.js';
import { STEPS_FOLDER_PREFIX } from '../../../tracker/report/lasting-paths.js';
import type { Report } from '../../../tracker/report/report.js';
import type { FileSystems } from '../../files/file-systems.js';
import { type OutputFile, SUCCESS_FILE } from '../../files/publishing/output.js';
import type { RunOptions } from '../run-options.js';
import { RememberedReads } from './remembered-reads.js';

/** All that `resume` needs to ask for a run again. */
export interface ResumeRequest extends KeptRequest {
  file: string;
  cwd: string;
  /** Without the hidden `-D` values. */
  options: RunOptions & { params: Params };
  /** Folders for what cannot move to the history's disk, and for the data between steps. Each is made when needed. */
  places: { temporary: string; besideOutput: string; steps: string };
}

/** What an execution does with its journal. A step's is its pipeline's, which has begun and will end it. */
export interface JournalUse {
  begin(): Report['kept'];
  notePublishing(report: Report, files: readonly OutputFile[]): Promise<void>;
  /** For a run that has failed, while its temporary folders are still there. */
  keep(): Promise<Report['kept']>;
  end(succeeded: boolean): Promise<void>;
}

interface Publishing {
  report: Report;
  names: string[];
  /** What `successOf` gave for the old output. */
  before: string | undefined;
}

const PUBLISHING = 'publishing';

export const newKeptName = (): string => `${STEPS_FOLDER_PREFIX}${randomBytes(8).toString('hex')}`;

export function newPlaces(localFolder: string, target: string, stepsHome: string | undefined): ResumeRequest['places'] {
  const name = newKeptName();
  const temporary = join(localFolder, name);
  const besideOutput = isUrl(target) ? temporary : join(parentOf(target), `.${name}`);
  return { temporary, besideOutput, steps: stepsHome ? childOf(stepsHome, name) : temporary };
}

/**
 * Changes when these files are published, and is undefined without a _SUCCESS. On S3 that file has always one version and
 * a time in whole seconds, so the last of the files counts too. For a run that appends, that is a list of its new batch.
 */
async function successOf(target: string, names: readonly string[], systems: FileSystems): Promise<string | undefined> {
  const files = await systems.of(target);
  const entries = await fewAtATime([SUCCESS_FILE, ...names.slice(-1)], (name) => files.stat(childOf(target, name)));
  return entries[0] && entries.map((entry) => `${entry?.version} ${entry?.modifiedAt}`).join(' ');
}

/** Notes what a run has finished, and recalls what the runs before it had. One that cannot be written stops no job. */
export class Journal implements JournalUse {
  readonly reads: RememberedReads = new RememberedReads(this);
  readonly #work: KeptWork<ResumeRequest>;
  readonly #earlier: Map<string, KeptEntry>;
  #isWritten = false;

  constructor(
    private readonly run: string,
    readonly request: ResumeRequest,
    private readonly systems: FileSystems,
    resumed: KeptWork | undefined,
  ) {
    this.#work = new KeptWork(resumed?.folder ?? join(keptHome(homeFolder()), run), request);
    this.#earlier = resumed?.entries() ?? new Map();
  }

  /** For a step. */
  get shared(): JournalUse {
    const keep = (): Promise<undefined> => this.#try(() => this.#work.keepFiles(this.run)).then(() => undefined);
    return { begin: () => undefined, async notePublishing() {}, keep, async end() {} };
  }

  begin(): Report['kept'] {
    try {
      this.#work.begin(this.run, thisProcess());
      this.#isWritten = true;
      return this.#work.summary;
    } catch {
      return undefined;
    }
  }

  recall<Value>(key: string): KeptEntry<Value> | undefined {
    return this.#earlier.get(key) as KeptEntry<Value> | undefined;
  }

  locate(file: KeptFile): string | undefined {
    return this.#work.locate(file);
  }

  note(entry: () => KeptEntry): void {
    void this.#try(async () => this.#work.append(this.run, entry()));
  }

  async notePublishing(report: Report, files: readonly OutputFile[]): Promise<void> {
    const names = files.map(({ name }) => name);
    const before = await successOf(this.request.target, names, this.systems).catch(() => undefined);
    const value: Publishing = { report, names, before };
    this.note(() => ({ key: PUBLISHING, value, files: [] }));
  }

  async keep(): Promise<Report['kept']> {
    // A run that knows that it has failed must not pass for published if another run writes the same parts.
    this.note(() => ({ key: PUBLISHING, value: undefined, files: [] }));
    await this.#try(() => this.#work.end(this.run));
    return this.#try(async () => ({ ...this.#work.summary, bytes: this.#work.bytes }));
  }

  /** What earlier runs have kept for the same output is of no more use. */
  async end(succeeded: boolean): Promise<void> {
    const { folder, request } = this.#work;
    if (succeeded || !this.#isWritten) await discard(this.#work, this.systems);
    await KeptWork.tend(homeFolder(), (other) => other.request.target === request.target && other.folder !== folder);
  }

  async #try<T>(action: () => Promise<T>): Promise<T | undefined> {
    return this.#isWritten ? action().catch(() => undefined) : undefined;
  }
}

export async function discard(work: KeptWork, systems: FileSystems): Promise<void> {
  for (const url of work.request.folders.filter(isUrl)) await (await systems.fileSystemOf(url)).remove(url);
  work.discard();
}

/** The last report of a run whose driver died, if its output has been published all the same. */
export async function publishedReport(work: KeptWork, systems: FileSystems): Promise<Report | undefined> {
  const noted = work.entries().get(PUBLISHING)?.value as Publishing | undefined;
  const { target } = work.request;
  if (!noted || [noted.before, undefined].includes(await successOf(target, noted.names, systems))) return undefined;
  const files = await systems.of(target);
  const found = await fewAtATime(noted.names, (name) => files.stat(childOf(target, name)));
  return found.every(Boolean) ? noted.report : undefined;
}
