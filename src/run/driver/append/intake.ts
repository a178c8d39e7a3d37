import { liesInside, parentOf } from '../../../base/files/paths.js';
import type { Content } from '../../files/identity/content.js';
import type { Reading } from '../../files/identity/file-bytes.js';
import type { Recognised } from '../../files/identity/recognise.js';
import { type Sighting, type Sightings, unpackedPath } from '../../files/identity/sighting.js';
import { appendedOutputsAbove } from '../../files/listing/appended-outputs.js';
import { isPart } from '../../formats/text/text-reader.js';
import {
  areOfOneSeries,
  fieldsApart,
  giveSameRecords,
  isAnotherDelivery,
  isRotation,
  isUploadOf,
  mayBeOne,
  mayBeTwoDeliveries,
  plainName,
} from './file-names.js';
import type { FolderSight } from './folder-sight.js';
import { Overlaps } from './overlaps.js';
import type { RecordProbe } from './record-probe.js';
import { changedFile, copiedFile, grownFile, redatedFile, repartitionedFile, unprovenFile } from './refusals.js';

// In this order, a file of the input is:
//   1. one that was seen before, if it has that one's place or inode, and its content;
//   2. one that has moved, if it has the content of a file that is gone, and no other date or number in its path;
//   3. an error, if other records had its place, compressed or not, or its inode, unless those were rotated away;
//   4. an error, if it has another file's content, starts with it, or overlaps it (see overlaps.ts), unless copies are allowed;
//   5. new.
// With --update, a file replaces the one whose place or inode it has, and only a whole copy is an error.
// A file without records doubles nothing. It is no copy, and anything may follow it. Nor are two parts of one output copies.

export interface IntakeSetting {
  earlier: Sightings;
  /** Where files lay before they moved. */
  former: Sightings;
  target: string;
  allowCopies: boolean;
  takesChanges?: true;
  sees: FolderSight | undefined;
  probe: RecordProbe;
  reading: Reading;
}

function refusalOfTwin(now: Sighting, twin: Sighting): Error {
  if (fieldsApart(twin, now).length > 0) return repartitionedFile(now, twin);
  return (mayBeTwoDeliveries(twin, now) ? redatedFile : copiedFile)(now, twin);
}

/** Decides which files of the input are new. */
export class Intake {
  readonly fresh: Recognised[] = [];
  /** The others, each with the sighting that it takes over, if any. */
  readonly old = new Map<Recognised, Sighting | undefined>();
  /** Those that only their content ties to an earlier file. */
  readonly renamed: { now: Sighting; earlier: Sighting }[] = [];
  /** The earlier files whose place another has taken, where changes are taken in. */
  readonly replaced = new Map<Sighting, Recognised>();
  /** The sightings whose file is accounted for. */
  readonly #found = new Set<Sighting>();
  /** Files of a list of version 1 whose content is not known. */
  readonly #unproven: Sighting[];
  /** The old files whose records no list had, as those of version 1 do not. */
  #unread: Recognised[] = [];
  readonly #byDigest = new Map<string | undefined, Sighting[]>();
  readonly #byContent: ReadonlyMap<string, Recognised>;
  /** The digest of each file of the input, by its path. */
  readonly #listed: ReadonlyMap<string, string>;

  private constructor(
    files: readonly Recognised[],
    private readonly setting: IntakeSetting,
    private readonly appendedOutputs: readonly string[],
  ) {
    this.#listed = new Map(files.map(({ now }) => [now.path, now.content!.sha256]));
    this.#byContent = new Map(files.map((met) => [met.now.content!.sha256, met]));
    for (const then of setting.earlier.all) this.#remember(then);
    this.#unproven = setting.earlier.all.filter(({ content }) => !content);
  }

