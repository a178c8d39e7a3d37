import { keyOf, splitKeys, splitLine } from '../../../blocks/split-line.js';
import { Row } from '../../../formats/csv/rows/row.js';
import { newDate, newInstant, parseDate } from './dates.js';
import { joined } from './lists.js';
import { decoded, replaceAll, split, wholeNumber } from './texts.js';

/** Whether `get` gives what `toObject` would for these names, which are a list in JSON. */
const hasFields = (row: unknown, names: string): boolean => row instanceof Row && row.layout.columns.areFields(names);

/**
 * What a job's rewritten code calls in place of built-ins. Each gives just what the built-in would, or else
 * undefined, and the job's code then runs as it was written.
 */
export const SHORTCUTS = Object.freeze({
  splitLine,
  splitKeys,
  keyOf,
  split,
  replaceAll,
  wholeNumber,
  decoded,
  joined,
  parseDate,
  newDate,
  newInstant,
  hasFields,
});
