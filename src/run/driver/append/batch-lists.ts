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
import { findKey, seal, unseal } from './list-key.js';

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

/** In the list of a private load, `sealed` takes the place of `files` and `seen`. */
type StoredList = BatchList & { sealed?: string };

type Place = Pick<Workspace, 'systems' | 'scratch'>;

/** An output's lists and, if any is sealed, its key. */
export async function readBatches(target: string, place: Place): Promise<{ batches: BatchList[]; key?: string }> {
  const lists = await storedLists(target, place);
  const batch = lists.findIndex(({ sealed }) => sealed);
  if (batch < 0) return { batches: lists };
  const key = await findKey(target, { batch, sealed: lists[batch]!.sealed! }, place);
  const batches = lists.map(({ sealed, ...list }, number): BatchList => {
    const text = sealed === undefined ? '{}' : unseal(sealed, key);
    if (text) return { ...list, ...JSON.parse(text) };
    const path = childOf(target, nameInBatch(number, LIST_FILE));
    throw unreadableInput(phrase`${plain(path)} is damaged, or was written with another key.`);
  });
  return { batches, key };
}

async function storedLists(target: string, place: Place): Promise<StoredList[]> {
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
      const list: StoredList = JSON.parse(readFileSync(copy, 'utf8'));
      if ([1, 2].includes(list.version) && (Array.isArray(list.files) || list.sealed)) return list;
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
  { parts, files, seen, ...rest }: BatchList & { parts: Part[] },
  { number, key }: { number: number; key: string | undefined },
  { scratch }: Place,
): OutputFile[] {
  const list = { ...rest, ...(key ? { sealed: seal(JSON.stringify({ files, seen }), key) } : { files, seen }) };
  const texts = { [LIST_FILE]: JSON.stringify(list, null, 1), [PARTS_FILE]: partsText(parts) };
  return Object.entries(texts).map(([name, text]) => {
    writeFileSync(join(scratch, name), text);
    return { path: join(scratch, name), name: nameInBatch(number, name) };
  });
}

/** The sightings that still stand, each with its number, and those that a later one has replaced. */
export function sightingsIn(batches: readonly BatchList[]): { standing: Map<Sighting, number>; former: Sighting[] } {
  const all = batches.flatMap(({ files, seen = [] }): Sighting[] => [...files, ...seen]);
  // Only the first entry of a content has its openings.
  const openings = new Map(
    all.flatMap(({ content }) => (content?.openings ? [[content.sha256, content.openings]] : [])),
  );
  for (const { content } of all) if (content) content.openings ??= openings.get(content.sha256);
  const standing = new Map(all.map((each, number) => [each, number]));
  for (const { replaces = -1, content } of batches.flatMap(({ seen = [] }) => seen)) {
    const former = all[replaces];
    if (former && standing.delete(former)) former.content = content;
  }
  return { standing, former: all.filter((each) => !standing.has(each)) };
}
