import type { CounterName } from '../../../base/counters/counter-name.js';
import type { CounterColumns, CounterTable, Phase } from '../../../base/counters/counter-table.js';
import type { Integer } from '../../../base/counters/integer.js';
import type { ProfileChange } from '../../analysis/compare-profiles.js';
import type { Comparison, CounterChange } from '../../analysis/compare-runs.js';
import type { Aftermath } from '../../report/aftermath.js';
import type {
  AttemptReport,
  CheckResult,
  DataSource,
  Finding,
  InputFile,
  NamedFigure,
  Place,
  Report,
  RunCounter,
  ShownReject,
  StepReport,
  TaskReport,
} from '../../report/report.js';
import type { RunSummary } from '../../report/summary.js';
import type { Standing, Trust } from '../../report/trust.js';

// What the server tells the pages. A report can hold 100,000 counters and as many tasks, so each view is a bounded
// part of one, and a page can ask for it several times a second.

export const ATTEMPT_KINDS = [
  'RUNNING',
  'WAITING',
  'SUCCEEDED',
  'UNCONFIRMED',
  'FAILED',
  'KILLED',
  'speculative',
  'reused',
] as const;
export type AttemptKind = (typeof ATTEMPT_KINDS)[number];

export interface ErrorView {
  message: string;
  advice?: string | undefined;
}

export interface Page<T> {
  items: T[];
  /** From 1. A page past the end gives the last. */
  page: number;
  pageSize: number;
  /** On all pages. */
  total: number;
}

export interface CounterSample {
  counter: RunCounter;
  place: Place;
}

export interface CheckView extends CheckResult {
  /** Records that explain a failure. */
  samples: CounterSample[];
  /** By their names in this run. */
  figures: NamedFigure[];
  extremesAt: [NamedFigure, Place][];
  /** The counters of a failed check that have rejects behind them. */
  rejects: RejectCause[];
}

export interface FindingView extends Finding {
  /** Those that its evidence names. */
  counters: CounterName[];
}

export interface RejectCause {
  counter: RunCounter;
  records: number;
}

/** Records on their way to a step or to the output. `from` is the place of a step in the list, and absent for files. */
export interface StepEdge extends Omit<DataSource, 'step'> {
  from: number | undefined;
  records: number | undefined;
}

export interface StepView
  extends Omit<StepReport, 'counters' | 'sources' | 'name' | 'round'>,
    Standing,
    Record<'read' | 'rejected' | 'written', Integer | undefined> {
  label: string;
  /** Why it was killed. */
  stopped?: string | undefined;
  sources: StepEdge[];
}

export interface StepsView extends Pick<Report, 'log' | 'countsOnce'> {
  steps: StepView[];
  published: StepEdge[];
}

export interface RunView
  extends RunSummary,
    Standing,
    Pick<
      Report,
      'final' | 'error' | 'output' | 'warnings' | 'passedOver' | 'ledgers' | 'job' | 'clusterJob' | 'partOf' | 'doneBy'
    > {
  pipeline?: StepsView | undefined;
  aftermath?: Aftermath | undefined;
  /** How much of it is the work of earlier runs. */
  reuse?: string | undefined;
  /** What it has added to an output that it changes in place. */
  night: string[];
  rejectedEarlier?: Report['rejectedEarlier'];
  rejectedBefore?: number | undefined;
  acceptCommand?: string | undefined;
  checkResults: CheckView[];
  findingList: FindingView[];
  builtIn: CounterTable;
  rejects?: { records: number; skipped: RejectCause[] } | undefined;
  input?: { files: number; bytes: number } | undefined;
  /** What all its input files start with, and a page can leave out. */
  inputFolder: string;
  /** Whether the job has a mask. */
  masked: boolean;
  profile?: Report['profile'];
  /** Whether it has distributions or distinct counts. */
  hasStatistics: boolean;
  previousId?: string | undefined;
  killRequested: boolean;
}

export interface SetupView extends Pick<Report, 'params' | 'workers' | 'uber'> {
  /** The side files, and then the input. */
  files?: Page<InputFile & { isSide?: boolean }> | undefined;
}

export interface CounterRow extends CounterColumns {
  name: string;
  /** The display name that an import gave it. */
  shown?: string | undefined;
  samples: number;
  rejects?: number | undefined;
}

export interface CounterGroupView {
  group: string;
  shown: string;
  rows: Page<CounterRow>;
}

export interface CountersView {
  /** The job's own groups. */
  own: Page<CounterGroupView>;
  builtIn: CounterGroupView[];
}

export interface TaskValue {
  phase: Phase;
  index: number;
  attempt: string;
  /** Absent if the source does not hold the attempt's counters. */
  value: Integer | undefined;
  /** Of the attempt. Only a final or a provisional value is part of the job's total. */
  trust: Trust;
}

export interface CounterView extends CounterName, CounterColumns {
  shown: CounterName;
  samples: Place[];
  rejects: number;
  /** What the tasks that did not succeed had counted, which the total leaves out. */
  leftOut?: Integer | undefined;
  checks: CheckResult[];
  /** The largest first. Absent if the source does not list the tasks. */
  tasks?: Page<TaskValue> | undefined;
  spread?: { least: Integer; median: Integer; most: Integer } | undefined;
  rise: { at: number; total: Integer }[];
}

export interface AttemptRow extends Omit<AttemptReport, 'counters' | 'log' | 'error'> {
  trust: Trust;
  problem?: string | undefined;
  recordsIn?: Integer | undefined;
}

export interface TaskRow extends Pick<TaskReport, 'id' | 'phase' | 'index' | 'state'> {
  attempts: AttemptRow[];
}

export interface TasksView {
  /** Absent if the source does not list them. */
  tasks?: Page<TaskRow> | undefined;
  /** From the start of the run to the end of its last attempt, or to now. */
  span?: { from: number; to: number } | undefined;
  attempts: Record<AttemptKind, number>;
}

export interface AttemptView extends Standing {
  attempt: Omit<AttemptReport, 'counters'>;
  /** Of a reused attempt: the one that did the work, if the history still has it. */
  first?: Omit<AttemptReport, 'counters'> | undefined;
  task: TaskRow & Pick<TaskReport, 'split' | 'input'>;
}

export interface ComparisonView
  extends Pick<Comparison, 'codeChanged' | 'settings' | 'inputs' | 'passesOver' | 'figures'> {
  before: RunView;
  after: RunView;
  inputFolder: string;
  /** `inputs` holds the first few. */
  changedInputs: number;
  /** `figures` holds the first few. */
  movedFigures: number;
  counters: Page<CounterChange>;
  profile?: Page<ProfileChange> | undefined;
}

export interface RejectsView extends Page<ShownReject> {
  /** The commands that print those of them that are records of the input, as they were read. */
  rawCommands: string[];
}
