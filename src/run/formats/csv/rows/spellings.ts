import type { Column } from '../options.js';

const BUCKETS = 256;
const LONGEST_CHAIN = 4;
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

  next: Spelling = this;
  /** 0 while it is in no chain. */
  chainLength = 0;

  constructor(readonly column: Column) {}
}

/** It ends every chain, and holds for no scan. */
const NONE = new Spelling('');
/** By the length of a name, or by a position. Most are literals, whose bucket V8 works out when it compiles the job. */
const CHAINS = Array.from({ length: BUCKETS }, () => NONE);
const ALL = new Map<Column, Spelling>();

/** Once many names have had one length, their letters count too. V8 cannot work those out ahead. */
const HASHING = { usesLetters: false };

const withLetters = (name: string): number =>
  961 * name.length + 31 * name.charCodeAt(name.length - 1) + name.charCodeAt(name.length >> 1);

function bucketOf(column: Column): number {
  if (typeof column !== 'string') return typeof column === 'number' ? column & (BUCKETS - 1) : 0;
  return (HASHING.usesLetters === true ? withLetters(column) : column.length) & (BUCKETS - 1);
}

/** It makes no call, and so may miss. */
export function likelySpelling(column: Column): Spelling {
  let spelling = CHAINS[bucketOf(column)]!;
  while (spelling !== NONE && spelling.column !== column) spelling = spelling.next;
  return spelling;
}

/** For our own look-ups, which must not take the job's places in the chains. */
export const spellingOf = (column: Column): Spelling => ALL.get(column) ?? newSpelling(column);

/** V8 compares two strings by their addresses if both are literals or the names of properties. */
const asLiteral = (column: Column): Column => (typeof column === 'string' ? Object.keys({ [column]: 0 })[0]! : column);

/** For a job's look-ups. `likely` is what `likelySpelling` gave. */
export function askedSpelling(column: Column, likely: Spelling): Spelling {
  if (likely !== NONE) return likely;
  const [spelling, first] = [spellingOf(column), CHAINS[bucketOf(column)]!];
  if (first.chainLength === LONGEST_CHAIN && !HASHING.usesLetters) startUsingLetters();
  else if (spelling.chainLength === 0 && first.chainLength < LONGEST_CHAIN) {
    spelling.next = first;
    spelling.chainLength = first.chainLength + 1;
    CHAINS[bucketOf(column)] = spelling;
  }
  return spelling;
}

function startUsingLetters(): void {
  HASHING.usesLetters = true;
  CHAINS.fill(NONE);
  for (const spelling of ALL.values()) spelling.chainLength = 0;
}

function newSpelling(column: Column): Spelling {
  const spelling = new Spelling(asLiteral(column));
  if (ALL.size < MOST_SPELLINGS) ALL.set(column, spelling);
  return spelling;
}
