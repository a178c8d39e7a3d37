import { misuse, usageError } from '../../../base/errors/maptally-error.js';
import { secretsIn } from '../../../base/settings/secrets.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { intakeOf, type UpdateReport } from '../../../tracker/report/intake.js';
import type { InputFile, Report } from '../../../tracker/report/report.js';
import type { ListedFile, Listing } from '../../files/listing/list-inputs.js';
import type { Committer, OutputFile } from '../../files/publishing/output.js';
import { folderFields } from '../../formats/partitions.js';
import { factsOf } from '../../modules/program.js';
import { folderSightOf } from '../append/folder-sight.js';
import { formatsOf, RecordProbe } from '../append/record-probe.js';
import { declaredIn } from '../declared-params.js';
import type { OutputChange } from '../output-change.js';
import type { LoadedJob } from '../plan-step.js';
import type { RunRequest } from '../run-options.js';
import type { Workspace } from '../workspace.js';
import { inInputOrder } from './input-order.js';
import type { Source } from './kept-shares.js';
import type { KeptState, KeptStep, TakenFile } from './kept-state.js';
import { KeptStore } from './kept-store.js';
import { OutputParts } from './output-parts.js';
import { noteReplacements } from './replacements.js';
import { type Taking, takeFiles } from './taken-files.js';

/** A part that a step has written. It is `known` if it comes from a map whose results are kept. */
export type StepPart = Pick<OutputFile, 'made'> & Pick<Source, 'known'>;

const qualified = (paths: readonly string[], { systems }: Workspace): Promise<string[]> =>
  Promise.all(paths.map(async (path) => (await systems.of(path)).qualify(path)));

const partOfInput = (path: string): Error =>
  misuse(
    phrase`A step reads ${plain(path)} without the rest of its input, so --update could not tell which of the files that are gone it is meant to read.`,
    phrase`Name that part of the input with -i, and give the step input.NAME. To read a file whole each time, keep it outside the input.`,
  );

/** One run's side of `--update`: which files count, what was kept of them, and what must change in the output. */
export class Updating implements OutputChange {
  /** What the job, or each step, leaves for the next run. */
  readonly steps: Record<string, KeptStep> = {};
  /** By their paths. */
  readonly stepParts = new Map<string, StepPart>();
  /** Why files that have not changed were read again, if any were. */
  readAgain: string | undefined;
  /** The identities of the files that maps are to read. */
  readonly read = new Set<string>();
  readonly #used = new Set<TakenFile>();
  #outcome: Pick<UpdateReport, 'parts' | 'keptBytes'> = {};

  private constructor(
    readonly store: KeptStore,
    readonly earlier: KeptState,
    readonly parts: OutputParts,
    readonly warnings: readonly string[],
    private readonly run: {
      taking: Taking;
      probe: RecordProbe;
      request: RunRequest;
      forget: string[];
      output: Committer;
      workspace: Workspace;
      seesPaths: boolean;
    },
  ) {}

  /** `loading` is awaited as late as may be. */
  static async open(
    output: Committer,
    listings: ReadonlyMap<string, Listing>,
    { request, workspace, loading }: { request: RunRequest; workspace: Workspace; loading(): Promise<LoadedJob> },
  ): Promise<Updating> {
    const { target } = output;
    const store = await KeptStore.open(output, request.keep, workspace);
    const earlier = await store.readState();
    const parts = store.lastRun ? await OutputParts.of(target, earlier.parts, workspace) : new OutputParts({}, []);
    const probe = new RecordProbe(async (input) => formatsOf((await loading()).description, input), workspace);
    const hasPartitions = [...listings.values()].some(({ files }) =>
      files.some(({ identity }) => folderFields(identity).size > 0),
    );
    const forget = await qualified(request.forget ?? [], workspace);
    const allowCopies = request.allowCopies === true;
    const taking = await takeFiles(earlier, listings, {
      ...{ target, probe, forget, reading: workspace, allowCopies },
      given: await qualified(Object.values(request.input).flat(), workspace),
      sees: hasPartitions ? folderSightOf(await loading()) : undefined,
    });
    const warnings = await noteReplacements(taking, { earlier, listings, allowCopies, systems: workspace.systems });
    const { program, description } = await loading();
    const isPrivate =
      description.masks || secretsIn(request.params, declaredIn(description)).some(({ isSure }) => isSure);
    if (isPrivate && (await store.isExposed()))
      throw usageError(
        phrase`The job has a mask or a secret, and what --update keeps can hold what those hide. It cannot be kept from the readers of ${plain(target)}.`,
        phrase`Give --keep a folder that only those can read who may see the input.`,
      );
    const { names, texts } = factsOf(program);
    const seesPaths = names.includes('source') || texts.includes('source');
    return new Updating(store, earlier, parts, warnings, {
      taking,
      probe,
      request,
      forget,
      output,
      workspace,
      seesPaths,
    });
  }

