import type { Opening } from '../../files/identity/content.js';
import type { Recognised } from '../../files/identity/recognise.js';
import type { Sighting } from '../../files/identity/sighting.js';
import { areOfOneSeries, isAnotherDelivery } from './file-names.js';
import type { Printed } from './fingerprints.js';
import type { Trace } from './openings.js';
import type { FormatTrace, RecordProbe } from './record-probe.js';
import { cutFile, overlappingFile, reorderedFile, resentFile } from './refusals.js';
import { comesAgain, SampleIndex } from './sample-index.js';

/** What is known of two files apart from their records. */
export interface Kinship {
  /** Whether equal records in both would be the same records twice. */
  canDouble(then: Sighting, now: Sighting): boolean;
  areTwoDays(then: Sighting, now: Sighting): boolean;
}

interface Sampled {
  earlier: Sighting;
  opening: Opening;
}

const isSlashed = ({ content }: Sighting): boolean => content?.openings?.some(({ slashed }) => slashed) === true;

/** Compares the records of new files with those of all others, however each was saved. */
export class Overlaps {
  readonly #samples: SampleIndex<Sampled>;
  readonly #counts: Set<number>;
  readonly #byDigest = new Map<string, Sighting[]>();
  readonly #traces = new Map<Recognised, FormatTrace[]>();
  readonly #resent = new Map<Trace, Sighting>();
  readonly #known: Sighting[] = [];

  constructor(
    earlier: readonly Sighting[],
    newFiles: number,
    private readonly probe: RecordProbe,
    private readonly kinship: Kinship,
  ) {
    this.#samples = new SampleIndex(earlier.length + newFiles);
    this.#counts = new Set(earlier.flatMap(({ content }) => content?.openings?.map(({ count }) => count) ?? []));
    for (const then of earlier) this.#add(then);
  }

  /** Reads a new file, and gives its content its openings. */
  async read(met: Recognised): Promise<void> {
    const others = { counts: this.#counts, isSampled: this.#samples.has };
    const traces = await this.probe.noteOpenings(met, others);
    // 1/2/2026 may be either of two days in a file that spells dates otherwise.
    const meetsOtherDates = (then: Sighting): boolean =>
      then.content?.openings !== undefined && isSlashed(then) !== isSlashed(met.now);
    if (traces.some(({ hasSwappableDates }) => hasSwappableDates) && this.#known.some(meetsOtherDates))
      traces.push(...(await this.probe.tracesOf(met, others, { swapsDays: true })));
    for (const trace of traces) {
      const then = this.#findResent(met.now, trace);
      if (then) this.#resent.set(trace, then);
      trace.found.clear();
    }
    this.#traces.set(met, traces);
    this.#add(met.now);
  }

  /** Once all new files are read, so that their order does not matter. */
  async refuse(): Promise<void> {
    // All marks would take too much memory.
    const tips = new Set([...this.#traces.values()].flat().flatMap(({ tip, tipIfCut }) => [tip, tipIfCut]));
    for (const then of this.#known)
      for (const { digest, sum, marks } of then.content?.openings ?? [])
        for (const key of [digest, sum, ...marks.split(' ').filter((mark) => tips.has(mark))])
          if (!this.#byDigest.get(key)?.push(then)) this.#byDigest.set(key, [then]);
    const all = [...this.#traces].flatMap(([met, traces]) => traces.map((trace) => ({ met, trace })));
    for (const { met, trace } of all) {
      const error = this.#likenessOf(met, trace);
      if (error) await this.probe.refuseIn(met, trace.format, error);
    }
    await this.#findStretches(all);
    // These come last, since the others say more exactly what has happened.
    for (const { met, trace } of all) {
      const then = this.#resent.get(trace);
      if (then) await this.probe.refuseIn(met, trace.format, resentFile(met.now, then));
    }
  }

  async #findStretches(all: readonly { met: Recognised; trace: FormatTrace }[]): Promise<void> {
    // Equal files share one range.
    const others = new Map<string, Printed<Sighting[]>>();
    for (const then of this.#known)
      for (const prints of then.content?.openings?.flatMap((opening) => opening.prints ?? []) ?? []) {
        const range = `${prints.batch} ${prints.from}`;
        if (!others.get(range)?.owner.push(then)) others.set(range, { prints, owner: [then] });
      }
    const own = all.flatMap((owner) =>
      owner.trace.opening.prints ? { prints: owner.trace.opening.prints, owner } : [],
    );
    await this.probe.prints!.compare(own, [...others.values()], ({ met, trace }, holders) => {
      const then = this.#resent.get(trace) ?? holders.find((each) => this.#isOther(each, met.now, trace));
      if (then) this.#resent.set(trace, then);
    });
  }

  #findResent(now: Sighting, trace: FormatTrace): Sighting | undefined {
    const { opening: own, found, format } = trace;
    const [isOther, common] = [new Map<Sampled, boolean>(), new Set<number>()];
    for (const key of found.keys()) {
      const holders = this.#samples.holdersOf(key);
      for (const each of holders) if (!isOther.has(each)) isOther.set(each, this.#isOther(each.earlier, now, trace));
      const others = holders.filter((each) => isOther.get(each));
      if (others.some(({ earlier }) => earlier.content!.sha256 !== others[0]!.earlier.content!.sha256)) common.add(key);
    }
    const others = [...isOther.keys()].filter((each) => isOther.get(each));
    const shared = { found, common, mayHaveBanner: format.format === 'lines' };
    return others.find(({ opening }) => comesAgain(opening, own, shared))?.earlier;
  }

  #add(then: Sighting): void {
    this.#known.push(then);
    for (const opening of then.content?.openings ?? []) this.#samples.add(opening, { earlier: then, opening });
  }

  #isOther(then: Sighting, now: Sighting, { swapsDays }: FormatTrace): boolean {
    if (swapsDays && isSlashed(then) === isSlashed(now)) return false;
    return then.content!.sha256 !== now.content!.sha256 && this.kinship.canDouble(then, now);
  }

  #likenessOf({ now, endsInLine }: Recognised, trace: FormatTrace): Error | undefined {
    const { opening, shorter, tip, tipIfCut } = trace;
    const others = (digest = ''): Sighting[] =>
      (this.#byDigest.get(digest) ?? []).filter((then) => this.#isOther(then, now, trace));
    const isChance = (then: Sighting): boolean =>
      then.content!.openings!.some(({ count }) => count === 1) && this.kinship.areTwoDays(then, now);
    const alike = others(opening.digest).at(0) ?? shorter.flatMap(others).find((then) => !isChance(then));
    if (alike) return overlappingFile(now, alike);
    const [reordered] = others(opening.sum);
    if (reordered) return reorderedFile(now, reordered);
    const hasMore = (then: Sighting): boolean =>
      then.content!.openings!.some(({ count, marks }) => count > opening.count && marks.includes(tip));
    const mayBeCut = (then: Sighting): boolean =>
      opening.count > 1 || !(isAnotherDelivery(then, now) || areOfOneSeries(then, now));
    const longer =
      others(tip).find((then) => hasMore(then) && mayBeCut(then)) ??
      others(endsInLine ? tipIfCut : undefined).find((then) => then.content!.bytes > now.content!.bytes);
    return longer && cutFile(now, longer);
  }
}
