import type { Engine, StepPlan } from '../engines/engine.js';
import { fingerprintOf, versionOf, versionsOf } from './fingerprint.js';
import { assertInputsMatch, jobSpecOf, planStep } from './plan-step.js';
import { RememberedTasks } from './resume/remembered-tasks.js';
import type { RunContext } from './run-context.js';
import { Step } from './step.js';
import { jobWork, type Work } from './work.js';

function memoryOf(plan: StepPlan, { journal, loaded, inputs, report }: RunContext): RememberedTasks | undefined {
  if (!journal) return undefined;
  const { program, params, sideFiles, copies, sources, ...decisive } = plan.job;
  const versions = new Map(inputs.listed.map((file) => [file.path, versionOf(file)]));
  const { temporary, besideOutput } = journal.request.places;
  return new RememberedTasks(journal, plan, {
    fingerprint: fingerprintOf(loaded, params, decisive, Object.keys(sideFiles), versionsOf(inputs.side.listed)),
    versionOf: (file) => versions.get(file),
    nearParts: report.partOf ? temporary : besideOutput,
  });
}

export async function prepareJob(context: RunContext): Promise<Work> {
  const { request, workspace, loaded, inputs, output, report, limitOf, precedent, updating } = context;
  const { id, engine, pool, scratch, rejectsFolder } = workspace;
  const { description } = loaded;
  assertInputsMatch(Object.keys(request.input), description, (name) =>
    report.partOf ? `input: { ${name}: … }` : `-i ${name}=PATH`,
  );
  const places = { scratch, rejects: rejectsFolder, staging: updating ? output.drafts : output.staging };
  const update =
    updating &&
    (await (
      await import('./update/job-update.js')
    ).JobUpdate.of({ ...context, updating }, jobSpecOf(loaded, request, inputs)));
  const plan = await planStep(loaded, inputs, {
    ...request,
    id,
    name: report.name,
    places,
    limitOf,
    precedent,
    planner: update,
  });
  plan.job.keepsResults = update && true;
  plan.job.firstPart = context.appending?.firstPart;
  plan.job.hasTextPartitions = precedent?.hasTextPartitions;
  report.params = plan.job.params;
  report.job!.skip = plan.job.skip && String(request.skip ?? description.skip);
  report.warnings.push(...engine.review(plan), ...(description.warnings ?? []), ...inputs.warningsFor(context));
  // On a cluster, the pool has done its work.
  if (request.engine !== 'local') await pool.stop(new Error('The job has been described.'));
  const workOn = (runner: Engine): Work => jobWork(new Step(plan, runner, inputs), memoryOf(plan, context));
  return update ? update.work(plan, workOn) : workOn(engine);
}
