import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Phase } from '../../base/counters/counter-table.js';
import { writeFailure } from '../../base/files/local-files.js';
import type { PlannedTask } from '../../tracker/report/events.js';
import { attemptId } from '../../tracker/report/ids.js';
import type { AttemptSpec, Outcome, Trace } from '../attempt/spec.js';
import { segmentOf } from '../shuffle/spilling/sorted-file.js';
import type { Ending, Ruling } from './board/task-board.js';
import { TaskBoard } from './board/task-board.js';
import type { StepPlan } from './engine.js';

/** The attempts of an engine whose maps and reducers share one disk: what each is given, and what the winners made. */
export class LocalAttempts {
  readonly board: TaskBoard<Outcome & Ending>;
  readonly #launched = new Map<PlannedTask, number>();
  readonly #made = new Map<PlannedTask, Pick<Outcome, 'files' | 'sorted'>>();

  constructor(
    private readonly plan: StepPlan,
    mostAttempts: Record<Phase, number>,
  ) {
    this.board = new TaskBoard(plan.tasks, { mostAttempts, job: plan.job, kills: true });
  }

  /** In the order of the tasks. */
  made<Kind extends 'files' | 'sorted'>(kind: Kind): NonNullable<Outcome[Kind]>[] {
    return this.plan.tasks
      .map((task) => this.#made.get(task)?.[kind])
      .filter((made) => made !== undefined && made !== null);
  }

  /** The bytes of each reducer's input, once every map has a winner. */
  get reducerBytes(): number[] {
    const files = this.made('sorted');
    return Array.from({ length: this.plan.job.reducers }, (_, index) =>
      files.map((file) => segmentOf(file, index)).reduce((bytes, { start, end }) => bytes + end - start, 0),
    );
  }

  start(task: PlannedTask): AttemptSpec {
    const { job, places } = this.plan;
    const attempt = this.#launched.get(task) ?? 0;
    const id = attemptId(task.id, attempt);
    const scratch = join(places.scratch, id);
    try {
      mkdirSync(scratch, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw writeFailure(error, scratch, 'scratch');
    }
    this.#launched.set(task, attempt + 1);
    this.board.started(task, id);
    const segments = task.phase === 'reduce' ? this.made('sorted').map((file) => segmentOf(file, task.index)) : [];
    return { ...job, ...this.board.assignment(task), id, task, attempt, places: { ...places, scratch }, segments };
  }

  ended(attempt: string, outcome: Outcome, trace?: Trace): Ruling<Outcome & Ending>[] {
    const lost = outcome.damagedFile && [...this.#made].find(([, { sorted }]) => sorted?.path === outcome.damagedFile);
    const rulings = this.board.ended(attempt, { ...outcome, trace, lostMap: lost ? lost[0].id : undefined });
    // The counters and the samples of all tasks together may not fit in memory.
    for (const { task, state, ending } of rulings)
      if (state === 'SUCCEEDED') this.#made.set(task, { files: ending!.files, sorted: ending!.sorted });
    return rulings;
  }
}
