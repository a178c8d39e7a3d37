import { ownText } from '../aggregating/value-copier.js';
import { KeyForm, textHash } from './key-form.js';

/** Of each form, so many keys are kept. */
const SAMPLE_KEYS = 1024;
/** Tuples of fractions have countless forms. Past this many keys, a census takes no new form. */
const MOST_KEYS = 64 * SAMPLE_KEYS;
const HASH_BITS = 2 ** 30 - 1;

/**
 * The keys of one shape and spelling whose meanings have the least hashes. Twins have one hash, so the samples of
 * different inputs hold the same twins, and a sample of samples is the sample of all.
 */
export class FormSample {
  readonly byHash = new Map<number, unknown>();
  /** Whether its one key is nothing but empty texts, and has come more than once. */
  repeatsBlank = false;
  /** Every key with a hash up to this one is here. */
  wholeUpTo = HASH_BITS;

  constructor(
    readonly shape: number,
    readonly spelling: number,
    readonly types: number,
  ) {}

  get isWhole(): boolean {
    return this.wholeUpTo === HASH_BITS;
  }

  get example(): unknown {
    return this.byHash.values().next().value;
  }

  trim(): void {
    if (this.byHash.size < SAMPLE_KEYS) return;
    const hashes = Int32Array.from(this.byHash.keys()).sort();
    this.wholeUpTo = hashes[SAMPLE_KEYS - 1]!;
    for (const hash of hashes.subarray(SAMPLE_KEYS)) this.byHash.delete(hash);
  }
}

const own = (element: unknown): unknown => (typeof element === 'string' ? ownText(element) : element);

/** How the keys of one input are written, in bounded memory. */
export class KeyCensus {
  private readonly byForm = new Map<number, FormSample>();
  private readonly form = new KeyForm();
  private lastId = -1;
  private last: FormSample | undefined;
  private kept = 0;

  /** Of a tuple, only the elements that group count. */
  constructor(private readonly groupPrefix = Number.POSITIVE_INFINITY) {}

  add(key: unknown): void {
    const { form } = this;
    if (!form.read(key, this.groupPrefix)) return;
    const id = (form.shape ^ Math.imul(form.spelling ^ form.types, 0x85ebca6b)) & HASH_BITS;
    if (id !== this.lastId) this.last = this.byForm.get(id) ?? this.open(id);
    this.lastId = id;
    const sample = this.last;
    if (!sample) return;
    // Of keys that can have no twins, it is enough to know whether there are several.
    if (!form.mayHaveTwins && sample.byHash.size > 1) return;
    const hash = (form.mayHaveTwins || typeof key !== 'string' ? form.meaning : textHash(key)) & HASH_BITS;
    if (hash > sample.wholeUpTo) return;
    if (sample.byHash.has(hash)) {
      sample.repeatsBlank ||= form.isBlank;
      return;
    }
    if (sample.isWhole) this.kept++;
    if (sample.byHash.set(hash, this.copy(key)).size >= 2 * SAMPLE_KEYS) sample.trim();
  }

  samples(): FormSample[] {
    for (const sample of this.byForm.values()) sample.trim();
    return [...this.byForm.values()];
  }

  /** Adding these to another census does what adding all keys would. */
  keys(): unknown[] {
    return this.samples().flatMap(({ byHash, repeatsBlank, example }) =>
      repeatsBlank ? [example, example] : [...byHash.values()],
    );
  }

  private open(id: number): FormSample | undefined {
    if (this.kept >= MOST_KEYS) return undefined;
    const { shape, spelling, types } = this.form;
    this.byForm.set(id, new FormSample(shape, spelling, types));
    return this.byForm.get(id);
  }

  private copy(key: unknown): unknown {
    return Array.isArray(key) ? key.slice(0, this.groupPrefix).map(own) : own(key);
  }

  /** Whether some forms may have been left out. */
  get isFull(): boolean {
    return this.kept >= MOST_KEYS;
  }
}

/** Exact, and compact enough to keep for every map of a job. */
export function packKeys(keys: readonly unknown[]): string {
  const isOdd = (key: unknown): boolean => typeof key === 'bigint' || key === Infinity || key === -Infinity;
  return JSON.stringify(keys, (_, key: unknown) => (isOdd(key) ? { [typeof key]: String(key) } : key));
}

export function unpackKeys(packed: string): unknown[] {
  const unpack = (key: unknown): unknown => {
    if (typeof key !== 'object' || Array.isArray(key)) return Array.isArray(key) ? key.map(unpack) : key;
    const { bigint, number } = key as Record<string, string | undefined>;
    return bigint === undefined ? Number(number) : BigInt(bigint);
  };
  return unpack(JSON.parse(packed)) as unknown[];
}
