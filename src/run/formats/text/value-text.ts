import type { Fields } from '../../../base/data/object-shape.js';
import { base64Of, type Spelling, spellValue } from '../../../base/data/spell-value.js';
import { EXPONENT_FROM, kindOf } from '../../../base/data/values.js';
import { invalidValue, misuse } from '../../../base/errors/maptally-error.js';
import { phrase, plain, quoted } from '../../../base/text/phrase.js';

/** Past 2^53 `String` pads an integer with zeros, which would read back as another integer. */
const needsAllDigits = (value: number): boolean =>
  Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < EXPONENT_FROM;

export function numberText(value: number): string {
  if (!Number.isFinite(value)) {
    throw invalidValue(
      phrase`The output cannot hold ${plain(value)}.`,
      phrase`Emit null or a text in its place, or reject the record.`,
    );
  }
  return needsAllDigits(value) ? BigInt(value).toString() : `${value}`;
}

export function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw invalidValue(
    phrase`The text ${quoted(text)} holds half of a surrogate pair, which UTF-8 cannot.`,
    phrase`Cut text between characters, as [...text] does, or call toWellFormed().`,
  );
}

function dateText(date: Date): string {
  if (Number.isNaN(date.getTime()))
    throw invalidValue(phrase`The output cannot hold an invalid date.`, phrase`Emit null in its place.`);
  return date.toISOString();
}

/** Whether `JSON.stringify` writes the value exactly. */
function isOrdinary(value: unknown, depth: number): boolean {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return true;
  if (typeof value === 'number') return Number.isFinite(value) && !needsAllDigits(value);
  if (typeof value !== 'object') return false;
  const kind = kindOf(value, depth);
  if (kind === 'list') return (value as unknown[]).every((item) => isOrdinary(item, depth + 1));
  if (kind !== 'fields') return false;
  for (const name in value) if (!isOrdinary((value as Fields)[name], depth + 1)) return false;
  return true;
}

const EXACT_JSON: Spelling = {
  number: numberText,
  date: (value) => `"${dateText(value)}"`,
  bytes: (value) => `"${base64Of(value)}"`,
  sortsNames: false,
};

/** JSON with all the digits of an integer, dates in ISO form and bytes in base64. */
export function jsonText(value: unknown): string {
  return isOrdinary(value, 0) ? JSON.stringify(value) : spellValue(value, EXACT_JSON);
}

export const undefinedOutput = (): Error =>
  misuse(phrase`The output cannot hold undefined.`, phrase`Emit null or '' in its place.`);

/** One field of a line or a row. */
export function fieldText(value: unknown): string {
  if (typeof value === 'string') return wellFormed(value);
  if (typeof value === 'number') return numberText(value);
  if (value instanceof Date) return dateText(value);
  if (value instanceof Uint8Array) return base64Of(value);
  if (value === undefined) throw undefinedOutput();
  return jsonText(value);
}

const isField = (item: unknown): boolean => typeof item !== 'object' || item === null || item instanceof Date;

/** A row of aggregates. Each item is one field, even if it is a list or an object. */
export class Cells extends Array<unknown> {}

/** A flat array, which spreads over several fields. */
export const isTuple = (value: unknown): value is unknown[] =>
  Array.isArray(value) && (value.every(isField) || value instanceof Cells);
