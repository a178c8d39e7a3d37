import type { ColumnProfile } from '../../tracker/report/profile.js';

const MOST_GROUPS = 300;

const words = (list: string): Set<string> => new Set(list.split(/\s+/));

/** A name that ends in one of these is of numbers that label things or places, and measure nothing. */
const LABELS = words(`id key code no nr num number index idx ref zip zipcode postcode phone fax year month day date time
  timestamp version type status category class flag lat latitude lon lng long longitude`);
const MEASURES =
  words(`n amount price cost total sum count quantity qty cent dollar euro usd eur revenue sale income salary
  wage pay fee tax tip profit balance value score rating point vote age size length width height weight distance duration
  second minute hour ms byte population unit volume speed temperature temp view click visit claim`);

function wordsOf(name: string): string[] {
  const parts = name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+/gu) ?? [];
  return parts.map((word) => word.toLowerCase());
}

const isIn = (set: Set<string>, word: string): boolean => set.has(word) || set.has(word.replace(/s$/, ''));

/**
 * Whether a mean of the column means something. Nothing in whole numbers tells an amount from an id, a postal code or a
 * year, so there the name must say so.
 */
function isMeasure({ name, type, min, max, top, rounded }: ColumnProfile): boolean {
  if ((type !== 'integer' && type !== 'decimal') || min === undefined || rounded) return false;
  const all = wordsOf(name);
  const countsThings = all.length > 1 && ['n', 'num', 'number'].includes(all[0]!);
  if (!countsThings && (all.includes('id') || LABELS.has(all.at(-1) ?? ''))) return false;
  // pandas writes the ids of a column with gaps as 17.0.
  const hasFractions = [min, max, ...top.map(({ value }) => Number(value))].some((value) => Number(value) % 1);
  return hasFractions || countsThings || all.some((word) => isIn(MEASURES, word));
}

export interface StarterColumns<Column> {
  /** A column of few values to group by. */
  key: Column | undefined;
  amount: Column | undefined;
}

export function starterColumns<Column extends ColumnProfile>(
  columns: readonly Column[],
  records: number,
): StarterColumns<Column> {
  const best = (from: readonly Column[], ...wishes: ((column: Column) => boolean)[]): Column | undefined =>
    wishes.reduce((left, wish) => (left.some(wish) ? left.filter(wish) : left), from)[0];
  const isFull = ({ empty }: Column): boolean => 2 * empty < records;
  const varies = ({ distinct = 0 }: Column): boolean => distinct > 1;
  const repeats = ({ distinct = 0, empty }: Column): boolean => distinct < records - empty;
  const amount = best(columns.filter(isMeasure), isFull, varies, ({ type }) => type === 'decimal');
  const few = columns.filter(({ distinct = 0, type }) => distinct > 0 && distinct <= MOST_GROUPS && type !== 'bytes');
  const others = few.filter((column) => column !== amount);
  return { key: best(others, varies, repeats, isFull, ({ type }) => type === 'text'), amount };
}
