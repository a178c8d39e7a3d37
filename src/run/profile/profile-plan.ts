import type { Format } from '../formats/format.js';

/** A column has at most three distributions and three distinct counts, and a run may have 1,000 of each. */
export const MOST_COLUMNS = 330;

export interface KnownColumn {
  name: string;
  /** How a job reaches it: the name or the position of a CSV column, or the keys that lead to a field. */
  path: (string | number)[];
  masked: boolean;
  /** Whether its 01/02/2026 is in February, if its first dates show that. */
  dayFirst?: boolean | undefined;
}

/** What the tasks of a profile must know. It is plain data. */
export interface ProfilePlan {
  format: Format;
  /** Those that the tops of the files show. */
  columns: KnownColumn[];
  /** How many others each task may list, so that all together stay within the limit. */
  spareColumns: number;
  /** For the columns that do not show it: whether the others have the day first. */
  dayFirst: boolean | undefined;
  mask: readonly string[];
}
