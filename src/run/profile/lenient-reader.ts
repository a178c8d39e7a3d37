import { MaptallyError } from '../../base/errors/maptally-error.js';
import { RecordCursor, WINDOW_END } from '../formats/record-cursor.js';
import { WrappedReader } from '../formats/wrapped-reader.js';

/** Gives the error of an unreadable or ambiguous record in its place, and goes on with the next. */
export class LenientReader extends WrappedReader {
  private readonly records = new RecordCursor(this.reader);
  private record: unknown;
  private refusedAt = -1;

  override nextBlock(): number {
    try {
      this.record = this.records.next();
    } catch (error) {
      this.record = this.inPlaceOf(error);
    }
    return this.record === WINDOW_END ? 0 : 1;
  }

  override recordAt(): unknown {
    return this.record;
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
