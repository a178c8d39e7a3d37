import type { Report } from '../../tracker/report/report.js';
import type { JobDescription } from '../attempt/spec.js';
import type { OutputFile } from '../files/publishing/output.js';

/** What a run has to do with an output that it changes in place. */
export interface OutputChange {
  /** The ids of the earlier runs that the output names. */
  readonly runs: readonly string[];
  readonly warnings?: readonly string[];
  /** Its share of the report. */
  readonly facts?: Partial<Report>;
  /** Rejects if the input may not be taken in. It can run beside the tasks. */
  compare?(): Promise<void>;
  /** Says that a step's result, or one of its named outputs, goes to a folder of the output. */
  declare?(job: JobDescription, folder: string, only?: string): void;
  /** Gives all that is to be published with the run's parts, and what must go. */
  stage(parts: readonly OutputFile[]): Promise<{ files: OutputFile[]; obsolete?: string[] }>;
  afterPublishing?(): Promise<void>;
}
