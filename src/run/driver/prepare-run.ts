import { usageError } from '../../base/errors/maptally-error.js';
import { liesInside } from '../../base/files/paths.js';
import { loginName } from '../../base/settings/machine.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { assertKnownCounters, type Check, parseCheck } from '../../tracker/analysis/checks/index.js';
import { namesAskedFor } from '../../tracker/report/hiding/stand-ins.js';
import type { InputFile, Report } from '../../tracker/report/report.js';
import type { Lifetime } from '../engines/engine.js';
import { STDIN } from '../files/listing/list-inputs.js';
import { refuseOutputInTable } from '../files/listing/logged-tables.js';
import { openCommitter } from '../files/publishing/open-committer.js';
import type { Committer } from '../files/publishing/output.js';
import { outputHoldsInput } from '../files/publishing/output.js';
import { type BundleOptions, type ProgramSource, staysOffline } from '../modules/program.js';
import { Inputs, listByName } from './inputs.js';
import { withNothingNew } from './nothing-new.js';
import { openChange } from './open-change.js';
import { buildAndDescribe, type LoadedJob } from './plan-step.js';
import { prepareJob } from './prepare-job.js';
import { privacyOf } from './privacy-of.js';
import { discard, type JournalUse, publishedReport } from './resume/journal.js';
import { openJournal } from './resume/open-journal.js';
import type { Nesting, Recording, Relations, RunContext, StartStep } from './run-context.js';
import type { RunRequest } from './run-options.js';
import type { Work } from './work.js';
import type { Workspace } from './workspace.js';
import { openWorkspace } from './workspace.js';

export interface PreparedRun extends Recording {
  work: Work;
  journal: JournalUse | undefined;
  output: Committer;
  change: RunContext['change'];
  checks: Check[];
  isPipeline: boolean;
  summarize: ProgramSource['summarize'];
}

type Found = Pick<RunContext, 'output' | 'inputs' | 'change' | 'appending' | 'updating'>;

/** Claims the output, lists the inputs, and compares them with what the output has taken in. */
async function findFiles(
  request: RunRequest,
  workspace: Workspace,
  { nesting, loaded }: { nesting: Nesting | undefined; loaded(): Promise<LoadedJob> },
): Promise<Found> {
  const { systems, scratch, rejectsFolder, engine, onEnd, signal } = workspace;
  const output = await openCommitter(systems, request.output, {
    overwrite: request.overwrite ?? false,
    change: request.change,
    scratch,
    signal,
  });
  onEnd(() => output.discard());
  if (liesInside(rejectsFolder, output.target)) {
    throw usageError(
      phrase`Rejects would be kept inside the output ${plain(output.target)}, and leak wherever it is sent.`,
      phrase`Give --rejects another folder.`,
    );
  }
  if (!nesting) await refuseOutputInTable(await systems.of(output.target), output.target);
  const canWait = request.append || request.update;
  const listings = nesting?.listings ?? (await listByName(request.input, systems, canWait ? 'leave' : 'refuse'));
  const changing = await openChange({ request, workspace, output }, listings, loaded);
  const inputs = await Inputs.list(request, workspace, listings);
  const inside = inputs.stored.find(
    ({ identity }) => (output.replaces || request.change) && liesInside(identity, output.target),
  );
  if (inside) throw outputHoldsInput(output.target, inside.path);
  if (output.replaces && inputs.files.length === 0 && Object.keys(request.input).length > 0)
    throw usageError('The input has no files, so --overwrite could only replace an output with nothing.');
  await engine.admit?.(inputs.stored);
  engine.expect?.(inputs.bytes);
  return { output, inputs, updating: nesting?.updating, ...changing };
}

