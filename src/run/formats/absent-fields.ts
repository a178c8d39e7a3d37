// A field that may be missing reads as absent in every record once its column is renamed. So a file may lack it only if the
// file has nothing that could be the same under another name, or if the job says so.

import { type Rule, TEXTS } from '../../base/data/field-rules.js';
import { MaptallyError } from '../../base/errors/maptally-error.js';
import { phrase, plain, quoted } from '../../base/text/phrase.js';
import { quote } from '../../base/text/printable.js';
import type { FieldsFound } from '../../tracker/report/evidence.js';
import type { Format } from './format.js';

export const MAY_LACK: Rule = ['true, or a list of fields', (value) => value === true || TEXTS[1](value)];

export const mayLack = ({ mayLack: fields }: Format, field: string): boolean =>
  fields === true || fields?.includes(field) === true;

export function addFieldsFound(all: FieldsFound, more: FieldsFound): FieldsFound {
  for (const [field, found] of Object.entries(more)) if (all[field] !== true) all[field] = found;
  return all;
}

/** The fields' names come from the job's code, so a mask need not hide them. */
export function assertNoneRenamed(file: string, found: FieldsFound): void {
  const lacking = Object.keys(found).filter((field) => found[field] !== true);
  if (lacking.length === 0) return;
  const [field] = lacking as [string];
  throw new MaptallyError(
    'UNKNOWN_COLUMN',
    phrase`${plain(file)} has no field ${plain(quote(field))}, which the job reads, but it has ${quoted(found[field] as string)}, which may be the same under another name.`,
    {
      advice: phrase`If it is, rename it, or let the job read both. If a file may lack the field, give the input's format the option mayLack: [${plain(lacking.map(quote).join(', '))}].`,
    },
  );
}
