import { setImmediate } from 'node:timers/promises';
import type { Params } from '../../base/settings/settings.js';
import type { AttemptHost } from '../attempt/attempt.js';
import { Attempt } from '../attempt/attempt.js';
import { describeFailure } from '../attempt/describe-failure.js';
import { LeftWork } from '../attempt/left-work/left-work.js';
import { Masker } from '../attempt/masker.js';
import type { AttemptSpec, JobDescription, Outcome } from '../attempt/spec.js';
import type { Job } from '../job/job.js';
import type { JobProgram, Program } from '../modules/program.js';
import { describeJob } from '../phases/describe-job.js';
import { runJobTask } from '../phases/job-program.js';
import type { SortedFile } from '../shuffle/spilling/sorted-file.js';
import { DamagedFile } from '../shuffle/spilling/sorted-file.js';

export interface ProgramHost extends AttemptHost {
  load(program: JobProgram): Promise<Job>;
  /** Rejects if work that the job did not await goes wrong. The attempt then ends without waiting for its own. */
  readonly strayError?: Promise<never>;
  /** Hears of the error that has ended the attempt, as it was thrown. */
  threw?(error: unknown): void;
}

/** Loaded on demand, so that other jobs start no slower for it. */
const streaming = () => import('../streaming/streaming-task.js');

export async function describeProgram(
  program: Program,
  params: Params,
  load: ProgramHost['load'],
): Promise<JobDescription> {
  return program.kind === 'job' ? describeJob(await load(program)) : (await streaming()).describeStreaming(params);
}

async function runTask(attempt: Attempt, loading: Promise<Job> | undefined): Promise<SortedFile | undefined> {
  const { program, task } = attempt.spec;
  if (task.kept) return (await import('./carry-pairs.js')).carryPairs(attempt, task.kept.pairs!);
  return program.kind === 'job'
    ? runJobTask(attempt, await loading!)
    : (await streaming()).runStreamingTask(attempt, program);
}

/** The whole life of an attempt, on every engine. It never rejects. */
export async function runAttempt(spec: AttemptSpec, host: ProgramHost): Promise<Outcome> {
  const { program } = spec;
  const unlessStray = <T>(work: Promise<T>): Promise<T> =>
    Promise.race(host.strayError ? [work, host.strayError] : [work]);
  const runsJob = program.kind === 'job' && !spec.task.kept;
  // Of a definition that `testJob` got without its file, nothing is known.
  const leftWork =
    runsJob && (program.opensHandles || !program.file) ? new LeftWork(program, spec.task.phase) : undefined;
  const load = (job: JobProgram): Promise<Job> => leftWork?.during('file', () => host.load(job)) ?? host.load(job);
  const loading = runsJob ? unlessStray(load(program)) : undefined;
  const attempt = new Attempt(spec, host, new Masker(spec, await loading?.catch(() => undefined)));
  attempt.leftWork = leftWork;
  let sorted: SortedFile | undefined;
  try {
    sorted = await unlessStray(runTask(attempt, loading));
    // Promises that the job forgot to await get their turn while they can still fail the attempt.
    await unlessStray(leftWork?.end(attempt) ?? setImmediate());
  } catch (error) {
    attempt.fail(error);
  }
  leftWork?.close();
  const counters = await attempt.end(sorted);
  const { fatal, evidence, masker, files } = attempt;
  if (!fatal)
    return { counters, evidence: { ...evidence, outputFiles: files.outputs.length }, files: files.outputs, sorted };
  host.threw?.(fatal.error);
  const error = { ...describeFailure(fatal.error, { program, masker, place: fatal.place }), attempt: spec.id };
  return { counters, evidence, error, damagedFile: fatal.error instanceof DamagedFile ? fatal.error.path : undefined };
}
