/** The first calls are all looked at, and later ones at this distance. It is a prime, so as to fit no pattern of the input. */
const LOOKS_EVERY = 1021;
/** A look takes in so many fields of a state. */
const MOST_FIELDS = 256;

export function fieldsOf(part: object): unknown[] {
  if (part instanceof Date) return [part.getTime()];
  if (Array.isArray(part) || part instanceof Uint8Array) return [...part.slice(0, MOST_FIELDS), part.length];
  return Object.values(part);
}

export const isSame = (a: unknown[], b: unknown[]): boolean =>
  a.length === b.length && a.every((field, at) => Object.is(field, b[at]));

/** Chooses the calls of a job's function whose results are searched for objects that several keys share. */
export class Looks {
  private calls = 0;
  private nextLook = 0;

  isDue(): boolean {
    return this.calls++ >= this.nextLook;
  }

  /** The objects and lists of a state, itself included. */
  partsOf(state: unknown): object[] {
    const fields = [state];
    const parts: object[] = [];
    for (let at = 0; at < fields.length && at < MOST_FIELDS; at++) {
      const part = fields[at];
      if (typeof part !== 'object' || part === null) continue;
      parts.push(part);
      for (const field of fieldsOf(part)) fields.push(field);
    }
    // Large states are looked at less often, so that the looks cost little beside the calls.
    const isEarly = this.calls < LOOKS_EVERY && fields.length < 4 * MOST_FIELDS;
    this.nextLook = isEarly ? 0 : this.calls - 1 + Math.max(LOOKS_EVERY, 16 * fields.length);
    return parts;
  }
}
