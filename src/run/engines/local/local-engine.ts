import type { Settings } from '../../../base/settings/settings.js';
import { unusedSettingWarnings } from '../../../base/settings/settings.js';
import type { RunEvent } from '../../../tracker/report/events.js';
import type { OutputFile } from '../../files/publishing/output.js';
import type { Engine, Inspection, StepPlan, TaskMemory } from '../engine.js';
import { LEFT_WORK_WARNING } from '../process-failures.js';
import { refuseIgnoredSettings } from '../settings-of-hadoop.js';
import type { WorkerPool } from '../workers/worker-pool.js';
import { Scheduler } from './scheduler.js';

/** The embedded engine: worker processes on this machine. */
export class LocalEngine implements Engine {
  #scheduler: Scheduler | undefined;
  readonly #stopped = new AbortController();

  constructor(
    private readonly pool: WorkerPool,
    private readonly settings: Settings,
    private readonly workers: number,
  ) {}

  /** Starts more workers early if the input is too large for an uber job. */
  expect(inputBytes: number): void {
    const { uberMaxBytes, splitMaxBytes, mapHeapMegabytes } = this.settings;
    if (inputBytes > uberMaxBytes)
      this.pool.warm(Math.min(this.workers, Math.ceil(inputBytes / splitMaxBytes)), mapHeapMegabytes);
  }

  review({ job, description }: StepPlan): string[] {
    if (job.program.kind === 'job') refuseIgnoredSettings(job.params);
    return unusedSettingWarnings(job.params, description.ownSettings);
  }

  async run(plan: StepPlan, tell: (event: RunEvent) => void, memory?: TaskMemory): Promise<OutputFile[]> {
    const { pool, workers } = this;
    await pool.unlessFailed(Promise.resolve());
    this.#scheduler = new Scheduler({ plan, pool, workers, tell, memory });
    const files = await pool.unlessFailed(this.#scheduler.run());
    if (!(await pool.unlessFailed(pool.retire()))) tell({ type: 'warning', text: LEFT_WORK_WARNING });
    // Temporary files go on being removed while the output is published.
    await pool.unlessFailed(this.#scheduler.disk.written());
    return files;
  }

  inspectMapOutput(inspection: Inspection): void {
    this.#scheduler!.inspection = (files) => inspection(files, this.#stopped.signal);
  }

  async stop(reason: Error): Promise<void> {
    this.#stopped.abort(reason);
    this.#scheduler?.halt();
    await this.pool.stop(reason);
    await this.#scheduler?.disk.settled();
  }
}
