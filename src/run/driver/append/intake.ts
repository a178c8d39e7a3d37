import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { isUrl, nameOf, originOf } from '../../../base/files/paths.js';
import type { FileSystems } from '../../files/file-systems.js';
import { unpackedPath } from '../../files/identity/first-lists.js';
import type { Recognised } from '../../files/identity/recognise.js';
import type { Sighting, Sightings } from '../../files/identity/sighting.js';
import { folderFields } from '../../formats/partitions.js';
import type { RecordProbe } from './record-probe.js';
import { changedFile, copiedFile, grownFile, overlappingFile, unprovenFile } from './refusals.js';

// In this order, a file of the input is:
//   1. one that was seen before, if it has that one's place or inode, and its content;
//   2. one that has moved, if it has the content of a file that is gone;
//   3. an error, if other records had its place or its inode, unless those were rotated away;
//   4. an error, if it has or starts with the content of another file, or opens as that does, unless copies are allowed;
//   5. new.
// A file without records doubles nothing. It is no copy, and anything may follow it.

export interface IntakeSetting {
  earlier: Sightings;
  /** Where files lay before they moved. */
  former: Sightings;
  target: string;
  allowCopies: boolean;
  probe: RecordProbe;
  systems: FileSystems;
}

const OPENING = 'opening';

const storeOf = ({ path }: Sighting): string => (isUrl(path) ? originOf(path) : '');
const plainName = ({ path }: Sighting): string => unpackedPath(nameOf(path));
const isUploadOf = (then: Sighting, now: Sighting): boolean =>
  storeOf(then) !== storeOf(now) && plainName(then) === plainName(now);

/** A log is rotated to its name with a number or a date. Any other name, such as `.bak`, may mean a correction. */
function isRotation(from: Sighting, to: Sighting): boolean {
  const stemOf = (file: Sighting): string => plainName(file).replace(/\d[\d:TZ]*|[._-]/g, '');
  return plainName(from) !== plainName(to) && stemOf(from) === stemOf(to);
}

/** Equal content gives other records in another input, or in another partition of a table. */
function giveSameRecords(a: Sighting, b: Sighting): boolean {
  if (a.input && b.input && a.input !== b.input) return false;
  const fields = folderFields(a.path);
  return [...folderFields(b.path)].every(([name, value]) => !fields.has(name) || fields.get(name) === value);
}

/** By its name, and its size as it is stored or unpacked. */
const mayBeOne = (then: Sighting, now: Sighting): boolean =>
  then.bytes > 0 &&
  [now.bytes, now.content!.bytes, now.content!.bytes + 1].includes(then.bytes) &&
  plainName(then) === plainName(now) &&
  giveSameRecords(then, now);

/** Decides which files of the input are new. */
export class Intake {
  readonly fresh: Recognised[] = [];
  /** The others, each with the sighting that it takes over, if any. */
  readonly old = new Map<Recognised, Sighting | undefined>();
  /** Those that only their content ties to an earlier file. */
  readonly renamed: { now: Sighting; earlier: Sighting }[] = [];
  /** The sightings whose file is accounted for. */
  readonly #found = new Set<Sighting>();
  /** Remote files of which a list of version 1 has no checksum. */
  readonly #unproven: Sighting[];
  readonly #byDigest = new Map<string | undefined, Sighting[]>();

  private constructor(
    private readonly listed: ReadonlySet<string>,
    private readonly setting: IntakeSetting,
  ) {
    for (const then of setting.earlier.all) this.#remember(then);
    this.#unproven = setting.earlier.all.filter(({ content, sha256 }) => !content && !sha256);
  }

  static async of(files: readonly Recognised[], setting: IntakeSetting): Promise<Intake> {
    await fewAtATime(
      files.filter(({ isCurrent, now }) => !isCurrent && now.content),
      (met) => setting.probe.noteOpening(met),
      2,
    );
    const intake = new Intake(new Set(files.map(({ now }) => now.path)), setting);
    for (const met of files) if (met.was) intake.#passOver(met, met.was);
    for (const met of files) if (!intake.old.has(met)) await intake.#followMove(met);
    for (const met of files) if (!intake.old.has(met)) await intake.#admit(met);
    return intake;
  }

