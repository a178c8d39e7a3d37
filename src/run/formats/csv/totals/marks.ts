import { isValue, kindOf } from '../layout/cell-kinds.js';
import { MENTIONS_TOTAL, mentionsTotalAt, NO_LABEL } from '../layout/labels.js';
import type { SampleRow } from '../layout/sample.js';
import type { TableShape } from '../layout/table-shape.js';
import type { CellAt } from './amounts.js';
import { BEYOND_CHANCE } from './sum.js';

/** The labels of rows stand in the first columns. */
const LABEL_COLUMNS = 4;
/** How much each mark raises the odds that a row is a total. */
const ODDS = { word: BEYOND_CHANCE, noFirstLabel: 40, noLaterLabel: 5 };

/** What sets a row apart: a label that mentions a total, or one that is missing. */
export interface Mark {
  /** The same for all rows with this word or this gap, in this column. */
  kind: string;
  /** The label without its word, as the Oslo of Oslo Total. A gap has none. */
  name: string | undefined;
  odds: number;
  /** Whether large rows with this mark are counted apart from the others. */
  tellsSizes: boolean;
}

/** A row as the search for totals sees it. */
export interface Entry {
  amounts: readonly number[];
  label: string;
  mark: Mark | undefined;
}

export const mentionsTotal = (cell: string): boolean => cell !== '' && mentionsTotalAt(cell, 0, cell.length);

function wordMark(cell: string, column: number): Mark {
  const label = cell.trim().toLowerCase();
  const word = MENTIONS_TOTAL.exec(label)?.[0] ?? label;
  const name = label.replace(word, '').trim().replace(/^for /, '');
  return { kind: `${column} ${word}`, name, odds: ODDS.word, tellsSizes: true };
}

/** Where the rows of one table have their labels, and what marks they bear. */
export class Marks {
  readonly columns: number[];
  /** Those past the first that hold text. */
  readonly later: number[];
  /** Those that at most one of the first rows leaves empty. */
  readonly usual: number[];
  /** The label that the rows of a group share stands here. */
  readonly groupColumn: number;
  /** By column. */
  readonly gaps: Mark[] = [];
  private readonly watched: number[];

  constructor(
    private readonly shape: TableShape,
    firstRows: readonly SampleRow[],
  ) {
    const { kinds, numberColumns } = shape;
    this.groupColumn = Math.max(0, kinds.indexOf('text'));
    // A cell that is empty behind the amounts is a missing note, and no missing label.
    const isLabel = (at: number): boolean => at < (numberColumns.at(-1) || 1) || at === this.groupColumn;
    this.columns = [...kinds.keys()].filter((at) => kinds[at] !== 'empty' && isLabel(at)).slice(0, LABEL_COLUMNS);
    this.later = this.columns.filter((at) => at > 0 && kinds[at] === 'text');
    this.usual = this.columns.filter((at) => firstRows.filter(({ cells }) => this.lacks(cells, at)).length < 2);
    this.watched = [0, ...this.later];
    for (const at of this.columns) {
      const odds = at === this.columns[0] ? ODDS.noFirstLabel : ODDS.noLaterLabel;
      this.gaps[at] = { kind: `${at}`, name: undefined, odds, tellsSizes: at === 0 || this.usual.includes(at) };
    }
  }

  /** In the columns that a scan watches: the first, and the later ones with labels. */
  of(cellAt: CellAt): Mark | undefined {
    let gap: Mark | undefined;
    for (const column of this.watched) {
      const cell = cellAt(column).trim();
      if (mentionsTotal(cell)) return wordMark(cell, column);
      if ((cell === '' || cell === NO_LABEL) && !gap?.tellsSizes) gap = this.gaps[column] ?? gap;
    }
    return gap;
  }

  /** In any column, for the few rows whose cells are all at hand. */
  among(cells: readonly string[]): Mark | undefined {
    const column = cells.findIndex((cell) => mentionsTotal(cell.trim()));
    if (column >= 0) return wordMark(cells[column]!, column);
    return this.gaps[[...this.usual, ...this.columns].find((at) => this.lacks(cells, at)) ?? -1];
  }

  /** How many labels a row lacks, if it has none at all. */
  missingLabels(cells: readonly string[]): number {
    const named = this.columns.filter((column) => this.shape.kinds[column] !== 'number');
    return named.every((column) => !cells[column] && this.usual.includes(column)) ? named.length : 0;
  }

  lacks(cells: readonly string[], column: number): boolean {
    const usual = this.shape.kinds[column];
    return isValue(usual) ? kindOf(cells[column]) !== usual : kindOf(cells[column]) === 'empty';
  }
}
