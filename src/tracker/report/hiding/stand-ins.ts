import type { ByCounter } from '../../../base/counters/by-counter.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { type CounterQuery, counterNamed, queriesFor } from '../../../base/counters/resolve-counter.js';
import { isPlainObject, setField } from '../../../base/data/values.js';
import { HIDDEN } from '../../../base/text/phrase.js';
import { lastingPath } from '../lasting-paths.js';
import type { InputFile, Quarantine } from '../report.js';

// The ways between a digest in a report and what it stands for. A digest cannot be undone, so each starts from the
// real text: from the name that a check asks for, or from the path in a file of rejects.

type Digest = (text: string) => string;

const DIGESTS = /\*{3}[\da-f]{12}/g;

/** A report, or a part of one, with the real name in place of each counter's digest that `names` has. */
export function withNames<T>(value: T, names: ReadonlyMap<string, string>): T {
  if (names.size === 0 || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withNames(item, names)) as T;
  if (!isPlainObject(value)) return value;
  const real = (text: string): string => text.replace(DIGESTS, (digest) => names.get(digest) ?? digest);
  const restored = Object.create(Object.getPrototypeOf(value));
  for (const [field, item] of Object.entries(value)) {
    const isName = typeof item === 'string' && (field === 'name' || field === 'group') && 'group' in value;
    setField(restored, real(field), isName ? real(item) : withNames(item, names));
  }
  return restored;
}

/** The names and groups that queries may mean. A group may start with a step. */
export const namesAskedFor = (queries: readonly CounterQuery[]): string[] =>
  queries.flatMap(({ group, name }) => [name, ...(group ? [group, group.slice(group.indexOf('.') + 1)] : [])]);

export const hasHidden = (part: unknown): boolean =>
  JSON.stringify(part, (_, value) => (typeof value === 'bigint' ? 0 : value)).includes(HIDDEN);

/** Whoever asks for a counter by its name knows that name, and so finds it in a stored report. */
export function withNamesAsked<T>(stored: T, asked: readonly string[], digest: Digest): T {
  return hasHidden(stored) ? withNames(stored, new Map(asked.map((name) => [digest(name), name]))) : stored;
}

/** The counter that a user means by `NAME` or `Group.NAME`, under the name that a stored report has for it. */
export function storedCounterNamed(stored: ByCounter<unknown>, text: string, digest: Digest): CounterName {
  const known = withNamesAsked(stored, namesAskedFor(queriesFor(text)), digest);
  const real = counterNamed(known, text);
  if (known === stored) return real;
  const among = (table: object, name: string): string => (Object.hasOwn(table, digest(name)) ? digest(name) : name);
  const group = among(stored, real.group);
  return { group, name: among(stored[group] ?? {}, real.name) };
}

const pathKey = (path: string, digest: Digest): string => digest(`path ${path}`).slice(HIDDEN.length);

/** Undefined if no path is hidden. The entry of the empty path tells a reader whether it has the right key. */
export function hiddenPathsOf(
  inputs: readonly InputFile[],
  show: (path: string) => string,
  digest: Digest,
): Quarantine['hiddenPaths'] {
  const hidden = inputs.flatMap(({ path }) => (show(lastingPath(path)) === lastingPath(path) ? [] : path));
  if (hidden.length === 0) return undefined;
  return Object.fromEntries(['', ...hidden].map((path) => [pathKey(path, digest), show(lastingPath(path))]));
}

/** Shows the paths and the counters in a run's files of rejects as its report shows them. */
export class RejectNames {
  readonly #hidesCounters: boolean;
  readonly #paths = new Map<string, string>();
  readonly #counters = new WeakMap<CounterName, CounterName>();

  constructor(
    private readonly rejects: Quarantine | undefined,
    private readonly digest: Digest = () => HIDDEN,
  ) {
    this.#hidesCounters = Object.entries(rejects?.byCounter ?? {}).some(([group, names]) =>
      [group, ...Object.keys(names)].some((name) => name.includes(HIDDEN)),
    );
  }

  path(path: string): string {
    const hidden = this.rejects?.hiddenPaths;
    if (!this.#paths.has(path)) {
      const hasKey = !hidden || Object.hasOwn(hidden, pathKey('', this.digest));
      this.#paths.set(path, hasKey ? lastingPath(hidden?.[pathKey(path, this.digest)] ?? path) : HIDDEN);
    }
    return this.#paths.get(path)!;
  }

  counter(counter: CounterName): CounterName {
    if (!this.#hidesCounters) return counter;
    if (!this.#counters.has(counter)) {
      const { byCounter } = this.rejects!;
      const among = (shown: ByCounter<number>[string] | ByCounter<number>, name: string): string =>
        Object.hasOwn(shown, name) ? name : this.digest(name);
      const group = among(byCounter, counter.group);
      this.#counters.set(counter, { group, name: among(byCounter[group] ?? {}, counter.name) });
    }
    return this.#counters.get(counter)!;
  }
}
