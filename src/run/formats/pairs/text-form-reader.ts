import type { RecordReader } from '../format.js';
import { LineCutter } from '../text/lines-reader.js';
import type { Pair } from './layout.js';
import { HEADING, originOf, pairTextWithout, parsePair } from './pair-text.js';

/** Reads a whole file in the text form, such as mended rejects. A record's row is its line. */
export class TextFormReader extends LineCutter<Pair> {
  private readonly ownOrigin = originOf(this.window.buffer.path);

  nextBlock(): number {
    for (let line = this.nextLine(); line !== undefined; line = this.nextLine()) {
      const json = line.trim();
      if (json === '') this.passedOver.emptyRows++;
      else if (json !== HEADING) return 1;
    }
    return 0;
  }

  recordAt(): Pair {
    return parsePair(this.text.trim());
  }

  override get offset(): number {
    return this.line - 1;
  }

  override get origin(): RecordReader['origin'] {
    return this.ownOrigin;
  }

  override textWithout(fields: readonly string[]): string | undefined {
    if (this.window.damagedLines?.has(this.recordStart)) return undefined;
    try {
      return pairTextWithout(parsePair(this.text), fields);
    } catch {
      return undefined;
    }
  }
}
