import { usageError } from '../../../base/errors/maptally-error.js';
import { isObjectStore } from '../../../base/files/object-store.js';
import { childOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { plural } from '../../../base/text/units.js';
import type { Files } from '../../files/file-systems.js';
import { BATCHES_FOLDER, descendants, isOutputName } from '../../files/publishing/output.js';
import { type Batch, partsFileOf } from './batch-lists.js';
import { isPart, numberOfPart } from './part-numbers.js';

/** The paths inside an output of the parts that are in their places. */
export async function partsIn(files: Files, target: string): Promise<string[]> {
  const names = isObjectStore(files) ? await files.namesBelow(target) : [];
  if (!isObjectStore(files))
    for await (const { name, entry } of descendants(files, target)) if (entry.kind === 'file') names.push(name);
  return names.filter((name) => isPart(name) && isOutputName(name) && !name.startsWith(`${BATCHES_FOLDER}/`)).sort();
}

/** Why the parts are not those that the lists tell of. Going on would leave records out, or take them in twice. */
export function mismatchOf(batches: readonly Batch[], parts: readonly string[], target: string): Error | undefined {
  // Some disks give a name back in another Unicode form.
  const present = new Set(parts.map((name) => name.normalize()));
  const lost = batches.flatMap(({ parts }, batch) =>
    parts.flatMap((name) => (present.has(name.normalize()) ? [] : { name, batch })),
  );
  if (lost[0]) {
    const others = lost.length > 1 ? ` and ${plural(lost.length - 1, 'other part')} are` : ' is';
    return usageError(
      phrase`The part ${childOf(target, lost[0].name)}${plain(others)} missing, so the output lacks records of files that it has taken in.`,
      phrase`Restore what is missing, or build a new output. If you removed a part on purpose, delete its line in ${plain(partsFileOf(target, lost[0].batch))}, or that whole file.`,
    );
  }
  const stray = parts.find((name) => numberOfPart(name) >= batches.at(-1)!.nextPart);
  if (stray === undefined) return undefined;
  return usageError(
    phrase`No list in ${plain(childOf(target, BATCHES_FOLDER))} says which files the part ${stray} came from, so they could be taken in twice.`,
    phrase`Restore the list of its batch, or remove that batch's parts.`,
  );
}
