import { type Extreme, SAMPLES_PER_COUNTER } from '../../tracker/report/evidence.js';
import type { Place } from '../../tracker/report/report.js';
import type { Agenda } from './agenda.js';

/** In a sorted column every record is an extreme, and showing each would take longer than all the rest. */
const MOST_SHOWN_SINGLY = 1000;
const PLACED = -1;

/** What the engine's distributions have beside `add`. */
export interface Measures {
  least: Extreme | undefined;
  greatest: Extreme | undefined;
  outermost: Extreme[] | undefined;
  readonly currentPlace: Place | undefined;
}

/** `at` is its record's place in the block at hand, until it has its `place`. */
type Candidate = Extreme & { at: number };

/** The furthest few different numbers on one side, the furthest first. */
class Side {
  readonly held: Candidate[] = [];
  /** What a number, times the sign, must pass to be among them. */
  bar = Number.NEGATIVE_INFINITY;

  constructor(private readonly sign: 1 | -1) {}

  /** Returns false if it has that number already. */
  take(candidate: Candidate): boolean {
    const { held, sign } = this;
    let rank = 0;
    while (rank < held.length && sign * held[rank]!.value > sign * candidate.value) rank++;
    if (held[rank]?.value === candidate.value) return false;
    for (let at = Math.min(held.length, SAMPLES_PER_COUNTER - 1); at > rank; at--) held[at] = held[at - 1]!;
    held[rank] = candidate;
    if (held.length === SAMPLES_PER_COUNTER) this.bar = sign * held[SAMPLES_PER_COUNTER - 1]!.value;
    return true;
  }
}

/** Finds the first records of a distribution's least and greatest numbers. */
export class Outermost {
  private readonly low = new Side(-1);
  private readonly high = new Side(1);
  private isPlanned = false;
  private shownSingly = 0;

  constructor(
    private readonly measures: Measures,
    private readonly agenda: Agenda,
  ) {}

  note(value: number): void {
    if (value > this.high.bar) this.offer(this.high, value);
    if (-value > this.low.bar) this.offer(this.low, value);
  }

  finish(): void {
    const [low, high] = [this.low, this.high].map(({ held }) => held.map(({ value, place }) => ({ value, place })));
    Object.assign(this.measures, { least: low![0], greatest: high![0], outermost: [...low!, ...high!] });
  }

  private offer(side: Side, value: number): void {
    const { agenda } = this;
    const candidate: Candidate = { value, place: undefined, at: agenda.isAhead ? agenda.at : PLACED };
    if (!side.take(candidate)) return;
    if (!agenda.isAhead) {
      candidate.place = this.shownSingly++ < MOST_SHOWN_SINGLY ? this.measures.currentPlace : agenda.position();
    } else if (!this.isPlanned) {
      this.isPlanned = true;
      agenda.afterBlock(this.plan);
    }
  }

  private readonly plan = (): void => {
    this.isPlanned = false;
    for (const candidate of [...this.low.held, ...this.high.held].filter(({ at }) => at !== PLACED)) {
      this.agenda.add(() => {
        candidate.place = this.measures.currentPlace;
      }, candidate.at);
      candidate.at = PLACED;
    }
  };
}
