import { distance } from 'fastest-levenshtein';
import { setField } from '../../../base/data/values.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { phrase, plain, quoted } from '../../../base/text/phrase.js';
import { comparableName } from '../csv/rows/columns.js';

type Cells = Record<string, string>;

/** One letter makes another word of a shorter name, as with tip and zip. */
const LEAST_MISSPELT_LETTERS = 5;

/** Without case, accents, signs, a unit in brackets and the s of a plural. */
const stemOf = (name: string): string =>
  comparableName(name)
    .normalize('NFD')
    .replace(/[([].*|[^\p{L}\p{N}]/gu, '')
    .replace(/s$/, '');

function isSlipFor(name: string, column: string): boolean {
  const [one, other] = [stemOf(name), stemOf(column)];
  if (one === other) return one !== '';
  if (Math.max(one.length, other.length) < LEAST_MISSPELT_LETTERS) return false;
  if (one.replace(/\D/g, '') !== other.replace(/\D/g, '')) return false;
  const hasSameLetters = [...one].sort().join('') === [...other].sort().join('');
  return distance(one, other) <= (hasSameLetters ? 2 : 1);
}

/**
 * Gives the cells of a file's rows the names that a schema has for them, matched as `row.get` matches them. A column
 * may be missing, since a field may be optional, but not beside one that the schema leaves unread and seems to mean.
 */
export function renamer(
  declared: readonly string[],
  columns: readonly string[],
  file: string,
): (cells: Cells) => Cells {
  const unread = new Set(columns.filter((column) => !declared.includes(column)));
  const pairs = declared
    .filter((name) => !columns.includes(name))
    .map((name) => ({ name, column: columns.find((column) => comparableName(column) === comparableName(name)) }));
  const renamed = pairs.filter(({ column }) => column !== undefined);
  const dropped = renamed.flatMap(({ column }) => (unread.delete(column!) ? column! : []));
  for (const { name, column } of pairs) {
    const meant = column === undefined ? [...unread].find((other) => isSlipFor(name, other)) : undefined;
    if (meant === undefined) continue;
    const problem = phrase`${plain(file)} has no column ${quoted(name)}, which the schema reads, but it has ${quoted(meant)}.`;
    const advice = phrase`If that is the one, spell the field like it. If it is another, give the schema an optional field for it too.`;
    throw new MaptallyError('UNKNOWN_COLUMN', problem, { advice });
  }
  if (renamed.length === 0) return (cells) => cells;
  return (cells) => {
    const named: Cells = {};
    for (const column in cells) if (!dropped.includes(column)) setField(named, column, cells[column]);
    for (const { name, column } of renamed) named[name] = cells[column!]!;
    return named;
  };
}
