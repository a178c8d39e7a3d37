// The words that mark a row as a summary of the others.

import { flagEnds } from '../../../blocks/cells.js';

const CARRIED = 'carried forward|brought forward|übertrag';
const SUBTOTALS = `${CARRIED}|subtotal|sub-total|sub total|sous-total|subtotaal|subtotale|zwischensumme|小计|小計|소계`;
const TOTALS = `${SUBTOTALS}|total|totals|totale|totalt|totales|totaal|summe|gesamt|insgesamt|gesamtsumme|gesamtergebnis|razem|итого|итог|всего|合计|合計|总计|総計|합계`;
/** These are names and codes too, so they count only with other evidence. */
const WORDS = `${TOTALS}|sum|summa|suma|somme|soma|ergebnis`;

/** The word alone, or as in "Grand Total", "Total for Oslo" and "Total (4 shops)". */
const only = (words: string): RegExp =>
  new RegExp(`^[\\s*]*(?:(?:grand|overall|balance|общий)[ -]?)?(?:${words})(?:[\\s:*]*$| for | \\(\\d)`, 'i');
export const IS_SUBTOTAL = only(SUBTOTALS);
export const IS_SURELY_TOTAL = only(TOTALS);
export const IS_TOTAL = only(WORDS);
/** As in "Oslo Total" and "All shops", but also in "Total Wine". */
export const MENTIONS_TOTAL = new RegExp(`^[\\s*]*(?:${WORDS}|all)(?:[\\s:(]|$)|\\s(?:${WORDS})[\\s:*)]*$`, 'i');
export const HAS_TOTAL = new RegExp(`(?<![a-z])(?:${WORDS})(?![a-z])`, 'i');
/** As SQL clients end their results. */
export const ROW_COUNT = /^(?:\(\d+ rows?(?: affected)?\)|\d+ rows? selected\.)$/;
export const IS_TRAILER =
  /^(?:(?:record|row|line)[ _]?count|(?:number of|total) (?:records|rows|lines)|checksum|end of (?:file|report))[\s:]*$/i;
/** These are names too, so their number must be that of the rows. */
export const MAY_BE_TRAILER = /^(?:trailer|trl|footer|eof|end|count|records|rows)[\s:]*$/i;
export const IS_MEAN = /^(?:average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|среднее|平均)[\s:]*$/i;
const IS_STATISTIC = /^(?:average|avg|mean|median|count|min(?:imum)?|max(?:imum)?|(?:\w+ )?balance)[\s:]*$/i;

/** A longer cell is prose, whatever words it has. */
const LONGEST_LABEL = 120;

/** As SQL clients write the missing label of a rollup. */
export const NO_LABEL = 'NULL';

export const labelOf = (cells: readonly string[]): string => cells.find((cell) => cell.trim() !== '') ?? '';

export const mentionsWord = (cells: readonly string[]): boolean =>
  cells.some((cell) => cell.length <= LONGEST_LABEL && MENTIONS_TOTAL.test(cell));

/** Whether the row starts with a word such as Total or Average. */
export const hasSummaryLabel = (cells: readonly string[]): boolean =>
  IS_TOTAL.test(labelOf(cells)) || IS_STATISTIC.test(labelOf(cells));

/** By a word's first or last character, a bit for the third from that end. A word of two characters has them all. */
const [STARTS, ENDS] = [new Int32Array(1 << 16), new Int32Array(1 << 16)];
/** By the same characters, the length of the shortest such word. */
const SHORTEST = new Uint8Array(1 << 16);
/** How a cell starts or ends that mentions a total. */
const EDGES = `${WORDS}|all`.split('|').flatMap((word) => [word, `${word}:`, `${word})`]);
for (const word of [...EDGES, '*']) {
  const bitOf = (at: number): number =>
    word.length < 3 ? -1 : (1 << word.charCodeAt(at)) | (1 << word.toUpperCase().charCodeAt(at));
  for (const form of [word, word.toUpperCase()]) {
    STARTS[form.charCodeAt(0)]! |= bitOf(2);
    ENDS[form.charCodeAt(word.length - 1)]! |= bitOf(word.length - 3);
    for (const end of [form.charCodeAt(0), form.charCodeAt(word.length - 1)])
      SHORTEST[end] = Math.min(SHORTEST[end] || word.length, word.length);
  }
}

let ends: Uint8Array | undefined;

/** For `Cells.firstWithEnd`: how a cell starts or ends that may be a mark. */
export function endsOfMarks(): Uint8Array {
  const forms = (word: string): string[] => [word, word.toUpperCase(), word[0]!.toUpperCase() + word.slice(1)];
  ends ??= flagEnds([NO_LABEL, ' sum', 'sum(', 'all(', ...EDGES.flatMap(forms)]);
  return ends;
}

export const mayStartTotal = (character: number): boolean => STARTS[character] !== 0;
export const mayEndTotal = (character: number): boolean => ENDS[character] !== 0;

function isLongAndMentions(text: string, start: number, end: number): boolean {
  const least = Math.min(SHORTEST[text.charCodeAt(start)] || 255, SHORTEST[text.charCodeAt(end - 1)] || 255);
  return end - start >= least && end - start <= LONGEST_LABEL && MENTIONS_TOTAL.test(text.slice(start, end));
}

/** `MENTIONS_TOTAL` for a cell in its place, quick and small enough to be asked of every row. */
export function mentionsTotalAt(text: string, start: number, end: number): boolean {
  // There is one test and not several, since the processor could not foresee them.
  const starts = STARTS[text.charCodeAt(start)]! >>> text.charCodeAt(Math.min(start + 2, end - 1));
  const ends = ENDS[text.charCodeAt(end - 1)]! >>> text.charCodeAt(Math.max(end - 3, start));
  return ((starts | ends) & 1) !== 0 && isLongAndMentions(text, start, end);
}
