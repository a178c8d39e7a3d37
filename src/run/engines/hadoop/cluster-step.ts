import { GROUP } from '../../../base/counters/built-in.js';
import type { CounterValues } from '../../../base/counters/counter-table.js';
import type { Integer } from '../../../base/counters/integer.js';
import { addIntegers } from '../../../base/counters/integer.js';
import type { ByteSource } from '../../../base/files/ports.js';
import type { PlannedTask, RunEvent } from '../../../tracker/report/events.js';
import { FailureError } from '../../../tracker/report/failure.js';
import { formatOfTask } from '../../attempt/spec.js';
import type { FileSystems } from '../../files/file-systems.js';
import type { OutputFile } from '../../files/publishing/output.js';
import { openReader } from '../../formats/find-format.js';
import { spanOf } from '../../formats/span-of.js';
import type { Ruling } from '../board/task-board.js';
import { TaskBoard } from '../board/task-board.js';
import type { StepPlan } from '../engine.js';
import type { EndedAttempt } from './attempt-watcher.js';
import type { Cluster } from './cluster.js';
import { patienceOf } from './job-properties.js';
import { asReadHere, assertNothingMissed } from './node-reads.js';

/** One step on a cluster, through all of its submissions: its board, its events, and what its winners have made. */
export class ClusterStep {
  readonly board: TaskBoard<EndedAttempt>;
  /** The attempts whose rejects the report lists. */
  readonly rejecters = new Set<string>();
  /** Whether Hadoop has held an outage against a task of this submission. */
  hadOutage = false;
  /** How many submissions the cluster has spoilt. */
  accidents = 0;
  readonly #tasks: Map<string, PlannedTask>;
  readonly #files = new Map<PlannedTask, OutputFile[] | undefined>();
  /** The maps of this submission that guessed their start wrong. */
  readonly #misread = new Set<PlannedTask>();
  /** What each task's winner has sent into the shuffle, or less what it has taken out. */
  readonly #shuffled = new Map<PlannedTask, bigint>();
  readonly #jobCounters = new Map<string, Record<string, Integer>>();
  /** The job's files are packed after this. */
  readonly #startedAt = Date.now();
  #announced = false;
  #closed = false;

  constructor(
    readonly plan: StepPlan,
    { site }: Cluster,
    private readonly systems: FileSystems,
    private readonly listener: (event: RunEvent) => void,
  ) {
    this.board = new TaskBoard(plan.tasks, { mostAttempts: patienceOf(site).attempts, job: plan.job, kills: false });
    this.#tasks = new Map(plan.tasks.map((task) => [task.id, task]));
  }

  get files(): OutputFile[] {
    return this.plan.tasks.flatMap((task) => this.#files.get(task) ?? []);
  }

  readonly firstRecordOf = (task: PlannedTask): number | undefined => this.board.assignment(task).firstRecord;

  /** Hadoop cannot run one finished map again. So after a wrong guess, once every start is known, all must start over. */
  get mustRestart(): boolean {
    const isKnown = (task: PlannedTask): boolean => !task.guessesStart || this.firstRecordOf(task) !== undefined;
    return this.#misread.size > 0 && this.plan.tasks.every(isKnown);
  }

  /**
   * Whether the reducers have read just what the winning maps wrote. When Hadoop runs a lost map again, reducers keep
   * what they have from its first attempt, and a map that depends on chance or the clock then differs.
   */
  get shuffleAddsUp(): boolean {
    return [...this.#shuffled.values()].reduce((sum, each) => sum + each, 0n) === 0n;
  }

  /** Once the step is closed, what a poll still brings is dropped. */
  readonly tell = (event: RunEvent): void => {
    if (this.#closed) return;
    if (event.type === 'attempt-started') this.board.started(this.#tasks.get(event.task)!, event.attempt);
    this.listener(event);
  };

  /** It waits for the job's master, which is the first to know whether the job is uber. */
  announce(uber: boolean): void {
    if (!this.#announced) this.tell({ type: 'planned', tasks: this.plan.tasks, uber });
    this.#announced = true;
  }

  /** The JobHistory Server has none for a job that did not succeed, so the last ones stay. */
  setJobCounters(hadoopJob: string, { [GROUP.job]: latest }: CounterValues): void {
    if (!latest) return;
    this.#jobCounters.set(hadoopJob, latest);
    const sums: Record<string, Integer> = {};
    for (const counters of this.#jobCounters.values())
      for (const [name, value] of Object.entries(counters)) sums[name] = addIntegers(sums[name] ?? 0, value);
    this.tell({ type: 'job-counters', values: { [GROUP.job]: sums } });
  }

  /** Throws if a task has failed for good. */
  async judge(ended: readonly EndedAttempt[]): Promise<void> {
    const { board } = this;
    for (const attempt of ended) {
      const { id, state, spanStart } = attempt;
      if (this.#closed) return;
      this.hadOutage ||= attempt.excused;
      if (spanStart !== undefined) board.announced(id, spanStart);
      const { evidence } = attempt;
      const made = evidence?.reads ?? [];
      if (evidence?.reads) evidence.reads = asReadHere(made, this.#startedAt);
      const misread = this.#carryOut(state === 'KILLED' ? board.preempted(id, attempt) : board.ended(id, attempt));
      for (const task of misread) misread.push(...this.#carryOut(board.spanFound(task, await this.#findEnd(task))));
      assertNothingMissed(made);
      if (board.failure) throw new FailureError(board.failure);
    }
  }

  restart(): void {
    this.#misread.clear();
    this.hadOutage = false;
    this.#carryOut(this.board.restart());
  }

  close(): void {
    this.#carryOut(this.board.stop());
    this.#closed = true;
  }

  /** Returns the maps that have just proved to be misread. */
  #carryOut(rulings: readonly Ruling<EndedAttempt>[]): PlannedTask[] {
    const known = this.#misread.size;
    for (const { task, ending, ...ruling } of rulings) {
      const { at = Date.now(), startedAt, host, counters, files, evidence, shuffleSum = 0n } = ending ?? {};
      if (ruling.state === 'SUCCEEDED') {
        this.#files.set(task, files);
        this.#shuffled.set(task, task.phase === 'map' ? shuffleSum : -shuffleSum);
      }
      if (ruling.killedFor === 'wrong-start') this.#misread.add(task);
      if (ruling.evidence?.rejects) this.rejecters.add(ruling.attempt);
      else this.rejecters.delete(ruling.attempt);
      this.tell({ type: 'attempt-ended', at, startedAt, host, counters, hotKey: evidence?.hotKey, ...ruling });
    }
    return [...this.#misread].slice(known);
  }

  /** Reads a misread split here, so that the guesses after it can be judged in this submission too. */
  async #findEnd(task: PlannedTask): Promise<number> {
    const { file, start, end, last, version } = task.split![0]!;
    const { description, job } = this.plan;
    const open = (): ByteSource => this.systems.open(job.copies[file] ?? file, version);
    const request = {
      file,
      format: formatOfTask(description, task),
      open,
      start,
      end,
      firstRecord: this.firstRecordOf(task),
    };
    return last ? end : (await spanOf(await openReader(request))).end;
  }
}
