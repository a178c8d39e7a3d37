import { usageError } from '../../../base/errors/maptally-error.js';
import { printable } from '../../../base/text/printable.js';
import { shortPath } from '../../../tracker/console/failure-text.js';
import type { QuarantinedRecord } from '../../../tracker/quarantine/quarantine.js';
import type { Origin } from '../../../tracker/quarantine/rejects-file.js';

/** Two headers that differ only in their line breaks, or in the titles above them, are the same. */
function shapeOf({ heading, titlesAt: [start, end] = [0, 0], encoding, file }: Origin): string {
  const text = Buffer.from(heading, 'base64').toString('latin1');
  return [file === undefined, encoding, (text.slice(0, start) + text.slice(end)).replace(/[\r\n\0]/g, '')].join();
}

const folderOf = (file = ''): string => file.replace(/[^/\\]*$/, '');

/** Nothing is printed unless all of it can be read again as one file. `isChosen` says that the user has named the input. */
export function commonOrigin(records: Iterable<QuarantinedRecord>, isChosen: boolean): Origin | undefined {
  let [first, last]: (QuarantinedRecord | undefined)[] = [];
  for (const record of records) {
    const { origin } = record;
    if (origin === last?.origin) continue;
    first ??= record;
    last = record;
    const lacking = [first, record].find((each) => each.origin.lacksPartition);
    if (lacking && !(isChosen && folderOf(origin.file) === folderOf(first.origin.file))) {
      const file = lacking.names.path(lacking.origin.file!);
      throw usageError(
        `The rejects of ${shortPath(file)} cannot hold the fields of their partition, so they would be read again without them.`,
        `Print one partition at a time, as with --input '${printable(folderOf(file))}', and save it in folders of the same names.`,
      );
    }
    if (shapeOf(origin) === shapeOf(first.origin)) continue;
    const [one, other] = [first.origin, origin].map(({ file }) =>
      file === undefined ? 'the reducers' : shortPath(file),
    );
    throw usageError(
      `The rejects of ${one} and ${other} have different headers, so they cannot be printed as one file.`,
      origin.file && first.origin.file
        ? 'Choose some with --input FILE or --counter.'
        : 'Choose some with --phase or --counter.',
    );
  }
  return first?.origin;
}

/** Why what is printed cannot simply be given to the job again. */
export function caveatOn({ file, lacksPartition }: Origin): string | undefined {
  if (file === undefined)
    return "These are a reducer's keys and values, which the job cannot read as its input. Mend the records that they came from.";
  return lacksPartition && "These records lack their partition's fields, so save them in folders named as theirs.";
}
