import { liesInside } from '../../../base/files/paths.js';
import { byNames } from '../../files/listing/tree-walk.js';

type Placed = { path: string };

/** The folder in which a pattern starts, or the path itself. */
export const baseOf = (given: string): string => given.replace(/[/\\][^/\\]*[*?[{].*$/s, '');

function merged<File extends Placed>(present: readonly File[], gone: readonly File[]): File[] {
  const waiting = gone.toSorted((a, b) => byNames(b.path, a.path));
  const all: File[] = [];
  for (const file of present) {
    while (waiting.length > 0 && byNames(waiting.at(-1)!.path, file.path) <= 0) all.push(waiting.pop()!);
    all.push(file);
  }
  return all.concat(waiting.reverse());
}

/** Puts the files that are gone where a listing of the `given` paths, which are qualified, would have them. */
export function inInputOrder<File extends Placed>(present: File[], gone: File[], given: readonly string[]): File[] {
  const bases = given.map(baseOf);
  if (bases.every((base, at) => at === 0 || byNames(bases[at - 1]!, base) <= 0)) return merged(present, gone);
  const rankOf = ({ path }: File): number => bases.findIndex((base) => path === base || liesInside(path, base));
  // One list for each base, after one for the files that lie in none.
  const groups = ['', ...bases].map(() => ({ present: [] as File[], gone: [] as File[] }));
  let reached = 0;
  for (const file of present) {
    reached = Math.max(reached, rankOf(file) + 1);
    groups[reached]!.present.push(file);
  }
  for (const file of gone) groups[rankOf(file) + 1]!.gone.push(file);
  return groups.flatMap((group) => merged(group.present, group.gone));
}
