import { type LineSplit, lineSplitsIn } from '../facts/line-splits.js';
import { namesIn } from '../facts/texts.js';
import type { Uses } from '../uses.js';
import { inPlaceOf } from './edits.js';

const PREFIX = '$split';
const ALL_PIECES = -1;
const MASK_BITS = 31;

/** A scan finds one byte, and takes line breaks for the ends of rows. */
const isScannable = ({ separator }: LineSplit): boolean => separator < '\x80' && !'\0\n\r'.includes(separator);

function maskOf({ seen }: LineSplit): number {
  if (!seen || seen.some((index) => index >= MASK_BITS)) return ALL_PIECES;
  return seen.reduce((mask, index) => mask | (1 << index), 0);
}

/**
 * Turns `line.split(',')` into `$split0(line)`, in the tree's own code and without moving anything else. Returns the declarations
 * of those functions, which belong at the end of the code. Each tries `splitLine`, which is code for the function of that name in
 * blocks/split-line.ts, and otherwise does what was written.
 */
export function splitLines(uses: Uses, splitLine: string): string {
  const { syntax } = uses;
  if (namesIn(syntax).some((name) => name.startsWith(PREFIX))) return '';
  let declarations = '';
  for (const [number, split] of lineSplitsIn(uses).filter(isScannable).entries()) {
    const { call, text, separator } = split;
    const edit = inPlaceOf(call, `${PREFIX}${number}(${syntax.code.slice(...text.range!)})`, syntax.code);
    if (edit.text.length !== call.range![1] - call.range![0]) continue;
    syntax.rewrite(edit);
    // With the same name, an error about the text reads the same.
    const name = text.type === 'Identifier' ? text.name : 'text';
    const quickly = `${splitLine}(${name}, ${separator.charCodeAt(0)}, ${maskOf(split)})`;
    declarations += `\nfunction ${PREFIX}${number}(${name}) { return ${quickly} ?? ${name}.split(${JSON.stringify(separator)}); }`;
  }
  return declarations;
}
