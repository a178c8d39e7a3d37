import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, unreadableInput } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { Sighting } from '../../files/identity/sighting.js';
import { batchesOf, nameInBatch, PARTS_FILE, type Part, partsText } from '../../files/publishing/listed-parts.js';
import type { OutputFile } from '../../files/publishing/output.js';
import type { Workspace } from '../workspace.js';
import type { Layout } from './layouts.js';

// Stored outputs depend on this: see docs/storage.md.

const LIST_FILE = 'inputs.json';

export interface BatchList {
  version: 1 | 2;
  run: string;
  /** No part of this batch or an earlier one has this number, or a higher one. */
  nextPart: number;
  /** Those that it took in. */
  files: Sighting[];
  /** Files with records that were taken in before. `replaces` counts through `files` and `seen` of all lists. */
  seen?: (Sighting & { replaces?: number | undefined })[];
  /** By the folder that the parts lie in or below. */
  layouts?: Record<string, Layout>;
  /** What formats have settled for the files of this batch and all earlier ones, by the step and the input. */
  agreements?: Record<string, unknown>;
  /** The steps of a pipeline whose records came from the new files. */
  steps?: string[] | undefined;
}

type Place = Pick<Workspace, 'systems' | 'scratch'>;

export async function readBatches(target: string, place: Place): Promise<BatchList[]> {
  const files = await place.systems.of(target);
  return fewAtATime((await batchesOf(files, target)).entries(), async ([batch, number]) => {
    const path = childOf(target, nameInBatch(batch, LIST_FILE));
    if (number !== batch || !(await files.stat(path))) {
      throw unreadableInput(
        phrase`${plain(path)} is missing, so it is not known which files the output has taken in.`,
        phrase`Restore it, or build a new output.`,
      );
    }
    try {
      const copy = join(place.scratch, `batch-${batch}-${LIST_FILE}`);
      await files.download(path, copy);
      const list: BatchList = JSON.parse(readFileSync(copy, 'utf8'));
      if ([1, 2].includes(list.version) && Array.isArray(list.files)) return list;
    } catch (cause) {
      throw unreadableInput(
        phrase`${plain(path)}, which says what the output has taken in, cannot be read: ${plain(messageOf(cause))}`,
      );
    }
    throw unreadableInput(phrase`${plain(path)} is damaged, or a newer maptally wrote it.`);
  });
}

/** The files of a batch's own folder, on this machine. */
export function writeBatch(
  { parts, ...list }: BatchList & { parts: Part[] },
  number: number,
  { scratch }: Place,
): OutputFile[] {
  const texts = { [LIST_FILE]: JSON.stringify(list, null, 1), [PARTS_FILE]: partsText(parts) };
  return Object.entries(texts).map(([name, text]) => {
    writeFileSync(join(scratch, name), text);
    return { path: join(scratch, name), name: nameInBatch(number, name) };
  });
}

/** The sightings that still stand, each with its number, and those that a later one has replaced. */
export function sightingsIn(batches: readonly BatchList[]): { standing: Map<Sighting, number>; former: Sighting[] } {
  const all = batches.flatMap(({ files, seen = [] }): Sighting[] => [...files, ...seen]);
  const standing = new Map(all.map((each, number) => [each, number]));
  for (const { replaces = -1, content } of batches.flatMap(({ seen = [] }) => seen)) {
    const former = all[replaces];
    if (former && standing.delete(former)) former.content = content;
  }
  return { standing, former: all.filter((each) => !standing.has(each)) };
}
