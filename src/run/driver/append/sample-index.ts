import type { Opening } from '../../files/identity/content.js';
import { keptTimes, type Pick, picksIn } from './record-sample.js';
import { LONGEST_BANNER } from './winnower.js';

/** A record that more files have is common, and the newest of them are enough to compare with. */
const MOST_HOLDERS = 32;
/** Two files overlap if they share this much of the smaller one. Half of it is then found despite the sampling. */
const TELLING_SHARE = 0.4;
const TELLING_RECORDS = 3;

/** The records of a new file that any sample has. */
export interface Shared {
  found: ReadonlyMap<number, Pick>;
  /** Those that several files have had already, and that therefore prove nothing. */
  common: ReadonlySet<number>;
  mayHaveBanner: boolean;
}

/**
 * Whether the records of a file come again in another. A record that has come again occurs as often in both.
 * Where records are equal by chance, many occur more often in one.
 */
export function comesAgain(then: Opening, now: Opening, { found, common, mayHaveBanner }: Shared): boolean {
  const picks = picksIn(then.sample);
  let [score, sharesStretch] = [0, false];
  // The first pick is extra, and each later one lies somewhere in its stride.
  const bannerPicks = Math.min(TELLING_SHARE * picks.length, 2 + (LONGEST_BANNER * picks.length) / then.different);
  for (const [at, { key, stretch, times }] of picks.entries()) {
    const again = found.get(key);
    if (!again) continue;
    const isAsOften = keptTimes(again.times) === times;
    if (isAsOften && common.has(key)) continue;
    score += isAsOften ? 1 : -2;
    const isBanner = mayHaveBanner && at < bannerPicks && again.position! < LONGEST_BANNER;
    sharesStretch ||= !isBanner && isAsOften && stretch !== 0 && stretch === again.stretch;
  }
  if (sharesStretch) return score > 0;
  const shared = (score / picks.length) * then.different;
  const least = Math.max(2, Math.min(TELLING_RECORDS, then.different));
  return score >= least && shared >= TELLING_SHARE * Math.min(then.different, now.different);
}

/** Finds the files whose samples have a record. It is a hash table in flat arrays, since it can have millions of keys. */
export class SampleIndex<Holder> {
  /** These two hold the number of an entry plus 1, and 0 ends a chain. */
  readonly #heads: Int32Array;
  readonly #next: number[] = [];
  readonly #keys: number[] = [];
  readonly #holders: Holder[] = [];

  constructor(files: number) {
    this.#heads = new Int32Array(2 ** Math.min(24, Math.ceil(Math.log2(files + 1)) + 9));
  }

  add({ sample }: Opening, holder: Holder): void {
    for (const { key } of picksIn(sample)) {
      const slot = key & (this.#heads.length - 1);
      this.#next.push(this.#heads[slot]!);
      this.#holders.push(holder);
      this.#heads[slot] = this.#keys.push(key);
    }
  }

  has = (key: number): boolean => this.#find(key, this.#heads[key & (this.#heads.length - 1)]!) > 0;

  holdersOf(key: number): Holder[] {
    const holders: Holder[] = [];
    let entry = this.#find(key, this.#heads[key & (this.#heads.length - 1)]!);
    for (; entry > 0 && holders.length < MOST_HOLDERS; entry = this.#find(key, this.#next[entry - 1]!))
      holders.push(this.#holders[entry - 1]!);
    return holders;
  }

  #find(key: number, from: number): number {
    let entry = from;
    while (entry > 0 && this.#keys[entry - 1] !== key) entry = this.#next[entry - 1]!;
    return entry;
  }
}
