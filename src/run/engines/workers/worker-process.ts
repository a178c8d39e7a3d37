import { type ChildProcess, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { abruptExit } from '../abrupt-exit.js';
import { EXIT_ADVICE, outOfMemory } from '../process-failures.js';
import { WORKER_FLAGS } from './compiler-patience.js';
import {
  COMMANDS_DESCRIPTOR,
  type Command,
  encodeFrame,
  frameDecoder,
  MESSAGES_DESCRIPTOR,
  type Message,
} from './protocol.js';

/** The build puts every module and the worker's entry into one folder. */
const WORKER_SCRIPT = fileURLToPath(new URL('./worker.cjs', import.meta.url));
const KEPT_OUTPUT_CHARACTERS = 16 * 1024;
/** How long the last messages of a dead worker may take, if a process that it started holds its pipes open. */
const LAST_MESSAGES_MS = 200;

export interface WorkerListener {
  message(message: Message): void;
  /** Never called after `kill`. */
  died(error: MaptallyError): void;
}

export interface WorkerKind {
  heapMegabytes?: number | undefined;
  /** Whether it opens no connections. It is then spared the extra certificates, which can triple the start of Node.js. */
  isOffline?: boolean | undefined;
}

/** One worker, as the driver sees it. It leads a process group, so that what a job starts ends with it. */
export class WorkerProcess {
  listener: WorkerListener | undefined;
  /** Whether it has been given a command. */
  used = false;
  /** Whether the job's code has come to its end there, so that only the runtime has yet to go. */
  hasRetired = false;
  readonly exited: Promise<void>;
  /** Resolves once it has retired or exited. */
  readonly done: Promise<void>;
  readonly #child: ChildProcess;
  #alive = true;
  /** What bypassed the console: the runtime's last words, and the output of processes that the job started. */
  #output = '';

  constructor(readonly kind: WorkerKind) {
    const { heapMegabytes, isOffline } = kind;
    // This flag makes Node.js compile its own modules anew, which takes a third of a worker's start.
    const flags = heapMegabytes === undefined ? [] : [`--max-old-space-size=${heapMegabytes}`];
    const child = spawn(process.execPath, [...WORKER_FLAGS, ...flags, WORKER_SCRIPT, String(process.pid)], {
      stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
      detached: process.platform !== 'win32',
      windowsHide: true,
      env: isOffline ? { ...process.env, NODE_EXTRA_CA_CERTS: undefined } : process.env,
    });
    this.#child = child;
    // A write to a dead worker fails, and its exit says why.
    for (const pipe of child.stdio ?? []) pipe?.on('error', () => {});
    const retired = new Promise<void>((resolve) => {
      (child.stdio?.[MESSAGES_DESCRIPTOR] as Readable | undefined)?.on(
        'data',
        frameDecoder<Message>((message) => {
          if (message.type !== 'retired') return this.listener?.message(message);
          this.hasRetired = true;
          resolve();
        }),
      );
    });
    for (const pipe of [child.stdout, child.stderr]) {
      pipe?.setEncoding('utf8').on('data', (text: string) => {
        this.#output = (this.#output + text).slice(-KEPT_OUTPUT_CHARACTERS);
      });
    }
    this.exited = this.#watch();
    this.done = Promise.race([retired, this.exited]);
  }

  get alive(): boolean {
    return this.#alive;
  }

  send(command: Command): void {
    this.used = true;
    (this.#child.stdio?.[COMMANDS_DESCRIPTOR] as Writable | undefined)?.write(encodeFrame(command));
  }

  takeOutput(): string {
    const output = this.#output;
    this.#output = '';
    return output;
  }

  kill(): void {
    this.listener = undefined;
    if (this.#alive) this.#killGroup();
    this.#alive = false;
  }

  #killGroup(): void {
    try {
      process.kill(-this.#child.pid!, 'SIGKILL');
    } catch {
      this.#child.kill('SIGKILL');
    }
  }

  async #watch(): Promise<void> {
    const child = this.#child;
    const ending = await new Promise<string>((resolve) => {
      child.on('error', (error) => resolve(`could not be started: ${error.message}`));
      child.on('exit', (code, signal) => {
        const ending = signal ? `was killed by ${signal}` : `exited with code ${code}`;
        this.#killGroup();
        const timer = setTimeout(resolve, LAST_MESSAGES_MS, ending);
        child.on('close', () => {
          clearTimeout(timer);
          resolve(ending);
        });
      });
    });
    this.#alive = false;
    for (const pipe of child.stdio ?? []) pipe?.destroy();
    this.listener?.died(this.#deathError(ending));
  }

  #deathError(ending: string): MaptallyError {
    const advice = ending.startsWith('exited')
      ? EXIT_ADVICE
      : 'If the system did that for lack of memory, use fewer --workers.';
    return (
      abruptExit(this.#output) ??
      outOfMemory(this.#output) ??
      new MaptallyError('WORKER_DIED', `The worker ${ending}.`, { advice })
    );
  }
}
