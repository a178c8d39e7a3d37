import { misuse } from '../../../base/errors/maptally-error.js';
import { liesInside } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { InputFile } from '../../../tracker/report/report.js';
import { type ListedFile, type Listing, listInputs, STDIN, type Uploads } from '../../files/listing/list-inputs.js';
import { outputHoldsInput } from '../../files/publishing/output.js';
import { listByName } from '../inputs.js';
import type { RunContext } from '../run-context.js';
import { FirstReadings } from './first-readings.js';
import { ComputedPaths } from './step-privacy.js';

const identitiesOf = (files: readonly ListedFile[]): Set<string> => new Set(files.map(({ identity }) => identity));

/** Lists what steps read. They all see the run's input as it was listed at the start, whatever has arrived since. */
export class StepFiles {
  readonly computed: ComputedPaths;
  readonly #given: string[];
  readonly #known: Set<string>;
  readonly #read = new Set<string>();
  readonly #firstReadings = new FirstReadings();

  constructor(
    private readonly context: RunContext,
    private readonly stepsFolder: string,
  ) {
    this.#given = Object.values(context.request.input)
      .flat()
      .filter((path) => path !== STDIN);
    this.#known = identitiesOf(context.inputs.listed);
    const known = (): string[] => [process.cwd(), ...context.inputs.stored.map(({ path }) => path)];
    this.computed = new ComputedPaths(context.recorder.filter, known);
  }

  async input(paths: readonly string[]): Promise<Listing> {
    const { inputs, output, appending, workspace } = this.context;
    const spooled = paths.map((path) => (path === STDIN && inputs.copies[path]) || path);
    const listing = (await listByName({ all: spooled }, workspace.systems, this.#uploadsIn(paths))).get('all')!;
    const isUnknown = ({ path, identity }: ListedFile): boolean =>
      !this.#known.has(identity) && !liesInside(path, this.stepsFolder);
    if (listing.files.some(isUnknown)) {
      const leftOut = identitiesOf((await this.#list(this.#given)).filter(isUnknown));
      if (appending) await this.#refuseOwnPaths(spooled, leftOut);
      listing.files = listing.files.filter(({ identity }) => !leftOut.has(identity));
    }
    const inside = listing.files.find(({ identity }) => output.replaces && liesInside(identity, output.target));
    if (inside) throw outputHoldsInput(output.target, inside.path);
    for (const { identity } of listing.files) this.#read.add(identity);
    return listing;
  }

  /** The listing of one input of a step, in which the files that the pipeline's ledger has from elsewhere are marked. */
  counted(
    listing: Listing,
    call: number,
    input: string,
  ): Omit<Listing, 'files'> & { files: (ListedFile & InputFile)[] } {
    const isFirst = ({ path, identity }: ListedFile): boolean =>
      !liesInside(path, this.stepsFolder) && this.#firstReadings.isFirst(identity, call, input);
    return {
      ...listing,
      files: listing.files.map((file) => (isFirst(file) ? file : { ...file, alreadyCounted: true })),
    };
  }

  async side(path: string): Promise<ListedFile[]> {
    const files = await this.#list([path]);
    for (const { identity } of files) this.#read.add(identity);
    return files;
  }

  /** With --append, a file that no step has read would never be offered again. */
  assertAllRead(): void {
    const unread = this.context.inputs.listed.find(({ identity }) => !this.#read.has(identity));
    if (!unread) return;
    throw misuse(
      phrase`No step has read ${plain(unread.path)}, which --append would note as taken in.`,
      phrase`Give it to a step, or leave it out of the input.`,
    );
  }

  /** By such a path, a step may mean only the new files or, as for a table to look things up in, all of them. */
  async #refuseOwnPaths(paths: readonly string[], old: Set<string>): Promise<void> {
    const file = (await this.#list(paths.filter((path) => !this.#given.includes(path)))).find(({ identity }) =>
      old.has(identity),
    );
    if (!file) return;
    throw misuse(
      phrase`A step reads ${plain(file.path)} by a path of its own, and that is an old file of the input that --append narrows.`,
      phrase`For new files only, name that part of the input with -i and give the step input.NAME. For all, keep it outside the input.`,
    );
  }

  async #list(paths: readonly string[]): Promise<ListedFile[]> {
    return (await listInputs(paths, this.context.workspace.systems, this.#uploadsIn(paths))).files;
  }

  /** The pipeline's own input is what it was when the run started. */
  #uploadsIn(paths: readonly string[]): Uploads {
    return paths.every((path) => path === STDIN || this.#given.includes(path)) ? 'leave' : 'refuse';
  }
}
