import { copyOf, emptyByCounter, sizeOf } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import {
  addToTable,
  type CounterTable,
  type CounterValues,
  type Phase,
  sortedTable,
} from '../../base/counters/counter-table.js';
import { keptCounters, trimCounters } from './attempt-counters.js';
import { CommittedTotals, IN_MEMORY, type Shelf } from './committed-totals.js';
import type { AttemptEnded, RunEvent } from './events.js';
import { type Evidence, rejectsFileName } from './evidence.js';
import { FirstSamples } from './first-samples.js';
import { inputLedgers } from './input-ledgers.js';
import { EMITTING_RECORDS, lineInFile } from './join-places.js';
import { keptLog, withCutMarked } from './kept-log.js';
import { addPassedOver, nothingPassedOver } from './passed-over.js';
import {
  type AttemptReport,
  bytesOf,
  type Failure,
  isUnderWay,
  leadingAttempt,
  type Place,
  type Quarantine,
  type RejectsFile,
  type Report,
  type SplitLines,
  type TaskReport,
} from './report.js';

const JOB_LOG_CHARACTERS = 16 * 1024 * 1024;
const LOGS_FULL = "[The job's logs are full.]\n";

interface TaskState {
  report: TaskReport;
  rank: number;
  /** Of a join's map. */
  firstSource?: number | undefined;
  /** Whose evidence this is, and the evidence without its samples. */
  source?:
    | {
        attempt: AttemptReport;
        evidence: Omit<Evidence, 'rejects'> & { rejects?: Omit<RejectsFile, 'name'> | undefined };
      }
    | undefined;
  spanStart?: number | undefined;
  /** Lines of its file above its span, once they are known. */
  linesBefore?: number | undefined;
}

/** A stretch of a file whose lines no finished task has counted. */
export interface UncountedLines {
  input: string | undefined;
  file: string;
  from: number;
  to: number;
  counted(lines: number): void;
}

export type RunFacts = Pick<
  Report,
  | 'counters'
  | 'samples'
  | 'distributions'
  | 'distincts'
  | 'progress'
  | 'tasks'
  | 'passedOver'
  | 'ledgers'
  | 'rejects'
  | 'uber'
  | 'workers'
  | 'clusterJob'
  | 'queue'
>;

/** Folds an engine's events into the facts of a report. Each task adds exactly one attempt, so totals are exact. */
export class RunState {
  readonly warnings: string[] = [];
  readonly #committed: CommittedTotals;
  #tasks: TaskState[] = [];
  #planned: Pick<Report, 'uber' | 'workers'> = {};
  #submitted: Pick<Report, 'clusterJob' | 'queue'> = {};
  #jobCounters: CounterValues = emptyByCounter();
  #reducerBytes: number[] = [];
  #logCharacters = 0;
  readonly #byTask = new Map<string, TaskState>();
  readonly #byAttempt = new Map<string, [AttemptReport, TaskState]>();
  readonly #warnedOf = new Set<string>();
  readonly #samples = new FirstSamples();

  constructor(
    private readonly declared: readonly CounterName[],
    private readonly rejectsFolder: string,
    shelf: Shelf = IN_MEMORY,
  ) {
    this.#committed = new CommittedTotals(declared, shelf);
  }

  /** Whether some call of the phase's function returned a value. */
  hasReturned(phase: Phase): boolean {
    return this.#tasks.some(({ report, source }) => report.phase === phase && source?.evidence.returned);
  }

  get committed(): CounterTable {
    return this.#committed.table;
  }

