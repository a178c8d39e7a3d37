import type { CounterName } from '../../../base/counters/counter-name.js';
import type { Phase } from '../../../base/counters/counter-table.js';
import type { Distrust } from '../../../base/settings/secrets.js';
import type { Split } from '../../../tracker/report/events.js';
import { attemptId, taskId } from '../../../tracker/report/ids.js';
import type { JobSpec } from '../../attempt/spec.js';
import type { JobProgram } from '../../modules/program.js';

// What the driver sends to the containers, as JSON.

export const SHIPMENT_FILE = 'shipment.json';
/** Holds the files that the job reaches beyond its bundle, each under its whole path on the driver's machine. */
export const MODULES_FOLDER = 'modules';

/** The same for all attempts. Its local paths are relative to the job's unpacked archive. */
export interface Shipment {
  jobId: string;
  job: JobSpec & { program: JobProgram };
  /** The symbolic links among the job's modules, by their paths on the driver's machine. */
  links: [path: string, real: string][];
  declared: CounterName[];
  distrust: Distrust;
  mostAttempts: Record<Phase, number>;
  /** Where the numbers in attempt ids start: past those of an earlier submission of this run. */
  firstAttempt: number;
  /** Variables that lead a container to the driver's S3 server. Its credentials are its own. */
  environment: Record<string, string>;
  /** URLs of folders. */
  folders: { staging: string; rejects: string; live: string };
}

/** The work of one map. */
export interface MapWork {
  /** Its position in input order. */
  rank: number;
  split: Split;
  firstRecord: number | undefined;
  /** The URL of the copy of each local file. */
  copies: Record<string, string>;
}

/** An attempt as Hadoop numbers it. */
export interface AttemptKey {
  phase: Phase;
  index: number;
  number: number;
}

/** The name of its note, and of its live file. */
export const fileNameOf = ({ phase, index, number }: AttemptKey): string => `${phase}-${index}-${number}`;

export function idOf({ phase, index, number }: AttemptKey, run: Pick<Shipment, 'jobId' | 'firstAttempt'>): string {
  return attemptId(taskId(run.jobId, phase, index), run.firstAttempt + number);
}

/** What Hadoop does not pass on about a running attempt. */
export interface LiveNote {
  progress: number;
  status: string | undefined;
  log: string;
}
