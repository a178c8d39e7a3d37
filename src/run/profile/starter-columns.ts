import type { ColumnProfile } from '../../tracker/report/profile.js';

const MOST_GROUPS = 300;

const words = (list: string): Set<string> => new Set(list.split(/\s+/));

const MEASURES =
  words(`n amount price cost charge total sum count quantity qty cent dollar euro usd eur gbp chf revenue income
  salary wage fee fare tax tip profit balance discount value score rating age size length width height weight distance
  duration latency ms byte kg km population volume speed temperature`);
/** One of these may be a label, as a business unit or an hour of the day is. */
const COUNTED = words('sales points votes seconds minutes hours units views clicks visits claims');

function wordsOf(name: string): string[] {
  const parts = name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+/gu) ?? [];
  return parts.map((word) => word.toLowerCase());
}

/**
 * Whether a mean of the column means something. Nothing in the numbers tells an amount from a code, a period or a place,
 * so the name must say so, in its main word: a unit price is a price, and a price list is a list.
 */
function isMeasure({ name, type, min, rounded }: ColumnProfile): boolean {
  if ((type !== 'integer' && type !== 'decimal') || min === undefined || rounded) return false;
  const all = wordsOf(name);
  const last = all.at(-1) ?? '';
  if (['n', 'num', 'number'].includes(all[0]!) && last.endsWith('s')) return true;
  const main = all.includes('per') ? (all[all.indexOf('per') - 1] ?? '') : last;
  return MEASURES.has(main) || MEASURES.has(main.replace(/s$/, '')) || COUNTED.has(main);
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
