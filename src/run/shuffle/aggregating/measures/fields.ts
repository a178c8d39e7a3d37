import { compiled } from '../../../../base/data/compiled.js';
import { invalidValue, type MaptallyError } from '../../../../base/errors/maptally-error.js';
import type { Amount } from '../../../../base/statistics/exact-sum.js';
import { phrase, plain } from '../../../../base/text/phrase.js';
import { describeValue } from '../../../../base/text/printable.js';

/** What an aggregate reads: a field, or else the whole value. */
export interface Source {
  field: string | undefined;
  /** The aggregate as the job wrote it, such as `sum('cents')`. */
  label: string;
}

/** Code that reads from an object named `value`. What every object inherits is no field. */
export function fieldCode(field: string | undefined): string {
  if (field === undefined) return 'value';
  const name = JSON.stringify(field);
  return field in Object.prototype ? `(Object.hasOwn(value, ${name}) ? value[${name}] : undefined)` : `value[${name}]`;
}

/** It is compiled, since one place in the code that reads many different names is several times slower. */
export const readerOf = (field: string | undefined): ((value: unknown) => unknown) =>
  compiled(`(value) => ${fieldCode(field)}`);

/** As in SQL, a field that is null or missing is passed over. */
export const isPassedOver = (read: unknown, { field }: Source): boolean =>
  field !== undefined && (read === null || read === undefined);

export function refused({ label }: Source, takes: string, read: unknown): MaptallyError {
  return invalidValue(
    phrase`${plain(label)} takes ${plain(takes)}, not ${describeValue(read)}.`,
    phrase`Convert the value first, and reject or count the records that have none.`,
  );
}

export function asAmount(read: unknown, source: Source): Amount {
  if (typeof read === 'bigint' || Number.isFinite(read)) return read as Amount;
  throw refused(source, 'finite numbers and bigints', read);
}
