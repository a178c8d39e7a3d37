import { distance } from 'fastest-levenshtein';
import { setField } from '../../../base/data/values.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { type Phrase, phrase, plain, quoted } from '../../../base/text/phrase.js';
import { kindOf } from '../csv/layout/cell-kinds.js';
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
 * Matches the fields of a schema with the columns of one file, as `row.get` matches names. A column may be missing, since
 * a field may be optional, but not beside one that the schema leaves unread and may mean.
 */
export class ColumnNames {
  private readonly renamed: { name: string; column: string }[] = [];
  private readonly dropped = new Set<string>();
  private readonly missing: string[] = [];
  private readonly unread: Set<string>;

  constructor(
    declared: readonly string[],
    columns: readonly string[],
    private readonly file: string,
  ) {
    this.unread = new Set(columns.filter((column) => !declared.includes(column)));
    for (const name of declared.filter((one) => !columns.includes(one))) {
      const column = columns.find((other) => comparableName(other) === comparableName(name));
      if (column === undefined) this.missing.push(name);
      else this.renamed.push({ name, column });
      if (column !== undefined && this.unread.delete(column)) this.dropped.add(column);
    }
    for (const name of this.missing) {
      const meant = [...this.unread].find((other) => isSlipFor(name, other));
      if (meant !== undefined) throw this.mayMean(name, meant, phrase`give the schema an optional field for it too`);
    }
  }

  get lacksColumns(): boolean {
    return this.missing.length > 0;
  }

  rename(cells: Cells): Cells {
    if (this.renamed.length === 0) return cells;
    const named: Cells = {};
    for (const column in cells) if (!this.dropped.has(column)) setField(named, column, cells[column]);
    for (const { name, column } of this.renamed) named[name] = cells[column]!;
    return named;
  }

  /** A default that stands in for a whole column of numbers would be added up as if it had been read. */
  assertNoNumberMadeUp(cellsOfRow: () => Cells, made: unknown): void {
    for (const name of this.missing) {
      if (!['number', 'bigint'].includes(typeof (made as Record<string, unknown> | null)?.[name])) continue;
      const cells = cellsOfRow();
      const meant = [...this.unread].find((column) => kindOf(cells[column]) === 'number');
      if (meant !== undefined)
        throw this.mayMean(name, meant, phrase`make the field optional without a default, and supply that in map`);
    }
  }

  private mayMean(name: string, column: string, otherwise: Phrase): MaptallyError {
    const problem = phrase`${plain(this.file)} has no column ${quoted(name)}, which the schema reads, but it has ${quoted(column)}.`;
    const advice = phrase`If that is the one, spell the field like it. If it is another, ${otherwise}.`;
    return new MaptallyError('UNKNOWN_COLUMN', problem, { advice });
  }
}
