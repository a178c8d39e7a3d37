import { Worker } from 'node:worker_threads';
import { BEAT_DUE } from './heartbeat.js';

const TICK_MS = 50;

// It runs on a thread of its own, so it works however long the job's code blocks the main one.
const TICKER = `
const { workerData: { beatDue, parent } } = require('node:worker_threads');
const never = new Int32Array(new SharedArrayBuffer(4));
const isOrphan = () => {
  if (process.platform !== 'win32') return process.ppid !== parent;
  try { return !process.kill(parent, 0); } catch { return true; }
};
while (!isOrphan()) {
  Atomics.wait(never, 0, 0, ${TICK_MS});
  Atomics.store(beatDue, 0, 1);
}
try { process.kill(-process.pid, 'SIGKILL'); } catch { process.kill(process.pid, 'SIGKILL'); }
`;

/** Sets BEAT_DUE on every tick. If the process `parent` dies, this one is killed with all that it started. */
export function startTicker(parent: number): void {
  // A thread would otherwise reserve hundreds of megabytes for code, which counts against a container on YARN.
  const resourceLimits = { codeRangeSizeMb: 16 };
  new Worker(TICKER, {
    eval: true,
    workerData: { beatDue: BEAT_DUE, parent },
    execArgv: [],
    env: {},
    resourceLimits,
  }).unref();
}
