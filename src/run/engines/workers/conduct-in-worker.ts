import type { CounterTable } from '../../../base/counters/counter-table.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import type { Settings } from '../../../base/settings/settings.js';
import { readableDuration } from '../../../base/text/units.js';
import { FailureError } from '../../../tracker/report/failure.js';
import type { Publication, StepCall } from '../../job/conductor.js';
import { staysOffline } from '../../modules/program.js';
import { patienceOf } from './describe-in-worker.js';
import type { Command } from './protocol.js';
import type { WorkerPool } from './worker-pool.js';

export interface PipelineListener {
  /** If it rejects, so does the pipeline, whose code never hears of it. */
  step(call: StepCall): Promise<CounterTable>;
  unneeded(call: number): void;
  logged(text: string): void;
}

const idleTooLong = (milliseconds: number): MaptallyError =>
  new MaptallyError(
    'TIMED_OUT',
    `The pipeline's run neither called a step nor returned for ${readableDuration(milliseconds)}.`,
    {
      advice: 'Look for an endless loop or a promise that never settles, or raise mapreduce.task.timeout.',
    },
  );

/** Runs a pipeline's `run` function away from the driver, which never runs its code. */
export function conductInWorker(
  pool: WorkerPool,
  { settings, ...command }: Omit<Extract<Command, { type: 'conduct' }>, 'type'> & { settings: Settings },
  listener: PipelineListener,
): Promise<Publication[]> {
  const patienceMs = patienceOf(settings);
  let running = 0;
  const timer = setTimeout(() => running === 0 && pool.fail(idleTooLong(patienceMs)), patienceMs);
  const runStep = async (call: StepCall): Promise<void> => {
    running++;
    worker.send({ type: 'step-done', call: call.call, counters: await listener.step(call) });
    running--;
    timer.refresh();
  };
  let conducted = (_publications: Publication[]): void => {};
  const worker = pool.take(
    { heapMegabytes: settings.mapHeapMegabytes, isOffline: staysOffline(command.program) },
    {
      message: (message) => {
        if (message.type === 'step') runStep(message.call).catch(pool.fail);
        else if (message.type === 'unneeded') for (const call of message.calls) listener.unneeded(call);
        else if (message.type === 'log') listener.logged(message.text);
        else if (message.type === 'fault') pool.fail(new FailureError(message.failure));
        else if (message.type === 'conducted') conducted(message.publications);
      },
      died: pool.fail,
    },
  );
  worker.send({ type: 'conduct', ...command });
  const ended = new Promise<Publication[]>((resolve) => {
    conducted = resolve;
  });
  return pool.unlessFailed(ended).finally(() => {
    clearTimeout(timer);
    worker.kill();
  });
}
