// The fingerprints of a file's stretches of records, chosen by winnowing. Stored outputs depend on this: see docs/storage.md.
//   1. Each SPAN records in a row have a rank, unless they repeat a few values, as they can in two files by chance.
//   2. Of each WINDOW such spans in a row, the last one with the least rank gets a fingerprint.
// That choice depends only on the records, so two files that share SURE_STRETCH of them share a fingerprint.

const SURE_STRETCH = 100;
const SPAN = 40;
const WINDOW = SURE_STRETCH - SPAN + 1;
const LEAST_DIFFERENT = 10;
/** Each log of a program can open with so many equal lines. */
export const LONGEST_BANNER = 100;
/** The last bit of a fingerprint's second word says that its span lies where a banner would. */
export const IN_BANNER = 1;

const NO_RANK = 2 ** 30;
const RING = 127;
const SLOTS = 4095;
const BASE = 0x01000193;
const BASE_TO_SPAN = Number(BigInt.asIntN(32, BigInt(BASE) ** BigInt(SPAN)));

export class Winnower {
  #count = 0;
  /** These four are of the last records, by their positions. */
  readonly #keys = new Float64Array(RING + 1);
  readonly #words = new Int32Array(RING + 1);
  readonly #comesAgain = new Uint8Array(RING + 1);
  readonly #ranks = new Int32Array(RING + 1);
  readonly #lastPositions = new Float64Array(SLOTS + 1).fill(-SPAN);
  #repeats = 0;
  #hash = 0;
  #chosen = -1;

  constructor(
    private readonly take: (first: number, second: number) => void,
    private readonly mayHaveBanner: boolean,
  ) {}

  add(key: number): void {
    const position = this.#count++;
    const [at, gone, word] = [position & RING, (position - SPAN) & RING, key | 0];
    const before = this.#lastPositions[word & SLOTS]!;
    this.#lastPositions[word & SLOTS] = position;
    if (position - before < SPAN && this.#keys[before & RING] === key)
      this.#repeats += this.#comesAgain[before & RING] = 1;
    this.#repeats -= this.#comesAgain[gone]!;
    this.#comesAgain[at] = 0;
    this.#keys[at] = key;
    this.#words[at] = word;
    this.#hash = (Math.imul(this.#hash, BASE) + word - Math.imul(this.#words[gone]!, BASE_TO_SPAN)) | 0;
    const ranks = this.#ranks;
    ranks[at] = SPAN - this.#repeats < LEAST_DIFFERENT ? NO_RANK : this.#hash >>> 2;
    if (position < SURE_STRETCH - 1) return;

    let chosen = this.#chosen;
    if (chosen <= position - WINDOW) {
      chosen = position - WINDOW + 1;
      for (let end = chosen + 1; end <= position; end++) if (ranks[end & RING]! <= ranks[chosen & RING]!) chosen = end;
    } else if (ranks[at]! <= ranks[chosen & RING]!) chosen = position;
    else return;
    this.#chosen = chosen;
    if (ranks[chosen & RING] !== NO_RANK) this.#print(chosen);
  }

  #print(end: number): void {
    let [first, second] = [0, 0];
    for (let position = end - SPAN + 1; position <= end; position++) {
      const word = this.#words[position & RING]!;
      first = Math.imul(first ^ word, 0x85ebca6b);
      second = Math.imul(second + word + ((this.#keys[position & RING]! / 2 ** 32) | 0), 0x5bd1e995);
      first ^= first >>> 13;
      second ^= second >>> 15;
    }
    this.take(first, (second & ~IN_BANNER) | (this.mayHaveBanner && end < LONGEST_BANNER ? IN_BANNER : 0));
  }
}
