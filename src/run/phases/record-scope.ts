import type { CounterName } from '../../base/counters/counter-name.js';
import { counterLabel } from '../../base/counters/counter-name.js';
import { type MaptallyError, misuse } from '../../base/errors/maptally-error.js';
import { phrase, plain } from '../../base/text/phrase.js';
import type { Cause } from '../../tracker/report/report.js';
import type { CounterCells } from '../attempt/counter-cells.js';
import type { EffectLog } from '../attempt/effect-log.js';

/** What holds some of a record's effects. */
export interface Undoable {
  /** Makes all so far final; `rollBack` takes back what comes after. */
  mark(): void;
  rollBack(): void;
  /** Ends the mark, for emits that will never be taken back. */
  release(): void;
}

/**
 * What the record or group at hand has done: its emits, writes, increments and rejects. They become final together when the
 * next one is marked, or are taken back together. Without `skip` nothing is held back, and marking costs nothing.
 */
export class RecordScope {
  /** Why the record is rejected, if it is. */
  causes: Cause[] | undefined = undefined;
  /** How many records it has emitted or written. */
  emits = 0;

  constructor(
    readonly cells: CounterCells,
    private readonly log: EffectLog,
    private readonly targets: Undoable[],
  ) {}

  include(target: Undoable): void {
    this.targets.push(target);
  }

  /** Before an item that may be skipped is read. */
  mark(): void {
    this.log.commit();
    this.log.open();
    this.cells.mark();
    for (const target of this.targets) target.mark();
  }

  release(): void {
    this.log.commit();
    for (const target of this.targets) target.release();
  }

  open(): void {
    this.emits = 0;
    this.causes = undefined;
  }

  /** Throws if an increment since the mark may be another record's. */
  rollBack(): void {
    const { ofUnknownOwner } = this.cells;
    if (ofUnknownOwner) throw lateIncrement(ofUnknownOwner);
    this.cells.rollBack();
    this.log.rollBack();
    for (const target of this.targets) target.rollBack();
  }
}

function lateIncrement(counter: CounterName): MaptallyError {
  return misuse(
    plain(
      `${counterLabel(counter)} was incremented while a call that then threw was waiting, and not through that call's ctx. Skipping could take back an increment that belongs to another record.`,
    ),
    phrase`Await all the work that a call starts, and ask that call's own ctx.counter for each counter.`,
  );
}
