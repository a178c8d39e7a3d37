import { fewAtATime, SMALL_REQUESTS } from '../../../base/files/few-at-a-time.js';
import type { FileSource } from '../../../base/files/file-system.js';
import { childOf, liesInside, parentOf } from '../../../base/files/paths.js';
import type { FileSystems } from '../file-systems.js';
import { batchesOf, lossIn, nameInBatch, partsIn } from '../publishing/listed-parts.js';
import { CHANGES } from '../publishing/output.js';
import { isPart } from '../publishing/part-numbers.js';
import { foldersAbove, unlessDenied } from './logged-tables.js';
import type { Walked } from './whole-outputs.js';

/** Refuses to read an appended output, or a folder of one, that has lost a part. `given` is a qualified path or pattern. */
export async function refuseLostParts(system: FileSource, given: string, { walk, files }: Walked): Promise<void> {
  const parts = files.map(({ entry }) => entry.path).filter((path) => isPart(path.replaceAll('\\', '/')));
  if (parts.length === 0 && files.length > 0) return;
  // A pattern wants the folders that it has looked into or has found parts in, and a path all that lies below it.
  const looked = new Set([...walk.listed.keys(), ...parts.filter((path) => path !== given).map(parentOf)]);
  const isWanted = (path: string): boolean => liesInside(path, given) || looked.has(parentOf(path));
  const inspect = async (folder: string): Promise<void> => {
    if (walk.listed.get(folder)?.includes(CHANGES.append) === false) return;
    const batches = await batchesOf(system, folder);
    if (batches.length === 0) return;
    // The parts of a batch that is committed may have yet to move to their places.
    if (await system.stat(childOf(folder, nameInBatch(batches.at(-1)!, 'parts')))) batches.pop();
    const loss = await lossIn(system, folder, { batches, present: await partsIn(system, folder), isWanted });
    if (loss) throw loss;
  };
  const above = foldersAbove([...parts, ...Array.from(walk.listed.keys(), (folder) => childOf(folder, 'part'))]);
  await fewAtATime(above, (folder) => inspect(folder).catch(unlessDenied), SMALL_REQUESTS);
}

/** The outputs of `--append` that hold any of these parts. */
export async function appendedOutputsAbove(parts: readonly string[], systems: FileSystems): Promise<string[]> {
  const inspect = async (folder: string): Promise<string[]> => {
    const batches = await batchesOf(await systems.of(folder), folder).catch(unlessDenied);
    return batches?.length ? [folder] : [];
  };
  return (await fewAtATime(foldersAbove(parts), inspect, SMALL_REQUESTS)).flat();
}
