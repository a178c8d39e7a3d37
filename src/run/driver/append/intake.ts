import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { liesInside, parentOf } from '../../../base/files/paths.js';
import type { Content } from '../../files/identity/content.js';
import type { Reading } from '../../files/identity/file-bytes.js';
import type { HiddenPaths } from '../../files/identity/hidden-paths.js';
import type { Recognised } from '../../files/identity/recognise.js';
import { type Sighting, type Sightings, unpackedPath } from '../../files/identity/sighting.js';
import { appendedOutputsAbove } from '../../files/listing/appended-outputs.js';
import { isPart } from '../../formats/text/text-reader.js';
import {
  areOfOneSeries,
  giveSameRecords,
  isAnotherDelivery,
  isRotation,
  isUploadOf,
  mayBeOne,
  mayBeTwoDeliveries,
  plainName,
} from './file-names.js';
import type { FormatTrace, RecordProbe } from './record-probe.js';
import {
  changedFile,
  copiedFile,
  cutFile,
  grownFile,
  overlappingFile,
  redatedFile,
  reorderedFile,
  unprovenFile,
} from './refusals.js';

// In this order, a file of the input is:
//   1. one that was seen before, if it has that one's place or inode, and its content;
//   2. one that has moved, if it has the content of a file that is gone, and no other date or number in its path;
//   3. an error, if other records had its place, compressed or not, or its inode, unless those were rotated away;
//   4. an error, if it has another file's records in any order, or one of the two starts with the other, unless copies are allowed;
//   5. new.
// A file without records doubles nothing. It is no copy, and anything may follow it. Nor are two parts of one output copies.

export interface IntakeSetting {
  earlier: Sightings;
  /** Where files lay before they moved. */
  former: Sightings;
  target: string;
  allowCopies: boolean;
  probe: RecordProbe;
  hiddenPaths: HiddenPaths;
  reading: Reading;
}

/** Decides which files of the input are new. */
export class Intake {
  readonly fresh: Recognised[] = [];
  /** The others, each with the sighting that it takes over, if any. */
  readonly old = new Map<Recognised, Sighting | undefined>();
  /** Those that only their content ties to an earlier file. */
  readonly renamed: { now: Sighting; earlier: Sighting }[] = [];
  /** The sightings whose file is accounted for. */
  readonly #found = new Set<Sighting>();
  /** Files of a list of version 1 whose content is not known. */
  readonly #unproven: Sighting[];
  readonly #byDigest = new Map<string | undefined, Sighting[]>();
  readonly #byContent: ReadonlyMap<string, Recognised>;
  /** The digest of each file of the input, by its path. */
  readonly #listed: ReadonlyMap<string, string>;

  private constructor(
    files: readonly Recognised[],
    private readonly setting: IntakeSetting,
    private readonly appendedOutputs: readonly string[],
    /** The marks that will be looked for. All of them would take too much memory. */
    private readonly tips: ReadonlySet<string | undefined>,
  ) {
    this.#listed = new Map(files.map(({ now }) => [now.path, now.content!.sha256]));
    this.#byContent = new Map(files.map((met) => [met.now.content!.sha256, met]));
    for (const then of setting.earlier.all) this.#remember(then);
    this.#unproven = setting.earlier.all.filter(({ content }) => !content);
  }

  static async of(files: readonly Recognised[], setting: IntakeSetting): Promise<Intake> {
    const traces = new Map<Recognised, FormatTrace[]>();
    const unnoted = files.filter(({ isCurrent }) => !isCurrent);
    const { earlier, probe, reading } = setting;
    const counts = new Set(earlier.all.flatMap(({ content }) => content?.openings?.map(({ count }) => count) ?? []));
    await fewAtATime(unnoted, async (met) => traces.set(met, await probe.noteOpenings(met, counts)), 2);
    const tips = new Set([...traces.values()].flat().flatMap(({ tip, tipIfCut }) => [tip, tipIfCut]));
    const parts = unnoted.map(({ now }) => now.path).filter(isPart);
    const intake = new Intake(files, setting, await appendedOutputsAbove(parts, reading.systems), tips);
    for (const met of files) if (met.was) intake.#passOver(met, met.was);
    for (const among of ['namesakes', 'all'] as const)
      for (const met of files) if (!intake.old.has(met)) await intake.#followMove(met, among);
    for (const met of files) if (!intake.old.has(met)) await intake.#admit(met);
    if (!setting.allowCopies) for (const met of intake.fresh) await intake.#refuseOverlap(met, traces.get(met)!);
    return intake;
  }

  #remember(sighting: Sighting): void {
    const { sha256, lines, openings = [] } = sighting.content ?? {};
    const ofOpenings = openings.flatMap(({ digest, sorted, marks }) => [
      ...[digest, sorted],
      ...marks.split(' ').filter((mark) => this.tips.has(mark)),
    ]);
    for (const key of [sha256, lines, ...ofOpenings])
      if (key && !this.#byDigest.get(key)?.push(sighting)) this.#byDigest.set(key, [sighting]);
  }

