import type { Doubt } from '../../tracker/report/profile.js';
import { dateIn, FIRST_SHORT_YEAR, mayHaveYearFirst, showsDayFirst } from './dates.js';

/** What the first records show of how their dates are written. */
export class DateEvidence {
  /** By column, how many more of its dates must have the day first than the month. */
  readonly #leads = new Map<string, number>();
  /** The marks of the dates that can be read in both ways. */
  readonly #openMarks = new Set<'/' | '-'>();
  /** By column with years of two digits, how many more of its dates could start with the year than could not. */
  readonly #yearLeads = new Map<string, number>();

  note(column: string, cell: unknown): void {
    if (typeof cell !== 'string') return;
    const text = cell.trim();
    if (/(?<!Y)YY\b/.test(dateIn(text, undefined)?.kind ?? ''))
      this.#yearLeads.set(column, (this.#yearLeads.get(column) ?? 0) + (mayHaveYearFirst(text) ? 1 : -1));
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
    if ([...this.#yearLeads.values()].some((lead) => lead >= 0))
      doubts.push({
        problem:
          'Some dates do not show whether the year comes first, as in YY/MM/DD, or last. If it is first, their range is wrong.',
        assumed: 'their last number for the year',
      });
    if (this.#yearLeads.size > 0)
      doubts.push({
        problem: 'Some dates have years of two digits.',
        assumed: `their last two digits for a year from ${FIRST_SHORT_YEAR} to ${FIRST_SHORT_YEAR + 99}`,
      });
    return doubts;
  }
}
