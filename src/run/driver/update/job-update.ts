import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf } from '../../../base/files/paths.js';
import type { Split } from '../../../tracker/report/events.js';
import { rejectsFileName } from '../../../tracker/report/evidence.js';
import type { InputFile, Report } from '../../../tracker/report/report.js';
import type { JobSpec } from '../../attempt/spec.js';
import type { StepPlan } from '../../engines/engine.js';
import type { OutputFile } from '../../files/publishing/output.js';
import { renumberedPart } from '../../files/publishing/part-numbers.js';
import type { JobProgram } from '../../modules/program.js';
import { factsOf } from '../../modules/program.js';
import { keyOf } from '../fingerprint.js';
import type { SplitPlanner } from '../plan-step.js';
import type { RunContext } from '../run-context.js';
import type { Work } from '../work.js';
import { basisOf, changeOf, LastingReads } from './basis.js';
import { KeptMaps } from './kept-maps.js';
import { KeptShares, type Source } from './kept-shares.js';
import type { KeptMap, KeptStep } from './kept-state.js';
import { type Sifted, sift } from './shown-rejects.js';
import type { Updating } from './updating.js';

/** The side of `--update` of one job, or of one round of a pipeline's step. */
export class JobUpdate implements SplitPlanner {
  #sifted: Sifted | undefined;

  private constructor(
    private readonly context: RunContext & { updating: Updating },
    private readonly shares: KeptShares,
    private readonly sources: ReadonlyMap<string, Source[]>,
    private readonly kept: { basis: KeptStep['basis']; reads: LastingReads; good: KeptStep | undefined },
  ) {}

  static async of(context: RunContext & { updating: Updating }, job: JobSpec): Promise<JobUpdate> {
    const { updating, loaded, inputs, request, workspace, stepLabel } = context;
    const { salt, steps } = updating.earlier;
    const earlier = Object.hasOwn(steps, stepLabel ?? '') ? steps[stepLabel ?? ''] : undefined;
    const sources = new Map<string, Source[]>();
    for (const [input, format] of Object.entries(loaded.description.inputs)) {
      await updating.confirm(inputs.listedOf(input), format);
      sources.set(input, await updating.sourcesOf(inputs.listedOf(input), request.input[input]!));
    }
    updating.noteSideFiles(inputs.side.listed);
    const basis = await basisOf(loaded, { job, inputs, salt }, workspace);
    const reads = new LastingReads(loaded.program as JobProgram, salt);
    const change = earlier && (changeOf(earlier.basis, basis) ?? reads.changeOf(earlier.reads));
    const { names } = factsOf(loaded.program);
    const shares = new KeptShares({
      seesTask: names.includes('task') && names.includes('index'),
      ...{ earlier, change, store: updating.store, skips: job.skip !== undefined },
      parts: stepLabel ? undefined : updating.parts,
      hasGone: (input) => sources.get(input)!.some(({ listed }) => !listed),
    });
    return new JobUpdate(context, shares, sources, { basis, reads, good: change ? undefined : earlier });
  }

  agree(input: string, _files: unknown, survey: (earlier: unknown) => Promise<unknown>): Promise<unknown> {
    return this.shares.agree(input, survey);
  }

  splitsOf(input: string, cut: (files: InputFile[]) => Promise<Split[]>): Promise<Split[]> {
    return this.shares.splitsOf(input, this.sources.get(input)!, (file) => cut([file]));
  }

  /** Once the plan is made. `workOn` gives the work of the job, if that engine runs it. */
  work(plan: StepPlan, workOn: (engine: KeptMaps) => Work): Work {
    const { updating, inputs, workspace, report, stepLabel } = this.context;
    const { allotments, slots, reason } = this.shares;
    const maps = new KeptMaps(workspace.engine, plan, slots);
    const work = workOn(maps);
    // An old file may be moved away while the run goes on.
    const unkept = allotments.flatMap(({ source, isKept }) => (isKept ? [] : source.listed!));
    inputs.keepOnly(new Set(unkept));
    for (const { identity } of unkept) updating.read.add(identity);
    const read = new Set(inputs.files.map(({ path }) => path));
    report.inputs = report.inputs?.filter(({ path }) => read.has(path));
    if (reason) updating.readAgain ??= stepLabel ? `${reason} in the step ${stepLabel}` : reason;
    return {
      ...work,
      run: async (watcher) => {
        await work.run(watcher);
        await this.#sift(work.facts(true).rejects, maps);
      },
      facts: (ended) => ({
        ...work.facts(ended),
        added: maps.added,
        rejectedEarlier: maps.rejectedEarlier,
        ...(this.#sifted && { rejects: this.#sifted.quarantine, rejectedBefore: this.#sifted.shownBefore }),
      }),
      staged: async () => ({ files: await this.#keep(maps), folders: plan.description.outputs }),
    };
  }

  async #sift(quarantine: Report['rejects'], maps: KeptMaps): Promise<void> {
    const { store } = this.context.updating;
    const names = new Set(maps.passingAttempts.map(rejectsFileName));
    if (!quarantine?.files.some(({ name }) => names.has(name))) return;
    const { rejected } = this.kept.good ?? {};
    const earlier = rejected && store.has(rejected) ? await store.fetch(rejected) : undefined;
    const { updating, workspace } = this.context;
    const { newFiles } = updating;
    this.#sifted = await sift(quarantine, { earlier, newFiles, isChosen: ({ name }) => names.has(name) }, workspace);
  }

  /** Notes all that the next run needs. Returns the parts that the job has to publish. */
  async #keep(maps: KeptMaps): Promise<OutputFile[]> {
    const { updating, stepLabel } = this.context;
    const { basis, reads, good } = this.kept;
    const kept = await maps.keep(updating.store, { copiesParts: stepLabel !== undefined });
    const allReads = [...(good?.reads ?? []), ...reads.of(maps.reads)];
    updating.steps[stepLabel ?? ''] = {
      basis,
      // If one thing was found in two states, neither holds for all maps.
      reads: [...new Map(allReads.map((read) => [JSON.stringify(read), read])).values()],
      agreements: this.shares.agreements,
      shares: this.shares.allotments.flatMap(({ share }) => share ?? []),
      rejected: this.#sifted && (await updating.store.addBytes(this.#sifted.hashes)),
    };
    return stepLabel === undefined ? maps.parts : this.#partsOfStep(maps, kept);
  }

  /** A step's result is whole each time. A later step knows a part that a kept map has made by that map, and by its content. */
  async #partsOfStep(maps: KeptMaps, kept: readonly (KeptMap | undefined)[]): Promise<OutputFile[]> {
    const { updating, output, workspace, stepLabel } = this.context;
    const { slots } = this.shares;
    for (const { name, made } of maps.parts) updating.stepParts.set(childOf(output.target, name), { made });
    const parts = kept.flatMap((map, rank) => (map?.parts ?? []).map((part) => ({ ...part, map: map!, rank })));
    const restored = await fewAtATime(parts, async ({ map, rank, copy, bytes, sha256, ...part }) => {
      const [name, { input, of }] = [renumberedPart(part.name, rank), slots[rank]!.allotment.share!];
      const known = { of: keyOf(stepLabel, input, of, map.piece.start, renumberedPart(name, 0)), seen: sha256 };
      updating.stepParts.set(childOf(output.target, name), { made: { task: '', bytes, sha256 }, known });
      return slots[rank]!.earlier ? [{ name, path: await updating.store.fetch(copy!) }] : [];
    });
    return [...maps.parts, ...(await output.adopt(restored.flat(), workspace.systems))];
  }
}
