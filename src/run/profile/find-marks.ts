import type { CsvOptions } from '../formats/csv/options.js';
import { NumberParser } from '../formats/csv/rows/number-parser.js';

export type Marks = Pick<CsvOptions, 'decimal' | 'thousands'>;

const DECIMAL_COMMAS: Marks[] = [
  { decimal: ',', thousands: '.' },
  { decimal: ',', thousands: ' ' },
];
const DECIMAL_POINTS: Marks[] = [{ thousands: ',' }, { thousands: ' ' }, { thousands: "'" }, { thousands: '’' }];
/** Of a column's cells with digits must be numbers. Lists such as 1,2 and 3,4,5 are only so by chance. */
const NUMBER_SHARE = 0.9;
const IP_ADDRESS = /^\d+(?:\.\d+){3}$/;

/** Telephone numbers and addresses have groups of digits too. */
function isOfCodes(cells: readonly string[]): boolean {
  const [first = ''] = cells;
  if (cells.every((cell) => IP_ADDRESS.test(cell))) return true;
  return /^\d+(?: \d+){2,}$/.test(first) && cells.every((cell) => cell.length === first.length);
}

/** The marks under which more columns of these rows are numbers than without any; undefined if there are none. */
export function findMarks(rows: readonly (readonly string[])[], delimiter: string): Marks | undefined {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const columns = Array.from({ length: width }, (_, at) =>
    rows.map((row) => row[at]?.trim() ?? '').filter((cell) => /\d/.test(cell)),
  ).filter((cells) => !isOfCodes(cells));
  const numbersUnder = (marks: Marks): number => {
    const parser = new NumberParser(marks);
    const isNumber = (cell: string): boolean => (parser.number(cell) ?? parser.bigint(cell)) !== undefined;
    const counts = columns.map((cells) => cells.filter(isNumber).length);
    return counts.reduce((all, count, at) => all + (count >= NUMBER_SHARE * columns[at]!.length ? count : 0), 0);
  };
  // 1,881 reads both ways, and the earlier marks win. Semicolons are written where the comma is the decimal mark.
  const likely = delimiter === ';' ? [...DECIMAL_COMMAS, ...DECIMAL_POINTS] : [...DECIMAL_POINTS, ...DECIMAL_COMMAS];
  const counts = [{}, ...likely].map(numbersUnder);
  return likely[counts.indexOf(Math.max(...counts)) - 1];
}
