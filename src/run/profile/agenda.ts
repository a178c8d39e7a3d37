import type { Place } from '../../tracker/report/report.js';

/** A block is tallied at once, but only the record at hand can be a sample. What needs a record waits here for its turn. */
export class Agenda {
  /** The place in its block of the record that is being tallied. */
  at = 0;
  /** False while records are tallied one by one, so that the one being tallied is at hand. */
  isAhead = false;
  private readonly waiting = new Map<number, (() => void)[]>();
  private readonly planners: (() => void)[] = [];

  /** `position` tells where the record at hand lies, without the cost of its text. */
  constructor(readonly position: () => Place) {}

  add(action: () => void, at = this.at): void {
    const actions = this.waiting.get(at);
    if (actions) actions.push(action);
    else this.waiting.set(at, [action]);
  }

  /** For what knows only at the end of a block which of its records it needs. */
  afterBlock(plan: () => void): void {
    this.planners.push(plan);
  }

  runFor(at: number): void {
    while (this.planners.length > 0) this.planners.pop()!();
    if (this.waiting.size === 0) return;
    for (const action of this.waiting.get(at) ?? []) action();
    this.waiting.delete(at);
  }
}
