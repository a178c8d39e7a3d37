import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MaptallyError, usageError } from '../../base/errors/maptally-error.js';
import { decodeFrame, encodeFrame, type Field, framesAfter } from './frame.js';

/** The build puts the jar beside every module. */
const SHIM_JAR = fileURLToPath(new URL('./maptally-shim.jar', import.meta.url));
const GREETING = 'maptally client ready\n';
const KEPT_LOG_CHARACTERS = 1500;
/** A client retries an unreachable cluster for many minutes, and nobody should wait that long for a run to end. */
const ENDING_PATIENCE_MS = 30_000;
const KINIT =
  'Run kinit. For a long job, get a ticket that lasts or can be renewed, or run kinit again before it expires.';

/** The requests that Client.java answers. */
type Verb =
  | ('get' | 'set' | 'ride-out-outages')
  | ('home' | 'qualify' | 'stat' | 'list' | 'read' | 'load' | 'sync')
  | ('upload' | 'download' | 'pack' | 'mkdirs' | 'rename' | 'remove' | 'remove-at-exit' | 'keep')
  | ('chown' | 'chmod' | 'getfacl' | 'setfacl')
  | ('submit' | 'poll' | 'kill');

function hadoopCommand(): string {
  const { PATH = '', HADOOP_HOME } = process.env;
  const folders = [...PATH.split(delimiter).filter(Boolean), ...(HADOOP_HOME ? [join(HADOOP_HOME, 'bin')] : [])];
  const command = folders.map((folder) => join(folder, 'hadoop')).find((path) => existsSync(path));
  if (command) return command;
  throw usageError(
    `There is no Hadoop client: the command hadoop is not on PATH${HADOOP_HOME ? ` or in ${folders.at(-1)}` : ''}.`,
    "Put your cluster's client on PATH, or set HADOOP_HOME.",
  );
}

/** The user's own Hadoop client, with the shim in it. One JVM serves a whole run, and ends by `close`. */
export class HadoopClient {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #waiting = new Map<string, OpenRequest>();
  readonly #exited: Promise<void>;
  #requests = 0;
  #log = '';
  #ended: MaptallyError | undefined;

  constructor() {
    // On Linux, Java spells the names of files as the locale says, and that of a cron job knows only ASCII.
    const env = process.platform === 'linux' ? { ...process.env, LC_ALL: 'C.UTF-8' } : process.env;
    // In a group of its own, it survives Ctrl-C and can still kill the job.
    const child = spawn(hadoopCommand(), ['jar', SHIM_JAR, 'maptally.Client'], { detached: true, env });
    this.#child = child;
    // A write to a dead client fails, and its log says why.
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text: string) => this.#note(text));
    child.on('error', ({ message }) => this.#note(message));
    const closed = new Promise((resolve) => child.on('close', resolve));
    this.#exited = Promise.allSettled([this.#receive(), closed]).then(() => this.#end());
  }

  /** `purpose` finishes the sentence "Cannot …" if the request fails. */
  call(purpose: string, verb: Verb, fields: readonly Field[] = []): Promise<Buffer[]> {
    if (this.#ended) return Promise.reject(this.#ended);
    const id = String(this.#requests++);
    this.#child.stdin.write(encodeFrame([id, verb, ...fields]));
    return new Promise((resolve, reject) => this.#waiting.set(id, { purpose, resolve, reject }));
  }

  /** Values of Hadoop's configuration; empty where there is none. */
  async properties(names: readonly string[]): Promise<Record<string, string>> {
    const values = await this.call("read Hadoop's configuration", 'get', names);
    return Object.fromEntries(names.map((name, index) => [name, String(values[index]).trim()]));
  }

  async configure(properties: Readonly<Record<string, string | number>>): Promise<void> {
    await this.call('configure Hadoop', 'set', Object.entries(properties).flat());
  }

  /** From now on, this client and its job wait for a NameNode that is out of reach. */
  async rideOutOutages(): Promise<void> {
    await this.call('configure Hadoop', 'ride-out-outages');
  }

  get hasEnded(): boolean {
    return this.#ended !== undefined;
  }

  /** The last line that the client has logged. */
  get lastWords(): string {
    return this.#log.trim().split('\n').at(-1)!;
  }

  /** Gives the client a limited time from now for all that it still has to do. */
  hurry(): void {
    const kill = (): void => void (this.#ended || process.kill(-this.#child.pid!, 'SIGKILL'));
    setTimeout(kill, ENDING_PATIENCE_MS).unref();
  }

  /** The client kills its job, if that still runs, and removes its temporary folders. */
  close(): Promise<void> {
    this.#child.stdin.end();
    this.hurry();
    return this.#exited;
  }

  async #receive(): Promise<void> {
    for await (const frame of framesAfter(GREETING, this.#child.stdout)) {
      const [status, content, id] = decodeFrame(frame);
      const { purpose, resolve, reject } = this.#waiting.get(String(id))!;
      this.#waiting.delete(String(id));
      if (String(status) === 'ok') resolve(decodeFrame(content!));
      else if (String(status) === 'no-ticket')
        reject(new MaptallyError('NO_TICKET', String(content), { advice: KINIT }));
      else reject(new MaptallyError('IO_FAILED', `Cannot ${purpose}: ${String(content).replace(/\.?\s*$/, '.')}`));
    }
  }

  #note(text: string): void {
    this.#log = (this.#log + text).slice(-KEPT_LOG_CHARACTERS);
  }

  #end(): void {
    const log = this.#log.trim() && ` It said:\n${this.#log.trim()}`;
    this.#ended = new MaptallyError('IO_FAILED', `The Hadoop client has ended.${log}`, {
      advice: 'Check that "hadoop fs -ls" and "mapred job -list" work.',
    });
    for (const { reject } of this.#waiting.values()) reject(this.#ended);
  }
}

interface OpenRequest {
  purpose: string;
  resolve(fields: Buffer[]): void;
  reject(error: Error): void;
}
