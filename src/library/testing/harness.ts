import { mkdtempSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { MaptallyError } from '../../base/errors/maptally-error.js';
import { LOCAL_DISK } from '../../base/files/local-file-system.js';
import { readSettings } from '../../base/settings/settings.js';
import { jobSpecOf, withTasks } from '../../run/driver/plan-step.js';
import type { RunOptions } from '../../run/driver/run-options.js';
import { paramsOf } from '../../run/driver/run-options.js';
import { Step } from '../../run/driver/step.js';
import type { StepPlan } from '../../run/engines/engine.js';
import { InProcessEngine } from '../../run/engines/in-process-engine.js';
import { STDIN } from '../../run/files/listing/list-inputs.js';
import type { OutputFile } from '../../run/files/publishing/output.js';
import { folderOfName } from '../../run/files/publishing/output.js';
import { inputOf, openReader, outputOf } from '../../run/formats/find-format.js';
import type { Format, ReadRequest } from '../../run/formats/format.js';
import { lines } from '../../run/formats/lines/lines.js';
import { withinPartition } from '../../run/formats/partitions.js';
import { spanOf } from '../../run/formats/span-of.js';
import type { Job } from '../../run/job/job.js';
import { inputsOf, UNNAMED } from '../../run/job/job.js';
import { factsOf } from '../../run/modules/program.js';
import { describeJob } from '../../run/phases/describe-job.js';
import { failureText } from '../../tracker/console/failure-text.js';
import type { Split } from '../../tracker/report/events.js';
import type { RunFacts } from '../../tracker/report/run-state.js';
import type { Comparable } from './difference.js';
import { type Subject, unload } from './subject.js';
import { cutsFor, jobFor, type Way } from './ways.js';

export interface HarnessOptions extends Pick<RunOptions, 'params' | 'reducers' | 'skip'> {
  /** The content of each side file, by name. */
  files?: Readonly<Record<string, string | Uint8Array>>;
}

/** A file's whole content, or its records: lines, JSON values, or CSV rows as objects or as arrays of cells. */
export type TestInput = string | Uint8Array | readonly unknown[];

/** What a pipeline's step reads: files that are there, and perhaps one of the test's own inputs. */
export class StoredInput {
  constructor(
    readonly paths: readonly string[],
    readonly own: TestInput | undefined,
    /** The paths that the pipeline's ledger has from elsewhere. The empty one stands for `own`. */
    readonly alreadyCounted: ReadonlySet<string> = new Set(),
  ) {}
}

/** By the name of the input; UNNAMED if the job has one. */
export type TestInputs = Readonly<Record<string, TestInput | StoredInput>>;

const STEP_ID = 'job_0_0001';

function withFormats(job: Job, formats: Map<string, Format>): Job {
  const formatOf = (name: string): Format => ({ ...formats.get(name)!, schema: inputsOf(job)[name]!.format.schema });
  if (!job.inputs) return { ...job, input: formatOf(UNNAMED) };
  const inputs = Object.entries(job.inputs).map(([name, { map }]) => [name, { map, format: formatOf(name) }]);
  return { ...job, inputs: Object.fromEntries(inputs) };
}

async function linesByFolder(
  files: readonly OutputFile[],
  { output = lines(), outputs = {} }: Job,
): Promise<Comparable['outputs']> {
  const contents = new Map<string, Buffer[]>();
  for (const name of Object.keys(outputs)) if (!outputs[name]!.partitionBy) contents.set(name, []);
  for (const { name, path } of files) {
    const folder = folderOfName(name);
    const bytes = name.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path);
    contents.set(folder, [...(contents.get(folder) ?? []), bytes]);
  }
  const entries = [...contents.keys()].sort().map(async (folder) => {
    const top = folder.split('/')[0]!;
    const given = Object.hasOwn(outputs, top) ? outputs[top]! : output;
    const format = withinPartition(given);
    return [folder, await outputOf(format).linesOf(contents.get(folder)!, format, given.partitionBy)];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** A job under test, which can be run in several ways. */
export class Harness {
  private constructor(
    readonly job: Job,
    private readonly load: () => Promise<Job>,
    readonly plan: Pick<StepPlan, 'job' | 'description' | 'settings'>,
    private readonly folder: string,
  ) {}

  /** `stored` has the paths of further side files. */
  static async setUp(
    { program, load }: Subject<Job>,
    options: HarnessOptions,
    folder: string,
    stored = {},
  ): Promise<Harness> {
    const job = await load().finally(unload);
    const description = await describeJob(job);
    const params = paramsOf(options);
    const settings = readSettings(params);
    const sideFiles = Object.entries(options.files ?? {}).map(([name, content], index) => {
      writeFileSync(join(folder, `side-${index}`), content);
      return [name, join(folder, `side-${index}`)];
    });
    const copies = Object.keys(description.inputs).map((name) => [name || STDIN, join(folder, `input-${name}`)]);
    const files = { sideFiles: { ...Object.fromEntries(sideFiles), ...stored }, copies: Object.fromEntries(copies) };
    const spec = jobSpecOf({ program, description }, { params, settings, skip: options.skip }, files);
    return new Harness(job, load, { job: { ...spec, gzipOutput: false }, description, settings }, folder);
  }

  async run(given: TestInputs, way: Way): Promise<Comparable & RunFacts & { files: OutputFile[] }> {
    const { job, description } = this.plan;
    const formats = new Map<string, Format>();
    const splits: Split[] = [];
    const code = (): string[] => factsOf(job.program).texts;
    const agreements: Record<string, unknown> = {};
    for (const [name, format] of Object.entries(description.inputs)) {
      const each = given[name]!;
      const { paths, own, alreadyCounted } = each instanceof StoredInput ? each : new StoredInput([], each);
      const file =
        own === undefined || own instanceof Uint8Array
          ? { content: own, format }
          : await inputOf(format).fileOf(own, format);
      if (file.content !== undefined) writeFileSync(job.copies[name || STDIN]!, file.content);
      formats.set(name, file.format);
      const all = [...(own === undefined ? [] : ['']), ...paths];
      const requests = all.map((path) => this.#requestFor(path || name || STDIN, file.format));
      agreements[name] = await inputOf(format).survey?.(requests.map((request) => ({ ...request, code })));
      for (const path of all)
        for (const split of await this.#splits({ input: name, file: path || name || STDIN }, file.format, way))
          splits.push(alreadyCounted.has(path) ? { ...split, alreadyCounted: true } : split);
    }
    const scratch = mkdtempSync(join(this.folder, 'trial-'));
    const places = { scratch, rejects: scratch, staging: scratch };
    const plan = {
      ...this.plan,
      id: STEP_ID,
      name: '',
      places,
      ...withTasks(STEP_ID, { ...job, agreements }, description, splits),
    };
    const engine = new InProcessEngine(async () => jobFor(withFormats(await this.load(), formats), way));
    const step = new Step(plan, engine);
    const files = await step
      .run()
      .finally(unload)
      .catch(async (error: unknown) => {
        const failure = await step.explain(error);
        throw new MaptallyError(failure.code, failureText(failure), { cause: engine.thrown });
      });
    return { ...step.state.facts(true), files, outputs: await linesByFolder(files, this.job) };
  }

  #requestFor(file: string, format: Format): ReadRequest & { fileBytes: number } {
    const path = this.plan.job.copies[file] ?? file;
    const fileBytes = statSync(path).size;
    return { file: file === STDIN ? 'The input' : file, format, fileBytes, open: () => LOCAL_DISK.open(path) };
  }

  async #splits({ input, file }: Record<'input' | 'file', string>, format: Format, way: Way): Promise<Split[]> {
    const request = this.#requestFor(file, format);
    const { fileBytes } = request;
    const { split, byRow } = inputOf(format);
    const splits = await split(request, { fileBytes, splitBytes: byRow ? 1 : Number.POSITIVE_INFINITY });
    // Rows have no places among the bytes, so such a file can be cut only where its format would cut it.
    const offsets = byRow ? splits.map(({ split }) => split[0]!.start + 1) : [];
    if (way.splits !== 'one split' && !byRow && !splits[0]!.split[0]!.unsplittable) {
      const reader = await openReader(request);
      await spanOf(reader, () => offsets.push(reader.offset));
    }
    // A split owns the records that start after its start, and at or before its end.
    const edges = [
      0,
      ...cutsFor(way, offsets.length)
        .map((record) => offsets[record]! - 1)
        .filter((edge) => edge > 0),
    ];
    return edges.map((start, index) => ({
      split: [{ file, start, end: edges[index + 1] ?? fileBytes, last: index === edges.length - 1, fileBytes }],
      guessesStart: index > 0,
      input: input || undefined,
    }));
  }
}
