import type { Settings } from '../../base/settings/settings.js';
import type { PlannedTask, RunEvent } from '../../tracker/report/events.js';
import type { AttemptSpec, JobDescription, JobSpec, Outcome, Places } from '../attempt/spec.js';
import type { ListedFile } from '../files/listing/list-inputs.js';
import type { OutputFile } from '../files/publishing/output.js';
import type { SortedFile } from '../shuffle/spilling/sorted-file.js';

/** All that an engine needs to run one job. It is plain data, so it can be saved and sent. */
export interface StepPlan {
  id: string;
  name: string;
  job: JobSpec;
  description: JobDescription;
  settings: Settings;
  /** The maps in input order, then the reducers. */
  tasks: PlannedTask[];
  /** The driver removes `scratch`. */
  places: Places;
}

/** The winners of a run that may be resumed. An engine whose attempts leave nothing on this machine ignores it. */
export interface TaskMemory {
  /** The tasks that need not run again, in order, each with a function that makes its outcome this attempt's. */
  recall(): { task: PlannedTask; doneBy: string; restore(spec: AttemptSpec): Outcome }[];
  remember(spec: AttemptSpec, outcome: Outcome): void;
}

/** Gets the sorted file of each map, in their order. */
export type Inspection = (files: SortedFile[], signal?: AbortSignal) => Promise<void>;

/** Launches and kills attempts, and moves their files. A task board decides all the rest. It ends by `stop`. */
export interface Engine {
  /** Lets the engine get ready while the job is being bundled. */
  expect?(inputBytes: number): void;
  /** Once all paths have answered. Refuses files whose records the engine could not keep as safe as they are. */
  admit?(files: readonly ListedFile[]): Promise<void>;
  /** Refuses what the engine cannot honour, and returns warnings about what it will ignore. */
  review(plan: StepPlan): string[];
  /** Resolves to the winners' files. If `tell` throws, the job fails with that error. */
  run(plan: StepPlan, tell: (event: RunEvent) => void, memory?: TaskMemory): Promise<OutputFile[]>;
  /** If the maps' output lies on this machine: makes the `run` that is under way end with this look at it. */
  inspectMapOutput?(inspection: Inspection): void;
  /** Ends all work at once. A call that is still under way rejects with `reason`. */
  stop(reason: Error): Promise<void>;
}

/** What lasts as long as one run. */
export interface Lifetime {
  id: string;
  signal: AbortSignal;
  /** Takes what must be undone when the run ends, however it does. */
  onEnd(undo: () => unknown): void;
}
