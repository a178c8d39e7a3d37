import { MaptallyError } from '../../base/errors/maptally-error.js';
import { fewAtATime } from '../../base/files/few-at-a-time.js';
import type { FileSource } from '../../base/files/file-system.js';
import { childOf } from '../../base/files/paths.js';
import { phrase, quoted } from '../../base/text/phrase.js';

// The usual disks of macOS and Windows take names that differ only in letter case or Unicode form for one. Which names
// those are differs by disk, so the disk is asked. Paths are relative to `root`, have slashes, and include their parents.

type Disk = Pick<FileSource, 'list' | 'stat'>;

/** Only for finding the other name in a message. */
const folded = (name: string): string => name.normalize('NFD').toUpperCase().toLowerCase();

function namesCollide(name: string, neighbours: readonly string[]): MaptallyError {
  const other = neighbours.find((own) => own !== name && folded(own) === folded(name));
  return new MaptallyError(
    'MISUSE',
    phrase`This disk cannot keep ${quoted(name)} apart from ${other === undefined ? phrase`another name` : quoted(other)}, since it ignores letter case or Unicode form.`,
    {
      advice: phrase`Give a partition's values one spelling, as value.normalize().toLowerCase() does, or use a case-sensitive disk.`,
    },
  );
}

function byParent(root: string, paths: Iterable<string>): Map<string, string[]> {
  const parents = new Map<string, string[]>();
  for (const path of new Set(paths)) {
    const slash = path.lastIndexOf('/');
    const [parent, name] = [slash < 0 ? root : childOf(root, path.slice(0, slash)), path.slice(slash + 1)];
    if (!parents.get(parent)?.push(name)) parents.set(parent, [name]);
  }
  return parents;
}

const namesIn = async (disk: Disk, folder: string): Promise<Set<string>> =>
  new Set((await disk.list(folder)).map(({ name }) => name));

/** For paths that have just been made, and are all that `root` holds. */
export async function assertKeptApart(disk: Disk, root: string, paths: Iterable<string>): Promise<void> {
  await fewAtATime(byParent(root, paths), async ([parent, names]) => {
    if (names.length === 1) return;
    const listed = await namesIn(disk, parent);
    if (listed.size < names.length) throw namesCollide(names.find((name) => !listed.has(name))!, names);
  });
}

/** For paths that are about to join what `root` holds. */
export async function assertNoOtherSpelling(disk: Disk, root: string, paths: Iterable<string>): Promise<void> {
  await fewAtATime(byParent(root, paths), async ([parent, names]) => {
    if (!(await disk.stat(parent))) return;
    const listed = await namesIn(disk, parent);
    for (const name of names) {
      if (listed.has(name) || !(await disk.stat(childOf(parent, name)))) continue;
      // Another run may have made that very folder since the listing.
      if (!(await namesIn(disk, parent)).has(name)) throw namesCollide(name, [...listed]);
    }
  });
}
