import { MOST_EXACT_VALUES } from '../../base/statistics/variety-sketch.js';
import { detached } from '../../base/text/printable.js';
import { SAMPLES_PER_COUNTER } from '../../tracker/report/evidence.js';
import { CELL_KINDS, PROFILE_GROUP } from '../../tracker/report/profile.js';
import type { Counter, TaskContext } from '../job/context.js';
import type { Agenda } from './agenda.js';
import type { Classed } from './classify.js';
import { type Measures, Outermost } from './outermost.js';

const MOST_REMEMBERED = 4096;
/** After so many values have hardly repeated, this many are not remembered. */
const PAUSE = 32 * MOST_REMEMBERED;
const LONGEST_REMEMBERED = 200;
/** Two spellings must fit into one value of a distinct count. */
const LONGEST_SPELLING = 90;
/** A column's second spellings are noted once each, for as long as they are no more. */
const MOST_NOTED_SPELLINGS = 2 ** 16;

/** What the engine's distributions and distinct counts have beside `add`. */
interface Statistic extends Measures {
  addMany(value: unknown, times: number): void;
}

/** Where the cells of one kind go. */
interface Sink {
  counter: Counter;
  /** How many of its cells are samples. */
  sampled: number;
  /** Counted only when the task ends, since a counter would take the record at hand for a sample of them. */
  cells: number;
  measures: Statistic | undefined;
  outermost: Outermost | undefined;
  values: Statistic | undefined;
}

/** A value that waits to be added, with all its sightings. */
export interface Seen {
  readonly value: unknown;
  readonly measure: number | undefined;
  readonly sink: Sink;
  times: number;
}

/** Until its kind has all its samples, a value must be looked at each time. */
export const mayBeCounted = ({ sink }: Seen): boolean => sink.sampled === SAMPLES_PER_COUNTER;

const MEASURES: Partial<Record<string, string>> = {
  ...{ integer: PROFILE_GROUP.numbers, decimal: PROFILE_GROUP.numbers },
  ...{ date: PROFILE_GROUP.dates, timestamp: PROFILE_GROUP.dates },
  ...{ text: PROFILE_GROUP.lengths, list: PROFILE_GROUP.lengths, bytes: PROFILE_GROUP.lengths },
};

const isLarge = (cell: unknown): boolean =>
  typeof cell === 'string' ? cell.length > LONGEST_REMEMBERED : typeof cell === 'object' && cell !== null;

const folded = (text: string): string => text.normalize('NFKC').toLowerCase().trim().replace(/\s+/g, ' ');

/**
 * One column in one task. A value is looked at when it is first seen. After that it is only counted, and the counts reach
 * the sketches in batches. A second look changes nothing, so no result depends on which values happen to be remembered.
 */
export class ColumnTally {
  private readonly sinks = new Map<string, Sink>();
  private integers: Sink | undefined = undefined;
  private decimals: Sink | undefined = undefined;
  private readonly outermost = new Map<Statistic, Outermost>();
  private readonly remembered = new Map<unknown, Seen>();
  private repeats = 0;
  private pause = 0;
  private forms: Statistic | undefined = undefined;
  /** The first spelling of each value. */
  private readonly spellings = new Map<unknown, unknown>();
  /** The length of each decimal's first spelling. */
  private readonly lengths = new Map<number, number>();
  private readonly secondSpellings = new Set<string>();

  constructor(
    private readonly name: string,
    private readonly ctx: TaskContext,
    private readonly options: { reveal: boolean; classify(cell: unknown): Classed; agenda: Agenda },
  ) {}

  get hasNumbers(): boolean {
    return (this.integers ?? this.decimals) !== undefined;
  }

  get reveals(): boolean {
    return this.options.reveal;
  }

  add(cell: unknown): void {
    if (this.pause-- > 0 || isLarge(cell)) return this.addAll(this.lookAt(cell), 1);
    const seen = this.remembered.get(cell);
    if (seen) {
      seen.times++;
      this.repeats++;
      return;
    }
    const value = typeof cell === 'string' ? detached(cell) : cell;
    const first = this.lookAt(value);
    if (!mayBeCounted(first)) return this.addAll(first, 1);
    if (this.remembered.size === MOST_REMEMBERED) this.forget();
    this.remembered.set(value, first);
  }

