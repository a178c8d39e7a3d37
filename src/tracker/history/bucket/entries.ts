import { BASELINE_RUNS } from '../history.js';
import type { Asker } from '../home.js';

/** What the name of a run's object says, so that a listing is enough to choose among runs. The texts after `id` are digests. */
export interface Entry {
  key: string;
  id: string;
  at: number;
  isClean: boolean;
  name: string;
  /** Of the names of the steps that did all their work. */
  steps: string;
  output: string;
  file: string;
  /** Counts how often the run was stored anew, as by a richer import. */
  revision: number;
  content: string;
}

export function keyOf({ id, at, isClean, name, steps, output, file, revision, content }: Omit<Entry, 'key'>): string {
  return `runs/${[encodeURIComponent(id), at, Number(isClean), name, steps, output, file, revision, content].join()}.json`;
}

const RUN_KEY = /^runs\/([^,/]+),(-?\d+),([01]),(\w+),(\w+),(\w+),(\w+),(\d+),(\w+)\.json$/;

export function entryOf(key: string): Entry | undefined {
  const [, id, at, clean, name = '', steps = '', output = '', file = '', revision, content = ''] =
    RUN_KEY.exec(key) ?? [];
  if (id === undefined) return undefined;
  const numbers = { at: Number(at), revision: Number(revision) };
  return { key, id: decodeURIComponent(id), isClean: clean === '1', name, steps, output, file, content, ...numbers };
}

export const acceptanceKey = (id: string): string => `accepted/${encodeURIComponent(id)}.run`;
export const driftKey = (nameDigest: string): string => `drift/${nameDigest}`;

/** The names of all objects of a history. */
export class Listing {
  readonly keys: ReadonlySet<string>;
  readonly all: readonly Entry[];
  /** The latest revision of each run, by its id. */
  readonly current: ReadonlyMap<string, Entry>;

  constructor(keys: readonly string[]) {
    this.keys = new Set(keys);
    this.all = keys
      .flatMap((key) => entryOf(key) ?? [])
      .sort((a, b) => a.revision - b.revision || (a.key < b.key ? -1 : 1));
    this.current = new Map(this.all.map((entry) => [entry.id, entry]));
  }

  /** The runs with which `baseline`, `knowsOutput` and `nameOfJob` answer as they would with all. It takes digests too. */
  neededFor({ at, name, file, outputs, ids }: Asker): Entry[] {
    const newestFirst = [...this.current.values()].sort((a, b) => b.at - a.at);
    const good = newestFirst.filter((entry) => entry.isClean || this.keys.has(acceptanceKey(entry.id)));
    // A step that seldom runs has its baseline further back than its pipeline.
    const taken = new Map<string, number>();
    const baseline = good.filter((entry) => {
      if (entry.name !== name) return false;
      if (entry.at < at) taken.set(entry.steps, (taken.get(entry.steps) ?? 0) + 1);
      return (taken.get(entry.steps) ?? 0) <= BASELINE_RUNS;
    });
    const named = new Set(ids);
    const writer = good.find((entry) => outputs.includes(entry.output) || named.has(entry.id));
    const namer = newestFirst.find((entry) => entry.file === file);
    return [...new Set([...baseline, writer, namer])].filter((entry) => entry !== undefined);
  }
}