  get runs(): string[] {
    return this.store.lastRun ? [this.store.lastRun] : [];
  }

  /** The paths of those that no run has read. */
  get newFiles(): Set<string> {
    const { fresh, changed } = this.run.taking;
    return new Set([...fresh, ...changed].map(({ listedAs }) => listedAs));
  }

  get facts(): Partial<Report> {
    const { present, gone, fresh, changed, forgotten } = this.run.taking;
    const pathsOf = (files: readonly TakenFile[]): string[] => files.map(({ listedAs }) => listedAs);
    const update: UpdateReport = {
      ...{ changed: pathsOf(changed), forgotten: pathsOf(forgotten) },
      ...{ readAgain: this.readAgain, follows: this.store.lastRun, ...this.#outcome },
    };
    const isNew = new Set([...fresh, ...changed]);
    const old = [...present.values()].filter((file) => !isNew.has(file));
    const [again, known] = [true, false].map((isRead) => old.filter(({ path }) => this.read.has(path) === isRead));
    const intake = intakeOf('update', { new: fresh, changed, again, known, gone });
    // What a step reads by its path can change the output too.
    const { written = 0, removed = 0 } = this.#outcome.parts ?? {};
    const hasNothingNew = fresh.length + changed.length + forgotten.length + written + removed === 0 && !this.readAgain;
    return { intake, update, ...(hasNothingNew && { nothingNew: true }) };
  }

  afterPublishing(): Promise<void> {
    return this.store.clearUp();
  }

  /** All files of one input of a job or a step, which has listed these by those paths. */
  async sourcesOf(listed: readonly (ListedFile & InputFile)[], paths: readonly string[]): Promise<Source[]> {
    const { taking, request, workspace } = this.run;
    const names = Object.keys(request.input).filter((name) =>
      request.input[name]!.every((path) => paths.includes(path)),
    );
    const isMeant = ({ inputs }: TakenFile): boolean => inputs.some((name) => names.includes(name));
    const present = listed.map((file): Source => {
      const taken = taking.present.get(file.identity);
      if (taken && !isMeant(taken)) throw partOfInput(file.path);
      return {
        path: file.path,
        listed: file,
        known: taken ? this.#use(taken, file.path) : this.stepParts.get(file.path)?.known,
      };
    });
    const gone = taking.gone
      .filter(isMeant)
      .map((file): Source => ({ path: file.listedAs, known: this.#use(file, file.listedAs) }));
    return inInputOrder(present, gone, await qualified(paths, workspace));
  }

  /** For files that a step reads whole, each time. */
  noteSideFiles(files: readonly ListedFile[]): void {
    for (const { identity } of files) {
      const taken = this.run.taking.present.get(identity);
      if (taken) this.#used.add(taken);
    }
  }

  /** Only once a step is about to read a file is it known whether it has records, and so can be a copy. */
  confirm(...asked: Parameters<RecordProbe['confirm']>): Promise<void> {
    return this.run.probe.confirm(...asked);
  }

  /** Of all parts that the run has made, gives those that the output lacks with what is kept, and what must go. */
  async stage(made: readonly OutputFile[]): Promise<{ files: OutputFile[]; obsolete: string[] }> {
    const { taking, output, workspace, forget } = this.run;
    const files = [...taking.present.values(), ...taking.gone];
    const unread = files.find((file) => !this.#used.has(file));
    if (unread)
      throw misuse(
        phrase`No step has read the input that ${plain(unread.listedAs)} is of, so the output would lack its records.`,
        phrase`Give that input to a step. If the file is not to count, leave it out of the input, and give --forget if it was taken in before.`,
      );
    const { written, obsolete } = this.parts.changesBy(made);
    const kept = await this.store.stage({
      salt: this.earlier.salt,
      nextId: files.reduce((next, { id }) => Math.max(next, id + 1), this.earlier.nextId),
      ...{ files, forgotten: forget, steps: this.steps, parts: this.parts.wanted },
    });
    const names = new Set(written.map(({ name }) => name));
    const parts = {
      written: written.length,
      unchanged: Object.keys(this.parts.wanted).length - written.length,
      removed: obsolete.filter((name) => !names.has(name)).length,
    };
    this.#outcome = { parts, keptBytes: kept.bytes };
    return {
      files: [...(await output.adopt(written, workspace.systems)), ...kept.files],
      obsolete: [...obsolete, ...kept.obsolete],
    };
  }

  #use(file: TakenFile, path: string): Source['known'] {
    this.#used.add(file);
    return {
      of: String(file.id),
      seen: JSON.stringify(this.run.seesPaths ? [path, file.bytes] : [...folderFields(path)]),
    };
  }
}
