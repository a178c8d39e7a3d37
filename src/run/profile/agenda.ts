/** A block is tallied at once, but only the record at hand can be a sample. What needs a record waits here for its turn. */
export class Agenda {
  /** The place in its block of the record that is being tallied. */
  at = 0;
  private readonly waiting = new Map<number, (() => void)[]>();

  add(action: () => void): void {
    const actions = this.waiting.get(this.at);
    if (actions) actions.push(action);
    else this.waiting.set(this.at, [action]);
  }

  runFor(at: number): void {
    if (this.waiting.size === 0) return;
    for (const action of this.waiting.get(at) ?? []) action();
    this.waiting.delete(at);
  }
}
