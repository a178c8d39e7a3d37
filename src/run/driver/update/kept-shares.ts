import { Ledger } from '../../../base/counters/built-in.js';
import { getAt } from '../../../base/counters/by-counter.js';
import { usageError } from '../../../base/errors/maptally-error.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import type { Split } from '../../../tracker/report/events.js';
import type { InputFile } from '../../../tracker/report/report.js';
import type { ListedFile } from '../../files/listing/list-inputs.js';
import { filesOfShare, type KeptMap, type KeptStep, type Share } from './kept-state.js';
import type { KeptStore } from './kept-store.js';
import type { OutputParts } from './output-parts.js';

const MOST_NAMED = 10;

/** A file of one of a job's inputs. */
export interface Source {
  path: string;
  /** Absent if it is gone. */
  listed?: (ListedFile & InputFile) | undefined;
  /** Absent if it is made anew each time, or is no file of the input, so that its maps' results are not kept. */
  known?: Pick<Share, 'of' | 'seen'> | undefined;
}

/** What is planned for one file. */
export interface Allotment {
  source: Source;
  /** It has its `maps` from the start if it is kept. */
  share: Share | undefined;
  isKept: boolean;
}

/** One map of the plan. */
export interface MapSlot {
  allotment: Allotment;
  /** Given if it need not run. */
  earlier?: KeptMap | undefined;
}

export interface SharesOptions {
  earlier: KeptStep | undefined;
  /** What has changed, if no earlier result is good any more. */
  change: string | undefined;
  store: KeptStore;
  /** Given for a job whose parts lie in the output. */
  parts: OutputParts | undefined;
  skips: boolean;
  /** Whether the code may read the number of its task, which must differ from map to map. */
  seesTask: boolean;
  /** Whether any of the files is gone. */
  hasGone(input: string): boolean;
}

function refusal(gone: readonly string[], why: string): Error {
  const more = gone.length > MOST_NAMED ? `, and ${gone.length - MOST_NAMED} more` : '';
  const are = gone.length === 1 ? 'this file is' : `these ${gone.length} files are`;
  return usageError(
    phrase`Files must be read again, since ${plain(why)}, but ${plain(are)} no longer in the input: ${plain(gone.slice(0, MOST_NAMED).join(', ') + more)}.`,
    phrase`Put them back in the input, undo the change, or take them out of the output with --forget.`,
  );
}

/** Which of a job's earlier results are still good. */
export class KeptShares {
  readonly agreements: Record<string, unknown> = {};
  /** Why files that have not changed are read again, if any are. */
  reason: string | undefined;
  readonly allotments: Allotment[] = [];
  /** In input order. */
  readonly slots: MapSlot[] = [];
  readonly #earlier = new Map<string, Share>();
  readonly #numbersInUse = new Set<number>();
  #nextNumber = 0;
  readonly #rescaled = new Set<string>();

  constructor(private readonly options: SharesOptions) {
    for (const share of options.earlier?.shares ?? []) {
      this.#earlier.set(`${share.input} ${share.of}`, share);
      if (!options.change) this.#numbersInUse.add(share.source);
    }
  }

  /** Lets a format survey the files at hand. Only those that are gone need the earlier agreement to stand for them. */
  async agree(input: string, survey: (earlier: unknown) => Promise<unknown>): Promise<unknown> {
    const { earlier, change, hasGone } = this.options;
    const then = change ? undefined : earlier?.agreements[input];
    const now = await survey((hasGone(input) && then) || []);
    const settled = new Map(now as [string, unknown][] | undefined);
    const differs = ([place, was]: [string, unknown]): boolean =>
      settled.has(place) && JSON.stringify(settled.get(place)) !== JSON.stringify(was);
    if ((then as [string, unknown][] | undefined)?.some(differs)) this.#rescaled.add(input);
    this.agreements[input] = now;
    return now;
  }

  /** The splits of an input. Each file has its own, which do not depend on the other files. */
  async splitsOf(
    input: string,
    sources: readonly Source[],
    cut: (file: InputFile) => Promise<Split[]>,
  ): Promise<Split[]> {
    const splits: Split[] = [];
    const gone: string[] = [];
    let whyGone = '';
    for (const each of sources) {
      const source = this.#placed(each);
      const { path, listed, known } = source;
      const earlier = known && this.#earlier.get(`${input} ${known.of}`);
      const fault = earlier ? this.#faultOf(earlier, source) : 'this step has not read them before';
      const isKept = fault === undefined;
      const firstSource = isKept ? earlier!.source : this.#newNumber();
      const share = isKept ? earlier : known && { input, ...known, source: firstSource, maps: [] };
      const allotment = { source, share, isKept };
      if (earlier && !isKept) this.reason ??= fault;
      if (share && listed) share.alreadyCounted = listed.alreadyCounted;
      if (!isKept && !listed && gone.push(path) === 1) whyGone = fault;
      const own = isKept
        ? earlier!.maps.map((map) => this.#splitOf(map, source, earlier!))
        : listed
          ? await cut(listed)
          : [];
      for (const [at, split] of own.entries()) {
        splits.push({ ...split, firstSource });
        this.slots.push({ allotment, earlier: isKept ? earlier!.maps[at] : undefined });
      }
      this.allotments.push(allotment);
    }
    if (gone.length > 0) throw refusal(gone, whyGone);
    return splits;
  }

  #placed(source: Source): Source {
    const { known } = source;
    if (!known || !this.options.seesTask) return source;
    return { ...source, known: { ...known, seen: `${known.seen} ${this.slots.length}` } };
  }

  #splitOf({ piece, pairs }: KeptMap, { path: file, listed }: Source, { alreadyCounted, maps }: Share): Split {
    const kept = pairs && { path: this.options.store.pathOf(pairs), sha256: pairs.sha256, ends: pairs.ends };
    return {
      split: [{ ...piece, file }],
      alreadyCounted,
      kept: { pairs: kept, isGone: listed?.bytes !== maps.at(-1)!.piece.end },
    };
  }

  /** If it has none, the output keeps its parts. */
  #faultOf(share: Share, { known }: Source): string | undefined {
    const { change, store, parts, skips } = this.options;
    if (change) return `${change} has changed`;
    if (this.#rescaled.has(share.input)) return 'the scale or the unit of a column has changed';
    if (share.seen !== known!.seen) return 'a file has another place or content, and the job can tell';
    if (!skips && share.maps.some(({ counters }) => getAt(counters, Ledger.RECORDS_SKIPPED)))
      return 'the job no longer skips records';
    const isWhole = filesOfShare(share).every((file) => store.has(file));
    if (!isWhole) return 'some of what was kept is missing';
    return parts && !parts.keepAll(share.maps.flatMap((map) => map.parts))
      ? 'a part of the output is missing or has changed'
      : undefined;
  }

  #newNumber(): number {
    while (this.#numbersInUse.has(this.#nextNumber)) this.#nextNumber++;
    return this.#nextNumber++;
  }
}
