// A sample of a file's records, by which they are known among others once the file is gone.
// Stored outputs depend on this: see docs/storage.md.

/** A sample has from half as many picks up to this many. */
const MOST_PICKS = 128;
/** So many different records in the same order are no chance. */
export const STRETCH = 8;
const RECENT_SLOTS = 2 ** 16;
const PICK_BYTES = 11;

/** How a record occurs in one file. */
export interface Pick {
  /** 48 bits of its hash. */
  key: number;
  /** A hash of the stretch of different records that it ends, or 0 if there are too few. */
  stretch: number;
  times: number;
  /** How many different records come before it. A sample does not keep this, but has its picks in order. */
  position?: number;
}

export function picksIn(sample: string): Pick[] {
  const bytes = Buffer.from(sample, 'base64');
  return Array.from({ length: bytes.length / PICK_BYTES }, (_, index) => {
    const at = index * PICK_BYTES;
    return { key: bytes.readUIntBE(at, 6), stretch: bytes.readUInt32BE(at + 6), times: bytes[at + 10]! };
  });
}

/** The count as a sample keeps it. Only a record that occurs once has 1. */
export const keptTimes = (times: number): number => (times < 256 ? times : 2 + (times % 254));

function sampleOf(picks: readonly Pick[]): string {
  const bytes = Buffer.alloc(picks.length * PICK_BYTES);
  for (const [index, { key, stretch, times }] of picks.entries()) {
    const at = bytes.writeUInt32BE(stretch, bytes.writeUIntBE(key, index * PICK_BYTES, 6));
    bytes[at] = keptTimes(times);
  }
  return bytes.toString('base64');
}

/**
 * Cuts a file's different records into equal strides, and picks the one with the least key from each. So a run of two
 * strides is sure to have a pick, and no rhythm in the file decides which. The first and the last stretch are picked
 * too, since that is where one export overlaps the next.
 */
export class RecordSampler {
  /** The records for which `isWanted` holds. */
  readonly found = new Map<number, Pick>();
  /** How many records were not seen to be repeats. */
  different = 0;
  #sum = 0;
  readonly #recent = new Float64Array(RECENT_SLOTS);
  /** Spares most records a search of the two maps. */
  readonly #mayBeKept = new Uint8Array(RECENT_SLOTS);
  readonly #stretch = new Int32Array(STRETCH);
  #stride = 1;
  #picks: Pick[] = [];
  #first: Pick | undefined;
  /** The last different record. Most are never picked, and so get no object. */
  #lastKey = Number.NaN;
  #lastTimes = 0;
  /** Those whose repeats are counted. */
  #watched = new Map<number, Pick>();

  constructor(private readonly isWanted: (key: number) => boolean) {}

  add(key: number): void {
    this.#sum += key;
    if (this.#sum >= 2 ** 48) this.#sum -= 2 ** 48;
    const slot = key & (RECENT_SLOTS - 1);
    const kept = this.#mayBeKept[slot] === 1 ? this.#kept(key) : undefined;
    if (kept) kept.times++;
    if (key === this.#lastKey) this.#lastTimes++;
    if (kept || this.#recent[slot] === key) return;
    this.#recent[slot] = key;

    const position = this.different++;
    this.#lastKey = key;
    this.#lastTimes = 1;
    this.#stretch[position % STRETCH] = key;
    if (this.isWanted(key)) this.#keepLast(this.found);
    if (position === STRETCH - 1) this.#first = this.#keepLast(this.#watched);
    if (position === MOST_PICKS * this.#stride) this.#halve();
    const stride = Math.floor(position / this.#stride);
    if (stride < this.#picks.length && this.#picks[stride]!.key < key) return;
    this.#picks[stride] = this.#keepLast(this.#watched);
  }

  /** A digest of all records that does not depend on their order. */
  get sum(): string {
    return this.#sum.toString(16).padStart(12, '0');
  }

  get sample(): string {
    return sampleOf([...new Set([this.#first ?? [], ...this.#picks, this.different > 0 ? this.#last : []].flat())]);
  }

  #kept(key: number): Pick | undefined {
    return this.#watched.get(key) ?? this.found.get(key);
  }

  get #last(): Pick {
    const key = this.#lastKey;
    return this.#kept(key) ?? { key, stretch: this.#lastStretch, times: this.#lastTimes, position: this.different - 1 };
  }

  #keepLast(picks: Map<number, Pick>): Pick {
    const pick = this.#last;
    picks.set(pick.key, pick);
    this.#mayBeKept[pick.key & (RECENT_SLOTS - 1)] = 1;
    return pick;
  }

  get #lastStretch(): number {
    const [keys, position] = [this.#stretch, this.different - 1];
    if (position < STRETCH - 1) return 0;
    let hash = 0;
    for (let at = 1; at <= STRETCH; at++) hash = Math.imul(hash, 0x01000193) ^ keys[(position + at) % STRETCH]!;
    return hash >>> 0;
  }

  #halve(): void {
    const picks = this.#picks;
    this.#picks = picks.filter(({ key }, at) => key < picks[at ^ 1]!.key);
    this.#stride *= 2;
    this.#watched = new Map([...this.#picks, this.#first!].map((pick) => [pick.key, pick]));
  }
}
