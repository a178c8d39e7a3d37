import { createHash } from 'node:crypto';
import type { Opening } from '../../files/identity/content.js';
import type { Pick, RecordSampler } from './record-sample.js';

// What is kept of a file's first records, to know them again once the file is gone.
// Stored outputs depend on this: see docs/storage.md.

/** Two files that share so long a start share records. */
export const OPENING_CHARACTERS = 256 * 1024;
/** Each mark lies this share of its count, or one record, after the one before. */
const MARK_SPACING = 1 / 8;
const [MARK_DIGITS, DIGEST_DIGITS] = [8, 22];
/** A file that ends inside a line is taken for a cut one only if it shares so much with a longer one. */
const TELLING = { records: 3, characters: 1024 };

/** A file's opening, and the digests by which to look for files that share it. */
export interface Trace {
  opening: Opening;
  /** Those that it would have had with fewer records. */
  shorter: string[];
  /** Its last mark, which any file has that starts with it. */
  tip: string;
  /** The last mark before its last record, if that is enough to tell. */
  tipIfCut: string | undefined;
  /** Those of its records that the samples of other files have. */
  found: Map<number, Pick>;
}

/** `counts` are those of the earlier openings. Undefined if there are no records. */
export function traceOf(
  records: readonly string[],
  counts: ReadonlySet<number>,
  all: RecordSampler,
): Trace | undefined {
  if (records.length === 0) return undefined;
  const hash = createHash('sha256');
  const digest = (digits: number): string => hash.copy().digest('base64url').slice(0, digits);
  const [marks, shorter]: [string[], string[]] = [[], []];
  let [nextMark, characters] = [1, 0];
  let tipIfCut: string | undefined;
  for (const [before, text] of records.entries()) {
    if (before >= TELLING.records || characters >= TELLING.characters) tipIfCut = marks.at(-1);
    if (counts.has(before)) shorter.push(digest(DIGEST_DIGITS));
    hash.update(`${text}\n`);
    characters += text.length + 1;
    if (before + 1 < nextMark) continue;
    marks.push(digest(MARK_DIGITS));
    nextMark += Math.max(1, Math.floor(nextMark * MARK_SPACING));
  }
  const { sum, different, sample, found } = all;
  const opening = {
    count: records.length,
    digest: digest(DIGEST_DIGITS),
    marks: marks.join(' '),
    sum,
    different,
    sample,
  };
  return { opening, shorter, tip: marks.at(-1)!, tipIfCut, found };
}
