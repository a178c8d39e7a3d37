import type { KeptWork } from '../../tracker/history/kept-work.js';
import type { RunWatcher } from '../../tracker/report/events.js';
import type { ReportFilter } from '../../tracker/report/hiding/report-filter.js';
import type { Failure, InputFile, Report } from '../../tracker/report/report.js';
import type { Engine } from '../engines/engine.js';
import type { WorkerProcess } from '../engines/workers/worker-process.js';
import type { Listing } from '../files/listing/list-inputs.js';
import type { Committer } from '../files/publishing/output.js';
import type { Appending } from './append/appending.js';
import type { Precedent } from './append/precedent.js';
import type { Inputs } from './inputs.js';
import type { OutputChange } from './output-change.js';
import type { LoadedJob } from './plan-step.js';
import type { Journal, ResumeRequest } from './resume/journal.js';
import type { RunOptions, RunRequest } from './run-options.js';
import type { RunRecorder } from './run-recorder.js';
import type { Updating } from './update/updating.js';
import type { Workspace } from './workspace.js';

export interface Recording {
  recorder: RunRecorder;
  /** What is known of the run before its first task. It is filled in as things become known, so a refused run has it too. */
  report: Report;
}

/** What a step has from its pipeline. */
export interface Nesting extends Pick<Workspace, 'id' | 'pool' | 'rejectsFolder'> {
  partOf: string;
  loaded: LoadedJob;
  filter: ReportFilter;
  listings: Map<string, Listing>;
  /** Says of a file that another step has written what it was made from. */
  withOrigins(file: InputFile): InputFile;
  /** The names of the inputs that other steps have written. */
  fromSteps: readonly string[];
  journal: Journal | undefined;
  precedent: Precedent | undefined;
  updating: Updating | undefined;
  /** Its name and its round. */
  label: string;
}

/** A run over the first records only. Its checks are not judged, and it cannot be resumed. */
export interface Trial {
  /** For each input that is not another step's output. */
  records: number;
  /** Takes the place of the workers. */
  engine?: (() => Engine) | undefined;
}

/** How a run stands to others. */
export interface Relations {
  /** One that was started ahead of the run. */
  worker?: WorkerProcess;
  trial?: Trial | undefined;
  nesting?: Nesting;
  resumed?: { id: string; work: KeptWork<ResumeRequest> };
}

export type StartStep = (
  options: RunOptions,
  nesting: Nesting,
  watcher: RunWatcher,
) => { stop(why: Failure): void; ended: Promise<Report> };

/** All that is known of a run once its program is described and its files are found. */
export interface RunContext extends Recording {
  request: RunRequest;
  workspace: Workspace;
  loaded: LoadedJob;
  inputs: Inputs;
  output: Committer;
  /** Given if it changes its output in place. */
  change?: OutputChange | undefined;
  appending?: Appending | undefined;
  /** Given if it updates, or is a step of a pipeline that does. */
  updating?: Updating | undefined;
  /** Given if it is a step. */
  stepLabel?: string | undefined;
  /** Given if it appends, or is a step of a pipeline that does. */
  precedent: Precedent | undefined;
  /** In a trial: how many records to read of an input, unless all. */
  limitOf?: ((input: string) => number | undefined) | undefined;
  /** Absent if the run cannot be resumed. */
  journal: Journal | undefined;
}
