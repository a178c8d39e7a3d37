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

interface Candidate {
  /** The number, times the sign of its side. */
  distance: number;
  place: Place | undefined;
  /** Its record's place in the block at hand, until it has its `place`. */
  at: number;
}

const KEPT = SAMPLES_PER_COUNTER;

/** The furthest few different numbers on one side. They lie in a ring, so that a sorted column moves and allocates nothing. */
class Side {
  readonly ring: Candidate[] = Array.from({ length: KEPT }, () => ({
    distance: Number.NEGATIVE_INFINITY,
    place: undefined,
    at: PLACED,
  }));
  /** What a distance must pass to be among them. */
  bar = Number.NEGATIVE_INFINITY;
  private furthest = 0;

  /** Returns the candidate that makes room for it, unless it has that number already. */
  take(distance: number): Candidate | undefined {
    const { ring } = this;
    let rank = 0;
    while (ring[this.indexOf(rank)]!.distance > distance) rank++;
    if (ring[this.indexOf(rank)]!.distance === distance) return undefined;
    // The nearest becomes the furthest, and then sinks to its rank.
    this.furthest = this.indexOf(KEPT - 1);
    const candidate = ring[this.furthest]!;
    for (let at = 0; at < rank; at++) ring[this.indexOf(at)] = ring[this.indexOf(at + 1)]!;
    if (rank > 0) ring[this.indexOf(rank)] = candidate;
    candidate.distance = distance;
    this.bar = ring[this.indexOf(KEPT - 1)]!.distance;
    return candidate;
  }

  /** The furthest first. */
  extremes(sign: 1 | -1): Extreme[] {
    return this.ring
      .filter(({ distance }) => Number.isFinite(distance))
      .sort((a, b) => b.distance - a.distance)
      .map(({ distance, place }) => ({ value: sign * distance, place }));
  }

  private indexOf(rank: number): number {
    const index = this.furthest + rank;
    return index < KEPT ? index : index - KEPT;
  }
}

/** Finds the first records of a distribution's least and greatest numbers. */
export class Outermost {
  private readonly low = new Side();
  private readonly high = new Side();
  private isPlanned = false;
  private shownSingly = 0;

  constructor(
    private readonly measures: Measures,
    private readonly agenda: Agenda,
  ) {}

  note(value: number): void {
    if (value > this.high.bar) this.offer(this.high, value);
    if (-value > this.low.bar) this.offer(this.low, -value);
  }

  finish(): void {
    const [low, high] = [this.low.extremes(-1), this.high.extremes(1)];
    Object.assign(this.measures, { least: low[0], greatest: high[0], outermost: [...low, ...high] });
  }

  private offer(side: Side, distance: number): void {
    const { agenda } = this;
    const candidate = side.take(distance);
    if (!candidate) return;
    if (!agenda.isAhead) {
      candidate.place = this.shownSingly++ < MOST_SHOWN_SINGLY ? this.measures.currentPlace : agenda.position;
      return;
    }
    candidate.at = agenda.at;
    if (!this.isPlanned) agenda.afterBlock(this.plan);
    this.isPlanned = true;
  }

  private readonly plan = (): void => {
    this.isPlanned = false;
    for (const candidate of [...this.low.ring, ...this.high.ring].filter(({ at }) => at !== PLACED)) {
      this.agenda.add(() => {
        candidate.place = this.measures.currentPlace;
      }, candidate.at);
      candidate.at = PLACED;
    }
  };
}
