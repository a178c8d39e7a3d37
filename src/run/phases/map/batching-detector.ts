import { misuse } from '../../../base/errors/maptally-error.js';
import { phrase } from '../../../base/text/phrase.js';

/**
 * Notices a map that keeps records in a buffer and emits them in bursts. If the call that flushes such a buffer throws,
 * `skip` would keep one record and lose all the others.
 */
export class BatchingDetector {
  private silent = 0;
  private silentInAll = 0;
  private bursts = 0;
  private emits = 0;
  private emitsAtOnce = false;
  private threwSinceBurst = false;
  private threwWithRecordsWaiting = false;

  /** `isProven` says that the map's code shows it. Otherwise only the pattern of its emits can. */
  constructor(private readonly isProven: boolean) {}

  mapped(emits: number): void {
    if (emits === 0) this.silent++;
    else {
      this.emitsAtOnce ||= this.silent === 0 && !this.threwSinceBurst;
      this.threwSinceBurst = false;
      this.bursts++;
      this.emits += emits;
      this.silentInAll += this.silent;
      this.silent = 0;
    }
  }

  threw(): void {
    this.threwWithRecordsWaiting ||= this.silent > 0;
    this.threwSinceBurst = true;
    this.silent = 0;
  }

  /** `flushed` says whether `afterMap` has emitted. */
  assertNothingLost(flushed: boolean): void {
    // Every burst followed records that gave nothing, and the bursts are about as large as those gaps.
    const batches = !this.emitsAtOnce && this.emits >= Math.max(2 * this.bursts, this.silentInAll / 2, 1);
    // One or two bursts can be chance.
    const isSeen = batches && (flushed || this.bursts > 2);
    if (!(this.isProven || isSeen) || !this.threwWithRecordsWaiting) return;
    throw misuse(
      phrase`map keeps records in a buffer and emits them later, and a call has thrown, so skip may have lost the records that were waiting.`,
      phrase`Let each call emit for its own record, and use concurrency to have many calls under way.`,
    );
  }
}