/** Does all that can refuse a run before a task starts. If there is nothing to do, it gives the last report. */
export async function prepareRun(
  source: ProgramSource,
  request: RunRequest,
  {
    recorder,
    report,
    nesting,
    resumed,
    trial,
    startStep,
    worker,
    ...lifetime
  }: Lifetime & Recording & Relations & { startStep: StartStep },
): Promise<PreparedRun | Report> {
  // Until the job is known, it declares nothing.
  if (!nesting) recorder.protect({ params: request.params }, {});
  const givenName = request.name ?? request.settings.name;
  Object.assign(report, {
    user: loginName(),
    name: givenName ?? source.file,
    partOf: nesting?.partOf,
    resumes: resumed?.id,
    // If this run is refused, the work is still there to go on from.
    kept: resumed?.work.summary,
  });
  const protect = (loaded: LoadedJob, rejectsFolder: string): void =>
    recorder.protect(privacyOf(request, loaded, source.summarize !== undefined), {
      pipeline: nesting?.filter,
      rejectsFolder,
    });
  if (nesting) protect(nesting.loaded, nesting.rejectsFolder);
  const givenChecks = request.checks.map((check) => parseCheck(check));
  const workspace = await openWorkspace(request, lifetime, { nesting, worker });
  if (trial?.engine) workspace.engine = trial.engine();
  const { systems, rejectsFolder } = workspace;
  const finding = findFiles(request, workspace, { nesting, loaded: async () => loading });
  const building = {
    ...source,
    build: (scratch: string, options?: BundleOptions) =>
      source.build(scratch, options, async () => (await finding).inputs),
  };
  const loading: LoadedJob | Promise<LoadedJob> = nesting?.loaded ?? buildAndDescribe(building, request, workspace);
  const [found, settled] = [Promise.allSettled([finding]), Promise.allSettled([loading])];
  // The database opens once the workers that the input needs are on their way.
  await Promise.race([found, settled]);
  recorder.open();
  const [described] = await settled;
  if (described.status === 'fulfilled') {
    const { codeHash, description } = described.value;
    const declaredGroups = [...new Set(description.declared.map(({ group }) => group))];
    report.name = givenName ?? description.name ?? source.file;
    report.job = { file: source.file, codeHash, combines: description.combines, declaredGroups };
    // It is a pipeline even if no step comes to run.
    if (description.steps) Object.assign(report, { steps: [], countsOnce: true });
    if (!nesting) protect(described.value, rejectsFolder);
  }
  // Standard input may take hours to end, and the run must be listed meanwhile.
  if (Object.values(request.input).flat().includes(STDIN)) recorder.start(recorder.shown(report), false);
  await found;
  // Opening the output has finished what a dead driver had half published.
  const published = resumed && (await publishedReport(resumed.work, systems));
  if (published) {
    const whole: Report = { ...published, state: 'SUCCEEDED', final: true, finishedAt: Date.now(), kept: undefined };
    recorder.store(whole);
    await discard(resumed!.work, systems);
    return { ...whole, warnings: [...whole.warnings, `${whole.id} had published its output before its driver died.`] };
  }
  const { output, inputs, change, appending, updating } = await finding;
  const loaded = await loading;
  const { description } = loaded;
  const precedent = nesting?.precedent ?? appending?.precedentFor();
  const asReported = (file: InputFile): InputFile => {
    const known = precedent?.checksumOf(file.path) ?? inputs.pinned.get(file.path);
    const own = nesting?.withOrigins(file) ?? file;
    return known && !own.madeFrom ? { ...own, checksum: recorder.storableChecksum(known) } : own;
  };
  Object.assign(report, {
    inputs: inputs.files.map(asReported),
    sideFiles: inputs.listedSideFiles.map(asReported),
    intake: appending?.fileIntake,
    output: nesting || source.summarize ? undefined : output.target,
  });

  const checks = [...description.checks.map((check) => parseCheck(check)), ...givenChecks];
  for (const name of namesAskedFor(checks.flatMap(({ counters }) => counters.map(({ query }) => query))))
    recorder.filter.askedNames.add(name);
  for (const check of checks) assertKnownCounters(check, description.declared, Object.keys(description.steps ?? {}));
  recorder.admit(report, output.target);
  await recorder.recall(report, source.file, change?.runs);
  if (recorder.problem && checks.some(({ usesDrift }) => usesDrift)) throw recorder.problem;
  report.warnings.push(...(change?.warnings ?? []));
  await appending?.admit(description, { isHarmless: staysOffline(loaded.program) });
  if (appending && inputs.files.length === 0) {
    await appending.keepWhatWasLearnt();
    return recorder.finish(withNothingNew(report, description, { request, checks, fedSteps: appending.steps }));
  }
  const [exhausted] = description.joins || description.steps ? (appending?.exhausted ?? []) : [];
  if (exhausted) {
    throw usageError(
      `The input ${exhausted} has no new files, so with --append the new records of the others would meet nothing.`,
      'Give data that every run needs as a side file or, in a pipeline, by its path.',
    );
  }
  const limitOf = trial && ((input: string) => (nesting?.fromSteps.includes(input) ? undefined : trial.records));
  const context = {
    ...{ request, workspace, loaded, inputs, output, recorder, report, limitOf },
    ...{ change, appending, updating, precedent, stepLabel: nesting?.label },
  };
  const journal = nesting || trial || source.summarize ? nesting?.journal : openJournal(context, resumed?.work);
  const work = description.steps
    ? (await import('./pipeline/pipeline-work.js')).pipelineWork({ ...context, journal, startStep })
    : await prepareJob({ ...context, journal });
  return {
    ...{ work, output, change, recorder, report, summarize: source.summarize },
    journal: nesting ? journal?.shared : journal,
    checks: trial ? [] : checks,
    isPipeline: description.steps !== undefined,
  };
}
