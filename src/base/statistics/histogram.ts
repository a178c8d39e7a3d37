/** How many numbers are at least `from` and less than `to`. The last bin has its `to` as well. */
export interface Bin {
  from: number;
  to: number;
  count: number;
  /** It holds all that lie far out on one side, and so is wider than the others. */
  outliers?: true;
}

/** What a histogram needs to know of some numbers. */
export interface Spread {
  least: number;
  greatest: number;
  allWhole: boolean;
  quantile(share: number): number | null;
  /** Up to that size, an edge must be a multiple of this for the counts to be exact. 0 allows any. */
  edgeStep(size: number): number;
  /** Each number, or one that falls in the same bin, and how often it came, in order. */
  counted(): Iterable<[value: number, count: number]>;
}

const MOST_BINS = 24;
const TAIL_SHARE = 0.01;
/** A day, an hour and a minute. Bins that are round in milliseconds would hold uneven numbers of them. */
const TIME_UNITS = [86_400_000, 3_600_000, 60_000];
/** Smaller numbers are more likely amounts than times. As a time, this is in April 1970. */
const LEAST_TIME = 1e10;

/** 1, 2 or 5 times a power of ten. */
function roundWidth(least: number): number {
  const power = Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => Number(`${digit}e${power}`)).find((width) => width >= least) ?? least;
}

/** The unit of time of which all the numbers are known to be multiples, or else 1. */
function unitOf(spread: Spread): number {
  const size = Math.max(spread.greatest, -spread.least);
  if (size < LEAST_TIME || size > Number.MAX_SAFE_INTEGER || spread.edgeStep(size) > 0) return 1;
  const counted = [...spread.counted()];
  return TIME_UNITS.find((unit) => counted.every(([value]) => value % unit === 0)) ?? 1;
}

/** Round edges, from at or below `low` to above `high`. None if doubles are too coarse or too few for that. */
function roundEdges(low: number, high: number, spread: Spread, narrowest = spread.allWhole ? 1 : 0): number[] {
  const unit = unitOf(spread);
  const width = unit * roundWidth(Math.max((high / MOST_BINS - low / MOST_BINS) / unit, narrowest));
  const first = Math.floor(low / width) - 1;
  const edges = Array.from({ length: MOST_BINS + 5 }, (_, at) => Number(((first + at) * width).toPrecision(15)) + 0);
  const used = edges.slice(
    edges.findLastIndex((edge) => edge <= low),
    edges.findIndex((edge) => edge > high) + 1,
  );
  if (!used.every((edge, at) => Number.isFinite(edge) && (at === 0 || edge > used[at - 1]!))) return [];
  const step = spread.edgeStep(Math.max(0, ...used.map(Math.abs)));
  return step > width ? roundEdges(low, high, spread, step) : used;
}

/** Bins of one round width. A tail that is longer than all the rest gets a single bin, or it would squeeze them into one. */
export function histogramOf(spread: Spread): Bin[] {
  const { least, greatest } = spread;
  const [low, high] = [spread.quantile(TAIL_SHARE)!, spread.quantile(1 - TAIL_SHARE)!];
  const isLong = (tail: number): boolean => high > low && tail > high - low;
  const edges = roundEdges(isLong(low - least) ? low : least, isLong(greatest - high) ? high : greatest, spread);
  const bins: Bin[] = edges.slice(1).map((to, at) => ({ from: edges[at]!, to, count: 0 }));
  if (bins.length === 0) bins.push({ from: least, to: greatest, count: 0 });
  else {
    if (least < edges[0]!) bins.unshift({ from: least, to: edges[0]!, count: 0, outliers: true });
    if (greatest >= edges.at(-1)!) bins.push({ from: edges.at(-1)!, to: greatest, count: 0, outliers: true });
  }
  let at = 0;
  for (const [value, count] of spread.counted()) {
    while (at < bins.length - 1 && value >= bins[at]!.to) at++;
    bins[at]!.count += count;
  }
  return bins;
}
