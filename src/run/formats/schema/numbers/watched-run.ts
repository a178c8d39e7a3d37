/**
 * A run of a schema that notes what it hands to `Number()`. No result can tell `Number(text)` from
 * `text === '' ? 0 : Number(text)`, but this can. Only the part of a run before its first `await` is seen.
 */
export class WatchedRun {
  readonly #converted: unknown[] = [];

  constructor(private readonly record: unknown) {}

  perform<T>(run: (record: unknown) => T): T {
    const original = Number;
    globalThis.Number = new Proxy(original, {
      apply: (_, __, values) => {
        this.#converted.push(values[0]);
        return original(...values);
      },
    });
    try {
      return run(this.record);
    } finally {
      globalThis.Number = original;
    }
  }

  count(test: (value: unknown) => boolean): number {
    return this.#converted.filter(test).length;
  }
}
