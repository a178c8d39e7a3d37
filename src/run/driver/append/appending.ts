import { plural } from '../../../base/text/units.js';
import type { JobDescription } from '../../attempt/spec.js';
import { type Met, recognise } from '../../files/identity/recognise.js';
import { Sightings, sightingOf } from '../../files/identity/sighting.js';
import { assertUnchanged } from '../../files/listing/changed-files.js';
import type { Listing } from '../../files/listing/list-inputs.js';
import { adopt } from '../../files/publishing/adopt.js';
import { isWhole } from '../../files/publishing/batches.js';
import { type Committer, type OutputFile, outputTaken } from '../../files/publishing/output.js';
import type { Format } from '../../formats/format.js';
import { UNNAMED } from '../../job/job.js';
import type { Workspace } from '../workspace.js';
import { type Batch, countBatches, readBatches, sightingsIn, writeBatch } from './batch-lists.js';
import { Intake } from './intake.js';
import { Layouts } from './layouts.js';
import { isPart, numberOfPart, shiftedPart } from './part-numbers.js';
import { mismatchOf, partsIn } from './parts.js';
import { RecordProbe } from './record-probe.js';

export interface AppendOptions {
  allowCopies?: boolean | undefined;
  /** It is asked for only if it matters, since the job is still being loaded. */
  described(): Promise<JobDescription>;
}

const formatsOf = ({ inputs, steps = {} }: JobDescription, input = UNNAMED): Format[] =>
  Object.hasOwn(inputs, input) ? [inputs[input]!] : Object.values(steps).flatMap((step) => Object.values(step.inputs));

/** One run's side of `--append`: it leaves out the old files, and makes the list that is published with the new parts. */
export class Appending {
  /** The named inputs that have only files which were taken in before. */
  readonly exhausted: string[] = [];
  readonly warnings: string[] = [];
  readonly firstPart: number;
  readonly extendsOutput: boolean;
  /** Whether the output was begun before parts kept the types of their partitions. */
  readonly hasTextPartitions: boolean;
  readonly #layouts: Layouts;
  readonly #probe: RecordProbe;
  /** By folder. */
  readonly #formats = new Map<string, Format>();
  #fresh: Met[] = [];
  #seen: NonNullable<Batch['seen']> = [];

  private constructor(
    private readonly past: { batches: readonly Batch[]; parts: readonly string[] },
    private readonly output: Committer,
    private readonly workspace: Workspace,
    private readonly options: AppendOptions,
  ) {
    const { batches, parts } = past;
    this.firstPart = batches.at(-1)?.nextPart ?? 0;
    this.extendsOutput = batches.length > 0;
    this.hasTextPartitions = batches[0]?.version === 1;
    const noted = new Map(batches.flatMap(({ layouts = {} }) => Object.entries(layouts)));
    this.#layouts = new Layouts(noted, { target: output.target, parts }, workspace);
    this.#probe = new RecordProbe(async (input) => formatsOf(await options.described(), input), workspace);
  }

  static async open(output: Committer, workspace: Workspace, options: AppendOptions): Promise<Appending> {
    const { target } = output;
    const files = await workspace.systems.of(target);
    const batches = await readBatches(target, workspace);
    const parts = batches.length > 0 ? await partsIn(files, target) : [];
    const mismatch = mismatchOf(batches, parts, target);
    if (!mismatch) return new Appending({ batches, parts }, output, workspace, options);
    const isSettled = (await isWhole(files, target)) && (await countBatches(target, workspace)) === batches.length;
    throw isSettled ? mismatch : outputTaken(target);
  }

  /** Leaves in the listings only the files that are new. */
  async narrow(listings: Map<string, Listing>): Promise<void> {
    const { target } = this.output;
    const { standing, former } = sightingsIn(this.past.batches);
    const earlier = new Sightings([...standing.keys()], target);
    const met = new Map<string, Met>();
    for (const [input, { files }] of listings)
      for (const file of files) met.set(file.identity, { file, now: sightingOf(file, input, target) });
    const { fresh, old, renamed } = await Intake.of(await recognise([...met.values()], earlier, this.workspace), {
      ...{ earlier, target, probe: this.#probe, systems: this.workspace.systems },
      former: new Sightings(former, target),
      allowCopies: this.options.allowCopies === true,
    });
    this.#fresh = fresh;
    this.#seen = [...old].flatMap(([{ now, isCurrent }, then]) =>
      isCurrent ? [] : { ...now, replaces: then && standing.get(then) },
    );
    for (const { now, earlier: then } of renamed.slice(0, 1)) {
      const more = renamed.length > 1 ? ` The same goes for ${plural(renamed.length - 1, 'other file')}.` : '';
      this.warnings.push(`${now.path} is passed over, since its records were taken in from ${then.path}.${more}`);
    }
    const isNew = new Set(fresh.map(({ file }) => file.identity));
    for (const [name, listing] of listings) {
      const all = listing.files;
      listing.files = all.filter(({ identity }) => isNew.has(identity));
      if (all.length > 0 && listing.files.length === 0) this.exhausted.push(name);
    }
  }

  /** Only once a step is about to read a file is it known what its records are. */
  async confirm(listings: ReadonlyMap<string, Listing>, { inputs }: JobDescription): Promise<void> {
    for (const [name, format] of Object.entries(inputs))
      await this.#probe.confirm(listings.get(name)?.files ?? [], format);
  }

  /** Says that a job's result, or one of its named outputs, goes to a folder of the output. */
  declare({ outputFormats = {} }: JobDescription, folder = '', only?: string): void {
    for (const [name, format] of Object.entries(outputFormats)) {
      if (only === undefined) this.#formats.set([folder, name].filter(Boolean).join('/'), format);
      else if (only === name) this.#formats.set(folder, format);
    }
  }

  /** A job's formats are known from its start, so it need not run to be refused. */
  async admit(job: JobDescription): Promise<void> {
    this.declare(job);
    for (const [folder, format] of this.#formats) await this.#layouts.assertFits(folder, format);
  }

  /** For parts that were written without regard to this output. */
  renumbered = (file: OutputFile): OutputFile => ({ ...file, name: shiftedPart(file.name, this.firstPart) });

  /** The lists that must be published with these files. */
  async stageList(files: readonly OutputFile[]): Promise<OutputFile[]> {
    const { output, workspace, past } = this;
    const parts = files.map(({ name }) => name).filter(isPart);
    const layouts = await this.#layouts.ofBatch(this.#formats, parts);
    await assertUnchanged(
      this.#fresh.map(({ file }) => file),
      workspace.systems,
    );
    const batch: Batch = {
      version: 2,
      run: workspace.id,
      nextPart: parts.reduce((next, name) => Math.max(next, numberOfPart(name) + 1), this.firstPart),
      layouts,
      files: this.#fresh.map(({ now }) => now),
      seen: this.#seen,
      // Lists of version 1 name no parts, so the first later one names theirs too.
      parts: [...(past.batches.at(-1)?.version === 1 ? past.parts : []), ...parts.sort()],
    };
    return adopt(writeBatch(batch, past.batches.length, workspace), output, workspace);
  }
}
