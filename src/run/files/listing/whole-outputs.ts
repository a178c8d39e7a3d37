import { usageError } from '../../../base/errors/maptally-error.js';
import { fewAtATime, SMALL_REQUESTS } from '../../../base/files/few-at-a-time.js';
import type { ObjectStore } from '../../../base/files/object-store.js';
import { unlessDenied } from '../../../base/files/object-store.js';
import { childOf, nameOf, parentOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { CLAIM } from '../publishing/manifest/staging.js';
import { PART_PREFIX, SUCCESS_FILE } from '../publishing/output.js';
import type { Reached, TreeWalk } from './tree-walk.js';
import { halfPublished } from './tree-walk.js';

const MOST_WALKS = 4;

export interface Walked {
  walk: TreeWalk;
  files: Reached[];
}

const partsOf = ({ files }: Walked): Reached['entry'][] =>
  files.map(({ entry }) => entry).filter(({ path }) => nameOf(path).startsWith(PART_PREFIX));

const fingerprint = (walked: Walked): string =>
  JSON.stringify(partsOf(walked).map(({ path, version }) => [path, version]));

/** A walk judges the folders that it lists. These are the others, as when only a part or a partition is named. */
async function assertFoldersAbove(store: ObjectStore, walked: Walked): Promise<void> {
  const above = new Set<string>();
  for (const { path } of partsOf(walked))
    for (let folder = parentOf(path); !above.has(folder); folder = parentOf(folder)) above.add(folder);
  const holds = (folder: string, name: string): Promise<unknown> => store.stat(childOf(folder, name));
  // The claim is asked for by name, which a reader who may not list the folder can do too.
  const assertWhole = async (folder: string): Promise<void> => {
    if ((await holds(folder, CLAIM).catch(unlessDenied)) && !(await holds(folder, SUCCESS_FILE).catch(unlessDenied)))
      throw halfPublished(folder);
  };
  await fewAtATime(
    [...above].filter((folder) => !walked.walk.listed.has(folder)),
    assertWhole,
    SMALL_REQUESTS,
  );
}

/**
 * On an object store an output appears part by part, and a listing takes many requests. So parts are taken only if two
 * walks in a row find the same ones, and no output was half published in between.
 */
export async function walkWholeOutputs(
  store: ObjectStore,
  given: string,
  walk: () => Promise<Walked>,
): Promise<Walked> {
  let last = await walk();
  if (partsOf(last).length === 0) return last;
  for (let walks = 1; walks < MOST_WALKS; walks++) {
    await assertFoldersAbove(store, last);
    const next = await walk();
    if (fingerprint(next) === fingerprint(last)) return next;
    last = next;
  }
  throw usageError(phrase`The parts in ${plain(given)} keep changing.`, phrase`Run the job once nothing writes there.`);
}
