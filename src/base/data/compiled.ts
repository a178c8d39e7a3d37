const MOST_KEPT = 256;

const kept = new Map<string, unknown>();

/**
 * The function that an expression gives. A worker's attempts get the same one, since V8 compiles a function into its
 * caller only while that has never called another.
 */
export function compiled<F>(code: string): F {
  if (kept.size >= MOST_KEPT) kept.clear();
  // Unlike `vm`, this compiles in our own realm, which under Jest is not the main one.
  if (!kept.has(code)) kept.set(code, new Function(`return ${code};`)());
  return kept.get(code) as F;
}
