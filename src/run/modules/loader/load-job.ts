import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { declaredCounters, forgetDeclaredCounters } from '../../../base/counters/define-counters.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { phrase } from '../../../base/text/phrase.js';
import * as api from '../../job/api.js';
import type { Job } from '../../job/job.js';
import type { Pipeline } from '../../job/pipeline.js';
import { definitionIn } from '../../job/validate-job.js';
import type { ProfilePlan } from '../../profile/profile-plan.js';
import { factsOf, type JobProgram, type Program, QUICK, type SeparateFiles } from '../program.js';
import type { Party } from '../state/wording.js';
import { type ShownState, watchState } from './module-state.js';
import { NodeLoader } from './node-loader.js';
import { SHORTCUTS } from './shortcuts/shortcuts.js';

/** The one name through which a bundle reaches the process that runs it. */
export const HOST = '__maptally';

function startsNoJobs(): never {
  throw new MaptallyError('MISUSE', phrase`A job's file cannot start a job, since every task loads it.`, {
    advice: phrase`Call runJob from a file of its own.`,
  });
}

/** What `maptally` is to a job. */
export const HOSTED_API = { ...api, runJob: startsNoJobs, submitJob: startsNoJobs };
// It is none of the exports, but files that Node.js loads can reach nothing else of ours.
Object.defineProperty(HOSTED_API, QUICK, { value: SHORTCUTS });
// All attempts of a worker share these, so none may leave state on them.
for (const exported of Object.values(HOSTED_API)) Object.freeze(exported);

/** Where a file of the job's lies for this process, from its path relative to the job's folder. */
export const placeOf = (path: string, { file, root = '' }: JobProgram): string =>
  join(root, resolve(dirname(file), path));

/** What the bundle of `maptally profile` calls. Other jobs need not load it. */
const profileJob = async (plan: ProfilePlan): Promise<Job> =>
  (await import('../../profile/profile-job.js')).profileJob(plan);

/** A bundle imports only maptally and built-in modules, and does nothing with one of those but call it and read constants. */
function moduleNamed(name: string): object {
  return name === 'maptally' ? HOSTED_API : createRequire(process.execPath)(name);
}

let loads = 0;
let lastLoad: { job: unknown; state?: ShownState } | undefined;

async function runBundle(program: JobProgram): Promise<unknown> {
  // V8 specialises a function to its module's variables only while it has been instantiated once, and it would take
  // the same source for the same function.
  const source = `'use strict';return (async () => {\n${readFileSync(program.bundle, 'utf8')}\n})(); // ${loads}`;
  const meta = (path: string): object => {
    const filename = placeOf(path, program);
    return { url: pathToFileURL(filename).href, filename, dirname: dirname(filename) };
  };
  const host = { module: moduleNamed, meta, profileJob, [QUICK]: SHORTCUTS, job: undefined as unknown };
  await compileFunction(source, [HOST], { filename: program.bundle, lineOffset: -1 })(host);
  lastLoad = host;
  return host.job;
}

async function runFiles(program: JobProgram, loader: NodeLoader): Promise<unknown> {
  const placed = (path: string): string => placeOf(path, program);
  const { files, places }: SeparateFiles = JSON.parse(readFileSync(program.bundle, 'utf8'), (key, value) =>
    key === 'path' ? placed(value) : value,
  );
  const { default: job } = await loader.import(placed(program.entry!), { files, places: places.map(placed) });
  // As in a file that was compiled to CommonJS.
  return Object(job).__esModule ? Object(job).default : job;
}

/**
 * Runs the job's files afresh, so that module-level variables start anew, and returns what it exports. A process that is not
 * the job's alone, and so cannot be replaced, asks for `newModules`.
 */
export async function loadJob(program: JobProgram, { newModules = false } = {}): Promise<Job | Pipeline> {
  lastLoad = undefined;
  forgetDeclaredCounters();
  NodeLoader.close();
  const query = ++loads > 1 || newModules ? `?load=${loads}` : '';
  const loader = program.entry || program.keepsState ? NodeLoader.open(HOSTED_API, query) : undefined;
  const job = await (program.entry ? runFiles(program, loader!) : runBundle(program));
  return takeDefinition(job, program.step);
}

const wholes = new WeakMap<Job | Pipeline, Job | Pipeline>();

/** The part of what a file exports that is this step, or all of it. */
export function takeDefinition(exported: unknown, step: string | undefined): Job | Pipeline {
  const definition = definitionIn(exported, step);
  wholes.set(definition, exported as Job | Pipeline);
  return definition;
}

/** Returns a function that throws if this process has changed state that another one reads. Few jobs need the code for that. */
export async function watchSharedState(
  definition: Job | Pipeline,
  program: Program,
  own: Omit<Party, 'definition'>,
): Promise<() => void> {
  const facts = factsOf(program);
  if (!facts.sharing || program.kind !== 'job') return () => {};
  const { watchSides } = await import('../state/watch-sides.js');
  return watchSides(wholes.get(definition) ?? definition, { ...own, definition: program.step }, facts);
}

/** Returns a test of whether the job that has just been loaded is sure to be still as a new load would make it. */
export function watchLastLoad(): () => boolean {
  const load = lastLoad;
  if (!load?.state) return () => false;
  const [isUnchanged, declared] = [watchState(load.job, load.state), declaredCounters().length];
  return () => load === lastLoad && declaredCounters().length === declared && isUnchanged();
}
