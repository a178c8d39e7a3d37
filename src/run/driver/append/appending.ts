import { usageError } from '../../../base/errors/maptally-error.js';
import { fewAtATime, SMALL_REQUESTS } from '../../../base/files/few-at-a-time.js';
import { childOf } from '../../../base/files/paths.js';
import { removerOf } from '../../../base/settings/secret-forms.js';
import { secretsIn } from '../../../base/settings/secrets.js';
import type { Params } from '../../../base/settings/settings.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { plural } from '../../../base/text/units.js';
import { type FileIntake, intakeOf } from '../../../tracker/report/intake.js';
import type { JobDescription } from '../../attempt/spec.js';
import { type Met, recognise } from '../../files/identity/recognise.js';
import { type Sighting, Sightings, sightingOf } from '../../files/identity/sighting.js';
import { assertUnchanged } from '../../files/listing/changed-files.js';
import type { Listing } from '../../files/listing/list-inputs.js';
import { isWhole } from '../../files/publishing/changes.js';
import { batchesOf, lossIn, type Part, partsIn } from '../../files/publishing/listed-parts.js';
import { CHANGES, type Committer, type OutputFile, outputTaken } from '../../files/publishing/output.js';
import { isPart, numberOfPart, shiftedPart } from '../../files/publishing/part-numbers.js';
import { folderFields } from '../../formats/partitions.js';
import { UNNAMED } from '../../job/job.js';
import { declaredIn } from '../declared-params.js';
import type { OutputChange } from '../output-change.js';
import type { LoadedJob } from '../plan-step.js';
import type { Workspace } from '../workspace.js';
import {
  type BatchList,
  entriesOf,
  type Past,
  readBatches,
  removeOpenLists,
  sightingsIn,
  writeBatch,
} from './batch-lists.js';
import { Fingerprints } from './fingerprints.js';
import { folderSightOf } from './folder-sight.js';
import { Intake } from './intake.js';
import { Layouts } from './layouts.js';
import { newKey } from './list-key.js';
import type { Precedent } from './precedent.js';
import { formatsOf, RecordProbe } from './record-probe.js';
import { pathOf } from './refusals.js';

/** Comparing less than this takes about as long as a worker takes to start. */
const LEAST_BYTES_BESIDE_TASKS = 8 * 2 ** 20;

export interface AppendOptions {
  allowCopies?: boolean | undefined;
  params: Params;
  /** It is asked for only if it matters, since the job is still being loaded. */
  described(): Promise<JobDescription>;
  loaded?(): Promise<LoadedJob>;
}

function strayAmong(parts: readonly Part[], batches: readonly BatchList[], target: string): Error | undefined {
  const stray = parts.find(({ name }) => numberOfPart(name) >= batches.at(-1)!.nextPart);
  if (!stray) return undefined;
  return usageError(
    phrase`No list in ${plain(childOf(target, CHANGES.append))} says which files the part ${stray.name} came from, so they could be taken in twice.`,
    phrase`Restore the list of its batch, or remove that batch's parts.`,
  );
}

/** One run's side of `--append`: it leaves out the old files, and makes the list that is published with the new parts. */
export class Appending implements OutputChange {
  /** The named inputs that have only files which were taken in before. */
  readonly exhausted: string[] = [];
  readonly warnings: string[] = [];
  readonly firstPart: number;
  /** The ids of the runs that have added to the output. */
  readonly runs: string[];
  /** The steps whose records come from new files. Until a pipeline has run, they are those of the last batch. */
  steps: string[] | undefined;
  /** What has become of the files of the input, once they are narrowed. */
  fileIntake: FileIntake | undefined;
  readonly #agreements: Record<string, unknown>;
  readonly #layouts: Layouts;
  readonly #probe: RecordProbe;
  #intake: Intake | undefined;
  #compared: Promise<void> | undefined;
  #fresh: Met[] = [];
  #seen: NonNullable<BatchList['seen']> = [];
  /** Whether it has found out what a file of a list of version 1 holds. */
  #hasLearnt = false;
  /** How many open lists the staged one takes the place of. */
  #carried = 0;

