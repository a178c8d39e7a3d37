import type { CounterValues, Phase } from '../../base/counters/counter-table.js';
import type { Evidence } from './evidence.js';
import type { AttemptReport, ClusterJob, Failure, Report, SplitPiece, StepReport, TaskReport } from './report.js';

/** A sorted file of an earlier run. */
export interface KeptPairs {
  path: string;
  sha256: string;
  ends: number[];
}

/** The input of one map. */
export interface Split {
  split: SplitPiece[];
  /** Whether its reader must guess where its first record starts, unless the split before it has told. */
  guessesStart?: boolean;
  /** Which of the job's named inputs it is of. */
  input?: string | undefined;
  alreadyCounted?: TaskReport['alreadyCounted'];
  /** In a join: the number of its first file among the job's sources. */
  firstSource?: number | undefined;
  /** Given if an earlier run has done its work. It `isGone` unless its file is still there, saved as it was then. */
  kept?: { pairs: KeptPairs | undefined; isGone: boolean } | undefined;
}

export interface PlannedTask extends Partial<Split> {
  id: string;
  phase: Phase;
  index: number;
}

export interface AttemptEnded {
  type: 'attempt-ended';
  attempt: string;
  /** One that is waiting ends once more. So can one that has succeeded, as failed or killed; its results are then void. */
  state: Exclude<AttemptReport['state'], 'RUNNING'>;
  at: number;
  /** A cluster tells these two only at the end. */
  startedAt?: number | undefined;
  host?: string | undefined;
  counters?: CounterValues | undefined;
  /** Given for the winner of a task, and for the attempt whose failure ends the job. */
  evidence?: Evidence | undefined;
  /** Given for any reducer that ended by itself. */
  hotKey?: AttemptReport['hotKey'];
  error?: Failure | undefined;
  killedFor?: AttemptReport['killedFor'];
}

/** All that an engine tells about a run. */
export type RunEvent =
  | { type: 'submitted'; job: ClusterJob; queue: string }
  /** Maps come in input order, then the reducers. */
  | { type: 'planned'; tasks: PlannedTask[]; uber: boolean; workers?: number }
  | {
      type: 'attempt-started';
      task: string;
      attempt: string;
      at: number;
      host?: string;
      speculative?: boolean;
      /** The attempt of an earlier run whose work this one reuses. */
      doneBy?: string;
    }
  | {
      type: 'attempt-progress';
      attempt: string;
      progress: number;
      status?: string | undefined;
      counters?: CounterValues | undefined;
      /** Where a map's span starts. */
      spanStart?: number | undefined;
    }
  | { type: 'attempt-silent'; attempt: string; since: number }
  /** The bytes of each reducer's input, by its index. */
  | { type: 'shuffled'; bytes: number[] }
  /** The text adds to the log, unless it is the whole log so far. */
  | { type: 'attempt-log'; attempt: string; text: string; isWhole?: true }
  | AttemptEnded
  /** The counters that the engine keeps itself, in place of any it gave before. */
  | { type: 'job-counters'; values: CounterValues }
  | { type: 'warning'; text: string };

/** Hears of a run as it may be shown. */
export interface RunWatcher {
  /** A cluster has the job, which may now wait in its queue. */
  submitted?(job: ClusterJob): void;
  /** The tasks are planned; from now on there are reports. */
  started?(report: Report): void;
  updated?(report: Report): void;
  attemptFailed?(attempt: string): void;
  stepEnded?(step: StepReport): void;
}
