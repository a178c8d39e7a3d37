/** Where a task's emits go. It encodes them in place. */
export interface EmitTarget {
  readonly records: number;
  /** Whether `add` knows the dictionary's CODED_KEY. */
  readonly takesCodedKey?: boolean;
  add(key: unknown, value: unknown): void;
  /** Makes all so far final; `rollBack` takes back what comes after. */
  mark(): void;
  rollBack(): void;
  /** Ends the mark, for emits that will never be taken back. */
  release(): void;
}
