import { MaptallyError } from '../../base/errors/maptally-error.js';
import type { Place } from '../../tracker/report/report.js';
import { WrappedReader } from '../formats/wrapped-reader.js';

/** Gives the error of an unreadable or ambiguous record in its place, and goes on with the next. */
export class LenientReader extends WrappedReader {
  /** The current record's place in its block, and how many records that has. */
  at = 0;
  count = 0;
  /** If it is set, it is the whole block. */
  private error: MaptallyError | undefined = undefined;
  private refusedAt = -1;

  /** Where the current record lies. */
  get position(): Place {
    const { file, byRow } = this.origin;
    return byRow ? { file, row: this.offset + 1 } : { file, line: this.line, offset: this.offset };
  }

  override nextBlock(): number {
    try {
      this.error = undefined;
      this.count = this.reader.nextBlock();
    } catch (error) {
      this.error = this.inPlaceOf(error);
      this.count = 1;
    }
    return this.count;
  }

  override recordAt(at: number): unknown {
    this.at = at;
    try {
      return this.error ?? this.reader.recordAt(at);
    } catch (error) {
      return this.inPlaceOf(error);
    }
  }

  override assertProven(): void {}

  private inPlaceOf(error: unknown): MaptallyError {
    if (!(error instanceof MaptallyError)) throw error;
    if (error.code === 'UNREADABLE_RECORD') return error;
    // What is wrong with a whole file, such as a damaged page, is no row to go past.
    if (error.code !== 'UNREADABLE_INPUT' || this.origin.byRow || this.offset <= this.refusedAt) throw error;
    this.refusedAt = this.offset;
    return error;
  }
}
