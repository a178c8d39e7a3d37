import { TextReader } from './text-reader.js';

function indexOrLength(text: string, character: string, from: number): number {
  const index = text.indexOf(character, from);
  return index < 0 ? text.length : index;
}

/** Finds lines for the formats that have one record a line. */
export abstract class LineCutter<R> extends TextReader<R> {
  // Each kind of line break is searched for only once it has been passed, so a file that lacks one kind pays nothing.
  private nextLf = -1;
  private nextCr = -1;

  override refill(): Promise<boolean> {
    this.nextLf = -1;
    this.nextCr = -1;
    return super.refill();
  }

  protected nextLine(): string | undefined {
    const { text, damagedLines } = this.window;
    const start = this.position;
    if (start >= text.length) return undefined;
    if (this.nextLf < start) this.nextLf = indexOrLength(text, '\n', start);
    if (this.nextCr < start) this.nextCr = indexOrLength(text, '\r', start);
    const end = Math.min(this.nextLf, this.nextCr);
    this.recordStart = start;
    this.position = Math.min(this.nextLf === end + 1 ? end + 2 : end + 1, text.length);
    this.line = ++this.linesRead;
    if (damagedLines?.has(start)) throw this.invalidBytes();
    return text.slice(start, end);
  }
}

export class LinesReader extends LineCutter<string> {
  private record: string | undefined = undefined;

  nextBlock(): number {
    this.record = this.nextLine();
    return this.record === undefined ? 0 : 1;
  }

  recordAt(): string {
    return this.record!;
  }
}
