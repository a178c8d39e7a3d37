import { MOST_EXACT_VALUES } from '../../base/statistics/variety-sketch.js';
import { detached } from '../../base/text/printable.js';
import { type Extreme, SAMPLES_PER_COUNTER } from '../../tracker/report/evidence.js';
import { CELL_KINDS, PROFILE_GROUP } from '../../tracker/report/profile.js';
import type { Counter, TaskContext } from '../job/context.js';
import type { Classed } from './classify.js';

const MOST_REMEMBERED = 4096;
const LONGEST_REMEMBERED = 200;
/** Two spellings must fit into one value of a distinct count. */
const LONGEST_SPELLING = 90;
/** In a sorted column every record is an extreme, and describing each would take longer than all the rest. */
const MOST_PLACED_EXTREMES = 1000;

/** What the engine's distributions and distinct counts have beside `add`. */
interface Statistic {
  least: Extreme | undefined;
  greatest: Extreme | undefined;
  addMany(value: unknown, times: number): void;
  extremeAt(value: number, isPlaced: boolean): Extreme;
}

/** Where the cells of one kind go. */
interface Sink {
  counter: Counter;
  sampled: number;
  /** Counted only when the task ends, since a counter would take the record at hand for a sample of them. */
  cells: number;
  measures: Statistic | undefined;
  values: Statistic | undefined;
}

/** A value that waits to be added, with all its sightings. */
export interface Seen {
  readonly value: unknown;
  readonly measure: number | undefined;
  readonly sink: Sink;
  times: number;
}

const MEASURES: Partial<Record<string, string>> = {
  ...{ integer: PROFILE_GROUP.numbers, decimal: PROFILE_GROUP.numbers },
  ...{ date: PROFILE_GROUP.dates, timestamp: PROFILE_GROUP.dates },
  ...{ text: PROFILE_GROUP.lengths, list: PROFILE_GROUP.lengths, bytes: PROFILE_GROUP.lengths },
};

const folded = (text: string): string => text.normalize('NFKC').toLowerCase().trim().replace(/\s+/g, ' ');

/**
 * One column in one task. A value is looked at when it is first seen, while its record is at hand to be a sample. After
 * that it is only counted, and the counts reach the sketches in batches.
 */
export class ColumnTally {
  private readonly sinks = new Map<string, Sink>();
  private placedExtremes = 0;
  private readonly remembered = new Map<unknown, Seen>();
  /** The first spelling of each value. */
  private readonly spellings = new Map<unknown, unknown>();
  /** The length of each decimal's first spelling. */
  private readonly lengths = new Map<number, number>();

  constructor(
    private readonly name: string,
    private readonly ctx: TaskContext,
    private readonly options: { reveal: boolean; classify(cell: unknown): Classed },
  ) {}

  /** Once this is false, it needs to look only at a number that may be an extreme. */
  get wantsEachValue(): boolean {
    return this.spellings.size <= MOST_EXACT_VALUES;
  }

  get reveals(): boolean {
    return this.options.reveal;
  }

  add(cell: unknown): void {
    const seen = this.remembered.get(cell);
    if (seen) {
      seen.times++;
      return;
    }
    const isLarge =
      typeof cell === 'string' ? cell.length > LONGEST_REMEMBERED : typeof cell === 'object' && cell !== null;
    const value = typeof cell === 'string' && !isLarge ? detached(cell) : cell;
    const first = this.look(this.options.classify(value), value);
    if (isLarge) return this.addAll(first, 1);
    if (this.remembered.size === MOST_REMEMBERED) this.forget();
    this.remembered.set(value, first);
  }

  /** Like `add`, but the caller counts the sightings, and must give them to `addAll`. */
  lookAt(cell: string): Seen {
    return this.look(this.options.classify(cell), cell);
  }

  /** The same for a number that is written without a leading zero. */
  lookAtNumber(kind: 'Integer' | 'Decimal', measure: number, length: number): Seen {
    return this.look({ kind, measure, isNumber: true }, measure, length);
  }

