import { isDeepStrictEqual } from 'node:util';
import { entriesOf } from '../../../base/counters/by-counter.js';
import type { CounterTable } from '../../../base/counters/counter-table.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf } from '../../../base/files/paths.js';
import { plain } from '../../../base/text/phrase.js';
import { diagnose } from '../../../tracker/analysis/findings/index.js';
import { FailureError } from '../../../tracker/report/failure.js';
import { withNames } from '../../../tracker/report/hiding/stand-ins.js';
import { stepFolderName } from '../../../tracker/report/lasting-paths.js';
import { stepReportOf } from '../../../tracker/report/pipeline-account.js';
import type { Failure, InputFile, Report } from '../../../tracker/report/report.js';
import { historyNameOf, stepLabel, whyStopped } from '../../../tracker/report/steps.js';
import type { ListedFile, Listing } from '../../files/listing/list-inputs.js';
import { descendants, SUCCESS_FILE } from '../../files/publishing/output.js';
import type { Format } from '../../formats/format.js';
import type { DataReference, Source, StepCall } from '../../job/conductor.js';
import { UNNAMED } from '../../job/job.js';
import type { JobProgram } from '../../modules/program.js';
import { fingerprintOf, versionsOf } from '../fingerprint.js';
import type { LoadedJob } from '../plan-step.js';
import type { RunContext, StartStep } from '../run-context.js';
import type { RunOptions } from '../run-options.js';
import type { WorkWatcher } from '../work.js';
import { copyRejects, decisiveOf, originsOf, PipelineStep, type StepOutcome } from './pipeline-step.js';
import { pathsOf, type Written } from './step-data.js';
import type { StepFiles } from './step-files.js';
import { declaredForStep } from './step-privacy.js';

/** On a cluster, each step that is under way has a client of its own. */
const LEAST_STEPS_AT_ONCE = 4;

