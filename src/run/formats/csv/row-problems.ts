// What a reader says of a row that it cannot read, or that it could read in two ways.

import { LIMITS } from '../../../base/settings/limits.js';
import { type Phrase, phrase, plain } from '../../../base/text/phrase.js';
import { plural } from '../../../base/text/units.js';
import type { CsvLayout } from './layout/layout.js';
import type { TableShape } from './layout/table-shape.js';
import type { Dialect, QuoteFault } from './rows/parse-row.js';
import type { Row } from './rows/row.js';

export interface Problem {
  problem: Phrase;
  advice: Phrase;
}

const QUOTE_ADVICE = phrase`Close the quote, and double any inside the cell; or, if the file never quotes, use csv({ quotes: false }).`;
const ESCAPE_ADVICE = phrase`If a backslash makes the next character text, use csv({ escape: '\\\\' }).`;
const WIDTH_ADVICE = {
  comment: phrase`If such lines are comments, use csv({ comment: '#' }).`,
  oneColumn: phrase`Give csv() the delimiter of the file; if it has one column, give a character that it does not hold, as in csv({ delimiter: '\\t' }).`,
  tooMany: phrase`Mend the row: a cell that holds the delimiter needs quotes. Only if the extra cells are the last ones, use csv({ ragged: true }).`,
  tooFew: phrase`Mend the row. If the missing cells are the last ones, use csv({ ragged: true }); if it stands below the table, give csv() footerRows.`,
};

const hasEscapes = (text: string, dialect: Dialect): boolean =>
  dialect.escape === undefined &&
  (text.includes('\\"') || text.includes(`\\${String.fromCharCode(dialect.delimiter)}`) || text.endsWith('\\'));

export function quoteFault(fault: QuoteFault, line: string, atEndOfFile: boolean, dialect: Dialect): Problem {
  const advice = hasEscapes(line, dialect) ? ESCAPE_ADVICE : QUOTE_ADVICE;
  if (fault === 'STRAY') {
    return { problem: phrase`A quote opens on this line, and the next quote does not end its cell.`, advice };
  }
  if (dialect.escape !== undefined && !line.includes('"')) {
    return { problem: phrase`The line ends with an escape, and its row has no end.`, advice: phrase`Mend the row.` };
  }
  const extent = atEndOfFile ? 'is never closed' : `is not closed within ${LIMITS.recordBytes / 2 ** 20} MiB`;
  return { problem: phrase`A quote opens on this line and ${plain(extent)}.`, advice };
}

function cellCounts(row: Row, { shape, format }: CsvLayout): Phrase {
  const cells =
    shape.trailing && row.cell(row.cellCount - 1) === ''
      ? `${plural(row.cellCount - 1, 'cell')} before its trailing separator`
      : plural(row.cellCount, 'cell');
  return plain(`${cells}, but ${format.header === false ? "the file's rows have" : 'the header has'} ${shape.width}`);
}

export function wrongWidth(row: Row, text: string, isFirst: boolean, layout: CsvLayout): Problem {
  const { shape, dialect } = layout;
  let advice = row.cellCount > shape.width ? WIDTH_ADVICE.tooMany : WIDTH_ADVICE.tooFew;
  if (shape.width === 1) advice = WIDTH_ADVICE.oneColumn;
  if (hasEscapes(text, dialect)) advice = ESCAPE_ADVICE;
  if (text.startsWith('#')) advice = WIDTH_ADVICE.comment;
  if (isFirst || shape.width === 1) advice = phrase`${advice} If titles stand above the table, give csv() titleRows.`;
  return { problem: phrase`The row has ${cellCounts(row, layout)}.`, advice };
}

export const runaway = (row: Row, lines: number, layout: CsvLayout): Problem => ({
  problem: phrase`A quote that opens on this line runs over ${plain(lines)} lines, into a row of ${cellCounts(row, layout)}.`,
  advice: QUOTE_ADVICE,
});

