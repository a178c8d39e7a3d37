import { POWERS_OF_TEN } from '../text/decimals.js';
import { IdentityList } from './identity-list.js';
import { interpolatedQuantile } from './quantile.js';

const MOST_BUCKETS = 4096;
const BUCKET_BYTES = 48;

export interface QuantileSketchState {
  droppedBits: number;
  least: number;
  greatest: number;
  allWhole: boolean;
  /** Numbers that stand for those of a bucket, each followed by their count. */
  buckets: number[];
}

const bits = new DataView(new ArrayBuffer(8));

/** The number with its last bits all cleared, or all set. */
function withLastBits(value: number, count: number, fill: 0 | -1): number {
  const lowMask = count < 32 ? ~(-1 << count) : -1;
  const highMask = count > 32 ? ~(-1 << (count - 32)) : 0;
  bits.setFloat64(0, value);
  bits.setInt32(0, (bits.getInt32(0) & ~highMask) | (fill & highMask));
  bits.setInt32(4, (bits.getInt32(4) & ~lowMask) | (fill & lowMask));
  return bits.getFloat64(0);
}

/** With fewer dropped bits, a cut could have more digits than a double keeps apart. */
const LEAST_CUT_BITS = 6;
const LEAST_CUT_POWER = -300;

/** The exponent of the least power of ten that is wider than the buckets near this number. */
function cutPower(near: number, droppedBits: number): number {
  bits.setFloat64(0, near);
  const widthBits = ((bits.getUint16(0) >> 4) & 0x7ff) - 1075 + Math.max(droppedBits, LEAST_CUT_BITS);
  return Math.max(LEAST_CUT_POWER, Math.floor(widthBits * Math.log10(2)) + 1);
}

/** The least and the greatest number of a bucket. That of zero has both signs. */
function endsOf(bucket: number, droppedBits: number): [number, number] {
  const far = withLastBits(bucket, droppedBits, -1);
  return bucket > 0 ? [bucket, far] : bucket < 0 ? [far, bucket] : [-far, far];
}

/** With an exact power of ten, one step rounds as the reading of a text does. */
function nearestMultiple(value: number, power: number): number {
  const exact = POWERS_OF_TEN[Math.abs(power)];
  if (exact === undefined) return Number(`${Math.round(value / 10 ** power)}e${power}`);
  return power < 0 ? Math.round(value * exact) / exact + 0 : Math.round(value / exact) * exact + 0;
}

/** The one multiple of that power of ten that lies in the bucket or, if there is none, the bucket's least number. */
function cutOf(bucket: number, droppedBits: number): number {
  const [low, high] = endsOf(bucket, droppedBits);
  const power = cutPower(bucket, droppedBits);
  const cut = nearestMultiple(low / 2 + high / 2, power);
  return cut >= low && cut <= high ? cut : low;
}

/**
 * Quantiles in constant memory. It counts numbers by their leading bits, and drops as few bits as leave it 4,096 buckets.
 * How many that is depends only on which numbers it has seen, so no order of adding and merging changes a result.
 *
 * A round decimal number can lie inside a bucket. For a histogram, each bucket therefore has a cut at such a number, and
 * counts what lies below it. The cut of two joined buckets is the cut of one of them, so those counts stay exact.
 */
export class QuantileSketch {
  count = 0;
  least = Number.POSITIVE_INFINITY;
  greatest = Number.NEGATIVE_INFINITY;
  private droppedBits = 0;
  allWhole = true;
  /** Of each bucket, the number that is nearest to zero, and its count. */
  private buckets = new IdentityList<number>();
  private counts: number[] = [];
  /** Of each bucket, its cut and then how many of its numbers are less. Only for a histogram. */
  private cuts: number[] | undefined;

  constructor(use?: 'histogram') {
    this.cuts = use && [];
  }

  /** About what it takes in memory. */
  get bytes(): number {
    return BUCKET_BYTES * this.counts.length;
  }

  /** By what share of itself a number may differ from the middle of its bucket. */
  get error(): number {
    return this.droppedBits === 0 ? 0 : 2 ** (this.droppedBits - 53);
  }

  /** The number must be finite. */
  add(value: number, times = 1): void {
    this.least = Math.min(this.least, value + 0);
    this.greatest = Math.max(this.greatest, value + 0);
    this.allWhole &&= Number.isInteger(value);
    this.addToBucket(value, times);
    if (this.counts.length > MOST_BUCKETS) this.coarsen();
  }

