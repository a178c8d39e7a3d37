import { declaredCounters } from '../counters/define-counters.js';
import { encodingNamed } from '../formats/encoding.js';
import { builtInKind } from '../job/aggregates.js';
import { lines } from '../job/formats.js';
import type { Job } from '../job/job.js';
import type { JobDescription } from './spec.js';

/** Call it right after the job was loaded, while its counters are the declared ones. */
export async function describeJob(job: Job): Promise<JobDescription> {
  const input = job.input ?? lines();
  await encodingNamed(input.encoding);
  return {
    name: job.name,
    input,
    gzipOutput: job.output?.gzip ?? false,
    reducers: job.reducers ?? (job.reduce ? 1 : 0),
    combines: job.combine !== undefined || typeof job.reduce === 'object',
    usesTable: builtInKind(job.reduce) !== undefined,
    masks: job.mask !== undefined,
    checks: job.checks ?? [],
    skip: job.skip,
    declared: declaredCounters(),
  };
}
