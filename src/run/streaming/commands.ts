import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { MaptallyError, messageOf } from '../../base/errors/maptally-error.js';
import { pointTo } from '../../base/files/local-file-system.js';
import { writeFailure } from '../../base/files/local-files.js';
import type { Params } from '../../base/settings/settings.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { quote, shorten } from '../../base/text/printable.js';
import { environmentOf, PROPERTY } from '../../hadoop/streaming-properties.js';
import type { Attempt } from '../attempt/attempt.js';
import type { AttemptSpec } from '../attempt/spec.js';
import type { StreamingProgram } from '../modules/program.js';
import { type ByteText, fromByteText } from './options/byte-text.js';
import type { Role, StreamingJob } from './options/streaming-job.js';
import { linesOf } from './pipe-lines.js';
import { Reporter } from './reporter.js';
import { startCommand } from './start-command.js';

const LAST_LINES = 10;
const LAST_LINE_CHARACTERS = 300;
/** `PipeMapRed` buffers this much, and overlooks a broken pipe only on its last flush. */
const MAY_GO_UNREAD_BYTES = 128 * 1024;
const QUIET_EXIT_ADVICE = `If that is no failure, as when grep finds nothing, add -D ${PROPERTY.exitFails}=false.`;

/** One run of a command. */
export interface Exchange {
  input: Iterable<Buffer> | AsyncIterable<Buffer>;
  /** The command's output waits until this has settled. */
  output(lines: ByteText[]): void | Promise<void>;
  /** Properties of this run alone. */
  properties?: Params;
  /** If given, it gets the counter lines, which then count nothing. */
  divertCounters?(line: ByteText): void;
}

function taskProperties({ id, task: { id: taskId, index, phase }, reducers }: AttemptSpec): Params {
  return {
    'mapreduce.job.id': taskId.replace(/^task(.+)_[mr]_\d+$/, 'job$1'),
    'mapreduce.job.reduces': String(reducers),
    'mapreduce.task.id': taskId,
    'mapreduce.task.attempt.id': id,
    'mapreduce.task.partition': String(index),
    'mapreduce.task.ismap': String(phase === 'map'),
  };
}

/** Makes the attempt's working folder, with a link to each of the job's files and a folder for TMPDIR beside it. */
function createWorkingFolder(scratch: string, { filesFolder }: StreamingProgram): { cwd: string; temporary: string } {
  const [cwd, temporary] = [join(scratch, 'work'), join(scratch, 'tmp')];
  try {
    for (const folder of [cwd, temporary]) mkdirSync(folder);
    for (const name of readdirSync(filesFolder)) pointTo(join(filesFolder, name), join(cwd, name));
  } catch (error) {
    throw writeFailure(error, cwd, 'scratch');
  }
  return { cwd, temporary };
}

/** Runs the commands of one attempt. All three pipes move at once, and each waits for its slower end. */
export class Commands {
  readonly reporter: Reporter;
  readonly #folders: { cwd: string; temporary: string };
  readonly #pulse = (): void => this.attempt.pulse();

  constructor(
    private readonly attempt: Attempt,
    program: StreamingProgram,
    private readonly job: StreamingJob,
  ) {
    this.reporter = new Reporter(attempt, job.reporterPrefix);
    this.#folders = createWorkingFolder(attempt.spec.places.scratch, program);
  }

  /** If it throws, the command may still run; it ends with the worker, which a failed attempt always takes along. */
  async run(role: Role, exchange: Exchange): Promise<void> {
    const { spec } = this.attempt;
    const { cwd, temporary } = this.#folders;
    const variables = environmentOf({ ...spec.params, ...taskProperties(spec), ...exchange.properties });
    const child = startCommand(this.job.commands[role]!, {
      cwd,
      env: { ...process.env, ...variables, TMPDIR: temporary },
    });
    const ended = once(child, 'close').catch((cause: unknown) => {
      throw new MaptallyError('JOB_THREW', `The ${role} could not be started: ${messageOf(cause)}.`, { cause });
    });
    const [[code, signal], wasRead, lastLines] = await Promise.all([
      ended,
      this.#feed(child.stdin, exchange),
      this.#readErrors(child.stderr, exchange),
      this.#readOutput(child.stdout, exchange),
    ]);
    const ending = signal ? `was killed by ${signal}` : `exited with code ${code}`;
    if (code !== 0 && this.job.exitFails)
      throw this.#failure(
        role,
        ending,
        lastLines,
        code === 1 && lastLines.length === 0 ? QUIET_EXIT_ADVICE : undefined,
      );
    if (!wasRead) throw this.#failure(role, `${ending} before it had read all its input`, lastLines);
  }

  /** Returns false if the command left more unread than Hadoop puts up with. */
  async #feed(pipe: Writable, { input }: Exchange): Promise<boolean> {
    let [bytes, broken] = [0, false];
    // Each write hears of its own failure.
    pipe.on('error', () => {});
    for await (const block of input) {
      bytes += block.length;
      broken ||= await new Promise<boolean>((done) => pipe.write(block, (error) => done(Boolean(error))));
      if (broken && bytes > MAY_GO_UNREAD_BYTES) return false;
      this.#pulse();
    }
    pipe.end();
    return true;
  }

  async #readOutput(pipe: Readable, exchange: Exchange): Promise<void> {
    for await (const lines of linesOf(pipe, this.#pulse)) {
      this.reporter.inspectOutput(lines);
      await exchange.output(lines);
    }
  }

  /** Returns the last lines that went to the log. */
  async #readErrors(pipe: Readable, { divertCounters }: Exchange): Promise<ByteText[]> {
    const { reporter } = this;
    let last: ByteText[] = [];
    for await (const lines of linesOf(pipe, this.#pulse)) {
      const logged: ByteText[] = [];
      for (const line of lines) {
        if (divertCounters && reporter.isCounterLine(line)) divertCounters(line);
        else if (!reporter.take(line)) logged.push(line);
      }
      if (logged.length === 0) continue;
      // A worker's standard error is the attempt's log.
      process.stderr.write(fromByteText(`${logged.join('\n')}\n`));
      last = [...last, ...logged.slice(-LAST_LINES)].slice(-LAST_LINES);
    }
    return last;
  }

  #failure(role: Role, what: string, lastLines: readonly ByteText[], advice?: string): MaptallyError {
    const shown = lastLines.map((line) => shorten(this.attempt.masker.log(fromByteText(line)), LAST_LINE_CHARACTERS));
    const said = shown.length > 0 ? phrase` Its standard error ends:\n  | ${shown.join('\n  | ')}` : plain('');
    const help = this.#advice(this.job.commands[role]!) ?? advice;
    return new MaptallyError('JOB_THREW', phrase`The ${plain(role)} ${plain(what)}.${said}`, {
      advice: help && plain(help),
    });
  }

  #advice(words: readonly string[]): string | undefined {
    const unshipped = words.slice(1).find((word) => existsSync(word) && !existsSync(resolve(this.#folders.cwd, word)));
    if (unshipped) return `A command runs in a folder of its own, as on a cluster. Add -files ${quote(unshipped)}.`;
    if (!words.some((word) => /^(?:\|\|?|&&|;|\d?[<>].*)$/.test(word))) return undefined;
    return `As on Hadoop, no shell reads the command. For pipes and redirection, write "sh -c '…'".`;
  }
}
