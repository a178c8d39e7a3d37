import type { CommonValue } from '../../base/statistics/variety-sketch.js';
import { plural } from '../../base/text/units.js';
import { CELL_KINDS, type CellKind, type ColumnProfile, type ColumnType } from '../report/profile.js';

export const KINDS = Object.keys(CELL_KINDS) as CellKind[];

/** Of a column's whole numbers must be codes for all to be. One US postal code in twelve starts with a zero. */
const CODE_SHARE = 0.01;
/** The same for codes such as 330XX, which a slip of the hand can also make. */
const LETTERED_SHARE = 0.25;
const LETTERED_CODE = /^(?=.*\d)(?=.*[A-Z])[A-Z\d-]+$/;
const PLACEHOLDER = /^\s*(?:#?n\/?a|null|none|nil|missing|unknown|\\N|-+|[?.])\s*$/i;
const FAMILIES: Partial<Record<ColumnType, ColumnType>> = { integer: 'decimal', timestamp: 'date' };

const DESCRIPTIONS: Partial<Record<CellKind, string>> = {
  NaN: 'with NaN or an infinity',
  Code: 'with a leading zero or plus or with an E, which a number would lose',
  Formatted: 'with a number that row.number does not read, for its thousands, decimal mark or unit',
};

/** What the kinds of a column's cells say of it. */
export interface Typing {
  type: ColumnProfile['type'];
  form: string | undefined;
  /** The kinds that it has, the usual one first. */
  found: CellKind[];
  /** Those that are odd in it, each in words. */
  odd: [kind: CellKind, what: string][];
  isOfCodes: boolean;
  /** Whether some of its dates were read with the day first and others, of the same shape, with the month. */
  mixesOrders: boolean;
}

const inOtherOrder = (kind: string): string => kind.replace(/^(DD|MM)([/-])(DD|MM)/, '$3$2$1');

/** `typed` says that the format tells a number from a text. Where it does not, any cell fits a column of text. */
export function typingOf(
  cells: (kind: CellKind) => number,
  { typed, top }: { typed: boolean; top: readonly CommonValue[] },
): Typing {
  const commonText = top.find(({ value }) => typeof value === 'string' && !PLACEHOLDER.test(value))?.value;
  const hasLetteredCodes = LETTERED_CODE.test(String(commonText)) && cells('Text') > LETTERED_SHARE * cells('Integer');
  const isOfCodes =
    !cells('Decimal') && (cells('Code') > CODE_SHARE * cells('Integer') || (!typed && hasLetteredCodes));
  const typeOf = (kind: CellKind): ColumnType => (isOfCodes && kind === 'Integer' ? 'text' : CELL_KINDS[kind]);
  const familyOf = (kind: CellKind): ColumnType => FAMILIES[typeOf(kind)] ?? typeOf(kind);
  // What stands for a missing value says nothing of the others, however common it is.
  const placeholders = top.filter(({ value }) => typeof value === 'string' && PLACEHOLDER.test(value));
  const votes = (kind: CellKind): number =>
    kind === 'NaN' ? 0 : cells(kind) - (kind === 'Text' ? placeholders.reduce((all, { count }) => all + count, 0) : 0);
  const familyVotes = (kind: CellKind): number =>
    KINDS.reduce((all, other) => all + (familyOf(other) === familyOf(kind) ? votes(other) : 0), 0);
  const found = KINDS.filter(cells).sort((a, b) => familyVotes(b) - familyVotes(a) || votes(b) - votes(a));
  const [usual] = found;
  if (!usual) return { type: 'empty', form: undefined, found, odd: [], isOfCodes, mixesOrders: false };

  const family = familyOf(usual);
  const fits = (kind: CellKind): boolean => {
    if (family !== 'text')
      return kind !== 'NaN' && (kind === usual || (family === 'decimal' && familyOf(kind) === family));
    if (kind === 'Formatted') return 2 * cells(kind) < familyVotes(kind);
    return !typed || familyOf(kind) === 'text' || familyOf(kind) === 'date';
  };
  const describe = (kind: CellKind): string =>
    DESCRIPTIONS[kind] ?? (familyOf(kind) === 'date' ? `in the form ${kind}` : `of the type ${CELL_KINDS[kind]}`);
  return {
    type: family === 'decimal' && cells('Decimal') ? 'decimal' : typeOf(usual),
    form: family === 'date' ? usual : undefined,
    odd: found.filter((kind) => !fits(kind)).map((kind) => [kind, `${plural(cells(kind), 'cell')} ${describe(kind)}`]),
    mixesOrders: found.some((kind) => inOtherOrder(kind) !== kind && found.includes(inOtherOrder(kind) as CellKind)),
    ...{ found, isOfCodes },
  };
}
