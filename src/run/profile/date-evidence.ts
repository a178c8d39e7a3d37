import type { Doubt } from '../../tracker/report/profile.js';
import { dateIn, FIRST_SHORT_YEAR, showsDayFirst } from './dates.js';

/** What the first records show of how their dates are written. */
export class DateEvidence {
  /** By column, how many more of its dates must have the day first than the month. */
  readonly #leads = new Map<string, number>();
  /** The marks of the dates that can be read in both ways. */
  readonly #openMarks = new Set<'/' | '-'>();
  #hasShortYears = false;

  note(column: string, cell: unknown): void {
    if (typeof cell !== 'string') return;
    const text = cell.trim();
    this.#hasShortYears ||= /(?<!Y)YY\b/.test(dateIn(text, undefined)?.kind ?? '');
    const dayFirst = showsDayFirst(text);
    if (dayFirst === null) this.#openMarks.add(text.includes('/') ? '/' : '-');
    else if (dayFirst !== undefined) this.#leads.set(column, (this.#leads.get(column) ?? 0) + (dayFirst ? 1 : -1));
  }

  /** In one column or, without a name, in all together. Undefined if nothing shows it. */
  dayFirst(column?: string): boolean | undefined {
    const lead = column === undefined ? [...this.#leads.values()].reduce((a, b) => a + b, 0) : this.#leads.get(column);
    return lead ? lead > 0 : undefined;
  }

  doubts(): Doubt[] {
    const doubts = [...(this.dayFirst() === undefined ? this.#openMarks : [])].map((mark) => ({
      problem: `The first dates with ${mark === '/' ? 'slashes' : 'dashes'} do not show whether the day or the month comes first.`,
      assumed: mark === '/' ? 'the month' : 'the day',
    }));
    if (this.#hasShortYears)
      doubts.push({
        problem: 'Some dates have years of two digits.',
        assumed: `their last two digits for a year from ${FIRST_SHORT_YEAR} to ${FIRST_SHORT_YEAR + 99}`,
      });
    return doubts;
  }
}
