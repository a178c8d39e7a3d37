import { type Amount, ExactSum } from './exact-sum.js';
import { type Bin, histogramOf } from './histogram.js';
import { QuantileSketch, type QuantileSketchState } from './quantile-sketch.js';

/** What is known of one or more numbers. */
export interface Figures {
  sum: Amount;
  min: number;
  max: number;
  mean: number;
  p50: number;
  p90: number;
  p99: number;
  /** By what share of itself a number may have moved before the quantiles were taken. 0 if they are exact. */
  error: number;
  histogram: Bin[];
}

type State = [quantiles: QuantileSketchState, sum: (number | string | true)[]];

/** Sums numbers up in constant memory. No order of adding and merging changes a figure. */
export class DistributionSketch {
  readonly quantiles = new QuantileSketch('histogram');
  private readonly sum = new ExactSum();

  /** The number must be finite. */
  add(value: number): void {
    this.quantiles.add(value);
    this.sum.add(value);
  }

  addMany(value: number, times: number): void {
    this.quantiles.add(value, times);
    if (times === 1) return this.sum.add(value);
    if (Number.isInteger(value) && Number.isSafeInteger(value * times)) return this.sum.add(value * times);
    // Only a product with a power of two is sure to be exact.
    let [term, left] = [value, times];
    for (; left > 0 && Number.isFinite(2 * term); term *= 2, left = Math.floor(left / 2))
      if (left % 2 === 1) this.sum.add(term);
    for (; left > 0; left--) this.sum.add(term);
  }

  merge(state: string): void {
    if (state === '') return;
    const [quantiles, terms] = JSON.parse(state) as State;
    this.quantiles.merge(quantiles);
    this.sum.merge(terms.map((term) => (typeof term === 'string' ? BigInt(term) : term)));
  }

  /** It is text, since the JSON of notes and journals would turn its large doubles into bigints. */
  state(): string {
    if (this.quantiles.count === 0) return '';
    const terms = [this.sum.state()].flat().map((term) => (typeof term === 'bigint' ? String(term) : term));
    return JSON.stringify([this.quantiles.state(), terms] satisfies State);
  }

  figures(): { count: number } & Partial<Figures> {
    const { quantiles, sum } = this;
    const { count, least: min, greatest: max, error } = quantiles;
    if (count === 0) return { count };
    const [p50, p90, p99] = [0.5, 0.9, 0.99].map((share) => quantiles.quantile(share)!);
    const total = sum.total();
    return {
      count,
      // JSON has no number for a sum past the largest double.
      ...((typeof total === 'bigint' || Number.isFinite(total)) && { sum: total }),
      ...{ min, max, mean: sum.mean(count), p50, p90, p99, error },
      histogram: histogramOf(quantiles),
    };
  }
}
