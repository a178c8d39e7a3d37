/** What a job gets from a column, however that is stored. Only columns that mean the same give equal values for equal things. */
export interface Meaning {
  /** As a message calls it. */
  kind:
    | ('booleans' | 'numbers' | 'text' | 'bytes' | 'JSON' | 'intervals' | 'lists' | 'objects')
    | ('decimals' | 'dates' | 'times of day' | 'timestamps');
  /** After the point. */
  digits?: number | undefined;
  /** Of a timestamp. The old type INT96 does not say. */
  inUtc?: boolean | undefined;
}

/** The meaning that both can be brought to without loss, if there is one. */
export function commonMeaning(one: Meaning, other: Meaning): Meaning | undefined {
  const inUtc = one.inUtc ?? other.inUtc;
  if (one.kind !== other.kind || inUtc !== (other.inUtc ?? inUtc)) return undefined;
  return { kind: one.kind, digits: one.digits === undefined ? undefined : Math.max(one.digits, other.digits!), inUtc };
}

export const isSameMeaning = (one: Meaning | undefined, other: Meaning | undefined): boolean =>
  one?.kind === other?.kind && one?.digits === other?.digits && one?.inUtc === other?.inUtc;

export const meaningText = ({ kind, inUtc }: Meaning): string =>
  inUtc === undefined ? kind : `${kind} ${inUtc ? 'in UTC' : 'without a zone'}`;

/** Makes the text of a decimal or a time into that of a common meaning. */
export function widening(own: Meaning, common: Meaning): (text: string) => string {
  const zeros = '0'.repeat(common.digits! - own.digits!);
  const end = (own.digits === 0 && zeros ? '.' : '') + zeros + (common.inUtc ? 'Z' : '');
  return own.inUtc ? (text) => text.slice(0, -1) + end : (text) => text + end;
}
