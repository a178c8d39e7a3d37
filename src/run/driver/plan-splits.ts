import { usageError } from '../../base/errors/maptally-error.js';
import type { ByteSource } from '../../base/files/ports.js';
import { LIMITS } from '../../base/settings/limits.js';
import { SETTINGS, type Settings } from '../../base/settings/settings.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { grouped } from '../../base/text/units.js';
import type { Split } from '../../tracker/report/events.js';
import type { InputFile, SplitPiece } from '../../tracker/report/report.js';
import { inputOf } from '../formats/find-format.js';
import type { Format } from '../formats/format.js';

const SHARE_TASKS_ABOVE_FILES = 100;
const MOST_FILES_IN_A_TASK = 500;

interface SplitOptions {
  /** Whether one task reads all files, as it must to stop after the first records. */
  asOne?: boolean;
  settings: Settings;
  format: Format;
  leastSplits?: number | undefined;
  linesPerSplit?: number | undefined;
  /** Whether the job folds in a table, and has left the size of splits to us. */
  prefersLarge: boolean;
  open(file: string): ByteSource;
}

export function tooManySplits(): Error {
  return usageError(
    phrase`The input makes more than ${plain(grouped(LIMITS.splits))} splits.`,
    phrase`Raise ${plain(SETTINGS.splitMaxBytes.property)}.`,
  );
}

/**
 * A map that folds in a table fills no sort buffer, but writes each of its keys once, so it gains from a larger
 * split. It gets up to twice the usual size, as long as that leaves work for eight cores.
 */
function splitSize(inputBytes: number, { settings, leastSplits, prefersLarge }: SplitOptions): number {
  const usual = settings.splitMaxBytes;
  const most = prefersLarge ? Math.min(Math.max(Math.ceil(inputBytes / 8), usual), 2 * usual) : usual;
  const goal = leastSplits ? Math.floor(inputBytes / leastSplits) : most;
  return Math.max(settings.splitMinBytes, Math.min(most, goal), 1);
}

/** The input of each map, in input order. They depend on the files and the settings, never on the workers. */
export async function planSplits(files: readonly InputFile[], options: SplitOptions): Promise<Split[]> {
  const counted = new Set(files.flatMap(({ path, alreadyCounted }) => (alreadyCounted ? path : [])));
  return (await cut(files, options)).map((split) =>
    split.split.every(({ file }) => counted.has(file)) ? { ...split, alreadyCounted: true } : split,
  );
}

async function cut(files: readonly InputFile[], options: SplitOptions): Promise<Split[]> {
  const { linesPerSplit, open } = options;
  if (options.asOne && files.length > 0)
    return [{ split: files.map(({ path, bytes }) => ({ file: path, start: 0, end: bytes, last: true })) }];
  if (linesPerSplit) return (await import('../streaming/line-splits.js')).splitByLines(files, { linesPerSplit, open });
  const splitBytes = splitSize(
    files.reduce((all, { bytes }) => all + bytes, 0),
    options,
  );
  const sharing = files.length > SHARE_TASKS_ABOVE_FILES;
  const splits: Split[] = [];
  let shared: { pieces: SplitPiece[]; bytes: number; alreadyCounted: true | undefined } | undefined;
  for (const input of files) {
    const { path: file, bytes, alreadyCounted } = input;
    if (sharing && bytes < splitBytes) {
      // A pipeline's ledger takes a task's counts whole, or not at all.
      if (
        !shared ||
        shared.alreadyCounted !== alreadyCounted ||
        shared.bytes + bytes > splitBytes ||
        shared.pieces.length >= MOST_FILES_IN_A_TASK
      ) {
        shared = { pieces: [], bytes: 0, alreadyCounted };
        splits.push({ split: shared.pieces });
      }
      shared.pieces.push({ file, start: 0, end: bytes, last: true });
      shared.bytes += bytes;
      continue;
    }
    shared = undefined;
    const request = { file, format: options.format, open: () => options.open(file) };
    for (const split of await inputOf(options.format).split(request, { fileBytes: bytes, splitBytes }))
      splits.push(split);
    if (splits.length > LIMITS.splits) throw tooManySplits();
  }
  return splits;
}
