import { EXACT_DIGITS, POWERS_OF_TEN } from '../../../../base/text/decimals.js';
import type { NumberMarks } from '../../../blocks/columns.js';
import { readsBothWays } from '../layout/decimal-mark.js';
import type { CsvOptions } from '../options.js';

const ZERO = 48;
const POINT = 46;
const MINUS = 45;

const asPattern = (mark: string): string =>
  mark === ' ' ? '[ \\u00a0\\u202f]' : `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Reads the numbers of one file. */
export class NumberParser implements NumberMarks {
  readonly mark: number;
  private readonly pattern: RegExp;
  /** By column, whether a point before three digits is a decimal mark, once that has been asked. */
  private readonly pointIsDecimal: (boolean | undefined)[] = [];

  constructor(
    { decimal = '.', thousands }: Pick<CsvOptions, 'decimal' | 'thousands'>,
    private readonly isPointDecimal: (column: number) => boolean = () => true,
  ) {
    this.mark = decimal.charCodeAt(0);
    const mark = thousands && asPattern(thousands);
    const whole = mark ? `[1-9]\\d{0,2}(?:${mark}\\d{2,3})*${mark}\\d{3}|\\d*` : '\\d*';
    this.pattern = new RegExp(`^([+\\-\\u2212]?)(${whole})(?:${asPattern(decimal)}(\\d*))?([eE][+-]?\\d+)?$`);
  }

  /** A short plain number, read in place, or NaN if the cell is anything else. The cell must not be empty. */
  plain(text: string, start: number, end: number, column: number): number {
    if (end - start > EXACT_DIGITS) return Number.NaN;
    const first = text.charCodeAt(start) === MINUS ? start + 1 : start;
    let digits = 0;
    let point = -1;
    for (let at = first; at < end; at++) {
      const code = text.charCodeAt(at);
      if (code >= ZERO && code <= ZERO + 9) digits = digits * 10 + (code - ZERO);
      else if (code === this.mark && point < 0 && at > first) point = at;
      else return Number.NaN;
    }
    if (first === end) return Number.NaN;
    const mayBeThousands = point >= 0 && end - point === 4 && digits >= 1000 && point - first <= 3;
    if (mayBeThousands && this.maySeparateThousands(column)) return Number.NaN;
    const value = point < 0 ? digits : digits / POWERS_OF_TEN[end - point - 1]!;
    return first > start ? -value : value;
  }

  maySeparateThousands(column: number): boolean {
    return this.mark === POINT && this.pointIsDecimal[column] !== true;
  }

  /** Whether the text is a number such as 1.200, and nothing tells what its point means. */
  isAmbiguous(text: string, column: number): boolean {
    if (!readsBothWays(text)) return false;
    this.pointIsDecimal[column] ??= this.isPointDecimal(column);
    return !this.pointIsDecimal[column];
  }

  /** Undefined for text that is no number, and for an integer that a number would round. */
  number(text: string): number | undefined {
    const parts = this.parts(text);
    if (!parts) return undefined;
    const value = Number(`${parts.sign}${parts.whole || '0'}.${parts.fraction}${parts.exponent}`);
    return Number.isFinite(value) && (Number.isSafeInteger(value) || this.bigint(text) === undefined)
      ? value
      : undefined;
  }

  bigint(text: string): bigint | undefined {
    const parts = this.parts(text);
    return parts && !parts.exponent && !/[1-9]/.test(parts.fraction)
      ? BigInt(`${parts.sign}0${parts.whole}`)
      : undefined;
  }

  private parts(text: string): Record<'sign' | 'whole' | 'fraction' | 'exponent', string> | undefined {
    const [, sign = '', whole = '', fraction = '', exponent = ''] = this.pattern.exec(text) ?? [];
    if (whole === '' && fraction === '') return undefined;
    return { sign: sign === '' || sign === '+' ? '' : '-', whole: whole.replace(/\D/g, ''), fraction, exponent };
  }
}

const STYLES: Pick<CsvOptions, 'decimal' | 'thousands'>[] = [
  { decimal: '.' },
  { decimal: ',' },
  { thousands: ',' },
  { decimal: ',', thousands: '.' },
  { thousands: ' ' },
  { decimal: ',', thousands: ' ' },
  { thousands: "'" },
  { thousands: '’' },
];

let styleParsers: NumberParser[] | undefined;

/** The options under which `text` is a number, as a user would write them: one set for each value that it could have. */
export function optionsThatRead(text: string): string[] {
  styleParsers ??= STYLES.map((style) => new NumberParser(style));
  const values = styleParsers.map((parser) => parser.number(text));
  return STYLES.filter((_, index) => values[index] !== undefined && values.indexOf(values[index]) === index)
    .map((style) => Object.entries(style).map(([name, mark]) => `${name}: ${mark === "'" ? `"'"` : `'${mark}'`}`))
    .map((options) => `csv({ ${options.join(', ')} })`);
}
