import type { ByCounter } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { CounterTable, CounterValues, Phase } from '../../base/counters/counter-table.js';
import type { ErrorCode } from '../../base/errors/maptally-error.js';
import type { Params } from '../../base/settings/settings.js';
import type { Figures } from '../../base/statistics/distribution-sketch.js';
import type { Variety } from '../../base/statistics/variety-sketch.js';
import type { FileIntake, UpdateReport } from './intake.js';
import type { Profile } from './profile.js';

// A report is plain JSON, and is what history stores. A field that its source does not hold is absent, never 0.
// Times are milliseconds since the epoch, and progress runs from 0 to 1.

/** UNKNOWN is for an imported job whose source does not say how it ended. */
export const RUN_STATES = ['RUNNING', 'SUCCEEDED', 'FAILED', 'KILLED', 'UNKNOWN'] as const;
export type RunStatus = (typeof RUN_STATES)[number];
/**
 * An attempt is WAITING if it has ended, and cannot be judged before another task has. One that had done its work and was
 * still waiting when the run ended is UNCONFIRMED: it adds to no total, and a resumed run can take it up.
 */
export type AttemptStatus = 'RUNNING' | 'WAITING' | 'UNCONFIRMED' | 'SUCCEEDED' | 'FAILED' | 'KILLED';
export type EngineName = 'local' | 'hadoop';
export type ImportSource = 'log' | 'table' | 'jhist' | 'history-server';

/** A record of the input or, in a reducer, a key. A value of a join has a key and the place of its record. */
export interface Place {
  file?: string;
  /** From 1. Absent until the lines of all earlier splits of the file are counted. */
  line?: number;
  offset?: number;
  /** From 1. A file that has rows has this in place of the line and the offset. */
  row?: number;
  record?: string;
  key?: string;
  /** The record or key goes on past what is shown. */
  shortened?: true;
  /** @internal Of a value of a join: the number of its file among the job's. No report has it. */
  source?: number;
}

/** The record at this offset in one of a join's files. */
export interface EmittingRecord extends Pick<Place, 'record' | 'shortened'> {
  source: number;
  at: number;
}

/** By the number of each of a join's files that has several splits: where each later one starts, and the lines above it. */
export type SplitLines = Record<number, [start: number, linesBefore: number][]>;

export interface Failure {
  code: ErrorCode;
  message: string;
  advice?: string;
  /** The line of the job's own code. */
  source?: { file: string; line: number; column: number; text?: string };
  place?: Place;
  attempt?: string;
  /** In a pipeline: the name of the step that failed, and the id of its run. So too in a step that was stopped for it. */
  step?: { name: string; id: string } | undefined;
  stack?: string;
  /** @internal What a job with a mask shows in place of the message and the advice. No report has it. */
  withoutData?: { message: string; advice?: string | undefined } | undefined;
}

export interface HotKey {
  key: string;
  records: number;
}

export interface AttemptReport {
  id: string;
  state: AttemptStatus;
  startedAt?: number;
  finishedAt?: number;
  progress: number;
  host?: string;
  speculative?: boolean;
  /** Whether it is the work of the run that was resumed. */
  reused?: true | undefined;
  /** The id of the attempt that did that work. Version 0.2 did not record it. */
  doneBy?: string | undefined;
  /** The index of the map whose end it needs: for a map to be judged, or for a reducer on a cluster to begin. */
  waitsForMap?: number | undefined;
  /** When it last made progress, if that is a while ago. */
  silentSince?: number | undefined;
  /** What the task last said through `ctx.status`. */
  status?: string;
  /** This attempt's own. Only a task's winning attempt adds to the job's. */
  counters?: CounterValues;
  /** It was stopped or it died, so its counters and status are those of its last heartbeat. */
  lastReported?: true | undefined;
  /** How many of the job's own counters are missing from those, since the run has very many. */
  countersLeftOut?: number;
  error?: Failure;
  /** Why it was killed. One that began inside a quoted CSV cell is 'wrong-start', which is no fault. */
  killedFor?: 'wrong-start' | 'outrun' | 'lost-input' | 'job-ended';
  log?: string;
  /** The key with the most values that this reducer had met. */
  hotKey?: HotKey | undefined;
}

/** A stretch of one input file. */
export interface SplitPiece {
  file: string;
  start: number;
  end: number;
  /** Whether it reaches the end of the file, which in an archive lies past `end`. */
  last?: boolean;
  /** The size of the whole file, for a format that is read from its end. The last piece's `end` tells it too. */
  fileBytes?: number;
  /** The codec or encoding that keeps the file from being cut, if any. */
  unsplittable?: string;
  /** What the file must still be, on a store that can tell with each read. */
  version?: string | undefined;
}

