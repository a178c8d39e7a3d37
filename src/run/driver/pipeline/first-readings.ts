/** Knows which input of which step is the first to read each file from outside, and so counts it in the ledger. */
export class FirstReadings {
  readonly #readers = new Map<string, string>();

  /** Ask in the order in which the steps were called. Asking again gives the same answer. */
  isFirst(file: string, call: number, input: string): boolean {
    const reader = `${call} ${input}`;
    if (!this.#readers.has(file)) this.#readers.set(file, reader);
    return this.#readers.get(file) === reader;
  }
}
