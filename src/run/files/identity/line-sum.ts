// Stored outputs depend on this: see docs/storage.md.

const LF = 0x0a;
const [START, PRIME_A, PRIME_B] = [0x811c9dc5 | 0, 0x01000193, 0x5bd1e995];

/** Without it, the sums of two files whose lines have only swapped their last bytes could be equal. */
function mixed(hash: number): number {
  const spread = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return spread ^ (spread >>> 13);
}

/** A digest of a text's lines that does not depend on their order: the sum of a hash of each, in two lanes of 32 bits. */
export class LineSum {
  /** The hashes of the open line, and the sums of those before it. */
  readonly #state = Int32Array.of(START, START, 0, 0);

  update(chunk: Buffer): void {
    const state = this.#state;
    let a = state[0]!;
    let b = state[1]!;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at]!;
      if (byte === LF) {
        state[2]! += mixed(a);
        state[3]! += mixed(b);
        a = b = START;
      } else {
        a = Math.imul(a ^ byte, PRIME_A);
        b = Math.imul(b ^ byte, PRIME_B);
      }
    }
    state[0] = a;
    state[1] = b;
  }

  get digest(): string {
    const state = this.#state;
    return [0, 1]
      .map((lane) => ((state[lane + 2]! + mixed(state[lane]!)) >>> 0).toString(16).padStart(8, '0'))
      .join('');
  }
}