  private constructor(
    private readonly past: Past & { parts: readonly Part[] },
    private readonly output: Committer,
    private readonly workspace: Workspace,
    private readonly options: AppendOptions,
  ) {
    const { batches, parts } = past;
    this.firstPart = batches.at(-1)?.nextPart ?? 0;
    this.runs = batches.map(({ run }) => run);
    this.steps = batches.at(-1)?.steps;
    this.#agreements = { ...batches.at(-1)?.agreements };
    const noted = new Map(batches.flatMap(({ layouts = {} }) => Object.entries(layouts)));
    this.#layouts = new Layouts(noted, { target: output.target, parts: parts.map(({ name }) => name) }, workspace);
    this.#probe = new RecordProbe(
      async (input) => formatsOf(await options.described(), input),
      workspace,
      new Fingerprints(past, workspace),
    );
  }

  static async open(output: Committer, workspace: Workspace, options: AppendOptions): Promise<Appending> {
    const { target } = output;
    const files = await workspace.systems.of(target);
    const past = await readBatches(target, workspace);
    const { batches } = past;
    const parts = batches.length > 0 ? await partsIn(files, target) : [];
    const mismatch =
      (await lossIn(files, target, { batches: [...batches.keys()], present: parts })) ??
      strayAmong(parts, batches, target);
    if (!mismatch) return new Appending({ ...past, parts }, output, workspace, options);
    const isSettled = (await isWhole(files, target)) && (await batchesOf(files, target)).at(-1) === batches.length - 1;
    throw isSettled ? mismatch : outputTaken(target);
  }

  /** Leaves in the listings only the files that are new. */
  async narrow(listings: Map<string, Listing>): Promise<void> {
    const { target } = this.output;
    const { standing, former } = sightingsIn(this.past.batches);
    const earlier = new Sightings([...standing.keys()], target);
    const unproven = earlier.all.filter(({ content }) => !content);
    const sampled = new Set(earlier.all.flatMap(({ content }) => (content?.openings ? content.sha256 : [])));
    const met = new Map<string, Met>();
    for (const [input, { files }] of listings)
      for (const file of files) met.set(file.identity, { file, now: sightingOf(file, input, target) });
    const hasPartitions = [...met.values()].some(({ now }) => folderFields(now.path).size > 0);
    const job = hasPartitions ? await this.options.loaded?.() : undefined;
    this.#intake = await Intake.of(await recognise([...met.values()], earlier, this.workspace), {
      ...{ earlier, target, probe: this.#probe, reading: this.workspace },
      former: new Sightings(former, target),
      allowCopies: this.options.allowCopies === true,
      sees: job && folderSightOf(job),
    });
    const { fresh, old, renamed } = this.#intake;
    this.#hasLearnt = unproven.some(({ content }) => content);
    // Files without records make no batch by themselves, since ratios and baselines would be undone by it.
    this.#fresh = (await this.#probe.findNoRecords(fresh)) ? [] : fresh;
    if (this.#fresh.length < fresh.length)
      this.warnings.push(`${fresh[0]!.now.path} has no records, and no other new file has any.`);
    this.#seen = [...old].flatMap(([{ now, isCurrent }, then]) => {
      const content = { ...now.content!, ...(sampled.has(now.content!.sha256) && { openings: undefined }) };
      return isCurrent ? [] : { ...now, content, replaces: then && standing.get(then) };
    });
    // A file that was written again is what an equal delivery looks like, which would explain a night with nothing new.
    const rewritten = [...old].flatMap(([{ now }, then]) =>
      fresh.length === 0 && then?.content?.openings?.length && now.modifiedAt > then.modifiedAt
        ? { now, earlier: then }
        : [],
    );
    this.#warnOfEquals(renamed.length > 0 ? renamed : rewritten);
    // So that a run which cannot keep its list private starts no task.
    if (this.#fresh.length > 0) await this.#sealing();
    const [taken, known, empty] = [this.#fresh, [...old.keys()], fresh.slice(this.#fresh.length)].map((all) =>
      all.map(({ file }) => file),
    );
    this.fileIntake = intakeOf('append', { new: taken, known, empty });
    const isNew = new Set(this.#fresh.map(({ file }) => file.identity));
    for (const [name, listing] of listings) {
      const all = listing.files;
      listing.files = all.filter(({ identity }) => isNew.has(identity));
      if (all.length > 0 && listing.files.length === 0) this.exhausted.push(name);
    }
  }

  /** Rejects if a new file overlaps another. It reads all their records, once. */
  async compare(): Promise<void> {
    this.#compared ??= this.#intake!.compareRecords();
    await this.#compared;
  }

  #warnOfEquals([first, ...others]: readonly { now: Sighting; earlier: Sighting }[]): void {
    if (!first) return;
    const { now, earlier } = first;
    const source = earlier.path === now.path ? 'before it was written again' : `from ${pathOf(earlier)}`;
    const more = others.length > 0 ? ` The same goes for ${plural(others.length, 'other file')}.` : '';
    this.warnings.push(
      `${now.path} is passed over, since its records were taken in ${source}.${more} For an equal delivery to count, put a date in the name of each, or give it a new name and keep the old file, and add --allow-copies.`,
    );
  }

  /** The key of this batch's list, if its records or paths are private, and what must be published with it. */
  async #sealing(): Promise<{ key?: string | undefined; staged: OutputFile[]; earlier?: BatchList[] }> {
    const { past, options } = this;
    const description = await options.described();
    const removeSecrets = removerOf(secretsIn(options.params, declaredIn(description)));
    const listed = [...this.#fresh.map(({ now }) => now), ...this.#seen];
    const hasSecret = (path = ''): boolean => removeSecrets !== undefined && removeSecrets(path) !== path;
    const hideIn = (all: readonly Sighting[]): void => {
      for (const each of all) if (hasSecret(each.path)) each.shown = removeSecrets!(each.path);
    };
    hideIn(listed);
    const hasPrivatePath = ({ path, relative }: Sighting): boolean => hasSecret(path) || hasSecret(relative);
    if (past.key || !(description.masks || [...listed, ...entriesOf(past.batches)].some(hasPrivatePath)))
      return { key: past.key, staged: [] };
    // They are read again, since this run has added to them what it has learnt.
    const earlier = (await readBatches(past.target, this.workspace)).batches.slice(0, past.batches.length);
    hideIn(entriesOf(earlier));
    return { ...(await newKey(this.output, earlier.length, this.workspace)), earlier };
  }

  precedentFor(step = ''): Precedent {
    const { batches } = this.past;
    const inputs = new Map(this.#fresh.map(({ now }) => [now.path, now.input ?? UNNAMED]));
    const checksums = new Map(this.#fresh.map(({ file, now }) => [file.path, now.content!.sha256]));
    return {
      checksumOf: (path) => checksums.get(path),
      hasTextPartitions: batches[0]?.version === 1,
      agree: async (input, files, survey) => {
        const sources = [...new Set(files.flatMap(({ identity }) => inputs.get(identity) ?? []))];
        if (sources.length === 0) return survey(undefined);
        const key = [step, input, ...sources.sort()].join('/');
        const agreement = await survey(batches.at(-1)?.agreements?.[key] ?? []);
        this.#agreements[key] = agreement;
        return agreement;
      },
    };
  }

  /** With nothing new. Once an old archive is unpacked, nothing else could show that it was taken in. */
  async keepWhatWasLearnt(): Promise<void> {
    if (!this.#hasLearnt) return;
    await this.output.publish(await this.stageList([]), []);
    await this.afterPublishing();
  }

  afterPublishing(): Promise<void> {
    return removeOpenLists(this.output.target, this.#carried, this.workspace);
  }

  /** Only once a step is about to read a file is it known what its records are. */
  async confirm(listings: ReadonlyMap<string, Listing>, { inputs }: JobDescription): Promise<void> {
    for (const [name, format] of Object.entries(inputs))
      await this.#probe.confirm(listings.get(name)?.files ?? [], format);
  }

  declare(job: JobDescription, folder: string, only?: string): void {
    this.#layouts.declare(job, folder, only);
  }

  /** Large files are compared while a job's tasks run, if it `isHarmless`: proven to leave no trace of a run that is not published. */
  async admit(job: JobDescription, { isHarmless = false } = {}): Promise<void> {
    const bytes = this.#fresh.reduce((all, { now }) => all + now.content!.bytes, 0);
    if (!isHarmless || job.steps || bytes < LEAST_BYTES_BESIDE_TASKS) await this.compare();
    await this.#layouts.admit(job);
  }

  /** For parts that were written without regard to this output. */
  renumbered = (file: OutputFile): OutputFile => ({ ...file, name: shiftedPart(file.name, this.firstPart) });

  async stage(parts: readonly OutputFile[]): Promise<{ files: OutputFile[] }> {
    return { files: [...parts, ...(await this.stageList(parts))] };
  }

  /** The lists that must be published with these files. */
  async stageList(files: readonly OutputFile[]): Promise<OutputFile[]> {
    const { output, workspace, past } = this;
    await this.compare();
    const staged = files.filter(({ name }) => isPart(name)).sort((a, b) => (a.name < b.name ? -1 : 1));
    const layouts = await this.#layouts.ofBatch(staged);
    const system = await workspace.systems.of(output.staging);
    const measured = async ({ name, path, upload, bytes }: OutputFile): Promise<Part> => ({
      name,
      bytes: upload ? bytes : (await system.stat(path))?.bytes,
    });
    const parts = await fewAtATime(staged, measured, SMALL_REQUESTS);
    await assertUnchanged(
      this.#fresh.map(({ file }) => file),
      workspace.systems,
    );
    const { key, staged: keyFiles, earlier } = await this.#sealing();
    this.#carried = earlier?.length ?? 0;
    const batch: BatchList & { parts: Part[] } = {
      version: 2,
      run: workspace.id,
      nextPart: parts.reduce((next, { name }) => Math.max(next, numberOfPart(name) + 1), this.firstPart),
      layouts,
      agreements: this.#agreements,
      steps: this.steps,
      fingerprints: this.#probe.prints!.count || undefined,
      files: this.#fresh.map(({ now }) => now),
      seen: this.#seen,
      // Lists of version 1 name no parts, so the first later one names theirs too.
      parts: [...(past.batches.at(-1)?.version === 1 ? past.parts : []), ...parts],
    };
    const lists = writeBatch({ ...batch, earlier }, { number: past.batches.length, key }, workspace);
    lists.push(...(await this.#probe.prints!.write(key)));
    return [...(await output.adopt(lists, workspace.systems)), ...keyFiles];
  }
}
