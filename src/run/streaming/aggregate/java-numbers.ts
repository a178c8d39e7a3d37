// Numbers as Java's `Long` and `Double` read and print them.

const DECIMAL = /^[\0- ]*(?:([+-]?(?:NaN|Infinity))|([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)[dDfF]?)[\0- ]*$/;

/** Past 64 bits too, since a combiner's sum can be. */
export const parseInteger = (text: string): bigint | undefined =>
  /^[+-]?\d{1,100}$/.test(text) ? BigInt(text) : undefined;

export function parseDouble(text: string): number | undefined {
  const [, word, digits] = DECIMAL.exec(text) ?? [];
  return (word ?? digits) === undefined ? undefined : Number(word ?? digits);
}

export function doubleText(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  const [digits, exponent] = (size === 0 || (size >= 1e-3 && size < 1e7) ? String(value) : value.toExponential()).split(
    'e',
  );
  return `${digits}${digits!.includes('.') ? '' : '.0'}${exponent ? `E${Number(exponent)}` : ''}`;
}