export interface TaskReport {
  id: string;
  phase: Phase;
  index: number;
  state: AttemptStatus | 'PENDING';
  /** A map's input: one piece or, where small files share a task, several whole files. */
  split?: SplitPiece[];
  /** Which of the job's named inputs that is of. */
  input?: string | undefined;
  /** In a step: its input was written by a step or has been read before, so the pipeline's ledger leaves it out. */
  alreadyCounted?: true | undefined;
  /** In an update: whether an earlier run has done its work. */
  kept?: true | undefined;
  /** The key with the most values in a reducer. */
  hotKey?: HotKey;
  attempts: AttemptReport[];
}

export type TaskCounts = Record<Phase, { total: number; succeeded: number; waiting?: number }>;

/** A counter of the run at hand or, if `step` has the id of one, of that step. */
export type RunCounter = CounterName & { step?: string | undefined };

export type FigureName = 'count' | 'sum' | 'mean' | 'min' | 'p50' | 'p90' | 'p99' | 'max' | 'distinct';

/** A figure of a distribution or of a distinct count. */
export type NamedFigure = CounterName & { figure: FigureName };

export interface CheckResult {
  check: string;
  /** In a pipeline's report: the step whose own check it is. */
  step?: string;
  passed: boolean;
  /** The value of the left side, or why there is none. */
  actual: string;
  /** The comparison and the value of the right side, such as `< 80%`. */
  limit?: string;
  /** Anything else that explains the verdict, such as that there is no history yet. */
  note?: string;
  /** The counters that the check names. */
  counters?: RunCounter[];
  /** The figures that it names. Version 0.2 stored only least and greatest numbers, as `extremes`. */
  figures?: NamedFigure[];
  extremes?: NamedFigure[];
}

export interface Finding {
  rule: string;
  severity: 'info' | 'warning' | 'critical';
  /** What is wrong, in counters. */
  evidence: string;
  /** One thing to change. */
  advice: string;
}

export interface InputFile {
  /** Which of the job's named inputs it is of or, for a side file, the name that the job knows it by. */
  input?: string;
  path: string;
  bytes: number;
  modifiedAt: number;
  /** A digest of its content, where a store or `--append` has one anyway. It holds in one history only. */
  checksum?: string | undefined;
  /** As for the tasks that read it. */
  alreadyCounted?: true | undefined;
  /** In a pipeline's report, of a file that the command did not give: the first step that read it. */
  namedBy?: string | undefined;
  /** Of a file that a step has written: a digest of that step's code, settings, input and counts. */
  madeFrom?: string | undefined;
}

export type PassedOverKind = 'titleRows' | 'headerRows' | 'emptyRows' | 'commentRows' | 'footerRows' | 'totalRows';

/** How many rows of the input were no records, by kind. Runs of earlier releases lack the last kinds. */
export interface PassedOver extends Record<PassedOverKind, number> {
  /** The first few of each kind but the empty ones, in input order. */
  samples?: (Place & { kind: PassedOverKind })[];
}

/** What became of the records of one named input. */
export interface InputLedger extends Record<'read' | 'used' | 'filtered' | 'rejected' | 'skipped', number> {
  /** In a join: how many of the values that it emitted were rejected or skipped in reduce. */
  quarantinedValues: number;
}

export interface Cause {
  counter: CounterName;
  reason?: string | undefined;
  /** @internal The whole reason, where a mask has hidden some of it. */
  privateReason?: string | undefined;
}

/** A reject as it may be shown: decoded, and masked if the job has a mask. */
export interface ShownReject extends Place {
  causes: Cause[];
  /** Of one of the first values of a join: the text of the record that emitted it. */
  emittedBy?: string | undefined;
}

export interface RejectsFile {
  /** Inside the quarantine's folder. */
  name: string;
  /** What to add to its line numbers, which count from the start of a split. */
  linesBefore?: number;
  /** The same for the values of a join, which come from any split. */
  splitLines?: SplitLines | undefined;
  emittingRecords?: EmittingRecord[] | undefined;
  /** Its share of the quarantine's counts, by which a reader passes it without opening it. */
  records: number;
  /** Absent if the run has very many counters. */
  byCounter?: ByCounter<number>;
  /** In a pipeline's quarantine: as for the task that wrote it. */
  alreadyCounted?: true | undefined;
}