  /** Throws if the job has come to have too many counters. */
  apply(event: RunEvent): void {
    if (event.type === 'planned') {
      this.#planned = { uber: event.uber, workers: event.workers };
      this.#tasks = event.tasks.map(({ guessesStart: _, firstSource, kept, ...task }, rank) => ({
        report: { ...task, ...(kept && { kept: true }), state: 'PENDING', attempts: [] },
        rank,
        firstSource,
      }));
      for (const task of this.#tasks) this.#byTask.set(task.report.id, task);
    } else if (event.type === 'attempt-started') {
      const { attempt: id, at, host, speculative, doneBy } = event;
      const attempt: AttemptReport = { id, state: 'RUNNING', startedAt: at, progress: 0, host, speculative };
      if (doneBy) Object.assign(attempt, { reused: true, doneBy });
      const task = this.#byTask.get(event.task)!;
      task.report.attempts.push(attempt);
      this.#byAttempt.set(id, [attempt, task]);
    } else if (event.type === 'attempt-progress') {
      const [attempt, task] = this.#byAttempt.get(event.attempt)!;
      attempt.progress = event.progress;
      attempt.silentSince = undefined;
      attempt.status = event.status ?? attempt.status;
      attempt.counters = event.counters ?? attempt.counters;
      task.spanStart = event.spanStart ?? task.spanStart;
    } else if (event.type === 'attempt-log') this.#log(this.#byAttempt.get(event.attempt)![0], event);
    else if (event.type === 'attempt-ended') this.#end(event);
    else if (event.type === 'attempt-silent') this.#byAttempt.get(event.attempt)![0].silentSince ??= event.since;
    else if (event.type === 'shuffled') this.#reducerBytes = event.bytes;
    else if (event.type === 'submitted') this.#submitted = { clusterJob: event.job, queue: event.queue };
    else if (event.type === 'job-counters') this.#jobCounters = event.values;
    else if (!this.warnings.includes(event.text)) this.warnings.push(event.text);
  }

  /** The winners' totals and, while the run goes on, those of each other task's leading attempt. */
  counters({ withRunning = true } = {}): CounterTable {
    const table = copyOf(this.#committed.table);
    for (const { report } of withRunning ? this.#tasks : []) {
      const leader = leadingAttempt(report);
      if (leader?.counters && isUnderWay(leader)) addToTable(table, leader.counters, report.phase);
    }
    addToTable(table, this.#jobCounters);
    return sortedTable(table);
  }

  facts(ended: boolean): RunFacts {
    this.#chainLines();
    const splitLines = this.#splitLines();
    const passedOver = nothingPassedOver();
    for (const task of this.#tasks) {
      const own = task.source?.evidence.passedOver;
      if (own) addPassedOver(passedOver, { ...own, samples: own.samples?.map((sample) => located(sample, task)) });
    }
    return {
      ...this.#planned,
      ...this.#submitted,
      progress: { map: this.#progressOf('map'), reduce: this.#progressOf('reduce') },
      counters: this.counters(),
      samples: this.#samples.byCounter((place, rank) =>
        place.source === undefined ? located(place, this.#tasks[rank]!) : locatedInJoin(place, splitLines),
      ),
      ...this.#committed.statistics?.facts((place, rank) => located(place, this.#tasks[rank]!)),
      passedOver,
      ledgers: inputLedgers(
        this.committed,
        this.#tasks.map(({ report, source }) => ({ report, quarantinedByInput: source?.evidence.quarantinedByInput })),
      ),
      rejects: this.#quarantine(splitLines),
      tasks: withWaits(this.#tasks.map((task) => this.#taskReport(task, ended))),
    };
  }

  /** The failure with its line counted from the top of the file. */
  locate(failure: Failure): Failure {
    this.#chainLines();
    const task = this.#byAttempt.get(failure.attempt ?? '')?.[1];
    return task && failure.place ? { ...failure, place: located(failure.place, task) } : failure;
  }

  /** What must be counted to give a line to every sample, reject and error of a run that ended early. */
  *uncountedLines(): Generator<UncountedLines> {
    this.#chainLines();
    for (const task of this.#tasks) {
      const { report, source, spanStart, rank } = task;
      const hasPlaces =
        source?.evidence.rejects ||
        this.#samples.hasAnyOf(rank) ||
        this.#committed.statistics?.hasPlaceIn(rank) ||
        report.attempts.some(({ error }) => error?.place);
      if (!hasPlaces || task.linesBefore !== undefined || spanStart === undefined) continue;
      const isTop = ({ report }: TaskState): boolean => report.split![0]!.start === 0;
      const known = this.#tasks
        .slice(0, rank)
        .findLast((other) => isTop(other) || (other.linesBefore && other.spanStart))!;
      const counted = (lines: number): void => {
        task.linesBefore = known.linesBefore! + lines;
        this.#chainLines();
      };
      yield {
        input: report.input,
        file: report.split![0]!.file,
        from: isTop(known) ? 0 : known.spanStart!,
        to: spanStart,
        counted,
      };
    }
  }

  #end({ attempt: id, state, at, counters, evidence, error, killedFor, startedAt, host, hotKey }: AttemptEnded): void {
    const [attempt, task] = this.#byAttempt.get(id)!;
    const voided = attempt.state === 'SUCCEEDED';
    const most = keptCounters(this.#tasks.length);
    const whole = counters ?? attempt.counters;
    // The error of an attempt that may have begun in the wrong place means nothing yet.
    Object.assign(attempt, { state, error: state === 'WAITING' ? undefined : error, killedFor });
    if (whole && !voided) Object.assign(attempt, trimCounters(whole, most, this.declared));
    if (counters) attempt.silentSince = undefined;
    if (state === 'WAITING' && !error) attempt.progress = 1;
    if (!counters && !voided)
      Object.assign(attempt, { lastReported: true, log: attempt.log && withCutMarked(attempt.log) });
    attempt.hotKey ??= hotKey;
    attempt.finishedAt ??= at;
    attempt.startedAt = startedAt ?? attempt.startedAt;
    attempt.host ??= host;
    if (evidence || voided) {
      const { records = 0, byCounter = {} } = evidence?.rejects ?? {};
      const rejects =
        records > 0 ? { records, byCounter: sizeOf(byCounter) <= most ? byCounter : undefined } : undefined;
      task.source = evidence && { attempt, evidence: { ...evidence, samples: [], statistics: undefined, rejects } };
      task.spanStart = evidence?.span?.start ?? task.spanStart;
      this.#samples.set(task.rank, evidence?.samples ?? []);
    }
    if (evidence || voided || state === 'SUCCEEDED') {
      const { id: taskId, phase } = task.report;
      const shares = state === 'SUCCEEDED' ? evidence?.statistics : undefined;
      const share = {
        phase,
        counters: state === 'SUCCEEDED' ? whole : undefined,
        rejects: evidence?.rejects?.byCounter,
        statistics: shares && { shares, rank: task.rank },
      };
      this.#committed.set(taskId, voided ? undefined : share);
    }
    if (state !== 'SUCCEEDED') return;
    attempt.progress = 1;
    for (const [cause, text] of Object.entries(evidence?.warnings ?? {})) {
      if (!this.#warnedOf.has(cause)) this.warnings.push(text);
      this.#warnedOf.add(cause);
    }
    this.#committed.assertWithinLimit();
  }

  #log(attempt: AttemptReport, { text, isWhole }: { text: string; isWhole?: true }): void {
    const { log = '' } = attempt;
    const longer = keptLog(isWhole ? '' : log, text);
    const characters = this.#logCharacters + longer.length - log.length;
    if (characters <= JOB_LOG_CHARACTERS) [attempt.log, this.#logCharacters] = [longer, characters];
    else if (!log.endsWith(LOGS_FULL)) attempt.log = log + LOGS_FULL;
  }

  #chainLines(): void {
    let next: number | undefined;
    for (const task of this.#tasks) {
      task.linesBefore = task.report.split?.[0]?.start ? (next ?? task.linesBefore) : 0;
      const span = task.source?.attempt.state === 'SUCCEEDED' ? task.source.evidence.span : undefined;
      next = span && task.linesBefore !== undefined ? task.linesBefore + span.lines : undefined;
    }
  }

  /** Each task counts by the size of its input. One without any still has to run. */
  #progressOf(phase: Phase): number {
    let [done, all] = [0, 0];
    for (const { report } of this.#tasks.filter((task) => task.report.phase === phase)) {
      const bytes = (report.split ? bytesOf(report.split) : this.#reducerBytes[report.index]) || 1;
      done += bytes * (leadingAttempt(report)?.progress ?? 0);
      all += bytes;
    }
    return done / (all || 1);
  }

  #splitLines(): SplitLines {
    const splits: SplitLines = {};
    for (const { firstSource, spanStart, linesBefore } of this.#tasks) {
      if (firstSource === undefined || spanStart === undefined || !linesBefore) continue;
      splits[firstSource] ??= [];
      splits[firstSource].push([spanStart, linesBefore]);
    }
    return splits;
  }

  #quarantine(splitLines: SplitLines): Quarantine | undefined {
    let room = EMITTING_RECORDS;
    const quarantine: Quarantine = {
      folder: this.rejectsFolder,
      files: [],
      records: 0,
      byCounter: copyOf(this.#committed.rejects),
    };
    for (const { report, source, linesBefore } of this.#tasks) {
      if (!source?.evidence.rejects) continue;
      const { records, byCounter } = source.evidence.rejects;
      const emittingRecords = source.evidence.emittingRecords?.slice(0, room) ?? [];
      room -= emittingRecords.length;
      quarantine.files.push({
        ...{ name: rejectsFileName(source.attempt.id), linesBefore, records, byCounter },
        ...(report.phase === 'reduce' && this.#tasks[0]!.firstSource !== undefined && { splitLines, emittingRecords }),
      });
      quarantine.records += records;
    }
    return quarantine.records > 0 ? quarantine : undefined;
  }

  #taskReport({ report, source }: TaskState, ended: boolean): TaskReport {
    const withoutLeader = ended ? (report.attempts.at(-1)?.state ?? 'KILLED') : 'PENDING';
    return {
      ...report,
      state: leadingAttempt(report)?.state ?? withoutLeader,
      hotKey: source?.evidence.hotKey,
      attempts: report.attempts.map((attempt) => ({
        ...attempt,
        error: attempt.error && this.#locateIn(attempt.error, report),
      })),
    };
  }

  #locateIn(failure: Failure, { id }: TaskReport): Failure {
    return failure.place ? { ...failure, place: located(failure.place, this.#byTask.get(id)!) } : failure;
  }
}

/** A chain of waiting maps hangs on the nearest one before it. A cluster starts reducers before all maps have ended. */
function withWaits(tasks: TaskReport[]): TaskReport[] {
  let open: number | undefined;
  const unfinished = tasks.find(({ phase, state }) => phase === 'map' && (state === 'RUNNING' || state === 'PENDING'));
  for (const { phase, index, attempts } of tasks) {
    if (phase === 'reduce') {
      for (const attempt of attempts) if (attempt.state === 'RUNNING') attempt.waitsForMap = unfinished?.index;
      continue;
    }
    const held = attempts.filter(({ state }) => state === 'WAITING' || state === 'UNCONFIRMED');
    if (held.length === 0) open = index;
    else for (const attempt of held) attempt.waitsForMap = open;
  }
  return tasks;
}

function locatedInJoin({ source, ...place }: Place, splits: SplitLines): Place {
  const { offset, line } = place;
  return line === undefined ? place : { ...place, line: lineInFile(splits, source!, { offset: offset!, line }) };
}

function located<P extends Place>(place: P, { linesBefore }: TaskState): P {
  if (place.line === undefined) return place;
  return { ...place, line: linesBefore === undefined ? undefined : linesBefore + place.line };
}
