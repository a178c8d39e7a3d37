import { createHmac } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { checksumOf } from '../../../base/files/checksum.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import {
  isFileRead,
  MISSING,
  OF_SURROUNDINGS,
  type OutsideRead,
  stateOfFile,
} from '../../../base/files/outside-reads.js';
import { quote } from '../../../base/text/printable.js';
import type { JobSpec } from '../../attempt/spec.js';
import { Digester } from '../../files/identity/content.js';
import { bytesOf, type Reading } from '../../files/identity/file-bytes.js';
import { factsOf, type JobProgram } from '../../modules/program.js';
import { decisiveParams, keyOf } from '../fingerprint.js';
import type { Inputs } from '../inputs.js';
import type { LoadedJob } from '../plan-step.js';

// What the results of a job's maps rest on, beside their files. Unlike the work that is kept for `resume`, they must outlast
// a release, a version of Node.js and the machine, so everything is known by its content. Stored outputs depend on this.

export interface Basis {
  /** Of the compiled code, which comments do not change, and of its source, which a release does not. Either will do. */
  code: [compiled: string, source: string];
  /** Digests, by name. */
  params: Record<string, string>;
  sideFiles: Record<string, string>;
  reducers: number;
  gzipOutput: boolean;
  /** Each is given if the code may depend on it. */
  timeZone?: string | undefined;
  locale?: string | undefined;
}

const BY_TIME_ZONE = /^(Date|Intl|Temporal|toLocale.*)$/;
const BY_LOCALE = /^(Intl|toLocale.*|localeCompare)$/;

const digestOf = (salt: string, text: string): string => createHmac('sha256', salt).update(text).digest('hex');

function sourceHashOf({ program, codeHash }: LoadedJob): string {
  const { bundle, entry, outside } = program as JobProgram;
  // Then the compiled code is known by its source anyway, or by more than that.
  if (entry || outside) return codeHash;
  const { sources, sourcesContent } = JSON.parse(readFileSync(`${bundle}.map`, 'utf8')) as Record<string, string[]>;
  return keyOf(sourcesContent!.filter((_, at) => !sources![at]!.endsWith('<stdin>')));
}

async function sideFilesOf({ side }: Inputs, reading: Reading): Promise<Record<string, string>> {
  const contents = await fewAtATime(side.listed, (file) => new Digester().digest(bytesOf(file, 'stored', reading)));
  const all: Record<string, string> = {};
  for (const [at, { input, within }] of side.listed.entries())
    all[input] = keyOf(all[input], within, side.listed[at]!.bytes, contents[at]!.content.sha256);
  return all;
}

export async function basisOf(
  loaded: LoadedJob,
  { job, inputs, salt }: { job: JobSpec; inputs: Inputs; salt: string },
  reading: Reading,
): Promise<Basis> {
  const program = loaded.program as JobProgram;
  const dependsOn = (names: RegExp): boolean =>
    Boolean(program.outside?.packages.length) || factsOf(program).names.some((name) => names.test(name));
  const here = dependsOn(BY_TIME_ZONE) || dependsOn(BY_LOCALE) ? Intl.DateTimeFormat().resolvedOptions() : undefined;
  return {
    code: [loaded.codeHash, sourceHashOf(loaded)],
    params: Object.fromEntries(
      decisiveParams(job.params, program).map(([name, value]) => [name, digestOf(salt, value)]),
    ),
    sideFiles: await sideFilesOf(inputs, reading),
    reducers: job.reducers,
    gzipOutput: job.gzipOutput,
    timeZone: dependsOn(BY_TIME_ZONE) ? here!.timeZone : undefined,
    locale: dependsOn(BY_LOCALE) ? here!.locale : undefined,
  };
}

function changedAmong(then: Record<string, string>, now: Record<string, string>): string | undefined {
  return Object.keys({ ...then, ...now }).find((name) => then[name] !== now[name]);
}

/** What has changed, as the subject of a sentence. */
export function changeOf(then: Basis, now: Basis): string | undefined {
  if (now.code.every((hash, at) => hash !== then.code[at])) return "the job's code";
  const [param, side] = [changedAmong(then.params, now.params), changedAmong(then.sideFiles, now.sideFiles)];
  if (param !== undefined) return `the parameter ${quote(param)}`;
  if (side !== undefined) return `the side file ${quote(side)}`;
  if (then.reducers !== now.reducers) return 'the number of reducers';
  if (then.gzipOutput !== now.gzipOutput) return 'the compression of the output';
  if (then.timeZone !== now.timeZone) return 'the time zone';
  return then.locale === now.locale ? undefined : 'the locale';
}

/** What a job's code has read by itself, in a form that holds on another machine. */
export class LastingReads {
  readonly #folder: string;

  constructor(
    { file }: JobProgram,
    private readonly salt: string,
  ) {
    this.#folder = dirname(resolve(file));
  }

  /** What a program or an addon has read cannot be known. Like a service's answer, it stays that of the file's own night. */
  of(reads: readonly OutsideRead[]): OutsideRead[] {
    const isPassing = ({ kind, name, byPackage }: OutsideRead): boolean =>
      kind === 'unseen' || (kind === 'variable' && (name === '' || (byPackage === true && OF_SURROUNDINGS.test(name))));
    return reads
      .filter((read) => !isPassing(read))
      .map((read) => {
        const own = {
          kind: read.kind,
          name: isFileRead(read) ? relative(this.#folder, read.name) : read.name,
          state: '',
        };
        const isSteady = !isFileRead(read) || read.state === stateOfFile(read.kind, read.name);
        return isSteady ? { ...own, state: this.#stateOf(own) } : own;
      });
  }

  changeOf(reads: readonly OutsideRead[]): string | undefined {
    const changed = reads.find((read) => read.state !== this.#stateOf(read));
    return changed && (isFileRead(changed) ? 'a file that the job reads by itself' : `the variable ${changed.name}`);
  }

  #stateOf({ kind, name }: OutsideRead): string {
    if (kind === 'variable' || kind === 'unseen')
      return name in process.env ? digestOf(this.salt, process.env[name]!) : MISSING;
    const path = resolve(this.#folder, name);
    const state = stateOfFile(kind, path);
    if (state === MISSING || kind === 'entries' || kind === 'tree') return state;
    return kind === 'content' && statSync(path).isFile() ? checksumOf(path).sha256 : 'there';
  }
}
