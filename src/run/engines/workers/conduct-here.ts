import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { CounterTable } from '../../../base/counters/counter-table.js';
import { LeftWork } from '../../attempt/left-work/left-work.js';
import { Conductor } from '../../job/conductor.js';
import type { AttemptProcess } from './attempt-process.js';
import type { Command, Message } from './protocol.js';

// A worker's side of running a pipeline's `run` function.

const waiting = new Map<number, (counters: CounterTable) => void>();

export async function obey(
  command: Extract<Command, { type: 'conduct' | 'step-done' }>,
  host: AttemptProcess,
  send: (message: Message) => void,
): Promise<void> {
  if (command.type === 'step-done') {
    waiting.get(command.call)!(command.counters);
    return void waiting.delete(command.call);
  }
  // Only the garbage collector can prove that ordinary code will never use a result again.
  setFlagsFromString('--expose-gc');
  const collectGarbage: () => void = runInNewContext('gc');
  await host.withPipeline(command, async (pipeline) => {
    const conductor: Conductor = new Conductor(pipeline, async (call) => {
      send({ type: 'step', call });
      const done = new Promise<CounterTable>((resolve) => waiting.set(call.call, resolve));
      await setImmediate();
      collectGarbage();
      send({ type: 'unneeded', calls: conductor.takeUnreachable() });
      return done;
    });
    const publications = await new LeftWork(command.program).conduct(conductor, command);
    return () => send({ type: 'conducted', publications });
  });
}
