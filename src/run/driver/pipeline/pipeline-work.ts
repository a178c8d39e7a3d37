import { usageError } from '../../../base/errors/maptally-error.js';
import { childOf, isUrl } from '../../../base/files/paths.js';
import { SETTINGS } from '../../../base/settings/settings.js';
import { assertKnownCounters, parseCheck } from '../../../tracker/analysis/checks/index.js';
import { clearQuarantine } from '../../../tracker/quarantine/quarantine.js';
import { accountOf, findingsOf } from '../../../tracker/report/pipeline-account.js';
import { withPresentAdvice } from '../../../tracker/report/story.js';
import { LEFT_WORK_WARNING } from '../../engines/process-failures.js';
import { conductInWorker } from '../../engines/workers/conduct-in-worker.js';
import type { Publication } from '../../job/conductor.js';
import { UNNAMED } from '../../job/job.js';
import { withDefaults } from '../../job/params.js';
import type { JobProgram } from '../../modules/program.js';
import { declaredIn } from '../declared-params.js';
import { assertFewEnoughFiles, assertHasRecords } from '../judge-totals.js';
import { newKeptName } from '../resume/journal.js';
import type { RunContext, StartStep } from '../run-context.js';
import type { Work } from '../work.js';
import type { PipelineStep } from './pipeline-step.js';
import { layOut } from './step-data.js';
import { StepFiles } from './step-files.js';
import { StepRunner } from './step-runner.js';

function refuseMistakes({ request, loaded }: RunContext): void {
  if (request.settings.reducers !== undefined)
    throw usageError(
      `A pipeline takes no --reducers and no ${SETTINGS.reducers.property}.`,
      'Give reducers to the step that needs them.',
    );
  if (UNNAMED in request.input && Object.keys(request.input).length > 1)
    throw usageError('A pipeline takes its inputs either all by name, or all without one.');
  for (const { checks, declared } of Object.values(loaded.description.steps!))
    for (const check of checks) assertKnownCounters(parseCheck(check), declared);
}

/** A pipeline's `run` function decides in a worker which steps to run, and each of those is a run of its own. */
export function pipelineWork(context: RunContext & { startStep: StartStep }): Work {
  const { request, workspace, loaded, inputs, output, journal, recorder, report } = context;
  const { pool, systems, scratch, rejectsFolder, stepsHome, onEnd } = workspace;
  const { params: declaredParams = {} } = loaded.description;
  refuseMistakes(context);
  const params = withDefaults(request.params, declaredParams);
  report.params = params;
  report.warnings.push(...inputs.warningsFor(context));
  const stepsFolder = journal?.request.places.steps ?? childOf(stepsHome ?? scratch, newKeptName());
  if (!journal) onEnd(async () => (await systems.fileSystemOf(stepsFolder)).remove(stepsFolder));

  let runner: StepRunner | undefined;
  let publications: Publication[] = [];
  let log: string | undefined;
  const warnings = new Set<string>();
  const steps = (): PipelineStep[] => runner?.steps ?? [];
  onEnd(async () => {
    if (isUrl(rejectsFolder) && !steps().some(({ report }) => report?.rejects))
      await (await systems.fileSystemOf(rejectsFolder)).remove(rejectsFolder);
  });
  return {
    async run(watcher) {
      const files = new StepFiles(context, stepsFolder);
      const own = new StepRunner({ ...context, stepsFolder }, watcher, files);
      runner = own;
      watcher.started();
      await (await systems.fileSystemOf(stepsFolder)).makeFolder(stepsFolder, 'private');
      const command = {
        program: loaded.program as JobProgram,
        params,
        declaredParams: declaredIn(loaded.description),
        input: request.input,
        settings: request.settings,
      };
      publications = await conductInWorker(pool, command, {
        step: (call) => own.call(call),
        unneeded: (call) => own.unneeded(call),
        logged: (text) => {
          log = (log ?? '') + text;
        },
      });
      for (const { folder } of publications) files.computed.hide(folder);
      await pool.unlessFailed(Promise.all(publications.map(({ call }) => own.need(own.steps[call]!))));
      await own.stop();
      if (!(await pool.unlessFailed(pool.retire()))) warnings.add(LEFT_WORK_WARNING);
      if (context.appending) {
        files.assertAllRead();
        const fed = own.steps.filter((step) => own.dependsOnInput(step));
        context.appending.steps = [...new Set(fed.map(({ call }) => call.step))];
      }
      await inputs.assertUnchanged();
    },
    async explain(error) {
      const failure = recorder.failureOf(error);
      await runner?.stop(failure);
      return failure;
    },
    facts(ended) {
      for (const { call, report } of steps())
        for (const warning of report?.warnings ?? []) warnings.add(`In the step ${call.step}: ${warning}`);
      const published = publications.map(({ call, output, folder }) => ({
        step: steps()[call]!.id,
        output,
        as: folder,
      }));
      const account = accountOf(steps(), report, { ended, shownPath: (path) => recorder.filter.pathOf(path) });
      return { ...account, countsOnce: true, published, log, warnings: [...warnings] };
    },
    assertHasRecords(target) {
      for (const { sources, report } of steps())
        if (sources.every(({ step, isSideFile }) => !step || isSideFile)) assertHasRecords(report!.counters, target);
    },
    async staged() {
      const { files, folders } = layOut(publications, runner!.writtenBy);
      assertFewEnoughFiles(files.length);
      for (const { call, folder, output: only } of publications)
        context.change?.declare?.(loaded.description.steps![steps()[call]!.call.step]!, folder, only);
      const { updating } = context;
      // An update adopts only those that differ.
      if (updating)
        return { files: files.map((file) => ({ ...file, made: updating.stepParts.get(file.path)!.made })), folders };
      return {
        files: await output.adopt(
          context.appending ? files.map(context.appending.renumbered) : files,
          workspace.systems,
        ),
        folders,
      };
    },
    // The steps have cleared their own, inside this one.
    clearQuarantine: () => clearQuarantine(rejectsFolder),
    findings: (shown) => withPresentAdvice(findingsOf(steps()), shown),
  };
}
