export const BEYOND_CHANCE = 100;
/** Lower odds count for nothing where there was more than one way to find a sum. */
export const TELLING = 10;
/** From here on a group is long. Many sums lie near its own, so rounding explains less. */
export const LONG_GROUP = 50;
/** By these shares at most, rounding makes a total miss its sum. */
const ROUNDING = { short: 2e-3, long: 1e-4 };
/** Refunds may leave a total at this share of its amounts' sizes. */
const LEAST_NET_SHARE = 1 / 4;
const HALF_A_CENT = 0.005;

/** The last place that an amount shows. */
const unitOf = (amount: number): number => (amount % 1 === 0 ? 1 : (amount * 10) % 1 === 0 ? 0.1 : 0.01);

const commonDivisor = (a: number, b: number): number => (b > 0 ? commonDivisor(b, a % b) : a);

/** The amounts of a group of rows, in one column. Zeros do not count. */
export class Sum {
  rows = 0;
  net = 0;
  /** These two disregard signs. */
  sizes = 0;
  largest = 0;
  /** The largest number of cents of which all amounts are multiples. */
  private step = 0;

  add(amount: number): this {
    if (amount === 0) return this;
    const size = Math.abs(amount);
    this.rows++;
    this.net += amount;
    this.sizes += size;
    if (size > this.largest) this.largest = size;
    if (this.step !== 1) this.step = commonDivisor(this.step, Math.round(100 * size));
    return this;
  }

  get isMixed(): boolean {
    return this.sizes > Math.abs(this.net) + HALF_A_CENT;
  }

  /** The total of a long group that has these rows is larger than this. */
  get bar(): number {
    return Math.max(this.largest, LEAST_NET_SHARE * this.sizes);
  }

  isExactly(amount: number): boolean {
    return Math.abs(amount - this.net) < HALF_A_CENT;
  }

  /**
   * The odds against an amount being this sum by chance: 0 if it is not the sum, and 1 if it only repeats one row. They are the
   * number of values that it could have had, so multiples of one price, such as 9.99, prove as little as 6 does for 1, 2 and 3.
   */
  oddsOf(amount: number): number {
    const { rows, net } = this;
    const miss = Math.abs(amount - net);
    if (net === 0 || miss > (rows < LONG_GROUP ? ROUNDING.short : ROUNDING.long) * Math.abs(net)) return 0;
    const slack = (Math.min(rows, 4 * Math.sqrt(rows)) + 1) * (unitOf(amount) / 2);
    if (miss > slack) return 0;
    const step = miss < HALF_A_CENT ? Math.max(this.step, 1) / 100 : 2 * slack;
    return rows > 1 ? Math.max(2, Math.abs(net) / step) : 1;
  }
}

/** A sum for each of so many columns. */
export function sumsOf(rows: readonly { amounts: readonly number[] }[], columns: number): Sum[] {
  const sums = Array.from({ length: columns }, () => new Sum());
  for (const { amounts } of rows) addTo(sums, amounts);
  return sums;
}

export function addTo(sums: readonly Sum[], amounts: readonly number[]): void {
  for (let at = 0; at < sums.length; at++) sums[at]!.add(amounts[at]!);
}

/** The odds of a row's amounts together. Each that does not add up was another try, and so lessens them. */
export function jointOdds(amounts: readonly number[], oddsAt: (at: number) => number): number {
  let [odds, hits, misses] = [1, 0, 0];
  for (const [at, amount] of amounts.entries()) {
    const own = amount === 0 ? undefined : oddsAt(at);
    if (own === 0) misses++;
    else if (own) [odds, hits] = [odds * own, hits + 1];
  }
  if (odds === 1) return hits > misses ? 1 : 0;
  return misses === 0 || odds >= TELLING * misses ? odds / (1 + misses) : 0;
}

/** The same for a group that is known. If every amount adds up, a sum of three digits has the `least` odds that its place gives it. */
export function oddsOfGroup(amounts: readonly number[], sums: readonly Sum[], least = 0): number {
  const odds = jointOdds(amounts, (at) => sums[at]!.oddsOf(amounts[at]!));
  const isLarge = (amount: number, at: number): boolean => Math.abs(amount) >= BEYOND_CHANCE && sums[at]!.rows > 1;
  return odds > 0 && allAddUp(amounts, sums) && amounts.some(isLarge) ? Math.max(odds, least) : odds;
}

export const allAddUp = (amounts: readonly number[], sums: readonly Sum[]): boolean =>
  amounts.every((amount, at) => amount === 0 || sums[at]!.oddsOf(amount) > 0);
