import { usageError } from '../../../base/errors/maptally-error.js';
import { fewAtATime, SMALL_REQUESTS } from '../../../base/files/few-at-a-time.js';
import type { FileEntry, FileSource } from '../../../base/files/file-system.js';
import { childOf } from '../../../base/files/paths.js';
import { readFully, streamFrom } from '../../../base/files/ports.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { grouped, plural } from '../../../base/text/units.js';
import { numbersIn } from './changes.js';
import { CHANGES, isOutputName } from './output.js';
import { digits, isPart } from './part-numbers.js';

// The parts that an appended output should have. Stored outputs depend on this: see docs/storage.md.

/** Apart from a batch's other list, since people may edit it. */
export const PARTS_FILE = 'parts.txt';

export interface Part {
  /** Its path inside the output. */
  name: string;
  bytes?: number | undefined;
}

export const nameInBatch = (batch: number, file: string): string => `${CHANGES.append}/${digits(batch)}/${file}`;

export const partsText = (parts: readonly Part[]): string =>
  parts.map(({ name, bytes }) => (bytes === undefined ? `${name}\n` : `${name}\t${bytes}\n`)).join('');

/** The numbers of an output's batches, in order. */
export const batchesOf = (files: FileSource, target: string): Promise<number[]> =>
  numbersIn(files, childOf(target, CHANGES.append));

async function listedIn(files: FileSource, list: string): Promise<(Part & { list: string })[]> {
  const buffer = Buffer.alloc((await files.stat(list))?.bytes ?? 0);
  if (buffer.length === 0) return [];
  const stream = streamFrom(files.open(list), 0);
  try {
    await readFully(stream, buffer);
  } finally {
    stream.close();
  }
  return Array.from(String(buffer).matchAll(/([^\t\r\n\ufeff][^\t\r\n]*)(?:\t(\d+))?/g), ([, name, bytes]) => ({
    name: name!,
    bytes: bytes === undefined ? undefined : Number(bytes),
    list,
  }));
}

/** The parts that are in their places. */
export async function partsIn(files: FileSource, target: string): Promise<(Part & { entry: FileEntry })[]> {
  const tree = await files.listTree?.(target);
  const parts: (Part & { entry: FileEntry })[] = [];
  const enter = async (folder: string, above: string): Promise<void> => {
    for (const child of tree?.get(folder) ?? (await files.list(folder))) {
      if (/^[_.]/.test(child.name)) continue;
      const [name, entry]: [string, FileEntry] = [above + child.name, child.entry()];
      if (entry.kind === 'folder') await enter(entry.path, `${name}/`);
      else if (isPart(name) && isOutputName(name)) parts.push({ name, bytes: entry.bytes, entry });
    }
  };
  await enter(target, '');
  return parts.sort((a, b) => (a.name < b.name ? -1 : 1));
}

interface Inspection {
  batches: readonly number[];
  present: readonly Part[];
  /** Whether a part at this path matters. */
  isWanted?(path: string): boolean;
}

/** Why the output lacks records that it has had, if it does. */
export async function lossIn(
  files: FileSource,
  target: string,
  { batches, present, isWanted = () => true }: Inspection,
): Promise<Error | undefined> {
  const lists = batches.map((batch) => childOf(target, nameInBatch(batch, PARTS_FILE)));
  const listed = (await fewAtATime(lists, (list) => listedIn(files, list), SMALL_REQUESTS)).flat();
  // Some disks give a name back in another Unicode form.
  const sizes = new Map(present.map(({ name, bytes }) => [name.normalize(), bytes]));
  const [lost, ...others] = listed.filter(({ name, bytes }) => {
    const size = sizes.get(name.normalize());
    return (size === undefined || size !== (bytes ?? size)) && isWanted(childOf(target, name));
  });
  if (!lost) return undefined;
  const size = sizes.get(lost.name.normalize());
  const fault = size === undefined ? 'is missing' : `has ${plural(size, 'byte')} and not ${grouped(lost.bytes!)}`;
  const more = others.length > 0 ? ` The same goes for ${plural(others.length, 'other part')}.` : '';
  return usageError(
    phrase`The part ${childOf(target, lost.name)} ${plain(fault)}, so the output lacks records of files that it has taken in.${plain(more)}`,
    phrase`Restore what is missing, or build a new output. If you removed or changed a part on purpose, delete its line in ${plain(lost.list)}, or that whole file.`,
  );
}