const isReference = (source: Source): source is DataReference => typeof source !== 'string';
const sourcesOf = ({ input, files }: StepCall): Source[] => [...Object.values(input).flat(), ...Object.values(files)];
const mapValues = <From, To>(object: Record<string, From>, change: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

/** Runs each step as a run of its own, whose output is a private folder, unless an earlier run has done that work. */
export class StepRunner {
  readonly steps: PipelineStep[] = [];
  readonly #running = new Set<ReturnType<StartStep>>();
  readonly #removals: Promise<unknown>[] = [];
  readonly #callsByKey = new Map<string, StepCall[]>();
  #lastKey: Promise<unknown> = Promise.resolve();
  #stopped = false;

  constructor(
    private readonly context: RunContext & { startStep: StartStep; stepsFolder: string },
    private readonly watcher: WorkWatcher,
    private readonly files: StepFiles,
  ) {}

  async call(call: StepCall): Promise<CounterTable> {
    const round = this.steps.filter((other) => other.call.step === call.step).length + 1;
    const named = (source: Source, as: string) =>
      isReference(source) ? { step: this.steps[source.call]!.id, output: source.output, as } : { as };
    const step = new PipelineStep(call, round, [
      ...Object.entries(call.input).flatMap(([as, all]) =>
        all
          .filter((one, at) => isReference(one) || all.findIndex((other) => !isReference(other)) === at)
          .map((one) => named(one, as)),
      ),
      ...Object.entries(call.files).map(([as, source]) => ({ ...named(source, as), isSideFile: true as const })),
    ]);
    this.steps[call.call] = step;
    await this.#reading(step, async () => {
      // In the order of the calls, which decides who is the first to read a file.
      const keying = this.#lastKey.then(() => this.#keyOf(step));
      this.#lastKey = keying;
      const key = await keying;
      if (await this.#reuse(step, key)) return;
      step.data = this.#run(step, key);
      await step.data;
    });
    this.watcher.stepEnded?.(stepReportOf(step, true));
    return step.report!.counters;
  }

  unneeded(call: number): void {
    this.steps[call]!.isReachable = false;
    this.#removeIfUnneeded(this.steps[call]!);
  }

  /** Resolves once its files are there. A step that was reused after their removal must run again for that. */
  async need(step: PipelineStep): Promise<void> {
    step.data ??= this.#reading(step, async () => {
      const { folder, names, report } = step.outcome!;
      const files = await this.context.workspace.systems.of(folder);
      const found = await fewAtATime([SUCCESS_FILE, ...names], (name) => files.stat(childOf(folder, name)));
      if (found.every(Boolean)) return;
      step.reused = undefined;
      await this.#run(step, await this.#keyOf(step));
      if (isDeepStrictEqual(decisiveOf(step.report!), decisiveOf(this.#withNames(report)))) return;
      throw new MaptallyError(
        'RESULTS_DIFFER',
        plain(`The step ${step.call.step} had to run again, and gave other counters.`),
        {
          advice: plain('Resume this run, which goes on from the new ones.'),
        },
      );
    });
    await step.data;
  }

  writtenBy = (call: number): Written => {
    const {
      call: { step },
      outcome,
    } = this.steps[call]!;
    return { ...outcome!, step, named: this.context.loaded.description.steps![step]!.outputs };
  };

  /** `failure` is what the pipeline ends with, unless all steps are done. */
  async stop(failure?: Failure): Promise<void> {
    this.#stopped = true;
    if (failure)
      for (const run of this.#running) run.stop({ code: 'KILLED', message: whyStopped(failure), step: failure.step });
    await Promise.allSettled([...Array.from(this.#running, ({ ended }) => ended), ...this.#removals]);
  }

  /** The pipeline's code and its checks know counters by their real names. */
  #withNames(shown: Report): Report {
    return withNames(shown, this.context.recorder.filter.standIns.names);
  }

  #producersOf({ call }: PipelineStep): PipelineStep[] {
    return sourcesOf(call)
      .filter(isReference)
      .map((source) => this.steps[source.call]!);
  }

  async #reading(step: PipelineStep, work: () => Promise<void>): Promise<void> {
    const producers = this.#producersOf(step);
    for (const producer of producers) producer.readers++;
    await work();
    for (const producer of producers) {
      producer.readers--;
      this.#removeIfUnneeded(producer);
    }
  }

  #removeIfUnneeded(step: PipelineStep): void {
    if (step.isReachable || step.readers > 0) return;
    const { folder } = step.outcome!;
    step.data = undefined;
    // What cannot be removed now goes when the run ends.
    this.#removals.push(
      this.context.workspace.systems
        .fileSystemOf(folder)
        .then((files) => files.remove(folder))
        .catch(() => {}),
    );
  }

  #loadedFor(call: StepCall): LoadedJob {
    const { step } = call;
    const { program, codeHash, description } = this.context.loaded;
    const own = description.steps![step]!;
    const params = declaredForStep(this.context.recorder.filter, this.#optionsOf(call).params, own.params);
    const writerOf = (source: Source): Format | undefined =>
      isReference(source)
        ? description.steps![this.steps[source.call]!.call.step]!.outputFormats?.[source.output ?? UNNAMED]
        : undefined;
    const writers = Object.fromEntries(
      Object.entries(call.input).map(([name, sources]) => {
        const formats = sources.flatMap((source) => writerOf(source) ?? []);
        return [name, formats.length === sources.length ? formats : undefined];
      }),
    );
    return { program: { ...(program as JobProgram), step }, codeHash, description: { ...own, params }, writers };
  }

  /** The step's options, with the run's own beneath them. */
  #optionsOf({ params, files, skip, reducers }: StepCall) {
    const { request } = this.context;
    return {
      params: { ...request.params, ...params },
      files: { ...request.files, ...files },
      skip: skip ?? request.skip,
      reducers,
    };
  }

  async #keyOf({ call }: PipelineStep): Promise<string> {
    const { params, files, ...options } = this.#optionsOf(call);
    const identify = async (
      source: Source,
      list: (path: string) => Promise<(ListedFile & InputFile)[]>,
    ): Promise<unknown> => {
      if (isReference(source)) return [this.steps[source.call]!.outcome!.report.id, source.output];
      this.files.computed.hide(source);
      const found = await list(source);
      this.files.computed.hide(
        source,
        found.map(({ path }) => path),
      );
      return [versionsOf(found), found.map(({ alreadyCounted }) => alreadyCounted)];
    };
    for (const name of Object.keys(call.files)) this.files.computed.hide(name);
    const read: unknown[] = [];
    for (const [name, sources] of Object.entries(call.input))
      for (const source of sources)
        read.push(
          name,
          await identify(
            source,
            async (path) => this.files.counted(await this.files.input([path]), call.call, name).files,
          ),
        );
    for (const [name, source] of Object.entries(files))
      read.push([name], await identify(source, (path) => this.files.side(path)));
    const key = fingerprintOf(this.#loadedFor(call), params, options, read);
    // Two calls that ask for the same still have data of their own.
    this.#callsByKey.set(key, [...new Set([...(this.#callsByKey.get(key) ?? []), call])]);
    return `${key} ${this.#callsByKey.get(key)!.indexOf(call)}`;
  }

  async #reuse(step: PipelineStep, key: string): Promise<boolean> {
    const { journal, workspace, recorder } = this.context;
    const outcome = journal?.recall<StepOutcome>(key)?.value;
    const folder = childOf(workspace.rejectsFolder, step.id);
    // An update needs to hear of each step what it has kept.
    if (!outcome || this.context.updating || !journal!.reads.recall(outcome.report.id)) return false;
    try {
      await copyRejects(outcome.report, folder, workspace);
    } catch {
      return false;
    }
    const { rejects } = outcome.report;
    const name = historyNameOf(recorder.filter.nameOf(this.context.report), {
      name: step.call.step,
      round: step.round,
    });
    const report = {
      ...outcome.report,
      name,
      id: step.id,
      partOf: workspace.id,
      doneBy: outcome.report.id,
      rejects: rejects && { ...rejects, folder },
    };
    // The level that it is compared with may have been accepted since.
    report.findings = diagnose(report, recorder.baseline(report) ?? []);
    for (const [standIn, real] of outcome.hiddenNames) recorder.filter.standIns.names.set(standIn, real);
    Object.assign(step, { outcome, report: this.#withNames(report), reused: true });
    recorder.store(report);
    return true;
  }

  /** Whether it reads the pipeline's input, or what another step has made of that. */
  dependsOnInput({ call }: PipelineStep): boolean {
    const given = Object.values(this.context.request.input).flat();
    const reached = new Set([call]);
    for (const { input } of reached)
      for (const source of Object.values(input).flat()) {
        if (isReference(source)) reached.add(this.steps[source.call]!.call);
        else if (given.includes(source)) return true;
      }
    return false;
  }

  async #run(step: PipelineStep, key: string): Promise<void> {
    const { request, workspace, journal, recorder, stepsFolder, startStep } = this.context;
    const { call, id, round } = step;
    await Promise.all(this.#producersOf(step).map((producer) => this.need(producer)));
    const paths = (source: Source): string[] =>
      isReference(source) ? pathsOf(this.writtenBy(source.call), source.output) : [source];
    const input = mapValues(call.input, (sources) => sources.flatMap(paths));
    const { files, ...own } = this.#optionsOf(call);
    const folder = childOf(stepsFolder, stepFolderName(step));
    const options: RunOptions = {
      ...{ ...own, input, output: folder, engine: request.engine },
      files: mapValues(files, (source) =>
        isReference(source) ? childOf(this.writtenBy(source.call).folder, source.output ?? '') : source,
      ),
      workers: request.engine === 'local' ? request.workers : undefined,
      name: historyNameOf(this.context.report.name, { name: call.step, round }),
    };
    const listings = new Map<string, Listing>();
    for (const [name, own] of Object.entries(input))
      listings.set(name, this.files.counted(await this.files.input(own), call.call, name));
    await this.context.appending?.confirm(listings, this.#loadedFor(call).description);
    while (this.#running.size >= Math.max(request.workers, LEAST_STEPS_AT_ONCE))
      await Promise.race(Array.from(this.#running, ({ ended }) => ended));
    if (this.#stopped) throw new MaptallyError('KILLED', 'The pipeline has ended.');
    const rejectsFolder = childOf(workspace.rejectsFolder, id);
    const nesting = {
      id,
      partOf: workspace.id,
      loaded: this.#loadedFor(call),
      filter: recorder.filter,
      pool: workspace.pool,
      rejectsFolder,
      listings,
      withOrigins: originsOf(this.#producersOf(step)),
      fromSteps: Object.keys(call.input).filter((name) => call.input[name]!.some(isReference)),
      journal,
      precedent: this.context.appending?.precedentFor(call.step),
      updating: this.context.updating,
      label: stepLabel(step),
    };
    const hear = (report: Report): void => {
      step.report = this.#withNames(report);
    };
    const { submitted, attemptFailed } = this.watcher;
    const run = startStep(options, nesting, {
      started: hear,
      updated: hear,
      ...(submitted && { submitted }),
      ...(attemptFailed && { attemptFailed }),
    });
    this.#running.add(run);
    const report = await run.ended.finally(() => this.#running.delete(run));
    hear(report);
    if (report.error) {
      const { message, advice } = report.error;
      throw new FailureError({ ...report.error, step: { name: call.step, id }, withoutData: { message, advice } });
    }
    const names: string[] = [];
    for await (const { name, entry } of descendants(await workspace.systems.fileSystemOf(folder), folder))
      if (entry.kind === 'file' && name !== SUCCESS_FILE) names.push(name);
    const counted = new Set(Array.from(entriesOf(step.report!.counters), ([counter]) => Object.values(counter)).flat());
    const hiddenNames = [...recorder.filter.standIns.names].filter(([, name]) => counted.has(name));
    const outcome = { report, folder, names: names.sort(), hiddenNames };
    step.outcome = outcome;
    journal?.note(() => ({ key, value: outcome, files: [] }));
  }
}
