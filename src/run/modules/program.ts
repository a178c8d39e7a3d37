import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFailure } from '../../base/files/local-files.js';
import type { ByteSource } from '../../base/files/ports.js';
import type { InputFile, Report } from '../../tracker/report/report.js';
import { type CodeFacts, NO_FACTS, type Traits } from '../code/code-facts.js';

/** A job's own files, as `bundleJob` wrote them. */
export interface JobProgram extends Partial<Omit<Traits, 'needsNode'>> {
  kind: 'job';
  /** One script, or `SeparateFiles` as JSON if there is an `entry`. */
  bundle: string;
  /** The real path of the job's file, if Node.js loads the job's files one by one. */
  entry?: string | undefined;
  /** The job's own file. */
  file: string;
  /** If the file exports a pipeline: the step whose job is meant. */
  step?: string | undefined;
  /** Absent if the bundle needs no other file. */
  outside?: OutsideFiles | undefined;
  /** A digest of where its packages lie, which its `codeHash` does not tell. */
  packages?: string;
  /** On a cluster, the folder that stands for the root of the driver's file system. */
  root?: string;
}

export interface SeparateFiles {
  files: OwnFile[];
  /** The files and the packages' folders that the job is known to reach. */
  places: string[];
}

export interface OwnFile {
  path: string;
  format: 'esm' | 'cjs';
  /** Absent for CommonJS and JSON, which Node.js reads by itself. */
  code?: string;
  links: Link[];
  /** Whether its default import of a CommonJS module that has `__esModule` is that module's `default`. */
  heedsEsModuleMark?: boolean;
}

/** An import or a `require` whose file is known. */
export interface Link {
  specifier: string;
  path: string;
  byRequire: boolean;
  isCommonJs: boolean;
  /** Those that are imported. */
  names: string[];
}

/** Where a job starts to reach beyond its bundle, by real paths. */
export interface OutsideFiles {
  /** Its own files that Node.js loads, or that load or read other files by themselves. */
  files: string[];
  /** The folders of the packages that it imports. */
  packages: string[];
}

/** Hadoop Streaming's commands. As on Hadoop, the job's properties define them. */
export interface StreamingProgram {
  kind: 'streaming';
  /** Holds the job's `-files`, under the names that tasks see. */
  filesFolder: string;
}

export type Program = JobProgram | StreamingProgram;

/** Whether its own code is proven to open no connection, and to see nothing of its process's environment. */
export const staysOffline = (program: Program | Bundle['program']): boolean =>
  program.kind === 'job' && program.opensHandles === false && program.readsOutside === false;

export const factsFileOf = ({ bundle }: JobProgram): string => `${bundle}.facts`;

/** Whether its own code is proven to leave nothing for later, and never to see an error. */
export const leavesNothing = (program: Program): boolean => program.kind === 'job' && program.seesStacks === false;

/** The name under which a job's rewritten code finds its shortcuts. */
export const QUICK = '$quick';

export interface BundleOptions {
  /** False leaves out the rewrites that only make it faster. */
  optimize?: boolean;
  /** Whether its files stay apart even if they could be joined. */
  separately?: boolean;
}

/** All that is made of a job's files, as plain data. */
export interface Bundle {
  program: Omit<JobProgram, 'bundle'>;
  codeHash: string;
  code: string;
  map: string;
  facts: CodeFacts;
}

export interface BuiltJob {
  program: JobProgram;
  codeHash: string;
}

/** Puts it where workers can load it. */
export function writeBundle({ code, map, facts, codeHash, ...made }: Bundle, scratch: string): BuiltJob {
  const program = { ...made.program, bundle: join(scratch, 'job.js') };
  try {
    writeFileSync(program.bundle, code);
    writeFileSync(`${program.bundle}.map`, map);
    writeFileSync(factsFileOf(program), JSON.stringify(facts));
  } catch (error) {
    throw writeFailure(error, program.bundle, 'scratch');
  }
  return { program, codeHash };
}

const factsRead = new WeakMap<Program, CodeFacts>();

/** Nothing is known of commands, or of maptally's own jobs. */
export function factsOf(program: Program): CodeFacts {
  if (!factsRead.has(program)) {
    const isKnown = program.kind === 'job' && existsSync(factsFileOf(program));
    factsRead.set(program, isKnown ? JSON.parse(readFileSync(factsFileOf(program), 'utf8')) : NO_FACTS);
  }
  return factsRead.get(program)!;
}

export interface InputFiles {
  files: readonly InputFile[];
  open(file: string): ByteSource;
}

/** What is to be run. */
export interface ProgramSource<Kind extends Program = Program> {
  /** The job's file, which is also its name if it has no other. */
  file: string;
  /** `inputs` is for a program that depends on what they hold. */
  build(
    scratch: string,
    options?: BundleOptions,
    inputs?: () => Promise<InputFiles>,
  ): Promise<{ program: Kind; codeHash: string }>;
  /** Given if its result is no output, but what this adds to the last report. It sees only what may be shown. */
  summarize?: ((shown: Report) => Partial<Report>) | undefined;
}
