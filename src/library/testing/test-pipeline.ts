import { mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { Counters } from '../../base/counters/counters.js';
import { Latch } from '../../base/errors/latch.js';
import { usageError } from '../../base/errors/maptally-error.js';
import { LOCAL_DISK } from '../../base/files/local-file-system.js';
import { liesInside } from '../../base/files/paths.js';
import { LeftWork } from '../../run/attempt/left-work/left-work.js';
import { FirstReadings } from '../../run/driver/pipeline/first-readings.js';
import { layOut, pathsOf, type Written } from '../../run/driver/pipeline/step-data.js';
import { paramsOf } from '../../run/driver/run-options.js';
import { assertKeptApart } from '../../run/files/folded-names.js';
import { listInputs, STDIN } from '../../run/files/listing/list-inputs.js';
import { foldersOf } from '../../run/files/publishing/output.js';
import { Conductor, type Source, type StepCall } from '../../run/job/conductor.js';
import { withDefaults } from '../../run/job/params.js';
import type { Pipeline } from '../../run/job/pipeline.js';
import { describeJob } from '../../run/phases/describe-job.js';
import { assertKnownCounters, judgeCheck, parseCheck } from '../../tracker/analysis/checks/index.js';
import { statisticsOf, totalsOf } from '../../tracker/report/pipeline-account.js';
import type { StepReport } from '../../tracker/report/report.js';
import { type TestJobOptions, type TestJobResult, type Trial, tryAllWays } from './all-ways.js';
import { Harness, StoredInput, type TestInput } from './harness.js';
import { type Subjects, unload } from './subject.js';

type PipelineOptions = Omit<TestJobOptions, 'input'> & { input: Record<string, TestInput> };

/** The steps of a pipeline under test. They run one after another, each in all the ways that a job is tried. */
class TriedSteps {
  readonly all: (Trial & Written)[] = [];
  /** The paths that stand for the test's inputs. */
  readonly given: Record<string, string[]>;
  readonly #firstReadings = new FirstReadings();
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly subjects: Subjects,
    private readonly options: PipelineOptions,
    private readonly folder: string,
  ) {
    this.given = Object.fromEntries(Object.keys(options.input).map((name) => [name, [name || STDIN]]));
  }

  /** Rejects once any step has failed. */
  run(call: StepCall): Promise<Trial> {
    const tried = this.#last.then(() => this.#try(call));
    this.#last = tried;
    return tried;
  }

  async #try(call: StepCall): Promise<Trial> {
    const { options } = this;
    const folder = mkdtempSync(join(this.folder, `${call.step}-`));
    const input: Record<string, StoredInput> = {};
    for (const [name, sources] of Object.entries(call.input))
      input[name] = await this.#inputOf(sources, call.call, name);
    const pathOf = (source: Source): string =>
      typeof source === 'string' ? source : join(this.all[source.call]!.folder, source.output ?? '');
    const stored = Object.fromEntries(Object.entries(call.files).map(([name, source]) => [name, pathOf(source)]));
    const own = {
      ...options,
      params: { ...options.params, ...call.params },
      reducers: call.reducers,
      skip: call.skip ?? options.skip,
    };
    const harness = await Harness.setUp(this.subjects(call.step), own, folder, stored);
    const trial = await tryAllWays(harness, input, options);
    const { outputs } = harness.plan.description;
    const written = join(folder, 'out');
    const folders = foldersOf(trial.files, outputs);
    for (const inside of ['', ...folders]) mkdirSync(join(written, inside), { recursive: true });
    await assertKeptApart(LOCAL_DISK, written, folders);
    for (const { path, name } of trial.files) renameSync(path, join(written, name));
    this.all[call.call] = {
      ...trial,
      step: call.step,
      folder: written,
      names: trial.files.map(({ name }) => name),
      named: outputs,
    };
    return trial;
  }

  async #inputOf(sources: Source[], call: number, input: string): Promise<StoredInput> {
    const nameOf = (source: Source): string | undefined =>
      Object.keys(this.given).find((name) => this.given[name]![0] === source);
    const own = sources.flatMap((source) => nameOf(source) ?? []);
    if (own.length > 1) throw usageError("Under testJob, one input of a step can take only one of the test's inputs.");
    const paths = sources.flatMap((source) => {
      if (typeof source !== 'string') return pathsOf(this.all[source.call]!, source.output);
      return nameOf(source) === undefined ? source : [];
    });
    const { files } = await listInputs(paths);
    const isFirst = (file: string): boolean => this.#firstReadings.isFirst(file, call, input);
    const counted = files
      .filter(({ path, identity }) => liesInside(path, this.folder) || !isFirst(identity))
      .map(({ path }) => path);
    if (own.length > 0 && !isFirst(`input ${own[0]}`)) counted.push('');
    return new StoredInput(
      files.map(({ path }) => path),
      own.length > 0 ? this.options.input[own[0]!] : undefined,
      new Set(counted),
    );
  }
}

export async function tryPipeline(
  subjects: Subjects,
  options: PipelineOptions,
  folder: string,
): Promise<TestJobResult> {
  const pipeline = await subjects<Pipeline>().load().finally(unload);
  const { params = {}, checks: texts, declared } = await describeJob(pipeline);
  const checks = texts.map((check) => parseCheck(check));
  for (const check of checks) assertKnownCounters(check, declared, Object.keys(pipeline.steps));
  const tried = new TriedSteps(subjects, options, folder);
  // As in a real run, the pipeline's code never hears that a step has failed.
  const failure = new Latch();
  const leftWork = new LeftWork(subjects().program);
  const conductor = new Conductor(pipeline, (call) =>
    leftWork
      .during(undefined, () => tried.run(call))
      .then(
        ({ counters }) => counters,
        (error: unknown) => new Promise(() => failure.fail(error)),
      ),
  );
  const publications = await Promise.race([
    failure.promise,
    leftWork.conduct(conductor, { input: tried.given, params: withDefaults(paramsOf(options), params) }),
  ]).finally(() => leftWork.close());
  layOut(publications, (call) => tried.all[call]!);

  const published: Record<string, string[]> = {};
  for (const { call, output: only, folder: to } of publications) {
    const { output, outputs } = tried.all[call]!;
    for (const [from, lines] of Object.entries({ ...(output.length > 0 && { '': output }), ...outputs })) {
      const path = from.split('/');
      if (only === undefined || path.shift() === only) published[[to, ...path].filter(Boolean).join('/')] = lines;
    }
  }
  const { '': output = [], ...outputs } = published;
  const steps = tried.all.map(({ step, counters }) => ({ name: step, counters }) as StepReport);
  const { distributions = {}, distincts = {} } = statisticsOf(tried.all.map((trial) => [trial.step, trial]));
  const measured = { state: 'SUCCEEDED', counters: totalsOf(tried.all), steps, distributions, distincts } as const;
  return {
    ...{ output, outputs, distributions, distincts, counters: new Counters(measured.counters, true) },
    rejects: tried.all.flatMap(({ rejects }) => rejects),
    checks: [
      ...tried.all.flatMap(({ step, checks }) => checks.map((check) => ({ ...check, step }))),
      ...checks.map((check) => judgeCheck(check, measured, [])),
    ],
    steps: Object.fromEntries(steps.map(({ name, counters }) => [name, new Counters(counters, true)])),
  };
}