  /** The files of this run come last. */
  #holdersOf(digest: string, now: Sighting): Sighting[] {
    return (this.#byDigest.get(digest) ?? []).filter(
      (then) => giveSameRecords(then, now) && !this.#areTwoParts(then, now),
    );
  }

  /** Only an appended output never gives a part a new number, so in any other the earlier one must still be there. */
  #areTwoParts(then: Sighting, now: Sighting): boolean {
    if (!isPart(then.path) || !isPart(now.path)) return false;
    const places = this.setting.earlier.placesOf(then);
    if (places.some((path) => unpackedPath(path) === unpackedPath(now.path))) return false;
    return places.some(
      (path) =>
        this.appendedOutputs.some((output) => liesInside(path, output) && liesInside(now.path, output)) ||
        (parentOf(path) === parentOf(now.path) && this.#listed.get(path) === then.content?.sha256),
    );
  }

  #passOver(met: Recognised, then?: Sighting): void {
    this.old.set(met, then);
    this.#found.add(met.now).add(then ?? met.now);
    this.#remember(met.now);
  }

  async #followMove(met: Recognised, among: 'namesakes' | 'all'): Promise<void> {
    const { now } = met;
    const { probe, allowCopies } = this.setting;
    const unfound = this.#holdersOf(now.content!.sha256, now).filter((then) => !this.#found.has(then));
    const namesakes = unfound.filter((then) => plainName(then) === plainName(now));
    const others =
      among === 'all' && unfound.length > namesakes.length && (await probe.mayHaveRecords(met)) ? unfound : [];
    for (const then of new Set([...namesakes, ...others])) {
      if (mayBeTwoDeliveries(then, now)) continue;
      if ((allowCopies || !isUploadOf(then, now)) && (await this.#isStillThere(then))) continue;
      const isElsewhere = unpackedPath(then.path) !== unpackedPath(now.path);
      if (!namesakes.includes(then) || (allowCopies && isElsewhere)) this.renamed.push({ now, earlier: then });
      return this.#passOver(met, then);
    }
  }

  /** A file of the input that has its place has other content, or it would have been found. */
  async #isStillThere(then: Sighting): Promise<boolean> {
    const { earlier, reading, hiddenPaths } = this.setting;
    if (earlier.atPath(then.path) !== then) return false;
    for (const path of earlier.placesOf(then).filter((place) => !this.#listed.has(place))) {
      const isThere = reading.systems
        .of(path)
        .then(async (files) => (await files.stat(await hiddenPaths.foundOn(files, path)))?.bytes === then.bytes);
      // What cannot be reached is not known to be gone.
      if (await isThere.catch(() => true)) return true;
    }
    return false;
  }

  async #admit(met: Recognised): Promise<void> {
    const { now, starts } = met;
    const { earlier, former, allowCopies, probe, target } = this.setting;
    const holders = this.#holdersOf(now.content!.sha256, now);
    // An archive beside its original leaves no doubt.
    const isTwin = (then: Sighting): boolean =>
      earlier.placesOf(then).some((path) => unpackedPath(path) === unpackedPath(now.path));
    const inItsPlace = earlier.atPathInAnyForm(now.path) ?? former.atPathInAnyForm(now.path);
    for (const then of [earlier.atPath(now.path), inItsPlace, earlier.ofInode(now)])
      if (then) await this.#refuseChange(met, then);
    if (holders.some(isTwin)) return this.#passOver(met);
    if (!allowCopies) {
      const twin = holders.at(-1);
      const refusal = twin && (mayBeTwoDeliveries(twin, now) ? redatedFile : copiedFile)(now, twin);
      if (refusal) await probe.refuseRecords(met, now.content!, refusal);
      for (const then of starts.flatMap((digest) => this.#holdersOf(digest, now).slice(-1)))
        if (!(await this.#shareByChance(met, then, then.content!)))
          await probe.refuseRecords(met, then.content!, grownFile(now, then, target));
      const unproven = this.#unproven.find((then) => mayBeOne(then, now));
      if (unproven) throw unprovenFile(now, unproven);
    }
    this.fresh.push(met);
    this.#remember(now);
  }

  /** Once all new files are known, so that their order does not matter. */
  async #refuseOverlap(met: Recognised, traces: readonly FormatTrace[]): Promise<void> {
    const { now } = met;
    const { probe } = this.setting;
    const [reordered] = this.#othersWith(now.content!.lines, now);
    if (reordered) await probe.refuseRecords(met, now.content!, reorderedFile(now, reordered));
    for (const trace of traces) {
      const error = this.#overlapOf(met, trace);
      if (error) await probe.refuseIn(met, trace.format, error);
    }
  }

  #overlapOf({ now, endsInLine }: Recognised, { opening, shorter, tip, tipIfCut }: FormatTrace): Error | undefined {
    const others = (digest: string | undefined): Sighting[] => (digest ? this.#othersWith(digest, now) : []);
    const isChance = (then: Sighting): boolean =>
      then.content!.openings!.some(({ count }) => count === 1) && this.#areTwoDays(then, now);
    const alike = others(opening.digest).at(0) ?? shorter.flatMap(others).find((then) => !isChance(then));
    if (alike) return overlappingFile(now, alike);
    const [reordered] = others(opening.sorted);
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

  #othersWith(digest: string, now: Sighting): Sighting[] {
    return this.#holdersOf(digest, now).filter((then) => then.content!.sha256 !== now.content!.sha256);
  }

  /** A numbered file that is gone may be a log that was rotated. */
  #areTwoDays(then: Sighting, now: Sighting): boolean {
    return isAnotherDelivery(then, now) || (this.#byContent.has(then.content!.sha256) && areOfOneSeries(then, now));
  }

  /** Two days may well start with the same record. */
  async #shareByChance(met: Recognised, then: Sighting, start: Content): Promise<boolean> {
    return this.#areTwoDays(then, met.now) && this.setting.probe.hasOneRecord(met, start);
  }

  async #refuseChange(met: Recognised, then: Sighting): Promise<void> {
    const { content, bytes } = then;
    if ((content?.bytes ?? bytes) === 0 || content?.sha256 === met.now.content!.sha256) return;
    const error = changedFile(met.now, then, this.setting.target);
    if (content && met.starts.includes(content.sha256)) return this.setting.probe.refuseRecords(met, content, error);
    if (!this.#byDigest.get(content?.sha256)?.some((holder) => isRotation(then, holder))) throw error;
  }
}