export interface Quarantine {
  /** A URL if the rejects are on a cluster. */
  folder: string;
  /** In input order. */
  files: RejectsFile[];
  records: number;
  /** A record with several causes counts under each. */
  byCounter: ByCounter<number>;
  /** The files name inputs by their real paths. For each path that is partly hidden: what is shown, by its digest. */
  hiddenPaths?: Record<string, string> | undefined;
}

/** A run as Hadoop knows it. */
export interface ClusterJob {
  id: string;
  trackingUrl: string;
}

export interface TimelinePoint {
  at: number;
  totals: CounterValues;
}

/** What a step has read or a pipeline has published: the output of a step, or files from outside. */
export interface DataSource {
  /** The id of the step's run, unless it is files. */
  step?: string | undefined;
  /** Which of that step's named outputs. */
  output?: string | undefined;
  /** What the step read it as: the name of an input or a side file. For what is published, the folder in the output. */
  as: string;
  isSideFile?: true | undefined;
}

/** One run of a pipeline's step. It has a whole report of its own, under its id. */
export interface StepReport
  extends Pick<Report, 'id' | 'state' | 'startedAt' | 'finishedAt' | 'progress' | 'counters' | 'added' | 'params'> {
  name: string;
  /** From 1, for each name. */
  round: number;
  sources: DataSource[];
  tasks?: TaskCounts | undefined;
  /** Only of a run that checks can look at: the last of its name, or one that failed its own. */
  samples?: Report['samples'] | undefined;
  /** Whether it is the work of the run that was resumed. */
  reused?: true | undefined;
}

/** One without numbers has only its count. */
export interface DistributionReport extends Partial<Figures> {
  count: number;
  /** The first records that gave the least and the greatest number. */
  minAt?: Place | undefined;
  maxAt?: Place | undefined;
  /** In a profile: the first record of each of the furthest numbers in the bins of outliers. */
  outliersAt?: Place[] | undefined;
  /** The job's mask hides its figures, so only the private report has them. */
  masked?: true;
}

export interface DistinctReport extends Variety {
  /** The job's mask hides the values in `top`, so only the private report has them. */
  masked?: true;
}

/** Of the tasks that have succeeded. A pipeline has those of each step's last run, in groups such as `clean.Sales`. */
export interface Statistics {
  distributions?: ByCounter<DistributionReport> | undefined;
  distincts?: ByCounter<DistinctReport> | undefined;
}

/** What checks read of a run. */
export type Measures = Pick<Report, 'counters' | 'added' | 'steps'> & Statistics & { id?: string };

export interface DisplayNames {
  groups: Record<string, string>;
  counters: ByCounter<string>;
}

export type LaterRun = Pick<Report, 'id' | 'state'>;

export interface Report extends Statistics {
  id: string;
  /** Runs with one name form one history. */
  name: string;
  state: RunStatus;
  /** True only for a run that succeeded. `standingOf` tells how far the counters of any run can be trusted. */
  final: boolean;
  /** The engine that ran the job, or what it was imported from. */
  source: EngineName | ImportSource;
  /** Why an imported run's counters are not all there. */
  incomplete?: string;
  /** The source does not say how many counters there are, so one that is absent may have been cut off. */
  mayLackCounters?: boolean;
  /** The file or server that the run was first imported from, which is also its name if it has no other. */
  origin?: string;
  user?: string;
  queue?: string;
  clusterJob?: ClusterJob;
  startedAt?: number;
  finishedAt?: number;
  progress?: Record<Phase, number>;
  /** Of a running run, as another process sees it: when its driver last reported, if that is a while ago. */
  silentSince?: number | undefined;
  uber?: boolean;
  /** How many attempts could run at once. */
  workers?: number;
  job?: {
    file: string;
    codeHash: string;
    combines: boolean;
    /** The budget as it was given. */
    skip?: string;
    /** The groups that `defineCounters` made, in which no other name is to be expected. */
    declaredGroups?: string[];
  };
  /** The `-D` values. A hidden one is `***` and a digest. */
  params?: Params;
  inputs?: InputFile[];
  sideFiles?: InputFile[];
  output?: string;
  error?: Failure;
  counters: CounterTable;
  /** In an update, whose counters are those of all files: what the maps that have run have added. */
  added?: CounterTable | undefined;
  update?: UpdateReport | undefined;
  /** In an update: how many records the quarantine lacks, since tasks that run each time had rejected them before. */
  rejectedBefore?: number | undefined;
  /** In an update: the runs that have the rejects of its kept maps, the latest first. */
  rejectedEarlier?: { run: string; records: number }[] | undefined;
  /** Of an import: what Hadoop shows for the job's own groups and counters, where that is not their name. */
  displayNames?: DisplayNames | undefined;
  samples: ByCounter<Place[]>;
  checks: CheckResult[];
  findings: Finding[];
  warnings: string[];
  passedOver?: PassedOver;
  /** By name, for a job with `inputs`. */
  ledgers?: Record<string, InputLedger> | undefined;
  rejects?: Quarantine;
  /** Of a job with a mask: the folder that has this report with nothing hidden but the masked records. */
  privateFolder?: string;
  /** Absent if the source does not list them. */
  tasks?: TaskReport[];
  timeline?: TimelinePoint[];
  /** Of a pipeline, in the order in which they were called. Its own counters add up theirs, but for the ledger. */
  steps?: StepReport[] | undefined;
  /** Whether a pipeline's ledger has each record once. Version 0.2 stored the sums over all steps. */
  countsOnce?: true | undefined;
  published?: DataSource[] | undefined;
  /** What a pipeline's `run` function has logged. */
  log?: string | undefined;
  /** Of a step: the id of its pipeline's run. */
  partOf?: string | undefined;
  /** Of a run of `maptally profile` that has read all of its input. */
  profile?: Profile<Place> | undefined;
  /** Of a run that reads only some files of its input. */
  intake?: FileIntake | undefined;
  /** It was to append or to update, and found nothing new. It says nothing of what a night is like. */
  nothingNew?: true;
  /** The id of the run that this one goes on from. */
  resumes?: string | undefined;
  /** Of a step that was reused: the id of the step's run that did the work. */
  doneBy?: string | undefined;
  /** What is kept so that the run can be resumed. Its size is known once the run has ended in good order. */
  kept?: { folder: string; bytes?: number; hiddenParams?: string[] } | undefined;
  // The history adds the last three when it reads a run. A step has its pipeline's.
  /** The last of the runs that have gone on from this one. */
  resumedAs?: LaterRun | undefined;
  /** Of a run that did not succeed: a run that was started anew and has written, or is writing, its output. */
  overtakenBy?: LaterRun | undefined;
  /** Whether it has been accepted as the new level. */
  accepted?: true | undefined;
}