  addAll({ value, measure, sink }: Seen, times: number): void {
    sink.cells += times;
    if (measure !== undefined) sink.measures!.addMany(measure, times);
    sink.values?.addMany(value, times);
  }

  /** For a number of the same kind as one that it has looked at. */
  addNumber({ sink }: Seen, value: number, times: number): void {
    sink.cells += times;
    sink.measures!.addMany(value, times);
    sink.values!.addMany(value, times);
  }

  /** Records that lack the column count as empty. */
  finish(records: number): void {
    this.forget();
    let lacking = records;
    for (const { counter, cells, sampled } of this.sinks.values()) {
      counter.increment(cells - sampled);
      lacking -= cells;
    }
    this.ctx.counter(PROFILE_GROUP.empty, this.name).increment(lacking);
  }

  private look({ kind, measure, isNumber }: Classed, cell: unknown, length?: number): Seen {
    const value = isNumber ? measure : cell;
    const sink = this.sinks.get(kind) ?? this.open(kind);
    if (sink.sampled < SAMPLES_PER_COUNTER) {
      sink.sampled++;
      sink.counter.increment();
    }
    if (measure !== undefined) this.noteExtremes(sink.measures!, measure);
    if (sink.values && this.wantsEachValue) this.noteSpelling(value, kind === 'Text');
    if (isNumber && kind === 'Decimal' && this.wantsEachValue)
      this.noteLength(measure!, length ?? (cell as string).trim().length);
    return { value, measure, sink, times: 1 };
  }

  private noteLength(decimal: number, length: number): void {
    const first = this.lengths.get(decimal);
    if (first === undefined) this.lengths.set(decimal, length);
    else if (first !== length) this.ctx.counter(PROFILE_GROUP.merged, this.name).increment();
  }

  private noteExtremes(measures: Statistic, measure: number): void {
    const { least, greatest } = measures;
    const isLeast = least === undefined || measure < least.value;
    const isGreatest = greatest === undefined || measure > greatest.value;
    if (!isLeast && !isGreatest) return;
    const extreme = measures.extremeAt(measure, this.placedExtremes++ < MOST_PLACED_EXTREMES);
    if (isLeast) measures.least = extreme;
    if (isGreatest) measures.greatest = extreme;
  }

  private forget(): void {
    for (const seen of this.remembered.values()) this.addAll(seen, seen.times);
    this.remembered.clear();
  }

  private distinct(group: string): Statistic {
    return this.ctx.distinct(group, this.name, this.options) as unknown as Statistic;
  }

  private open(kind: Classed['kind']): Sink {
    const { ctx, name, options } = this;
    const group = kind === 'Empty' ? undefined : MEASURES[CELL_KINDS[kind]];
    const sink = {
      counter: ctx.counter(kind, name),
      sampled: 0,
      cells: 0,
      measures: group ? (ctx.distribution(group, name, options) as unknown as Statistic) : undefined,
      // A list or an object may hold a masked field.
      values: ['Empty', 'List', 'Object'].includes(kind) ? undefined : this.distinct(PROFILE_GROUP.values),
    };
    this.sinks.set(kind, sink);
    return sink;
  }

  private noteSpelling(value: unknown, isText: boolean): void {
    const isLong = typeof value === 'string' ? value.length > LONGEST_SPELLING : typeof value === 'object';
    // The mark keeps a folded text apart from a number or a date that is spelt like it.
    const form = isText && !isLong ? `\0${folded(value as string)}` : value;
    const first = isLong ? undefined : this.spellings.get(form);
    if (first === undefined) {
      if (!isLong) this.spellings.set(form, value);
      this.distinct(PROFILE_GROUP.folded).addMany(form, 1);
    } else if (isText && first !== value) {
      this.ctx.counter(PROFILE_GROUP.respelled, this.name).increment();
      this.distinct(PROFILE_GROUP.spellings).addMany([first, value].sort(), 1);
    }
  }
}
