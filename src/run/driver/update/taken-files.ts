import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { usageError } from '../../../base/errors/maptally-error.js';
import { didYouMean } from '../../../base/errors/nearest.js';
import { isUrl, liesInside, nameOf, originOf, parentOf, pathOf, schemeOf } from '../../../base/files/paths.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { type Met, recognise } from '../../files/identity/recognise.js';
import { Sightings, sightingOf } from '../../files/identity/sighting.js';
import type { Listing } from '../../files/listing/list-inputs.js';
import { Intake, type IntakeSetting } from '../append/intake.js';
import { baseOf } from './input-order.js';
import type { KeptState, TakenFile } from './kept-state.js';

/** The files that count once this run has published. */
export interface Taking {
  /** Those of the input, by their identity. */
  present: Map<string, TakenFile>;
  gone: TakenFile[];
  /** Of those that are present: the ones never seen, and the ones that replace another. */
  fresh: TakenFile[];
  changed: TakenFile[];
  forgotten: TakenFile[];
}

type Setting = Omit<IntakeSetting, 'earlier' | 'former' | 'takesChanges'>;

/** The path that a file would have as its identity, though it is gone. */
function realPathOf(path: string): string {
  try {
    return isUrl(path) ? path : realpathSync.native(path);
  } catch {
    return parentOf(path) === path ? path : join(realPathOf(parentOf(path)), nameOf(path));
  }
}

const isAt = (place: string, path: string): boolean => place === path || liesInside(place, path);

const isOnCluster = (path: string): boolean => isUrl(path) && schemeOf(path) !== 's3';

/** One cluster goes by many addresses, such as one for each engine. Its files take the one by which the input now names them. */
function atCurrentAddress(file: TakenFile, given: readonly string[]): TakenFile {
  if (!isOnCluster(file.path)) return file;
  const holds = (base: string): boolean => pathOf(base) === pathOf(file.listedAs) || liesInside(file.listedAs, base);
  const onClusters = given.filter(isOnCluster);
  if (onClusters.some((path) => originOf(path) === originOf(file.path))) return file;
  const holder = onClusters.map(baseOf).find(holds);
  if (!holder) return file;
  return { ...file, path: originOf(holder) + pathOf(file.path), listedAs: originOf(holder) + pathOf(file.listedAs) };
}

function chosenToForget(paths: readonly string[], earlier: Sightings, { files, forgotten }: KeptState): Set<TakenFile> {
  const chosen = paths.flatMap((path) => {
    const real = realPathOf(path);
    const found = files.filter(
      (file) => isAt(file.listedAs, path) || earlier.placesOf(file).some((place) => isAt(place, real)),
    );
    if (found.length > 0 || forgotten.includes(path)) return found;
    const namesake = files.find(({ listedAs }) => nameOf(listedAs) === nameOf(path))?.listedAs;
    throw usageError(
      phrase`The output has taken in no file at ${plain(path)}, so there is none to forget.`,
      namesake
        ? `It has one at ${namesake}.`
        : didYouMean(
            path,
            files.map(({ listedAs }) => listedAs),
          ),
    );
  });
  return new Set(chosen);
}

/** Follows a project that was moved whole, which shows in that the file's other place lies nearer to the input. */
function whereItWouldBe(
  file: TakenFile,
  earlier: Sightings,
  { target, given }: { target: string; given: readonly string[] },
): TakenFile {
  const [, moved] = earlier.placesOf(file);
  if (moved === undefined || moved === file.path) return file;
  const distance = (path: string): number => Math.min(...given.map((each) => relative(each, path).length));
  return distance(moved) < distance(file.path)
    ? { ...file, path: moved, listedAs: moved }
    : { ...file, relative: relative(target, file.path) };
}

/** Compares the input with what the output has taken in, and leaves out of the listings what is only another form of a file. */
export async function takeFiles(
  state: KeptState,
  listings: ReadonlyMap<string, Listing>,
  { forget, given, ...setting }: Setting & Record<'forget' | 'given', readonly string[]>,
): Promise<Taking> {
  const { target, reading } = setting;
  // Of two files at one path, the later is the one that lies there.
  const all = state.files
    .map((file) => atCurrentAddress(file, given))
    .sort((a, b) => Number(!a.isRotatedAway) - Number(!b.isRotatedAway));
  const forgotten = chosenToForget(forget, new Sightings(all, target), { ...state, files: all });
  const earlier = new Sightings(
    all.filter((file) => !forgotten.has(file)),
    target,
  );
  const met = new Map<string, Met & { inputs: string[] }>();
  for (const [input, { files }] of listings)
    for (const file of files) {
      const inputs = [...(met.get(file.identity)?.inputs ?? []), input];
      met.set(file.identity, { file, now: sightingOf(file, inputs[0]!, target), inputs });
    }
  const unwanted = [...met.values()].find(({ file }) =>
    forget.some((path) => isAt(file.path, path) || isAt(file.identity, realPathOf(path))),
  );
  if (unwanted)
    throw usageError(
      phrase`${plain(unwanted.file.path)} is still in the input, so it would be taken in again.`,
      phrase`Move it out of the input, or leave it out, and give --forget the path that it had.`,
    );
  const intake = await Intake.of(await recognise([...met.values()], earlier, reading), {
    ...{ ...setting, earlier, takesChanges: true },
    former: new Sightings([], target),
  });
  const taken = ({ file, now }: Met, id: number): TakenFile => ({
    ...now,
    id,
    listedAs: file.path,
    inputs: met.get(file.identity)!.inputs,
  });
  const old = [...intake.old].flatMap(([each, then]) => (then ? taken(each, (then as TakenFile).id) : []));
  const added = intake.fresh.map((each, at) => taken(each, state.nextId + at));
  const present = new Map([...old, ...added].map((file) => [file.path, file]));
  for (const listing of listings.values())
    listing.files = listing.files.filter(({ identity }) => present.has(identity));
  const [found, changed] = [
    new Set(intake.old.values()),
    new Set(Array.from(intake.replaced.values(), ({ now }) => now.path)),
  ];
  const gone = (earlier.all as TakenFile[])
    .filter((file) => !found.has(file) && !intake.replaced.has(file))
    .map((file) => whereItWouldBe(file, earlier, { target, given }))
    .map((file): TakenFile => (present.has(file.path) ? { ...file, isRotatedAway: true } : file));
  return {
    ...{ present, gone, forgotten: [...forgotten] },
    fresh: added.filter(({ path }) => !changed.has(path)),
    changed: [...present.values()].filter(({ path }) => changed.has(path)),
  };
}
