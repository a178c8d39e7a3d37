import { misuse } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { folderOfName, foldersOf, type OutputFile } from './output.js';

// What must go from an output that is changed in place. Names are paths inside it, with slashes.

/** All files of the partitions that get new parts. */
export function inPartitionsOf(parts: readonly OutputFile[], old: readonly string[]): string[] {
  const folders = new Set(parts.map(({ name }) => folderOfName(name)));
  const whole = [...folders].find((folder) => !folder.includes('='));
  if (whole === undefined) return old.filter((name) => folders.has(folderOfName(name)));
  throw misuse(
    phrase`--overwrite-partitions cannot tell what to replace in ${plain(whole || 'the output itself')}, which has no partitions.`,
    phrase`Give each output partitionBy, or use --overwrite or --update.`,
  );
}

/** With the checksums that Hadoop's own client leaves beside a file, and with a folder in place of all that it holds. */
export function withFoldersLeftEmpty(
  obsolete: readonly string[],
  { old, needed }: { old: readonly string[]; needed: ReadonlySet<string> },
): string[] {
  const going = new Set(obsolete.flatMap((name) => [name, name.replace(/[^/]*$/, '.$&.crc')]));
  const staying = foldersOf(
    old.filter((name) => !going.has(name)).map((name) => ({ name })),
    [...needed],
  );
  const topmost = (name: string): string =>
    [...foldersOf([{ name }], [])].find((folder) => !staying.has(folder)) ?? name;
  return [...new Set(old.filter((name) => going.has(name)).map(topmost))];
}
