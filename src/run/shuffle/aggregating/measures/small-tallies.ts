import type { Amount } from '../../../../base/statistics/exact-sum.js';
import { ValueCopier } from '../value-copier.js';
import type { Tally } from './tally.js';

export class Count implements Tally {
  count = 0;

  add(): void {
    this.count++;
  }

  merge(count: number): void {
    this.count += count;
  }

  state(): number {
    return this.count;
  }
}

export class Extreme implements Tally {
  private held: Amount | undefined = undefined;

  constructor(private readonly greatest: boolean) {}

  add(amount: Amount): void {
    const { held } = this;
    if (held === undefined || (this.greatest ? amount > held : amount < held)) this.held = amount;
  }

  merge(amount: Amount): void {
    this.add(amount);
  }

  state(): Amount {
    return this.held!;
  }
}

const scale = new ValueCopier();

/** The encoded size of a value. Throws for what is none. */
export function sizeOf(value: unknown): number {
  scale.copy(value);
  return scale.bytes;
}
