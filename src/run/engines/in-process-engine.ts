import type { MaptallyError } from '../../base/errors/maptally-error.js';
import type { RunEvent } from '../../tracker/report/events.js';
import { FailureError } from '../../tracker/report/failure.js';
import type { OutputFile } from '../files/publishing/output.js';
import type { Engine, Inspection, StepPlan } from './engine.js';
import { LocalAttempts } from './local-attempts.js';
import type { ProgramHost } from './run-attempt.js';
import { runAttempt } from './run-attempt.js';

/** Runs the tasks one after another in this process, each once. `testJob` uses it. */
export class InProcessEngine implements Engine {
  /** What the job threw, if it has failed. */
  thrown: unknown;
  #inspection: Inspection | undefined;

  constructor(private readonly load: ProgramHost['load']) {}

  review(): string[] {
    return [];
  }

  async run(plan: StepPlan, tell: (event: RunEvent) => void): Promise<OutputFile[]> {
    const attempts = new LocalAttempts(plan, { map: 1, reduce: 1 });
    const late: MaptallyError[] = [];
    const host: ProgramHost = {
      ...{ load: this.load, progress() {}, usedLate: (error) => late.push(error) },
      threw: (error) => {
        this.thrown = error;
      },
    };
    tell({ type: 'planned', tasks: plan.tasks, uber: true });
    for (let task = attempts.board.nextTask(); task; task = attempts.board.nextTask()) {
      const spec = attempts.start(task);
      tell({ type: 'attempt-started', task: task.id, attempt: spec.id, at: Date.now() });
      for (const { task: _, ending, ...ruling } of attempts.ended(spec.id, await runAttempt(spec, host)))
        tell({
          type: 'attempt-ended',
          at: Date.now(),
          counters: ending?.counters,
          hotKey: ending?.evidence?.hotKey,
          ...ruling,
        });
    }
    if (attempts.board.failure) throw new FailureError(attempts.board.failure);
    if (late.length > 0) throw late[0];
    await this.#inspection?.(attempts.made('sorted'));
    return attempts.made('files').flat();
  }

  inspectMapOutput(inspection: Inspection): void {
    this.#inspection = inspection;
  }

  async stop(): Promise<void> {}
}
