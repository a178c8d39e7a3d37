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

  readonly next: Spelling;
  readonly chainLength: number;

  constructor(
    readonly column: Column,
    next?: Spelling,
  ) {
    this.next = next ?? this;
    this.chainLength = next ? next.chainLength + 1 : 0;
  }
}

/** It ends every chain, and holds for no scan. */
const NONE = new Spelling('');
/** By the length of a name, or by a position. Most are literals, whose bucket V8 works out when it compiles the job. */
const CHAINS = Array.from({ length: BUCKETS }, () => NONE);
/** Those that their chain has no room for. */
const OTHERS = new Map<Column, Spelling>();

const bucketOf = (column: Column): number => (typeof column === 'number' ? column : column?.length) & (BUCKETS - 1);

/** It makes no call, and so may miss. */
export function likelySpelling(column: Column): Spelling {
  let spelling = CHAINS[bucketOf(column)]!;
  while (spelling !== NONE && spelling.column !== column) spelling = spelling.next;
  return spelling;
}

export function spellingOf(column: Column): Spelling {
  const likely = likelySpelling(column);
  return likely !== NONE ? likely : (OTHERS.get(column) ?? newSpelling(column));
}

function newSpelling(column: Column): Spelling {
  const spelling = new Spelling(column, CHAINS[bucketOf(column)]);
  if (spelling.chainLength <= LONGEST_CHAIN) CHAINS[bucketOf(column)] = spelling;
  else if (OTHERS.size < MOST_SPELLINGS) OTHERS.set(column, spelling);
  return spelling;
}
