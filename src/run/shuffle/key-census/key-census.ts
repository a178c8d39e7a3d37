import { ownText } from '../aggregating/value-copier.js';
import { KeyForm, textHash } from './key-form.js';

/** Of each form, so many keys are kept. */
const SAMPLE_KEYS = 1024;
/** Tuples of fractions have countless forms. Past this many keys a new form keeps only two, and past this many forms none. */
const [MOST_KEYS, MOST_FORMS] = [64 * SAMPLE_KEYS, 64 * SAMPLE_KEYS];
const HASH_BITS = 2 ** 30 - 1;

/**
 * The keys of one shape and spelling whose meanings have the least hashes. Twins have one hash, so the samples of
 * different inputs hold the same twins, and a sample of samples is the sample of all.
 */
export class FormSample {
  readonly byHash = new Map<number, unknown>();
  /** Every key with a hash up to this one is here. */
  wholeUpTo = HASH_BITS;

  constructor(
    readonly shape: number,
    readonly spelling: number,
    readonly types: number,
    /** Whether its one key is nothing but empty texts. */
    readonly isBlank: boolean,
  ) {}

  get isWhole(): boolean {
    return this.wholeUpTo === HASH_BITS;
  }

  get example(): unknown {
    return this.byHash.values().next().value;
  }

  trim(): void {
    if (this.byHash.size <= SAMPLE_KEYS) return;
    const hashes = Int32Array.from(this.byHash.keys()).sort();
    this.wholeUpTo = Math.min(this.wholeUpTo, hashes[SAMPLE_KEYS - 1]!);
    for (const hash of hashes.subarray(SAMPLE_KEYS)) this.byHash.delete(hash);
  }
}

const own = (element: unknown): unknown => (typeof element === 'string' ? ownText(element) : element);

/** A number and a bigint of one value are one key. */
export function isSameKey(a: unknown, b: unknown): boolean {
  if (Array.isArray(a)) return Array.isArray(b) && a.every((element, at) => isSameKey(element, b[at]));
  return (
    a === b || (typeof a !== typeof b && typeof a !== 'string' && typeof b !== 'string' && String(a) === String(b))
  );
}

/** How the keys of one input are written, in bounded memory. */
export class KeyCensus {
  private readonly byForm = new Map<number, FormSample>();
  private readonly form = new KeyForm();
  private lastId = -1;
  private last: FormSample | undefined;
  private kept = 0;
  /** Whether some forms were left out. */
  isFull = false;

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
    const known = sample.byHash.get(hash);
    if (known !== undefined) {
      // Of two keys with one hash, only the first is kept.
      if (form.mayHaveTwins && !isSameKey(known, key)) sample.wholeUpTo = hash - 1;
      return;
    }
    if (sample.isWhole) this.kept++;
    if (sample.byHash.set(hash, this.copy(key)).size >= 2 * SAMPLE_KEYS) sample.trim();
    if (this.kept > MOST_KEYS && sample.byHash.size === 2) sample.wholeUpTo = -1;
  }

  samples(): FormSample[] {
    for (const sample of this.byForm.values()) sample.trim();
    return [...this.byForm.values()];
  }

  packed(): string {
    const samples = this.samples().map(({ wholeUpTo, byHash }) => [wholeUpTo, ...byHash.values()]);
    return packKeys([this.isFull, ...samples]);
  }

  /** Does what adding all keys of that census would. */
  addPacked(packed: string): void {
    const [isFull, ...samples] = unpackKeys(packed) as [boolean, ...[number, ...unknown[]][]];
    this.isFull ||= isFull;
    for (const [wholeUpTo, ...keys] of samples) {
      for (const key of keys) this.add(key);
      if (this.last) this.last.wholeUpTo = Math.min(this.last.wholeUpTo, wholeUpTo);
    }
  }

  private open(id: number): FormSample | undefined {
    const { shape, spelling, types, isBlank } = this.form;
    if (this.byForm.size >= MOST_FORMS && !isBlank) this.isFull = true;
    else this.byForm.set(id, new FormSample(shape, spelling, types, isBlank));
    return this.byForm.get(id);
  }

  private copy(key: unknown): unknown {
    return Array.isArray(key) ? key.slice(0, this.groupPrefix).map(own) : own(key);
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
