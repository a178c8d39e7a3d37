// The words that mark a row as a summary of the others.

const SUBTOTALS = 'subtotal|sub-total|sub total|sous-total|subtotaal|subtotale|zwischensumme|小计|小計|소계';
const TOTALS = `${SUBTOTALS}|total|totals|totale|totalt|totales|totaal|summe|gesamt|insgesamt|gesamtsumme|gesamtergebnis|razem|итого|итог|всего|合计|合計|总计|総計|합계`;
/** These are names and codes too, so they count only with other evidence. */
const WORDS = `${TOTALS}|sum|summa|suma|somme|soma|ergebnis`;

const only = (words: string): RegExp =>
  new RegExp(`^[\\s*]*(?:(?:grand|overall|общий)[ -]?)?(?:${words})[\\s:*]*$`, 'i');
export const IS_SUBTOTAL = only(SUBTOTALS);
export const IS_SURELY_TOTAL = only(TOTALS);
export const IS_TOTAL = only(WORDS);
/** As in "Total for Oslo" and "Oslo Total". */
export const MENTIONS_TOTAL = new RegExp(`^[\\s*]*(?:${WORDS}|all$)(?:[\\s:(]|$)|\\s(?:${WORDS})[\\s:*)]*$`, 'i');
export const HAS_TOTAL = new RegExp(`(?<![a-z])(?:${WORDS})(?![a-z])`, 'i');
/** As SQL clients end their results. */
export const ROW_COUNT = /^(?:\(\d+ rows?(?: affected)?\)|\d+ rows? selected\.)$/;
export const IS_MEAN = /^(?:average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|среднее|平均)[\s:]*$/i;
const IS_STATISTIC = /^(?:average|avg|mean|median|count|min(?:imum)?|max(?:imum)?|(?:\w+ )?balance)[\s:]*$/i;

export const labelOf = (cells: readonly string[]): string => cells.find((cell) => cell.trim() !== '') ?? '';

/** Whether the row starts with a word such as Total or Average. */
export const hasSummaryLabel = (cells: readonly string[]): boolean =>
  IS_TOTAL.test(labelOf(cells)) || IS_STATISTIC.test(labelOf(cells));

const pairAt = (text: string, at: number): number =>
  ((text.charCodeAt(at) & 127) << 7) | (text.charCodeAt(at + 1) & 127);

/** By two characters: 1 if one of the words starts with them, and 2 if one ends with them. */
const EDGES = new Uint8Array(1 << 14);
for (const word of `${TOTALS}|ergebnis|total:|**|* `.split('|')) {
  for (const form of [word, word.toUpperCase(), word[0]!.toUpperCase() + word.slice(1)]) {
    EDGES[pairAt(form, 0)]! |= 1;
    EDGES[pairAt(form, form.length - 2)]! |= 2;
  }
}

/** `MENTIONS_TOTAL` for a cell in its place, quick enough to be asked of every row. */
export const mentionsTotalAt = (text: string, start: number, end: number): boolean =>
  ((EDGES[pairAt(text, start)]! & 1) | (EDGES[pairAt(text, end - 2)]! & 2)) !== 0 &&
  MENTIONS_TOTAL.test(text.slice(start, end));
