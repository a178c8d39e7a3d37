import { constants } from 'node:os';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { NODE_VERSIONS, WRONG_NODE_STATUS } from '../../../base/settings/node-version.js';
import { parseExactJson } from '../../../base/text/exact-json.js';
import { textsOf } from '../../../hadoop/client/frame.js';
import { toFailure } from '../../../tracker/report/failure.js';
import type { Failure } from '../../../tracker/report/report.js';
import type { Outcome, Trace } from '../../attempt/spec.js';
import { parseTrace } from '../../attempt/trace-file.js';
import { abruptExit } from '../abrupt-exit.js';
import { EXIT_ADVICE, outOfMemory, timedOut } from '../process-failures.js';

// NodeTask.java leaves a frame for each attempt, unless its whole container is killed:
//   the outcome as JSON | or how Node.js died: "timeout MS" or its exit status | the start of its span | its trace |
//   what it printed past the console | its log | the sum of the checksums of what it shuffled

/** The shell's exit statuses for a command that it cannot run. */
const NOT_EXECUTABLE = 126;
const NOT_FOUND = 127;
/** From a Node.js so old that it does not know our flags. */
const BAD_OPTION = 9;
/** From glibc's loader, if a library is older than the program needs. */
const LOADER_FAILED = '1';
/** Java gives the status of a killed process as this plus the signal's number. */
const SIGNALLED = 128;
const MEMORY_ADVICE = 'If it lacked memory, raise mapreduce.map.memory.mb or mapreduce.reduce.memory.mb.';

/** What Node.js says of an attempt that it has brought to an end. */
export interface ContainerOutcome extends Omit<Outcome, 'sorted'> {
  status?: string | undefined;
  /** Whether the job left a timer or a connection behind. */
  leftWork?: boolean;
}

export interface AttemptNote extends ContainerOutcome {
  spanStart?: number | undefined;
  trace?: Trace | undefined;
  log?: string;
  /** What bypassed the console. It may hold hidden -D values. */
  rawOutput?: string;
  shuffleSum?: bigint;
}

function deathOf(ending: string, output: string): MaptallyError {
  const [status, timeoutMs] = ending.split(' ');
  if (status === 'timeout') return timedOut(Number(timeoutMs), { kind: 'job' });
  const lacked =
    status === LOADER_FAILED
      ? /version `((?:GLIBC|GLIBCXX|CXXABI)_[\d.]+)' not found \(required by /.exec(output)
      : null;
  if (lacked) {
    return new MaptallyError(
      'NO_NODE',
      `A node of the cluster cannot run Node.js, since its system lacks ${lacked[1]}.`,
      {
        advice:
          'Official builds of Node.js need glibc 2.28. Ship one that is built for an older system, with -D maptally.node.archive=FILE.',
      },
    );
  }
  // A job can exit with these statuses too, but then neither the shell nor the loader has spoken.
  if (
    [NOT_EXECUTABLE, NOT_FOUND, WRONG_NODE_STATUS, BAD_OPTION].includes(Number(status)) &&
    /^sh: |^maptally needs |loading shared|: bad option: /m.test(output)
  ) {
    const cause = output.trim().split('\n').at(-1);
    return new MaptallyError('NO_NODE', `A node of the cluster cannot run Node.js (${cause}).`, {
      advice: `The nodes need ${NODE_VERSIONS}. Give its path with -D maptally.node.path=PATH, or ship it with -D maptally.node.archive=FILE.`,
    });
  }
  const signal = Object.entries(constants.signals).find(([, number]) => SIGNALLED + number === Number(status))?.[0];
  const [how, advice] = signal
    ? [`was killed by ${signal}`, MEMORY_ADVICE]
    : [`exited with code ${status}`, EXIT_ADVICE];
  return (
    abruptExit(output) ?? outOfMemory(output) ?? new MaptallyError('WORKER_DIED', `The worker ${how}.`, { advice })
  );
}

/** A note that is missing, or was cut short by a kill, says nothing. */
export function readNote(bytes: Buffer): AttemptNote {
  if (bytes.length < 4 || bytes.readInt32BE() !== bytes.length - 4) return {};
  const [outcome, ending = '', spanStart, traceText = '', rawOutput = '', log, sum = ''] = textsOf(bytes);
  const common = { spanStart: spanStart ? Number(spanStart) : undefined, log, rawOutput, shuffleSum: BigInt(sum) };
  if (outcome) return { ...common, ...(parseExactJson(outcome) as ContainerOutcome) };
  const trace = parseTrace(traceText);
  return {
    ...common,
    trace,
    error: { ...toFailure(deathOf(ending, rawOutput)), stack: undefined, place: trace?.place },
  };
}

/** For an attempt that failed with no word from Node.js. */
export function containerFailure(diagnostics: string): Failure {
  const lines = diagnostics.split('\n').map((line) => line.replace(/^\[[\d :.-]+\]/, '').trim());
  const cause = lines.filter((line) => line && !/^(at |\.\.\. \d+ more)/.test(line)).slice(0, 3);
  const advice = /beyond .*memory limit/i.test(diagnostics)
    ? MEMORY_ADVICE
    : "Its logs, under the job's tracking URL, may say more.";
  return {
    code: 'WORKER_DIED',
    message: `The container failed. ${cause.join(' ')}`.trim(),
    advice,
    stack: diagnostics,
  };
}

/** Whether a container failed for want of a daemon, as when its NodeManager cannot fetch its files from HDFS. */
export const tellsOfOutage = (diagnostics: string): boolean =>
  /\b(Connect|ConnectTimeout|NoRouteToHost|SafeMode)Exception\b|Connection refused|is in safe mode/.test(diagnostics);
