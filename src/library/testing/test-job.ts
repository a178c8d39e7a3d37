import { tmpdir } from 'node:os';
import { Counters } from '../../base/counters/counters.js';
import { isObject } from '../../base/data/field-rules.js';
import { isPlainObject } from '../../base/data/values.js';
import { assertKnownOptions } from '../../base/errors/nearest.js';
import { removeFolder } from '../../base/files/owned-folder.js';
import { createScratch } from '../../base/files/scratch.js';
import { SETTINGS } from '../../base/settings/settings.js';
import { type Job, UNNAMED } from '../../run/job/job.js';
import { isPipeline, type Pipeline } from '../../run/job/pipeline.js';
import { type TestJobOptions, type TestJobResult, tryAllWays } from './all-ways.js';
import { Harness, type TestInput } from './harness.js';
import { subjectsOf, unload } from './subject.js';
import { tryPipeline } from './test-pipeline.js';

async function testIn(
  folder: string,
  given: Job | Pipeline | string | URL,
  options: TestJobOptions,
): Promise<TestJobResult> {
  assertKnownOptions(options, ['input', 'params', 'files', 'reducers', 'skip', 'dependsOnSplits']);
  const subjects = await subjectsOf(given, folder, {
    optimize: String(options.params?.[SETTINGS.optimize.property]) !== 'false',
    isOneSplit: options.dependsOnSplits === true,
  });
  const { input: one = {} } = options;
  const input = (isObject(one) && isPlainObject(one) ? one : { [UNNAMED]: one }) as Record<string, TestInput>;
  if (isPipeline(await subjects().load().finally(unload))) return tryPipeline(subjects, { ...options, input }, folder);
  const {
    files: _,
    tasks: __,
    counters,
    ...result
  } = await tryAllWays(await Harness.setUp(subjects(), options, folder), input, options);
  return { ...result, counters: new Counters(counters, true), steps: {} };
}

/** A process runs one attempt at a time. */
let lastTest: Promise<unknown> = Promise.resolve();

/**
 * Runs a job in this process on input given in memory: as one split and as many, and with its combiner running never,
 * once and repeatedly. Throws if the results differ. Given the job's file, and not its definition, module-level
 * variables start fresh in every task, as they do in a real run. A pipeline's steps are each tried in that way.
 */
export function testJob(job: Job | Pipeline | string | URL, options: TestJobOptions): Promise<TestJobResult> {
  const test = lastTest.then(async () => {
    const folder = createScratch(tmpdir());
    try {
      return await testIn(folder, job, options);
    } finally {
      removeFolder(folder);
    }
  });
  lastTest = test.catch(() => {});
  return test;
}
