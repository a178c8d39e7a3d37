import { TEXT } from '../../../base/data/field-rules.js';
import { invalidValue } from '../../../base/errors/maptally-error.js';
import { phrase, quoted } from '../../../base/text/phrase.js';
import type { FormatSides, TypedFormat } from '../format.js';
import type { WithSchema } from '../schema/schema.js';
import { type LineBytes, specialsOf } from '../text/line-bytes.js';
import type { TextFormat, TextOptions } from '../text/text-input.js';
import { countLines, openLines, splitText, textFileOf } from '../text/text-input.js';
import type { LineFormat } from '../text/text-output.js';
import { textOutput } from '../text/text-output.js';
import { fieldText, isTuple } from '../text/value-text.js';

const WAY_OUT = phrase`Write the output with jsonl() or csv(), or replace the character.`;

/** Up to here, one search for all that a field may be refused for is faster than a search for each. */
const SHORT_FIELD = 32;
const SUSPECT = /[\t\n\r\ud800-\udfff]/;
const SPECIALS = specialsOf(SUSPECT);
const TAB = 9;

function lineField(value: unknown, tabsAllowed: boolean): string {
  if (typeof value === 'string' && value.length <= SHORT_FIELD && !SUSPECT.test(value)) return value;
  if (typeof value === 'number') return fieldText(value);
  const text = fieldText(value);
  if (text.includes('\n') || text.includes('\r')) {
    throw invalidValue(
      phrase`The text ${quoted(text)} holds a line break, so it would not read back as one line.`,
      WAY_OUT,
    );
  }
  if (!tabsAllowed && text.includes('\t')) {
    throw invalidValue(
      phrase`The text ${quoted(text)} holds a tab, so it would not read back as one key or field.`,
      WAY_OUT,
    );
  }
  return text;
}

function writeField(out: LineBytes, value: unknown, tabsAllowed: boolean): void {
  if (typeof value === 'number' && out.writeSmall(value)) return;
  const text = typeof value === 'string' ? value : fieldText(value);
  if (!out.writeShort(text, SPECIALS)) out.writeText(lineField(text, tabsAllowed));
}

function writeFields(out: LineBytes, value: unknown, tabsAllowed: boolean): void {
  if (typeof value !== 'object' || !isTuple(value)) return writeField(out, value, tabsAllowed);
  for (let index = 0; index < value.length; index++) {
    if (index > 0) out.writeByte(TAB);
    writeField(out, value[index], false);
  }
}

const LINES: LineFormat = {
  header: '',
  passesTexts: true,
  write(out, key, value) {
    writeFields(out, key, value === undefined);
    if (value === undefined) return true;
    out.writeByte(TAB);
    writeFields(out, value, true);
    return true;
  },
  // `write` takes all tuples.
  text: (key, value) =>
    value === undefined ? lineField(key, true) : `${lineField(key, false)}\t${lineField(value, true)}`,
};

export type LinesFormat = TextFormat<'lines'>;

const SIDES: FormatSides<LinesFormat> = {
  input: {
    ...{ rules: { encoding: TEXT }, hasFields: false, split: splitText, countLines },
    open: openLines,
    fileOf: (input, format) => textFileOf(input, format, (record) => (typeof record === 'string' ? record : undefined)),
  },
  output: textOutput(() => LINES),
};

/** Input: each line is a string. Output: key, tab, value. */
export const lines: {
  <R>(options: TextOptions & WithSchema<R>): TypedFormat<R>;
  (options?: TextOptions): LinesFormat;
} = Object.assign((options = {}) => ({ ...options, format: 'lines' }), SIDES);
