import { usageError } from '../../base/errors/maptally-error.js';
import { LIMITS } from '../../base/settings/limits.js';
import type { ResumeRequest } from '../../run/driver/resume/journal.js';
import { jobSource } from '../../run/modules/bundler/job-source.js';
import type { History } from '../../tracker/history/history.js';
import { KeptWork } from '../../tracker/history/kept-work.js';
import { resumeCommand, TO_FILL_IN } from '../../tracker/report/aftermath.js';
import type { Report } from '../../tracker/report/report.js';
import { endingOf } from '../../tracker/report/story.js';
import { openHistory } from './open-history.js';
import { type ConsoleFlags, runOnConsole } from './run.js';

export interface ResumeFlags extends ConsoleFlags {
  D?: Record<string, string>;
  workers?: number;
  skip?: string;
}

/** The last run of the story. A step stands for its pipeline. */
function runToResume(history: History, reference: string): Report {
  const report = history.resolve(reference);
  const other = report.partOf ?? report.resumedAs?.id;
  return other ? runToResume(history, other) : report;
}

export async function resume(reference: string, { D = {}, workers, skip, ...flags }: ResumeFlags): Promise<void> {
  const history = await openHistory();
  const { id, state, kept, overtakenBy } = runToResume(history, reference);
  history.close();
  if (state === 'SUCCEEDED') throw usageError(`${id} has succeeded, so there is nothing to resume.`);
  await KeptWork.tend(history.home);
  const work = kept && KeptWork.open<ResumeRequest>(kept.folder);
  if (!work) {
    throw usageError(
      `${id} cannot be resumed. Work is kept ${history.shared ? 'only on the machine that ran it, ' : ''}for ${LIMITS.keptDays} days, until a later run with the same output ends, or until maptally prune. Nothing is kept of a run that was refused, read standard input, or was a Streaming job.`,
      overtakenBy ? `The job was started again as ${overtakenBy.id}, which ${endingOf(overtakenBy)}.` : 'Run it again.',
    );
  }
  if (work.runningAs)
    throw usageError(`${work.runningAs} is still running.`, `Wait for it, or stop it: maptally kill ${work.runningAs}`);
  const { file, cwd, options, hiddenParams } = work.request;
  const missing = hiddenParams.filter((name) => !Object.hasOwn(D, name) || D[name] === TO_FILL_IN);
  if (missing.length > 0)
    throw usageError(
      'Hidden -D values are not stored, so they must be given again.',
      `Fill them in: ${resumeCommand(id, hiddenParams)}`,
    );
  // The home may be given by a relative path.
  if (!history.shared) process.env.MAPTALLY_HOME = history.home;
  process.chdir(cwd);
  const changed = {
    params: { ...options.params, ...D },
    workers: workers ?? options.workers,
    skip: skip ?? options.skip,
  };
  await runOnConsole(jobSource(file), { ...options, ...changed }, flags, { resumed: { id, work } });
}
