import { Damage } from '../../binary/stored-file.js';
import type { ChunkBytes } from './chunk-bytes.js';
import { type Complaint, finishText, type LeafType } from './leaf-types.js';
import { PageDecoder, type Piece } from './page-decoder.js';
import { type Page, takePage } from './pages.js';
import type { Leaf } from './schema.js';

const NO_PAGE: Page = { isDictionary: false, entries: 0, encoding: undefined, values: Buffer.alloc(0) };

/** Reads one leaf of the schema, for a batch of rows at a time. */
export class LeafReader {
  /** For each entry of the batch. Without repetition, an entry is a row. */
  values: unknown[] = [];
  /** These three are kept only for a leaf of a nested column. The last has an end behind its starts. */
  definitions: number[] = [];
  repetitions: number[] = [];
  rowStarts: number[] = [];
  /** The entry that is assembled next. */
  cursor = 0;
  /** While this holds, pages are only checked, and `values` waits for `decode`. A page that is not sound ends it. */
  isLazy: boolean;
  readonly decoder: PageDecoder;
  private undecoded: Piece[] = [];
  private chunk!: ChunkBytes;
  private page = NO_PAGE;
  private pageAt = 0;
  private dictionary: Page | undefined = undefined;

  constructor(
    readonly leaf: Leaf,
    private readonly type: LeafType,
    private readonly isNested: boolean,
    isRead: boolean,
  ) {
    this.decoder = new PageDecoder(leaf.node, type);
    this.isLazy = !isRead && !isNested && type.pass !== undefined;
  }

  /** Whether `values` can go into records as they are. */
  get isFinished(): boolean {
    return !this.type.finish && !this.decoder.hasInvalidText;
  }

  finished(entry: number, complain: Complaint): unknown {
    const value = this.values[entry];
    return value === null || this.isFinished ? value : (this.type.finish ?? finishText)(value as never, complain);
  }

  start(chunk: ChunkBytes): void {
    const { type, name } = chunk.metadata;
    const { element } = this.leaf.node;
    if (type !== element.type || name !== element.name) throw new Damage('a row group differs from the schema');
    this.chunk = chunk;
    this.dictionary = undefined;
    this.decoder.startChunk(chunk.metadata.entries);
  }

  /** The last batch of a row group must use up the chunk. */
  async read(rows: number, isLast: boolean): Promise<void> {
    const isRepeated = this.leaf.node.repetition > 0;
    // Nulls keep V8 from trying lists of bare numbers first, each kind with code of its own.
    if (isRepeated || this.values.length !== rows) this.values = new Array(isRepeated ? 0 : rows).fill(null);
    [this.definitions, this.repetitions, this.rowStarts, this.undecoded] = [[], [], [], []];
    let entries = 0;
    while (this.pageAt < this.page.entries || (await this.turnPage())) {
      const end = isRepeated ? this.findRows(rows, entries) : Math.min(this.page.entries, this.pageAt + rows - entries);
      if (this.isNested) this.keepLevels(end);
      this.undecoded.push({ page: this.page, dictionary: this.dictionary, from: this.pageAt, to: end, entry: entries });
      if (!this.isLazy) this.decode();
      entries += end - this.pageAt;
      this.pageAt = end;
      if (end < this.page.entries) break;
    }
    if ((isRepeated ? this.rowStarts.length : entries) < rows) throw new Damage('it has too few values');
    if (isLast && this.pageAt < this.page.entries) throw new Damage('it has too many values');
    if (isRepeated) this.rowStarts.push(entries);
  }

  decode(): void {
    for (const piece of this.undecoded.splice(0)) this.decoder.decode(piece, this.values);
  }

  /** Notes where rows start in the page, and returns where the batch ends in it. A row may go on in the next page. */
  private findRows(rows: number, entries: number): number {
    const { rowStarts, pageAt } = this;
    const repetitions = this.page.repetitions!;
    if (entries === 0 && repetitions[pageAt] !== 0) throw new Damage('it starts in the middle of a row');
    for (let at = pageAt; at < repetitions.length; at++) {
      if (repetitions[at] !== 0) continue;
      if (rowStarts.length === rows) return at;
      rowStarts.push(entries + at - pageAt);
    }
    return repetitions.length;
  }

  private keepLevels(end: number): void {
    const { definitions, repetitions } = this.page;
    for (let at = this.pageAt; at < end; at++) {
      this.definitions.push(definitions?.[at] ?? 0);
      this.repetitions.push(repetitions?.[at] ?? 0);
    }
  }

  /** Moves to the next page that has entries, if there is one. */
  private async turnPage(): Promise<boolean> {
    while (this.chunk.hasPages) {
      const page = await takePage(this.chunk, this.leaf.node);
      if (!page || (page.entries === 0 && !page.isDictionary)) continue;
      this.isLazy &&= this.decoder.isSound(page, this.dictionary);
      if (!page.isDictionary) {
        [this.page, this.pageAt] = [page, 0];
        return true;
      }
      this.dictionary = page;
      if (this.isLazy) continue;
      this.decode();
      this.decoder.useDictionary(page);
    }
    return false;
  }
}
