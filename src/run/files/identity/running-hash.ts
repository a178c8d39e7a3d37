import { createHash, type Hash } from 'node:crypto';

/** The digest of a stream's first bytes. */
export interface Start {
  bytes: number;
  digest: string;
  nextByte: number;
}

/** Hashes a stream and, in the same pass, several of its starts. */
export class RunningHash {
  bytes = 0;
  /** Only those that more bytes have followed. */
  readonly starts: Start[] = [];
  readonly #hash: Hash;
  /** The next one is last. */
  #stops: number[] = [];

  constructor(algorithm: 'sha256' | 'md5' = 'sha256') {
    this.#hash = createHash(algorithm);
  }

  /** Asks for the starts of these lengths, unless they have gone by. */
  stopAt(lengths: Iterable<number>): this {
    const ahead = [...lengths].filter((bytes) => bytes >= this.bytes);
    this.#stops = [...new Set([...this.#stops, ...ahead])].sort((a, b) => b - a);
    return this;
  }

  update(chunk: Buffer): void {
    let rest = chunk;
    while (this.#stops.length > 0 && this.#stops.at(-1)! < this.bytes + rest.length) {
      const bytes = this.#stops.pop()!;
      this.#hash.update(rest.subarray(0, bytes - this.bytes));
      rest = rest.subarray(bytes - this.bytes);
      this.bytes = bytes;
      this.starts.push({ bytes, digest: this.digest, nextByte: rest[0]! });
    }
    this.#hash.update(rest);
    this.bytes += rest.length;
  }

  /** Of the bytes so far. */
  get digest(): string {
    return this.#hash.copy().digest('hex');
  }
}
