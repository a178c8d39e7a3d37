import { messageOf } from '../../base/errors/maptally-error.js';
import type { OutsideRead } from '../../base/files/outside-reads.js';
import type { RunEvent } from '../../tracker/report/events.js';
import { toFailure } from '../../tracker/report/failure.js';
import type { Failure } from '../../tracker/report/report.js';
import { RunState } from '../../tracker/report/run-state.js';
import { formatOfTask } from '../attempt/spec.js';
import type { Engine, StepPlan, TaskMemory } from '../engines/engine.js';
import type { OutputFile } from '../files/publishing/output.js';
import { diskShelf } from './disk-shelf.js';
import type { Inputs } from './inputs.js';
import { assertFewEnoughFiles, assertSound, assertWithinCount } from './judge-totals.js';
import { MapsJudge } from './maps-judge.js';

/** What a step needs of its input beside the tasks' reading. */
export type StepInputs = Pick<Inputs, 'assertUnchanged' | 'countLines'>;

/** One job of a run, from its first task to totals that can be judged. It publishes nothing. */
export class Step {
  readonly state: RunState;
  readonly #reads = new Map<string, OutsideRead>();

  constructor(
    readonly plan: StepPlan,
    private readonly engine: Engine,
    private readonly inputs?: StepInputs,
  ) {
    this.state = new RunState(plan.description.declared, plan.places.rejects, diskShelf(plan.places.scratch));
  }

  /** All that the code of its winners has read by itself. */
  get reads(): OutsideRead[] {
    return [...this.#reads.values()];
  }

  /** Resolves to the winners' files. If it rejects, call `explain`. */
  async run(listener?: (event: RunEvent) => void, memory?: TaskMemory): Promise<OutputFile[]> {
    const { plan, state } = this;
    let fileCount = 0;
    const maps = new MapsJudge(plan, this.engine);
    const files = await this.engine.run(
      plan,
      (event) => {
        state.apply(event);
        listener?.(event);
        maps.hear(event);
        if (event.type !== 'attempt-ended' || event.state !== 'SUCCEEDED') return;
        for (const read of event.evidence?.reads ?? [])
          this.#reads.set(`${read.kind} ${read.state} ${read.name}`, read);
        assertWithinCount(state.committed, plan.job.skip);
        fileCount += event.evidence?.outputFiles ?? 0;
        assertFewEnoughFiles(fileCount);
      },
      memory,
    );
    await this.inputs?.assertUnchanged();
    assertSound(state, plan.job.skip);
    return files;
  }

  /** Stops the step's work, and tells the true cause of an error, with its line. */
  async explain(error: unknown): Promise<Failure> {
    const { inputs, state } = this;
    await this.engine.stop(error as Error).catch((cause: unknown) => state.warnings.push(cleanupWarning(cause)));
    const failure = toFailure(error);
    if (!inputs || failure.code === 'KILLED') return state.locate(failure);
    try {
      // A file that changes under a task can make it fail in any way, so that cause comes first.
      await inputs.assertUnchanged();
      for (const lines of state.uncountedLines())
        lines.counted(await inputs.countLines(lines, formatOfTask(this.plan.description, lines)));
    } catch (cause) {
      if (toFailure(cause).code === 'INPUT_CHANGED') return toFailure(cause);
    }
    return state.locate(failure);
  }
}

export const cleanupWarning = (error: unknown): string => `Some of the run's files may be left. ${messageOf(error)}`;