  /** Like `add`, but the caller counts the sightings, and must give them to `addAll`. */
  lookAt(cell: unknown): Seen {
    const { kind, measure, isNumber } = this.options.classify(cell);
    const value = isNumber ? measure : cell;
    const sink = this.sinks.get(kind) ?? this.open(kind);
    if (sink.sampled < SAMPLES_PER_COUNTER) {
      sink.sampled++;
      this.increment(sink.counter);
    }
    if (measure !== undefined) sink.outermost!.note(measure);
    if (sink.values && this.wantsEachValue) this.noteSpelling(value, kind === 'Text');
    if (isNumber && kind === 'Decimal' && this.wantsEachValue) this.noteLength(measure!, (cell as string).trim());
    return { value, measure, sink, times: 1 };
  }

  addAll({ value, measure, sink }: Seen, times: number): void {
    sink.cells += times;
    if (measure !== undefined) sink.measures!.addMany(measure, times);
    sink.values?.addMany(value, times);
  }

  /** Takes a number that is written without a leading zero, unless it still needs to see how such cells are spelt. */
  addNumber(value: number, isDecimal: boolean): boolean {
    const sink = isDecimal ? this.decimals : this.integers;
    if (sink === undefined || sink.sampled < SAMPLES_PER_COUNTER || this.wantsEachValue) return false;
    sink.outermost!.note(value);
    sink.cells++;
    sink.measures!.addMany(value, 1);
    sink.values!.addMany(value, 1);
    return true;
  }

  /** Records that lack the column count as empty. */
  finish(records: number): void {
    this.forget();
    for (const outermost of this.outermost.values()) outermost.finish();
    let lacking = records;
    for (const { counter, cells, sampled } of this.sinks.values()) {
      counter.increment(cells - sampled);
      lacking -= cells;
    }
    this.ctx.counter(PROFILE_GROUP.empty, this.name).increment(lacking);
  }

  private get wantsEachValue(): boolean {
    return this.spellings.size <= MOST_EXACT_VALUES;
  }

  /** With the cell's record as a sample. */
  private increment(counter: Counter): void {
    this.options.agenda.add(() => counter.increment());
  }

  private isNewSpelling(text: string): boolean {
    const { secondSpellings } = this;
    if (secondSpellings.size === MOST_NOTED_SPELLINGS) secondSpellings.clear();
    return secondSpellings.size < secondSpellings.add(text).size;
  }

  private noteLength(decimal: number, text: string): void {
    const first = this.lengths.get(decimal);
    if (first === undefined) this.lengths.set(decimal, text.length);
    else if (first !== text.length && this.isNewSpelling(text))
      this.increment(this.ctx.counter(PROFILE_GROUP.merged, this.name));
  }

  private forget(): void {
    for (const seen of this.remembered.values()) this.addAll(seen, seen.times);
    this.remembered.clear();
    if (this.repeats < MOST_REMEMBERED && !this.wantsEachValue) this.pause = PAUSE;
    this.repeats = 0;
  }

  private distinct(group: string): Statistic {
    return this.ctx.distinct(group, this.name, this.options) as unknown as Statistic;
  }

  private open(kind: Classed['kind']): Sink {
    const { ctx, name, options } = this;
    const group = kind === 'Empty' ? undefined : MEASURES[CELL_KINDS[kind]];
    const measures = group ? (ctx.distribution(group, name, options) as unknown as Statistic) : undefined;
    // Integers and decimals share a distribution, and so do the forms of dates.
    if (measures && !this.outermost.has(measures))
      this.outermost.set(measures, new Outermost(measures, options.agenda));
    const sink = {
      counter: ctx.counter(kind, name),
      sampled: 0,
      cells: 0,
      measures,
      outermost: measures && this.outermost.get(measures),
      // A list or an object may hold a masked field.
      values: ['Empty', 'List', 'Object'].includes(kind) ? undefined : this.distinct(PROFILE_GROUP.values),
    };
    this.sinks.set(kind, sink);
    if (kind === 'Integer') this.integers = sink;
    if (kind === 'Decimal') this.decimals = sink;
    return sink;
  }

  private noteSpelling(value: unknown, isText: boolean): void {
    const isLong = typeof value === 'string' ? value.length > LONGEST_SPELLING : typeof value === 'object';
    // The mark keeps a folded text apart from a number or a date that is spelt like it.
    const form = isText && !isLong ? `\0${folded(value as string)}` : value;
    const first = isLong ? undefined : this.spellings.get(form);
    if (first === undefined) {
      if (!isLong) this.spellings.set(form, value);
      this.forms ??= this.distinct(PROFILE_GROUP.folded);
      this.forms.addMany(form, 1);
    } else if (isText && first !== value && this.isNewSpelling(value as string)) {
      this.increment(this.ctx.counter(PROFILE_GROUP.respelled, this.name));
      this.distinct(PROFILE_GROUP.spellings).addMany([first, value].sort(), 1);
    }
  }
}
