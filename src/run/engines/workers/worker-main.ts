import { writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { AttemptProcess } from './attempt-process.js';
import {
  COMMANDS_DESCRIPTOR,
  type Command,
  encodeFrame,
  frameDecoder,
  MESSAGES_DESCRIPTOR,
  type Message,
} from './protocol.js';

/** The driver has died. The ticker would notice too, but this process might end first and leave its children behind. */
function endWithChildren(): void {
  process.kill(process.platform === 'win32' ? process.pid : -process.pid, 'SIGKILL');
}

function send(message: Message): void {
  const frame = encodeFrame(message);
  try {
    for (let sent = 0; sent < frame.length; ) sent += writeSync(MESSAGES_DESCRIPTOR, frame, sent);
  } catch {
    endWithChildren();
  }
}

const job = new AttemptProcess(Number(process.argv[2]), {
  progress: (progress) => send({ type: 'progress', progress }),
  log: (text) => send({ type: 'log', text }),
  fault: (failure) => send({ type: 'fault', failure }),
});

let hearRangesEnded: (() => void) | undefined;

async function obey(command: Command): Promise<void> {
  if (command.type === 'retire') {
    if (job.mayHaveLeftWork) process.once('exit', () => send({ type: 'retired' }));
    else send({ type: 'retired' });
    return void commands.destroy();
  }
  if (command.type === 'conduct' || command.type === 'step-done')
    return (await import('./conduct-here.js')).obey(command, job, send);
  if (command.type === 'ranges-ended') return hearRangesEnded!();
  send({ type: 'began' });
  if (command.type === 'attempt') {
    const rangesEnded = new Promise<void>((resolve) => {
      hearRangesEnded = resolve;
    });
    return send({ type: 'ended', ...(await job.run(command.spec, rangesEnded)) });
  }
  const described = await job.describe(command.program, command.params);
  if (described) send({ type: 'described', ...described });
}

const commands = new Socket({ fd: COMMANDS_DESCRIPTOR, readable: true, writable: false });
commands.on('end', endWithChildren).on('error', endWithChildren);
commands.on(
  'data',
  frameDecoder<Command>((command) => void obey(command)),
);
