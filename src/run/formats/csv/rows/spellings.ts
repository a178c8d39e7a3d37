import type { Column } from '../options.js';

const BUCKETS = 64;
const LONGEST_CHAIN = 6;
const MOST_SPELLINGS = 10_000;

/**
 * A name or a position by which jobs ask for a column, and what it stood for when it was last asked for. Each finding holds only
 * for the file or the scan that stands beside it.
 */
export class Spelling {
  file: object | undefined = undefined;
  index = 0;
  /** The serial of a scan, and where the column's codes start in WORDS. */
  codedScan = -1;
  codes = 0;
  /** The same for its numbers, in DOUBLES. */
  numberedScan = -1;
  numbers = 0;

  constructor(
    readonly column: Column,
    readonly next: Spelling | undefined,
    readonly chainLength: number,
  ) {}
}

const ALL = new Map<Column, Spelling>();
/** By the length of a name, or by a position. Most are literals, whose bucket V8 works out when it compiles the job. */
const CHAINS = new Array<Spelling | undefined>(BUCKETS).fill(undefined);

const bucketOf = (column: Column): number => (typeof column === 'number' ? column : column?.length) & (BUCKETS - 1);

export function spellingOf(column: Column): Spelling {
  for (let spelling = CHAINS[bucketOf(column)]; spelling !== undefined; spelling = spelling.next)
    if (spelling.column === column) return spelling;
  return rareSpelling(column);
}

function rareSpelling(column: Column): Spelling {
  const known = ALL.get(column);
  if (known) return known;
  const first = CHAINS[bucketOf(column)];
  const spelling = new Spelling(column, first, (first?.chainLength ?? 0) + 1);
  if (spelling.chainLength <= LONGEST_CHAIN) CHAINS[bucketOf(column)] = spelling;
  else if (ALL.size < MOST_SPELLINGS) ALL.set(column, spelling);
  return spelling;
}
