import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, unreadableInput } from '../../../base/errors/maptally-error.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import { childOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { Sighting } from '../../files/identity/sighting.js';
import { BATCHES_FOLDER, type OutputFile } from '../../files/publishing/output.js';
import type { Workspace } from '../workspace.js';
import type { Layout } from './layouts.js';
import { digits } from './part-numbers.js';

// Stored outputs depend on this: see docs/storage.md.

const LIST_FILE = 'inputs.json';
/** Apart from the list, since people may edit it. */
const PARTS_FILE = 'parts.txt';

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
}

export interface Batch extends BatchList {
  /** Their paths inside the output. */
  parts: string[];
}

type Place = Pick<Workspace, 'systems' | 'scratch'>;

const nameIn = (batch: number, file: string): string => `${BATCHES_FOLDER}/${digits(batch)}/${file}`;
export const partsFileOf = (target: string, batch: number): string => childOf(target, nameIn(batch, PARTS_FILE));

export async function countBatches(target: string, { systems }: Place): Promise<number> {
  const [files, folder] = [await systems.of(target), childOf(target, BATCHES_FOLDER)];
  return (await files.stat(folder)) ? (await files.list(folder)).filter(({ name }) => /^\d+$/.test(name)).length : 0;
}

export async function readBatches(target: string, place: Place): Promise<Batch[]> {
  const files = await place.systems.of(target);
  return fewAtATime(Array(await countBatches(target, place)).keys(), async (batch) => {
    const [path, partsFile] = [childOf(target, nameIn(batch, LIST_FILE)), partsFileOf(target, batch)];
    const read = async (from: string, name: string): Promise<string> => {
      const copy = join(place.scratch, `batch-${batch}-${name}`);
      await files.download(from, copy);
      return readFileSync(copy, 'utf8');
    };
    try {
      const list: BatchList = JSON.parse(await read(path, LIST_FILE));
      const parts = list.version === 2 && (await files.stat(partsFile)) ? await read(partsFile, PARTS_FILE) : '';
      if ([1, 2].includes(list.version) && Array.isArray(list.files))
        return { ...list, parts: parts.match(/[^\r\n]+/g) ?? [] };
    } catch (cause) {
      throw unreadableInput(
        phrase`${plain(path)}, which says what the output has taken in, cannot be read: ${plain(messageOf(cause))}`,
      );
    }
    throw unreadableInput(phrase`${plain(path)} is damaged, or a newer maptally wrote it.`);
  });
}

/** The files of a batch's own folder, on this machine. */
export function writeBatch({ parts, ...list }: Batch, number: number, { scratch }: Place): OutputFile[] {
  const texts = { [LIST_FILE]: JSON.stringify(list, null, 1), [PARTS_FILE]: parts.map((name) => `${name}\n`).join('') };
  return Object.entries(texts).map(([name, text]) => {
    writeFileSync(join(scratch, name), text);
    return { path: join(scratch, name), name: nameIn(number, name) };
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