export const shifted = ({ cellCount }: Row, { width }: TableShape): Problem => ({
  problem: phrase`The row has ${plain(plural(cellCount, 'cell'))} in place of ${plain(width)}, and its values stand under the wrong columns.`,
  advice: phrase`Mend the row: ragged allows only the last cells to be missing or extra.`,
});

export const swallowed = (lines: number): Problem => ({
  problem: phrase`Quotes make one record of the ${plain(lines)} lines from here on, but they look like rows, so the quotes may be stray ones.`,
  advice: phrase`If the quotes are text, use csv({ quotes: false }). If it is one record, say so with csv({ quotes: true }).`,
});

export const REORDERED_HEADER: Problem = {
  problem: phrase`The header stands here again, with its columns in another order.`,
  advice: phrase`Give the job the files that were joined, so that each is read by its own header; or, if the row is data, use csv({ repeatedHeaders: false }).`,
};

export const HEADER_OR_ROW: Problem = {
  problem: phrase`This row equals the header, and could be data or the header of a file that was joined on.`,
  advice: phrase`Read it as data with csv({ repeatedHeaders: false }), or pass over it with csv({ repeatedHeaders: true }).`,
};

export const GLUED_HEADER: Problem = {
  problem: phrase`This row ends with the header, as it does if a file was joined on to one that has no last line break.`,
  advice: phrase`Give the job the files that were joined, or put a line break before the header. If the row is data, use csv({ ragged: true, repeatedHeaders: false }).`,
};

export const JOINED_REJECTS: Problem = {
  problem: phrase`Files were joined here, and one starts with the line footerRows=0, so it is not clear which have a footer.`,
  advice: phrase`Give the job the files that were joined, so that footerRows is settled for each.`,
};

export const FOOTER_IS_DATA: Problem = {
  problem: phrase`The job's footerRows would pass over this row, but it is like the rows above, so the file may have no footer.`,
  advice: phrase`Read such files with csv({ footerRows: 0 }), or put the line footerRows=0 at the top of each. If the row is the footer, give its label in totalRows too.`,
};

export const TOTALS: Problem = {
  problem: phrase`This row looks like a total or a subtotal of rows above or below it, which would then count twice.`,
  advice: phrase`If it is data, use csv({ totalRows: false }). If it is a total, pass over such rows by their label, as in csv({ totalRows: { shop: '*Total*' } }), or with footerRows if they end a table.`,
};

export const ANOTHER_TABLE: Problem = {
  problem: phrase`Another table seems to start here, with a header, a caption or kinds of cells of its own.`,
  advice: phrase`Give each table a file of its own, or give csv() titleRows if all above is titles. If it is one table, use csv({ repeatedHeaders: false }).`,
};

export const footerTooShort = (lines: number): Problem => ({
  problem: phrase`This row seems to belong to the footer, which then has ${plain(lines)} lines.`,
  advice: phrase`Use csv({ footerRows: ${plain(lines)} }): it counts lines, also empty ones and those inside quotes.`,
});

export const ENDS_IN_NUL: Problem = {
  problem: phrase`The file ends in NUL bytes, as it can after a crash, so its last row may be cut.`,
  advice: phrase`Write the file again, or mend its end.`,
};

export const COMMENT_OR_ROW: Problem = {
  problem: phrase`This row starts with #, as the lines above the header do, so it could be a comment.`,
  advice: phrase`Pass over such lines with csv({ comment: '#' }), or read them as data by giving csv() titleRows.`,
};

export const TITLE_AT_JOINT: Problem = {
  problem: phrase`This row stands above a repeated header, so it could be the title of a file that was joined on.`,
  advice: phrase`Say how many lines stand above each header with csv({ titleRows: N }), or give the job the files that were joined.`,
};

export const TOTAL_IN_PART: Problem = {
  problem: phrase`This row has a label that totalRows names, but a job has written it, so it may be data.`,
  advice: phrase`Read a job's output with csv({ totalRows: false }), and leave out in map any totals that it has.`,
};
