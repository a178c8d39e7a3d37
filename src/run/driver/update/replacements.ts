import { usageError } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf, parentOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { FileSystems } from '../../files/file-systems.js';
import { unpackedPath } from '../../files/identity/sighting.js';
import type { Listing } from '../../files/listing/list-inputs.js';
import { CHANGES, SUCCESS_FILE } from '../../files/publishing/output.js';
import { isRotation, plainName } from '../append/file-names.js';
import type { KeptState, TakenFile } from './kept-state.js';
import type { Taking } from './taken-files.js';

// The ways in which a file is replaced, beside other content at its path.

/** As Hadoop, Spark and maptally name them. */
const PART = /[/\\]part-[^/\\]*$/;

interface Setting {
  earlier: KeptState;
  listings: ReadonlyMap<string, Listing>;
  systems: FileSystems;
  allowCopies: boolean;
}

/** Pairs of what a file was and is. */
function survivors({ present }: Taking, { files }: KeptState): [then: TakenFile, now: TakenFile][] {
  const byId = new Map(files.map((file) => [file.id, file]));
  return [...present.values()].filter(({ id }) => byId.has(id)).map((now) => [byId.get(now.id)!, now]);
}

const packingOf = ({ path }: TakenFile): string => path.slice(unpackedPath(path).length);

/** A checksum of content ignores line breaks, which a job may see. */
function takeResaved(taking: Taking, earlier: KeptState): void {
  let nextId = [...taking.present.values()].reduce((next, { id }) => Math.max(next, id + 1), earlier.nextId);
  for (const [then, now] of survivors(taking, earlier)) {
    if (then.bytes === now.bytes || packingOf(then) !== packingOf(now)) continue;
    now.id = nextId++;
    if (!taking.changed.includes(now)) taking.changed.push(now);
  }
}

/** A link that leads to another file has other content, unless that file is in the input by its own name too. */
function takeRelinked(taking: Taking, listings: Setting['listings']): void {
  const twice = [...listings.values()].flatMap(({ aliases }) => aliases.map(({ first }) => first));
  const isReachedTwice = ({ listedAs }: TakenFile): boolean => twice.some((path) => listedAs.startsWith(path));
  const byLink = new Map(taking.fresh.filter((file) => !isReachedTwice(file)).map((file) => [file.listedAs, file]));
  const successorOf = (file: TakenFile): TakenFile | undefined =>
    file.isRotatedAway ? undefined : byLink.get(file.listedAs);
  const successors = new Set(taking.gone.flatMap((file) => successorOf(file) ?? []));
  taking.gone = taking.gone.filter((file) => !successorOf(file));
  taking.fresh = taking.fresh.filter((file) => !successors.has(file));
  taking.changed.push(...successors);
}

function refuseBackups(taking: Taking, earlier: KeptState): void {
  const fresh = new Map(taking.fresh.map((file) => [unpackedPath(file.path), file]));
  for (const [then, now] of survivors(taking, earlier)) {
    const successor = fresh.get(unpackedPath(then.path));
    if (!successor || then.content?.bytes === 0 || isRotation(then, now)) continue;
    throw usageError(
      phrase`${plain(successor.listedAs)} has new content, and what it had before is in the input too, as ${plain(now.listedAs)}.`,
      phrase`If the new content is a correction, move the old one out of the input. If both count, add --allow-copies.`,
    );
  }
}

/** The parts of an output are one whole, and a run that changes it replaces them under any name. */
async function dropReplacedParts(taking: Taking, systems: FileSystems): Promise<void> {
  const known = new Map<string, Promise<boolean>>();
  const has = (folder: string, name: string): Promise<boolean> => {
    const path = name ? childOf(folder, name) : folder;
    // Above the input, a store may not let us look.
    const look = (): Promise<boolean> => systems.of(path).then((files) => files.stat(path).then(Boolean, () => false));
    return known.get(path) ?? known.set(path, look()).get(path)!;
  };
  const isReplaced = async ({ listedAs }: TakenFile): Promise<boolean> => {
    let output = parentOf(listedAs);
    while (!(await has(output, SUCCESS_FILE))) {
      if (parentOf(output) === output) return false;
      output = parentOf(output);
    }
    // No run removes an appended part, or a whole partition of such a table. A person has, to make room.
    if (await has(output, CHANGES.append)) return false;
    return !(await has(output, CHANGES['overwrite-partitions'])) || has(parentOf(listedAs), '');
  };
  const parts = taking.gone.filter(({ listedAs }) => PART.test(listedAs));
  const replaced = new Set((await fewAtATime(parts, async (part) => ((await isReplaced(part)) ? part : []))).flat());
  taking.gone = taking.gone.filter((file) => !replaced.has(file));
  taking.forgotten = taking.forgotten.concat([...replaced]);
}

/** Completes what the paths and the contents of the files have shown. Returns warnings. */
export async function noteReplacements(taking: Taking, setting: Setting): Promise<string[]> {
  const { earlier, listings, systems, allowCopies } = setting;
  if (!allowCopies) refuseBackups(taking, earlier);
  takeResaved(taking, earlier);
  takeRelinked(taking, listings);
  await dropReplacedParts(taking, systems);
  const renamed = survivors(taking, earlier).find(
    ([then, now]) =>
      plainName(then) !== plainName(now) && !(now.born && now.born === then.born) && !PART.test(now.path),
  );
  if (!renamed || isRotation(...renamed)) return [];
  const [then, now] = renamed.map(({ listedAs }) => listedAs);
  return [
    `${now} is taken for ${then}, which had the same records and is gone. For an equal delivery to count, put a date in the name of each, or keep the old file, and add --allow-copies.`,
  ];
}
