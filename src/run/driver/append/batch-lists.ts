import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, unreadableInput } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf } from '../../../base/files/paths.js';
import { removeFile } from '../../../base/files/plain-files.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { Sighting } from '../../files/identity/sighting.js';
import { batchesOf, nameInBatch, PARTS_FILE, type Part, partsText } from '../../files/publishing/listed-parts.js';
import type { OutputFile } from '../../files/publishing/output.js';
import type { Workspace } from '../workspace.js';
import type { Layout } from './layouts.js';
import { findKey, seal, unseal } from './list-key.js';

// Stored outputs depend on this: see docs/storage.md.

const LIST_FILE = 'inputs.json';
export const fingerprintsName = (batch: number): string => `stretches-${batch}.bin`;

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
  /** How many its file of them has. */
  fingerprints?: number | undefined;
}

/** In the list of a private load, `sealed` takes the place of `files` and `seen`. The first such has the `earlier` lists too. */
type StoredList = BatchList & { sealed?: string; earlier?: BatchList[] };

type Place = Pick<Workspace, 'systems' | 'scratch'>;

export interface Past {
  target: string;
  batches: readonly BatchList[];
  /** Given if any list is sealed. */
  key?: string | undefined;
  /** How many batches came before the first sealed one, which carries their lists and fingerprints. */
  carried: number;
}

export async function readBatches(target: string, place: Place): Promise<Past> {
  const lists = await storedLists(target, place);
  const batch = lists.findIndex((list) => list?.sealed);
  const key = batch < 0 ? undefined : await findKey(target, { batch, sealed: lists[batch]!.sealed! }, place);
  const pathOf = (number: number): string => childOf(target, nameInBatch(number, LIST_FILE));
  const opened = lists.map((list, number): StoredList | undefined => {
    if (!list?.sealed) return list;
    const text = unseal(list.sealed, key!);
    if (text) return { ...list, ...JSON.parse(String(text)) };
    throw unreadableInput(phrase`${plain(pathOf(number))} is damaged, or was written with another key.`);
  });
  const earlier = opened[batch]?.earlier ?? [];
  const batches = opened.map((own, number) => {
    const list = earlier[number] ?? own;
    if (list) return list;
    throw unreadableInput(
      phrase`${plain(pathOf(number))} is missing, so it is not known which files the output has taken in.`,
      phrase`Restore it, or build a new output.`,
    );
  });
  // A run that died just after it had published has left these.
  if (earlier.some((_, number) => lists[number])) await removeOpenLists(target, earlier.length, place);
  return { target, batches, key, carried: earlier.length };
}

/** Only once a sealed batch that carries them is published. A list goes last, since it shows that there is more to remove. */
export async function removeOpenLists(target: string, count: number, { systems }: Place): Promise<void> {
  const files = await systems.of(target);
  await fewAtATime(Array(count).keys(), async (batch) => {
    for (const name of [fingerprintsName(batch), LIST_FILE])
      await removeFile(files, childOf(target, nameInBatch(batch, name)));
  });
}

async function storedLists(target: string, place: Place): Promise<(StoredList | undefined)[]> {
  const files = await place.systems.of(target);
  const last = (await batchesOf(files, target)).at(-1) ?? -1;
  return fewAtATime(Array(last + 1).keys(), async (batch) => {
    const path = childOf(target, nameInBatch(batch, LIST_FILE));
    if (!(await files.stat(path))) return undefined;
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
  { parts, files, seen, earlier, ...rest }: StoredList & { parts: Part[] },
  { number, key }: { number: number; key: string | undefined },
  { scratch }: Place,
): OutputFile[] {
  const sealed = key && seal(JSON.stringify({ files, seen, earlier }), key).toString('base64');
  const list = { ...rest, ...(sealed ? { sealed } : { files, seen }) };
  const texts = { [LIST_FILE]: JSON.stringify(list, null, 1), [PARTS_FILE]: partsText(parts) };
  return Object.entries(texts).map(([name, text]) => {
    writeFileSync(join(scratch, name), text);
    return { path: join(scratch, name), name: nameInBatch(number, name) };
  });
}

export const entriesOf = (batches: readonly BatchList[]): Sighting[] =>
  batches.flatMap(({ files, seen = [] }) => [...files, ...seen]);

/** The sightings that still stand, each with its number, and those that a later one has replaced. */
export function sightingsIn(batches: readonly BatchList[]): { standing: Map<Sighting, number>; former: Sighting[] } {
  const all = entriesOf(batches);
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
