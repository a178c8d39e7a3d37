import { usageError } from '../../base/errors/maptally-error.js';
import { didYouMean } from '../../base/errors/nearest.js';
import { LIMITS } from '../../base/settings/limits.js';
import { SETTINGS } from '../../base/settings/settings.js';
import { parseSkipBudget } from '../../base/settings/skip-budget.js';
import { quote } from '../../base/text/printable.js';
import type { Split } from '../../tracker/report/events.js';
import type { InputFile } from '../../tracker/report/report.js';
import type { JobDescription, JobSpec, JoinSource, Places } from '../attempt/spec.js';
import type { StepPlan } from '../engines/engine.js';
import { planTasks } from '../engines/plan-tasks.js';
import { describeInWorker } from '../engines/workers/describe-in-worker.js';
import { inputOf } from '../formats/find-format.js';
import type { Format } from '../formats/format.js';
import { UNNAMED } from '../job/job.js';
import { withDefaults } from '../job/params.js';
import { factsOf, type Program, type ProgramSource } from '../modules/program.js';
import { reducersOf } from '../phases/describe-job.js';
import { MOST_SOURCES } from '../phases/reduce/pair-source.js';
import type { Precedent } from './append/precedent.js';
import type { Inputs } from './inputs.js';
import { planSplits, tooManySplits } from './plan-splits.js';
import { needsInput, type RunRequest } from './run-options.js';
import type { Workspace } from './workspace.js';

/** A job as a worker has described it. */
export interface LoadedJob {
  program: Program;
  codeHash: string;
  description: JobDescription;
  /** For each input that only earlier steps have written, the formats of their outputs. */
  writers?: Readonly<Record<string, readonly Format[] | undefined>>;
}

export async function buildAndDescribe(
  source: ProgramSource,
  request: RunRequest,
  { scratch, signal, pool }: Workspace,
): Promise<LoadedJob> {
  const { program, codeHash } = await source.build(scratch, { optimize: request.settings.optimize });
  signal.throwIfAborted();
  return { program, codeHash, description: await describeInWorker(pool, program, request) };
}

/** Has a say in which splits an input is made of. */
export interface SplitPlanner extends Pick<Precedent, 'agree'> {
  splitsOf(input: string, cut: (files: InputFile[]) => Promise<Split[]>): Promise<Split[]>;
}

export interface StepRequest extends Pick<RunRequest, 'params' | 'settings' | 'skip'> {
  id: string;
  name: string;
  places: Places;
  limitOf?: ((input: string) => number | undefined) | undefined;
  precedent?: Precedent | undefined;
  planner?: SplitPlanner | undefined;
}

/** What all attempts of a job share. */
export function jobSpecOf(
  { program, description }: Omit<LoadedJob, 'codeHash'>,
  { params, settings, skip }: Pick<StepRequest, 'params' | 'settings' | 'skip'>,
  { sideFiles, copies }: Pick<JobSpec, 'sideFiles' | 'copies'>,
): JobSpec {
  const { params: declaredParams = {}, combines } = description;
  return {
    ...{ program, declaredParams, combines, sideFiles, copies, sources: [] },
    params: withDefaults(params, declaredParams),
    reducers: reducersOf(description, settings.reducers),
    gzipOutput: settings.compressOutput,
    skip: parseSkipBudget(skip ?? description.skip),
  };
}

export async function planStep(loaded: LoadedJob, inputs: Inputs, request: StepRequest): Promise<StepPlan> {
  const { id, name, settings, places, planner } = request;
  const { description } = loaded;
  const job = jobSpecOf(loaded, request, inputs);
  const splits: Split[] = [];
  for (const [input, format] of Object.entries(description.inputs)) {
    const surveyed = await inputs.preflight(
      input,
      format,
      () => factsOf(loaded.program).texts,
      planner ?? request.precedent,
    );
    const writers = loaded.writers?.[input];
    const agreement = surveyed ?? (writers && inputOf(format).agreeWithWriters?.(writers));
    if (agreement !== undefined) job.agreements = { ...job.agreements, [input]: agreement };
    const limit = request.limitOf?.(input);
    if (limit) job.recordLimits = { ...job.recordLimits, [input]: limit };
    const cut = (files: InputFile[]): Promise<Split[]> =>
      planSplits(files, {
        asOne: limit !== undefined,
        settings,
        format,
        leastSplits: description.leastSplits,
        linesPerSplit: description.linesPerSplit,
        prefersLarge: description.combines && job.params[SETTINGS.splitMaxBytes.property] === undefined,
        open: (file) => inputs.open(file),
      });
    const own = await (planner?.splitsOf(input, cut) ?? cut(inputs.filesOf(input)));
    for (const piece of own.flatMap(({ split }) => split))
      if (inputs.pinned.has(piece.file)) piece.version = inputs.pinned.get(piece.file);
    for (const split of own) splits.push({ ...split, input: input || undefined });
  }
  return { id, name, description, settings, places, ...withTasks(id, job, description, splits) };
}

/** The tasks of these splits. A join also gets the list of their files. */
export function withTasks(
  id: string,
  job: JobSpec,
  { joins, inputs }: JobDescription,
  splits: Split[],
): Pick<StepPlan, 'job' | 'tasks'> {
  if (splits.length > LIMITS.splits) throw tooManySplits();
  const sources: JoinSource[] = [];
  const numbered = splits.map((split) => {
    if (!joins) return split;
    const { byRow } = inputOf(inputs[split.input!]!);
    const { input, alreadyCounted, kept } = split;
    const firstSource = split.firstSource ?? sources.length - Number(split.split[0]!.start > 0);
    for (const [at, { file, start, end, version, fileBytes = end }] of split.split.entries()) {
      if (start > 0) Object.assign(sources[firstSource]!, { fileBytes, seeks: !byRow });
      else
        sources[firstSource + at] = {
          input: input!,
          file,
          fileBytes,
          version,
          byRow,
          alreadyCounted,
          isGone: kept?.isGone,
        };
    }
    if (sources.length > MOST_SOURCES) throw tooManySplits();
    return { ...split, firstSource };
  });
  // No pair has the number of a file that an update has taken out.
  const unused = { input: Object.keys(inputs)[0]!, file: '', fileBytes: 0 };
  return {
    job: { ...job, sources: Array.from(sources, (source) => source ?? unused) },
    tasks: planTasks(id, numbered, job.reducers),
  };
}

/** Refuses inputs that are not those of the job. `how` says how to give one by name. */
export function assertInputsMatch(
  given: readonly string[],
  { inputs }: JobDescription,
  how: (name: string) => string,
): void {
  const wanted = Object.keys(inputs);
  const [unknown, missing] = [
    given.find((name) => !wanted.includes(name)),
    wanted.find((name) => !given.includes(name)),
  ];
  if (unknown === UNNAMED)
    throw usageError(`The job has named inputs: ${wanted.join(', ')}.`, `Give each as ${how(wanted[0]!)}.`);
  if (unknown !== undefined && wanted[0] === UNNAMED)
    throw usageError('The job has one input, which has no name.', 'Give it without one.');
  if (unknown !== undefined) throw usageError(`The job has no input ${quote(unknown)}.`, didYouMean(unknown, wanted));
  if (missing === UNNAMED) throw needsInput(missing);
  if (missing !== undefined)
    throw usageError(`The job's input ${quote(missing)} was not given.`, `Add ${how(missing)}.`);
}
