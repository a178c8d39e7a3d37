import type { Phase } from '../../../base/counters/counter-table.js';
import type { AttemptEnded, PlannedTask } from '../../../tracker/report/events.js';
import type { Failure } from '../../../tracker/report/report.js';
import type { Assignment, Outcome, Trace } from '../../attempt/spec.js';
import { RetryPolicy, type RetryRules } from './retry-policy.js';

// The rules that keep counts exact, for every engine. An engine tells the board what its attempts do, and carries out
// the rulings that it gets back. The board has no clock and does no I/O.
//
// 1. A task has one winner at a time, and only winners count.
// 2. An ending is held while the attempt's input is in doubt: a map's until the split before it has told where it ends,
//    and a reducer's until every map has a winner. Until then it is WAITING, and even an error means nothing.
// 3. A map that guessed its start wrong is killed, and that is no failure.
// 4. If a map's output is lost, all reducers start over, so that they all see the same attempt of that map.

/** What an engine knows of an attempt that has come to its end. */
export interface Ending extends Pick<Outcome, 'error' | 'evidence'> {
  /** What the attempt was working on, if it crashed while it was traced. */
  trace?: Trace | undefined;
  /** The map whose output it could not read. */
  lostMap?: string | undefined;
  /** Whether the engine cannot run the task again. */
  last?: boolean;
}

export interface Ruling<E> extends Pick<AttemptEnded, 'attempt' | 'state' | 'error' | 'killedFor' | 'evidence'> {
  task: PlannedTask;
  /** Absent if the attempt is still running, and must be stopped, or had won before. */
  ending?: E | undefined;
}

export interface BoardRules extends RetryRules {
  /** Whether the engine can stop one attempt. A cluster does that by itself, and tells of it. */
  kills: boolean;
}

interface Task<E> {
  plan: PlannedTask;
  retries: RetryPolicy;
  running: Set<string>;
  held: [attempt: string, ending: E][];
  winner?: string | undefined;
  /** The neighbours whose splits must meet with this one's. */
  previous?: Task<E> | undefined;
  next?: Task<E> | undefined;
  /** Where its records end. That stays known if the winner's output is lost. */
  spanEnd?: number | undefined;
  failedShuffles: number;
}

type Decision = Pick<AttemptEnded, 'state' | 'error' | 'killedFor' | 'evidence'>;

export class TaskBoard<E extends Ending = Ending> {
  /** Why the job has failed. From then on nothing more is judged. */
  failure: Failure | undefined;
  readonly #tasks = new Map<string, Task<E>>();
  readonly #reducers: Task<E>[] = [];
  /** The tasks without a winner. */
  readonly #open: Record<Phase, Set<Task<E>>> = { map: new Set(), reduce: new Set() };
  /** The attempts that are running or held. */
  readonly #attempts = new Map<string, { task: Task<E>; spanStart?: number }>();
  #rulings: Ruling<E>[] = [];