/** Whether an attempt is still to be judged. */
export const isUnderWay = ({ state }: Pick<AttemptReport, 'state'>): boolean =>
  state === 'RUNNING' || state === 'WAITING';

/** The attempt whose counters are the task's: the winner or, until there is one, the one that has come furthest. */
export function leadingAttempt({ attempts }: TaskReport): AttemptReport | undefined {
  return (
    attempts.find(({ state }) => state === 'SUCCEEDED') ??
    attempts.filter(isUnderWay).sort((a, b) => b.progress - a.progress)[0]
  );
}

export function countTasks(tasks: readonly TaskReport[]): TaskCounts {
  const count = (phase: Phase): TaskCounts[Phase] => {
    const all = tasks.filter((task) => task.phase === phase);
    const [succeeded, waiting] = ['SUCCEEDED', 'WAITING'].map(
      (state) => all.filter((task) => task.state === state).length,
    );
    return { total: all.length, succeeded: succeeded!, ...(waiting && { waiting }) };
  };
  return { map: count('map'), reduce: count('reduce') };
}

/** How far a job or a step has come, with both phases as halves. */
export function shareDone({ progress, tasks }: Pick<StepReport, 'progress' | 'tasks'>): number {
  const { map = 0, reduce = 0 } = progress ?? {};
  return tasks?.reduce.total ? (map + reduce) / 2 : map;
}

export const bytesOf = (split: readonly SplitPiece[]): number =>
  split.reduce((bytes, { start, end }) => bytes + end - start, 0);

export function durationOf({ startedAt, finishedAt }: { startedAt?: number; finishedAt?: number }): number | undefined {
  return startedAt === undefined || finishedAt === undefined ? undefined : finishedAt - startedAt;
}

/** Whether a run's checks say something of the data. Those of a run that broke off fail for that reason alone. */
export const wasJudged = ({ error, job }: Pick<Report, 'error' | 'job'>): boolean =>
  !error || error.code === 'CHECK_FAILED' || !job;

/** A step's verdicts stand, whatever becomes of its pipeline. */
export const judgedChecks = (report: Report): CheckResult[] =>
  wasJudged(report) ? report.checks : report.checks.filter(({ step }) => step);

/** Like `durationOf`, but for what is still running, until now. */
export function elapsedOf(
  timed: Pick<Report, 'startedAt' | 'finishedAt'> & { state: string },
  now = Date.now(),
): number | undefined {
  const milliseconds = durationOf(timed.state === 'RUNNING' ? { ...timed, finishedAt: now } : timed);
  return milliseconds && Math.max(0, milliseconds);
}
