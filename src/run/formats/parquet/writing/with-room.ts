const LEAST_BYTES = 64;

/** The buffer itself if it has `more` bytes behind those that are `used`, or else a larger one that starts with those. */
export function withRoom(buffer: Buffer, used: number, more: number): Buffer {
  if (used + more <= buffer.length) return buffer;
  const larger = Buffer.allocUnsafeSlow(Math.max(used + more, 2 * used, LEAST_BYTES));
  buffer.copy(larger, 0, 0, used);
  return larger;
}
