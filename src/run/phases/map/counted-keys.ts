import type { Collector } from '../../shuffle/collector.js';
import { KeyCensus } from '../../shuffle/key-census/key-census.js';
import type { EmitTarget } from '../emit-target.js';
import { withInput } from '../reduce/null-keys.js';

/** Stands before the collector of a job with several inputs, and takes a census of the keys that become final. */
export class CountedKeys implements EmitTarget {
  private readonly census: KeyCensus;
  private readonly held: unknown[] = [];
  private holding = false;

  constructor(
    private readonly collector: Collector,
    private readonly groupPrefix: number | undefined,
    /** The name of the input, if its null keys must stay apart from those of others. */
    private readonly input: string | undefined,
  ) {
    this.census = new KeyCensus(groupPrefix);
  }

  get records(): number {
    return this.collector.records;
  }

  add(key: unknown, value: unknown): void {
    const { groupPrefix, input } = this;
    this.collector.add(
      groupPrefix === undefined || input === undefined ? key : withInput(key, groupPrefix, input),
      value,
    );
    if (this.holding) this.held.push(Array.isArray(key) ? key.slice() : key);
    else this.census.add(key);
  }

  mark(): void {
    this.collector.mark();
    this.countHeld();
    this.holding = true;
  }

  rollBack(): void {
    this.collector.rollBack();
    this.held.length = 0;
  }

  release(): void {
    this.collector.release();
    this.countHeld();
    this.holding = false;
  }

  packed(): string {
    this.countHeld();
    return this.census.packed();
  }

  private countHeld(): void {
    while (this.held.length > 0) this.census.add(this.held.pop());
  }
}
