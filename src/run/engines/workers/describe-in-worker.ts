import type { Params, Settings } from '../../../base/settings/settings.js';
import { FailureError } from '../../../tracker/report/failure.js';
import type { JobDescription } from '../../attempt/spec.js';
import { type Program, staysOffline } from '../../modules/program.js';
import { timedOut } from '../process-failures.js';
import type { WorkerPool } from './worker-pool.js';

/** Loading a job may take this long whatever the task timeout, which can be shorter than a process takes to start. */
const LEAST_LOAD_MS = 10_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const patienceOf = ({ timeoutMs }: Settings): number =>
  Math.min(Math.max(timeoutMs || LONGEST_TIMER_MS, LEAST_LOAD_MS), LONGEST_TIMER_MS);

/** Loads a job away from the driver, which never runs its code, and says what it needs. */
export function describeInWorker(
  pool: WorkerPool,
  program: Program,
  { params, settings }: { params: Params; settings: Settings },
): Promise<JobDescription> {
  const patienceMs = patienceOf(settings);
  const timer = setTimeout(() => pool.fail(timedOut(patienceMs, program)), patienceMs);
  if (program.kind === 'job' && program.keepsState) pool.startSpares();
  const described = new Promise<JobDescription>((resolve) => {
    const worker = pool.take(
      { heapMegabytes: settings.mapHeapMegabytes, isOffline: staysOffline(program) },
      {
        message: (message) => {
          if (message.type === 'fault') pool.fail(new FailureError(message.failure));
          if (message.type !== 'described') return;
          if (message.spent) {
            // No hook will close what the job's files opened here.
            worker.kill();
            pool.replace(worker);
          } else pool.release(worker);
          resolve(message.description);
        },
        died: pool.fail,
      },
    );
    worker.send({ type: 'describe', program, params });
  });
  return pool.unlessFailed(described).finally(() => clearTimeout(timer));
}