  merge({ droppedBits, least, greatest, allWhole, buckets }: QuantileSketchState): void {
    this.least = Math.min(this.least, least);
    this.greatest = Math.max(this.greatest, greatest);
    this.allWhole &&= allWhole;
    if (droppedBits > this.droppedBits) this.drop(droppedBits);
    this.addStandIns(buckets);
    if (this.counts.length > MOST_BUCKETS) this.coarsen();
  }

  state(): QuantileSketchState {
    const { droppedBits, least, greatest, allWhole } = this;
    return { droppedBits, least, greatest, allWhole, buckets: this.standIns(this.buckets.members) };
  }

  /** Null if it has seen no number. */
  quantile(share: number): number | null {
    if (this.count === 0) return null;
    const sorted = this.sortedBuckets();
    const countAt = (at: number): number => this.counts[this.buckets.placeOf(sorted[at]!)]!;
    return interpolatedQuantile(share, this.count, (rank) => {
      if (rank === 0 || rank === this.count - 1) return rank === 0 ? this.least : this.greatest;
      let at = 0;
      for (let passed = countAt(0); passed <= rank; ) passed += countAt(++at);
      return Math.min(this.greatest, Math.max(this.least, this.middleOf(sorted[at]!)));
    });
  }

  /** Of each multiple of this, up to that size, it knows exactly how many numbers are less. */
  edgeStep(size: number): number {
    return this.droppedBits === 0 ? 0 : Number(`1e${cutPower(size, this.droppedBits)}`);
  }

  /** In order, numbers that lie on the same side of each such multiple as those that they stand for. */
  *counted(): Generator<[value: number, count: number]> {
    const standIns = this.standIns(this.sortedBuckets());
    for (let at = 0; at < standIns.length; at += 2) yield [standIns[at]!, standIns[at + 1]!];
  }

  private standIns(buckets: Iterable<number>): number[] {
    const { cuts, counts, droppedBits } = this;
    const standIns: number[] = [];
    for (const bucket of buckets) {
      const place = this.buckets.placeOf(bucket);
      const cut = cuts?.[2 * place] ?? bucket;
      const below = cuts?.[2 * place + 1] ?? 0;
      if (below > 0) standIns.push(endsOf(bucket, droppedBits)[0], below);
      if (below < counts[place]!) standIns.push(cut, counts[place]! - below);
    }
    return standIns;
  }

  private sortedBuckets(): Float64Array {
    return new Float64Array(this.buckets.members).sort();
  }

  private middleOf(bucket: number): number {
    if (bucket === 0) return 0;
    const middle = bucket + (withLastBits(bucket, this.droppedBits, -1) - bucket) / 2;
    return this.allWhole ? Math.trunc(middle) : middle;
  }

  private addToBucket(value: number, count: number): void {
    const { counts, cuts, droppedBits } = this;
    // Adding 0 turns -0 into 0.
    const bucket = (droppedBits === 0 ? value : withLastBits(value, droppedBits, 0)) + 0;
    const place = this.buckets.placeOf(bucket);
    if (cuts !== undefined && droppedBits > 0) {
      if (place === counts.length) cuts.push(cutOf(bucket, droppedBits), 0);
      if (value < cuts[2 * place]!) cuts[2 * place + 1]! += count;
    }
    counts[place] = place < counts.length ? counts[place]! + count : count;
    this.count += count;
  }

  private coarsen(): void {
    // Once bits have been dropped, one more nearly always does.
    if (this.droppedBits > 0) this.drop(this.droppedBits + 1);
    if (this.counts.length <= MOST_BUCKETS) return;
    const sorted = this.sortedBuckets();
    const fits = (dropped: number): boolean => {
      let [buckets, last] = [0, Number.NaN];
      for (let at = 0; at < sorted.length; at++) {
        const coarse = withLastBits(sorted[at]!, dropped, 0);
        if (coarse !== last) buckets++;
        last = coarse;
      }
      return buckets <= MOST_BUCKETS;
    };
    // Signs and exponents alone always fit.
    let [tooFew, enough] = [this.droppedBits, 52];
    while (enough - tooFew > 1) {
      const tried = (tooFew + enough) >> 1;
      if (fits(tried)) enough = tried;
      else tooFew = tried;
    }
    this.drop(enough);
  }

  private drop(droppedBits: number): void {
    const standIns = this.standIns(this.buckets.members);
    this.droppedBits = droppedBits;
    this.buckets = new IdentityList();
    this.counts = [];
    this.cuts &&= [];
    this.count = 0;
    this.addStandIns(standIns);
  }

  private addStandIns(standIns: readonly number[]): void {
    for (let at = 0; at < standIns.length; at += 2) this.addToBucket(standIns[at]!, standIns[at + 1]!);
  }
}