  #remember(sighting: Sighting): void {
    const { sha256, opening } = sighting.content ?? {};
    for (const key of [sha256, opening && `${OPENING} ${opening}`])
      if (key && !this.#byDigest.get(key)?.push(sighting)) this.#byDigest.set(key, [sighting]);
  }

  /** The files of this run come last. */
  #holdersOf(digest: string, now: Sighting): Sighting[] {
    return (this.#byDigest.get(digest) ?? []).filter((then) => giveSameRecords(then, now));
  }

  #passOver(met: Recognised, then?: Sighting): void {
    this.old.set(met, then);
    this.#found.add(met.now).add(then ?? met.now);
    this.#remember(met.now);
  }

  async #followMove(met: Recognised): Promise<void> {
    const { now } = met;
    const { probe, allowCopies } = this.setting;
    const unfound = this.#holdersOf(now.content!.sha256, now).filter((then) => !this.#found.has(then));
    const namesakes = unfound.filter((then) => plainName(then) === plainName(now));
    const others = unfound.length > namesakes.length && (await probe.mayHaveRecords(met)) ? unfound : [];
    for (const then of new Set([...namesakes, ...others])) {
      if ((allowCopies || !isUploadOf(then, now)) && (await this.#isStillThere(then))) continue;
      if (!namesakes.includes(then)) this.renamed.push({ now, earlier: then });
      return this.#passOver(met, then);
    }
  }

  /** A file of the input that has its place has other content, or it would have been found. */
  async #isStillThere(then: Sighting): Promise<boolean> {
    const { earlier, systems } = this.setting;
    if (earlier.atPath(then.path) !== then) return false;
    for (const path of earlier.placesOf(then).filter((place) => !this.listed.has(place))) {
      const isThere = systems.of(path).then(async (files) => (await files.stat(path))?.bytes === then.bytes);
      // What cannot be reached is not known to be gone.
      if (await isThere.catch(() => true)) return true;
    }
    return false;
  }

  async #admit(met: Recognised): Promise<void> {
    const { now, starts } = met;
    const { earlier, former, allowCopies, probe, target } = this.setting;
    const holders = allowCopies ? [] : this.#holdersOf(now.content!.sha256, now);
    // An archive beside its original leaves no doubt.
    const isTwin = (then: Sighting): boolean =>
      earlier.placesOf(then).some((path) => unpackedPath(path) === unpackedPath(now.path));
    for (const then of [earlier.atPath(now.path) ?? former.atPath(now.path), earlier.ofInode(now)])
      if (then) await this.#refuseChange(met, then);
    if (holders.some(isTwin)) return this.#passOver(met);
    if (holders.length > 0) await probe.refuseRecords(met, now.content!, copiedFile(now, holders.at(-1)!));
    for (const digest of allowCopies ? [] : starts) {
      const then = this.#holdersOf(digest, now).at(-1);
      if (then) await probe.refuseRecords(met, then.content!, grownFile(now, then, target));
    }
    const unproven = allowCopies ? undefined : this.#unproven.find((then) => mayBeOne(then, now));
    if (unproven) throw unprovenFile(now, unproven);
    const alike = allowCopies ? undefined : this.#holdersOf(`${OPENING} ${now.content!.opening}`, now).at(-1);
    if (alike) throw overlappingFile(now, alike);
    this.fresh.push(met);
    this.#remember(now);
  }

  async #refuseChange(met: Recognised, then: Sighting): Promise<void> {
    const { content, bytes } = then;
    if ((content?.bytes ?? bytes) === 0 || content?.sha256 === met.now.content!.sha256) return;
    const error = changedFile(met.now, then, this.setting.target);
    if (content && met.starts.includes(content.sha256)) return this.setting.probe.refuseRecords(met, content, error);
    if (!this.#byDigest.get(content?.sha256)?.some((holder) => isRotation(then, holder))) throw error;
  }
}