  /** The maps come in input order. */
  constructor(
    plans: readonly PlannedTask[],
    private readonly rules: BoardRules,
  ) {
    let previous: Task<E> | undefined;
    for (const plan of plans) {
      const retries = new RetryPolicy(rules, plan.phase);
      const task: Task<E> = { plan, retries, running: new Set(), held: [], failedShuffles: 0 };
      if (plan.guessesStart) [task.previous, previous!.next] = [previous, task];
      if (plan.phase === 'reduce') this.#reducers.push(task);
      this.#tasks.set(plan.id, task);
      previous = task;
    }
    // A file that cannot be cut goes first, so that the job does not end waiting for it.
    const weight = ({ plan: { split } }: Task<E>): number => (split?.[0]?.unsplittable ? split[0].end : 0);
    for (const task of [...this.#tasks.values()].sort((a, b) => weight(b) - weight(a)))
      this.#open[task.plan.phase].add(task);
  }

  /** The phase whose tasks can run; undefined once every task has a winner. */
  get phase(): Phase | undefined {
    return (['map', 'reduce'] as const).find((phase) => this.#open[phase].size > 0);
  }

  /** The task that should get the next attempt, if any needs one. */
  nextTask(): PlannedTask | undefined {
    for (const task of this.#open[this.phase ?? 'map'])
      if (!this.failure && task.running.size === 0 && task.held.length === 0) return task.plan;
    return undefined;
  }

  winnerOf({ id }: PlannedTask): string | undefined {
    return this.#tasks.get(id)!.winner;
  }

  /** What the task's next attempt must know of those before it. */
  assignment({ id }: PlannedTask): Assignment {
    const { retries, previous, failedShuffles } = this.#tasks.get(id)!;
    return { ...retries.lessons, firstRecord: previous?.spanEnd, failedShuffles };
  }

  /** The error of a held attempt that the engine cannot follow with another. */
  get heldError(): Failure | undefined {
    return [...this.#tasks.values()].flatMap(({ held }) => held).find(([, { last }]) => last)?.[1].error;
  }

  started({ id }: PlannedTask, attempt: string): void {
    const task = this.#tasks.get(id)!;
    task.running.add(attempt);
    this.#attempts.set(attempt, { task });
  }

  /** A running map has found where it takes its first record to start. */
  announced(attempt: string, spanStart: number): Ruling<E>[] {
    const known = this.#attempts.get(attempt)!;
    known.spanStart = spanStart;
    return this.#judgeFrom(known.task);
  }

  ended(attempt: string, ending: E): Ruling<E>[] {
    const { task } = this.#attempts.get(attempt)!;
    task.running.delete(attempt);
    task.held.push([attempt, ending]);
    // Whatever becomes of this one, a copy that began at the same place has nothing to add.
    if (!ending.error) this.#kill(task, 'outrun');
    const rulings = this.#judgeFrom(task);
    if (!this.#attempts.has(attempt)) return rulings;
    return [...rulings, { task: task.plan, attempt, ending, state: 'WAITING', error: ending.error }];
  }

  /** Something other than the board has killed an attempt. */
  preempted(attempt: string, ending: E): Ruling<E>[] {
    this.#rule(this.#attempts.get(attempt)!.task, attempt, { state: 'KILLED' }, ending);
    return this.#rulings.splice(0);
  }

  /** For an engine that cannot run one map again: it has read the split itself, so that later guesses can be judged. */
  spanFound({ id }: PlannedTask, spanEnd: number): Ruling<E>[] {
    const task = this.#tasks.get(id)!;
    task.spanEnd = spanEnd;
    return this.#judgeFrom(task);
  }

  /** Ends all attempts that are running or held. What a held one has done may yet serve a run that resumes this one. */
  stop(): Ruling<E>[] {
    for (const task of new Set([...this.#attempts.values()].map(({ task }) => task)))
      this.#dropAll(task, 'job-ended', { state: 'UNCONFIRMED' });
    return this.#rulings.splice(0);
  }

  /** Takes back everything but where the splits end, for a job that must be submitted anew. */
  restart(): Ruling<E>[] {
    for (const task of this.#tasks.values()) {
      this.#revoke(task, { state: 'KILLED', killedFor: 'job-ended' });
      this.#dropAll(task, 'job-ended');
      task.retries = new RetryPolicy(this.rules, task.plan.phase);
    }
    return this.#rulings.splice(0);
  }

  /** Judges a task, and then those that were waiting for it. */
  #judgeFrom(first: Task<E>): Ruling<E>[] {
    this.#judge(first);
    for (let task = first.next; task && this.#judge(task); ) task = task.next;
    if (first.plan.phase === 'map' && this.#open.map.size === 0) for (const task of this.#reducers) this.#judge(task);
    return this.#rulings.splice(0);
  }

  /** Returns whether it has judged an ending. */
  #judge(task: Task<E>): boolean {
    const trueStart = task.previous?.spanEnd;
    const inDoubt = (): boolean =>
      task.plan.phase === 'map' ? task.previous !== undefined && trueStart === undefined : this.#open.map.size > 0;
    const startedWrong = (attempt: string): boolean =>
      trueStart !== undefined && (this.#attempts.get(attempt)!.spanStart ?? trueStart) !== trueStart;
    this.#kill(task, 'wrong-start', startedWrong);
    const heldBefore = task.held.length;
    while (task.held.length > 0 && !inDoubt() && !this.failure) {
      const [attempt, ending] = task.held.shift()!;
      if (startedWrong(attempt)) this.#rule(task, attempt, { state: 'KILLED', killedFor: 'wrong-start' }, ending);
      else if (ending.lostMap) this.#lose(task, attempt, ending);
      else if (ending.error) this.#fail(task, attempt, ending);
      else this.#win(task, attempt, ending);
    }
    return task.held.length < heldBefore;
  }

  #win(task: Task<E>, attempt: string, ending: E): void {
    // A cluster runs a map again by itself if it has lost the output.
    this.#revoke(task, { state: 'KILLED' });
    task.winner = attempt;
    task.spanEnd = ending.evidence?.span?.end;
    this.#open[task.plan.phase].delete(task);
    this.#rule(task, attempt, { state: 'SUCCEEDED', evidence: ending.evidence }, ending);
  }

  #fail(task: Task<E>, attempt: string, ending: E): void {
    const { trace, last, evidence } = ending;
    const wasTraced = task.retries.lessons.tracing;
    const goesOn = task.retries.failed(ending.error!, trace) && !last;
    const error = wasTraced ? ending.error! : task.retries.withRecordUnknown(ending.error!, goesOn);
    // The last attempt's rejects and samples stay, to show how the job came to fail.
    this.#rule(
      task,
      attempt,
      { state: 'FAILED', error, evidence: goesOn || task.winner ? undefined : evidence },
      ending,
    );
    if (!goesOn) this.failure = task.retries.withSkipHint(error);
  }

  #lose(reducer: Task<E>, attempt: string, ending: E): void {
    const map = this.#tasks.get(ending.lostMap!)!;
    const error: Failure = {
      ...ending.error!,
      code: 'LOST_MAP_OUTPUT',
      source: undefined,
      place: undefined,
      attempt: map.winner,
    };
    reducer.failedShuffles++;
    this.#rule(reducer, attempt, { state: 'KILLED', killedFor: 'lost-input' }, ending);
    for (const task of this.#reducers) {
      this.#dropAll(task, 'lost-input');
      this.#revoke(task, { state: 'KILLED', killedFor: 'lost-input' });
    }
    this.#revoke(map, { state: 'FAILED', error });
    if (!map.retries.failed(error)) this.failure = error;
  }

  #revoke(task: Task<E>, decision: Decision): void {
    if (task.winner === undefined) return;
    this.#rule(task, task.winner, decision);
    task.winner = undefined;
    this.#open[task.plan.phase].add(task);
  }

  #kill(task: Task<E>, killedFor: Decision['killedFor'], which: (attempt: string) => boolean = () => true): void {
    if (!this.rules.kills) return;
    for (const attempt of [...task.running].filter(which)) this.#rule(task, attempt, { state: 'KILLED', killedFor });
  }

  /** `ifDone` is for an attempt that is held, and has ended without an error. */
  #dropAll(task: Task<E>, killedFor: Decision['killedFor'], ifDone?: Decision): void {
    const killed: Decision = { state: 'KILLED', killedFor };
    for (const attempt of [...task.running]) this.#rule(task, attempt, killed);
    for (const [attempt, ending] of task.held.splice(0))
      this.#rule(task, attempt, (!ending.error && ifDone) || killed, ending);
  }

  #rule(task: Task<E>, attempt: string, decision: Decision, ending?: E): void {
    task.running.delete(attempt);
    this.#attempts.delete(attempt);
    this.#rulings.push({ task: task.plan, attempt, ending, ...decision });
  }
}
