import { MaptallyError } from '../../base/errors/maptally-error.js';
import type { Span } from '../../tracker/report/evidence.js';
import type { RecordReader } from './format.js';
import { RecordCursor, WINDOW_END } from './record-cursor.js';

/** Goes through a reader's records only to learn where they lie. `onRecord` hears of each, readable or not. */
export async function spanOf(reader: RecordReader, onRecord?: () => void): Promise<Span> {
  const records = new RecordCursor(reader);
  try {
    while (await reader.refill()) {
      for (;;) {
        try {
          if (records.next() === WINDOW_END) break;
        } catch (error) {
          // An unreadable or ambiguous record takes its place all the same, and the task that meets it will say so.
          if (!(error instanceof MaptallyError && error.code.startsWith('UNREADABLE_'))) throw error;
        }
        onRecord?.();
      }
    }
    return reader.span;
  } finally {
    reader.close();
  }
}
