import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { declareOnlyCountersOf } from '../../base/counters/define-counters.js';
import { loadProgram } from '../../run/attempt/load-program.js';
import { membersIn } from '../../run/code/facts/texts.js';
import { Syntax } from '../../run/code/syntax.js';
import { inputsOf, type Job } from '../../run/job/job.js';
import { isPipeline, type Pipeline } from '../../run/job/pipeline.js';
import { definitionIn } from '../../run/job/validate-job.js';
import { bundleJob } from '../../run/modules/bundler/bundle-job.js';
import { jobFileAt } from '../../run/modules/bundler/job-source.js';
import { takeDefinition } from '../../run/modules/loader/load-job.js';
import { ModuleWork } from '../../run/modules/loader/module-work.js';
import { NodeLoader } from '../../run/modules/loader/node-loader.js';
import type { BundleOptions } from '../../run/modules/program.js';
import { factsFileOf, type JobProgram } from '../../run/modules/program.js';
import { factsOfDefinition } from './definition-facts.js';

/** What is under test. Each load must be followed by `unload`. */
export interface Subject<Loaded> {
  program: JobProgram;
  load(): Promise<Loaded>;
}

/** What the loads of a job's file have opened, since the last `unload`. */
const opened: ModuleWork[] = [];

function loadAnew(program: JobProgram): Promise<Job | Pipeline> {
  const load = (): Promise<Job | Pipeline> => loadProgram(program, { newModules: true });
  if (!program.opensHandles) return load();
  opened.push(new ModuleWork());
  return opened.at(-1)!.during(load);
}

const jobsIn = (given: Job | Pipeline): Job[] => (isPipeline(given) ? Object.values(given.steps) : [given]);

/** A definition has no file, but its functions know their own text. */
function codeOf(given: Job | Pipeline): Syntax[] {
  const inputs = jobsIn(given).flatMap((job) => Object.values(inputsOf(job)));
  const parts: unknown[] = [
    ...new Set([given, ...jobsIn(given)].flatMap((each) => Object.values(each))),
    ...inputs.flatMap(({ map, format }) => [map, format.schema?.['~standard'].validate]),
  ];
  return [...new Set(parts)].flatMap((part) => (typeof part === 'function' && Syntax.ofFunction(String(part))) || []);
}

async function subjectsOfDefinition(given: Job | Pipeline, folder: string, isOneSplit: boolean): Promise<Subjects> {
  const whole: JobProgram = { kind: 'job', bundle: join(folder, 'none'), file: '' };
  // It refuses what is no job, before anything else looks into it.
  definitionIn(given, undefined);
  const code = codeOf(given);
  const facts = await factsOfDefinition(given, { jobs: jobsIn(given), code, isOneSplit });
  writeFileSync(factsFileOf(whole), JSON.stringify(facts));
  const members = new Set(code.flatMap(membersIn));
  return <Loaded>(step?: string) => ({
    program: { ...whole, step },
    async load() {
      declareOnlyCountersOf(jobsIn(given), members);
      return takeDefinition(given, step) as Loaded;
    },
  });
}

/** Leaves the test's process as it was, and free to end. */
export function unload(): void {
  NodeLoader.close();
  for (const work of opened.splice(0)) work.excuse();
}

/** Gives the whole of what a file or a definition holds or, by its name, one step of a pipeline. */
export type Subjects = <Loaded extends Job | Pipeline>(step?: string) => Subject<Loaded>;

export async function subjectsOf(
  given: Job | Pipeline | string | URL,
  folder: string,
  { isOneSplit, ...options }: BundleOptions & { isOneSplit: boolean },
): Promise<Subjects> {
  if (typeof given !== 'string' && !(given instanceof URL)) return subjectsOfDefinition(given, folder, isOneSplit);
  const { program: whole } = await bundleJob(jobFileAt(given), folder, options);
  return <Loaded>(step?: string) => {
    const program = { ...whole, step };
    return { program, load: async () => (await loadAnew(program)) as Loaded };
  };
}
