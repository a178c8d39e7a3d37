import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { ListedFile } from '../listing/list-inputs.js';
import { type Digested, Digester } from './content.js';
import { bytesOf, type Reading } from './file-bytes.js';
import { learnContents } from './first-lists.js';
import type { Sighting, Sightings } from './sighting.js';

/** A file of this run's input. */
export interface Met {
  file: ListedFile;
  now: Sighting;
}

export interface Recognised extends Met, Omit<Digested, 'content'> {
  /** The earlier sighting that is of this very file: it has its place or its inode, and the same content. */
  was: Sighting | undefined;
  /** Whether that sighting still spares the next run from reading the file. */
  isCurrent: boolean;
}

/** Gives each file its content, and finds which were seen before. Only a file whose marks are new is read. */
export async function recognise(met: readonly Met[], earlier: Sightings, reading: Reading): Promise<Recognised[]> {
  const unproven = new Set(earlier.all.filter(({ content }) => !content));
  const files = met.map((each) => ({
    ...each,
    same: earlier.withSameBytes(each.now),
    starts: [] as string[],
    endsInLine: false,
  }));
  await fewAtATime(files, async ({ file, same }) => {
    if (same) same.content ??= (await new Digester().digest(bytesOf(file, 'unpacked', reading))).content;
  });
  const unknown = files.filter(({ same }) => !same);
  await fewAtATime(unknown, ({ file }) => learnContents(file, [...unproven], reading));
  const digester = new Digester(earlier.all.flatMap(({ content }) => content ?? []));
  await fewAtATime(unknown, async (each) => {
    const { content, ...rest } = await digester.digest(bytesOf(each.file, 'unpacked', reading));
    each.now.content = content;
    Object.assign(each, rest);
  });
  for (const { now, same } of files) if (same) now.content = same.content;

  // A sighting is of one file only, and the file in its place comes before another link to its inode.
  const found = new Map<Sighting, Sighting>();
  const taken = new Set<Sighting>();
  for (const find of [(now: Sighting) => earlier.atPath(now.path), (now: Sighting) => earlier.ofInode(now)]) {
    for (const { now } of files) {
      const then = found.has(now) ? undefined : find(now);
      if (!then || taken.has(then) || then.content?.sha256 !== now.content?.sha256) continue;
      found.set(now, then);
      taken.add(then);
    }
  }
  return files.map(({ file, now, same, starts, endsInLine }) => {
    const was = found.get(now);
    const isCurrent = was !== undefined && was === same && was === earlier.atPath(now.path) && !unproven.has(was);
    return { file, now, was, isCurrent, starts, endsInLine };
  });
}
