import type { Place } from '../../tracker/report/report.js';

const NONE = 2 ** 30 - 1;

/** A block is tallied at once, but only the record at hand can be a sample. What needs a record waits here for its turn. */
export class Agenda {
  /** The place in its block of the record that is being tallied. */
  at = 0;
  /** False while records are tallied one by one, so that the one being tallied is at hand. */
  isAhead = false;
  private readonly waiting = new Map<number, (() => void)[]>();
  /** No record before this one is waited for. In a sorted column only a block's last are. */
  private first = NONE;
  private readonly planners: (() => void)[] = [];
  private located: Place | undefined = undefined;

  constructor(private readonly locate: () => Place) {}

  /** Where the record at hand lies, without the cost of its text. */
  get position(): Place {
    this.located ??= this.locate();
    return this.located;
  }

  add(action: () => void, at = this.at): void {
    const actions = this.waiting.get(at);
    this.first = Math.min(this.first, at);
    if (actions) actions.push(action);
    else this.waiting.set(at, [action]);
  }

  /** For what knows only at the end of a block which of its records it needs. */
  afterBlock(plan: () => void): void {
    this.planners.push(plan);
  }

  runFor(at: number): void {
    this.located = undefined;
    while (this.planners.length > 0) this.planners.pop()!();
    if (at < this.first) return;
    for (const action of this.waiting.get(at) ?? []) action();
    this.waiting.delete(at);
    if (this.waiting.size === 0) this.first = NONE;
  }
}
