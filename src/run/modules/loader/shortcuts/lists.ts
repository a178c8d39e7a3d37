const OWN_VALUES = Array.prototype[Symbol.iterator];
const ITERATOR = [].values();
const OWN_NEXT = ITERATOR.next;

/** V8 copies the first list of `[...first, ...second]` at once, but asks an iterator for each item of the second. */
export function joined(first: readonly unknown[], second: unknown): unknown[] | undefined {
  if (!Array.isArray(second) || second[Symbol.iterator] !== OWN_VALUES || ITERATOR.next !== OWN_NEXT) return undefined;
  const both: unknown[] = new Array(first.length + second.length);
  for (let at = 0; at < first.length; at++) both[at] = first[at];
  for (let at = 0; at < second.length; at++) both[first.length + at] = second[at];
  return both;
}