  static async of(files: readonly Recognised[], setting: IntakeSetting): Promise<Intake> {
    const parts = files.flatMap(({ now, isCurrent }) => (!isCurrent && isPart(now.path) ? now.path : []));
    const intake = new Intake(files, setting, await appendedOutputsAbove(parts, setting.reading.systems));
    for (const met of files) if (met.was) intake.#passOver(met, met.was);
    for (const among of ['namesakes', 'all'] as const)
      for (const met of files) if (!intake.old.has(met)) await intake.#followMove(met, among);
    if (setting.takesChanges) for (const met of files) intake.#replace(met);
    for (const met of files) if (!intake.old.has(met)) await intake.#admit(met);
    if (setting.takesChanges) return intake;
    intake.#unread = [...intake.old.keys()].filter(({ now }) => !intake.#wasRead(now));
    for (const met of intake.#unread) await setting.probe.noteOpenings(met);
    return intake;
  }

  /** Reads the records of the new files, and refuses one that overlaps another. */
  async compareRecords(): Promise<void> {
    const { earlier, probe, allowCopies } = this.setting;
    if (this.fresh.length === 0) return;
    const known = allowCopies ? [] : [...earlier.all, ...this.#unread.map(({ now }) => now)];
    const overlaps = new Overlaps(known, this.fresh.length, probe, {
      canDouble: (then, now) => this.#canDouble(then, now),
      areTwoDays: (then, now) => this.#areTwoDays(then, now),
    });
    // A sample tells the more, the smaller its file is.
    for (const met of this.fresh.toSorted((a, b) => a.now.content!.bytes - b.now.content!.bytes))
      await overlaps.read(met);
    if (!allowCopies) await overlaps.refuse();
  }

  #wasRead({ content }: Sighting): boolean {
    return this.#byDigest.get(content!.sha256)!.some((then) => then.content!.openings);
  }

  #remember(sighting: Sighting): void {
    const digest = sighting.content?.sha256;
    if (digest && !this.#byDigest.get(digest)?.push(sighting)) this.#byDigest.set(digest, [sighting]);
  }

  /** The files of this run come last. */
  #holdersOf(digest: string, now: Sighting): Sighting[] {
    return (this.#byDigest.get(digest) ?? []).filter((then) => !this.replaced.has(then) && this.#canDouble(then, now));
  }

  #canDouble(then: Sighting, now: Sighting): boolean {
    return giveSameRecords(then, now, this.setting.sees) && !this.#areTwoParts(then, now);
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
      if (this.setting.takesChanges && this.#displaced(now, then) && !this.#isInInput(then)) continue;
      if ((allowCopies || !isUploadOf(then, now)) && (await this.#isStillThere(then))) continue;
      const isElsewhere = unpackedPath(then.path) !== unpackedPath(now.path);
      if (!namesakes.includes(then) || (allowCopies && isElsewhere)) this.renamed.push({ now, earlier: then });
      return this.#passOver(met, then);
    }
  }

  #isInInput(then: Sighting): boolean {
    return this.setting.earlier.placesOf(then).some((path) => this.#listed.has(path));
  }

  /** The earlier file that is not accounted for, and whose place this one has. A log that is rotated displaces none. */
  #displaced(now: Sighting, movedFrom: Sighting | undefined): Sighting | undefined {
    const { earlier } = this.setting;
    if (movedFrom && isRotation(movedFrom, now) && !mayBeTwoDeliveries(movedFrom, now)) return undefined;
    const places = [
      ...(movedFrom ? [] : [earlier.ofInode(now)]),
      earlier.atPath(now.path),
      earlier.atPathInAnyForm(now.path),
    ];
    return places.find((then) => then && then !== movedFrom && !this.#found.has(then) && !this.replaced.has(then));
  }

  #replace(met: Recognised): void {
    const was = this.old.get(met);
    const then = was && this.setting.earlier.atPath(met.now.path) === was ? undefined : this.#displaced(met.now, was);
    if (then) this.replaced.set(then, met);
  }

  /** A file of the input that has its place has other content, or it would have been found. */
  async #isStillThere(then: Sighting): Promise<boolean> {
    const { earlier, reading } = this.setting;
    if (earlier.atPath(then.path) !== then) return false;
    for (const path of earlier.placesOf(then).filter((place) => !this.#listed.has(place))) {
      const isThere = reading.systems.of(path).then(async (files) => (await files.stat(path))?.bytes === then.bytes);
      // What cannot be reached is not known to be gone.
      if (await isThere.catch(() => true)) return true;
    }
    return false;
  }

  async #admit(met: Recognised): Promise<void> {
    const { now, starts } = met;
    const { earlier, former, allowCopies, takesChanges, probe, target } = this.setting;
    const holders = this.#holdersOf(now.content!.sha256, now);
    // An archive beside its original leaves no doubt.
    const isTwin = (then: Sighting): boolean =>
      earlier.placesOf(then).some((path) => unpackedPath(path) === unpackedPath(now.path));
    const inItsPlace = earlier.atPathInAnyForm(now.path) ?? former.atPathInAnyForm(now.path);
    for (const then of [earlier.atPath(now.path), inItsPlace, earlier.ofInode(now)])
      if (then && !takesChanges) await this.#refuseChange(met, then);
    if (holders.some(isTwin)) return this.#passOver(met);
    if (!allowCopies) {
      const twin = holders.at(-1) ?? (await this.#leaverOfPartition(now));
      if (twin) await probe.refuseRecords(met, now.content!, refusalOfTwin(now, twin));
      for (const then of (takesChanges ? [] : starts).flatMap((digest) => this.#holdersOf(digest, now).slice(-1)))
        if (!(await this.#shareByChance(met, then, then.content!)))
          await probe.refuseRecords(met, then.content!, grownFile(now, then, target));
      const unproven = this.#unproven.find((then) => mayBeOne(then, now));
      if (unproven) throw unprovenFile(now, unproven);
    }
    this.fresh.push(met);
    this.#remember(now);
  }

  /** An equal namesake that has gone from another partition, as from `status=new`. Dates and numbers name deliveries. */
  async #leaverOfPartition(now: Sighting): Promise<Sighting | undefined> {
    for (const then of this.#byDigest.get(now.content!.sha256) ?? []) {
      const isNamesake = plainName(then) === plainName(now) && giveSameRecords(then, now, () => false);
      if (!isNamesake || isPart(now.path) || isAnotherDelivery(then, now) || areOfOneSeries(then, now)) continue;
      if (!this.#found.has(then) && !this.#listed.has(then.path) && !(await this.#isStillThere(then))) return then;
    }
    return undefined;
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
