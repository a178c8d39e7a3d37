import type { Job } from '../job/job.js';
import type { Pipeline } from '../job/pipeline.js';
import { loadJob } from '../modules/loader/load-job.js';
import type { JobProgram } from '../modules/program.js';
import { jobError } from './job-error.js';

/** It gives a pipeline only if the program names none of its steps. */
export function loadProgram<Loaded extends Job | Pipeline = Job>(
  program: JobProgram,
  options?: { newModules: boolean },
): Promise<Loaded> {
  const loading = loadJob(program, options) as Promise<Loaded>;
  return loading.catch((error: unknown) => Promise.reject(jobError(error, "The job's file")));
}
