import { stringifyExactJson } from '../../../../base/text/exact-json.js';
import { toFailure } from '../../../../tracker/report/failure.js';
import type { Failure } from '../../../../tracker/report/report.js';
import { failureWithoutData } from '../../../../tracker/report/without-data.js';
import type { JobProgram } from '../../../modules/program.js';
import { AttemptProcess } from '../../workers/attempt-process.js';
import type { ContainerOutcome } from '../attempt-note.js';
import { forDriver } from '../node-reads.js';
import { containerSpec } from './container-spec.js';
import { ProgressReporter } from './progress-reporter.js';
import { receive, request, send, THROUGH_SHIM } from './shim-channel.js';

const LEFT_WORK_MS = 2000;
/** The shim holds a log in memory until the attempt ends. */
const SHIM_LOG_CHARACTERS = 1024 * 1024;

/** Gives work that the job left behind the chance to show itself. Returns whether all of it came to an end. */
function workRunsOut(): Promise<boolean> {
  return new Promise((resolve) => {
    process.once('beforeExit', () => resolve(true));
    setTimeout(resolve, LEFT_WORK_MS, false).unref();
  });
}

/** For Hadoop's own pages, which more people can read than the report: so without the record. */
const problemText = ({ message, source }: Failure): string =>
  source ? `${message} (${source.file}:${source.line}:${source.column})` : message;

/** Runs the one attempt of this process. */
export async function runContainer(): Promise<void> {
  const container = containerSpec(receive());
  const { spec, shipment, rank } = container;
  Object.assign(process.env, shipment.environment);
  const reporter = new ProgressReporter(container);
  let fault: Failure | undefined;
  const job = new AttemptProcess(process.ppid, {
    urls: THROUGH_SHIM,
    progress: (progress) => reporter.report(progress),
    log: (text) => reporter.log(text),
    mostLogCharacters: SHIM_LOG_CHARACTERS,
    fault: (failure) => {
      fault ??= failure;
    },
  });
  // The shim's clock starts with the first message.
  reporter.report({ progress: 0 });

  // As in a worker, a promise that never settles must end in a timeout and not in a quiet exit.
  const keepAlive = setInterval(() => {}, 2 ** 30);
  const { sorted, ...outcome } = (await job.run(spec)).outcome;
  clearInterval(keepAlive);
  if (outcome.evidence?.reads)
    outcome.evidence.reads = forDriver(outcome.evidence.reads, (spec.program as JobProgram).root!);
  const leftWork = !outcome.error && !(await workRunsOut());
  let error = outcome.error ?? fault;
  try {
    if (sorted && !error) request('shuffle', ['shuffle', sorted.path, rank!, ...sorted.ends]);
  } catch (cause) {
    error = toFailure(cause);
  }
  reporter.mirror(outcome.counters!);
  const ending: ContainerOutcome = { ...outcome, error, status: reporter.status, leftWork };
  send([
    'ended',
    stringifyExactJson(ending),
    error ? problemText(shipment.distrust.hidesTexts ? failureWithoutData(error) : error) : '',
  ]);
  // Hadoop measures only live processes, so this one waits for the JVM to end.
  receive();
}
